"""Review a range: the overview is worked out at once, and each file's diff and each session on demand."""

from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path
from typing import Self

from msgspec.structs import replace

from backstory._errors import NotFound
from backstory._graph.model import Run
from backstory._index.index import Index
from backstory._reasons.chains import CHAIN_SIZE
from backstory._reasons.edits import StepKey
from backstory._reasons.reduction import Contribution, Scope, reduce_to_reasons
from backstory._render import LearningSealer
from backstory._review.git.changes import Change, changes_between, rows
from backstory._review.git.commits import Commit, add_changes, tree_of
from backstory._review.git.paths import PathFilter
from backstory._review.git.ranges import Range, Request, choose
from backstory._review.git.repository import Repository, ScratchRepo, text_of_blob
from backstory._review.matching.candidates import PlacedEdit
from backstory._review.matching.commit_fingerprints import CommitFingerprints
from backstory._review.matching.evidence import Evidence
from backstory._review.models import (
    DiffLine,
    FileDiff,
    Review,
    Writing,
    divide_lines,
)
from backstory._review.queries.authorship import (
    Credits,
    Line,
    Links,
    attributed,
    fill_trivial,
    linked_sessions,
    reviewed,
)
from backstory._review.queries.diffs import TracedFile
from backstory._review.queries.history import History
from backstory._review.queries.inquiry import Inquiry
from backstory._review.queries.line_history import LineHistories, follow, line_ranges, only_moved
from backstory._review.queries.reasons import Sessions, notes_on
from backstory._review.queries.removals import find_removers
from backstory._review.queries.writing import Writings
from backstory._sealed import Sealed
from backstory._sources.source import Copy

_FILES_AT_ONCE = 200


class Reviewer:
    """A reviewer holds one review, and a private folder until it is closed. Once made, it serves many threads."""

    def __init__(self, index: Index, folder: Path, request: Request, chains: int | None = None) -> None:
        """With `chains`, only so many of the overview's prompts get theirs, which spares reading the later sessions."""
        self.repository = repository = Repository(folder)
        self._sealer, self._scratch = index.sealer, ScratchRepo(repository)
        try:
            self._unmasked = self._review(repository, index, choose(repository, self._scratch, request))
            self.overview = self.with_chains(slice(chains))
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._scratch.close()

    def add_cost(self) -> None:
        """Put prices in the overview and in exports. This must come before any other thread uses the review."""
        from backstory._review.queries.cost import with_cost

        self._unmasked = with_cost(self._unmasked, self._sessions, self._sealer)
        self.overview = self.with_chains(slice(None))

    def with_chains(self, positions: slice) -> Sealed[Review]:
        """Return the overview, with the chains of the prompts at these positions."""
        return self._with_chains(self._sealer.for_sessions(), CHAIN_SIZE, positions)

    def overview_to_share(self, sealer: LearningSealer, size: int | None = CHAIN_SIZE) -> Sealed[Review]:
        """Seal the overview with a sealer that has been taught the review's files."""
        self.teach(sealer)
        return self._with_chains(sealer, size, slice(None))

    def teach(self, sealer: LearningSealer) -> None:
        """Teach a sealer the secrets of all the review's files, before and after."""
        for first in range(0, len(self._changes), _FILES_AT_ONCE):
            changes = self._changes[first : first + _FILES_AT_ONCE]
            blobs = self._blobs(changes)
            for change in changes:
                for path, blob in ((change.old_path, change.old_blob), (change.path, change.new_blob)):
                    sealer.learn_file(path, text_of_blob(blobs.get(blob, b"")))

    def diffs(
        self, files: Iterable[int], start: int = 0, count: int | None = None, sealer: LearningSealer | None = None
    ) -> Sealed[list[FileDiff]]:
        """Return the diffs of the files at these positions in the overview: `count` rows of each, from row `start`."""
        sealer = sealer or self._sealer.for_sessions()
        traced = {position: self._file(position) for position in files}
        blobs = self._blobs(file.change for file in traced.values())
        window = slice(start, None if count is None else start + count)
        shown = {position: list(file.rows(self._credits))[window] for position, file in traced.items()}
        raw = ["\n".join(line.text for _, line in each) for each in shown.values()]
        diffs = [
            FileDiff(position, start, file.masked_hunks(shown[position], blobs, sealer))
            for position, file in traced.items()
        ]
        sealer.seal(raw)  # the files were masked whole, so this counts the secrets of the lines that are shown
        return sealer.seal(diffs)

    def first_row(self, file: int, is_wanted: Callable[[DiffLine], bool]) -> int:
        """Return the position of the first wanted row in a file's diff, or 0."""
        lines = enumerate(line for _, line in self._file(file).rows(self._credits))
        return next((row for row, line in lines if is_wanted(line)), 0)

    def sessions(self) -> dict[str, Copy]:
        """Return the overview's sessions by their masked ids. One from a checkpoint opens only until `close`."""
        return self._sessions.copies

    def whole_runs(self) -> dict[str, Run]:
        """Return the unmasked runs of the overview's sessions and of those that made their plans, by masked id."""
        runs = {id: self._sessions.open(id).outline.run for id in self._sessions.copies}
        return {self._sealer.mask(run.id): run for run in self._sessions.planning()} | runs

    def reasons(self, *, all_prompts: bool = False) -> dict[str, Run]:
        """Return the unmasked runs that hold the range's reasons, reduced to them, by masked id.

        `all_prompts` keeps the other prompts of each session whose link is more than a guess.
        """
        sure = (each.row.session.run_id for each in self._unmasked.sessions if not each.best.is_guess)
        steps: dict[str, set[StepKey]] = {id: set() for id in sure}  # one may only have made a commit
        for placed in self._edits:
            steps.setdefault(placed.candidate.row.session.run_id, set()).add((placed.edit.ordinal, placed.edit.step))
        contributions = {id: Contribution(self._sessions.open(id).outline, each) for id, each in steps.items()}
        runs = reduce_to_reasons(contributions.values(), self._scope, self._sessions.find, all_prompts=all_prompts)
        ids = {each.outline.run.id: id for id, each in contributions.items()}
        return {ids.get(id) or self._sealer.mask(id): run for id, run in runs.items()}

    def writing(self, prompt: int, step: int, file: int | None = None, line: int = 0) -> Sealed[Writing]:
        """Show how a prompt's step wrote the lines around one line of a file, or else its first lines."""
        sealer = self._sealer.for_sessions()
        return sealer.seal(self.writings.around((prompt, step), file, line, self._sessions, sealer))

    @cached_property
    def writings(self) -> Writings:
        return Writings(self._scratch, self._files, self._credits)

    def _with_chains(self, sealer: LearningSealer, size: int | None, positions: slice) -> Sealed[Review]:
        prompts = list(self._unmasked.prompts)
        prompts[positions] = self._sessions.with_chains(prompts[positions], sealer, size)
        notes = [*self._unmasked.notes, *notes_on(prompt.chain for prompt in prompts)]
        return sealer.seal(replace(self._unmasked, prompts=prompts, notes=notes))

    def _file(self, position: int) -> TracedFile:
        if not 0 <= position < len(self._files):
            raise NotFound("this review has no such file")
        return self._files[position]

    def _review(self, repository: Repository, index: Index, commit_range: Range) -> Review:
        scratch, self.range_name = self._scratch, commit_range.name
        add_changes(scratch, commit_range.commits)
        wanted = PathFilter(repository, scratch, commit_range)
        commits = [CommitFingerprints(commit) for commit in commit_range.commits]
        self._changes = list(filter(wanted.keeps, _overall_changes(scratch, commit_range)))
        inquiry = Inquiry(index, repository, scratch, has_lines=bool(commits))
        history = inquiry.history
        added = _added_lines(self._changes, commits, history)
        examined, in_range = [*history.examined(), *commits], set(commit_range.commits)
        changed = (path for commit in commit_range.commits for c in commit.changes for path in (c.path, c.old_path))
        evidence = inquiry.evidence(examined, changed, (histories for _, histories in added))
        lines = [
            _attributed_lines(change, *each, in_range, evidence)
            for change, each in zip(self._changes, added, strict=True)
        ]
        removers = find_removers(self._changes, lines, commits, evidence)
        self._files = list(map(TracedFile, self._changes, lines, removers))
        edits = [placed for each in lines for line in each for placed in line.edits]
        edits += [placed for each in removers for placed in each.values()]
        self._edits, self._credits = list(dict.fromkeys(edits)), Credits(edits)
        links = {hashed.commit: evidence.links(hashed) for hashed in examined}
        shown = {commit: each for commit, each in links.items() if commit in in_range and wanted.touches(commit)}
        sessions = linked_sessions(shown | _other_links(links, shown, self._edits))
        self._sessions = Sessions(inquiry.index, {each.row.session.run_id: each.copy for each in sessions})
        touched = [*self._changes, *(change for commit in shown for change in commit.changes if wanted.keeps(change))]
        paths = {path for change in touched for path in (change.path, change.old_path)}
        self._scope = Scope(paths, {commit.subject for commit in shown})
        files = [file.summary(self._credits) for file in self._files]
        prompts = self._credits.causes()
        unexplained = divide_lines(files, [file.removals(self._credits) for file in self._files], prompts)
        return Review(
            range=commit_range.title,
            commits=[reviewed(commit, each) for commit, each in shown.items() if commit.oid],
            sessions=list(sessions.values()),
            prompts=prompts,
            files=files,
            unexplained=unexplained,
            notes=[*commit_range.notes, *evidence.notes(list(shown))] if shown else list(commit_range.notes),
            head=commit_range.commits[-1].oid if commit_range.commits else "",
            remote=repository.address,
        )

    def _blobs(self, changes: Iterable[Change]) -> dict[str, bytes]:
        wanted = (blob for change in changes if change.diff for blob in (change.old_blob, change.new_blob))
        return self._scratch.blobs(filter(None, wanted))


def _other_links(links: Links, shown: Links, edits: list[PlacedEdit]) -> Links:
    """Return the links of the sessions that no shown commit has, though their lines were moved into the review."""
    unlinked = {placed.candidate for placed in edits}.difference(*shown.values())
    return {
        commit: {candidate: link for candidate, link in each.items() if candidate in unlinked}
        for commit, each in links.items()
        if not unlinked.isdisjoint(each)
    }


def _overall_changes(scratch: ScratchRepo, commit_range: Range) -> list[Change]:
    ends = [(tree_of(scratch, commit_range.base), commit.tree) for commit in commit_range.commits[-1:]]
    return [change for changes in changes_between(scratch, ends, exact=True).values() for change in changes]


def _added_lines(
    changes: list[Change], commits: list[CommitFingerprints], history: History
) -> list[tuple[dict[int, str], LineHistories]]:
    """Return each file's added lines and their histories, which go on past the range for lines that it moved."""
    texts = [{new: text for sign, _, new, text in rows(change.diff) if sign == "+"} for change in changes]
    histories: list[LineHistories] = [{} for _ in changes]
    followed = {change.path: line_ranges(texts[n], histories[n]) for n, change in enumerate(changes) if texts[n]}
    history.follow(only_moved(follow(commits, followed)))
    return list(zip(texts, histories, strict=True))


def _attributed_lines(
    change: Change, texts: dict[int, str], histories: LineHistories, in_range: set[Commit], evidence: Evidence
) -> list[Line]:
    lines = [attributed(number, text, None, histories.get(number, []), evidence) for number, text in texts.items()]
    for line in lines:
        if line.reason and change.is_submodule:  # commits have no rows for it, so it would seem older
            line.reason = "no_edit"
        elif line.reason and any(origin.commit not in in_range for origin in histories.get(line.number, [])):
            line.reason = "moved"
    fill_trivial(lines)
    return lines
