"""Read Copilot CLI's events into the graph. Subagents' events are in the same log."""

import re
from collections.abc import Callable
from pathlib import Path

from backstory._graph import edits
from backstory._graph.model import Input, Message, Run, Thread, ToolCall
from backstory._readers.calls import Calls, Result, arguments_text, interrupt, kept_result, output_text
from backstory._readers.copilot import dialogs, layout
from backstory._readers.copilot.records import BOOKKEEPING, Data, Event, Failure, Output, ToolRequest
from backstory._readers.copilot.usage import UsageTracker
from backstory._readers.decoding import Decoder, parse
from backstory._readers.driver import Feed, LineReader
from backstory._readers.probe import first_record
from backstory._readers.stored import Keep
from backstory._readers.wrappers import Wrappers, opens_with, typed_kind
from backstory._terms import Verb

_WRAPPERS = Wrappers("current_datetime", "reminder", "system_reminder", "system-reminder")
_HARNESS_OPENINGS = ("<system_notification>", "<skill-context")
_EXIT_CODE = re.compile(rb'exit code (-?\d{1,9})>(?:\\[rn]| )*"$')  # at the end of the output's JSON
_FOOTER_BYTES = 64


class CopilotReader(LineReader[Event]):
    shape = Event

    def __init__(self, path: Path, run: Run) -> None:
        super().__init__(path, run)
        run.source, run.id = layout.SOURCE, layout.session_id(path, first_record(path))
        self._top = run.top()
        self._calls = Calls(run)
        self._tracker = UsageTracker(run)
        self._decode = Decoder(Data, run.problems)
        self._seen: set[int] = set()
        self._model = self._title = self._cwd = ""

    def feed_for(self, path: Path) -> Feed[Event]:
        return self._feed

    def settle(self) -> None:
        workspace = layout.workspace(self.path)
        name = workspace.get("name") or workspace.get("summary", "")
        self.run.title = name if workspace.get("user_named") == "true" else ""
        self.run.agent_title = self._title or name

    def _feed(self, event: Event, keep: Keep) -> None:
        self.run.saw(event.timestamp)
        if (handle := _HANDLERS.get(event.type)) is None:
            self.run.problems.unknown += event.type.partition(".")[0] not in BOOKKEEPING
        elif (data := self._decode(event.data)) is None:
            self.run.problems.skipped += 1
        elif not event.id or hash(event.id) not in self._seen:
            self._seen.add(hash(event.id))
            handle(self, event, data, keep)

    def _thread(self, event: Event, parent_call: str | None) -> Thread:
        """Return an event's thread. Older releases mark a subagent's events only with the call that spawned it."""
        id = event.agent_id or parent_call
        if not id:
            return self._top
        if parent_call:
            self.run.spawns.setdefault(id, parent_call)
        return self.run.subagent(id)

    def _begin(self, kind: Input, event: Event, text: str = "") -> None:
        self._top.begin(kind, text, event.timestamp)

    def _sitting(self, event: Event, data: Data, keep: Keep) -> None:
        self._tracker.begin_sitting()
        self._setting(event, data, keep)

    def _setting(self, event: Event, data: Data, _: Keep) -> None:
        if event.agent_id:
            return
        run, place = self.run, data.context or data
        self._cwd = place.cwd or self._cwd
        run.check_out(event.timestamp, self._cwd, place.branch)
        self._model = data.chosen_model or data.new_model or data.selected_model or self._model
        self._title = data.title or self._title

    def _subagent(self, event: Event, data: Data, _: Keep) -> None:
        self.run.spawns.setdefault(event.agent_id or data.tool_call_id, data.tool_call_id)

    def _usage(self, event: Event, data: Data, _: Keep) -> None:
        if data.usage:
            self._tracker.record(self._thread(event, data.usage.parent_tool_call_id).turn, data.usage, event.timestamp)

    def _compaction(self, event: Event, data: Data, _: Keep) -> None:
        self._tracker.compaction(self._thread(event, None).turn, data, self._model, event.timestamp)

    def _input(self, event: Event, data: Data, _: Keep) -> None:
        thread, typed = self._thread(event, data.parent_tool_call_id), _WRAPPERS.strip(data.content)
        by_person = opens_with(data.source or "user", ("user", "command-")) and not data.is_autopilot_continuation
        if thread is not self._top:
            thread.begin(Input.SYSTEM, typed, event.timestamp)
        elif not by_person or opens_with(typed, _HARNESS_OPENINGS) or (data.content.strip() and not typed):
            self._begin(Input.SYSTEM, event)
        else:
            self._begin(typed_kind(typed), event, typed)

    def _response(self, event: Event, data: Data, keep: Keep) -> None:
        thread, model = self._thread(event, data.parent_tool_call_id), data.model or self._model
        self._tracker.response(thread.turn, data, model, event.timestamp)
        if data.content:
            thread.turn.events.append(Message(data.content, event.timestamp, model))
        for request in data.tool_requests:
            if not self._calls.waiting(request.tool_call_id):
                request.tool_call_id = self._calls.distinct(request.tool_call_id)
                self._call(thread, event, request, keep)

    def _tool_start(self, event: Event, data: Data, keep: Keep) -> None:
        if data.tool_call_id and not self._calls.get(data.tool_call_id):
            request = ToolRequest(data.tool_call_id, data.tool_name, data.arguments)
            self._call(self._thread(event, data.parent_tool_call_id), event, request, keep)

    def _call(self, thread: Thread, event: Event, request: ToolRequest, keep: Keep) -> None:
        arguments = parse(request.arguments)
        self._calls.begin(
            thread.turn,
            request.tool_call_id,
            request.name,
            arguments,
            event.timestamp,
            input=keep(request.arguments, arguments_text),
            verb=_editor_verb(arguments) if request.name == "str_replace_editor" else None,
            working_dir=self._cwd,
        )

    def _tool_end(self, event: Event, data: Data, keep: Keep) -> None:
        call = self._calls.waiting(data.tool_call_id)
        self._calls.finish(data.tool_call_id, _result(call, data, keep))
        if call and call.name in dialogs.TOOLS and not call.steering:
            call.steering = dialogs.outcome(call, self._thread(event, data.parent_tool_call_id))


def _editor_verb(arguments: object) -> Verb:
    return "read" if isinstance(arguments, dict) and arguments.get("command") == "view" else "edit"


def _result(call: ToolCall | None, data: Data, keep: Keep) -> Result:
    output = data.result
    result = kept_result(output.content, keep) if isinstance(output, Output) else Result(output)
    if not data.success:
        failure = data.error if isinstance(data.error, Failure) else Failure(data.error or "")
        stopped = failure.code in ("rejected", "aborted", "cancelled") or failure.message.startswith(dialogs.REFUSED)
        result.status = "interrupted" if stopped else "error"
        result.output, result.steering = failure.message or result.output, dialogs.refusal(failure.message)
    elif data.shell_execution and data.shell_execution.exit_code is not None:
        result.status = "error" if data.shell_execution.exit_code else "ok"
    elif call and isinstance(output, Output):
        if call.verb == "execute" and (exited := _EXIT_CODE.search(memoryview(output.content)[-_FOOTER_BYTES:])):
            result.status = "error" if int(exited[1]) else "ok"
        elif call.verb == "edit" and call.subject:
            edit = edits.from_unified(call.subject, output_text(bytes(output.detailed_content)))
            result.touches = [edit] if edit.hunks else None
    return result


_HANDLERS: dict[str, Callable[[CopilotReader, Event, Data, Keep], None]] = {
    "session.start": CopilotReader._sitting,
    "session.resume": CopilotReader._sitting,
    "session.context_changed": CopilotReader._setting,
    "session.model_change": CopilotReader._setting,
    "session.auto_mode_resolved": CopilotReader._setting,
    "session.title_changed": CopilotReader._setting,
    "session.usage_record": CopilotReader._usage,
    "session.compaction_complete": CopilotReader._compaction,
    "session.shutdown": lambda reader, event, data, _: reader._tracker.shutdown(data.model_metrics, event.timestamp),
    "user.message": CopilotReader._input,
    "assistant.message": CopilotReader._response,
    "tool.user_requested": lambda reader, event, *_: reader._begin(Input.OTHER, event),
    "tool.execution_start": CopilotReader._tool_start,
    "tool.execution_complete": CopilotReader._tool_end,
    "subagent.started": CopilotReader._subagent,
    "abort": lambda reader, event, data, _: interrupt(reader._thread(event, data.parent_tool_call_id).turn),
}
