"""Read Gemini CLI's records into the graph. A message is written again, under the same id, each time it grows."""

import re
from functools import partial
from hashlib import sha256
from pathlib import Path

from msgspec import Struct

from backstory._graph.model import Input, Message, ModelCall, Run, Thread, Turn
from backstory._readers.calls import Calls, arguments_text, interrupt
from backstory._readers.decoding import NO_JSON, Decoder, parse
from backstory._readers.driver import Feed, LineReader
from backstory._readers.gemini import dialogs, layout
from backstory._readers.gemini.records import Call, Record, Tokens, parts_of, text_in
from backstory._readers.gemini.results import ENDINGS, read_result
from backstory._readers.stored import Keep, pack
from backstory._readers.subagents import Tasks, note_missing
from backstory._readers.tools import file_argument, folder_above
from backstory._readers.wrappers import Wrappers, opens_with, typed_kind

_WRAPPERS = Wrappers("session_context", "hook_context", "state_snapshot", "loaded_context")
_ATTACHMENTS = "--- Content from referenced files ---"
_SHORTCUT = "I ran the following shell command:"
_HARNESS_OPENINGS = (
    "This is the Gemini CLI. We are setting up",
    "Here is the user's editor context",
    "Here is a summary of changes in the user's editor context",
    "System: Please continue.",
    "System: Potential loop detected.",
    "[Function Response:",
)
_CANNED_REPLIES = ("Got it. Thanks for the context!", "Got it. Thanks for the additional context!")
_STATED_DIRECTORY = re.compile(r"(?:Workspace Directories:\*\*\s+- |currently working in the directory: )(.+)")


class _Response(Struct):
    turn: Turn
    message: Message | None = None
    usage: ModelCall | None = None


class _Chat(Struct):
    """A chat holds what one log has said so far."""

    thread: Thread
    calls: Calls
    inputs: set[str] = set()
    responses: dict[str, _Response] = {}
    texts: set[int] = set()


class GeminiReader(LineReader[Record]):
    shape = Record

    def __init__(self, path: Path, run: Run) -> None:
        super().__init__(path, run)
        header = layout.header(path)
        run.source, run.id, run.working_dir = layout.SOURCE, header.id, layout.project_root(path)
        run.parent_id = layout.parent_id(path) if header.is_subagent else ""
        self._top = _Chat(run.top(), Calls(run))
        self._tasks = Tasks(run)
        self._decode = Decoder(Record, run.problems)
        self._saved_outputs = layout.saved_outputs(path, run.id)
        self._named: set[str] = set()
        self._project_hash = ""

    def companions(self) -> list[Path]:
        return layout.subagent_logs(self.path, self.run.id)

    def feed_for(self, path: Path) -> Feed[Record]:
        chat = self._top if path == self.path else _Chat(self.run.subagent(path.stem), Calls(self.run))
        return partial(self._feed, chat)

    def settle(self) -> None:
        note_missing(self.run, len(self._named - self.run.subagents.keys()))

    def _feed(self, chat: _Chat, record: Record, keep: Keep) -> None:
        if record.type:
            self._message(chat, record, keep)
        elif record.set or record.session_id or record.messages:
            self._header(chat, record.set or record, restated=record.set is not None)
        elif record.rewind_to is None and record.patch == NO_JSON:  # what was rewound or patched away still happened
            self.run.problems.unknown += 1

    def _header(self, chat: _Chat, header: Record, restated: bool) -> None:
        self.run.saw(header.start_time)
        if chat is self._top:
            self.run.agent_title = header.summary or self.run.agent_title
            self._project_hash = header.project_hash or self._project_hash
        messages = [message for raw in header.messages if (message := self._decode(raw))]
        self.run.problems.skipped += len(header.messages) - len(messages)
        for message in [message for message in messages if not (restated and _is_copy(chat, message))]:
            self._message(chat, message, pack)

    def _message(self, chat: _Chat, record: Record, keep: Keep) -> None:
        self.run.saw(record.timestamp)
        text = text_in(record.content)
        chat.texts.add(hash(text))
        if record.type == "gemini":
            self._response(chat, record, text, keep)
        elif record.type not in ("user", "info", "warning", "error"):
            self.run.problems.unknown += 1
        elif not record.id or record.id not in chat.inputs:
            chat.inputs.add(record.id)
            if record.type == "user":
                self._input(chat, record, text)
            elif text.startswith(("Request cancelled", "User cancelled")):
                interrupt(chat.thread.turn)

    def _input(self, chat: _Chat, record: Record, text: str) -> None:
        thread, at = chat.thread, record.timestamp
        if any(part.function_response != NO_JSON for part in parts_of(record.content)):
            return
        typed = _WRAPPERS.strip((text_in(record.display_content) or text).partition(_ATTACHMENTS)[0])
        if opens_with(typed, _HARNESS_OPENINGS) or (text.strip() and not typed):
            if not self.run.working_dir and (stated := _STATED_DIRECTORY.search(text)):
                self.run.working_dir = stated[1].strip()
        elif chat is not self._top:
            if not thread.turns:
                self._tasks.given(thread, typed)
                thread.begin(Input.SYSTEM, typed, at)
        elif typed.startswith(_SHORTCUT):
            thread.begin(Input.OTHER, "", at)
        else:
            thread.begin(Input.SYSTEM if self.run.parent_id and thread.turns else typed_kind(typed), typed, at)

    def _response(self, chat: _Chat, record: Record, text: str, keep: Keep) -> None:
        id = record.id or str(len(chat.responses))
        response = chat.responses.get(id) or chat.responses.setdefault(id, _Response(chat.thread.turn))
        if text and text not in _CANNED_REPLIES:
            if response.message is None:
                response.message = Message(text, record.timestamp, record.model)
                response.turn.events.append(response.message)
            response.message.text = text
        if record.tokens:
            if response.usage is None:
                response.usage = ModelCall(id=record.id, model=record.model, started_at=record.timestamp)
                response.turn.usage.append(response.usage)
            _count(response.usage, record.tokens)
        for number, call in enumerate(record.tool_calls):
            call.id, call.timestamp = call.id or f"{id}:{number}", call.timestamp or record.timestamp
            self._call(chat, response.turn, call, keep)

    def _call(self, chat: _Chat, turn: Turn, record: Call, keep: Keep) -> None:
        calls = chat.calls
        if not calls.get(record.id):
            arguments, input = parse(record.args), keep(record.args, arguments_text)
            if not self.run.working_dir:
                self.run.working_dir = folder_above(file_argument(arguments), self._is_project)
            begun = calls.begin(turn, record.id, record.name, arguments, record.timestamp, input=input)
            if begun.verb == "spawn_subagent":
                self._tasks.asked(record.id, arguments)
        if record.agent_id:
            self._named.add(record.agent_id)
            self.run.spawns.setdefault(record.agent_id, record.id)
        if record.status in ENDINGS and (call := calls.waiting(record.id)):
            if record.agent_id:  # some releases make a tool of each subagent, under its own name
                call.verb = "spawn_subagent"
            calls.finish(record.id, read_result(call, record, keep, self._saved_outputs))
            if call.name in dialogs.TOOLS:
                call.steering = dialogs.outcome(call, chat.thread)

    def _is_project(self, folder: str) -> bool:
        return sha256(folder.encode()).hexdigest() == self._project_hash


def _is_copy(chat: _Chat, message: Record) -> bool:
    """Tell whether a message is history written out again, which may have a new id but has no tokens or calls."""
    return not message.tokens and not message.tool_calls and hash(text_in(message.content)) in chat.texts


def _count(call: ModelCall, tokens: Tokens) -> None:
    call.cache_read_tokens = tokens.cached
    call.input_tokens = max(tokens.input - tokens.cached, 0) + tokens.tool
    call.output_tokens = tokens.output + tokens.thoughts
    call.unclassified_tokens = 0 if tokens.input or tokens.output or tokens.thoughts else tokens.total
