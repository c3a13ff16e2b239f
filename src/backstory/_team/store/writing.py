"""Write the rows of prepared sessions, in a transaction that has locked the store.

Other writers wait meanwhile, so each table takes the rows of all the sessions in one statement.
"""

from collections.abc import Iterable

from msgspec.structs import asdict
from sqlalchemy import Connection, Table, bindparam

from backstory._team.store import search
from backstory._team.store.prepared import Prepared, extract_version
from backstory._team.store.tables import extracts, filter_keys, passages, receipts, repositories, sessions, turns

Row = dict[str, object]


def add_sessions(connection: Connection, member_id: int, new: list[Prepared], derived_by: str) -> list[int]:
    """Add sessions, and return the ids of their rows."""
    rows = [{"member_id": member_id, "derived_by": derived_by, **prepared.columns} for prepared in new]
    ids = _insert_numbered(connection, sessions, rows)
    _add_parts(connection, dict(zip(ids, new, strict=True)), derived_by)
    return ids


def replace_sessions(connection: Connection, by_id: dict[int, Prepared], derived_by: str) -> None:
    for id, prepared in by_id.items():
        connection.execute(sessions.update().where(sessions.c.id == id), {"derived_by": derived_by, **prepared.columns})
    for table in turns, repositories, filter_keys, passages, extracts:
        _delete(connection, table, by_id)
    _add_parts(connection, by_id, derived_by)


def replace_receipts(connection: Connection, by_id: dict[int, set[str]]) -> None:
    _delete(connection, receipts, by_id)
    _insert(connection, receipts, [{"session_id": id, "digest": digest} for id in by_id for digest in by_id[id]])


def _add_parts(connection: Connection, by_id: dict[int, Prepared], derived_by: str) -> None:
    rows: dict[Table, list[Row]] = {turns: [], repositories: [], filter_keys: [], passages: [], extracts: []}
    for id, prepared in by_id.items():
        own = {"session_id": id}
        rows[turns] += [{**own, "ordinal": ordinal, "data": data} for ordinal, data in prepared.turns.items()]
        rows[repositories] += [{**own, **asdict(repository)} for repository in prepared.repositories]
        rows[filter_keys] += [{**own, "key": key} for key in prepared.filter_keys]
        rows[passages] += [{**own, "ordinal": n, "data": each.data} for n, each in enumerate(prepared.passages, 1)]
        versioned = {**own, "version": extract_version(prepared.version, derived_by)}
        rows[extracts] += [{**versioned, "extractor": name, "data": data} for name, data in prepared.extracts.items()]
    passage_ids = _insert_numbered(connection, passages, rows.pop(passages))
    words = (passage.words for prepared in by_id.values() for passage in prepared.passages)
    if passage_ids:
        search.add_words(connection, dict(zip(passage_ids, words, strict=True)))
    for table, table_rows in rows.items():
        _insert(connection, table, table_rows)


def _insert(connection: Connection, table: Table, rows: list[Row]) -> None:
    if rows:
        connection.execute(table.insert(), rows)


def _insert_numbered(connection: Connection, table: Table, rows: list[Row]) -> list[int]:
    if connection.dialect.name == "sqlite":  # which has RETURNING only from 3.35 on, and then in no fixed order
        return [connection.execute(table.insert(), row).lastrowid for row in rows]
    insert = table.insert().returning(table.c.id, sort_by_parameter_order=True)
    return list(connection.scalars(insert, rows)) if rows else []


def _delete(connection: Connection, table: Table, ids: Iterable[int]) -> None:
    if rows := [{"owner": id} for id in ids]:
        connection.execute(table.delete().where(table.c.session_id == bindparam("owner")), rows)
