"""Put what a person said in an agent's dialogs into the one form that every reader gives it."""

from collections.abc import Callable, Iterable

from backstory._graph.body import text_of
from backstory._graph.model import FileEdit, Steering, Thread, ToolCall


def answers(pairs: Iterable[tuple[object, object]]) -> tuple[Steering, ...]:
    """Return an answer for each question that got one. What was chosen is a text, or a list of texts."""
    given = []
    for question, chosen in pairs:
        choices = chosen if isinstance(chosen, list) else [chosen]
        if text := ", ".join(filter(None, map(_trimmed, choices))):
            given.append(Steering("answer", text, _trimmed(question)))
    return tuple(given)


def questions_in(arguments: object) -> list[dict[str, object]]:
    """Return the `questions` of a call's arguments, with an empty one in the place of any that is malformed."""
    questions = arguments.get("questions") if isinstance(arguments, dict) else None
    return [each if isinstance(each, dict) else {} for each in questions] if isinstance(questions, list) else []


def correction(typed: object) -> tuple[Steering, ...]:
    """Return what the person typed on refusing a call, or nothing if they only refused."""
    return (Steering("correction", text),) if (text := _trimmed(typed)) else ()


def approved(plan: object) -> tuple[Steering, ...]:
    return (Steering("plan", text),) if (text := _trimmed(plan)) else ()


def written_plan(thread: Thread, is_plan: Callable[[str], bool]) -> str:
    """Return a plan that the agent keeps in a file, by replaying its edits to the last such file that it changed.

    The result is empty if the edits do not tell the whole of it.
    """
    calls = [event for turn in thread.turns for event in turn.events if isinstance(event, ToolCall)]
    edits = [touch for call in calls for touch in call.touches if isinstance(touch, FileEdit) and is_plan(touch.path)]
    plan: str | None = None
    for edit in edits:
        if edit.path == edits[-1].path:
            for hunk in f"\n{text_of(edit.diff)}".split("\n@@")[1:]:
                plan = _apply(hunk.split("\n")[1:], plan)
    return plan or ""


def _apply(hunk: list[str], text: str | None) -> str | None:
    old = "\n".join(line[1:] for line in hunk if not line.startswith("+"))
    new = "\n".join(line[1:] for line in hunk if not line.startswith("-"))
    if not old:
        return new
    return text.replace(old, new, 1) if text and old in text else None


def _trimmed(value: object) -> str:
    return value.strip() if isinstance(value, str) else ""
