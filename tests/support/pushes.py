"""Pushing packs to a team server without the client, and reading all that its database holds."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

from sqlalchemy import inspect, text

from backstory._packs import format
from backstory._packs.convert import to_records
from backstory._packs.format import PackedSession, PackedTurn
from backstory._packs.writer import Label
from backstory._readers.registry import open_log
from backstory._readers.zstandard import zstd
from support.packs import unmasked_pack
from support.ways_out import ZSTD_MAGIC

SHOP = format.Repository("git.example/acme/shop", "5" * 40)
START = datetime(2026, 3, 2, 9, tzinfo=UTC)


def session_of(log):
    """Return a log's records, which are not masked."""
    return to_records(open_log(log.path, None).run)


def made_session(id, *prompts, minute=0, edits=(), reads=(), **facts):
    """Return a session in which each prompt has one reply, and the first touches these files of ~/shop."""
    at = START + timedelta(minutes=minute)
    turns = [
        PackedTurn(format.Turn("prompt", number, text=prompt, at=at), [format.Message(f"Reply {number + 1}.", at)])
        for number, prompt in enumerate(prompts or ["Tidy the cart"])
    ]
    for action, paths in ("edit", edits), ("read", reads):
        for path in paths:
            files = [format.File(action, f"~/shop/{path}")]
            turns[0].items.append(format.Call(action, action, "ok", "{}", at=at, output="", files=files))
    facts = {"agent": "codex", "working_dir": "~/shop", "started_at": at, "ended_at": at, **facts}
    return PackedSession(format.Session(id=id, **facts), turns)


def pack_of(*sessions, repository=None):
    return unmasked_pack(*sessions, label=Label(repository=repository))


def push(client, *sessions, repository=None):
    """Push sessions as they are, and return the counts that are not zero."""
    response = client.post("/api/packs", content=pack_of(*sessions, repository=repository))
    assert response.status_code == 200, response.text
    return {name: count for name, count in response.json().items() if count}


def answer(client, path, body=None, **parameters):
    """Return the JSON of a request that must succeed. With a body, it is a POST."""
    response = client.get(path, params=parameters or None) if body is None else client.post(path, json=body)
    assert response.status_code == 200, response.text
    return response.json()


def everything_stored(database):
    """Return every value of every table, decompressed, and of SQLite also its files as they lie on disk."""
    found = []
    with database.read() as connection:
        for table in inspect(connection).get_table_names():
            for row in connection.execute(text(f"SELECT * FROM {table}")):
                found += [value if isinstance(value, bytes) else str(value).encode() for value in row]
    found = [zstd.decompress(value) if value.startswith(ZSTD_MAGIC) else value for value in found]
    files = Path(database.name).parent.iterdir() if database.is_sqlite else ()
    return b"\n".join([*found, *(file.read_bytes() for file in files)])
