"""Read pi's records into the graph. They form a tree, which is read in file order: every branch was paid for."""

import re
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

from msgspec import Struct

from backstory._graph import edits
from backstory._graph.commits import announced_commits
from backstory._graph.model import FileEdit, Input, Message, ModelCall, Run, Steering, Thread, ToolCall
from backstory._readers import steering
from backstory._readers.calls import Calls, Result, arguments_text, interrupt, is_array, kept_result, output_text
from backstory._readers.decoding import Decoder, moment, parse
from backstory._readers.driver import Feed, LineReader
from backstory._readers.pi import subagents
from backstory._readers.pi.records import (
    BOOKKEEPING,
    Block,
    Content,
    EditDetails,
    NestedCall,
    NestedCalls,
    Record,
    SubagentDetails,
    Usage,
)
from backstory._readers.probe import first_record
from backstory._readers.stored import Keep, pack
from backstory._readers.wrappers import Wrappers, slash_command, typed_kind
from backstory._terms import Status

SOURCE = "pi"
_HARNESS_RECORDS = ("compaction", "branch_summary", "custom_message")
_HARNESS_ROLES = ("custom", "hookMessage", "branchSummary", "compactionSummary", "system")
_ABORTED = ("Command aborted", "Operation aborted", "Skipped due to queued user message.")
_WAITS = ("bg_wait", "subagent_wait")  # these report the usage of children that ran in the background
_QUESTIONS = ("question", "questionnaire")
_ATTACHED_FILES = Wrappers("file")
_SKILL = re.compile(r'<skill name="([^"]+)" location="')
_DIFF_LINE = re.compile(r"([-+ ]) *\d+(?: (.*))?", re.DOTALL)


def is_header(record: dict[str, Any]) -> bool:
    return record.get("type") == "session" and "id" in record and "cwd" in record


def session_id(path: Path, header: dict[str, Any]) -> str:
    stated = header.get("id") if is_header(header) else None
    return stated if stated and isinstance(stated, str) else path.stem.rpartition("_")[2]


class _Chat(Struct):
    """A chat is one agent's thread, with the directory that its paths start from."""

    thread: Thread
    cwd: str = ""
    is_inline: bool = False  # whether its messages are inside a result


class PiReader(LineReader[Record]):
    shape = Record

    def __init__(self, path: Path, run: Run) -> None:
        super().__init__(path, run)
        run.source, run.id = SOURCE, session_id(path, first_record(path))
        self._top = _Chat(run.top())
        self._calls, self._children = Calls(run), subagents.ChildLogs(path, run)
        self._seen: set[int] = set()  # across files, since a forked child's log opens with a copy of its parent's
        self._decode_blocks = Decoder(list[Block], run.problems)
        self._decode_edit = Decoder(EditDetails, run.problems)
        self._decode_subagents = Decoder(SubagentDetails, run.problems)

    def companions(self) -> list[Path]:
        return subagents.logs_of(self.path)

    def feed_for(self, path: Path) -> Feed[Record]:
        return partial(self._feed, self._top if path == self.path else _Chat(self._children.thread_of(path)))

    def settle(self) -> None:
        self._children.settle()

    def _feed(self, chat: _Chat, record: Record, keep: Keep) -> None:
        run, kind, at = self.run, record.type, record.timestamp
        if record.id:
            if (identity := hash((record.id, at))) in self._seen:
                return
            self._seen.add(identity)
        run.saw(at)
        if kind == "message" and record.message:
            self._message(chat, record.message, at, keep)
        elif kind == "message":
            run.problems.skipped += 1
        elif kind == "session":
            run.working_dir, chat.cwd = run.working_dir or record.cwd, chat.cwd or record.cwd
        elif kind == "session_info":
            run.title = record.name.strip() if chat is self._top else run.title
        elif kind in _HARNESS_RECORDS:
            self._continue(chat, Input.SYSTEM, at)
        elif kind not in BOOKKEEPING and not record.usage:
            run.problems.unknown += 1
        _count(chat.thread, record.usage, record.model, at)

    def _message(self, chat: _Chat, message: Content, at: datetime | None, keep: Keep) -> None:
        role = message.role
        if role == "assistant":
            self._response(chat, message, at, keep)
        elif role == "toolResult":
            self._result(chat, message, at, keep)
        elif role == "user":
            text = "\n".join(block.text for block in self._blocks(message) if block.type == "text")
            typed = _typed(text.strip())
            if chat is self._top:
                chat.thread.begin(typed_kind(typed), typed, at)
            elif not chat.thread.turns:
                chat.thread.begin(Input.SYSTEM, typed.removeprefix("Task: "), at)
        elif role == "bashExecution":
            self._continue(chat, Input.OTHER, at)
        elif role in _HARNESS_ROLES:
            self._continue(chat, Input.SYSTEM, at)
        else:
            self.run.problems.unknown += 1

    def _continue(self, chat: _Chat, kind: Input, at: datetime | None) -> None:
        """Open a turn that nobody typed. A subagent has only one turn, which its task opens."""
        if chat is self._top:
            chat.thread.begin(kind, "", at)

    def _blocks(self, message: Content) -> list[Block]:
        if is_array(message.content):
            return self._decode_blocks(message.content) or []
        return [Block("text", output_text(bytes(message.content)))]

    def _response(self, chat: _Chat, message: Content, at: datetime | None, keep: Keep) -> None:
        turn = chat.thread.turn
        if call := _count(chat.thread, message.usage, message.model, at):
            call.id += message.response_id  # which is not enough alone: a relay may give the same one to all
            call.provider = message.provider or ""
        for block in self._blocks(message):
            if block.type == "text":
                turn.events.append(Message(block.text, at, message.model))
            elif block.type == "toolCall":
                self._call(chat, block, at, keep)
        if message.stop_reason == "aborted":
            interrupt(turn)

    def _call(self, chat: _Chat, use: Block | NestedCall, at: datetime | None, keep: Keep) -> ToolCall:
        id, input = self._calls.distinct(use.id), keep(use.arguments, arguments_text)
        return self._calls.begin(chat.thread.turn, id, use.name, parse(use.arguments), at, input, chat.cwd)

    def _result(self, chat: _Chat, message: Content, at: datetime | None, keep: Keep) -> None:
        result = kept_result(message.content, keep, _status(message))
        call, is_counted = self._calls.waiting(message.tool_call_id), False
        if call and call.verb == "edit" and call.subject and result.status == "ok":
            if (details := self._decode_edit(message.details)) and details.diff:
                result.touches = [_edit(call.subject, details.diff)]
        elif call and call.verb == "spawn_subagent":
            is_counted = self._delegated(chat, call.id, message, at)
        elif call and call.name in _WAITS:
            is_counted = bool(self.companions())
        elif call and call.name in _QUESTIONS:
            result.steering = _answers(parse(message.details))
        self._calls.finish(message.tool_call_id, result)
        if message.nested_calls:
            is_counted |= self._nested(chat, message, message.nested_calls, at)
        if not is_counted:  # or else this is the sum of its subagents' requests
            _count(chat.thread, message.usage, "", at)

    def _nested(self, chat: _Chat, script: Content, nested: NestedCalls, at: datetime | None) -> bool:
        """Add the calls that a script made, and tell whether its usage is that of subagents with logs of their own."""
        calls = []
        for use in nested.calls:
            calls.append(call := self._call(chat, use, at, pack))
            if use.status in ("ok", "error"):
                self._calls.finish(call.id, Result(use.error, "ok" if use.status == "ok" else "error"))
        # Their outputs are not kept, but the script may have printed them.
        if commits := [call for call in calls if call.verb == "execute" and "commit" in call.subject]:
            commits[-1].commits = announced_commits(output_text(bytes(script.content)))
        if not nested.complete:
            self.run.problems.note("pi recorded only part of a script's calls, so some edits may be missing")
        return any(call.verb == "spawn_subagent" for call in calls) and bool(self.companions())

    def _delegated(self, chat: _Chat, call: str, result: Content, at: datetime | None) -> bool:
        """Add the subagents of a result, and tell whether their requests are counted one by one."""
        details = self._decode_subagents(result.details) or SubagentDetails()
        if self._children.link(call, details):
            return True
        if chat.is_inline:
            return False  # results within results have no bound
        for number, delegation in enumerate(details.results):
            self.run.spawns[f"{call}:{number}"] = call
            child = _Chat(self.run.subagent(f"{call}:{number}"), chat.cwd, is_inline=True)
            child.thread.begin(Input.SYSTEM, delegation.task, at)
            for message in delegation.messages:
                self._message(child, message, moment(message.timestamp) or at, pack)
            total = None if delegation.messages or result.usage else delegation.usage  # all that a lost log leaves
            if counted := _count(child.thread, total, delegation.model, at):
                counted.bulk = True
        return any(delegation.messages for delegation in details.results)


def _answers(details: object) -> tuple[Steering, ...]:
    """Return what the person chose in one of the two question tools that come with pi as extensions."""
    match details:
        case {"question": question, "answer": answer}:
            return steering.answers([(question, answer)])
        case {"answers": list(given), "cancelled": False}:
            chosen = {str(answer.get("id")): answer.get("label") for answer in given if isinstance(answer, dict)}
            questions = steering.questions_in(details)
            return steering.answers((each.get("prompt"), chosen.get(str(each.get("id")))) for each in questions)
    return ()


def _typed(text: str) -> str:
    """Undo pi's expansion of `/skill:name` and of `@file` on its command line."""
    if skill := _SKILL.match(text):
        _, closed, arguments = text.partition("\n</skill>")
        return slash_command(f"skill:{skill[1]}", arguments) if closed else text
    return _ATTACHED_FILES.strip(text) if text.startswith('<file name="') else text


def _count(thread: Thread, usage: Usage | None, model: str, at: datetime | None) -> ModelCall | None:
    if usage is None:
        return None
    call = ModelCall(
        model=model,
        input_tokens=usage.input,
        output_tokens=usage.output,
        cache_read_tokens=usage.cache_read,
        cache_write_tokens=usage.cache_write,
        cache_write_1h_tokens=min(usage.cache_write_1h, usage.cache_write),
        started_at=at,
    )
    if not call.tokens:  # a request that failed at once is logged with zeros
        return None
    call.id = f"pi:{at.timestamp()}:{call.tokens}" if at else ""
    thread.turn.usage.append(call)
    return call


def _status(result: Content) -> Status:
    if not result.is_error:
        return "ok"
    return "interrupted" if output_text(bytes(result.content)).endswith(_ABORTED) else "error"


def _edit(path: str, diff: str) -> FileEdit:
    """Return the edit in the diff that pi displays: a mark, a line number and the text, with `...` for each gap."""
    lines: list[str] = []
    after_gap = True
    for line in edits.split_lines(diff):
        if numbered := _DIFF_LINE.fullmatch(line):
            lines += ["@@"] * after_gap + [numbered[1] + (numbered[2] or "")]
        after_gap = not numbered
    return edits.from_hunks(path, lines)
