"""OpenCode's database. It also holds credentials, so only the tables named here are ever queried."""

from collections.abc import Iterator
from pathlib import Path
from sqlite3 import Connection

from backstory._errors import UnreadableLog
from backstory._graph.model import Run
from backstory._readers.agent import Ref, pick_session
from backstory._readers.database import database, session_version, tables_of
from backstory._readers.driver import Snapshot
from backstory._readers.opencode.reader import SOURCE, family_of, read_session
from backstory._readers.opencode.records import Session, StoredMessage, Times

_TOP_LEVEL = """
    SELECT CAST(id AS TEXT), CAST(ifnull(time_updated, 0) AS REAL) FROM session
    WHERE id NOT NULL AND ifnull(parent_id, '') = '' ORDER BY time_updated DESC, id
"""
_SESSION = """
    SELECT CAST(parent_id AS TEXT), CAST(ifnull(title, '') AS TEXT), CAST(ifnull(directory, '') AS TEXT), time_created
    FROM session WHERE id = ?
"""
_MESSAGES = "SELECT id, CAST(ifnull(data, '') AS BLOB) FROM message WHERE session_id = ? ORDER BY time_created, id"
_PARTS = "SELECT CAST(ifnull(data, '') AS BLOB) FROM part WHERE message_id = ? ORDER BY id"
# Rows are updated in place, and the session's own time does not follow them.
_STAMP = """
    SELECT (SELECT time_updated || ' ' || title FROM session WHERE id = ?1),
        (SELECT count(*) || ' ' || total(time_updated % 1000000000) FROM message WHERE session_id = ?1),
        (SELECT count(*) || ' ' || total(time_updated % 1000000000) FROM part WHERE session_id = ?1)
"""


def are_opencodes(tables: frozenset[str]) -> bool:
    return "session" in tables and ({"message", "part"} <= tables or "session_message" in tables)


def discover(path: Path) -> Iterator[Ref]:
    with database(path) as connection:
        if not are_opencodes(tables_of(connection)):
            raise UnreadableLog(f"{path} does not have OpenCode's tables")
        found = [
            Ref(SOURCE, id, path, updated / 1000, _stamp(connection, id))
            for id, updated in connection.execute(_TOP_LEVEL).fetchall()
        ]
    return iter(found)


def open_session(path: Path, wanted: str | None) -> Snapshot:
    with database(path) as connection:
        if wanted and connection.execute(_SESSION, (wanted,)).fetchone():
            id = wanted
        elif wanted:
            ids = connection.execute("SELECT CAST(id AS TEXT) FROM session WHERE id NOT NULL")
            id = pick_session(path, (id for (id,) in ids), wanted)
        elif latest := connection.execute(_TOP_LEVEL).fetchone():
            id = latest[0]
        else:
            raise UnreadableLog(f"{path} holds no session")
    version = session_version(path, lambda connection: _stamp(connection, id))
    return Snapshot(lambda: _load(path, id), version)


def _load(path: Path, id: str) -> Run:
    with database(path) as connection:
        if (row := connection.execute(_SESSION, (id,)).fetchone()) is None:
            raise UnreadableLog(f"{path} no longer holds the session {id}")
        parent, title, directory, created = row
        run = read_session(_Tables(connection), Session(id, parent, title, directory, Times(created)), path.parent)
        if not run.top().turns and _has_later_messages(connection, id):
            run.problems.note("this session's messages are in the table session_message, which backstory cannot read")
    return run


def _has_later_messages(connection: Connection, id: str) -> bool:
    query = "SELECT 1 FROM session_message WHERE session_id = ?"
    return "session_message" in tables_of(connection) and bool(connection.execute(query, (id,)).fetchone())


def _stamp(connection: Connection, id: str) -> str:
    family = family_of(id, _Tables(connection))
    return " ".join(str(value) for member in family for value in connection.execute(_STAMP, (member,)).fetchone())


class _Tables:
    def __init__(self, connection: Connection) -> None:
        self._query = connection.execute

    def children(self, id: str) -> list[str]:
        rows = self._query("SELECT id FROM session WHERE parent_id = ? ORDER BY time_created, id", (id,))
        return [str(child) for (child,) in rows]

    def messages(self, id: str) -> Iterator[StoredMessage]:
        for message, info in self._query(_MESSAGES, (id,)):
            yield StoredMessage(message, info, [part for (part,) in self._query(_PARTS, (message,))])
