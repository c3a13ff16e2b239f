"""Keep the disposable SQLite file that spares reading every log again. It holds masked text and hashes only."""

import json
import os
import sqlite3
import time
import weakref
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import TypeVar

import msgspec

from backstory._errors import OnlySlower
from backstory._render import Sealer

T = TypeVar("T")

_LOCK_WAIT_SECONDS = 20
_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR", "SQLITE_CONSTRAINT")
# Another command may have other sources, whose copies are kept for it until they are this old.
_KEPT_FOR_OTHERS_SECONDS = 7 * 86400
_SCHEMA = """
CREATE TABLE IF NOT EXISTS copies (key INTEGER PRIMARY KEY, source INTEGER, added REAL);
CREATE INDEX IF NOT EXISTS copies_by_age ON copies (added);
CREATE TABLE IF NOT EXISTS extracts (
    copy INTEGER REFERENCES copies ON DELETE CASCADE, extractor TEXT, checksum INTEGER, data BLOB,
    PRIMARY KEY (copy, extractor)
);
"""


class Damaged(sqlite3.DatabaseError):
    """SQLite checks its own structure, but not the bytes of a value."""


class Cache:
    """The cache's file is opened anew for each use, so that any thread can use it."""

    def __init__(self, folder: Path | None, sealer: Sealer, warn: Callable[[str], None]) -> None:
        """Without a folder, nothing is kept from one use to the next."""
        self.path = folder and cache_path(folder, sealer)
        self._warn = warn

    def use(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """Run `work` on the cache; on a new one if it is damaged; in memory if it cannot be written."""
        if not self.path:
            return self._use_memory(work)
        for may_replace in (True, False):
            try:
                with closing(self._open()) as connection:
                    return work(connection)
            except (sqlite3.DatabaseError, _Unusable) as error:
                if not (may_replace and _is_damage(error)):
                    self._warn(OnlySlower(f"working without the cache {self.path}, so more slowly: {error}"))
                    break
                remove_caches(self.path.parent)
        return self._use_memory(work)

    def _use_memory(self, work: Callable[[sqlite3.Connection], T]) -> T:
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
        # A file of another format may hold what today's rules hide, and deleted terms stay in a full-text index.
        remove_caches(self.path.parent, but=self.path)
        return _connect(self.path)


class HeldCache(Cache):
    """Where the file cannot be used, this keeps one database in memory from use to use. It serves one thread."""

    def __init__(self, cache: Cache) -> None:
        self.path, self._warn = cache.path, cache._warn
        self._memory: sqlite3.Connection | None = None

    def _use_memory(self, work: Callable[[sqlite3.Connection], T]) -> T:
        if not self._memory:
            self.path, self._memory = None, _connect(":memory:")
            weakref.finalize(self, self._memory.close)  # which may run on any thread
        self._memory.rollback()
        return work(self._memory)


def remove_caches(folder: Path, *, but: Path | None = None) -> None:
    for file in folder.glob("cache-*.sqlite*"):
        if not (but and file.name.startswith(but.name)):
            with suppress(OSError):
                file.unlink()


def cache_path(folder: Path, sealer: Sealer) -> Path:
    return folder / f"cache-{_format_key(sealer):08x}.sqlite"


class _Unusable(Exception):
    pass


def _is_damage(error: Exception) -> bool:
    """A database error without a code is Python's own, of a text that is no longer UTF-8."""
    code = getattr(error, "sqlite_errorname", None)
    return isinstance(error, sqlite3.DatabaseError) and (code is None or code.startswith(_DAMAGE))


def create_tables(connection: sqlite3.Connection, schema: str) -> None:
    """Run a schema as one transaction, since each transaction waits for the disk."""
    connection.executescript(f"BEGIN; {schema} COMMIT;")


def keys_extracted(connection: sqlite3.Connection, extractor: str) -> set[int]:
    return _keys(connection, "SELECT json_group_array(copy) FROM extracts WHERE extractor = ?", extractor)


def _keys(connection: sqlite3.Connection, query: str, *values: object) -> set[int]:
    """Run a query that gives its keys as one JSON array, which is read far sooner than a row for each."""
    return set(msgspec.json.decode(connection.execute(query, values).fetchone()[0]))


def state(connection: sqlite3.Connection) -> object:
    """Return a value that changes whenever a copy is added or dropped."""
    return connection.execute("SELECT (SELECT count(*) FROM copies), (SELECT max(added) FROM copies)").fetchone()


def has_extract(connection: sqlite3.Connection, extractor: str, key: int) -> bool:
    found = connection.execute("SELECT 1 FROM extracts WHERE copy = ? AND extractor = ?", [key, extractor])
    return bool(found.fetchone())


def load_extracts(connection: sqlite3.Connection, extractor: str, keys: Iterable[int]) -> Iterator[tuple[int, bytes]]:
    query = "SELECT copy, checksum, data FROM json_each(?) CROSS JOIN extracts ON copy = value AND extractor = ?"
    for key, checksum, data in connection.execute(query, [json.dumps(list(keys)), extractor]):
        if not isinstance(data, bytes) or _checksum(key, data) != checksum:
            raise Damaged("an entry does not match its checksum")
        yield key, data


def add_copy(connection: sqlite3.Connection, key: int, source: int) -> None:
    connection.execute("INSERT OR IGNORE INTO copies VALUES (?, ?, ?)", [key, source, time.time()])


def add_extract(connection: sqlite3.Connection, extractor: str, key: int, data: bytes) -> None:
    connection.execute("INSERT INTO extracts VALUES (?, ?, ?, ?)", [key, extractor, _checksum(key, data), data])


def drop_others(connection: sqlite3.Connection, keys: Collection[int], sources: Collection[int]) -> None:
    """Drop the copies that `sources` no longer hold, with all that was drawn from them."""
    query = "SELECT json_group_array(key) FROM copies WHERE source IN (SELECT value FROM json_each(?)) OR added < ?"
    stored = _keys(connection, query, json.dumps(list(sources)), time.time() - _KEPT_FOR_OTHERS_SECONDS)
    if gone := stored.difference(keys):
        with connection:
            connection.executemany("DELETE FROM copies WHERE key = ?", [(key,) for key in gone])


def _checksum(key: int, data: bytes) -> int:
    return zlib.crc32(data, zlib.crc32(str(key).encode()))


def _connect(path: Path | str) -> sqlite3.Connection:
    connection = sqlite3.connect(path, timeout=_LOCK_WAIT_SECONDS, isolation_level="IMMEDIATE", check_same_thread=False)
    try:
        connection.executescript("PRAGMA foreign_keys = ON; PRAGMA synchronous = NORMAL")
        create_tables(connection, _SCHEMA)
    except sqlite3.Error:
        connection.close()
        raise
    return connection


def _format_key(sealer: Sealer) -> int:
    """The key changes with the program, the user's rules and the home directory, so no one has to raise a version."""
    sources = [
        (name, (status := os.stat(f"{folder}/{name}")).st_size, status.st_mtime_ns)  # noqa: PTH116
        for folder, _, names in os.walk(Path(__file__).parent.parent)
        for name in names
        if name.endswith(".py")
    ]
    return zlib.crc32(ascii((sorted(sources), sealer.rules, sealer.home)).encode())
