"""The full-text index: one passage for each prompt."""

import re
import sqlite3
import zlib
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import astuple

from backstory._index.cache import Damaged
from backstory._index.extractors import Extractor, OpenedSession
from backstory._index.models import MATCH_END, MATCH_START
from backstory._transcript.ownership import Work
from backstory._transcript.shaping import given_title

# The rows of a session take consecutive ids from `first`, so that they can be deleted without a scan.
_SCHEMA = """
BEGIN;
CREATE VIRTUAL TABLE IF NOT EXISTS passages USING fts5(
    title, prompt, replies, actions, checksum UNINDEXED, tokenize = 'unicode61 remove_diacritics 2'
);
CREATE TABLE IF NOT EXISTS indexed (first INTEGER PRIMARY KEY, last INTEGER, session INTEGER UNIQUE);
COMMIT;
"""
_RANKED = """
SELECT session, passages.rowid, passages.rowid - first + 1
FROM passages JOIN indexed ON first = (SELECT max(first) FROM indexed WHERE first <= passages.rowid)
WHERE passages MATCH ? ORDER BY bm25(passages, 4, 8, 2, 1), passages.rowid
"""
_SNIPPET = """
SELECT snippet(passages, -1, ?, ?, '…', 24), checksum, title, prompt, replies, actions
FROM passages WHERE passages MATCH ? AND rowid = ?
"""

# Scripts without spaces between words. Each character is made a token, and a word is sought as a phrase.
UNSPACED = "\u0e01-\u0e30\u3005\u3041-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003134f"
_GAP = "\u200b"


class Passage(Struct, array_like=True):
    title: str
    prompt: str
    replies: str
    actions: str  # commands and file paths


def passage_texts(work: Work) -> tuple[str, list[str], list[str]]:
    actions = [call.subject for call in work.calls if call.verb in ("execute", "read", "edit")]
    paths = [touch.path for touch in work.touches]
    return work.prompt.text, [message.text for message in work.messages], list(dict.fromkeys(actions + paths))


def _extract(reading: OpenedSession) -> list[Passage]:
    outline = reading.outline
    own_title = given_title(outline.run)  # any other title quotes a prompt, which is indexed already
    masked_title, texts = reading.sealer.seal((own_title, [passage_texts(work) for work in outline.prompts])).value
    return [
        Passage(*map(spaced, ("" if number else masked_title, prompt, "\n".join(replies), "\n".join(actions))))
        for number, (prompt, replies, actions) in enumerate(texts)
    ]


PASSAGES = Extractor("search", list[Passage], _extract, needs_bodies=False)


def spaced(text: str) -> str:
    for unwanted in (MATCH_START, MATCH_END, "\0"):
        text = text.replace(unwanted, " ")
    return text if text.isascii() else re.sub(f"[{UNSPACED}]+", lambda run: _GAP.join(["", *run[0], ""]), text)


def create(connection: sqlite3.Connection) -> None:
    connection.executescript(_SCHEMA)


def add(connection: sqlite3.Connection, session: int, passages: list[Passage]) -> None:
    remove(connection, session)
    if passages:
        (first,) = connection.execute(
            "SELECT coalesce((SELECT last FROM indexed ORDER BY first DESC), 0) + 1"
        ).fetchone()
        connection.execute("INSERT INTO indexed VALUES (?, ?, ?)", [first, first + len(passages) - 1, session])
        connection.executemany(
            "INSERT INTO passages (rowid, checksum, title, prompt, replies, actions) VALUES (?, ?, ?, ?, ?, ?)",
            [(row, _checksum(astuple(passage)), *astuple(passage)) for row, passage in enumerate(passages, first)],
        )


def remove(connection: sqlite3.Connection, session: int) -> None:
    for span in connection.execute("SELECT first, last FROM indexed WHERE session = ?", [session]).fetchall():
        connection.execute("DELETE FROM passages WHERE rowid BETWEEN ? AND ?", span)
    connection.execute("DELETE FROM indexed WHERE session = ?", [session])


def ranked(connection: sqlite3.Connection, expression: str) -> Iterator[tuple[int, int, int]]:
    """The session, the row and the ordinal of each match, the best first."""
    return connection.execute(_RANKED, [expression])


def snippet(connection: sqlite3.Connection, expression: str, row: int) -> str:
    found = connection.execute(_SNIPPET, [MATCH_START, MATCH_END, expression, row]).fetchone()
    if not found or found[1] != _checksum(found[2:]):
        raise Damaged("a passage does not match its checksum")
    return str(found[0]).replace(_GAP, "")


def _checksum(texts: tuple[object, ...]) -> int:
    return zlib.crc32("\0".join(map(str, texts)).encode())
