"""Find where the copy of a parent's history, which may open a fork or a subagent, gives way to its own work."""

import re
from collections.abc import Callable, Container
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

import msgspec

from backstory._errors import UnreadableLog
from backstory._readers.codex.records import Payload, Record
from backstory._readers.files import MIB, opened
from backstory._readers.probe import first_record

TURN_OPENINGS = ("task_started", "turn_started")
_UUID7 = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}(?=-7)")
_TURN_ID = re.compile(rb'"turn_id": ?"([^"\\]{1,200})"')
_PAUSE = timedelta(milliseconds=250)  # a copy is written in one go

# The ids of a thread's turns, or None if its rollout is nowhere to be found.
TurnsOf = Callable[[str], Container[str] | None]


class Opening:
    """An opening is the records after a header, until one is known to be the thread's own."""

    def __init__(self, id: str, origin: str, first_own: int | None, header: Record, turns_of: TurnsOf) -> None:
        self.origin = origin  # the thread that a copy would be of
        self.is_over = False
        self._id, self._first_own, self._turns_of = id, first_own, turns_of
        self._latest = header.timestamp
        self._announced = False  # by the parent's own header
        self._in_copied_turn = False
        self._after_response = False
        # The records of a prompt at the very end of the copy, which may precede the start of its own turn.
        self.loose_prompt: list[Record] = []

    def is_copy(self, record: Record, payload: Payload) -> bool:
        if self._first_own is not None and record.ordinal is not None:
            self.is_over = record.ordinal >= self._first_own
            return not self.is_over
        if record.type == "session_meta" and payload.id and payload.id != self._id:
            self.origin, self._announced = self.origin or payload.id, True
        elif not self.origin:
            self.is_over = True
        elif payload.turn_id and (record.type == "turn_context" or payload.type in TURN_OPENINGS):
            inherited = self._is_inherited(payload.turn_id)
            self._in_copied_turn = bool(inherited)
            self.is_over = (not self._announced or self._follows_pause(record)) if inherited is None else not inherited
        elif self._announced and not self._in_copied_turn:
            self.is_over = self._follows_pause(record)
        if record.timestamp and (self._latest is None or record.timestamp > self._latest):
            self._latest = record.timestamp
        if self.is_over or not (self._announced or self._in_copied_turn):
            return False
        self._watch_for_prompt(record, payload)
        return True

    def _watch_for_prompt(self, record: Record, payload: Payload) -> None:
        if payload.role != "user" and (payload.item or payload).type not in ("user_message", "UserMessage"):
            self.loose_prompt.clear()
            self._after_response = payload.type in ("token_count", "task_complete", "turn_aborted")
        elif self._after_response:
            self.loose_prompt.append(record)

    def _is_inherited(self, turn: str) -> bool | None:
        """Tell whether a turn is the parent's, by its rollout or by the time in a UUID. None if neither tells."""
        began, born = _UUID7.match(turn), _UUID7.match(self._id)
        older = began[0] < born[0] if began and born else None
        if older and self._announced:
            return True
        parents = self._turns_of(self.origin)
        return older if parents is None else turn in parents

    def _follows_pause(self, record: Record) -> bool:
        """Tell whether time passed before a record, which is the last resort for finding the end of a copy."""
        return not record.timestamp or not self._latest or record.timestamp - self._latest > _PAUSE


def turns_in(path: Path) -> set[str]:
    """Return the ids of the turns in a rollout that is not part of the session being read."""
    turns: set[bytes] = set()
    with suppress(UnreadableLog), opened(path) as file:
        while piece := file.read(MIB):
            turns.update(_TURN_ID.findall(piece + file.readline(MIB)))
    return {turn.decode(errors="replace") for turn in turns}


def write_turn_ids(rollout: Path, target: Path) -> None:
    """Write a rollout's header and the ids of its turns, which is all that a fork of it needs in order to be read."""
    records = [first_record(rollout), *({"turn_id": turn} for turn in sorted(turns_in(rollout)))]
    target.write_bytes(msgspec.json.Encoder().encode_lines(records))
