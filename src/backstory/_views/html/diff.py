"""Lay out a review's diff, its sessions and its bar of shares for the templates."""

from collections.abc import Iterator
from itertools import groupby

from markupsafe import Markup
from msgspec import Struct

from backstory._reasons.models import Hunk
from backstory._review.models import DiffLine, LinkedSession, Reason, Review
from backstory._views.html.markup import highlighted_lines

_COLOURS = 8
_THINNEST = 0.5  # percent of the bar
_ROW_KINDS = {"+": "added", "-": "removed", " ": "context"}


class Cause(Struct, frozen=True):
    """A cause is a prompt, by its place, or a reason why lines have none."""

    of: int | Reason

    @property
    def key(self) -> str:
        """The page's address and its elements name a cause by this key."""
        return self.of if isinstance(self.of, str) else f"p{self.of + 1}"

    @property
    def sign(self) -> str:
        return "?" if isinstance(self.of, str) else str(self.of + 1)

    @property
    def colour(self) -> str:
        return "unknown" if isinstance(self.of, str) else f"hue-{self.of % _COLOURS}"


class LikeLines(Struct):
    """These neighbouring lines are alike: all kept, or all removed or all added by one edit."""

    kind: str
    cause: Cause | None
    step: int | None
    mover: Cause | None
    lines: list[tuple[DiffLine, Markup]]


class Segment(Struct):
    cause: Cause
    label: str
    lines: int
    x: float  # percentages
    width: float


class NumberedSession(Struct):
    linked: LinkedSession
    number: int
    ordinals: list[int]  # of its prompts that contributed


def numbered_sessions(review: Review) -> dict[str, NumberedSession]:
    sessions = {each.row.session.run_id: NumberedSession(each, n, []) for n, each in enumerate(review.sessions, 1)}
    for prompt in review.prompts:
        sessions[prompt.session].ordinals.append(prompt.ordinal)
    return sessions


def runs(hunk: list[DiffLine], path: str) -> list[LikeLines]:
    # A lexer must see each side whole, or it would lose its place at every change.
    old = iter(highlighted_lines([line.text for line in hunk if line.old], path) if _has_removals(hunk) else ())
    new = iter(highlighted_lines([line.text for line in hunk if line.new], path))
    drawn = []
    for line in hunk:
        before = next(old, Markup()) if line.old else Markup()
        drawn.append((line, next(new) if line.new else before))
    return [LikeLines(*likeness, list(lines)) for likeness, lines in groupby(drawn, lambda pair: _likeness(pair[0]))]


def edit_runs(hunk: Hunk) -> Iterator[tuple[str, str, str]]:
    """Yield each run of like rows: its kind, its text, and the numbers of the lines that its rows became, or 0."""
    for sign, together in groupby(hunk.rows, lambda row: row.sign):
        rows = list(together)
        text = "\n".join(sign + row.text.replace("\r", "\ufffd") + " …" * row.truncated for row in rows)
        yield _ROW_KINDS[sign], text, " ".join(str(row.line or 0) for row in rows)


def coverage(review: Review) -> list[Segment]:
    """Return each cause's part of the added lines. Prompts whose parts are too thin to see go together."""
    shares = [
        *enumerate(prompt.shares for prompt in review.prompts),
        *((g.reason, g.shares) for g in review.unexplained),
    ]
    total, before, segments = sum(file.added for file in review.files), 0, list[Segment]()
    for of, each in shares:
        if lines := sum(share.added for share in each):
            cause, last = Cause(of), segments[-1] if segments else None
            if last and isinstance(of, int) and max(last.width, 100 * lines / total) < _THINNEST:
                last.label, last.lines = f"{last.cause.sign}–{cause.sign}", last.lines + lines
            else:
                segments.append(last := Segment(cause, cause.sign, lines, round(100 * before / total, 2), 0))
            last.width, before = round(100 * last.lines / total, 2), before + lines
    return segments


def _has_removals(hunk: list[DiffLine]) -> bool:
    return any(line.new is None for line in hunk)


def _likeness(line: DiffLine) -> tuple[str, Cause | None, int | None, Cause | None]:
    if line.old and line.new:
        return "kept", None, None, None
    cause = Cause(line.reason or "no_edit" if line.prompt is None else line.prompt)
    return "come" if line.new else "gone", cause, line.step, None if line.mover is None else Cause(line.mover)
