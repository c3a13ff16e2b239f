"""Pair tool calls with their results, which may come late, early or never."""

import re
from collections.abc import Sequence
from datetime import datetime

from msgspec import Raw, Struct

from backstory._graph.arguments import resolve, subject_of
from backstory._graph.body import Body, text_of
from backstory._graph.commits import announced_commits
from backstory._graph.model import Run, Steering, ToolCall, Touch, Turn
from backstory._readers.decoding import compact, content_text, parse
from backstory._readers.stored import Keep, ToText
from backstory._readers.tools import touches_of, verb_of
from backstory._terms import Status, Verb

_COMMIT_HINT = re.compile(rb"\] (?<=[0-9a-f]{7}\] )")  # opening with a literal makes the search fast


class Result(Struct, gc=False):
    output: Body | None
    status: Status = "ok"
    # What the log says was done to files, whatever the status. Without it, a call that did not fail is taken
    # to have done what its arguments say.
    touches: Sequence[Touch] | None = None
    whole_output: Body | None = None
    source: Raw | None = None  # the JSON that `output` was kept from, in which a commit is quicker to rule out
    steering: tuple[Steering, ...] = ()


def is_object(value: Raw) -> bool:
    return memoryview(value)[0] == ord("{")


def is_array(value: Raw) -> bool:
    return memoryview(value)[0] == ord("[")


def arguments_text(arguments: bytes) -> str:
    return compact(parse(arguments))


def output_text(content: bytes) -> str:
    value = parse(content)
    return value if isinstance(value, str) else content_text(value)


def kept_result(content: Raw, keep: Keep, status: Status = "ok", to_text: ToText = output_text) -> Result:
    """Return a result whose output is decoded only when it is wanted."""
    return Result(keep(content, to_text), status, None, None, content)


def may_announce_commit(output: Raw) -> bool:
    return _COMMIT_HINT.search(output) is not None


class Calls:
    """This keeps the tool calls of one session."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._calls: dict[str, ToolCall] = {}
        self._waiting: dict[str, tuple[ToolCall, object, str]] = {}  # with its arguments and its directory
        self._early: dict[str, Result] = {}
        self._renamed: dict[str, str] = {}

    def distinct(self, id: str) -> str:
        """Return an id for a call that is known to be new: some providers number calls afresh in each response."""
        if id in self._calls:
            self._renamed[id] = f"{id}-{len(self._calls) + 1}"
        return self._renamed.get(id, id)

    def waiting(self, id: str) -> ToolCall | None:
        """Return the call with this id, if it has no result yet."""
        id = self._renamed.get(id, id)
        return self._calls[id] if id in self._waiting else None

    def get(self, id: str) -> ToolCall | None:
        return self._calls.get(id)

    def begin(
        self,
        turn: Turn,
        id: str,
        name: str,
        arguments: object,
        at: datetime | None = None,
        input: Body | None = None,
        working_dir: str = "",
        verb: Verb | None = None,
    ) -> ToolCall:
        """Add a call to `turn`, unless its id is known. One without an id is given one."""
        calls = self._calls
        id = id or f"call-{len(calls) + 1}"
        if id in calls:
            return calls[id]
        verb = verb or verb_of(name)
        input = compact(arguments) if input is None else input
        call = calls[id] = ToolCall(id, name, verb, input, subject_of(verb, arguments), at)
        turn.events.append(call)
        self._waiting[id] = (call, arguments, working_dir or self._run.working_dir)
        if id in self._early:
            self.finish(id, self._early.pop(id))
        return call

    def finish(self, id: str, result: Result) -> None:
        """Give a call its result. Only the first counts."""
        id = self._renamed.get(id, id)
        if (waiting := self._waiting.pop(id, None)) is None:
            if id not in self._calls:
                result.source = result.source and result.source.copy()  # or it would pin the lines around it
                self._early.setdefault(id, result)
            return
        call, arguments, working_dir = waiting
        call.output, call.whole_output, call.status = result.output, result.whole_output, result.status
        touches, call.steering = result.touches, result.steering
        if call.verb == "execute":
            if printed := _worth_searching(result):
                call.commits = announced_commits(printed)
        elif touches is None and result.status in ("ok", "unknown"):
            touches = touches_of(call.verb, arguments)
        if touches:
            for touch in touches:
                touch.path = resolve(touch.path, working_dir)
            call.touches = tuple(touches)


def _worth_searching(result: Result) -> str:
    """Return a command's output, even one that was discarded, unless it is known to announce no commit."""
    if result.source is None:
        return text_of(result.output or "")
    if not may_announce_commit(result.source):
        return ""
    return text_of(result.output or output_text(bytes(result.source)))


def interrupt(turn: Turn) -> None:
    """Record that the person stopped this turn, and with it the calls still under way."""
    turn.interrupted = True
    for event in reversed(turn.events):
        if not isinstance(event, ToolCall) or event.status == "interrupted":
            return
        if event.status == "no_result":
            event.status = "interrupted"
