"""Decide, commit by commit, which edits wrote its lines."""

from collections.abc import Container, Iterable, Iterator, Mapping
from functools import cache, cached_property, partial, reduce
from itertools import groupby
from operator import or_

from msgspec import Struct

from backstory._review.git.repository import Repository, ScratchRepo
from backstory._review.matching.assignment import assign
from backstory._review.matching.candidates import UNPLACED, Candidate, PlacedEdit, PromptKey, RepoMatch, RepoMatcher
from backstory._review.matching.commit_fingerprints import CommitFingerprints, FileFingerprints
from backstory._review.matching.confidence import Case, cases_of, confidence, doubt_other_checkouts, without_rivals
from backstory._review.matching.edit_index import Doubt, EditIndex, EditMatch, Maker, Window, recent_since
from backstory._review.matching.fingerprints import kind_of, unpacked
from backstory._review.matching.lines import AMPLE, FAIR, SLIGHT
from backstory._review.matching.overwrites import Overwrites
from backstory._review.matching.surroundings import Surroundings
from backstory._review.matching.weighing import Weigher
from backstory._review.models import SURE

WHOLE_FILE = 0  # stands for a line's number where an edit deleted or renamed the file

_REVERTS = "This reverts commit "
_PROSE = {kind_of(".md"), kind_of(".txt")}
_MOSTLY_REMOVING = 4  # times as much as the edit wrote


class CommitAttribution(Struct, dict=True):
    """An attribution names the edits behind the lines of one commit."""

    authors: dict[str, dict[int, PlacedEdit]] = {}  # by path and line number
    movers: dict[str, dict[int, PlacedEdit]] = {}  # the edits that moved such lines before they were committed
    removers: dict[str, dict[int, PlacedEdit]] = {}  # by the parent's line numbers, or `WHOLE_FILE`
    confidence: dict[Candidate, float] = {}  # guesses included

    @cached_property
    def writers(self) -> set[PromptKey]:
        """These prompts wrote or moved its lines. Ask only once all commits are matched."""
        return {placed.prompt for lines in (*self.authors.values(), *self.movers.values()) for placed in lines.values()}


class Matcher:
    """A matcher matches some commits, given with parents before their children, against the candidates' edits."""

    def __init__(
        self,
        repository: Repository,
        scratch: ScratchRepo,
        commits: list[CommitFingerprints],
        repo_matcher: RepoMatcher,
        edits: list[PlacedEdit],
        makers: Mapping[str, Maker],
        boilerplate: set[int],
    ) -> None:
        self._commits, self._makers, self._lineages = commits, makers, _lineages(commits)
        files = [file for hashed in commits for file in hashed.files]
        self._index = EditIndex(edits, files, repo_matcher.home, boilerplate)
        self._surroundings = Surroundings(repository, scratch, commits, self._index)
        self._overwrites = Overwrites(edits)
        self._weigher = Weigher(self._surroundings, self._overwrites, repo_matcher.paths)
        self._takers: dict[PlacedEdit, int] = {}  # the lineage of the first commit to have some of an edit

    def attributions(self) -> dict[str, CommitAttribution]:
        """Attribute every commit.

        All commits take the edits made before their authors' dates, and only then the later ones. Otherwise a rebased
        commit would take the edits of the next.
        """
        attributions, twins = dict[str, CommitAttribution](), dict[object, CommitFingerprints]()
        for hashed in self._commits:  # a commit that was picked twice has its lines twice
            commit = hashed.commit
            changes = tuple((change.path, change.diff) for change in commit.changes)
            first = twins.setdefault((commit.authored, commit.subject, changes), hashed)
            attributions[commit.oid] = CommitAttribution() if first is hashed else attributions[first.commit.oid]
        for late in (False, True):
            for hashed in twins.values():
                commit = hashed.commit
                self._attribute(hashed, Window(commit, self._makers.get(commit.oid), late), attributions[commit.oid])
        return attributions

    def unused_since(self, hashed: CommitFingerprints, file: FileFingerprints, since: float) -> Iterator[PlacedEdit]:
        """Yield the edits to a file after `since` that no commit is known to have had, or to have passed over."""
        window = Window(hashed.commit, None)
        for placed in self._index.edits_to(*file.paths):
            if not placed.spent and placed.time >= since and not self._surroundings.changes_since(placed, file, window):
                yield placed

    def editors(self, hashed: CommitFingerprints, file: FileFingerprints) -> Iterator[PlacedEdit]:
        """Yield the edits to a file that were made in time for its commit."""
        maker = self._makers.get(hashed.commit.oid)
        windows = [Window(hashed.commit, maker, late) for late in (False, True)]
        return (placed for placed in self._index.edits_to(*file.paths) if any(each.holds(placed) for each in windows))

    def _attribute(self, hashed: CommitFingerprints, window: Window, attribution: CommitAttribution) -> None:
        matches = [match for file in hashed.files for match in self._find(hashed, file, window, attribution)]
        logged = cache(partial(_logged_weight, hashed, matches, attribution))
        sure, verdicts = [], dict[Candidate, float]()
        for case in self._cases(hashed, matches, window):
            verdict = confidence(case, hashed.files, logged) if any(match.weight for match in case.work) else 0
            verdicts[case.candidate] = max(verdict, verdicts.get(case.candidate, 0))
            if verdict >= SURE or (not case.is_doubted and attribution.confidence.get(case.candidate, 0) >= SURE):
                sure.append(case)
        kept = [match for case in without_rivals(sure) for match in case.matches]
        winners = _award_removals(kept, attribution) | self._award_lines(hashed, kept, attribution)
        for match in kept:
            if match.placed.candidate in winners or match.doubt < Doubt.STRONG:
                match.placed.spent |= match.fingerprints
                self._takers.setdefault(match.placed, self._lineages[hashed.commit.oid])
        linked = {candidate: verdict for candidate, verdict in verdicts.items() if 0 < verdict < SURE}
        linked |= {candidate: max(verdicts.get(candidate, 0), SURE) for candidate in winners}
        for candidate, verdict in linked.items():
            attribution.confidence[candidate] = max(verdict, attribution.confidence.get(candidate, 0))

    def _cases(self, hashed: CommitFingerprints, matches: list[EditMatch], window: Window) -> list[Case]:
        """Finish weighing the matches, now that all are known, and gather them into cases."""
        if not matches:
            return []
        self._weigher.doubt_other_branches(matches, window)
        doubt_other_checkouts(matches, window.maker.candidate if window.maker else None)
        work = [*matches, *self._left_out(hashed, matches, window)]
        self._weigher.discount_old_lines(work, window)
        return cases_of(matches, work)

    def _left_out(self, hashed: CommitFingerprints, matches: list[EditMatch], window: Window) -> Iterator[EditMatch]:
        """Yield an empty match for each other edit to the commit's files in the batches that match."""
        matched, batches = {match.placed for match in matches}, {match.placed.batch for match in matches}
        for file in hashed.files:
            for placed in self._index.edits_to(*file.paths):
                if placed.batch in batches and placed not in matched and window.holds(placed):
                    yield self._weigher.weigh(EditMatch(placed, file, set(), set()), window)

    def _find(
        self, hashed: CommitFingerprints, file: FileFingerprints, window: Window, attribution: CommitAttribution
    ) -> list[EditMatch]:
        """Find a file's matches. The closest kind comes first, and each later one is tried on the lines left."""
        path, index = file.change.path, self._index
        explained = attribution.authors.get(path, {})
        taken = _positions(file, explained)
        matches = self._plausible(index.writers(file, window, taken), window)
        taken.update(*(match.positions for match in matches if match.doubt < Doubt.STRONG))
        matches += self._plausible(index.word_replacements(file, window, taken), window)
        if window.late:
            taken.update(_positions(file, hashed.carried.get(path, {})), *(match.positions for match in matches))
            matches += self._committed_again(file, window, taken)
            matches += self._from_elsewhere(file, window, taken.union(*(m.positions for m in matches)), attribution)
        if path not in attribution.removers:
            writers = {*explained.values(), *(match.placed for match in matches)}
            replaced = {line for placed in writers for line in unpacked(placed.edit.removed)}
            matches += self._deletions(file, window)
            matches += self._plausible(self._removals(file, window, replaced), window)
        return matches

    def _plausible(self, matches: Iterable[EditMatch], window: Window) -> list[EditMatch]:
        """Keep the edits that the commit has half of. Of those in time, a long match or an undoubted one will do."""
        weighed = (self._weigher.weigh(match, window) for match in matches)
        return [
            match
            for match in weighed
            if match.coverage >= 0.5
            or (not window.late and (match.weight >= AMPLE or (match.weight and match.doubt is Doubt.NONE)))
        ]

    def _committed_again(self, file: FileFingerprints, late: Window, taken: set[int]) -> Iterator[EditMatch]:
        """Yield the edits that are committed once more: picked or squashed onto another branch, or reverted back in."""
        commit, window = late.commit, Window(late.commit, late.maker)
        for match in self._index.already_committed(file, window, taken):
            # After the commit that had them, whoever brings the lines back writes them.
            is_descendant = not self._takers[match.placed] & ~self._lineages[commit.oid]
            if (not is_descendant or _REVERTS in commit.message) and self._weigher.weigh(match, window).coverage >= 0.8:
                yield match

    def _from_elsewhere(
        self, file: FileFingerprints, late: Window, taken: set[int], attribution: CommitAttribution
    ) -> Iterator[EditMatch]:
        """Yield the edits to other files that are here nearly whole."""
        for window in (Window(late.commit, late.maker), late):
            for match in self._index.edits_elsewhere(file, window, taken):
                candidate = match.placed.candidate
                if candidate.repo_match is RepoMatch.SAME or attribution.confidence.get(candidate, 0) >= SURE:
                    self._weigher.weigh(match, window)
                    if _is_moved(match) or _is_renamed(match):
                        yield match

    def _deletions(self, file: FileFingerprints, window: Window) -> Iterator[EditMatch]:
        """Yield the recent deletions of a file, unless a commit has changed it since."""
        for match in self._index.deleters(file, window):
            placed = match.placed
            is_recent = placed.edit.at is None or recent_since(window.commit) < placed.edit.at <= window.committed
            since = self._surroundings.changes_since(placed, file, window)
            if is_recent and all(other.change.leaves_its_path for other in since):
                yield match

    def _removals(self, file: FileFingerprints, window: Window, replaced: set[int]) -> Iterator[EditMatch]:
        """Yield the edits that did little but take lines away. A few lines must have gone from the same place."""
        for match in self._index.removers(file, window, replaced):
            wrote = self._weigher.still_written(match, window)
            is_removal = not (wrote and file.added) and match.weight >= _MOSTLY_REMOVING * wrote
            if is_removal and (match.weight >= FAIR or not match.is_out_of_place):
                yield match

    def _award_lines(
        self, hashed: CommitFingerprints, matches: list[EditMatch], attribution: CommitAttribution
    ) -> dict[Candidate, None]:
        """Give each added line to one edit, and return the sessions that got any."""
        by_file: dict[FileFingerprints, list[EditMatch]] = {}
        for match in matches:
            if not match.removes:
                by_file.setdefault(match.file, []).append(match)
        winners: dict[Candidate, None] = {}
        for file, writers in by_file.items():
            path, numbers = file.change.path, file.new.numbers
            authors = attribution.authors.setdefault(path, {})
            assigned = sorted(assign(file, writers).items())
            won = {position: match.placed for position, match in assigned if numbers[position] not in authors}
            first_writers = self._first_writers(hashed, file, won)
            for position, placed in won.items():
                number = numbers[position]
                authors[number] = placed
                # What the commit itself moved is followed through git, which knows better.
                if position in first_writers and number not in hashed.carried.get(path, {}):
                    authors[number] = first_writers[position]
                    attribution.movers.setdefault(path, {})[number] = placed
                winners[placed.candidate] = winners[authors[number].candidate] = None
        return winners

    def _first_writers(
        self, hashed: CommitFingerprints, file: FileFingerprints, won: dict[int, PlacedEdit]
    ) -> dict[int, PlacedEdit]:
        """Return the edit that first wrote each line of the passages that the winning edits only moved."""
        writers = {
            position: writer
            for position, placed in won.items()
            if (writer := self._overwrites.first_writer(placed, file.new.fingerprints[position]))
        }
        found: dict[int, PlacedEdit] = {}
        for _, together in groupby(enumerate(writers), lambda item: item[1] - item[0]):
            run = [position for _, position in together]
            if hashed.is_a_passage(file, run):
                found |= {position: writers[position] for position in run}
        return found


def _positions(file: FileFingerprints, numbers: Container[int]) -> set[int]:
    return {position for position, _ in file.new.changed() if file.new.numbers[position] in numbers}


def _logged_weight(
    hashed: CommitFingerprints, matches: list[EditMatch], attribution: CommitAttribution, file: FileFingerprints
) -> int:
    """Return the part of a file's weight that some edit matches, or that the commit only moved."""
    path, side = file.change.path, file.new if file.added else file.old
    positions = _positions(file, {*attribution.authors.get(path, {}), *hashed.carried.get(path, {})})
    positions.update(
        *(match.positions for match in matches if match.file is file and match.removes != bool(file.added))
    )
    return sum({side.fingerprints[position]: side.weights[position] for position in positions}.values())


def _is_moved(match: EditMatch) -> bool:
    return _has_same_extension(match) and match.coverage >= 0.6 and match.weight >= FAIR and len(match.fingerprints) > 1


def _is_renamed(match: EditMatch) -> bool:
    """Tell whether a new file holds just what the edit wrote to a path that the repository lacks."""
    is_whole = match.coverage == 1 and match.weight >= max(match.file.weight, SLIGHT)
    may_be_it = _has_same_extension(match) or match.placed.file.kind not in _PROSE  # code in a plan is not the code
    return is_whole and may_be_it and match.file.change.is_new and match.placed.path == UNPLACED


def _has_same_extension(match: EditMatch) -> bool:
    return match.placed.file.kind == kind_of(match.file.change.path)


def _lineages(commits: list[CommitFingerprints]) -> dict[str, int]:
    """Give each commit a bit for itself, and one for each of its ancestors among these."""
    lineages: dict[str, int] = {}
    for position, hashed in enumerate(commits):
        inherited = (lineages.get(parent, 0) for parent in hashed.commit.parents)
        lineages[hashed.commit.oid] = reduce(or_, inherited, 1 << position)
    return lineages


def _award_removals(matches: list[EditMatch], attribution: CommitAttribution) -> dict[Candidate, None]:
    """Give each removed line to one edit, and return the sessions that got any."""
    winners: dict[Candidate, None] = {}
    # What an earlier edit removed must have come back since, so the latest has a removal wherever it ran.
    for match in sorted(matches, key=lambda match: (match.placed.time, match.placed.order), reverse=True):
        if match.removes:
            removers = attribution.removers.setdefault(match.file.change.path, {})
            for number in [match.file.old.numbers[position] for position in match.positions] or [WHOLE_FILE]:
                winners[removers.setdefault(number, match.placed).candidate] = None
    return winners
