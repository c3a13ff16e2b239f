"""Finds the value field of a record whose name, or another field, says that it holds a secret.

JSON, YAML, HCL, XML and command flags all write such records, as `{"name": "DB_PASSWORD", ..., "value": ...}` or as
`db_password: {..., default: ...}`. Logs hold them cut and behind line numbers, so nothing here parses a whole format.
"""

import re
from collections.abc import Iterable, Iterator

import msgspec

from backstory._redact import values
from backstory._redact.detector import Detector, Secret, distant_secret, lazy
from backstory._redact.lines import end_of_line, margin, start_of_line

_REACH = 800
_QUOTE = r"""(?:\\{0,7}["'])"""
_INDENTATION = b" \t+~-"

# These end where a telling name starts, and show that the name is the whole value of some field.
_FIELD_BEFORE = lazy(
    rf"""(?<![\w\\])(?:(?<!["']){_QUOTE}?(\w++){_QUOTE}? *+[:=] ?{_QUOTE}|(\w{{0,12}}(?i:name|key))(?: {{0,16}}: |=)"""
    rf"|<(name|key)>|--(name|key)[ =]{_QUOTE}?)(?:[\w./:-]*[/:])?$"
)
# This ends inside a field that declares its record secret, and finds where that field starts.
_FLAG_FIELD = lazy(rf"""(?<![\w"'\\]){_QUOTE}?(\w++)(?:{_QUOTE}? ?[:= ] ?{_QUOTE}?[\w:/.-]*)?$""")
# These start where a telling name ends, and open a record that belongs to it.
_OPENS_RECORD = lazy(rf"(?:{_QUOTE}? ?[:=] ?|{_QUOTE} )\{{(?!\{{)|(?=:\r?\n)|>(?=[^<]{{1,80}}<Value>)")
_LANDMARK = lazy(
    rf"(?P<value>(?<![\w.])(?<!\S-){_QUOTE}?(?:\w{{0,12}}Value|value|[Dd]efault(?:_value)?){_QUOTE}? *(?::|=(?!=)) ?"
    r"|<[Vv]alue>|--value[ =])"
    r"|(?P<opener>[{(\[])|(?P<closer>[})\]])|(?P<line>\n)"
    r"|(?P<end><(?!/|description|type)\w|/>|</property|;(?=\s)|&&)"
    r"""|(?P<field>\w++(?=\\{0,7}["']? *[:=]))"""
)


class _Record(msgspec.Struct, frozen=True):
    """What is known of a record from one place inside it."""

    column: int | None = None
    """How far its fields are indented, if each has a line of its own."""
    is_yaml: bool = False
    known_field: bytes = b""
    """The field at that place. Where it stands again, another record has begun."""


def value_for_name(text: bytes, start: int, end: int) -> int | None:
    """Return where the value starts that belongs to the name at `start:end`, if the name is part of a record."""
    if not _mentions_value(text, start, end):
        return None
    if opening := _OPENS_RECORD().match(text, end):
        if opening[0]:
            return _value_ahead(text, opening.end(), _Record())
        _, content = _next_line(text, text.index(b"\n", end))
        column = _indent(text, content)
        return _value_ahead(text, end, _Record(column, is_yaml=True)) if column > _indent(text, start) else None
    is_whole_value = text[end : end + 1] in b"\"'\\,<\r\n" or text.startswith((b" -", b" \\"), end)
    if is_whole_value and (field := _FIELD_BEFORE().search(text, max(0, start - 100), start)):
        return _value_beside(text, field.start(), end, field[field.lastindex or 0])
    return None


def _mentions_value(text: bytes, start: int, end: int) -> bool:
    """Tell whether a value field may be within reach. Most names have none, and this rules them out quickly."""
    window = text[max(0, start - _REACH // 2) : end + _REACH]
    return b"alue" in window or b"efault" in window


def _value_beside(text: bytes, start: int, end: int, field: bytes) -> int | None:
    """Return where the value starts in the record that has the field at `start:end`."""
    is_yaml = text.startswith(field + b": ", start) and not text.startswith(b",", end_of_line(text, end) - 1)
    indent = _indent(text, start)
    line, _ = margin(text, start_of_line(text, start), start)
    starts_line = line == start - indent or text.endswith(b'"', 0, start - indent)
    record = _Record(indent if starts_line and not text.startswith(b"--", start) else None, is_yaml, field)
    ahead = _value_ahead(text, end, record)
    if ahead is not None or _starts_item(text, start, record):
        return ahead
    return _value_behind(text, start, record)


def _value_ahead(text: bytes, position: int, record: _Record) -> int | None:
    for mark in _own_landmarks(_LANDMARK().finditer(text, position, position + _REACH), "opener"):
        if mark.lastgroup == "value" and _is_own_value(text, mark, record):
            return mark.end()
        if mark.lastgroup in ("closer", "end") or mark["field"] == record.known_field:
            break
        if mark.lastgroup == "line" and _is_boundary(text, mark.start(), record):
            break
    return None


def _value_behind(text: bytes, position: int, record: _Record) -> int | None:
    marks = list(_LANDMARK().finditer(text, max(0, position - _REACH // 2), position))
    found = None
    for mark in _own_landmarks(reversed(marks), "closer"):
        if mark["field"] == record.known_field:
            return None  # The value is that of the record before.
        if mark.lastgroup == "value" and found is None and _is_own_value(text, mark, record):
            found = mark.end()
        if mark.lastgroup in ("opener", "end") or (
            mark.lastgroup == "line" and _is_boundary(text, mark.start(), record)
        ):
            break
    return found


def _own_landmarks(marks: Iterable[re.Match[bytes]], deeper: str) -> Iterator[re.Match[bytes]]:
    """Leave out what stands in nested brackets. `deeper` is the kind of bracket that leads into those."""
    depth = 0
    for mark in marks:
        if mark.lastgroup == deeper:
            depth += 1
        elif not depth:
            yield mark
        elif mark.lastgroup in ("opener", "closer"):
            depth -= 1


def _is_own_value(text: bytes, mark: re.Match[bytes], record: _Record) -> bool:
    if not record.is_yaml:
        return True
    return b":" in mark[0] and (record.column is None or _indent(text, mark.start()) <= record.column + 1)


def _is_boundary(text: bytes, line_break: int, record: _Record) -> bool:
    """Tell whether the line after this break is empty, starts a list's item, or is indented less than the record."""
    end, content = _next_line(text, line_break)
    if not text[content:end].strip():
        return True
    if record.column is None:
        return False
    # Lines that grep prints as context have one dash more in their margin.
    indent = _indent(text, content)
    return indent < record.column - 1 or (indent <= record.column + 1 and _starts_item(text, content, record))


def _starts_item(text: bytes, position: int, record: _Record) -> bool:
    return record.is_yaml and text.endswith(b"- ", 0, position)


def _next_line(text: bytes, line_break: int) -> tuple[int, int]:
    """Return where the line after this break ends, and where its content starts."""
    end = end_of_line(text, line_break + 1, _REACH)
    _, content = margin(text, line_break + 1, end)
    return end, end - len(text[content:end].lstrip(_INDENTATION))


def _indent(text: bytes, position: int) -> int:
    lead = text[max(0, position - 80) : position]
    if b"\t" in lead:
        # A tab may also end a line number, so the margin decides where the indentation starts.
        lead = text[max(position - 80, margin(text, start_of_line(text, position), position)[0]) : position]
    return len(lead) - len(lead.rstrip(_INDENTATION))


def _flagged(text: bytes, start: int, end: int) -> Iterator[Secret]:
    """Find the value of a record that another of its fields declares to be secret."""
    if text.endswith(b"PublicKey", start, end) or not _mentions_value(text, start, end):
        return
    field = _FLAG_FIELD().search(text, max(0, start - 120), start + 1)
    position = _value_beside(text, field.start(), end, field[1]) if field else None
    value = values.read_value(text, position) if position is not None else None
    if not value or not values.is_chosen(value.head):
        return
    if text.startswith(b"keyName", start):
        is_secret = values.is_random(value.head)
    else:
        is_secret = bool(value.quote) or values.is_unmistakable(value.head)
    if is_secret and (value.quote or not values.is_expression(value.head)):
        yield distant_secret("secret", value.span(text))


DETECTOR = Detector(
    r"""(?:sensitive|NoEcho|isSecret)["\\]* *[:=] ?["'\\]*true|SecureString|keyName\\*"|vault\.azure\.net/secrets/"""
    r"|crypto\.tink\.\w+",
    _flagged,
)
