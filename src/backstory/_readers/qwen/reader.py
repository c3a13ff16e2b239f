"""Read a session of Qwen Code, whose records wrap Gemini's messages in Claude Code's fields."""

import re
from pathlib import Path

from msgspec import Raw

from backstory._errors import UnreadableLog
from backstory._graph import edits
from backstory._graph.builder import Graph, unwrap
from backstory._graph.model import ModelCall, Problems, Run
from backstory._readers.calls import is_object
from backstory._readers.decoding import NO_JSON, Decoder
from backstory._readers.files import is_current_log, log_stem
from backstory._readers.gemini.results import ENDINGS, command_text, response_text, split_footer
from backstory._readers.probe import json_object
from backstory._readers.qwen.layout import session_id, subagent_files
from backstory._readers.qwen.records import Display, FunctionResponse, Part, Record, Summary, Usage
from backstory._readers.steps import Call, CallIds, Notice, Prompt, Reply, Step, add_steps, first_prompt, spawning_calls
from backstory._readers.stored import Keep
from backstory._readers.subagents import note_missing, note_unreadable
from backstory._readers.tail import Tail
from backstory._readers.tools import exit_code, file_argument, touches_of, verb_of
from backstory._readers.wrappers import Wrappers

_WRAPPERS = Wrappers("system-reminder", "qwen:user-prompt-submit-context", "qwen:session-start-context")
_ATTACHED_FILES = "--- Content from referenced files ---"
_TYPED_SUBTYPES = ("", "mid_turn_user_message")
_APPROVED = re.compile(r"User (?:has )?approved")


def read_session(path: Path) -> Graph:
    graph, id, ids = Graph(), session_id(path), CallIds()
    run = unwrap(graph)  # for what the builder does not take: counts of damaged records, and changes of branch
    top = _Log(path, ids, run.problems)
    session = graph.add_session(
        top.agent_id or id,
        title=top.title,
        branch=top.where.branch,
        working_dir=top.where.working_dir,
        parent_id=id if top.agent_id else "",
    )
    run.checkouts = top.where.checkouts
    subagents, files = [], subagent_files(path, id)
    names = {file.name for file in files}
    for file in files:
        try:
            subagents += [_Log(file, ids, run.problems)] if is_current_log(file.name, names) else []
        except UnreadableLog as error:
            note_unreadable(run, error)
    unclaimed = [call for log in (top, *subagents) for call in spawning_calls(log.steps)]
    for subagent in sorted(subagents, key=lambda log: log.started):
        facts = json_object(subagent.path.with_name(f"{log_stem(subagent.path.name)}.meta.json")) or {}
        call = _claim(unclaimed, facts.get("toolUseId"), first_prompt(subagent.steps))
        subagent.assume_model(top.subagent_models.get(subagent.agent_id, ""))
        add_steps(graph.add_subagent(call.id if call else None), subagent.steps)
    # Qwen Code deletes subagents' logs after a month, and older releases wrote none. Their totals are left.
    for call in unclaimed:
        if call.id in top.totals:
            add_steps(graph.add_subagent(call.id), [top.totals[call.id]])
    note_missing(run, sum(call.status == "ok" for call in unclaimed))
    add_steps(session, top.steps)
    return graph


def _claim(calls: list[Call], stated_id: object, task: str) -> Call | None:
    """Take out the call that spawned a subagent: the one that its side file names, or else that gave its task."""
    named = [call for call in calls if call.id == stated_id]
    same_task = [call for call in calls if str(call.arguments.get("prompt")).strip() == task]
    for call in named or same_task:
        calls.remove(call)
        return call
    return None


class _Log:
    """This is what one file holds: the session's own steps, or a subagent's."""

    def __init__(self, path: Path, ids: CallIds, problems: Problems) -> None:
        self.path, self._ids, self._problems = path, ids, problems
        self.steps: list[Step] = []
        self.title = self.agent_id = self._model = ""
        self.where = Run()  # only for its folder, its branch and their changes
        self.started = 0.0
        self.subagent_models: dict[str, str] = {}  # by the subagent's id; its own log names none
        self.totals: dict[str, ModelCall] = {}  # each subagent's, by the id of its call
        self._waiting: dict[str, Call] = {}
        self._expects_expansion = False
        self._decode_part, self._decode_display = Decoder(Part, problems), Decoder(Display, problems)
        Tail(path, Record, self._feed, problems).advance()

    def assume_model(self, model: str) -> None:
        for step in self.steps:
            if isinstance(step, ModelCall | Reply):
                step.model = step.model or model

    def _feed(self, record: Record, keep: Keep) -> None:
        if record.git_branch != self.where.branch or not self.where.working_dir:
            self.where.check_out(record.timestamp, record.cwd, record.git_branch)
        if not self.started and record.timestamp:
            self.started, self.agent_id = record.timestamp.timestamp(), record.agent_id if record.is_sidechain else ""
        parts = [(raw, part) for raw in record.message.parts if (part := self._decode_part(raw))]
        if record.type == "user":
            self._input(record, [part.text for _, part in parts])
        elif record.type == "assistant":
            self._response(record, [part for _, part in parts])
        elif record.type == "tool_result":
            for raw, part in parts:
                if part.function_response:
                    self._result(record, part.function_response, raw, keep)
        elif record.type == "system":
            self._event(record)
        else:
            self._problems.unknown += 1

    def _input(self, record: Record, texts: list[str]) -> None:
        is_typed = record.provenance in ("", "real_user") and record.subtype in _TYPED_SUBTYPES
        if is_typed and not self._expects_expansion:
            text = record.system_payload.display_text or "\n".join(texts).partition(_ATTACHED_FILES)[0]
            self.steps.append(Prompt(_WRAPPERS.strip(text), record.timestamp))
        else:
            self.steps.append(Notice(record.timestamp))
        self._expects_expansion = False

    def _event(self, record: Record) -> None:
        payload = record.system_payload
        if record.subtype == "custom_title":
            self.title = payload.custom_title
        elif record.subtype == "slash_command" and payload.phase == "invocation":
            self.steps.append(Prompt(payload.raw_command, record.timestamp, aside=not payload.sent_to_model))
            self._expects_expansion = payload.sent_to_model
        elif payload.ui_event.subagent_id and payload.ui_event.model:
            self.subagent_models[payload.ui_event.subagent_id] = payload.ui_event.model

    def _response(self, record: Record, parts: list[Part]) -> None:
        at, self._model = record.timestamp, record.model or self._model
        if record.usage_metadata:
            self.steps.append(usage := _tokens(record.usage_metadata))
            usage.id, usage.model, usage.started_at = record.uuid, self._model, at
        if text := "".join(part.text for part in parts if not part.thought):
            self.steps.append(Reply(text, at, self._model))
        for asked in filter(None, (part.function_call for part in parts)):
            call = Call(self._ids.distinct(asked.id), asked.name, verb_of(asked.name), asked.args, at)
            self.steps.append(call)
            self._waiting[asked.id] = call

    def _result(self, record: Record, response: FunctionResponse, raw: Raw, keep: Keep) -> None:
        stated = record.tool_call_result
        if (call := self._waiting.pop(response.id or stated.call_id, None)) is None:
            return
        display = (is_object(stated.result_display) and self._decode_display(stated.result_display)) or Display()
        call.output = keep(raw, command_text if call.verb == "execute" else response_text)
        call.status = ENDINGS.get(stated.status, "ok" if response.response.error == NO_JSON else "error")
        if display.execution_summary:
            self.totals[call.id] = _totals(display.execution_summary)
        if call.status == "ok":
            _note_effects(call, display, raw)


def _note_effects(call: Call, display: Display, result: Raw) -> None:
    """Fill in what a call did, which its record says has succeeded."""
    if call.verb == "execute":  # older releases call every command that ran a success
        call.status = "error" if exit_code("\n".join(split_footer(response_text(bytes(result)))[1])) else "ok"
    elif call.name == "exit_plan_mode" and _APPROVED.match(response_text(bytes(result))):
        call.plan = str(call.arguments.get("plan", ""))
    elif display.file_diff and not display.file_diff_truncated and (path := file_argument(call.arguments)):
        call.touches = [edits.from_unified(path, display.file_diff)]
    else:
        call.touches = touches_of(call.verb, call.arguments)
    call.answers = {each.question: each.answer for each in display.answers}


def _tokens(usage: Usage) -> ModelCall:
    """Split a request's tokens. Reasoning is among the candidates for some providers, but always in the total."""
    prompt, total = usage.prompt_token_count, usage.total_token_count
    if not prompt and not usage.candidates_token_count:
        return ModelCall(unclassified_tokens=total)
    cached = min(usage.cached_content_token_count, prompt)
    output = max(usage.candidates_token_count, total - prompt)
    return ModelCall(input_tokens=prompt - cached, cache_read_tokens=cached, output_tokens=output)


def _totals(summary: Summary) -> ModelCall:
    usage = _tokens(Usage(summary.input_tokens, summary.cached_tokens, summary.output_tokens, summary.total_tokens))
    usage.bulk = True
    return usage
