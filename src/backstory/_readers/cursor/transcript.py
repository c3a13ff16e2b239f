"""Read Cursor's agent transcripts: prompts, replies and calls, with no ids, results or usage."""

import re
from functools import partial
from pathlib import Path
from typing import Any

from msgspec import Struct

from backstory._errors import UnreadableLog
from backstory._graph.model import Run
from backstory._readers.calls import Result
from backstory._readers.cursor import layout
from backstory._readers.cursor.conversation import Conversation, Session, unpacked
from backstory._readers.cursor.plain import read_plain
from backstory._readers.decoding import moment
from backstory._readers.driver import Feed, LineLog, LineReader, Log, Snapshot
from backstory._readers.files import modified_at, read_document, stamp
from backstory._readers.probe import probe
from backstory._readers.stored import Keep
from backstory._readers.subagents import note_unreadable

PLAIN_OPENING = re.compile(rb"user:[ \t\r]*\n")
_ABORT = re.compile(r"(?i)abort|cancel|interrupt")


class _Block(Struct, gc=False):
    type: str = ""
    text: str = ""
    name: str = ""
    input: Any = None


class _Content(Struct, gc=False):
    content: str | list[_Block] = ""


class _Record(Struct, gc=False):
    role: str = ""
    message: _Content | None = None
    type: str = ""
    status: str = ""
    error: Any = None


def open_transcript(path: Path) -> Log:
    if PLAIN_OPENING.match(probe(path, 1).head):
        return Snapshot(lambda: _load_plain(path), lambda: stamp(path, *layout.subagent_logs(path, ".txt")))
    return LineLog(path, _LinesReader)


def _load_plain(path: Path) -> Run:
    session = _session(path, Run())
    read_plain(read_document(path).decode("utf-8", "replace"), session.top())
    for log in layout.subagent_logs(path, ".txt"):
        try:
            read_plain(read_document(log).decode("utf-8", "replace"), session.subagent(log.stem))
        except UnreadableLog as error:
            note_unreadable(session.run, error)
    _date(path, session.run)
    return session.run


def _session(path: Path, run: Run) -> Session:
    run.parent_id = layout.parent_id(path)
    return Session(run, path.stem, layout.project_slug(path))


def _date(path: Path, run: Run) -> None:
    """Date the run by its prompts' times, or by its file's if they have none."""
    times = [turn.at for turn in run.top().turns if turn.at]
    fallback = moment(modified_at(path))
    run.started_at, run.ended_at = min(times, default=fallback), max(times, default=fallback)


class _LinesReader(LineReader[_Record]):
    shape = _Record

    def __init__(self, path: Path, run: Run) -> None:
        super().__init__(path, run)
        self._session = _session(path, run)

    def companions(self) -> list[Path]:
        return layout.subagent_logs(self.path, ".jsonl")

    def feed_for(self, path: Path) -> Feed[_Record]:
        return partial(self._feed, self._session.top() if path == self.path else self._session.subagent(path.stem))

    def settle(self) -> None:
        _date(self.path, self.run)

    def _feed(self, conversation: Conversation, record: _Record, _: Keep) -> None:
        if record.role in ("user", "assistant") and record.message:
            content = record.message.content
            blocks = [_Block("text", content)] if isinstance(content, str) else content
            if record.role == "user":
                conversation.wrapped_input("\n".join(block.text for block in blocks if block.type == "text"))
            else:
                self._response(conversation, blocks)
        elif record.type != "turn_ended":
            self.run.problems.unknown += 1
        elif record.status != "success" and _ABORT.search(f"{record.status} {record.error}"):
            conversation.thread.turn.interrupted = True

    def _response(self, conversation: Conversation, blocks: list[_Block]) -> None:
        conversation.next_response()
        for block in blocks:
            if block.type == "text":
                conversation.say(block.text)
            elif block.type == "tool_use":
                call = conversation.call("", block.name, unpacked(block.input))
                conversation.finish(call.id, Result(None, "unknown"))
