"""Claude Code writes a line for each block of a response. This finds the lines of one, and counts it once."""

import re

from backstory._graph.model import ModelCall, Problems, Thread, Turn
from backstory._readers.claude.queue import Queue
from backstory._readers.claude.records import Content, Record, Usage
from backstory._readers.decoding import NO_JSON, Decoder

_SHORTEST_UNIQUE_ID = 20  # vendors' ids are random and longer; a relay's constant is a word
_ADVICE = re.compile(b"advisor_message")
_decode_iterations = Decoder(list[Usage], Problems())

Response = tuple[Thread, Turn, ModelCall]


class Responses:
    """The lines of a response share a message id, but some relays give that id to every response."""

    def __init__(self, top: Thread, queue: Queue) -> None:
        self._top, self._queue = top, queue
        self.latest: Content | None = None  # the line before, unless a user record has come since
        self._by_id: dict[str, Response] = {}
        self._reused: set[str] = set()
        self._by_thread: dict[int, Response] = {}  # each thread's latest response whose id is reused
        self._prompted: Turn | None = None
        self._advice: dict[str, ModelCall] = {}

    def prompted(self, turn: Turn) -> None:
        """Note a prompt that has a user record, and so was not typed in the middle of a response."""
        self._prompted = turn

    def turn_of(self, thread: Thread, record: Record, message: Content) -> Turn | None:
        """Count a line, and return the turn in which its response began, or None for a copy from another thread."""
        latest, self.latest = self.latest, message
        if (response := self._by_id.get(message.id)) is None:
            return self._begin(thread, record, message)
        usage = message.usage
        if self._reused and message.id in self._reused:
            response = self._by_thread.get(id(thread), response)
        owner, turn, call = response
        if owner is thread and latest is not None and latest.id == message.id:
            if usage == latest.usage:
                return turn
        elif self._is_another(thread, message, response):
            self._note_reuse(message.id, response)
            return self._begin(thread, record, message)
        if owner is not thread:
            return None  # a side conversation opens with its parent's history
        if usage is not None and usage.output_tokens >= call.output_tokens:
            self._count(turn, call, usage)
        return turn

    def _is_another(self, thread: Thread, message: Content, earlier: Response) -> bool:
        """Tell whether a line is of a new response. Results may lie between the lines of one, so they prove nothing."""
        owner, turn, call = earlier
        before = call.input_tokens + call.cache_read_tokens + call.cache_write_tokens
        now = _context(message.usage)
        if before and now and before != now:
            return True
        if len(message.id) >= _SHORTEST_UNIQUE_ID and message.id not in self._reused:
            return False
        if owner is not thread:
            return message.id in self._reused
        growth = message.usage.output_tokens - call.output_tokens if message.usage else 0
        is_after_prompt = thread.turn is self._prompted and turn is not self._prompted
        return not before or (growth <= 0 and is_after_prompt) or (growth < 0 and message.id in self._reused)

    def _note_reuse(self, message_id: str, first: Response) -> None:
        if message_id not in self._reused:
            self._reused.add(message_id)
            owner, _, call = first
            self._by_thread[id(owner)] = first
            if call.id == message_id:  # other sessions have it too
                call.id = f"{message_id}:{call.started_at}"

    def _begin(self, thread: Thread, record: Record, message: Content) -> Turn:
        if self._queue.awaits_answer and thread is self._top:
            self._queue.answered()
        name, turn = message.id, thread.turns[-1] if thread.turns else thread.turn  # the property is slower
        call = ModelCall(model=message.model, started_at=record.timestamp, id=name)
        turn.usage.append(call)
        if name:
            self._by_id[name] = (thread, turn, call)
            if len(name) < _SHORTEST_UNIQUE_ID or name in self._reused:
                self._by_thread[id(thread)] = (thread, turn, call)
                call.id = f"{name}:{record.uuid or record.timestamp}"  # a fork's copy keeps both
        if message.usage is not None:
            self._count(turn, call, message.usage)
        return turn

    def _count(self, turn: Turn, call: ModelCall, usage: Usage) -> None:
        call.input_tokens, call.output_tokens = usage.input_tokens, usage.output_tokens
        call.cache_read_tokens = usage.cache_read_input_tokens or 0
        call.cache_write_tokens = usage.cache_creation_input_tokens or 0
        if usage.cache_creation:
            call.cache_write_1h_tokens = min(usage.cache_creation.ephemeral_1h_input_tokens, call.cache_write_tokens)
        if usage.speed and usage.speed != "standard":
            call.speed = usage.speed
        if usage.service_tier and usage.service_tier != "standard":
            call.service_tier = usage.service_tier
        if usage.server_tool_use:
            call.web_searches = usage.server_tool_use.web_search_requests
        if usage.iterations is not NO_JSON and _ADVICE.search(usage.iterations):
            self._count_advice(turn, call, _decode_iterations(usage.iterations) or [])

    def _count_advice(self, turn: Turn, call: ModelCall, iterations: list[Usage]) -> None:
        for number, usage in enumerate(usage for usage in iterations if usage.type == "advisor_message"):
            id = f"{call.id or len(self._advice)}:advisor{number}"
            if id not in self._advice:
                self._advice[id] = ModelCall(id=call.id and id, model=usage.model or "", started_at=call.started_at)
                turn.usage.append(self._advice[id])
            self._count(turn, self._advice[id], usage)


def _context(usage: Usage | None) -> int:
    """Return the size of a request, which all lines of its response repeat and the next request exceeds."""
    if usage is None:
        return 0
    return usage.input_tokens + (usage.cache_read_input_tokens or 0) + (usage.cache_creation_input_tokens or 0)
