"""Draw from one session each model call, prompt and edit that counts towards usage, with its time."""

import math
import zlib
from array import array
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from functools import cache
from operator import attrgetter

from msgspec import Struct, msgpack

from backstory._graph.model import FileEdit, ModelCall, Run, ToolCall, Touch, Turn
from backstory._index.extractors import Extractor, OpenedSession, digest
from backstory._index.summaries import call_ids
from backstory._render import LearningSealer
from backstory._transcript import totals
from backstory._transcript.options import Floor
from backstory._transcript.ownership import UNATTRIBUTED, Outline, Work
from backstory._transcript.prices import list_price

# An item and a row of the report both have these, and they add up.
COUNTS = (
    "prompts",
    "tokens",
    "estimated_tokens",
    "uncached_input_tokens",
    "output_tokens",
    "cache_read_tokens",
    "cache_write_tokens",
    "unclassified_tokens",
    "added_lines",
    "removed_lines",
)
_HOUR = 3600


class Item(Struct, array_like=True, gc=False):
    """An item is one model call, prompt or edit, or else the sum of several that have one model."""

    first: float | None  # in seconds since 1970; None if the log has no times at all
    last: float | None
    model: str
    ordinal: int  # of the prompt that caused it, or that caused the first of them
    prompts: int = 0
    tokens: int = 0
    estimated_tokens: int = 0
    uncached_input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    unclassified_tokens: int = 0
    added_lines: int = 0
    removed_lines: int = 0
    roughly_dated_tokens: int = 0
    cost_usd: float = 0.0
    cost_is_floor: bool = False


class SessionUsage(Struct, array_like=True):
    """This holds a session's items twice: summed by the hour, which most questions need, and one by one."""

    hours: list[Item]
    packed_items: bytes
    packed_ids: bytes  # an array with an id for each item, which its copy in a fork has too
    prompt_times: list[float]

    def items(self) -> list[Item]:
        return msgpack.decode(zlib.decompress(self.packed_items), type=list[Item])

    def ids(self) -> Sequence[int]:
        return array("q", self.packed_ids)


def usage_of(outline: Outline, sealer: LearningSealer) -> SessionUsage:
    found, answer = list(_calls(outline)), next(iter(totals.all_usage(outline)), ModelCall())
    for work in outline.works:
        answer = next(iter(work.usage), answer)  # a prompt that nothing answered borrows the nearest answer
        found += _prompt_and_edits(outline.run, work, answer)
    items, shaper = [item for _, item in found], sealer.shaper(outline)
    names = {model: sealer.seal(shaper.field(model)).value for model in {item.model for item in items}}
    for item in items:
        item.model = names[item.model]
    return SessionUsage(
        hours=_by_hour(items),
        packed_items=zlib.compress(msgpack.encode(items), 1),
        packed_ids=array("q", [id for id, _ in found]).tobytes(),
        prompt_times=[_seconds(work.prompt.at) or 0 for work in outline.prompts],
    )


def _extract(opened: OpenedSession) -> SessionUsage:
    return usage_of(opened.outline, opened.sealer)


@cache
def usage_extractor() -> Extractor[SessionUsage]:
    from importlib.metadata import version

    return Extractor(f"usage {version('genai-prices')}", SessionUsage, _extract, needs_bodies=False)


def sum_of(items: Iterable[Item], count: str) -> int:
    return sum(map(attrgetter(count), items))


def _calls(outline: Outline) -> Iterator[tuple[int, Item]]:
    """Yield the model calls. One without a time takes that of its turn, its prompt or its session's start."""
    run = outline.run
    placed = [
        (call, work.ordinal, turn.at or work.prompt.at)
        for work in outline.works
        for turn in work.turns
        for call in turn.usage
    ]
    placed += [(call, UNATTRIBUTED, None) for call in run.session_usage]
    for id, (call, ordinal, nearby) in zip(call_ids(run, [call for call, _, _ in placed]), placed, strict=True):
        price, at = list_price(call), _seconds(call.started_at or nearby or run.started_at)
        if call.tokens or price:
            yield id, _call_item(call, at, ordinal, price)


def _call_item(call: ModelCall, at: float | None, ordinal: int, price: float | None) -> Item:
    return Item(
        at,
        at,
        call.model,
        ordinal,
        tokens=call.tokens,
        estimated_tokens=call.tokens if call.estimated else 0,
        uncached_input_tokens=call.input_tokens,
        output_tokens=call.output_tokens,
        cache_read_tokens=call.cache_read_tokens,
        cache_write_tokens=call.cache_write_tokens,
        unclassified_tokens=call.unclassified_tokens,
        roughly_dated_tokens=call.tokens if call.bulk or not call.started_at else 0,
        cost_usd=float(price or 0),
        cost_is_floor=price is None or isinstance(price, Floor),
    )


def _prompt_and_edits(run: Run, work: Work, answer: ModelCall) -> Iterator[tuple[int, Item]]:
    """Yield a prompt under its answer's model, and each of its edits under the model that was called before it."""
    prompt, model = work.prompt, answer.model
    # Two sessions can be given one text at one time, but only a fork has the same answer too.
    name = digest(f"prompt:{run.source}:{answer.id or run.id}:{_seconds(prompt.at)}:{prompt.text}")
    if work.ordinal != UNATTRIBUTED:
        at = _seconds(prompt.at or next((call.started_at for call in work.usage), None) or run.started_at)
        yield name, Item(at, at, model, work.ordinal, prompts=1)
    for turn in work.turns:
        calls = [call for call in turn.usage if call.started_at and call.model]
        for call_id, made_at, edits in _edits(turn):
            at = _seconds(made_at or turn.at or prompt.at or run.started_at)
            before = bisect_right(calls, at or 0, key=lambda call: _seconds(call.started_at) or 0)
            item = Item(at, at, calls[max(before - 1, 0)].model if calls else model, work.ordinal)
            item.added_lines, item.removed_lines = sum(e.added for e in edits), sum(e.removed for e in edits)
            yield digest(f"edit:{name}:{call_id}:{at}"), item


def _edits(turn: Turn) -> Iterator[tuple[str, datetime | None, list[FileEdit]]]:
    """Yield the edits of each tool call with its id and time, and then those that no call accounts for."""
    groups: list[tuple[str, datetime | None, Sequence[Touch]]] = [
        (call.id, call.at, call.touches) for call in turn.events if isinstance(call, ToolCall) and call.touches
    ]
    for id, at, touches in [*groups, ("", None, turn.touches)]:
        if edits := [touch for touch in touches if isinstance(touch, FileEdit) and (touch.added or touch.removed)]:
            yield id, at, edits


def _by_hour(items: list[Item]) -> list[Item]:
    hours: dict[tuple[float | None, str], list[Item]] = {}
    for item in items:
        hours.setdefault((item.first and item.first // _HOUR, item.model), []).append(item)
    return list(map(_merged, hours.values()))


def _merged(items: list[Item]) -> Item:
    times = [item.first for item in items if item.first is not None]
    ordinal = min((item.ordinal for item in items if item.ordinal), default=UNATTRIBUTED)
    merged = Item(min(times, default=None), max(times, default=None), items[0].model, ordinal)
    for count in (*COUNTS, "roughly_dated_tokens"):
        setattr(merged, count, sum_of(items, count))
    merged.cost_usd = math.fsum(item.cost_usd for item in items)
    merged.cost_is_floor = any(item.cost_is_floor for item in items)
    return merged


def _seconds(at: datetime | None) -> float | None:
    return at.timestamp() if at else None
