"""The disposable SQLite file that spares reading every log again. It holds masked text and hashes only."""

import os
import sqlite3
import zlib
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from pathlib import Path
from typing import TypeVar

from backstory._render import Sealer

T = TypeVar("T")

_LOCK_WAIT_SECONDS = 20
_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR", "SQLITE_CONSTRAINT")
_SCHEMA = """
CREATE TABLE IF NOT EXISTS extracts (
    stage TEXT, session INTEGER, stamp INTEGER, checksum INTEGER, data BLOB, PRIMARY KEY (stage, session)
);
"""


class Damaged(sqlite3.DatabaseError):
    """SQLite checks its own structure, but not the bytes of a value."""


class Cache:
    def __init__(self, folder: Path | None, sealer: Sealer, warn: Callable[[str], None]) -> None:
        """Without a folder, nothing is kept from one use to the next."""
        self.path = folder and folder / f"cache-{_edition(sealer):08x}.sqlite"
        self._warn = warn

    def use(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """Run `work` on the cache; on a new one if it is damaged; in memory if it cannot be written."""
        for may_replace in (True, False) if self.path else ():
            try:
                with closing(self._open()) as connection:
                    return work(connection)
            except (sqlite3.DatabaseError, _Unusable) as error:
                if not (may_replace and _is_damage(error)):
                    self._warn(f"working without the cache {self.path}, so more slowly: {error}")
                    break
                self._remove(lambda _: True)
        with closing(_connect(":memory:")) as connection:
            return work(connection)

    def _open(self) -> sqlite3.Connection:
        assert self.path
        try:
            if not self.path.exists():
                self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                self.path.touch(mode=0o600)
        except OSError as error:
            raise _Unusable(error.strerror) from None
        # Another edition may hold what today's rules hide, and deleted terms stay in a full-text index.
        current = self.path.name
        self._remove(lambda name: not name.startswith(current))
        return _connect(self.path)

    def _remove(self, is_unwanted: Callable[[str], bool]) -> None:
        for file in self.path.parent.glob("cache-*.sqlite*") if self.path else ():
            if is_unwanted(file.name):
                with suppress(OSError):
                    file.unlink()


class _Unusable(Exception):
    pass


def _is_damage(error: Exception) -> bool:
    """A database error without a code is Python's own, of a text that is no longer UTF-8."""
    code = getattr(error, "sqlite_errorname", None)
    return isinstance(error, sqlite3.DatabaseError) and (code is None or code.startswith(_DAMAGE))


def load_extracts(connection: sqlite3.Connection, stage: str) -> dict[int, tuple[int, bytes]]:
    """The stamp and the data of each session that has been through `stage`."""
    extracts = {}
    query = "SELECT session, stamp, checksum, data FROM extracts WHERE stage = ?"
    for session, stamp, checksum, data in connection.execute(query, [stage]):
        if not isinstance(data, bytes) or _checksum(session, data) != checksum:
            raise Damaged("an entry does not match its checksum")
        extracts[session] = (stamp, data)
    return extracts


def store_extract(connection: sqlite3.Connection, stage: str, session: int, stamp: int, data: bytes) -> None:
    connection.execute(
        "REPLACE INTO extracts VALUES (?, ?, ?, ?, ?)", [stage, session, stamp, _checksum(session, data), data]
    )


def drop_extracts(connection: sqlite3.Connection, sessions: Iterable[int]) -> None:
    connection.executemany("DELETE FROM extracts WHERE session = ?", [[session] for session in sessions])


def _checksum(session: object, data: bytes) -> int:
    return zlib.crc32(data, zlib.crc32(str(session).encode()))


def _connect(path: Path | str) -> sqlite3.Connection:
    connection = sqlite3.connect(path, timeout=_LOCK_WAIT_SECONDS, isolation_level="IMMEDIATE")
    try:
        connection.executescript(_SCHEMA)
    except sqlite3.Error:
        connection.close()
        raise
    return connection


def _edition(sealer: Sealer) -> int:
    """Changes with the program's files, the user's rules and the home directory, so no one has to remember to."""
    sources = [
        (name, (status := os.stat(f"{folder}/{name}")).st_size, status.st_mtime_ns)  # noqa: PTH116
        for folder, _, names in os.walk(Path(__file__).parent.parent)
        for name in names
        if name.endswith(".py")
    ]
    return zlib.crc32(ascii((sorted(sources), sealer.rules, sealer.home)).encode())
