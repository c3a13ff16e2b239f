"""Finding the edits whose lines a commit has. Whether that is more than chance is judged elsewhere."""

from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

from msgspec import Struct

from backstory._review.git.commits import Commit
from backstory._review.matching.candidates import ANYWHERE, PlacedEdit, RepoMatch
from backstory._review.matching.commit_fingerprints import FileFingerprints
from backstory._review.matching.fingerprints import path_fingerprint, unpacked
from backstory._review.matching.lines import GAP

DAY = 86_400  # seconds
SLACK = 2  # git keeps whole seconds

_COMMON = 25  # a line that more edits than this wrote says nothing once its file is ignored
_WEIGHT_OF_A_FILE = 60  # for deleting or renaming one
_MOSTLY_REMOVING = 4  # times as much as the edit wrote


class EditMatch(Struct, eq=False):
    """What one edit has in common with one file's change."""

    placed: PlacedEdit
    file: FileFingerprints
    fingerprints: set[int]
    places: set[int]  # of the added lines, or of the removed ones if it `removes`
    weight: int
    due: int  # the weight that it would have if all that is left of the edit were here
    removes: bool = False
    swaps: bool = False

    @property
    def coverage(self) -> float:
        return self.weight / max(self.due, self.weight, 1)

    @property
    def is_anchored(self) -> bool:
        """Whether the edit has or removed a line that the file had, and so was made to this very file."""
        return not self.file.had.isdisjoint(unpacked(self.placed.edit.lines + self.placed.edit.removed))

    @property
    def is_out_of_place(self) -> bool:
        """Whether the edit was made among other lines than those that the change is among."""
        edit = self.placed.edit
        around = set(unpacked(edit.lines + edit.removed)) - edit.written().keys() - {GAP}
        return bool(around) and around.isdisjoint(self.file.had) and around.isdisjoint(self.file.new.fingerprints)


class Window(Struct):
    """The times at which an edit may have been made. Those of unknown time belong to the one that is `late`."""

    commit: Commit
    late: bool  # between the author's date and the committer's, as in an amended commit

    def holds(self, placed: PlacedEdit) -> bool:
        at, commit = placed.edit.at, self.commit
        if at is None:
            return self.late
        return (at > commit.authored + SLACK) == self.late and at <= max(commit.committed, commit.authored) + SLACK


class EditIndex:
    def __init__(self, edits: Iterable[PlacedEdit], files: list[FileFingerprints]) -> None:
        wanted = {fingerprint for file in files for fingerprint in file.added}
        paths = {ANYWHERE, *(path for file in files for path in (*file.paths, *_folders(file)))}
        self.by_path: dict[int, list[PlacedEdit]] = {}
        self._writers: dict[tuple[int, int], list[PlacedEdit]] = {}  # by path and mark
        self._anywhere: dict[int, list[PlacedEdit]] = {}
        for placed in edits:
            if placed.path in paths:
                self.by_path.setdefault(placed.path, []).append(placed)
            if not wanted.isdisjoint(unpacked(placed.edit.lines + placed.edit.statements)):
                for fingerprint in wanted.intersection([*placed.edit.written(), *unpacked(placed.edit.statements)]):
                    self._writers.setdefault((placed.path, fingerprint), []).append(placed)
                    self._anywhere.setdefault(fingerprint, []).append(placed)

    def writers(self, file: FileFingerprints, window: Window) -> dict[PlacedEdit, set[int]]:
        """The edits to this file that wrote some of its added lines, with the marks of those."""
        return _unspent(self._postings(file, file.added), window)

    def edits_elsewhere(
        self, file: FileFingerprints, fingerprints: Iterable[int], window: Window
    ) -> dict[PlacedEdit, set[int]]:
        """The like for edits to other files, since code is moved and renamed before it is committed."""
        rare = (
            (fingerprint, placed)
            for fingerprint in fingerprints
            if len(edits := self._anywhere.get(fingerprint, ())) <= _COMMON
            for placed in edits
        )
        return _unspent(
            ((fingerprint, placed) for fingerprint, placed in rare if placed.path not in file.paths), window
        )

    def already_committed(
        self, file: FileFingerprints, fingerprints: Iterable[int], window: Window
    ) -> dict[PlacedEdit, set[int]]:
        """The like for the lines of edits to this file that another commit has taken."""
        found: dict[PlacedEdit, set[int]] = {}
        for fingerprint, placed in self._postings(file, fingerprints):
            if fingerprint in placed.spent and window.holds(placed):
                found.setdefault(placed, set()).add(fingerprint)
        return found

    def word_replacements(self, file: FileFingerprints, window: Window, taken: set[int]) -> Iterator[EditMatch]:
        """Such a match is loose, so the edit must be of that day, and no earlier commit's."""
        is_explained = taken.issuperset(place for place, _ in file.new.changed())
        for placed in () if is_explained else self._edits(*file.paths, ANYWHERE):
            edit = placed.edit
            is_recent = edit.at is None or edit.at > window.commit.authored - DAY
            is_placed = placed.path != ANYWHERE or placed.repo_match is RepoMatch.SAME
            if edit.swaps and not placed.spent and is_recent and is_placed and window.holds(placed):
                fingerprints = file.swapped.keys() & unpacked(edit.swaps)
                if places := {place for fingerprint in fingerprints for place in file.swapped[fingerprint]} - taken:
                    weight = sum(file.new.weights[place] for place in places)
                    yield EditMatch(placed, file, fingerprints, places, weight, edit.lasting, swaps=True)

    def deleters(self, file: FileFingerprints, window: Window, since: float) -> Iterator[EditMatch]:
        """Those that deleted or renamed the file, which was there `since`, or a folder above it."""
        change, left = file.change, path_fingerprint(file.change.old_path)
        for placed in self._edits(left, *_folders(file)) if change.leaves_its_path else ():
            is_unused = left not in placed.spent and (placed.edit.at or since) >= since
            if placed.edit.deletes and is_unused and placed.repo_match > RepoMatch.OTHER and window.holds(placed):
                places = {place for place, _ in file.old.changed() if change.is_gone}
                weight = max(file.weight if change.is_gone else 0, _WEIGHT_OF_A_FILE)
                yield EditMatch(placed, file, {left}, places, weight, weight, removes=True)

    def removers(self, file: FileFingerprints, window: Window, taken: set[int]) -> Iterator[EditMatch]:
        """Edits that mostly took away. `taken` marks the lines that others replaced."""
        for placed in self._edits(*file.paths) if file.removed else ():
            if placed.edit.removed and not (placed.edit.lasting and file.added) and window.holds(placed):
                due = set(unpacked(placed.edit.removed)) - placed.spent
                if fingerprints := (due & file.removed.keys()) - taken:
                    places = {place for fingerprint in fingerprints for place in file.removed[fingerprint][0]}
                    weight = sum(file.old.weights[place] for place in places)
                    if weight >= _MOSTLY_REMOVING * placed.edit.lasting:
                        yield EditMatch(
                            placed,
                            file,
                            fingerprints,
                            places,
                            weight,
                            weight * len(due) // len(fingerprints),
                            removes=True,
                        )

    def _postings(self, file: FileFingerprints, fingerprints: Iterable[int]) -> Iterator[tuple[int, PlacedEdit]]:
        return (
            (fingerprint, placed)
            for fingerprint in fingerprints
            for path in file.paths
            for placed in self._writers.get((path, fingerprint), ())
        )

    def _edits(self, *paths: int) -> Iterator[PlacedEdit]:
        return (placed for path in paths for placed in self.by_path.get(path, ()))


def folders_left(path: str) -> list[str]:
    return [str(folder) for folder in PurePosixPath(path).parents[:-1]]


def _folders(file: FileFingerprints) -> list[int]:
    change = file.change
    return list(map(path_fingerprint, folders_left(change.old_path))) if change.leaves_its_path else []


def _unspent(postings: Iterable[tuple[int, PlacedEdit]], window: Window) -> dict[PlacedEdit, set[int]]:
    found: dict[PlacedEdit, set[int]] = {}
    for fingerprint, placed in postings:
        if fingerprint not in placed.spent:
            found.setdefault(placed, set()).add(fingerprint)
    return {placed: fingerprints for placed, fingerprints in found.items() if window.holds(placed)}
