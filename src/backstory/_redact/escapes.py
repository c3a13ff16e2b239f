"""Sees through what a reader would not see, and masks without harming it.

That is JSON escapes at any depth, colour codes, the NULs of UTF-16, invisible characters, and Markdown's escapes
and marks.
"""

import bisect
import functools
import re
from collections.abc import Callable

from backstory._redact.detector import lazy

# Each level of JSON doubles the backslashes. The first stands alone so that `re` can skip ahead to it.
_BACKSLASHES = r"\\\\{0,7}"
_CONTROL_SEQUENCE = r"(?:\[[0-9;?]{0,40}[A-Za-z]|\(B)"
_SPELLED_ESC = r"(?:u001[bB]|x1[bB]|033|e)"
_SHORT_ESCAPES = {b"r": b"\r", b"t": b"\t", b"/": b"/"}

_RAW_COLOUR = r"\x1b(?:\[[0-9;?]*[ -/]*[@-~]|\(B)"  # all that the views drop
# Soft hyphens, zero-width spaces and joiners, and byte order marks.
_INVISIBLE = "\u00ad\u200b\u200c\u200d\u2060\ufeff"
# Marks within a shorter word are more likely operators, or the signs in a password.
_SHORTEST_MARKED_TOKEN = 24

_COLOUR = lazy(_RAW_COLOUR)
_NEWLINE = lazy(rf"{_BACKSLASHES}n")
# The last choice is Markdown's escape, whose sign stays.
_ESCAPE = lazy(rf"{_BACKSLASHES}(?:{_SPELLED_ESC}{_CONTROL_SEQUENCE}|([rt/])|u([0-9a-fA-F]{{4}})|(?=[-_.+=@*~!#$%&:]))")
# Only a NUL with another one two bytes away is UTF-16's. A lone one parts two values, as in `env -0`.
_WIDE_NUL = lazy(r"\x00(?:(?=[^\x00]\x00)|(?<=\x00[^\x00]\x00))")
_JSON_SCALAR = lazy(r"[,:\[ ]{0,8}(-?\d[\d.eE+-]{0,400}|true|false|null)\s{0,80}[,\]}]")
_AFTER_JSON_STRING = lazy(r""""\s*[,:\]}](?:[\s,\[\]}\d.-]|true|false|null)*\Z""")
_WORD_AFTER = lazy(r"[\w*`~-]*")


def _unescaped(match: re.Match[bytes]) -> bytes:
    if match[2]:
        return chr(int(match[2], 16)).encode(errors="surrogatepass")
    return _SHORT_ESCAPES.get(match[1], b"")


def _unmarked(match: re.Match[bytes]) -> bytes:
    """Drop the marks of emphasis or code from the middle of a long word, which is drawn without them."""
    text, (start, end) = match.string, match.span()
    sides = (text[max(0, start - _SHORTEST_MARKED_TOKEN) : start][::-1], text[end : end + _SHORTEST_MARKED_TOKEN])
    length = sum(word.end() for word in map(_WORD_AFTER().match, sides) if word)
    return b"" if length >= _SHORTEST_MARKED_TOKEN else match[0]


_Replacement = bytes | Callable[[re.Match[bytes]], bytes]
_Step = tuple[int, Callable[[], re.Pattern[bytes]], _Replacement]
# Each is skipped unless its byte is in the text, and each expression starts with a literal, which `re` finds quickly.
# Escaped newlines are by far the most common, so they get a step that calls no Python.
_STEPS: tuple[_Step, ...] = (
    (ord("\x1b"), _COLOUR, b""),
    (ord("\\"), _NEWLINE, b"\n"),
    (ord("\\"), _ESCAPE, _unescaped),
    (ord("\0"), _WIDE_NUL, b""),
    (ord("*"), lazy(r"\*(?<=[\w-]\*)\*{0,2}(?=[\w-])"), _unmarked),
    (ord("`"), lazy(r"`(?<=[\w-]`)`?(?=[\w-])"), _unmarked),
    (ord("~"), lazy(r"~~(?<=[\w-]~~)(?=[\w-])"), _unmarked),
    *((char.encode()[-1], lazy(char), b"") for char in _INVISIBLE),
)
_CONTINUATION_BYTES = bytes(range(0x80, 0xC0))
_LONGEST_LEAD = 2048


def plain(text: str) -> bytes:
    """Return the text as detectors read it. Escaped quotes remain, since their depth tells which closes a value."""
    data = text.encode(errors="surrogatepass")
    for sign, pattern, replacement in _STEPS:
        if sign in data:
            data = pattern().sub(replacement, data)
    return data


def original_offsets(text: str, offsets: set[int]) -> dict[int, int]:
    """Map byte offsets in `plain(text)` to character offsets in `text`."""
    encoded = data = text.encode(errors="surrogatepass")
    steps = []
    for sign, pattern, replacement in _STEPS:
        if sign in data:
            steps.append(_Shifts(data, pattern(), replacement))
            data = pattern().sub(replacement, data)
    characters = {}
    counted = count = 0
    for offset in sorted(offsets):
        position = offset
        for step in reversed(steps):
            position = step.undo(position)
        count += len(encoded[counted:position].translate(None, _CONTINUATION_BYTES))
        counted = max(counted, position)
        characters[offset] = count
    return characters


class _Shifts:
    """Records how far one step's replacements moved the bytes behind them."""

    def __init__(self, data: bytes, pattern: re.Pattern[bytes], replacement: _Replacement) -> None:
        self._starts = [0]
        self._shifts = [0]
        for match in pattern.finditer(data):
            new = replacement if isinstance(replacement, bytes) else replacement(match)
            shift = self._shifts[-1] + len(match[0]) - len(new)
            self._starts.append(match.end() - shift)
            self._shifts.append(shift)

    def undo(self, offset: int) -> int:
        return offset + self._shifts[bisect.bisect_right(self._starts, offset) - 1]


@functools.cache
def _stretches() -> re.Pattern[str]:
    colour = rf"(?:\x1b|\\{{1,8}}{_SPELLED_ESC}){_CONTROL_SEQUENCE}"
    kept = rf'{colour}|\\u00(?:0[0aAdD]|22)|\\[bfnrt/]|["\r\n\0]'
    return re.compile(rf'(?P<kept>{kept})|(?P<code>\\u[0-9a-fA-F]{{4}})|(?P<slash>\\)|[^"\r\n\0\\\x1b]+|\x1b')


def _painted(match: re.Match[str]) -> str:
    if match.lastgroup is None:
        return "x" * len(match[0])
    return r"\u0078" if match.lastgroup == "code" else match[0]


def end_within_string(text: str, start: int, end: int) -> int:
    """Return `end`, or the closing quote before it if `start` lies on a line that a JSON string holds."""
    lead = text[max(0, start - _LONGEST_LEAD) : start]
    if text.find('"', start, end) >= 0 and lead.rfind("\\n") > lead.rfind("\n"):
        for match in re.finditer(r'\\.|"', text[start:end]):
            if match[0] == '"':
                return start + match.start()
    return end


def is_json_scalar(view: bytes, start: int) -> bool:
    """Tell whether a number or a constant stands here between JSON's strings, where x's would break the JSON."""
    scalar = _JSON_SCALAR().match(view, start)
    return bool(scalar and _AFTER_JSON_STRING().search(view, max(0, start - 200), scalar.start(1)))


def paint(text: str, start: int, end: int) -> str:
    """Return `text[start:end]` as x's, but for line breaks, NULs, colour codes, and JSON's quotes and escapes."""
    lead = 1 if text[start - 1 : start] == "\\" else 0
    return _stretches().sub(_painted, text[start - lead : end])[lead:]
