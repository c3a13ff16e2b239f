"""Connect to SQLite or PostgreSQL, and hide the few things in which they differ."""

import re
import sqlite3
import time
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import UTC, datetime
from pathlib import Path

from platformdirs import user_data_path
from sqlalchemy import URL, Connection, Engine, QueuePool, Table, create_engine, exc, func, make_url, select
from sqlalchemy.dialects import postgresql, sqlite

from backstory._errors import BackstoryError
from backstory._team.errors import DatabaseAway

_WAIT_SECONDS = 30  # for another writer, or for a free connection
_POOL = {"pool_size": 10, "max_overflow": 10, "pool_timeout": _WAIT_SECONDS}
# Without these, a host that has vanished would hold each request for many minutes.
_POSTGRES_DEFAULTS = {"connect_timeout": "5", "tcp_user_timeout": "15000", "keepalives_idle": "10"}
_URL_FORMS = "give sqlite:///PATH or postgresql://USER:PASSWORD@HOST/NAME, with any @ in the password written as %40"


class Database:
    """A database serves many threads. Each use is one transaction, which raises `DatabaseAway` if it cannot be had."""

    def __init__(self, url: str | Path | None = None) -> None:
        """A path is a SQLite file's. The default is one in the user's data folder."""
        url = url or user_data_path("backstory", appauthor=False) / "team.db"
        parsed = URL.create("sqlite", database=str(url)) if isinstance(url, Path) else _parse(url)
        self.is_sqlite = parsed.get_backend_name() == "sqlite"
        if self.is_sqlite:
            path = Path(parsed.database or "").expanduser().absolute()
            self.name, self._engine = str(path), _sqlite_engine(path)
        else:
            # The name is for messages, so it has neither the user nor the query, where a password can stand too.
            bare = URL.create("postgresql", host=parsed.host, port=parsed.port, database=parsed.database)
            self.name, self._engine = bare.render_as_string(), _postgres_engine(parsed)

    def read(self) -> AbstractContextManager[Connection]:
        """Begin a transaction that sees one state of the database throughout, and waits for no writer."""
        return self._transaction("BEGIN" if self.is_sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")

    def write(self) -> AbstractContextManager[Connection]:
        """Begin a transaction that is committed unless the block raises. On SQLite, it is the only one that writes."""
        return self._transaction("BEGIN IMMEDIATE" if self.is_sqlite else None)

    def drop_deleted(self) -> None:
        """Empty SQLite's write-ahead log, which still holds what was just deleted. It waits a while for readers."""
        if self.is_sqlite:
            with self._transaction(None) as connection:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").all()

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _transaction(self, first_statement: str | None) -> Iterator[Connection]:
        try:
            with self._engine.begin() as connection:
                if first_statement:
                    connection.exec_driver_sql(first_statement)
                yield connection
        except exc.TimeoutError:
            raise DatabaseAway(f"cannot use the database {self.name}: all connections are busy") from None
        except exc.DBAPIError as error:
            if not _is_away(error):
                raise
            reason = str(error.orig).partition("\n")[0]
            raise DatabaseAway(f"cannot use the database {self.name}: {reason}") from None


def lock(connection: Connection, name: str) -> None:
    """Wait for any other writer that has locked this name, and hold it until the transaction ends."""
    if connection.dialect.name == "postgresql":
        connection.execute(select(func.pg_advisory_xact_lock(zlib.crc32(name.encode()))))


def upsert(connection: Connection, table: Table) -> postgresql.Insert | sqlite.Insert:
    """Start an INSERT that can say what happens on a conflict."""
    return postgresql.insert(table) if connection.dialect.name == "postgresql" else sqlite.insert(table)


def now() -> int:
    """Return the time as the tables hold it."""
    return int(time.time())


def as_time(seconds: int | None) -> datetime | None:
    return None if seconds is None else datetime.fromtimestamp(seconds, UTC)


def _parse(url: str) -> URL:
    """Check a URL without quoting it: where it is malformed, any part of it may be the password."""
    try:
        parsed = make_url(url.strip())
    except (exc.ArgumentError, ValueError):
        raise BackstoryError(f"cannot read the database's URL; {_URL_FORMS}") from None
    if parsed.drivername == "sqlite" and not parsed.host and parsed.database not in (None, "", ":memory:"):
        return parsed
    is_postgres = parsed.drivername in ("postgres", "postgresql", "postgresql+psycopg")
    # After a stray @, the rest of a password would be taken for the host, and then looked up and named in messages.
    if is_postgres and not re.search(r"(@|\?.*=).*@", url):
        return parsed.set(drivername="postgresql+psycopg")
    raise BackstoryError(f"cannot use the database's URL; {_URL_FORMS}")


def _postgres_engine(url: URL) -> Engine:
    options = {name: value for name, value in _POSTGRES_DEFAULTS.items() if name not in url.query}
    options["client_encoding"] = "utf8"
    # A prepared search gets one plan for every word, which reads the whole table for a rare one.
    arguments = {**options, "prepare_threshold": None}
    return create_engine(url, connect_args=arguments, pool_pre_ping=True, hide_parameters=True, **_POOL)


def _sqlite_engine(path: Path) -> Engine:
    try:
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        if not path.exists():
            path.touch(0o600)  # SQLite gives the files beside it the same mode
    except OSError as error:
        raise BackstoryError(f"cannot create the database {path}: {error.strerror}") from None

    def connect() -> sqlite3.Connection:
        # With `mode=rw`, a file that has gone is an error, and no empty one takes its place.
        uri = f"{path.as_uri()}?mode=rw"
        connection = sqlite3.connect(
            uri, timeout=_WAIT_SECONDS, isolation_level=None, check_same_thread=False, uri=True
        )
        _use_write_ahead_log(connection)
        connection.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON")
        return connection

    return create_engine("sqlite://", creator=connect, poolclass=QueuePool, hide_parameters=True, **_POOL)


def _use_write_ahead_log(connection: sqlite3.Connection) -> None:
    """Switch the journal, with a wait of our own: SQLite fails at once if another process is doing the same."""
    deadline = time.monotonic() + _WAIT_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.02)


def _is_away(error: exc.DBAPIError) -> bool:
    """Tell a database that is down, full, locked, damaged or closed to us from a statement that is wrong."""
    if isinstance(error.orig, sqlite3.Error):
        name = getattr(error.orig, "sqlite_errorname", "").removeprefix("SQLITE_")
        return name.startswith(("BUSY", "LOCKED", "CANTOPEN", "IOERR", "FULL", "READONLY", "CORRUPT", "NOTADB"))
    state = getattr(error.orig, "sqlstate", None) or ""
    if state in ("25006", "42501"):  # it is a read-only standby, or our user lacks a privilege
        return True
    is_too_large = state.startswith("54")
    return error.connection_invalidated or (isinstance(error, exc.OperationalError) and not is_too_large)
