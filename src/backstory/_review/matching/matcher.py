"""Judging, commit by commit, which edits wrote its lines."""

from collections.abc import Container, Iterable, Iterator, Mapping
from functools import reduce
from operator import or_

from msgspec import Struct

from backstory._review.git.commits import Commit
from backstory._review.git.repository import ScratchRepo
from backstory._review.matching.assignment import assign
from backstory._review.matching.candidates import UNPLACED, Candidate, PlacedEdit, RepoMatch
from backstory._review.matching.commit_fingerprints import CommitFingerprints, FileFingerprints
from backstory._review.matching.confidence import AMPLE, FAIR, RECENT, SLIGHT, confidence, without_rivals
from backstory._review.matching.earlier import Earlier
from backstory._review.matching.edit_index import SLACK, EditIndex, EditMatch, Window
from backstory._review.matching.fingerprints import kind_of, unpacked
from backstory._review.models import SURE

_REVERTS = "This reverts commit "
_PROSE = {kind_of(".md"), kind_of(".txt")}


class CommitAttribution(Struct):
    """What the lines of one commit say."""

    authors: dict[str, dict[int, PlacedEdit]] = {}  # by path and line number
    removers: dict[str, dict[int, PlacedEdit]] = {}  # the same for the parent's lines; 0 stands for the file itself
    confidence: dict[Candidate, float] = {}  # guesses included


class Matcher:
    def __init__(
        self,
        scratch: ScratchRepo,
        commits: list[CommitFingerprints],
        edits: Iterable[PlacedEdit],
        paths: Mapping[int, str],
    ) -> None:
        """`commits` has parents before their children."""
        self._commits, files = commits, [file for hashed in commits for file in hashed.files]
        self._index = EditIndex(edits, files)
        self._floors, self._lineages = dict(_floors(commits)), _lineages(commits)
        self._takers: dict[PlacedEdit, int] = {}  # the lineage of the first commit to have some of an edit
        self._earlier = Earlier(scratch, files, set(self._index.by_path), paths)

    def attributions(self) -> dict[str, CommitAttribution]:
        """Every commit first takes the edits before its author's date, so that a rebase gives none the next's."""
        attributions, twins = dict[str, CommitAttribution](), dict[object, CommitFingerprints]()
        for hashed in self._commits:  # a commit that was picked twice has its lines twice
            commit = hashed.commit
            changes = tuple((change.path, change.diff) for change in commit.changes)
            first = twins.setdefault((commit.authored, commit.subject, changes), hashed)
            attributions[commit.oid] = CommitAttribution() if first is hashed else attributions[first.commit.oid]
        for late in (False, True):
            self._earlier.rewind()
            for hashed in twins.values():
                self._weigh(hashed, Window(hashed.commit, late), attributions[hashed.commit.oid])
        return attributions

    def unused_since(self, file: FileFingerprints, since: float) -> Iterator[PlacedEdit]:
        """The edits to a file, since it was last committed too, that no commit is known to have."""
        for placed in (placed for path in file.paths for placed in self._index.by_path.get(path, ())):
            if (
                not placed.spent
                and placed.time >= max(since, self._floors[file])
                and not self._earlier.committed(placed)
            ):
                yield placed

    def _weigh(self, hashed: CommitFingerprints, window: Window, attribution: CommitAttribution) -> None:
        cases: dict[Candidate, list[EditMatch]] = {}
        for file in hashed.files:
            for match in self._find(hashed, file, window, attribution):
                cases.setdefault(match.placed.candidate, []).append(match)
        total = sum(file.weight for file in hashed.files)
        verdicts = {
            candidate: confidence(matches, total, hashed.commit.authored) for candidate, matches in cases.items()
        }
        sure = {
            w: matches for w, matches in cases.items() if max(verdicts[w], attribution.confidence.get(w, 0)) >= SURE
        }
        winners = _award(without_rivals(sure), attribution)
        for match in (match for candidate in winners for match in cases.get(candidate, ())):
            self._takers.setdefault(match.placed, self._lineages[hashed.commit.oid])
        for candidate, verdict in verdicts.items():
            if candidate in winners or candidate not in sure:
                attribution.confidence[candidate] = max(verdict, attribution.confidence.get(candidate, 0))

    def _find(
        self, hashed: CommitFingerprints, file: FileFingerprints, window: Window, attribution: CommitAttribution
    ) -> list[EditMatch]:
        """The closest kind of match comes first, and each later one is tried on the lines that are left."""
        path, index = file.change.path, self._index
        self._earlier.reach(file, hashed.commit)
        explained = attribution.authors.get(path, {})
        taken = _places(file, explained)
        matches = self._plausible(self._to_matches(file, index.writers(file, window), taken, window), window)
        taken.update(*(match.places for match in matches))
        matches += self._plausible(index.word_replacements(file, window, taken), window)
        if window.late:
            carried = hashed.carried.get(path, {})
            taken.update(_places(file, carried), *(match.places for match in matches))
            matches += self._committed_again(hashed.commit, file, taken)
            matches += self._from_elsewhere(
                hashed.commit, file, taken.union(*(match.places for match in matches)), attribution
            )
        if path not in attribution.removers:
            writers = {*explained.values(), *(match.placed for match in matches)}
            replaced = {fingerprint for placed in writers for fingerprint in unpacked(placed.edit.removed)}
            matches += index.deleters(file, window, self._floors[file])
            matches += self._plausible(index.removers(file, window, replaced), window)
        return matches

    def _committed_again(self, commit: Commit, file: FileFingerprints, taken: set[int]) -> Iterator[EditMatch]:
        """Edits that are committed once more: picked or squashed onto another branch, or reverted back in."""
        window, lineage = Window(commit, late=False), self._lineages[commit.oid]
        for placed, fingerprints in self._index.already_committed(
            file, _fingerprints_left(file, taken), window
        ).items():
            is_descendant = not self._takers.get(placed, 0) & ~lineage
            if is_descendant and _REVERTS not in commit.message:
                continue  # whoever brought the lines back wrote them
            written = placed.edit.written()
            match = _edit_match(
                placed,
                file,
                fingerprints,
                taken,
                due=sum(written[fingerprint] for fingerprint in placed.spent & written.keys()),
            )
            if match.coverage >= 0.8 and match.weight >= FAIR and not self._earlier.is_in_parent(placed, commit):
                yield match

    def _from_elsewhere(
        self, commit: Commit, file: FileFingerprints, taken: set[int], attribution: CommitAttribution
    ) -> Iterator[EditMatch]:
        """Edits made to another file, which must be here nearly whole, and be neither moved nor copied from history."""
        left = _fingerprints_left(file, taken)
        for window in (Window(commit, late=False), Window(commit, late=True)):
            for match in self._to_matches(file, self._index.edits_elsewhere(file, left, window), taken, window):
                candidate = match.placed.candidate
                is_ours = candidate.repo_match is RepoMatch.SAME or attribution.confidence.get(candidate, 0) >= SURE
                if (
                    is_ours
                    and (_is_moved(match) or _is_renamed(match))
                    and not self._earlier.is_in_parent(match.placed, commit)
                ):
                    yield match

    def _to_matches(
        self, file: FileFingerprints, writers: dict[PlacedEdit, set[int]], taken: set[int], window: Window
    ) -> Iterator[EditMatch]:
        for placed, fingerprints in writers.items():
            if placed.edit.undone is not None and placed.edit.undone < window.commit.authored - SLACK:
                continue
            due = placed.edit.lasting - placed.spent_weight
            if settled := self._earlier.committed(placed):
                fingerprints, due = (
                    (fingerprints & placed.edit.written().keys()) - settled.keys(),
                    due - sum(settled.values()),
                )
            if (match := _edit_match(placed, file, fingerprints, taken, due)).places:
                yield match

    def _plausible(self, matches: Iterable[EditMatch], window: Window) -> list[EditMatch]:
        """An edit that is not the obvious source of a change must be here for the most part, or at length."""

        def is_obvious(match: EditMatch) -> bool:
            return not match.placed.spent and match.placed.time >= self._floors[match.file]

        return [h for h in matches if h.coverage >= 0.5 or (not window.late and (h.weight >= AMPLE or is_obvious(h)))]


def _places(file: FileFingerprints, numbers: Container[int]) -> set[int]:
    return {place for place, _ in file.new.changed() if file.new.numbers[place] in numbers}


def _fingerprints_left(file: FileFingerprints, taken: set[int]) -> list[int]:
    return [fingerprint for fingerprint, covers in file.added.items() if covers[0][0] not in taken]


def _edit_match(
    placed: PlacedEdit, file: FileFingerprints, fingerprints: set[int], taken: set[int], due: int
) -> EditMatch:
    places = {place for fingerprint in fingerprints for place in file.added[fingerprint][0]} - taken
    return EditMatch(placed, file, fingerprints, places, sum(file.new.weights[place] for place in places), due)


def _is_moved(match: EditMatch) -> bool:
    return _is_alike(match) and match.coverage >= 0.6 and match.weight >= FAIR and len(match.fingerprints) > 1


def _is_renamed(match: EditMatch) -> bool:
    """All that was written to a file that is nowhere here is all that a new file holds."""
    is_whole = match.coverage == 1 and match.weight >= max(match.file.weight, SLIGHT)
    is_fit = _is_alike(match) or match.placed.kind not in _PROSE  # code in a plan is not the code
    return is_whole and is_fit and match.file.change.is_new and match.placed.path == UNPLACED


def _is_alike(match: EditMatch) -> bool:
    return match.placed.kind == kind_of(match.file.change.path)


def _floors(commits: list[CommitFingerprints]) -> Iterator[tuple[FileFingerprints, float]]:
    """When each changed file was last committed before, as far as can be told."""
    latest: dict[int, float] = {}
    for hashed in commits:
        commit = hashed.commit
        for file in hashed.files:
            before = [latest[path] for path in file.paths if latest.get(path, commit.authored + 1) <= commit.authored]
            yield file, max(before, default=commit.authored - RECENT)
            latest |= dict.fromkeys(file.paths, commit.authored)


def _lineages(commits: list[CommitFingerprints]) -> dict[str, int]:
    """For each commit, a bit for itself and one for each of its ancestors among these."""
    lineages: dict[str, int] = {}
    for place, hashed in enumerate(commits):
        inherited = (lineages.get(parent, 0) for parent in hashed.commit.parents)
        lineages[hashed.commit.oid] = reduce(or_, inherited, 1 << place)
    return lineages


def _award(matches: list[EditMatch], attribution: CommitAttribution) -> set[Candidate]:
    """Give each line to one edit, and say whose sessions got any."""
    by_file: dict[FileFingerprints, list[EditMatch]] = {}
    winners = set()
    # What an earlier edit removed must have come back since, so the latest has a removal wherever it ran.
    for match in sorted(matches, key=lambda match: (match.placed.time, match.placed.order), reverse=True):
        match.placed.spent |= match.fingerprints
        match.placed.spent_weight += 0 if match.removes else match.weight
        if not match.removes:
            by_file.setdefault(match.file, []).append(match)
            continue
        removers = attribution.removers.setdefault(match.file.change.path, {})
        for number in [match.file.old.numbers[place] for place in match.places] or [0]:
            winners.add(removers.setdefault(number, match.placed).candidate)
    for file, writers in by_file.items():
        authors = attribution.authors.setdefault(file.change.path, {})
        for place, match in assign(file, writers).items():
            winners.add(authors.setdefault(file.new.numbers[place], match.placed).candidate)
    return winners
