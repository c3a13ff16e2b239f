"""Provide the pieces that terminal views are made of."""

import os
from collections.abc import Iterable

from rich.console import Console, ConsoleOptions, RenderableType, RenderResult
from rich.segment import Segment
from rich.text import Text
from rich.theme import Theme

from backstory._transcript.records import Effects
from backstory._views import wording

# Only the terminal's own sixteen colours, which suit its background whatever that is.
_THEME = Theme(
    {
        "plain": "none",
        "added": "green",
        "removed": "red",
        "failed": "bold red",
        "accent": "bold cyan",
        "cut": "yellow",
        "match": "bold reverse yellow",
        "markdown.code": "cyan",
    }
)
_PIPED_WIDTH = 120
_NARROWEST = 20


class _Terminal(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError


def terminal() -> Console:
    console = _Terminal(theme=_THEME, markup=False, emoji=False, highlight=False)
    if not console.is_terminal and "COLUMNS" not in os.environ:
        console.width = _PIPED_WIDTH
    if console.no_color:  # rich would still use bold and dim
        return _Terminal(theme=_THEME, markup=False, emoji=False, width=console.width, color_system=None)
    return console


def text(content: str, style: str = "") -> Text:
    return Text(wording.printable(content), style=style, overflow="fold", tab_size=4)


def line(content: str, style: str = "") -> Text:
    """Make a text that stays on one line, however little room there is."""
    return Text(wording.one_line(content), style=style, no_wrap=True, overflow="ellipsis")


class Indented:
    """This indents with `label` in the first line's margin, and unlike rich's padding leaves no trailing blanks."""

    def __init__(self, content: RenderableType, by: int, label: str = "") -> None:
        self._content, self._by, self._label = content, by, label

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        narrower = options.update_width(max(options.max_width - self._by, _NARROWEST))
        margin = Segment(f"{self._label} ".rjust(self._by), console.get_style("accent") if self._label else None)
        for segments in console.render_lines(self._content, narrower, pad=False):
            while segments and not segments[-1].text.strip():
                segments.pop()
            if segments:
                yield from (margin, *segments[:-1], Segment(segments[-1].text.rstrip(), segments[-1].style))
            yield Segment.line()
            margin = Segment(" " * self._by)


def dotted(parts: Iterable[Text | str]) -> Text:
    return Text(" · ", "dim").join(text(part) if isinstance(part, str) else part for part in parts if part)


def effects(done: Effects | None) -> list[Text]:
    """Added and removed lines read as one phrase with the files that they are in."""
    parts: list[Text] = []
    for phrase, kind in wording.effect_phrases(done):
        if kind in ("added", "removed") and parts:
            parts[-1].append(f" {phrase}", kind)
        else:
            parts.append(Text.assemble((phrase, kind)))
    return parts
