"""Admitting records to a transcript, in order, until the byte budget is spent."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice, tee
from typing import TypeVar

from backstory._errors import BackstoryError
from backstory._graph.builder import Graph, unwrap
from backstory._transcript.cutting import Cutter
from backstory._transcript.options import DEFAULT_LIMITS, NO_META, Clean, Limits, Meta, Price, check_count
from backstory._transcript.ownership import Outline, Work
from backstory._transcript.records import Activity, ToolCall, Transcript, to_json
from backstory._transcript.shaping import Shaper

T = TypeVar("T")


def build(
    graph: Graph,
    meta: Meta = NO_META,
    limits: Limits = DEFAULT_LIMITS,
    clean: Clean | None = None,
    *,
    after: int = 0,
    count: int | None = None,
    price: Price | None = None,
) -> Transcript:
    """Shape a graph as a bounded conversation. Nothing is masked unless `clean` does it: see `Renderer`.

    `clean` is given each text before it is cut, and returns as many characters. `after` and `count` list a
    window of prompts. `price` gives a model call's dollars, or None if it has no price.
    """
    return list_transcript(Shaper(Outline(unwrap(graph)), limits, Cutter(clean), price), meta, after, count)


def list_transcript(
    shaper: Shaper,
    meta: Meta = NO_META,
    after: int = 0,
    count: int | None = None,
    between_prompts: Callable[[], None] = lambda: None,
) -> Transcript:
    check_count("after", after)
    check_count("count", count or 0)
    session, limit = shaper.session(meta), shaper.limits.bytes
    # Flags are measured as `false`, the longer word, so setting one later cannot overrun the budget.
    session.prompts_truncated = False
    transcript = Transcript(session=session, activity={}, truncated=False, limit_bytes=limit)
    budget = _Budget(limit)
    if not budget.spend(needed := len(to_json(transcript))):
        raise BackstoryError(f"Limits.bytes is {limit}, too small for the session's own fields, which take {needed}")
    works, ahead = tee(shaper.outline.prompts[after:][:count])
    calls = _tool_calls(ahead, shaper)
    for work in works:
        between_prompts()
        prompt, activity = shaper.prompt(work), shaper.empty_activity(work)
        separators = len('"":') + 2 * bool(session.prompts)
        if not budget.spend(len(to_json(prompt)) + len(prompt.turn_id) + len(to_json(activity)) + separators):
            break
        session.prompts.append(prompt)
        transcript.activity[prompt.turn_id] = _fill(activity, work, calls, shaper, budget)
        transcript.truncated |= activity.messages_truncated or activity.tool_calls_truncated
        if budget.is_spent:
            break
    session.prompts_truncated = after + len(session.prompts) < session.prompts_total
    transcript.truncated |= session.prompts_truncated or shaper.has_cut or budget.is_spent
    return transcript


def list_activity(shaper: Shaper, work: Work) -> Activity:
    """List one prompt's activity, whatever the prompts before it took of the budget."""
    activity, budget = shaper.empty_activity(work), _Budget(shaper.limits.bytes)
    budget.spend(len(to_json(activity)))
    return _fill(activity, work, _tool_calls([work], shaper), shaper, budget)


class _Budget:
    """A budget admits records until one does not fit, and none after that."""

    def __init__(self, size: int) -> None:
        self._left = size

    @property
    def is_spent(self) -> bool:
        return self._left < 0

    def spend(self, size: int) -> bool:
        self._left -= size
        return not self.is_spent

    def admit(self, records: Iterable[T]) -> list[T]:
        admitted: list[T] = []
        for record in () if self.is_spent else records:
            if not self.spend(len(to_json(record)) + bool(admitted)):
                break
            admitted.append(record)
        return admitted


def _tool_calls(works: Iterable[Work], shaper: Shaper) -> Iterator[ToolCall]:
    return shaper.tool_calls(call for work in works for call in work.calls[: shaper.limits.tool_calls])


def _fill(activity: Activity, work: Work, calls: Iterator[ToolCall], shaper: Shaper, budget: _Budget) -> Activity:
    """List a prompt's activity. Its tool calls are the next of `calls`."""
    first_call = islice((call for call in work.usage if not call.bulk), 1)
    activity.invocations = budget.admit(map(shaper.invocation, first_call))
    activity.messages = budget.admit(map(shaper.message, work.messages[: shaper.limits.messages]))
    activity.tool_calls = budget.admit(islice(calls, min(len(work.calls), shaper.limits.tool_calls)))
    activity.messages_truncated = len(activity.messages) < len(work.messages)
    activity.tool_calls_truncated = len(activity.tool_calls) < len(work.calls)
    return activity
