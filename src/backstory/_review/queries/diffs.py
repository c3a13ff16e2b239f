"""Describe one file of a review as git would, and give each changed row of its diff its cause."""

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from typing import Literal

from msgspec import Struct

from backstory._render import LearningSealer
from backstory._review.git.changes import Change, blocks_of, rows
from backstory._review.matching.candidates import PlacedEdit
from backstory._review.matching.matcher import WHOLE_FILE
from backstory._review.models import DiffLine, Reason, ReviewedFile
from backstory._review.queries.authorship import Credits, Line, shown_lines
from backstory._review.queries.removals import Removers
from backstory._terms import NO_STEP

_Shown = list[tuple[str, bool]]  # a file's masked lines, each with whether it was cut


class TracedFile(Struct):
    """A traced file is one file's change, with the edits that made it."""

    change: Change
    added: list[Line]
    removers: Removers

    def summary(self, credits: Credits) -> ReviewedFile:
        change = self.change
        return ReviewedFile(
            path=change.path,
            old_path=change.old_path,
            status=_status(change),
            kind="submodule" if change.is_submodule else "binary" if change.is_binary else "text",
            modes=(change.old_mode, change.mode),
            line_ends=_line_ends(change),
            final_newline=_final_newline(change),
            added=len(self.added),
            removed=change.diff.count("\n-"),
            rows=sum(change.diff.count(f"\n{sign}") for sign in "+- "),
            explained=sum(line.author is not None for line in self.added),
            spans=credits.spans(self.added),
        )

    def removals(self, credits: Credits) -> dict[int | Reason, int]:
        """Count the lines that each prompt removed. One that only renamed the file is there too, with none."""
        counts: dict[int | Reason, int] = {}
        for number, placed in self.removers.items():
            prompt = credits.positions[placed.prompt]
            counts[prompt] = counts.get(prompt, 0) + (number != WHOLE_FILE)
        return counts

    def rows(self, credits: Credits) -> Iterator[tuple[int, DiffLine]]:
        """Yield the rows of the diff, still unmasked, each with the number of its hunk."""
        added, hunk = iter(self.added), 0
        for sign, old, new, text in rows(self.change.diff):
            if sign == "@":
                hunk += 1
            elif sign == "+":
                line = next(added)
                prompt, mover = credits.position(line.author), credits.position(line.mover)
                yield hunk, DiffLine(None, new, text, False, prompt, _step(line.author), line.reason, mover)
            elif sign == "-":
                edit = self.removers.get(old)
                reason: Reason | None = None if edit else "removed"
                yield hunk, DiffLine(old, None, text, False, credits.position(edit), _step(edit), reason)
            else:
                yield hunk, DiffLine(old, new, text)

    def masked_hunks(
        self, shown: list[tuple[int, DiffLine]], blobs: dict[str, bytes], sealer: LearningSealer
    ) -> list[list[DiffLine]]:
        """Mask some rows in the light of the whole file, and point out the changes that would not show."""
        change = self.change
        before = shown_lines(change.old_path, blobs.get(change.old_blob) or _submodule_line(change, "-"), sealer)
        after = shown_lines(change.path, blobs.get(change.new_blob) or _submodule_line(change, "+"), sealer)
        disguised = set(_disguised(change, before, after))
        has_both_ends = len({text.endswith("\r") for sign, _, _, text in rows(change.diff) if sign in "+-"}) > 1
        for _, line in shown:
            side, number = after if line.new else before, abs(line.number)
            if not (line.old and line.new):
                line.is_crlf, line.is_disguised = has_both_ends and line.text.endswith("\r"), line.new in disguised
                line.lacks_newline = number == len(side)  # a final newline would be followed by an empty line
            line.text, line.truncated = side[number - 1]
        return [[line for _, line in hunk] for _, hunk in groupby(shown, itemgetter(0))]


def _submodule_line(change: Change, side: str) -> bytes:
    """Return the line that git shows in place of a submodule's content, if that side of the change has one."""
    return "".join(f"{text}\n" for sign, _, _, text in rows(change.diff) if sign == side).encode()


def _step(placed: PlacedEdit | None) -> int | None:
    return placed.edit.step if placed and placed.edit.step != NO_STEP else None


def _disguised(change: Change, before: _Shown, after: _Shown) -> Iterator[int]:
    """Yield the added lines that, once masked and cut, look like a line that they replace, but say something else."""
    for gone, come in blocks_of(change.diff):
        looks, texts = {before[old - 1] for _, old, _, _ in gone}, {text.removesuffix("\r") for *_, text in gone}
        yield from (new for _, _, new, text in come if after[new - 1] in looks and text.removesuffix("\r") not in texts)


def _status(change: Change) -> Literal["added", "deleted", "renamed", "modified"]:
    if change.is_new:
        return "added"
    if change.is_gone:
        return "deleted"
    return "renamed" if change.path != change.old_path else "modified"


def _line_ends(change: Change) -> Literal["CRLF", "LF"] | None:
    """Return the line end that some lines were given while their text stayed, if there are such."""
    if "\r" not in change.diff:
        return None
    unended = _unended_rows(change)
    for gone, come in blocks_of(change.diff):
        old, new = ({text for sign, _, _, text in side if sign + text not in unended} for side in (gone, come))
        if {f"{text}\r" for text in old - new} & (new - old):
            return "CRLF"
        if {f"{text}\r" for text in new - old} & (old - new):
            return "LF"
    return None


def _final_newline(change: Change) -> Literal["added", "removed"] | None:
    """Tell whether a file that had and has lines gained or lost the newline at its end."""
    if change.is_new or change.is_gone or change.changes_type:
        return None
    signs = [row[:1] for row in _unended_rows(change)]
    if signs == ["-"] and "\n+" in change.diff:
        return "added"
    return "removed" if signs == ["+"] and "\n-" in change.diff else None


def _unended_rows(change: Change) -> list[str]:
    """Return the rows, with their signs, after which git says that there is no newline."""
    return [part.rpartition("\n")[2] for part in change.diff.split("\n\\ ")[:-1]]
