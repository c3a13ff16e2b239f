"""Etags tell a live page what has changed: a prompt's or a step's etag changes whenever its drawing would.

They are hashes of raw text, under a salt that Python picks anew for each process, so they give nothing away.
"""

import zlib
from collections import Counter
from collections.abc import Iterable, Iterator

from backstory._graph.model import Message, Run, ToolCall
from backstory._transcript import totals
from backstory._transcript.ownership import Work

_EXACT_IN_JAVASCRIPT = 2**53


def work_etag(work: Work, run: Run) -> int:
    steps = tuple(step_etag(*step) for step in work.steps)
    spent = (totals.tokens(work.usage), bool(run.session_usage))
    return _etag(work.ordinal, work.prompt.text, work.prompt.at, work.interrupted, len(work.touches), spent, steps)


def step_etag(depth: int, event: Message | ToolCall) -> int:
    if isinstance(event, Message):
        return _etag(depth, event.at, event.text)
    # A large output is on disk, and is not worth loading: it arrives together with a status.
    output = event.output if isinstance(event.output, str) else event.output is None
    return _etag(depth, call_key(event), event.subject, event.status, output, len(event.touches), len(event.steering))


def call_key(call: ToolCall) -> int:
    """Return a key that is the same in every process, since an open panel must outlive a change of server."""
    return zlib.crc32(ascii((call.id, call.name, str(call.at))).encode())


def undrawn(etags: dict[int, int], drawn: Iterable[int]) -> Iterator[int]:
    """Yield the keys of the etags that are not among `drawn`. Two equal steps must be drawn twice."""
    left = Counter(drawn)
    for key, etag in etags.items():
        left[etag] -= 1
        if left[etag] < 0:
            yield key


def _etag(*facts: object) -> int:
    return hash(facts) % _EXACT_IN_JAVASCRIPT
