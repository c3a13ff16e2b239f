"""Lets a program fill a graph for its own agent."""

import json
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from pathlib import PurePath
from typing import get_args

from backstory._errors import BackstoryError
from backstory._graph import edits
from backstory._graph.arguments import resolve, subject_of
from backstory._graph.body import Stored, text_of
from backstory._graph.commits import announced_commits
from backstory._graph.model import FileRead, Input, Message, ModelCall, Run, Steering, Thread, ToolCall, Touch, Turn
from backstory._terms import Status, Verb
from backstory._text import wellformed


class Graph:
    """A graph is one session of an agent, with its subagents. `read` returns one; `Graph()` is empty."""

    def __init__(self) -> None:
        self._run = Run()

    def add_session(
        self,
        id: str = "",
        *,
        source: str = "",
        title: str = "",
        branch: str = "",
        working_dir: str = "",
        parent_id: str = "",
    ) -> "SessionBuilder":
        """Add the top-level session. A graph has at most one. A subagent that is read on its own has a `parent_id`."""
        run = self._run
        if run.root is not None:
            raise BackstoryError("this graph already has a top-level session; use add_subagent for a nested one")
        run.id, run.source, run.title, run.branch = map(_text, (id, source, title, branch))
        run.working_dir, run.parent_id = _text(working_dir), _text(parent_id)
        return SessionBuilder(run, run.top())

    def add_subagent(self, spawned_by: str | None = None) -> "SessionBuilder":
        """Add a nested session. Its work belongs to the prompt that owns the tool call whose id is `spawned_by`."""
        alias = f"built:{len(self._run.subagents)}"
        if spawned_by:
            self._run.spawns[alias] = _text(spawned_by)
        return SessionBuilder(self._run, self._run.subagent(alias))


class SessionBuilder:
    """A builder adds to one session, in the order that things happened. Work goes under the latest input.

    A time without a zone is taken as UTC.
    """

    def __init__(self, run: Run, thread: Thread) -> None:
        self._run, self._thread = run, thread

    def add_prompt(self, text: str, *, aside: bool = False, at: datetime | None = None) -> None:
        """Add what a person typed: a prompt, or a slash command as `/name arguments`.

        An `aside` is a command that the agent's program answers itself. Work after it continues the prompt before it.
        """
        self._thread.begin(Input.ASIDE if aside else Input.PROMPT, _text(text).strip(), self._time(at))
        if aside:
            self._thread.begin(Input.SYSTEM)

    def add_input(self, text: str = "", *, continues: bool = True, at: datetime | None = None) -> None:
        """Add an input that is no prompt. The work after it continues the last prompt, or else is unattributed."""
        self._thread.begin(Input.SYSTEM if continues else Input.OTHER, _text(text), self._time(at))

    def add_message(self, text: str, *, model: str = "", at: datetime | None = None) -> None:
        """Add what the agent said."""
        self._turn.events.append(Message(_text(text), self._time(at), _text(model)))

    def add_model_call(
        self,
        model: str = "",
        *,
        input_tokens: int = 0,
        output_tokens: int = 0,
        cache_read_tokens: int = 0,
        cache_write_tokens: int = 0,
        unclassified_tokens: int = 0,
        web_searches: int = 0,
        provider: str = "",
        speed: str = "",
        service_tier: str = "",
        estimated: bool = False,
        bulk: str | None = None,
        id: str = "",
        at: datetime | None = None,
    ) -> None:
        """Add one request's tokens or, with `bulk` as "prompt" or "session", a total for the whole of that.

        The `id` is unique to the request, and tells it from its copy in a forked session.
        """
        _check_choice("bulk", bulk, (None, "prompt", "session"))
        if min(input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, unclassified_tokens) < 0:
            raise BackstoryError("a count of tokens cannot be negative")
        if web_searches < 0:
            raise BackstoryError("a count of web searches cannot be negative")
        call = ModelCall(
            id=_text(id),
            model=_text(model),
            input_tokens=int(input_tokens),
            output_tokens=int(output_tokens),
            cache_read_tokens=int(cache_read_tokens),
            cache_write_tokens=int(cache_write_tokens),
            unclassified_tokens=int(unclassified_tokens),
            web_searches=int(web_searches),
            provider=_text(provider),
            speed=_text(speed),
            service_tier=_text(service_tier),
            estimated=bool(estimated),
            bulk=bulk is not None,
            started_at=self._time(at),
        )
        (self._run.session_usage if bulk == "session" else self._turn.usage).append(call)

    def add_tool_call(
        self,
        name: str,
        input: Mapping[str, object] | str = "",
        output: str | Stored | None = None,
        *,
        id: str = "",
        verb: Verb = "other",
        status: Status | None = None,
        reads: Iterable[str] = (),
        diffs: Mapping[str, str] | None = None,
        subject: str | None = None,
        answers: Mapping[str, str] | None = None,
        correction: str = "",
        plan: str = "",
        at: datetime | None = None,
    ) -> None:
        """Add a tool call with its result, the paths it read, and a unified diff for each path it edited.

        `status` defaults to "ok" if there is an output, and to "no_result" if not. The `subject` is the command,
        path or pattern that it acted on, and defaults to the argument that is usually that. The person's part in it is
        their `answers` by question, the `correction` that they typed on refusing it, or the `plan` that they approved.
        """
        status = status or ("no_result" if output is None else "ok")
        _check_choice("verb", verb, get_args(Verb))
        _check_choice("status", status, get_args(Status))
        arguments = input if isinstance(input, str) else dict(input)
        if not isinstance(input, str):
            input = json.dumps(arguments, ensure_ascii=False, separators=(",", ":"), default=str)
        subject = subject_of(verb, arguments) if subject is None else subject
        call = ToolCall(_text(id), _text(name), verb, _text(input), _text(subject), self._time(at), status)
        call.output = output if output is None or hasattr(output, "load") else _text(output)
        call.steering = _steering(answers or {}, correction, plan)
        if status not in ("error", "interrupted"):
            touches: list[Touch] = [FileRead(self._path(path)) for path in reads]
            touches += [edits.from_unified(self._path(path), _text(diff)) for path, diff in (diffs or {}).items()]
            call.touches = tuple(touches)
        if verb == "execute" and call.output:
            call.commits = announced_commits(text_of(call.output))
        self._turn.events.append(call)

    def interrupt(self) -> None:
        """Record that the person stopped the turn under way."""
        self._turn.interrupted = True

    @property
    def _turn(self) -> Turn:
        return self._thread.turn

    def _path(self, path: str) -> str:
        return resolve(_text(path), self._run.working_dir)

    def _time(self, at: datetime | None) -> datetime | None:
        if at is not None and at.tzinfo is None:
            at = at.replace(tzinfo=UTC)
        self._run.saw(at)
        return at


def wrap(run: Run) -> Graph:
    graph = Graph()
    graph._run = run
    return graph


def unwrap(graph: Graph) -> Run:
    return graph._run


def _steering(answers: Mapping[str, str], correction: str, plan: str) -> tuple[Steering, ...]:
    said = [Steering("answer", _text(answer).strip(), _text(question).strip()) for question, answer in answers.items()]
    said += [Steering("correction", _text(correction).strip()), Steering("plan", _text(plan).strip())]
    return tuple(steering for steering in said if steering.text)


def _text(value: object) -> str:
    """Refuse a value of the wrong type while it is still plain who gave it. None stands for no text."""
    if value is None:
        return ""
    if not isinstance(value, str | PurePath):
        raise BackstoryError(f"a graph takes text where it was given {type(value).__name__}")
    return wellformed(str(value))


def _check_choice(name: str, value: object, choices: tuple[object, ...]) -> None:
    if value not in choices:
        raise BackstoryError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
