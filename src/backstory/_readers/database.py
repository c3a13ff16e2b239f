"""Read another program's SQLite database without disturbing it."""

import os
import re
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from backstory._errors import UnreadableLog
from backstory._readers.agent import Warn
from backstory._readers.files import opened, stamp

_CONVERSATION_TABLE = re.compile(r"(?i)\w*(?:session|message|part|conversation|chat|thread|composer|bubble|diskkv)\w*")
_LOCK_WAIT_SECONDS = 2
_WRITE_AHEAD = b"\2\2"  # the file format's versions, at offset 18


@contextmanager
def database(path: Path) -> Iterator[sqlite3.Connection]:
    """Give one consistent, read-only view, with what is still in the write-ahead log."""
    try:
        with _address(path) as uri, closing(sqlite3.connect(uri, uri=True, timeout=_LOCK_WAIT_SECONDS)) as connection:
            connection.text_factory = lambda data: data.decode("utf-8", "replace")
            connection.execute("BEGIN")
            yield connection
    except (sqlite3.Error, OSError, UnicodeDecodeError) as error:
        raise UnreadableLog(f"cannot read the database {path}: {' '.join(str(error).split())}") from None


@contextmanager
def _address(path: Path) -> Iterator[str]:
    """Give a URI that writes nothing: with `mode=ro` alone SQLite leaves `-wal` and `-shm` files, or fails to."""
    with opened(path) as file:
        write_ahead = file.read(20)[18:] == _WRITE_AHEAD
    path = path.resolve()
    log, index = Path(f"{path}-wal"), Path(f"{path}-shm")
    if not write_ahead or (log.exists() and index.exists()):
        yield f"{path.as_uri()}?mode=ro&readonly_shm=1"
    elif not log.exists() or not log.stat().st_size:
        yield f"{path.as_uri()}?immutable=1"  # nobody has it open, and all of it is in the one file
    else:
        import shutil
        import tempfile

        # A log cannot be read without its index, which must not be made beside the original.
        with tempfile.TemporaryDirectory() as folder:
            for original in (path, log):
                shutil.copyfile(original, Path(folder, original.name))
            yield f"{Path(folder, path.name).as_uri()}?mode=ro"


def database_files(path: Path) -> tuple[Path, Path]:
    return path, Path(f"{os.path.realpath(path)}-wal")


def session_version(path: Path, ask: Callable[[sqlite3.Connection], str]) -> Callable[[], str]:
    """Return a function that gives one session's version. It calls `ask` only when the files have changed."""
    files_seen = answer = ""

    def version() -> str:
        nonlocal files_seen, answer
        if (files := stamp(*database_files(path))) != files_seen:
            with database(path) as connection:
                files_seen, answer = files, ask(connection)
        return answer

    return version


def tables_of(connection: sqlite3.Connection) -> frozenset[str]:
    return frozenset(name for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'"))


def report_unknown_tables(path: Path, connection: sqlite3.Connection, known: Iterable[str], warn: Warn) -> None:
    """Warn of the tables that have rows and are named as if they held conversations. No column is read."""
    for name in sorted(tables_of(connection).difference(known)):
        if _CONVERSATION_TABLE.fullmatch(name) and connection.execute(f'SELECT 1 FROM "{name}" LIMIT 1').fetchone():
            warn(f"{path} has a table {name} that this release of backstory does not read, so sessions may be missing")


def table_names(path: Path) -> frozenset[str]:
    with database(path) as connection:
        return tables_of(connection)


class Rows(NamedTuple):
    """This picks the rows of a table in which a column has one of some values."""

    table: str
    column: str = ""  # without one, all rows are picked
    values: Sequence[str] = ()
    looked_up_by: str = ""  # a column that readers query, and that therefore needs an index


def copy_rows(path: Path, wanted: Sequence[Rows], target: Path) -> None:
    """Make a new database with the wanted rows, and no other table. A table that the original lacks is left out."""
    with database(path) as source, closing(sqlite3.connect(target)) as copy:
        tables = tables_of(source)
        columns = {table: _columns(source, table) for table, *_ in wanted if table in tables}
        source.text_factory = bytearray  # which tells text from a blob, and keeps a broken character as it is
        copy.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
        for rows in (rows for rows in wanted if rows.table in tables):
            copy.execute(f"CREATE TABLE {rows.table} ({columns[rows.table]})")
            for row in _select(source, rows):
                slots = ", ".join("CAST(? AS TEXT)" if isinstance(value, bytearray) else "?" for value in row)
                copy.execute(f"INSERT INTO {rows.table} VALUES ({slots})", row)
            if rows.looked_up_by:
                copy.execute(f"CREATE INDEX {rows.table}_index ON {rows.table} ({rows.looked_up_by})")
        copy.commit()


def _columns(connection: sqlite3.Connection, table: str) -> str:
    """Return a table's columns with their types, but without constraints, which name other tables."""
    found = connection.execute("SELECT name, type FROM pragma_table_xinfo(?)", [table])
    return ", ".join(" ".join('"{}"'.format(word.replace('"', '""')) for word in column if word) for column in found)


def _select(connection: sqlite3.Connection, rows: Rows) -> Iterator[tuple[object, ...]]:
    if not rows.column:
        yield from connection.execute(f"SELECT * FROM {rows.table}")
    for value in rows.values:
        yield from connection.execute(f"SELECT * FROM {rows.table} WHERE {rows.column} = ?", [value])
