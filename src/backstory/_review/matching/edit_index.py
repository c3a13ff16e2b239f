"""Find the edits whose lines a commit has. Whether that is more than chance is judged elsewhere."""

from collections.abc import Iterable, Iterator
from enum import IntEnum
from pathlib import PurePosixPath

from msgspec import Struct

from backstory._review.git.changes import Change
from backstory._review.git.commits import Commit
from backstory._review.matching.candidates import ANYWHERE, Candidate, PlacedEdit, RepoMatch
from backstory._review.matching.commit_fingerprints import FileFingerprints
from backstory._review.matching.fingerprints import path_fingerprint, unpacked
from backstory._review.matching.lines import GAP
from backstory._review.matching.masked import AddedLines

DAY = 86_400  # seconds
SLACK = 2  # git keeps whole seconds
DRIFT = 900  # seconds by which git's clock may be behind a log's, where nothing tells by how much

_RECENT = 3 * DAY
_COMMON = 25  # a line that more edits than this wrote says nothing once its file is ignored
_WEIGHT_OF_A_FILE = 60  # for deleting or renaming one


class Doubt(IntEnum):
    """Doubt is how much speaks against an edit's having lain in the work tree, uncommitted, until a commit."""

    NONE = 0
    SOME = 1  # its file was committed since without these lines, or it was made to another file, or has no time
    STRONG = 2  # it is days old or comes after the commit, was made elsewhere, or another commit has these lines


class EditMatch(Struct, eq=False):
    """A match is what one edit has in common with one file's change."""

    placed: PlacedEdit
    file: FileFingerprints
    fingerprints: set[int]
    positions: set[int]  # of the added lines, or of the removed ones if it `removes`
    weight: int = 0  # of those that count as evidence
    due: int = 0  # the weight that it would have if all that is left of the edit were here
    doubt: Doubt = Doubt.NONE
    removes: bool = False
    swaps: bool = False

    @property
    def coverage(self) -> float:
        return self.weight / max(self.due, self.weight, 1)

    @property
    def rank(self) -> tuple[bool, int, float, int]:
        """Order the matches of one line, so that the highest has it."""
        return self.doubt < Doubt.STRONG, *self.placed.rank

    @property
    def is_anchored(self) -> bool:
        """Tell whether the edit has or removed a line that the file had, and so was made to this very file."""
        return not self.file.had.isdisjoint(unpacked(self.placed.edit.lines + self.placed.edit.removed))

    @property
    def is_out_of_place(self) -> bool:
        """Tell whether the edit was made among other lines than those that the change is among."""
        edit = self.placed.edit
        around = set(unpacked(edit.lines + edit.removed)) - self.placed.written.keys() - {GAP}
        if self.removes:
            around -= self.fingerprints
        return bool(around) and around.isdisjoint(self.file.had) and around.isdisjoint(self.file.new.fingerprints)


class Maker(Struct):
    """A commit's maker is the session whose command announced its hash."""

    candidate: Candidate
    lag: float  # seconds by which git's clock was behind the log's


class Window(Struct):
    """A window covers the times, by the logs' clock, at which an edit to a commit may have been made."""

    commit: Commit
    maker: Maker | None
    late: bool = False  # after the author's date, as in an amended commit; edits without a time count as late

    @property
    def authored(self) -> float:
        return self.commit.authored + (self.maker.lag if self.maker else 0) + SLACK

    @property
    def committed(self) -> float:
        return self.authored + max(self.commit.committed - self.commit.authored, 0)

    def holds(self, placed: PlacedEdit) -> bool:
        at = placed.edit.at
        if at is None:
            return self.late
        if not self.late:
            return at <= self.authored
        # An edit that succeeded shows that its lines were not there yet, unless it blindly overwrote the file.
        drift = DRIFT if self.maker is None and not placed.edit.overwrites else 0
        return self.authored < at <= self.committed + drift


class EditIndex:
    """The index looks up the edits that bear on some changed files, by path and by line."""

    def __init__(
        self, edits: Iterable[PlacedEdit], files: list[FileFingerprints], home: str, boilerplate: set[int]
    ) -> None:
        """The lines in `boilerplate` are sought only in the edits to their own files."""
        wanted = {fingerprint for file in files for fingerprint in file.added}
        paths = paths_changed(files)
        self._by_path: dict[int, list[PlacedEdit]] = {}
        self._writers: dict[tuple[int, int], list[PlacedEdit]] = {}  # by path and fingerprint
        self._anywhere: dict[int, list[PlacedEdit]] = {}
        added: dict[int, AddedLines] = {}
        for placed in edits:
            if placed.path in paths:
                self._by_path.setdefault(placed.path, []).append(placed)
                if placed.edit.masked:
                    if placed.path not in added:
                        added[placed.path] = AddedLines([file.new for file in files if placed.path in file.paths], home)
                    placed.edit = added[placed.path].unmasked(placed.edit)
            if not wanted.isdisjoint(unpacked(placed.edit.lines + placed.edit.statements)):
                for fingerprint in wanted.intersection([*placed.written, *unpacked(placed.edit.statements)]):
                    self._writers.setdefault((placed.path, fingerprint), []).append(placed)
                    if fingerprint not in boilerplate:
                        self._anywhere.setdefault(fingerprint, []).append(placed)

    def edits_to(self, *paths: int) -> Iterator[PlacedEdit]:
        return (placed for path in paths for placed in self._by_path.get(path, ()))

    def writers(self, file: FileFingerprints, window: Window, taken: set[int]) -> Iterator[EditMatch]:
        """Yield the edits to this file that wrote some of its added lines, but for the positions that are `taken`."""
        unspent = ((line, placed) for line, placed in self._postings(file, taken) if line not in placed.spent)
        return _matches(unspent, file, window, taken)

    def already_committed(self, file: FileFingerprints, window: Window, taken: set[int]) -> Iterator[EditMatch]:
        """Yield the edits to this file that wrote some of its lines, where another commit has had those."""
        spent = ((line, placed) for line, placed in self._postings(file, taken) if line in placed.spent)
        return _matches(spent, file, window, taken)

    def edits_elsewhere(self, file: FileFingerprints, window: Window, taken: set[int]) -> Iterator[EditMatch]:
        """Yield the edits to other files that wrote these lines, since code is moved before it is committed."""
        rare = (
            (line, placed)
            for line in _lines_left(file, taken)
            if len(edits := self._anywhere.get(line, ())) <= _COMMON
            for placed in edits
            if placed.path not in file.paths and line not in placed.spent
        )
        return _matches(rare, file, window, taken)

    def word_replacements(self, file: FileFingerprints, window: Window, taken: set[int]) -> Iterator[EditMatch]:
        """Yield the edits that exchanged the same words. That is loose, so they must be unused and of that day."""
        if taken.issuperset(position for position, _ in file.new.changed()):
            return
        for placed in self.edits_to(*file.paths, ANYWHERE):
            edit = placed.edit
            if not edit.swaps or placed.spent:
                continue
            is_recent = edit.at is None or edit.at > window.authored - DAY
            is_placed = placed.path != ANYWHERE or placed.repo_match is RepoMatch.SAME
            if is_recent and is_placed and window.holds(placed):
                swaps = file.swapped.keys() & unpacked(edit.swaps)
                if positions := {position for swap in swaps for position in file.swapped[swap]} - taken:
                    yield EditMatch(placed, file, swaps, positions, swaps=True)

    def deleters(self, file: FileFingerprints, window: Window) -> Iterator[EditMatch]:
        """Yield the edits that deleted or renamed the file, or a folder above it."""
        if not (change := file.change).leaves_its_path:
            return
        left = path_fingerprint(change.old_path)
        for placed in self.edits_to(left, *_folders(file)):
            is_unused = placed.edit.deletes and left not in placed.spent
            if is_unused and placed.repo_match > RepoMatch.OTHER and window.holds(placed):
                positions = {position for position, _ in file.old.changed() if change.is_gone}
                weight = max(file.weight if change.is_gone else 0, _WEIGHT_OF_A_FILE)
                yield EditMatch(placed, file, {left}, positions, weight, weight, removes=True)

    def removers(self, file: FileFingerprints, window: Window, replaced: set[int]) -> Iterator[EditMatch]:
        """Yield the edits that mostly took lines away, leaving out the lines that others `replaced`."""
        if not (gone := file.removed.keys() - replaced):
            return
        for placed in self.edits_to(*file.paths):
            if placed.removed.isdisjoint(gone):
                continue
            due = placed.removed - placed.spent
            if (lines := due & gone) and window.holds(placed):
                positions = {position for line in lines for position in file.removed[line][0]}
                weight = sum(file.old.weights[position] for position in positions)
                yield EditMatch(placed, file, lines, positions, weight, weight * len(due) // len(lines), removes=True)

    def _postings(self, file: FileFingerprints, taken: set[int]) -> Iterator[tuple[int, PlacedEdit]]:
        for line in _lines_left(file, taken):
            for path in file.paths:
                yield from ((line, placed) for placed in self._writers.get((path, line), ()))


def recent_since(commit: Commit) -> float:
    """Return the time from which an edit may well have lain in the work tree, uncommitted, until this commit."""
    return (commit.authored if commit.oid else commit.parent_committed) - _RECENT


def paths_changed(files: list[FileFingerprints]) -> set[int]:
    """Return the paths at which an edit may have changed these files."""
    return {ANYWHERE, *(path for file in files for path in (*file.paths, *_folders(file)))}


def folders_left(change: Change) -> list[str]:
    """Return the folders above a file that was deleted or renamed, since the edit may have been to one of those."""
    return list(map(str, PurePosixPath(change.old_path).parents[:-1])) if change.leaves_its_path else []


def _folders(file: FileFingerprints) -> list[int]:
    return list(map(path_fingerprint, folders_left(file.change)))


def _lines_left(file: FileFingerprints, taken: set[int]) -> Iterator[int]:
    return (line for line, covers in file.added.items() if not taken.issuperset(covers[0]))


def _matches(
    postings: Iterable[tuple[int, PlacedEdit]], file: FileFingerprints, window: Window, taken: set[int]
) -> Iterator[EditMatch]:
    found: dict[PlacedEdit, set[int]] = {}
    for line, placed in postings:
        found.setdefault(placed, set()).add(line)
    for placed, lines in found.items():
        if window.holds(placed):
            yield EditMatch(
                placed, file, lines, {position for line in lines for position in file.added[line][0]} - taken
            )
