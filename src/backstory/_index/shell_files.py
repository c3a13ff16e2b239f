"""Index the files that sessions changed through the shell. That takes whole logs, so only `--file` pays for it."""

import sqlite3
from array import array

from msgspec import msgpack

from backstory._index.extractors import Extractor, OpenedSession
from backstory._index.summaries import file_keys

_SCHEMA = """
CREATE TABLE IF NOT EXISTS shell_files (copy INTEGER PRIMARY KEY REFERENCES copies ON DELETE CASCADE, file_keys BLOB);
"""


def _extract(opened: OpenedSession) -> bytes:
    from backstory._shell.calls import steps_of

    paths = {edit.path for step in steps_of(opened.outline) for edit in step.ran.edits}
    return array("q", {key for path in paths for key in file_keys(path)}).tobytes()


def _store(connection: sqlite3.Connection, key: int, data: bytes) -> bytes:
    connection.execute("INSERT INTO shell_files VALUES (?, ?)", [key, msgpack.decode(data)])
    return b""


SHELL_FILES = Extractor("shell files", bytes, _extract, schema=_SCHEMA, store=_store)
