"""Read OpenCode's database. It also holds credentials, so only the tables named here are ever queried.

An upgrade to version 2 copies each session into new tables and leaves the old ones as they were. The copy drops some
of the work, so a message that is in both is taken from the old tables.
"""

from collections.abc import Iterator
from functools import partial
from heapq import merge
from operator import itemgetter
from pathlib import Path
from sqlite3 import Connection

from backstory._errors import UnreadableLog
from backstory._graph.model import Run
from backstory._readers.agent import Ref, Warn, pick_session
from backstory._readers.database import Rows, copy_rows, database, report_unknown_tables, session_version, tables_of
from backstory._readers.decoding import moment
from backstory._readers.driver import Snapshot
from backstory._readers.opencode.reader import SOURCE, family_of, read_session, sessions_in
from backstory._readers.opencode.records import Session, StoredMessage, Times
from backstory._readers.originals import Original

_SESSION_TABLES = ("session_v2", "session")  # a session's row in the first is the current one
_CONTENT_TABLES = ("message", "part", "session_message", "session_part")
_BOOKKEEPING_TABLES = ("session_context_epoch", "session_inbox", "session_input", "session_share")
_KNOWN_TABLES = (*_SESSION_TABLES, *_CONTENT_TABLES, *_BOOKKEEPING_TABLES)
_COLUMNS = "id, parent_id, title, directory, time_created, time_updated"
_TOP_LEVEL = """
    SELECT CAST(id AS TEXT), CAST(ifnull(max(time_updated), 0) AS REAL) AS updated FROM ({sessions})
    WHERE id NOT NULL AND ifnull(parent_id, '') = '' GROUP BY id ORDER BY updated DESC, id
"""
_SESSION = """
    SELECT CAST(parent_id AS TEXT), CAST(ifnull(title, '') AS TEXT), CAST(ifnull(directory, '') AS TEXT), time_created
    FROM ({sessions}) WHERE id = ?
"""
_ORDERED_DATA = "CAST(ifnull(time_created, 0) AS REAL), id, CAST(ifnull(data, '') AS BLOB)"
_OLD_MESSAGES = f"SELECT {_ORDERED_DATA} FROM message WHERE session_id = ? ORDER BY time_created, id"
_OLD_PARTS = "SELECT CAST(ifnull(data, '') AS BLOB) FROM part WHERE message_id = ? ORDER BY id"
_MESSAGES = f"SELECT {_ORDERED_DATA}, CAST(type AS TEXT) FROM session_message WHERE session_id = ? ORDER BY seq"
_PARTS = "SELECT CAST(ifnull(data, '') AS BLOB) FROM session_part WHERE message_id = ? ORDER BY ordinal"
# Rows are updated in place, and the session's own time does not follow them.
_ROW_STAMP = "(SELECT time_updated || ' ' || ifnull(title, '') FROM {table} WHERE id = ?1)"
_CONTENT_STAMP = "(SELECT count(*) || ' ' || total(time_updated % 1000000000) FROM {table} WHERE session_id = ?1)"


def are_opencodes(tables: frozenset[str]) -> bool:
    has_messages = {"message", "part"} <= tables or "session_message" in tables
    return has_messages and not tables.isdisjoint(_SESSION_TABLES)


def discover(path: Path, warn: Warn) -> Iterator[Ref]:
    with database(path) as connection:
        tables = _Tables(connection, path)
        report_unknown_tables(path, connection, _KNOWN_TABLES, warn)
        refs = [Ref(SOURCE, id, path, _seconds(updated), tables.stamp(id)) for id, updated in tables.top_level()]
    return iter(refs)


def open_session(path: Path, wanted: str | None) -> Snapshot:
    with database(path) as connection:
        tables = _Tables(connection, path)
        if wanted:
            id = wanted if tables.session(wanted) else pick_session(path, tables.ids(), wanted)
        elif sessions := tables.top_level():
            id = sessions[0][0]
        else:
            raise UnreadableLog(f"{path} holds no session")
    version = session_version(path, lambda connection: _Tables(connection, path).stamp(id))
    return Snapshot(lambda: _load(path, id), version)


def session_rows(path: Path, run: Run) -> Original:
    """Describe the rows of a session and of its subagents."""
    with database(path) as connection:
        ids = sessions_in(run, _Tables(connection, path))
    wanted = [Rows(table, "id", ids, "id") for table in _SESSION_TABLES]
    for table in _CONTENT_TABLES:
        wanted.append(Rows(table, "session_id", ids, "message_id" if table.endswith("part") else "session_id"))
    return Original(path, partial(copy_rows, path, wanted), is_shared=True)


def _seconds(updated: float) -> float:
    return at.timestamp() if (at := moment(updated)) else 0


def _load(path: Path, id: str) -> Run:
    with database(path) as connection:
        tables = _Tables(connection, path)
        if (session := tables.session(id)) is None:
            raise UnreadableLog(f"{path} no longer holds the session {id}")
        return read_session(tables, session, path.parent)


class _Tables:
    """This queries whichever of the two versions' tables a database has."""

    def __init__(self, connection: Connection, path: Path) -> None:
        self._query, self._names = connection.execute, tables_of(connection)
        if not are_opencodes(self._names):
            raise UnreadableLog(f"{path} does not have OpenCode's tables")
        session_tables = self._existing(*_SESSION_TABLES)
        content_tables = self._existing(*_CONTENT_TABLES)
        self._sessions = " UNION ALL ".join(f"SELECT {_COLUMNS} FROM {table}" for table in session_tables)
        stamps = [_ROW_STAMP.format(table=table) for table in session_tables]
        stamps += [_CONTENT_STAMP.format(table=table) for table in content_tables]
        self._stamp = f"SELECT {', '.join(stamps)}"

    def top_level(self) -> list[tuple[str, float]]:
        """Return each top-level session's id and when it was updated, the latest first."""
        return self._query(_TOP_LEVEL.format(sessions=self._sessions)).fetchall()

    def ids(self) -> list[str]:
        rows = self._query(f"SELECT DISTINCT CAST(id AS TEXT) FROM ({self._sessions}) WHERE id NOT NULL")
        return [id for (id,) in rows]

    def session(self, id: str) -> Session | None:
        if (row := self._query(_SESSION.format(sessions=self._sessions), (id,)).fetchone()) is None:
            return None
        parent, title, directory, created = row
        return Session(id, parent, title, directory, Times(created))

    def stamp(self, id: str) -> str:
        rows = (self._query(self._stamp, (member,)).fetchone() for member in family_of(id, self))
        return " ".join(str(value) for row in rows for value in row)

    def children(self, id: str) -> list[str]:
        rows = self._query(f"SELECT id FROM ({self._sessions}) WHERE parent_id = ? ORDER BY time_created, id", (id,))
        return list(dict.fromkeys(str(child) for (child,) in rows))

    def messages(self, id: str) -> list[StoredMessage]:
        old = self._query(_OLD_MESSAGES, (id,)).fetchall() if "message" in self._names else []
        # Late releases of version 1 mirror some of their messages in the new table, under other ids.
        has_new = "session_message" in self._names and ("session_v2" in self._names or not old)
        copied = {message for _, message, _ in old}
        new = [row for row in self._query(_MESSAGES, (id,)) if row[1] not in copied] if has_new else []
        return [self._message(*row[1:]) for row in merge(old, new, key=itemgetter(0))]

    def _message(self, id: str, data: bytes, type: str = "") -> StoredMessage:
        if type and "session_part" not in self._names:
            return StoredMessage(id, data, (), type)
        return StoredMessage(id, data, self._parts(_PARTS if type else _OLD_PARTS, id), type)

    def _parts(self, query: str, message: str) -> Iterator[bytes]:
        for (part,) in self._query(query, (message,)):
            yield part

    def _existing(self, *tables: str) -> list[str]:
        return [table for table in tables if table in self._names]
