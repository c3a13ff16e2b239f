"""Follow lines back past renames, merges, moves and formatters, to each commit that added them."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator

from msgspec import Struct

from backstory._review.git.changes import Change, rows
from backstory._review.git.commits import Commit
from backstory._review.matching.commit_fingerprints import CommitFingerprints, Source

_END = 2**62


class LineOrigin(Struct, gc=False):
    """An origin names a commit that added a line, and where the line was in that commit."""

    commit: Commit
    path: str
    number: int
    source: Source | None  # set if the commit seems only to have moved or reformatted it


LineHistories = dict[int, list[LineOrigin]]  # for each line of one file, the latest origin first


class LineRange(Struct, gc=False):
    """A range is consecutive lines that are being followed."""

    start: int
    end: int  # exclusive
    histories: LineHistories
    first: int  # the number that its first line has in `histories`

    def part(self, start: int, end: int, shift: int = 0) -> "LineRange":
        return LineRange(start + shift, end + shift, self.histories, self.first + start - self.start)


Followed = dict[str, list[LineRange]]  # by path, in one commit


def line_ranges(numbers: Iterable[int], histories: LineHistories) -> list[LineRange]:
    found: list[LineRange] = []
    for number in numbers:
        if found and found[-1].end == number:
            found[-1].end += 1
        else:
            found.append(LineRange(number, number + 1, histories, number))
    return found


def follow(commits: list[CommitFingerprints], followed: Followed) -> dict[str, Followed]:
    """Follow lines back from the last of `commits` (parents first), and return the older ones by the commit reached."""
    pending = {commits[-1].commit.oid: followed} if commits else {}
    for hashed in reversed(commits):
        commit = hashed.commit
        lines = pending.pop(commit.oid, {})
        for parent, changes in zip(commit.parents, commit.against, strict=False):
            inherited, lines = _inherit(lines, changes)
            _hand_on(pending, parent, inherited)
        carried = record_origin(hashed, lines)
        if commit.parents:
            _hand_on(pending, commit.parents[0], carried)
    return pending


def only_moved(older: dict[str, Followed]) -> dict[str, Followed]:
    """Keep the lines that a commit moved word for word, as opposed to those that it reformatted where they stood."""

    def was_moved(lines: LineRange) -> bool:
        sources = (origin.source for origin in lines.histories.get(lines.first, ()))
        return any(source and source.is_moved and source.is_certain for source in sources)

    return {
        oid: {path: moved for path, each in followed.items() if (moved := list(filter(was_moved, each)))}
        for oid, followed in older.items()
    }


def record_origin(hashed: CommitFingerprints, lines: Followed) -> Followed:
    """Note that the commit added these lines, and return those that it took from its parent."""
    onward: Followed = {}
    for path, each in lines.items():
        carried = hashed.carried.get(path, {})
        for line_range in each:
            for key, number in enumerate(range(line_range.start, line_range.end), line_range.first):
                source = carried.get(number)
                line_range.histories.setdefault(key, []).append(LineOrigin(hashed.commit, path, number, source))
                if source:
                    onward.setdefault(source.path, []).append(
                        LineRange(source.number, source.number + 1, line_range.histories, key)
                    )
    return onward


def overlaps(line_range: LineRange, starts: list[int]) -> Iterator[tuple[int, int, int]]:
    """Yield the position, start and end of each overlap between the range and the runs that begin at `starts`."""
    position, at = bisect_right(starts, line_range.start) - 1, line_range.start
    while at < line_range.end:
        end = min(starts[position + 1] if position + 1 < len(starts) else _END, line_range.end)
        if at < end:
            yield position, at, end
        position, at = position + 1, end


def _hand_on(pending: dict[str, Followed], parent: str, lines: Followed) -> None:
    if (waiting := pending.setdefault(parent, lines)) is not lines:
        for path, each in lines.items():
            waiting.setdefault(path, []).extend(each)


def _inherit(lines: Followed, changes: list[Change]) -> tuple[Followed, Followed]:
    """Split `lines`, using it up, into those that a parent has, by its paths and numbers, and those that it lacks."""
    added: Followed = {}
    touched = [(change, lines.pop(change.path)) for change in changes if change.path in lines]
    for change, each in touched:
        starts, shifts = _runs(change)
        for line_range in each:
            for position, start, end in overlaps(line_range, starts):
                if (shift := shifts[position]) is None:
                    added.setdefault(change.path, []).append(line_range.part(start, end))
                else:
                    lines.setdefault(change.old_path, []).append(line_range.part(start, end, shift))
    return lines, added


def _runs(change: Change) -> tuple[list[int], list[int | None]]:
    """Return where each run of the new file starts, and what to add for its old numbers (None for added lines)."""
    starts: list[int] = [1]
    shifts: list[int | None] = [None if change.is_binary else 0]
    for sign, old, new, _ in rows(change.diff):
        if sign == "+" and shifts[-1] is not None and starts[-1] == new and len(shifts) > 1 and shifts[-2] is None:
            starts[-1], shifts[-1] = new + 1, old - new - 1
        elif sign == "+":
            starts += [new, new + 1]
            shifts += [None, old - new - 1]
        elif sign == "-":
            starts.append(new)
            shifts.append(old + 1 - new)
    return starts, shifts
