"""Finds some lines of a file in the edit that wrote them, and cuts the edit to the part around them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from msgspec import Struct

from backstory._reasons.models import EditRow, Hunk, Sign
from backstory._transcript import phrasing

_SIGNS: dict[str, Sign] = {"+": "+", "-": "-", " ": " "}
_HEADER = re.compile(r"@@ -(\d{1,9})(?:,\d+)? \+(\d{1,9})")
_MOST_CANDIDATES = 500  # rows that are compared with one line
_NEIGHBOURS = 40  # lines on each side that tell equal rows apart
_SHORTEST_PART = 4  # characters of a row that is only a part of a line, or the reverse


class _Row(Struct, gc=False):
    position: int  # among the lines of the diff
    hunk: int
    sign: Sign
    bare: str  # its text without blanks, which a formatter may have changed
    old: int | None  # its numbers, if the hunk states them
    new: int | None


class ParsedEdit:
    """One edit's diff, in which the lines of a file can be looked up."""

    def __init__(self, diff: str) -> None:
        self._lines = diff.split("\n")
        self._rows = list(_rows(self._lines))
        self._result = [row for row in self._rows if row.sign != "-"]  # what the file held after the edit
        self._by_text: dict[str, list[int]] = {}
        for index, row in enumerate(self._result):
            self._by_text.setdefault(row.bare, []).append(index)

    def locate(self, file: Sequence[str], numbers: Sequence[int]) -> dict[int, int]:
        """Return the number of the file's line that each row became, by the row's position, for the lines `numbers`."""
        found: dict[int, int] = {}
        index: int | None = None
        for count, number in enumerate(numbers):
            bare = _bare(file[number - 1])
            follows = index is not None and numbers[count - 1] == number - 1 and index + 1 < len(self._result)
            if index is not None and follows and self._result[index + 1].bare == bare:
                index += 1
            else:
                index = self._equal(file, number)
            if index is None and len(numbers) <= _MOST_CANDIDATES:
                index = self._similar(file[number - 1])
            if index is not None:
                found.setdefault(self._result[index].position, number)
        return found

    def locate_removed(self, texts: Mapping[int, str]) -> dict[int, int]:
        """Return the number of the line that each removed row was, by the row's position. Equal lines go in order."""
        waiting: dict[str, list[int]] = {}
        for number, text in reversed(list(texts.items())):
            waiting.setdefault(_bare(text), []).append(number)
        return {
            row.position: waiting[row.bare].pop() for row in self._rows if row.sign == "-" and waiting.get(row.bare)
        }

    def hunks(self, located: dict[int, int], context: int | None, shown: Sequence[tuple[str, bool]]) -> list[Hunk]:
        """Return the located rows with `context` rows around each, or else the first rows; with None, all.

        `shown` holds each line of the diff, masked, and whether it was cut.
        """
        kept = enumerate(range(len(self._rows)) if context is None else self._near(located, context))
        hunks = []
        for _, together in groupby(kept, lambda item: (item[1] - item[0], self._rows[item[1]].hunk)):
            rows = [self._rows[index] for _, index in together]
            drawn = [
                EditRow(row.sign, shown[row.position][0][1:], shown[row.position][1], located.get(row.position))
                for row in rows
            ]
            hunks.append(Hunk(_header(rows), drawn))
        return hunks

    def __len__(self) -> int:
        return len(self._rows)

    def _near(self, located: dict[int, int], context: int) -> list[int]:
        centres = [index for index, row in enumerate(self._rows) if row.position in located] or [context]
        near = {index for centre in centres for index in range(centre - context, centre + context + 1)}
        return sorted(index for index in near if 0 <= index < len(self._rows))

    def _equal(self, file: Sequence[str], number: int) -> int | None:
        """Return the row with a line's text. Of several, its neighbours decide, and then its number."""
        candidates = self._by_text.get(_bare(file[number - 1]), [])
        if len(candidates) <= 1:
            return candidates[0] if candidates else None

        def distance(index: int) -> int:
            return abs((self._result[index].new or index + 1) - number)

        def agreement(index: int) -> tuple[int, bool]:
            alike = sum(self._alike(file, number, index, direction) for direction in (-1, 1))
            return alike, self._result[index].sign == "+"

        return max(sorted(candidates, key=distance)[:_MOST_CANDIDATES], key=agreement)

    def _alike(self, file: Sequence[str], number: int, index: int, direction: int) -> int:
        """Count the lines next to a row, in one direction, that are also next to the line."""
        for count in range(_NEIGHBOURS):
            number, index = number + direction, index + direction
            is_inside = 0 < number <= len(file) and 0 <= index < len(self._result)
            if not is_inside or self._result[index].bare != _bare(file[number - 1]):
                return count
        return _NEIGHBOURS

    def _similar(self, line: str) -> int | None:
        """Return the added row that a formatter made the line from, or that replaced only a part of it."""
        bare, topics = _bare(line), phrasing.topics(line)
        added = [(index, row) for index, row in enumerate(self._result) if row.sign == "+"]
        overlaps = [
            (min(len(row.bare), len(bare)), index)
            for index, row in added
            if min(len(row.bare), len(bare)) >= _SHORTEST_PART and (row.bare in bare or bare in row.bare)
        ]
        if overlaps:
            return max(overlaps, key=lambda overlap: overlap[0])[1]
        reworded = (
            index for index, row in added[:_MOST_CANDIDATES] if topics == phrasing.topics(self._lines[row.position])
        )
        return next(reworded, None) if topics else None


def _rows(lines: list[str]) -> Iterator[_Row]:
    hunk = 0
    old: int | None = None
    new: int | None = None
    for position, line in enumerate(lines):
        if line.startswith("@@"):
            stated = _HEADER.match(line)
            hunk, old, new = hunk + 1, stated and int(stated[1]), stated and int(stated[2])
        elif sign := _SIGNS.get(line[:1]):
            yield _Row(position, hunk, sign, _bare(line[1:]), old, new)
            if old is not None and new is not None:
                old, new = old + (line[0] != "+"), new + (line[0] != "-")


def _header(rows: list[_Row]) -> str:
    if rows[0].old is None:
        return "@@"
    removed, added = (sum(row.sign != other for row in rows) for other in "+-")
    return f"@@ -{rows[0].old},{removed} +{rows[0].new},{added} @@"


def _bare(text: str) -> str:
    return "".join(text.split()).removeprefix("\ufeff")
