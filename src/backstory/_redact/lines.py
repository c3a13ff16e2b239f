"""Reads lines as tools print them: behind a line number, a file name from grep, or a diff's marker."""

import itertools
from collections.abc import Iterator

from backstory._redact.detector import Span, lazy

_NUMBER = r" {0,8}\d{1,7}(?:→|\t| ?(?:│|\|) ?|[:-]| (?=[ +-]))"
_FILE = r"[\w./~-]{0,160}[./][\w.-]{1,60}?(?:[:-]\d{1,7}[:-]|:(?!\s*$)|-(?= ))"

_MARGIN = lazy(rf"(?:{_NUMBER}|{_FILE})?([+>]?[ \t]*(?:- *)?)")
_EMPTY_NUMBERED = lazy(r" *\d{1,7}")
# A JSON string may end behind the word.
_LONE_WORD = lazy(r"""[`"'\\]*([^\s`"'\\]+)[`']?(?:$|\\*"(?:$|[,}\]]))""")
_DOCUMENT_BREAKS = (b"--", b"---")
_LOOK_BACK = 1024


def start_of_line(text: bytes, position: int) -> int:
    """Return where the line starts, or where the search for that gave up."""
    floor = max(0, position - _LOOK_BACK)
    return text.rfind(b"\n", floor, position) + 1 or floor


def end_of_line(text: bytes, position: int, reach: int = 8192) -> int:
    """Return where the line ends, or where the search for that gave up."""
    end = text.find(b"\n", position, position + reach)
    return end if end >= 0 else min(len(text), position + reach)


def lines_after(text: bytes, position: int) -> Iterator[Span]:
    """Yield the lines below the one at `position`, without trailing blanks. An overlong line is the last."""
    end = end_of_line(text, position)
    while text[end : end + 1] == b"\n":
        start = end + 1
        end = end_of_line(text, start)
        yield start, start + len(text[start:end].rstrip())


def lines_before(text: bytes, position: int) -> Iterator[Span]:
    """Yield the lines above the one at `position`, nearest first. An overlong line is the last."""
    start = start_of_line(text, position)
    while text[start - 1 : start] == b"\n":
        end = start - 1
        start = start_of_line(text, end)
        yield start, start + len(text[start:end].rstrip())


def margin(text: bytes, start: int, end: int) -> Span:
    """Return a line's indentation, with any diff marker and list dash. Its content starts where that ends."""
    match = _MARGIN().match(text, start, min(end, start + _LOOK_BACK))
    return match.span(1) if match else (start, start)


def lone_word_below(text: bytes, position: int) -> Span | None:
    """Return the word that stands alone on the next line with any content, be it in quotes or in a code fence."""
    for start, end in itertools.islice(lines_after(text, position), 3):
        _, content = margin(text, start, end)
        if content < end and not text.startswith(b"```", content) and not _EMPTY_NUMBERED().fullmatch(text, start, end):
            word = _LONE_WORD().match(text, content, end)
            return word.span(1) if word else None
    return None


def block_below(text: bytes, position: int) -> Iterator[Span]:
    """Yield the content of the lines that follow and are indented deeper than the line at `position`."""
    outer_start, outer_end = margin(text, start_of_line(text, position), position)
    for start, end in lines_after(text, position):
        indent, content = margin(text, start, end)
        if content == end:
            continue
        if content - indent <= outer_end - outer_start or text[content:end] in _DOCUMENT_BREAKS:
            return
        yield content, end
