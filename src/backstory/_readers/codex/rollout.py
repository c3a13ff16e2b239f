"""Read the records of a thread's rollouts into the graph."""

from collections.abc import Callable
from datetime import datetime

from backstory._graph.model import Message, Run, Thread, Turn
from backstory._readers.calls import interrupt
from backstory._readers.codex.history import TURN_OPENINGS, Opening, TurnsOf
from backstory._readers.codex.inputs import Inputs
from backstory._readers.codex.records import BOOKKEEPING, Payload, Record, header_in, joined_text, parent_of
from backstory._readers.codex.usage import Meter
from backstory._readers.codex.work import Work
from backstory._readers.decoding import parse
from backstory._readers.stored import Keep
from backstory._readers.wrappers import inside

Handler = Callable[["RolloutReader", Payload, datetime | None, Keep], None]


class RolloutReader:
    def __init__(self, run: Run, thread: Thread, id: str, turns_of: TurnsOf) -> None:
        self.id, self.title = id, ""
        self.turn_ids: set[str] = set()  # copied ones too
        self.spawned: set[str] = set()
        self._run, self._thread, self._turns_of = run, thread, turns_of
        self._is_top = thread is run.root
        self._is_subagent = not self._is_top
        self._inputs = Inputs(thread, nested=not self._is_top)
        self._work = Work(run, thread, self.spawned)
        self._meter = Meter()
        self._awaits_header = True
        self._opening: Opening | None = None
        self._may_repeat_parents_total = False
        self._model = self._turn_id = ""
        self._ended_turns: dict[str | None, Turn] = {}

    def feed(self, record: Record, keep: Keep) -> None:
        if self._awaits_header and (header := header_in(record)):
            return self._header(record, header)
        payload, kind = record.payload, record.type
        if payload is None:
            return self._bare(record, keep)
        if self._opening and self._is_copy(self._opening, record, payload, keep):
            return None
        if kind == "response_item":
            kind = payload.type
        elif kind == "event_msg":
            if payload.type == "item_completed" and payload.item:
                payload = payload.item
            # The event mirrors a reply, whereas the response item of the same name is from another agent.
            kind = "AgentMessage" if payload.type == "agent_message" else payload.type
        self._run.saw(record.timestamp)
        if handler := _HANDLERS.get(kind):
            handler(self, payload, record.timestamp, keep)
        elif kind not in BOOKKEEPING and kind != "session_meta":
            self._run.problems.unknown += 1
        return None

    def continue_in_new_file(self) -> None:
        """Prepare for the file that an edited prompt starts, which copies nothing but may restate a running total."""
        self._opening, self._may_repeat_parents_total = None, True

    def _bare(self, record: Record, keep: Keep) -> None:
        if record.type in _ITEMS:
            self._inputs.expect_no_events()
            self._run.saw(record.timestamp)
            _ITEMS[record.type](self, record, record.timestamp, keep)
        elif record.type in ("session_meta", "response_item", "event_msg", *_HANDLERS):
            self._run.problems.skipped += 1
        elif record.type not in BOOKKEEPING and not record.record_type:
            self._run.problems.unknown += 1

    def _header(self, record: Record, header: Payload) -> None:
        run, parent = self._run, parent_of(header)
        run.saw(record.timestamp)
        self._awaits_header, self.id = False, header.id or self.id
        self._move_to(header.cwd)
        self._meter.provider = header.model_provider or ""
        forked_from = header.forked_from_id or (header.history_base.thread_id if header.history_base else "")
        self._may_repeat_parents_total = bool(forked_from)
        if forked_from == self.id:
            forked_from = ""
            run.problems.note("a prompt of this session was edited, and the log of what came before is missing")
        first_own = header.subagent_history_start_ordinal
        self._opening = Opening(self.id, forked_from or parent or "", first_own, record, self._turns_of)
        if self._is_top:
            run.id, run.parent_id, run.branch = self.id, parent or "", (header.git and header.git.branch) or ""
            self._is_subagent = parent is not None
            self._note_fork(forked_from)
        elif header.agent_path:
            self._thread.aliases.append(header.agent_path)

    def _note_fork(self, origin: str) -> None:
        if origin and not self._is_subagent:
            self._run.problems.note(f"this session is a fork: what came before is in session {origin}")

    def _is_copy(self, opening: Opening, record: Record, payload: Payload, keep: Keep) -> bool:
        if not opening.is_copy(record, payload):
            if opening.is_over:
                self._opening = None
                self._note_fork(opening.origin)
                if payload.type in TURN_OPENINGS:
                    for prompt in opening.loose_prompt:
                        self.feed(prompt, keep)
            return False
        if payload.turn_id:
            self.turn_ids.add(payload.turn_id)
        if payload.info:
            self._meter.inherit(payload.info)
            self._may_repeat_parents_total = False
        if record.type == "turn_context":
            self._model = payload.model or self._model
        return True

    def _move_to(self, folder: str | None) -> None:
        if folder:
            self._work.folder = folder
            if self._is_top and not self._run.working_dir:
                self._run.working_dir = folder

    def _context(self, payload: Payload, at: datetime | None, keep: Keep) -> None:
        self._model = payload.model or self._model
        self._move_to(payload.cwd)
        self._enter(payload.turn_id)

    def _settings(self, payload: Payload, at: datetime | None, keep: Keep) -> None:
        if settings := payload.thread_settings:
            self._meter.provider = settings.model_provider_id or self._meter.provider
            self._meter.service_tier = settings.service_tier or ""

    def _enter(self, turn_id: str | None) -> None:
        if turn_id:
            self._turn_id = turn_id
            self.turn_ids.add(turn_id)

    def _turn_began(self, payload: Payload, at: datetime | None, keep: Keep) -> None:
        self._enter(payload.turn_id)
        self._inputs.turn_began()

    def _turn_ended(self, payload: Payload, at: datetime | None, keep: Keep) -> None:
        self._inputs.turn_ended()
        self._work.turn_ended()
        if self._thread.turns:
            turn = self._thread.turn
            if payload.type == "turn_aborted" and payload.reason in (None, "interrupted"):
                interrupt(turn)
            if payload.turn_id:
                self._ended_turns[payload.turn_id] = turn

    def _prompt(self, payload: Payload, at: datetime | None, keep: Keep) -> None:
        self._inputs.event(payload, at)

    def _message(self, payload: Payload, at: datetime | None, keep: Keep) -> None:
        if payload.role == "user":
            if not self._work.folder:  # the oldest headers do not say
                self._move_to(_stated_folder(joined_text(payload.content)))
            self._inputs.message(payload, at)
        elif payload.role == "assistant":
            text = joined_text(payload.content)
            if text.startswith('{"author":') and isinstance(letter := parse(text), dict) and "recipient" in letter:
                self._letter(Payload(content=str(letter.get("content", ""))), at, keep)
            else:
                self._responded(payload, at, keep)
                self._thread.turn.events.append(Message(text, at, self._model))

    def _letter(self, payload: Payload, at: datetime | None, keep: Keep) -> None:
        self._inputs.task(payload, at, self._is_subagent)

    def _responded(self, payload: Payload, at: datetime | None, keep: Keep) -> None:
        self._may_repeat_parents_total = False
        self._inputs.answered()

    def _call(self, payload: Payload, at: datetime | None, keep: Keep) -> None:
        self._responded(payload, at, keep)
        self._work.call(payload, self._turn_id or self.id, at, keep)

    def _web_search(self, payload: Payload, at: datetime | None, keep: Keep) -> None:
        self._call(payload, at, keep)
        action = parse(payload.action)
        if payload.status != "failed" and isinstance(action, dict) and action.get("type") == "search":
            self._meter.web_searches += 1  # opening a page that a search found is not charged

    def _output(self, payload: Payload, at: datetime | None, keep: Keep) -> None:
        self._work.output(payload, keep)

    def _command_ended(self, payload: Payload, at: datetime | None, keep: Keep) -> None:
        self._work.command_ended(payload)

    def _patch_ended(self, payload: Payload, at: datetime | None, keep: Keep) -> None:
        self._work.patch_ended(payload, keep)

    def _tool_ended(self, payload: Payload, at: datetime | None, keep: Keep) -> None:
        self._work.tool_ended(payload)

    def _spawned(self, payload: Payload, at: datetime | None, keep: Keep) -> None:
        children = [payload.new_thread_id, payload.agent_thread_id if payload.kind == "started" else None]
        if payload.tool == "spawn_agent":
            children += payload.receiver_thread_ids or ()
        for child in filter(None, children):
            self._work.spawned(child, payload.event_id or payload.call_id or payload.id)

    def _token_count(self, payload: Payload, at: datetime | None, keep: Keep) -> None:
        if payload.info is None:
            return
        if self._may_repeat_parents_total:
            self._meter.inherit(payload.info)
        elif call := self._meter.count(payload.info, self._turn_id or self.id, self._model, at):
            self._inputs.charged()
            self._thread.turn.usage.append(call)

    def _usage_record(self, payload: Payload, at: datetime | None, keep: Keep) -> None:
        if call := self._meter.record(payload, self._model, at):
            if (turn := self._ended_turns.get(payload.turn_id)) is None:
                self._inputs.charged()
            (turn or self._thread.turn).usage.append(call)

    def _renamed(self, payload: Payload, at: datetime | None, keep: Keep) -> None:
        self.title = payload.thread_name or ""


def _stated_folder(text: str) -> str | None:
    context = inside("environment_context", text) or ""
    return inside("cwd", context) or context.partition("Current working directory: ")[2].partition("\n")[0]


def _by_type(handlers: dict[str, Handler]) -> dict[str, Handler]:
    return {kind: handler for kinds, handler in handlers.items() for kind in kinds.split()}


_ITEMS = _by_type(
    {
        "message": RolloutReader._message,
        "reasoning": RolloutReader._responded,
        "function_call custom_tool_call local_shell_call tool_search_call": RolloutReader._call,
        "image_generation_call": RolloutReader._call,
        "web_search_call": RolloutReader._web_search,
        "function_call_output custom_tool_call_output local_shell_call_output": RolloutReader._output,
        "tool_search_output": RolloutReader._output,
    }
)
_HANDLERS = _ITEMS | _by_type(
    {
        "turn_context": RolloutReader._context,
        "thread_settings_applied": RolloutReader._settings,
        "task_started turn_started": RolloutReader._turn_began,
        "task_complete turn_complete turn_aborted": RolloutReader._turn_ended,
        "user_message UserMessage": RolloutReader._prompt,
        "agent_message inter_agent_communication": RolloutReader._letter,
        "exec_command_end CommandExecution": RolloutReader._command_ended,
        "patch_apply_end FileChange": RolloutReader._patch_ended,
        "mcp_tool_call_end McpToolCall": RolloutReader._tool_ended,
        "sub_agent_activity SubAgentActivity collab_agent_spawn_end CollabAgentToolCall": RolloutReader._spawned,
        "token_count": RolloutReader._token_count,
        "token_usage_record": RolloutReader._usage_record,
        "thread_name_updated": RolloutReader._renamed,
    }
)
