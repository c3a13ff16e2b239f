"""A commit's changes as marks, and the lines that it merely moved or reformatted."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import product

from backstory._review.git.changes import Change, rows
from backstory._review.git.commits import Commit
from backstory._review.matching.fingerprints import path_fingerprint
from backstory._review.matching.lines import GAP, Block, Side, blocks, side_of, swap

Places = Sequence[int]  # in the lists of a `Side`

_MOST_PAIRS = 100  # of old and new lines that are compared, in a block whose sides differ in length


class FileFingerprints:
    def __init__(self, change: Change, others: Sequence[Change]) -> None:
        """`others` are a merge's changes to the file against its other parents. What one of those had is not new."""
        self.change, self.new, self.old = change, side_of(change.diff, "+"), side_of(change.diff, "-")
        self.paths = {path_fingerprint(change.path), path_fingerprint(change.old_path)}
        for other in others:
            added = {new for sign, _, new, _ in rows(other.diff) if sign == "+"}
            self.new.weights = [w * (n in added) for n, w in zip(self.new.numbers, self.new.weights, strict=True)]
            self.old = Side()

    @cached_property
    def added(self) -> dict[int, list[Places]]:
        return _covers(self.new)

    @cached_property
    def removed(self) -> dict[int, list[Places]]:
        return _covers(self.old)

    @cached_property
    def had(self) -> set[int]:
        """The marks of the removed lines, and of those around the changes."""
        return set(self.old.fingerprints) - {GAP}

    @cached_property
    def swapped(self) -> dict[int, list[int]]:
        """The places of the added lines that each exchange of words would explain."""
        places = {self.new.numbers[place]: place for place, _ in self.new.changed()}
        found: dict[int, list[int]] = {}
        for block in blocks(self.change.diff):
            for old, (number, new) in _counterparts(block):
                if number in places and (fingerprint := swap(old, new)) is not None:
                    found.setdefault(fingerprint, []).append(places[number])
        return found

    @cached_property
    def weight(self) -> int:
        """Of its distinct added lines; or, if it has none, of those removed."""
        side = self.new if self.added else self.old
        return sum({fingerprint: side.weights[place] for place, fingerprint in side.changed()}.values())


class CommitFingerprints:
    def __init__(self, commit: Commit) -> None:
        self.commit = commit
        others = [{change.path: change for change in changes} for changes in commit.against[1:]]
        self.files = [
            FileFingerprints(change, [other[change.path] for other in others])
            for change in commit.changes
            if all(change.path in other for other in others)
        ]

    @cached_property
    def carried(self) -> dict[str, dict[int, tuple[str, int]]]:
        """For each added line that says what a removed one said: where that one was in the parent."""
        gone: dict[tuple[int, int], tuple[str, int]] = {}
        for file in self.files:
            for place, _ in file.old.changed():
                for pair in _with_neighbours(file.old, place):
                    gone.setdefault(pair, (file.change.old_path, file.old.numbers[place]))
        return {file.change.path: _carried(file, gone) for file in self.files} if gone else {}


def neighbours(fingerprints: Sequence[int], place: int) -> tuple[int, int]:
    return fingerprints[place - 1] if place else GAP, fingerprints[place + 1] if place + 1 < len(fingerprints) else GAP


def _counterparts(block: Block) -> Iterable[tuple[str, tuple[int, str]]]:
    """Each removed line with the added lines that may have taken its place."""
    if len(block.removed) == len(block.added):
        return zip(block.removed, block.added, strict=True)
    return product(block.removed, block.added) if len(block.removed) * len(block.added) <= _MOST_PAIRS else ()


def _carried(file: FileFingerprints, gone: dict[tuple[int, int], tuple[str, int]]) -> dict[int, tuple[str, int]]:
    found: dict[int, tuple[str, int]] = {}
    for fingerprint in filter(file.removed.__contains__, file.added):
        for come, went in zip(file.added[fingerprint], file.removed[fingerprint], strict=False):
            for count, place in enumerate(come):
                source = went[min(count, len(went) - 1)]
                found.setdefault(file.new.numbers[place], (file.change.old_path, file.old.numbers[source]))
    # From another file, a line must bring a neighbour along, or it could be there by chance.
    for place, _ in file.new.changed():
        for pair in filter(gone.__contains__, _with_neighbours(file.new, place)):
            found.setdefault(file.new.numbers[place], gone[pair])
    return found


def _with_neighbours(side: Side, place: int) -> Iterator[tuple[int, int]]:
    return ((side.fingerprints[place], other) for other in neighbours(side.fingerprints, place) if other != GAP)


def _covers(side: Side) -> dict[int, list[Places]]:
    """The changed lines that each mark stands for, as often as it occurs. Single lines come before statements."""
    covers: dict[int, list[Places]] = {}
    for place, fingerprint in side.changed():
        covers.setdefault(fingerprint, []).append((place,))
    for statement in side.statements:
        within = range(bisect_left(side.numbers, statement.first), bisect_right(side.numbers, statement.last))
        if places := [place for place in within if side.weights[place]]:
            covers.setdefault(statement.fingerprint, []).append(places)
    return covers
