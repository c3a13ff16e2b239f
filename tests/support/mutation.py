"""Damage that keeps the shape of a log or a request, so that it reaches the code behind the decoder."""

import json
import sqlite3
from contextlib import closing, suppress

ODD_VALUES = [None, True, -1, 1.5, 10**30, "", "text", "{", "\ud800", "../\0", [], [None], [[]], {}, {"text": {}}]


def mutated(value, chance, rate=0.03):
    """With some fields dropped, and some given another type, in JSON within strings too."""
    if isinstance(value, str | bytes):
        with suppress(ValueError):
            return json.dumps(mutated(json.loads(value), chance, rate))
    if chance.random() < rate:
        return chance.choice(ODD_VALUES)
    if isinstance(value, dict):
        return {key: mutated(inner, chance, rate) for key, inner in value.items() if chance.random() > rate}
    if isinstance(value, list):
        return [mutated(inner, chance, rate) for inner in value]
    return value


def mutate_database(path, chance):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("PRAGMA synchronous = OFF")
        for (table,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
            rows = connection.execute(f"SELECT * FROM {table}").fetchall()
            connection.execute(f"DELETE FROM {table}")
            for row in rows:
                cells = [mutated(cell, chance) for cell in row]
                cells = [ascii(cell).encode() if cell in ODD_VALUES[4:] else cell for cell in cells]
                connection.execute(f"REPLACE INTO {table} VALUES ({', '.join('?' * len(row))})", cells)


def mutate(path, chance):
    if path.suffix in (".db", ".vscdb"):
        mutate_database(path, chance)
    elif path.suffix == ".json":
        path.write_text(json.dumps(mutated(json.loads(path.read_bytes()), chance), indent=1))
    else:
        lines = [mutated(line, chance) for line in path.read_text("utf-8").split("\n")]
        path.write_text("\n".join(map(str, lines)), "utf-8", "replace")
