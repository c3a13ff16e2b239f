"""Look at the start of a file, from which an agent recognises its own."""

from codecs import BOM_UTF8
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec import Struct

from backstory._errors import UnreadableLog
from backstory._readers.decoding import parse
from backstory._readers.files import MIB, DamagedArchive, opened, read_document

SQLITE_MAGIC = b"SQLite format 3\0"
_HEAD = 4096
_MOST_BYTES = 256 * MIB


class Probe(Struct, frozen=True):
    path: Path
    head: bytes  # the first bytes, past any BOM and white space
    records: list[dict[str, Any]]  # those of the first lines that are JSON objects
    tables: frozenset[str]  # if it is an SQLite database


def probe(path: Path, lines: int) -> Probe:
    head, records = b"", []
    for line in _first_lines(path, lines):
        if len(head) < _HEAD:
            head = (head + line[:_HEAD]).lstrip()
        if head.startswith(SQLITE_MAGIC):
            from backstory._readers.database import table_names

            return Probe(path, head, [], table_names(path))
        if isinstance(record := parse(line), dict):
            records.append(record)
    return Probe(path, head, records, frozenset())


def _first_lines(path: Path, count: int) -> Iterator[bytes]:
    """Yield a file's first lines, not counting the blank ones."""
    wanted = count
    try:
        with opened(path) as file:
            while count and file.tell() < _MOST_BYTES and (line := file.readline(16 * MIB)):
                line = line.removeprefix(BOM_UTF8)
                count -= not line.isspace()
                yield line
    except DamagedArchive:
        if count == wanted:  # otherwise there is something to show, and its reader reports the damage
            raise


def first_record(path: Path) -> dict[str, Any]:
    """Return a log's header, which is empty if the first line is not a JSON object."""
    return next(iter(probe(path, 1).records), {})


def json_object(path: Path) -> dict[str, Any] | None:
    """Return the object that a small side file holds, or None if it is missing or holds anything else."""
    try:
        document = parse(read_document(path))
    except UnreadableLog:
        return None
    return document if isinstance(document, dict) else None
