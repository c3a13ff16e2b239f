"""Read Claude Code's records into the graph."""

from datetime import datetime
from functools import cached_property, partial
from pathlib import Path

from backstory._graph.model import Input, Message, Run, Thread, Turn
from backstory._readers.calls import Calls, arguments_text
from backstory._readers.claude import dialogs, inputs, layout
from backstory._readers.claude.queue import Queue
from backstory._readers.claude.records import BOOKKEEPING, NO_DETAIL, Block, Content, Detail, Record, typed_text
from backstory._readers.claude.responses import Responses
from backstory._readers.claude.results import PREVIEW, read_result, saved_output
from backstory._readers.claude.subagents import Subagents
from backstory._readers.decoding import Decoder, parse
from backstory._readers.driver import Feed, LineReader
from backstory._readers.stored import INLINE, Keep, discard

_NOT_A_MODEL = "<synthetic>"
_PLACEHOLDERS = ("No response requested.", "(no content)")


class ClaudeReader(LineReader[Record]):
    shape = Record

    def __init__(self, path: Path, run: Run) -> None:
        super().__init__(path, run)
        run.source, run.id = layout.SOURCE, layout.session_id(path)
        self._alone = layout.is_subagent_log(path)
        if self._alone:
            run.parent_id, run.id = layout.stated_session_id(path), layout.subagent_id(path)
        self._top = run.top()
        self._calls = Calls(run)
        self._queue, self._subagents = Queue(self._top), Subagents(run)
        self._seen: set[object] = set()  # the records' ids
        self._responses = Responses(self._top, self._queue)
        self._times: list[datetime | None] = []  # since the last `settle`; comparing them one by one is slower
        self._dialogs: dict[str, tuple[str, object]] = {}  # the tool and arguments of each without an outcome
        self._ai_title = ""
        self._summaries: list[tuple[str, str]] = []  # each after the id of the last record that it covers

    @cached_property
    def _logged(self) -> set[str]:
        """Return the ids of the subagents that have logs of their own."""
        return {layout.subagent_id(log) for log in self.companions()}

    @cached_property
    def _decode_copy(self) -> Decoder[Record]:
        return Decoder(Record, self.run.problems)

    def companions(self) -> list[Path]:
        return [] if self._alone else layout.subagent_logs(self.path, self.run.id)

    def feed_for(self, path: Path) -> Feed[Record]:
        if path == self.path:
            return self._feed
        self._logged.add(layout.subagent_id(path))
        return partial(self._feed, thread=self._subagents.in_file(path))

    def settle(self) -> None:
        self._subagents.settle()
        times = sorted(filter(None, self._times))
        for extreme in (*times[:1], *times[-1:]):
            self.run.saw(extreme)
        self._times.clear()
        # A summary may describe another session's records, which then does not name this one.
        own = [summary for leaf, summary in self._summaries if not leaf or leaf in self._seen]
        self.run.agent_title = self._ai_title or (own[-1] if own else "")

    def _feed(self, record: Record, keep: Keep, thread: Thread | None = None) -> None:
        """Add a record to the session, or to `thread` if the log is a subagent's."""
        is_response = record.type == "assistant"
        if not is_response and record.type != "user":
            return self._other(thread or self._top, record, keep)
        if id := record.uuid:
            if id in self._seen:
                return None
            self._seen.add(id)
        if (message := record.message) is None:
            self.run.problems.skipped += 1
            return None
        self._times.append(record.timestamp)
        if thread is None:
            thread = self._top
            if record.is_sidechain and not self._alone:
                thread = self._subagents.inline(record)
            elif record.git_branch != self.run.branch or not self.run.working_dir:
                self.run.check_out(record.timestamp, record.cwd, record.git_branch)
        if is_response:
            return self._response(thread, record, message, keep)
        return self._user(thread, record, message, keep)

    def _is_replay(self, identity: object) -> bool:
        known = identity in self._seen
        self._seen.add(identity)
        return known

    def _response(self, thread: Thread, record: Record, message: Content, keep: Keep) -> None:
        model, content = message.model, message.content
        turn: Turn | None
        if model == _NOT_A_MODEL:
            turn, model = thread.turn, ""
        elif (turn := self._responses.turn_of(thread, record, message)) is None:
            return
        for block in content if isinstance(content, list) else [Block("text", content)]:
            if block.type == "tool_use":
                self._tool_use(turn, record, block, keep)
            elif block.type == "text" and block.text not in _PLACEHOLDERS:
                turn.events.append(Message(block.text, record.timestamp, model))

    def _tool_use(self, turn: Turn, record: Record, block: Block, keep: Keep) -> None:
        arguments = parse(block.input)
        input = "" if keep is discard else keep(block.input, arguments_text) if len(block.input) > INLINE else None
        call = self._calls.begin(turn, block.id, block.name, arguments, record.timestamp, input, record.cwd)
        if call.at is not record.timestamp and self._is_renumbered(block.id):
            id = self._calls.distinct(block.id)
            call = self._calls.begin(turn, id, block.name, arguments, record.timestamp, input, record.cwd)
        if call.verb == "spawn_subagent" and isinstance(arguments, dict):
            self._subagents.asked(call.id, arguments)
        elif call.verb == "other" and block.name in (dialogs.QUESTION, dialogs.PLAN):
            self._dialogs[block.id] = (block.name, arguments)

    def _is_renumbered(self, id: str) -> bool:
        """Tell whether a call with a known id is new all the same: a relay may number each response's calls afresh."""
        return not id.startswith("toolu_") and not self._calls.waiting(id)

    def _user(self, thread: Thread, record: Record, message: Content, keep: Keep) -> None:
        content, self._responses.latest = message.content, None
        if not isinstance(content, list):
            return self._input(thread, record, content, beside_results=False)
        if len(content) == 1 and content[0].type == "tool_result":  # as in most records
            return self._result(record, content[0], record.tool_use_result, keep)
        results = [block for block in content if block.type == "tool_result"]
        for block in results:
            self._result(record, block, record.tool_use_result if len(results) == 1 else None, keep)
        if len(results) < len(content) or not results:
            self._input(thread, record, typed_text(content), beside_results=bool(results))
        return None

    def _result(self, record: Record, block: Block, stated: object, keep: Keep) -> None:
        detail = stated if isinstance(stated, Detail) else NO_DETAIL
        result = read_result(record, block, detail, keep)
        if result.output and PREVIEW.search(block.content, 0, 64):
            result.whole_output = saved_output(result.output, detail, self.path.parent / self.run.id / layout.SAVED)
        if block.is_error:
            result.steering = dialogs.refusal(record, block)
        elif self._dialogs and (dialog := self._dialogs.pop(block.tool_use_id, None)):
            result.steering = dialogs.outcome(*dialog, block, detail)
        if detail.agent_id or detail.run_id:
            call = self._calls.waiting(block.tool_use_id)
            self._subagents.started(call.id if call else block.tool_use_id, detail)
        self._calls.finish(block.tool_use_id, result)

    def _input(self, thread: Thread, record: Record, text: str, beside_results: bool) -> None:
        self._subagents.notified(text)
        if (rest := inputs.after_interruption(text)) is not None:
            thread.turn.interrupted, text = True, rest
            if not inputs.classify(rest)[1]:
                return
        if thread is self._top:
            self._top_input(record, text, beside_results)
        elif not thread.turns:
            self._subagents.given(thread, record, text)

    def _top_input(self, record: Record, text: str, beside_results: bool) -> None:
        kind, typed = inputs.classify(text, inputs.by_harness(record))
        if beside_results and typed in ("", inputs.TOOL_LOADED):
            return
        if record.is_meta and text.startswith("[Image"):
            return  # part of the prompt before it, even if that has no text
        if not self._queue.recorded(text, typed) and not self._is_echo(kind, typed):
            turn = self._top.begin(kind, typed, record.timestamp)
            if kind is not Input.SYSTEM:
                self._responses.prompted(turn)
            if kind is Input.PROMPT and (record.plan_content or typed.startswith(dialogs.HANDOVER + "\n")):
                dialogs.hand_over(turn, record)

    def _is_echo(self, kind: Input, typed: str) -> bool:
        """Tell whether a slash command repeats the prompt before it: some releases write one again once it has run."""
        if kind is Input.COMMAND:
            for turn in reversed(self._top.turns[-4:]):
                if turn.kind is not Input.SYSTEM or turn.usage:
                    echoed = turn.kind is Input.PROMPT and turn.text == typed and not turn.usage
                    turn.kind = kind if echoed else turn.kind
                    return echoed
        return False

    def _other(self, thread: Thread, record: Record, keep: Keep) -> None:
        kind, run = record.type, self.run
        if kind == "progress":
            self._progress(record, keep)
        elif kind == "queue-operation":
            text = typed_text(record.content)
            self._subagents.notified(text)
            if thread is self._top:
                self._queue.operate(record, text)
        elif kind == "attachment" or kind == "system":
            if thread is self._top and not record.is_sidechain:
                self._beside_conversation(record)
        elif kind == "custom-title":
            run.title = record.custom_title
        elif kind == "ai-title":
            self._ai_title = record.ai_title
        elif kind == "summary":
            self._summaries.append((record.leaf_uuid, record.summary))
        elif kind not in BOOKKEEPING:
            run.problems.unknown += 1

    def _beside_conversation(self, record: Record) -> None:
        """Read what a person typed from an attachment or a system record, and note its id for a summary to name."""
        queued, at = record.attachment, record.timestamp
        if queued and queued.type == "queued_command":
            self._subagents.notified(text := typed_text(queued.prompt))
            if not self._is_replay(record.uuid or (at, text)):
                self._times.append(at)
                self._queue.attach(queued, at)
        elif not (record.uuid and self._is_replay(record.uuid)) and record.subtype == "local_command":
            kind, typed = inputs.classify(typed_text(record.content), inputs.by_harness(record))
            if kind is Input.COMMAND and not self._is_echo(kind, typed):
                self._times.append(at)
                self._top.begin(Input.ASIDE, typed, at)
                self._top.begin(Input.SYSTEM, "", at)

    def _progress(self, record: Record, keep: Keep) -> None:
        """Read the copy of a subagent's record that early 2.1 releases write, if the subagent's own log is gone."""
        if record.data and (id := record.data.agent_id):
            self._subagents.link(id, record.parent_call)
            if id not in self._logged and (copy := self._decode_copy(record.data.message)):
                self._feed(copy, keep, self.run.subagent(id))
