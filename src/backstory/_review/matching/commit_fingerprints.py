"""Fingerprint a commit's changes, and find the lines that it merely moved or reformatted."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate, product

from msgspec import Struct

from backstory._review.git.changes import Change, rows
from backstory._review.git.commits import Commit
from backstory._review.matching.fingerprints import path_fingerprint
from backstory._review.matching.lines import FAIR, GAP, SLIGHT, Block, Side, blocks, side_of, swap

Positions = Sequence[int]  # in the lists of a `Side`

_MOST_PAIRS = 100  # of old and new lines that are compared, in a block whose sides differ in length
_MOST_SOURCES = 8  # of two neighbouring lines that are tried as the start of a move


class Source(Struct, gc=False):
    """A source says where the parent had a line that a commit seems to have only moved or reformatted."""

    path: str
    number: int
    is_certain: bool  # or else an edit that wrote the same line is its author
    is_moved: bool = False


class FileFingerprints:
    def __init__(self, change: Change, others: Sequence[Change]) -> None:
        """Fingerprint a change. A merge's line counts only if it is also new to the other parents, as in `others`."""
        self.change, self._others = change, others
        self.paths = {path_fingerprint(change.path), path_fingerprint(change.old_path)}

    @cached_property
    def new(self) -> Side:
        new = side_of(self.change.diff, "+")
        for other in self._others:
            added = {number for sign, _, number, _ in rows(other.diff) if sign == "+"}
            new.weights = [weight * (number in added) for number, weight in zip(new.numbers, new.weights, strict=True)]
        return new

    @cached_property
    def old(self) -> Side:
        return Side() if self._others else side_of(self.change.diff, "-")

    @cached_property
    def added(self) -> dict[int, list[Positions]]:
        return _covers(self.new)

    @cached_property
    def removed(self) -> dict[int, list[Positions]]:
        return _covers(self.old)

    @cached_property
    def new_blocks(self) -> list[int]:
        """Each line of the new side has the number of its block. The lines that it replaced have that number too."""
        return list(accumulate(not weight for weight in self.new.weights))

    @cached_property
    def old_blocks(self) -> list[int]:
        return list(accumulate(not weight for weight in self.old.weights))

    @cached_property
    def had(self) -> set[int]:
        """The file had these lines: the removed ones, and those around the changes."""
        return set(self.old.fingerprints) - {GAP}

    @cached_property
    def swapped(self) -> dict[int, list[int]]:
        """Map each exchange of words to the positions of the added lines that it would explain."""
        positions = {self.new.numbers[position]: position for position, _ in self.new.changed()}
        found: dict[int, list[int]] = {}
        for block in blocks(self.change.diff):
            for old, (number, new) in _counterparts(block):
                if number in positions and (fingerprint := swap(old, new)) is not None:
                    found.setdefault(fingerprint, []).append(positions[number])
        return found

    @cached_property
    def weight(self) -> int:
        """Return the weight of the distinct added lines or, if there are none, of the removed ones."""
        side = self.new if self.added else self.old
        return sum({fingerprint: side.weights[position] for position, fingerprint in side.changed()}.values())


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
    def carried(self) -> dict[str, dict[int, Source]]:
        """Map each added line that repeats a removed one, by path and number, to where that one was."""
        starts: dict[tuple[int, int], list[tuple[FileFingerprints, int]]] = {}
        for file in self.files:
            for position, line in file.old.changed():
                starts.setdefault((line, file.old.fingerprints[position + 1]), []).append((file, position))
        return {file.change.path: self._carried(file, starts) for file in self.files} if starts else {}

    def is_a_passage(self, file: FileFingerprints, run: Sequence[int]) -> bool:
        """Tell whether consecutive added lines say too much to have been removed and added by chance.

        Lines of which the commit makes more copies, such as imports and set-up, say nothing.
        """
        new = file.new
        weight = sum(new.weights[position] for position in run if new.fingerprints[position] not in self._multiplied)
        is_all_there_is = not new.weights[run[0] - 1] and not new.weights[run[-1] + 1]
        return len(run) > 1 and (weight >= 2 * SLIGHT if is_all_there_is else weight >= FAIR and len(run) > 2)

    @cached_property
    def _multiplied(self) -> set[int]:
        added = Counter(line for file in self.files for _, line in file.new.changed())
        removed = Counter(line for file in self.files for _, line in file.old.changed())
        return {line for line, count in added.items() if count > max(removed[line], 1)}

    def _carried(
        self, file: FileFingerprints, starts: dict[tuple[int, int], list[tuple[FileFingerprints, int]]]
    ) -> dict[int, Source]:
        found, position = dict(_reformatted(file)), 0
        new = file.new
        while position < len(new.weights) - 1:
            if not new.weights[position]:
                position += 1
                continue
            sources = starts.get((new.fingerprints[position], new.fingerprints[position + 1]), [])[:_MOST_SOURCES]
            runs = [(_run_length(new, position, other.old, start), other, start) for other, start in sources]
            length, other, start = max(runs, key=lambda run: (run[0], run[1] is file), default=(0, file, 0))
            if length and self.is_a_passage(file, range(position, position + length)):
                for step in range(length):
                    is_moved = other is not file or file.new_blocks[position + step] != file.old_blocks[start + step]
                    is_same = _is_verbatim(new.texts[position + step], other.old.texts[start + step])
                    source = Source(other.change.old_path, other.old.numbers[start + step], is_same, is_moved)
                    if not ((known := found.get(new.numbers[position + step])) and known.is_certain):
                        found[new.numbers[position + step]] = source
            position += max(length, 1)
        return found


def _counterparts(block: Block) -> Iterable[tuple[str, tuple[int, str]]]:
    """Pair each removed line with the added lines that may have taken its place."""
    if len(block.removed) == len(block.added):
        return zip(block.removed, block.added, strict=True)
    return product(block.removed, block.added) if len(block.removed) * len(block.added) <= _MOST_PAIRS else ()


def _is_verbatim(new: str, old: str) -> bool:
    """Tell whether only spaces differ, since an edit that changes a bracket or a quote may well mean it."""
    return "".join(new.split()) == "".join(old.split())


def _run_length(new: Side, new_at: int, old: Side, old_at: int) -> int:
    """Count the lines from these positions on that are alike, and that were added and removed."""
    length = 0
    while new.weights[new_at + length] and old.weights[old_at + length]:
        if new.fingerprints[new_at + length] != old.fingerprints[old_at + length]:
            break
        length += 1
    return length


def _reformatted(file: FileFingerprints) -> Iterator[tuple[int, Source]]:
    """Yield the added lines that have a removed twin in the same block, or just one twin in the file."""
    new, old = file.new, file.old
    removed = Counter(file.old_blocks[position] for position, _ in old.changed())
    pairs: dict[int, int] = {}
    for line in filter(file.removed.__contains__, file.added):
        by_block: dict[int, list[Positions]] = {}
        for old_at in reversed(file.removed[line]):
            by_block.setdefault(file.old_blocks[old_at[0]], []).append(old_at)
        is_unique = len(file.added[line]) == len(file.removed[line]) == 1
        for new_at in file.added[line]:
            twins = by_block.get(file.new_blocks[new_at[0]]) or (file.removed[line][:1] if is_unique else [])
            if twins:
                old_at = twins.pop()
                for count, position in enumerate(new_at):
                    pairs.setdefault(position, old_at[min(count, len(old_at) - 1)])
    kept = Counter(
        file.new_blocks[new_at]
        for new_at, old_at in pairs.items()
        if file.new_blocks[new_at] == file.old_blocks[old_at]
    )
    for position, source in pairs.items():
        block = file.new_blocks[position]
        # A block that was mostly rewritten has a few old lines by chance.
        is_laid_out_anew = block == file.old_blocks[source] and 2 * kept[block] >= removed[block]
        is_same = _is_verbatim(new.texts[position], old.texts[source])
        yield new.numbers[position], Source(file.change.old_path, old.numbers[source], is_laid_out_anew and is_same)


def _covers(side: Side) -> dict[int, list[Positions]]:
    """Map each fingerprint to the changed lines of each of its occurrences, single lines before statements."""
    covers: dict[int, list[Positions]] = {}
    for position, fingerprint in side.changed():
        covers.setdefault(fingerprint, []).append((position,))
    for statement in side.statements:
        within = range(bisect_left(side.numbers, statement.first), bisect_right(side.numbers, statement.last))
        if positions := [position for position in within if side.weights[position]]:
            covers.setdefault(statement.fingerprint, []).append(positions)
    return covers
