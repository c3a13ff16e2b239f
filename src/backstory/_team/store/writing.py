"""Writes the rows of a prepared session, in a transaction that has locked the store."""

from sqlalchemy import Connection, Table, select

from backstory._sources.source import SessionKey
from backstory._team.store import search
from backstory._team.store.prepared import Prepared
from backstory._team.store.tables import extracts, filter_keys, passages, repositories, sessions, turns


def add_session(connection: Connection, member_id: int, key: SessionKey, prepared: Prepared, edition: str) -> int:
    """Add a session, and return the id of its row."""
    values = {"member_id": member_id, "agent": key.agent, "run_id": key.run_id, "edition": edition, **prepared.columns}
    id: int = connection.execute(sessions.insert().returning(sessions.c.id), values).scalar_one()
    _add_parts(connection, id, prepared)
    return id


def replace_session(connection: Connection, id: int, prepared: Prepared, edition: str) -> None:
    connection.execute(sessions.update().where(sessions.c.id == id), {"edition": edition, **prepared.columns})
    for table in turns, repositories, filter_keys, passages, extracts:
        connection.execute(table.delete().where(table.c.session_id == id))
    _add_parts(connection, id, prepared)


def _add_parts(connection: Connection, id: int, prepared: Prepared) -> None:
    rows_by_table: dict[Table, list[dict[str, object]]] = {
        turns: [{"ordinal": ordinal, "data": data} for ordinal, data in prepared.turns.items()],
        repositories: [{"remote": r.remote, "root_commit": r.root_commit} for r in prepared.repositories],
        filter_keys: [{"key": key} for key in prepared.filter_keys],
        passages: [{"ordinal": n, "data": passage.data} for n, passage in enumerate(prepared.passages, 1)],
    }
    for table, rows in rows_by_table.items():
        if rows:
            connection.execute(table.insert().values(session_id=id), rows)
    if prepared.passages:
        ids = connection.scalars(select(passages.c.id).where(passages.c.session_id == id).order_by(passages.c.ordinal))
        search.add_words(connection, {id: passage.words for id, passage in zip(ids, prepared.passages, strict=True)})
