"""Finds the secrets in a file, or in a few of its lines, that only the file's path gives away."""

from collections.abc import Iterator
from typing import NamedTuple

from backstory._redact import values
from backstory._redact.detector import Detector, Secret, Span, lazy
from backstory._redact.file_kinds import FileKind, file_kind
from backstory._redact.known import decoded_text, is_base64
from backstory._redact.lines import margin

_KUBERNETES = "Kubernetes secret"
_DATA = (b"data", b"stringData")

_LINE = lazy(r"(?m)^.*\S")
_SETTING = lazy(r"""(?:[\w./:@-]{1,200}\\*["']?[ \t]*[=:][ \t]*)?\\*["']?([^\s"'\\]+)\\*["']?,?(?: +#.*)?""")
_SETTING_LEAD = lazy(r"""(?:# ?)?(?:export )?\\*["']?""")
_PGPASS = lazy(r"(?<![\w.*/-])[\w.*/-]{1,253}:(?:\d{1,5}|\*):[^:\s]{1,64}:[^:\s]{1,64}:(\S.*)")
_NETRC = lazy(r"\b(?:password|account)[ \t]+(\S+)")
_KEY_DATA = lazy(r"[A-Za-z0-9+/]{16,}={0,2}|[A-Za-z0-9+/]{2,}={1,2}")
_ENTRY = lazy(r"""["']?([\w.-]{1,253})["']?:(?: +["']?(.*?)["']?(?: #.*)?)?""")
_HUNK_START = lazy(r"@@(?:[^@]*@@ ([\w.-]+):)?")
_HEX = lazy(r"[0-9a-fA-F]+")
_HEADER_PATH = lazy(r"[^\t\r\n\"]{1,400}")
_NEXT_FILE = lazy(r"\n(?:\+\+\+ |\*\*\* |diff --git )")


def file_secrets(kind: FileKind, text: bytes, secret_entries: set[bytes]) -> Iterator[Secret]:
    """Yield the secrets in some lines of a file. Each starts at its name, if it has one.

    `secret_entries` holds the lines that are known to be part of a Kubernetes Secret, and gains those found here.
    """
    if kind in ("manifest", "secret manifest"):
        yield from _manifest_secrets(text, secret_entries, is_named_secret=kind == "secret manifest")
    if kind in ("settings", "secret manifest"):
        yield from _random_settings(text)
    elif kind == "key":
        yield from _key_lines(text)
    elif kind in ("pgpass", "netrc"):
        for match in (_PGPASS if kind == "pgpass" else _NETRC)().finditer(text):
            if not values.is_placeholder(password := match[1].rstrip()):
                yield Secret("password", match.start(), ((match.start(1), match.start(1) + len(password)),))


def _lines(text: bytes) -> Iterator[tuple[int, int, int]]:
    """Yield the depth of each line's indentation, and where its content starts and ends."""
    for line in _LINE().finditer(text):
        indent, content = margin(text, *line.span())
        yield content - indent, content, line.end()


def _random_settings(text: bytes) -> Iterator[Secret]:
    """In a file that is there to hold secrets, a random value is one under any name, or under none."""
    for _, start, end in _lines(text):
        lead = _SETTING_LEAD().match(text, start, end)
        if setting := _SETTING().fullmatch(text, lead.end() if lead else start, end):
            value = setting[1][: values.JUDGED]
            is_random = values.is_generated(value, 12) and b"://" not in value and value.count(b".") < 2
            if is_random or values.is_typical_password(value):
                yield Secret("secret", setting.start(), (setting.span(1),))


def _key_lines(text: bytes) -> Iterator[Secret]:
    """Yield each run of lines of base 64 as one key."""
    is_public = False
    run: list[Span] = []
    for _, start, end in (*_lines(text), (0, 0, 0)):
        line = text[start:end]
        if not is_public and _KEY_DATA().fullmatch(line):
            run.append((start, end))
            continue
        if run:
            yield Secret("private key", run[0][0], tuple(run), by_shape=True)
            run = []
        if b"--BEGIN " in line or b"--END " in line:
            is_public = b"BEGIN" in line and b"PRIVATE" not in line


class _Entry(NamedTuple):
    line: bytes
    value: bytes
    secret: Secret


class _Siblings(NamedTuple):
    """Siblings are the neighbouring entries of one YAML mapping, with what the text shows of their place."""

    parent: bytes | None
    object_kind: bytes | None
    entries: list[_Entry]


def _manifest_secrets(text: bytes, secret_entries: set[bytes], is_named_secret: bool) -> Iterator[Secret]:
    for parent, object_kind, entries in _mappings(text):
        if parent not in (None, *_DATA) or object_kind not in (None, b"Secret"):
            continue
        is_certain = (
            parent == b"stringData"
            or (parent == b"data" and (is_named_secret or object_kind == b"Secret"))
            or any(entry.line in secret_entries for entry in entries)
        )
        # A hunk may show nothing but the data. Then base 64 is all there is to go by.
        encoded = [entry for entry in entries if is_base64(entry.value)]
        if not is_certain and not any(map(_is_surely_encoded, encoded)):
            continue
        for entry in entries if is_certain else encoded:
            if not values.is_placeholder(entry.value[: values.JUDGED]) and (is_certain or not _is_word(entry.value)):
                secret_entries.add(entry.line)
                yield entry.secret


def _is_surely_encoded(entry: _Entry) -> bool:
    if len(entry.value) < 8 or _HEX().fullmatch(entry.value):
        return False
    return bool(decoded_text(entry.value)) or values.is_generated(entry.value[: values.JUDGED], 16)


def _is_word(value: bytes) -> bool:
    return value.isdigit() or (value.isalpha() and not decoded_text(value) and values.is_wordy(value[: values.JUDGED]))


def _mappings(text: bytes) -> list[_Siblings]:
    """Group the indented `key: value` lines of a YAML text, which may be a hunk or have line numbers."""
    mappings: list[_Siblings] = []
    parents: list[tuple[int, bytes]] = []
    object_kind, last_depth = None, -1
    for depth, start, end in _lines(text):
        hunk = _HUNK_START().match(text, start, end)
        if hunk or text[start:end] in (b"--", b"---"):
            # Git's header names the last line above the hunk that is not indented.
            parents, object_kind, last_depth = [(0, hunk[1])] if hunk and hunk[1] else [], None, -1
        elif entry := _ENTRY().fullmatch(text, start, end):
            parents = [parent for parent in parents[-8:] if parent[0] < depth]
            if not entry[2] or not entry[2].strip(b"|>+-"):
                parents.append((depth, entry[1]))
                last_depth = -1
            elif entry[1] == b"kind" and not parents:
                object_kind, last_depth = entry[2], -1
            elif depth >= 2:
                if depth != last_depth:
                    mappings.append(_Siblings(parents[-1][1] if parents else None, object_kind, []))
                found = Secret(_KUBERNETES, start, (entry.span(2),))
                mappings[-1].entries.append(_Entry(text[start : found.end], entry[2], found))
                last_depth = depth
    return mappings


def _patched_file(text: bytes, start: int, end: int) -> Iterator[Secret]:
    """Read the hunks below a diff's or a patch's header in the light of the path that it names."""
    path = _HEADER_PATH().match(text, end) if text[start - 1 : start] in (b"", b"\n") else None
    if path and (kind := file_kind(path[0].decode(errors="replace"))):
        base, following = path.end(), _NEXT_FILE().search(text, path.end())
        for found in file_secrets(kind, text[base : following.start() if following else len(text)], set()):
            hidden = tuple((base + first, base + last) for first, last in found.hidden)
            yield Secret(found.kind, hidden[0][0], hidden, found.by_shape)


DETECTOR = Detector(r"\+\+\+ |\*\*\* (?:Update|Add) File: ", _patched_file)
