"""Work out where the chart's shapes go. Widths are percentages and heights pixels, so it fits any window."""

from msgspec import Struct

from backstory._story.models import Bar
from backstory._views import wording

_AXIS, _TOKENS_HEIGHT, _LINES_HEIGHT, _GAP = 44, 40, 24, 1.5
_FEWEST_SLOTS, _MOST_NUMBERS = 4, 12


class Shape(Struct):
    kind: str
    y: float
    height: float


class Column(Struct, kw_only=True):
    ordinal: int
    description: str
    is_numbered: bool
    x: float
    width: float
    shapes: list[Shape]


def chart(bars: list[Bar], with_tokens: bool) -> list[Column]:
    """Tokens rise from the axis, and changed lines hang from it. The result is empty if there is nothing to compare."""
    most_tokens = max((bar.tokens for bar in bars), default=0) if with_tokens else 0
    most_lines = max((bar.added + bar.removed for bar in bars), default=0)
    if len(bars) < 2 or not (most_tokens or most_lines):
        return []
    width, numbered = 100 / max(len(bars), _FEWEST_SLOTS), -(-len(bars) // _MOST_NUMBERS)
    return [
        Column(
            ordinal=bar.first,
            description=_description(bar, with_tokens),
            is_numbered=slot % numbered == 0,
            x=slot * width,
            width=width,
            shapes=_shapes(bar, most_tokens, most_lines),
        )
        for slot, bar in enumerate(bars)
    ]


def _shapes(bar: Bar, most_tokens: int, most_lines: int) -> list[Shape]:
    tokens = _scaled(bar.tokens, most_tokens, _TOKENS_HEIGHT)
    added, removed = (_scaled(lines, most_lines, _LINES_HEIGHT) for lines in (bar.added, bar.removed))
    shapes = [
        Shape("tokens", _AXIS - _GAP - tokens, tokens),
        Shape("added", _AXIS + _GAP, added),
        Shape("removed", _AXIS + _GAP + added, removed),
    ]
    return [shape for shape in shapes if shape.height]


def _scaled(value: int, most: int, height: int) -> float:
    return max(round(value / most * height, 1), 2) if value and most else 0


def _description(bar: Bar, with_tokens: bool) -> str:
    name = f"Prompt {bar.first}" if bar.first == bar.last else f"Prompts {bar.first}–{bar.last}"
    return f"{name}: {f'{wording.tokens(bar.tokens)}, ' if with_tokens else ''}+{bar.added:,} −{bar.removed:,}"
