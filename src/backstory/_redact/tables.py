"""Finds the values in a column whose heading is a telling name: in CSV, in drawn tables and in SQL's `INSERT`."""

import re
from collections.abc import Iterator

from backstory._redact import labels, values
from backstory._redact.detector import Detector, Secret, Span, distant_secret, lazy
from backstory._redact.labels import Label
from backstory._redact.lines import end_of_line, lines_after, margin, start_of_line

_WIDEST = 1024
_MOST_COLUMNS = 40
_SEPARATOR = r"\||│|[,;](?=\S)|\t|  +"
_SEPARATOR_AFTER = lazy(rf"""[\\"`*]*(?: *(?=\||│))?({_SEPARATOR}|(?=\r?\n))""")
_SEPARATOR_BEFORE = lazy(r"""(\||│|[,;](?! )|\t|(?<=\S)  (?! *[|│])) *[\\"`*]*(?:[A-Za-z]+ ){0,3}$""")
_HEADING = lazy(r"""[ \\"`*]*[A-Za-z#_][A-Za-z_ ()/.-]{0,40}\d?[ \\"`*]*\r?| *\r?""")
_RULE = lazy(r"[-=:+| ]*(?:---|===|───|━━━|═══)")
_CELL = lazy(r"""[ \\"'`]*([^\s\\"'`]+)(?:[\\"'`]| *$)""")
_JSON_STRING_START = lazy(r'.*": ?\\*"')

_INSERT = lazy(r"""[\w.`"\\]{1,80} ?\(([\w\s,`"\\]{1,1000})\)\s{0,80}(?i:values)\s{0,80}\(""")
_SQL_VALUE = lazy(r"\s{0,80}(?:'((?>[^'\n]|''){0,2000}+)'|(?>[^,()'\n]|\([^()\n]{0,200}\)){1,200}+)\s{0,80}([,)])")
_NEXT_ROW = lazy(r",[^(]{0,200}\(")


def values_below(text: bytes, start: int, end: int, label: Label) -> Iterator[Secret]:
    """Find the secrets under the name at `start:end`, if it is the heading of a column."""
    separator = _separator(text, start, end)
    headings = _headings(text, start, separator) if separator else []
    if len(headings) < 2 or len(headings) > _MOST_COLUMNS:
        return
    column = next(number for number, (_, heading_end) in enumerate(headings) if end <= heading_end)
    # A list of names and values looks like a table too, but has no line under its first row.
    needs_rule = separator in (b"|", "│".encode()) or (separator.isspace() and column == 0)
    for line_start, line_end in lines_after(text, end):
        if _RULE().search(text, line_start, min(line_end, line_start + 200)):
            needs_rule = False
            continue
        cells = _cells(text, line_start, end_of_line(text, line_start), separator)
        if needs_rule or len(cells) < len(headings):
            return
        cell_start, cell_end = cells[column]
        if column == 0:
            cell_start = margin(text, cell_start, cell_end)[1]
        cell = text[cell_start:cell_end]
        if labels.label_of(cell[-80:]) and _are_headings(text, cells):
            return  # Another table starts, which has a check of its own.
        if (value := _CELL().match(cell.rstrip())) and _is_secret(value[1], label):
            yield distant_secret(label.kind, (cell_start + value.start(1), cell_start + value.end(1)))


def _separator(text: bytes, start: int, end: int) -> bytes:
    """Return what parts this name from the headings beside it, or nothing if it is no heading."""
    after = _SEPARATOR_AFTER().match(text, end)
    if not after:
        return b""
    match = after if after[1] else _SEPARATOR_BEFORE().search(text, max(0, start - 60), start)
    if not match:
        return b""
    return b"  " if match[1].startswith(b" ") else match[1]


def _headings(text: bytes, position: int, separator: bytes) -> list[Span]:
    start, end = start_of_line(text, position), end_of_line(text, position, _WIDEST)
    if json_string := _JSON_STRING_START().match(text, start, position):
        start = json_string.end()
    cells = _cells(text, start, end, separator)
    return cells if _are_headings(text, cells) else []


def _are_headings(text: bytes, cells: list[Span]) -> bool:
    # The first cell also holds the line's margin.
    return all(_HEADING().fullmatch(text, *cell) for cell in cells[1:])


def _cells(text: bytes, start: int, end: int, separator: bytes) -> list[Span]:
    if separator == b"  ":
        start = margin(text, start, end)[1]
    gaps = re.finditer(b"  +" if separator == b"  " else re.escape(separator), text[start:end])
    edges = [start, *(start + edge for gap in gaps for edge in gap.span()), end]
    return list(zip(edges[::2], edges[1::2], strict=True))


def _is_secret(value: bytes, label: Label) -> bool:
    head = value[: values.JUDGED]
    if label is labels.PASSWORD:
        return values.is_typical_password(head) or (values.is_generated(head, 8) and values.is_opaque(head))
    return values.is_generated(head, 16) and values.is_opaque(head)


def _inserted(text: bytes, start: int, end: int) -> Iterator[Secret]:
    if not (statement := _INSERT().match(text, end)):
        return
    columns = [labels.label_of(name.strip(b' \t\r\n`"\\')) for name in statement[1].split(b",")]
    column, position = 0, statement.end()
    while any(columns) and column < len(columns) and (value := _SQL_VALUE().match(text, position)):
        label, literal = columns[column], value[1]
        if (
            label
            and literal
            and (values.is_chosen(literal) if label is labels.PASSWORD else _is_secret(literal, label))
        ):
            yield distant_secret(label.kind, value.span(1))
        column, position = column + 1, value.end()
        if value[2] == b")":
            row = _NEXT_ROW().match(text, position)
            if not row or b"INTO" in row[0].upper():
                return
            column, position = 0, row.end()


DETECTOR = Detector("INSERT INTO |insert into ", _inserted, starts_word=True)
