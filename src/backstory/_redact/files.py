"""Finds secrets that a file's layout gives away: Kubernetes Secrets, `.pgpass` and JSON Web Keys."""

from collections.abc import Iterator

from backstory._redact import values
from backstory._redact.detector import Detector, Secret, Span, lazy, secret
from backstory._redact.lines import block_below, margin, start_of_line

_REACH = 16 * 1024
_QUOTE = r'\\{0,7}"'
_KIND = lazy(r"""\bkind\\*"?: ?\\*["']?(\w+)|\n[+-]?---""")
_NEXT_KIND = lazy(r"""[^\n]{0,40}?\n?[^\n]{0,200}?\bkind\\*"?: ?\\*["']?(\w+)""")
_YAML_ENTRY = lazy(r"""["']?[\w.-]{1,253}["']?:(?: +|$)""")
_JSON_ENTRY = lazy(rf'[^"}}]{{0,200}}"[\w.-]{{1,253}}{_QUOTE}: ?{_QUOTE}((?:[^"\\]|\\{{1,8}}(?![\\"]))*){_QUOTE}')
_PGPASS = lazy(
    r"""(?:^|[\s"'+>]|→|\.\w{1,8}:\d{1,7}:)[\w.*-]{1,253}:(?:\d{4,5}|\*):[A-Za-z_*][\w*-]*:[A-Za-z_*][\w.@*-]*:([^\s"':]+)(?=["']|\r?$)"""
)
_JWK_MEMBER = lazy(r"[\w-]{22,}")
_KUBERNETES = "Kubernetes secret"


def _kubernetes(text: bytes, start: int, end: int) -> Iterator[Secret]:
    is_json = text[end - 1 : end] == b"{"
    if not is_json and margin(text, start_of_line(text, start), start)[1] != start:
        return
    # Only a Secret has `stringData`, so a patch of one needs no `kind`.
    is_secret = text.startswith(b"stringData", start)
    if not is_secret and text.find(b"Secret", max(0, start - _REACH), end + _REACH) < 0:
        return
    entries, after = _json_entries(text, end) if is_json else _yaml_entries(text, start)
    if entries and (is_secret or _kind_around(text, start, after) == b"Secret"):
        for spans in entries:
            head = text[spans[0][0] : spans[0][1]][: values.JUDGED]
            if b"---" not in head and not values.is_placeholder(head):
                yield secret(_KUBERNETES, *spans)


def _kind_around(text: bytes, start: int, end: int) -> bytes | None:
    """Return the object's `kind`. People write it above the data; kubectl sorts the keys, which puts it below."""
    below = _NEXT_KIND().match(text, end)
    if below and b"---" not in below[0]:
        return below[1]
    above = _KIND().findall(text, max(0, start - _REACH // 4), start)
    return above[-1] if above else None


def _json_entries(text: bytes, position: int) -> tuple[list[list[Span]], int]:
    entries = []
    limit = position + _REACH
    while entry := _JSON_ENTRY().match(text, position, limit):
        if entry[1]:
            entries.append([entry.span(1)])
        position = entry.end()
    closing = text.find(b"}", position, position + 200)
    return entries, max(position, closing)


def _yaml_entries(text: bytes, position: int) -> tuple[list[list[Span]], int]:
    entries: list[list[Span]] = []
    depth = None
    limit = position + _REACH
    for start, end in block_below(text, position):
        indent = start - margin(text, start_of_line(text, start), start)[0]
        depth = indent if depth is None else depth
        if indent > depth and entries:
            entries[-1].append((start, end))
        elif key := _YAML_ENTRY().match(text, start, end):
            value = text[key.end() : end].split(b" #")[0]
            first = key.end() + len(value) - len(value.lstrip(b"\\\"'"))
            content = value.lstrip(b"\\\"'").split(b'"')[0].rstrip(b"\\'")
            entries.append([] if content.strip(b"|>+-") == b"" else [(first, first + len(content))])
        position = end
        if end > limit:
            break
    return [spans for spans in entries if spans], position


def _pgpass(text: bytes, start: int, end: int) -> Iterator[Secret]:
    line_end = text.find(b"\n", start, end + 200)
    match = _PGPASS().search(
        text[(base := max(start - 260, start_of_line(text, start))) : line_end if line_end >= 0 else end + 200]
    )
    if match and values.is_chosen(match[1]):
        yield secret("password", (base + match.start(1), base + match.end(1)))


def _web_key(text: bytes, start: int, end: int) -> Iterator[Secret]:
    if text.find(b"kty", max(0, start - 4096), end + 4096) >= 0 and (member := _JWK_MEMBER().match(text, end)):
        yield secret("private key", member.span())


DETECTORS = (
    Detector(r'(?:stringD|d)ata(?::\r?\n|\\*": ?\{)', _kubernetes),
    Detector(r":(?:\d{4,5}|\*):[A-Za-z_*][\w*-]*:", _pgpass),
    Detector(r'"(?:[dpqk]|d[pq]|qi)\\*": ?\\*"', _web_key),
)
