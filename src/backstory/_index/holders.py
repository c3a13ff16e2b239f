"""Find sessions by the keys that an extractor drew from them, such as the hashes of the lines that they wrote."""

import json
import sqlite3
from collections.abc import Callable, Iterable
from functools import partial
from typing import TypeVar

from msgspec import msgpack

from backstory._index.conditions import Condition
from backstory._index.extractors import Extractor, OpenedSession

T = TypeVar("T")

_SCHEMA = """
CREATE TABLE IF NOT EXISTS holders (
    copy INTEGER REFERENCES copies ON DELETE CASCADE, key INTEGER, PRIMARY KEY (copy, key)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS holders_by_key ON holders (key);
"""


def keyed_extractor(
    name: str, shape: type[T], extract: Callable[[OpenedSession], T], keys_of: Callable[[T], Iterable[int]]
) -> Extractor[T]:
    """Make an extractor whose sessions a `Lookup` can find by the keys of their results."""
    return Extractor(name, shape, extract, schema=_SCHEMA, store=partial(_store, shape, keys_of))


def held(connection: sqlite3.Connection, keys: Iterable[int], condition: Condition, by_more_than: int) -> set[int]:
    """Return the keys that more than so many sessions hold. Counting stops there."""
    query = f"""
        SELECT sought.value FROM json_each(?) AS sought WHERE (
            SELECT 1 FROM holders CROSS JOIN summaries USING (copy)
            WHERE holders.key = sought.value AND {condition.sql} LIMIT 1 OFFSET ?
        )"""
    return {key for (key,) in connection.execute(query, [_listed(keys), *condition.values, by_more_than])}


def copies_holding(connection: sqlite3.Connection, keys: Iterable[int]) -> set[int]:
    query = "SELECT DISTINCT copy FROM json_each(?) AS sought CROSS JOIN holders ON holders.key = sought.value"
    return {copy for (copy,) in connection.execute(query, [_listed(keys)])}


def _store(
    shape: type[T], keys_of: Callable[[T], Iterable[int]], connection: sqlite3.Connection, copy: int, data: bytes
) -> bytes:
    keys = keys_of(msgpack.decode(data, type=shape))
    connection.execute("INSERT OR IGNORE INTO holders SELECT ?, value FROM json_each(?)", [copy, _listed(keys)])
    return data


def _listed(keys: Iterable[int]) -> str:
    return json.dumps(sorted(keys))  # in order, neighbours share a page of the table
