"""Sums over work. They never depend on what is listed."""

import math
from collections.abc import Iterable, Sequence

from backstory._graph.model import FileEdit, Input, ModelCall
from backstory._terms import Outcome
from backstory._transcript.options import Floor, Price
from backstory._transcript.ownership import Outline, Work
from backstory._transcript.records import Effects, TokenUsage


def effects(*works: Work) -> Effects:
    calls = [call for work in works for call in work.calls]
    read, edited = set(), set()
    reads = edits = hunks = added = removed = 0
    for work in works:
        for touch in work.touches:
            if isinstance(touch, FileEdit):
                edited.add(touch.path)
                edits, hunks = edits + 1, hunks + touch.hunks
                added, removed = added + touch.added, removed + touch.removed
            else:
                read.add(touch.path)
                reads += 1
    return Effects(
        files_read=len(read),
        files_edited=len(edited),
        reads=reads,
        files_changed=edits,
        diff_hunks=hunks,
        added_lines=added,
        removed_lines=removed,
        tool_calls=len(calls),
        execute_calls=[call.verb for call in calls].count("execute"),
        failed_calls=[call.status for call in calls].count("error"),
    )


def token_usage(usage: Sequence[ModelCall], models: list[str]) -> TokenUsage:
    return TokenUsage(
        tokens=tokens(usage),
        estimated_tokens=estimated_tokens(usage),
        uncached_input_tokens=sum([call.input_tokens for call in usage]),
        output_tokens=sum([call.output_tokens for call in usage]),
        cache_read_tokens=sum([call.cache_read_tokens for call in usage]),
        cache_write_tokens=sum([call.cache_write_tokens for call in usage]),
        unclassified_tokens=sum([call.unclassified_tokens for call in usage]),
        api_calls=sum([not call.bulk for call in usage]),
        models=models,
    )


def tokens(usage: Iterable[ModelCall]) -> int:
    return sum([call.tokens for call in usage])


def estimated_tokens(usage: Iterable[ModelCall]) -> int:
    return sum([call.tokens for call in usage if call.estimated])


def all_usage(outline: Outline) -> list[ModelCall]:
    usage: list[ModelCall] = []
    for work in outline.works:
        usage += work.usage
    return usage + outline.run.session_usage


def cost(usage: Sequence[ModelCall], price: Price | None) -> tuple[float | None, bool]:
    """Return the dollars, and whether some of the usage had no price."""
    if price is None:
        return None, False
    prices = [price(call) for call in usage]
    is_floor = any(dollars is None and call.tokens for call, dollars in zip(usage, prices, strict=True))
    is_floor = is_floor or Floor in map(type, prices)
    return round(math.fsum(filter(None, prices)), 12), is_floor


def outcome(outline: Outline) -> Outcome:
    if [call for work in outline.works for call in work.calls if call.commits]:
        return "committed"
    for turn in reversed(outline.run.top_turns()):
        if turn.interrupted:
            return "interrupted"
        if turn.kind is not Input.SYSTEM or turn.events:  # a notification that nothing answered is no turn
            break
    return "unknown"


def has_inner_trace(outline: Outline) -> bool:
    if outline.summary:
        return outline.summary.has_inner_trace
    return any(work.steps or work.touches or any(not call.bulk for call in work.usage) for work in outline.works)
