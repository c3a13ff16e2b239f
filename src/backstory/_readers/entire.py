"""Read the compact transcript in which Entire saves any agent's session, with each result beside its call."""

from pathlib import Path
from typing import Any

from msgspec import Struct

from backstory._graph.model import Input, Message, ModelCall, Run, Turn
from backstory._readers.calls import Calls, Result
from backstory._readers.decoding import Count, Time, content_text
from backstory._readers.driver import Feed, LineLog, LineReader, Log
from backstory._readers.registry import BUILT_IN, ENTIRE
from backstory._readers.stored import Keep
from backstory._readers.wrappers import typed_kind
from backstory._terms import Status

_STATUSES: dict[str, Status] = {"success": "ok", "error": "error"}


class _Outcome(Struct, gc=False):
    output: Any = ""
    status: str = ""


class _Block(Struct, gc=False):
    type: str = "text"  # a user's text has none
    text: str = ""
    id: str = ""
    name: str = ""
    input: Any = None
    result: _Outcome | None = None


class _Record(Struct, gc=False):
    agent: str = ""
    type: str = ""
    id: str = ""
    ts: Time | None = None
    content: str | list[_Block] = ""
    input_tokens: Count = 0
    output_tokens: Count = 0


def open_compact(path: Path) -> Log:
    return LineLog(path, _CompactReader)


class _CompactReader(LineReader[_Record]):
    shape = _Record

    def __init__(self, path: Path, run: Run) -> None:
        super().__init__(path, run)
        run.source, run.id = ENTIRE.source, path.stem
        self._top, self._calls = run.top(), Calls(run)
        self._seen: set[tuple[object, ...]] = set()

    def feed_for(self, path: Path) -> Feed[_Record]:
        return self._feed

    def _feed(self, record: _Record, _: Keep) -> None:
        run, at = self.run, record.ts
        blocks = [_Block(text=record.content)] if isinstance(record.content, str) else record.content
        if at or record.id:  # one checkpoint's part may repeat the last line of the one before
            identity = (record.type, record.id, at, hash(tuple((block.text, block.id) for block in blocks)))
            if identity in self._seen:
                return
            self._seen.add(identity)
        run.saw(at)
        if run.source == ENTIRE.source:
            maker = record.agent.partition("-")[0]
            run.source = next((each.source for each in BUILT_IN if each.source.split("_")[0] == maker), run.source)
        if record.type == "user":
            typed = "\n".join(block.text for block in blocks if block.type == "text").strip()
            self._top.begin(typed_kind(typed) if typed else Input.SYSTEM, typed, at)
        elif record.type == "assistant":
            self._response(self._top.turn, record, blocks)
        else:
            run.problems.unknown += 1

    def _response(self, turn: Turn, record: _Record, blocks: list[_Block]) -> None:
        if record.input_tokens or record.output_tokens:
            tokens = ModelCall(input_tokens=record.input_tokens, output_tokens=record.output_tokens)
            tokens.id, tokens.started_at = record.id, record.ts
            turn.usage.append(tokens)
        for block in blocks:
            if block.type == "text":
                turn.events.append(Message(block.text, record.ts))
            elif block.type == "tool_use":
                call = self._calls.begin(turn, block.id, block.name, block.input, record.ts)
                if result := block.result:
                    status = _STATUSES.get(result.status, "unknown")
                    self._calls.finish(call.id, Result(content_text(result.output), status))
