"""Find conversations in the editor's `state.vscdb`. It can be huge and holds logins, so it is queried by key."""

import re
import zlib
from contextlib import suppress
from sqlite3 import Connection, OperationalError

from msgspec import Struct

from backstory._graph.model import Problems
from backstory._readers.cursor.bubbles import Composer
from backstory._readers.database import tables_of
from backstory._readers.decoding import Decoder, moment

TABLE = "cursorDiskKV"
_COMPOSER = "composerData"
_OF_A_COMPOSER = ("bubbleId", "codeBlockDiff", "messageRequestContext")  # their keys go on with its id
_UNDER = f"FROM {TABLE} WHERE key > ?1 || ':' AND key < ?1 || ';'"  # the keys with this prefix, by the index
_POINTS_BACK = re.compile(rb'"subagentSpawnTaskToolCallId": ?"[^"]')
_STILL_GROWING = 4  # of a conversation's last bubbles


class Listed(Struct):
    id: str
    modified: float
    stamp: str


class Composers:
    def __init__(self, connection: Connection, problems: Problems | None = None) -> None:
        self._connection = connection
        self._decode = Decoder(Composer, problems or Problems())

    def value(self, key: str) -> bytes:
        row = self._connection.execute(f"SELECT CAST(value AS BLOB) FROM {TABLE} WHERE key = ?", (key,)).fetchone()
        return (row and row[0]) or b""

    def keys(self, prefix: str) -> list[str]:
        rows = self._connection.execute(f"SELECT key {_UNDER}", (prefix,))
        return [key[len(prefix) + 1 :] for (key,) in rows]

    def ids(self) -> list[str]:
        return self.keys(_COMPOSER)

    def get(self, id: str) -> Composer | None:
        data = self.value(f"{_COMPOSER}:{id}")
        return self._decode(data) if data else None

    def top_level(self) -> list[Listed]:
        """List the conversations that have messages and are nobody's subagent, the latest first."""
        listed, nested = [], self._marked_as_subagents()
        for id in self.ids():
            if (composer := self.get(id)) is None:
                continue
            nested.update(composer.subagent_composer_ids)
            has_messages = composer.full_conversation_headers_only or composer.conversation
            if has_messages and not self._was_spawned(id, composer):
                at = moment(composer.last_updated_at) or moment(composer.created_at)
                listed.append(Listed(id, at.timestamp() if at else 0, self.stamp(id, composer)))
        top = [each for each in listed if each.id not in nested]
        return sorted(top, key=lambda each: -each.modified)

    def stamp(self, id: str, composer: Composer | None) -> str:
        stamps, family = [], [(id, composer)]
        known = {id}
        for member, record in family:
            stamps.append(self._own_stamp(member, record))
            if not record:
                continue
            for child in record.subagent_composer_ids:
                if child not in known:
                    known.add(child)
                    family.append((child, self.get(child)))
        return " ".join(stamps)

    def _own_stamp(self, id: str, composer: Composer | None) -> str:
        """Return a conversation's stamp. A replaced bubble gets a new row, and an updated one is among the last."""
        rows = self._connection.execute(f"SELECT count(*), total(rowid) {_UNDER}", (f"bubbleId:{id}",)).fetchone()
        checksum = zlib.crc32(self.value(f"{_COMPOSER}:{id}"))
        if composer:
            for header in composer.full_conversation_headers_only[-_STILL_GROWING:]:
                checksum = zlib.crc32(self.value(f"bubbleId:{id}:{header.bubble_id}"), checksum)
        return f"{rows[0]}:{rows[1]}:{checksum}"

    def _was_spawned(self, id: str, composer: Composer) -> bool:
        first = (self.value(f"bubbleId:{id}:{each.bubble_id}") for each in composer.full_conversation_headers_only[:1])
        return bool(composer.subagent_info) or id.startswith("task-") or any(map(_POINTS_BACK.search, first))

    def _marked_as_subagents(self) -> set[str]:
        if "composerHeaders" in tables_of(self._connection):
            with suppress(OperationalError):  # the table is new, and its columns may not last
                rows = self._connection.execute("SELECT composerId FROM composerHeaders WHERE isSubagent")
                return {id for (id,) in rows}
        return set()


class NotingComposers(Composers):
    """This notes which rows belong to the conversations that are read through it."""

    def __init__(self, connection: Connection) -> None:
        super().__init__(connection)
        self.noted: set[str] = set()

    def value(self, key: str) -> bytes:
        self.noted.add(key)  # a file's content has a key that names no conversation
        return super().value(key)

    def get(self, id: str) -> Composer | None:
        for kind in _OF_A_COMPOSER:
            self.noted.update(f"{kind}:{id}:{key}" for key in self.keys(f"{kind}:{id}"))
        return super().get(id)
