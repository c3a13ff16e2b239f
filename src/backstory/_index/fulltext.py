"""Keep the full-text index, which has one passage for each prompt."""

import re
import sqlite3
import sys
import zlib
from datetime import datetime
from typing import NamedTuple

from msgspec import Struct, msgpack
from msgspec.structs import astuple

from backstory._index.cache import Damaged
from backstory._index.conditions import Condition
from backstory._index.extractors import Extractor, OpenedSession
from backstory._index.models import MATCH_END, MATCH_START
from backstory._transcript.ownership import Work
from backstory._transcript.shaping import given_title, utc

# Before 3.27, SQLite cannot take two accents off one letter.
TOKENIZER = f"unicode61 remove_diacritics {2 if sqlite3.sqlite_version_info >= (3, 27) else 1}"
WEIGHTS = (4, 8, 2, 1)  # of a match in the title, the prompt, the replies and the actions
SNIPPET_WORDS = 24
# The rows of a session take consecutive ids from `first`, so that they can be deleted without a scan.
_SCHEMA = f"""
CREATE VIRTUAL TABLE IF NOT EXISTS passages USING fts5(
    title, prompt, replies, actions, at UNINDEXED, checksum UNINDEXED, tokenize = '{TOKENIZER}'
);
CREATE TABLE IF NOT EXISTS indexed (
    first INTEGER PRIMARY KEY, last INTEGER, copy INTEGER UNIQUE REFERENCES copies ON DELETE CASCADE
);
CREATE TRIGGER IF NOT EXISTS unindex AFTER DELETE ON indexed BEGIN
    DELETE FROM passages WHERE rowid BETWEEN old.first AND old.last;
END;
"""
_RANKED = """
SELECT indexed.copy, passages.rowid - first + 1, passages.rowid
FROM passages
CROSS JOIN indexed ON first = (SELECT max(first) FROM indexed WHERE first <= passages.rowid)
CROSS JOIN summaries ON summaries.copy = indexed.copy
WHERE passages MATCH ? AND {condition} ORDER BY bm25(passages, ?, ?, ?, ?), active DESC, run_id, passages.rowid LIMIT ?
"""
_SNIPPET = """
SELECT snippet(passages, -1, ?, ?, '…', ?), checksum, title, prompt, replies, actions, at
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
    at: str  # when the prompt was given, if that is known


def passage_texts(work: Work) -> tuple[str, list[str], list[str]]:
    actions = [call.subject for call in work.calls if call.verb in ("execute", "read", "edit")]
    paths = [touch.path for touch in work.touches]
    steering = [said for call in work.calls for said in call.steering]
    asked = "\n".join([work.prompt.text, *(said.text for said in steering)])
    questions = [said.question for said in steering if said.question]
    return asked, questions + [message.text for message in work.messages], list(dict.fromkeys(actions + paths))


def _extract(opened: OpenedSession) -> list[Passage]:
    outline = opened.outline
    own_title = given_title(outline.run)  # any other title quotes a prompt, which is indexed already
    masked_title, texts = opened.sealer.seal((own_title, [passage_texts(work) for work in outline.prompts])).value
    passages = []
    for work, (prompt, replies, actions) in zip(outline.prompts, texts, strict=True):
        at = utc(work.prompt.at)
        columns = (masked_title if work.ordinal == 1 else "", prompt, "\n".join(replies), "\n".join(actions))
        passages.append(Passage(*map(spaced, (*columns, at.isoformat() if at else ""))))
    return passages


def spaced(text: str) -> str:
    for unwanted in (MATCH_START, MATCH_END, "\0"):
        text = text.replace(unwanted, " ")
    return text if text.isascii() else re.sub(f"[{UNSPACED}]+", lambda run: _GAP.join(["", *run[0], ""]), text)


def unspaced(snippet: str) -> str:
    return snippet.replace(_GAP, "")


def _store(connection: sqlite3.Connection, key: int, data: bytes) -> bytes:
    if passages := msgpack.decode(data, type=list[Passage]):
        (last,) = connection.execute("SELECT coalesce((SELECT last FROM indexed ORDER BY first DESC), 0)").fetchone()
        connection.execute("INSERT INTO indexed VALUES (?, ?, ?)", [last + 1, last + len(passages), key])
        connection.executemany(
            "INSERT INTO passages (rowid, checksum, title, prompt, replies, actions, at) VALUES (?, ?, ?, ?, ?, ?, ?)",
            [(row, _checksum(astuple(passage)), *astuple(passage)) for row, passage in enumerate(passages, last + 1)],
        )
    return b""


PASSAGES = Extractor("search", list[Passage], _extract, needs_bodies=False, schema=_SCHEMA, store=_store)


class Match(NamedTuple):
    copy: int  # its key in the cache
    ordinal: int
    row: int


def best_matches(connection: sqlite3.Connection, expression: str, condition: Condition, limit: int) -> list[Match]:
    values = [expression, *condition.values, *WEIGHTS, min(limit, sys.maxsize)]
    return list(map(Match._make, connection.execute(_RANKED.format(condition=condition.sql), values)))


def time_and_snippet(connection: sqlite3.Connection, match: Match, expression: str) -> tuple[datetime | None, str]:
    found = connection.execute(_SNIPPET, [MATCH_START, MATCH_END, SNIPPET_WORDS, expression, match.row]).fetchone()
    if not found or found[1] != _checksum(found[2:]):
        raise Damaged("a passage does not match its checksum")
    return datetime.fromisoformat(found[-1]) if found[-1] else None, unspaced(found[0])


def _checksum(texts: tuple[object, ...]) -> int:
    return zlib.crc32("\0".join(map(str, texts)).encode())
