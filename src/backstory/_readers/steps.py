"""Holds a thread's steps until they can be given to the public builder, which takes each call with its result."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any

from msgspec import Struct

from backstory._graph.body import Body, text_of
from backstory._graph.builder import SessionBuilder
from backstory._graph.model import FileEdit, ModelCall, Touch
from backstory._terms import Status, Verb


class Prompt(Struct):
    text: str
    at: datetime | None
    aside: bool = False


class Notice(Struct):
    """The agent's program wrote this input, so the prompt before it goes on."""

    at: datetime | None


class Reply(Struct):
    text: str
    at: datetime | None
    model: str


class Call(Struct):
    id: str
    name: str
    verb: Verb
    arguments: dict[str, Any]
    at: datetime | None
    subject: str | None = None
    output: Body | None = None
    status: Status = "no_result"
    touches: list[Touch] = []
    answers: dict[str, str] = {}
    correction: str = ""
    plan: str = ""


Step = Prompt | Notice | Reply | Call | ModelCall


class CallIds:
    """This gives each call of a session its own id: some providers give none, or number afresh in each response."""

    def __init__(self) -> None:
        self._used: set[str] = set()

    def distinct(self, id: str) -> str:
        if not id or id in self._used:
            id = f"{id or 'call'}-{len(self._used) + 1}"
        self._used.add(id)
        return id


def spawning_calls(steps: Iterable[Step]) -> Iterator[Call]:
    return (step for step in steps if isinstance(step, Call) and step.verb == "spawn_subagent")


def first_prompt(steps: Iterable[Step]) -> str:
    return next((step.text for step in steps if isinstance(step, Prompt)), "")


def add_steps(builder: SessionBuilder, steps: list[Step]) -> None:
    """Add the steps in order. A turn that ends on a call which was refused or cancelled counts as interrupted."""
    for step, following in zip(steps, [*steps[1:], None], strict=False):
        if isinstance(step, Prompt):
            builder.add_prompt(step.text, aside=step.aside, at=step.at)
        elif isinstance(step, Notice):
            builder.add_input(at=step.at)
        elif isinstance(step, Reply):
            builder.add_message(step.text, model=step.model, at=step.at)
        elif isinstance(step, ModelCall):
            _add_usage(builder, step)
        else:
            _add_call(builder, step)
            if step.status == "interrupted" and isinstance(following, Prompt | None):
                builder.interrupt()


def _add_usage(builder: SessionBuilder, usage: ModelCall) -> None:
    builder.add_model_call(
        usage.model,
        input_tokens=usage.input_tokens,
        output_tokens=usage.output_tokens,
        cache_read_tokens=usage.cache_read_tokens,
        cache_write_tokens=usage.cache_write_tokens,
        unclassified_tokens=usage.unclassified_tokens,
        bulk="prompt" if usage.bulk else None,
        id=usage.id,
        provider=usage.provider,
        at=usage.started_at,
    )


def _add_call(builder: SessionBuilder, call: Call) -> None:
    diffs: dict[str, str] = {}
    for edit in call.touches:
        if isinstance(edit, FileEdit):
            diffs[edit.path] = f"{diffs.get(edit.path, '')}{text_of(edit.diff)}\n"
    builder.add_tool_call(
        call.name,
        call.arguments,
        call.output,
        id=call.id,
        verb=call.verb,
        status=call.status,
        subject=call.subject,
        reads=[touch.path for touch in call.touches if not isinstance(touch, FileEdit)],
        diffs=diffs,
        answers=call.answers,
        correction=call.correction,
        plan=call.plan,
        at=call.at,
    )
