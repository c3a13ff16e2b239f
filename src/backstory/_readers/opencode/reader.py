"""Read one OpenCode session and its descendants into the graph, from any store."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path, PureWindowsPath

from backstory._graph.model import Input, Message, ModelCall, Run, Thread, Turn
from backstory._readers import steering
from backstory._readers.calls import Calls, arguments_text, interrupt
from backstory._readers.decoding import Decoder, moment, parse
from backstory._readers.opencode.records import (
    ABORTED,
    BOOKKEEPING,
    SHORTCUT,
    Info,
    Part,
    Session,
    Store,
    StoredMessage,
    Tokens,
)
from backstory._readers.opencode.results import read_result
from backstory._readers.opencode.version2 import Restater
from backstory._readers.stored import pack
from backstory._readers.subagents import Tasks, note_missing
from backstory._readers.wrappers import Wrappers, slash_command, typed_kind

SOURCE = "opencode"
_PLACEHOLDER_TITLES = ("New session - ", "Child session - ")
_SUBAGENT_PREAMBLE = "You are a subagent spawned by another session.\n"
_WRAPPERS = Wrappers("system-reminder")


def read_session(store: Store, session: Session, data_folder: Path) -> Run:
    run = Run(id=session.id, source=SOURCE, working_dir=session.directory, parent_id=session.parent_id or "")
    run.agent_title = "" if session.title.startswith(_PLACEHOLDER_TITLES) else session.title
    run.saw(moment(session.time.created))
    _Reader(store, run, data_folder).read()
    return run


class _Reader:
    def __init__(self, store: Store, run: Run, data_folder: Path) -> None:
        self._store, self._run, self._data_folder = store, run, data_folder
        self._calls, self._tasks = Calls(run), Tasks(run)
        self._decode_info, self._decode_part = Decoder(Info, run.problems), Decoder(Part, run.problems)
        self._sessions = [run.id]  # grows as subagents are met
        self._assignments: dict[str, list[tuple[datetime | None, str]]] = {}  # the calls that set each one to work

    def read(self) -> None:
        self._run.top()
        done, empty = set(), set()
        for id in self._sessions:
            if id not in done:
                done.add(id)
                if not self._read_session(id):
                    empty.add(id)
                self._sessions += self._store.children(id)
        note_missing(self._run, len(empty - {self._run.id}))

    def _read_session(self, id: str) -> bool:
        turns: dict[str, Turn] = {}
        latest: Turn | None = None
        for message_id, info, parts in self._messages(id):
            at = moment(info.time.created)
            self._run.saw(at)
            if info.role == "user":
                latest = turns[message_id] = self._input(id, parts, at)
            elif info.role == "assistant":
                thread = self._thread(id, at)
                latest = latest or thread.turn
                # A prompt may be queued while the one before it is still being answered.
                self._response(thread, turns.get(info.parent_id) or latest, info, parts, at)
            else:
                self._run.problems.unknown += 1
        return latest is not None

    def _messages(self, session: str) -> Iterator[tuple[str, Info, list[Part]]]:
        messages = list(self._store.messages(session))
        restater = Restater(messages, self._run.problems)
        for stored in messages:
            for info, parts in restater.restate(stored) if stored.type else [self._decode(stored)]:
                yield stored.id, info, parts

    def _decode(self, stored: StoredMessage) -> tuple[Info, list[Part]]:
        info, decoded = self._decode_info(stored.info), [self._decode_part(part) for part in stored.parts]
        parts = [part for part in decoded if part]
        self._run.problems.skipped += len(decoded) - len(parts) + (info is None)
        answers = any(part.type in ("step-start", "step-finish", "tool") for part in parts)
        return info or Info("assistant" if answers else "user"), parts

    def _thread(self, session: str, at: datetime | None) -> Thread:
        """Return a session's thread at a time. A subagent has one for each assignment, which any prompt may give."""
        if session == self._run.id:
            return self._run.top()
        assignments = self._assignments.get(session)
        if not assignments:
            return self._run.subagent(session)
        number = max(sum(1 for start, _ in assignments if start and at and start <= at) - 1, 0)
        alias = f"{session}:{number}" if number else session
        self._run.spawns[alias] = assignments[number][1]
        return self._run.subagent(alias)

    def _input(self, session: str, parts: list[Part], at: datetime | None) -> Turn:
        thread, (kind, typed) = self._thread(session, at), _classify(parts)
        typed = typed.removeprefix(_SUBAGENT_PREAMBLE)
        if session != self._run.id:
            if not thread.turns:
                self._tasks.given(thread, typed)
            kind = Input.SYSTEM
        return thread.begin(kind, typed, at)

    def _response(self, thread: Thread, turn: Turn, info: Info, parts: list[Part], at: datetime | None) -> None:
        steps = []
        for part in parts:
            if part.type == "text":
                if not part.synthetic and bytes(info.summary) != b"true":
                    turn.events.append(Message(part.text, self._time(part.time.start) or at, info.model_id))
            elif part.type == "tool":
                self._tool(thread, turn, part, self._time(part.state.time.start) or at, info.path.cwd)
            elif part.type == "step-finish":
                steps.append(part.tokens)
            elif part.type not in BOOKKEEPING:
                self._run.problems.unknown += 1
        # The message repeats the tokens of its last step only.
        calls = [_model_call(tokens, info, at) for tokens in (steps if any(steps) else [info.tokens]) if tokens]
        turn.usage += [call for call in calls if call.tokens]
        if info.error and info.error.name == ABORTED:
            interrupt(turn)

    def _tool(self, thread: Thread, turn: Turn, part: Part, at: datetime | None, cwd: str) -> None:
        state, id = part.state, self._calls.distinct(part.call_id)
        arguments, input = parse(state.input), pack(state.input, arguments_text)
        call = self._calls.begin(turn, id, part.tool, arguments, at, input=input, working_dir=cwd)
        if state.status in ("completed", "error"):
            self._calls.finish(call.id, read_result(call, state, self._data_folder))
        if call.name == "plan_exit" and call.status == "ok":
            call.steering = steering.approved(steering.written_plan(thread, _is_plan))
        if call.verb == "spawn_subagent":
            self._tasks.asked(call.id, arguments)
            if isinstance(child := state.metadata.session_id or state.metadata.child_id, str):
                self._assignments.setdefault(child, []).append((at, call.id))
                self._sessions.append(child)

    def _time(self, value: object) -> datetime | None:
        self._run.saw(at := moment(value))
        return at


def _is_plan(path: str) -> bool:
    return PureWindowsPath(path).match("*opencode/plans/*.md")


def _classify(parts: list[Part]) -> tuple[Input, str]:
    texts = [part.text for part in parts if part.type == "text" and not part.synthetic and not part.ignored]
    if typed := _WRAPPERS.strip("\n".join(texts)):
        return typed_kind(typed), typed
    for part in parts:
        if part.type == "compaction":
            return (Input.SYSTEM, "") if part.auto else (Input.COMMAND, "/compact")
        if part.type == "subtask":
            return (Input.COMMAND, slash_command(part.command)) if part.command else (Input.PROMPT, part.prompt.strip())
        if part.text.startswith(SHORTCUT):
            return Input.OTHER, ""
    return Input.PROMPT if any(part.type == "file" for part in parts) else Input.SYSTEM, ""


def _model_call(tokens: Tokens, info: Info, at: datetime | None) -> ModelCall:
    call = ModelCall(
        model=info.model_id,
        provider=info.provider_id,
        input_tokens=tokens.input,
        output_tokens=tokens.output,
        cache_read_tokens=tokens.cache.read,
        cache_write_tokens=tokens.cache.write,
        started_at=at,
    )
    # Reasoning used to be part of the output, except Google's, and is now apart from it. The total tells which.
    if tokens.total:
        call.output_tokens += min(max(tokens.total - call.tokens, 0), tokens.reasoning)
    elif tokens.reasoning > tokens.output or "gemini" in call.model:
        call.output_tokens += tokens.reasoning
    # A fork's copy of a message has a new id, but the same time.
    call.id = f"{SOURCE}:{at.timestamp()}:{call.tokens}" if at else ""
    return call


def sessions_in(run: Run, store: Store) -> list[str]:
    """Return the ids of all the sessions that a run was read from. A call may name one that has no parent."""
    named = {run.id, *(alias.partition(":")[0] for alias in run.subagents)}
    return sorted({member for id in named for member in family_of(id, store)})


def family_of(id: str, store: Store) -> list[str]:
    """Return a session and its descendants, each once even if their parents form a cycle."""
    family, known = [id], {id}
    for member in family:
        fresh = [child for child in store.children(member) if child not in known]
        known.update(fresh)
        family += fresh
    return family
