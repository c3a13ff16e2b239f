"""What a person said in an agent's dialogs, in the one form that every reader gives it."""

from collections.abc import Iterable

from backstory._graph.model import Steering


def answers(pairs: Iterable[tuple[object, object]]) -> tuple[Steering, ...]:
    """Return an answer for each question that got one. What was chosen is a text, or a list of texts."""
    given = []
    for question, chosen in pairs:
        choices = chosen if isinstance(chosen, list) else [chosen]
        if text := ", ".join(filter(None, map(_trimmed, choices))):
            given.append(Steering("answer", text, _trimmed(question)))
    return tuple(given)


def correction(typed: object) -> tuple[Steering, ...]:
    """Return what the person typed on refusing a call, or nothing if they only refused."""
    return (Steering("correction", text),) if (text := _trimmed(typed)) else ()


def approved(plan: object) -> tuple[Steering, ...]:
    return (Steering("plan", text),) if (text := _trimmed(plan)) else ()


def _trimmed(value: object) -> str:
    return value.strip() if isinstance(value, str) else ""
