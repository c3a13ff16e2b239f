"""What a list needs of each session: its totals, marks to filter by, and its model calls for sums over forks."""

import math
import re
from array import array
from collections.abc import Iterable
from functools import lru_cache
from itertools import accumulate
from zlib import crc32

from msgspec import Struct

from backstory._index.extractors import Extractor, OpenedSession, digest
from backstory._index.models import Sums
from backstory._story.problems import warnings
from backstory._transcript import totals
from backstory._transcript.options import NO_META
from backstory._transcript.prices import list_price
from backstory._transcript.records import Session


class Summary(Struct, array_like=True):
    session: Session
    warnings: list[str]
    marks: bytes  # see `mark`
    call_ids: bytes  # these two are arrays, with an item for each model call that has an id
    call_tokens: bytes

    def has(self, mark: int) -> bool:
        return mark in memoryview(self.marks).cast("q")


class Cost(Struct, array_like=True):
    dollars: float
    is_floor: bool
    by_call: bytes  # an array beside `Summary.call_ids`


def mark(kind: str, value: str) -> int:
    """Filters compare hashes of raw values, since masking makes different values equal."""
    return digest(f"{kind}:{value}")


def path_parts(path: str) -> list[str]:
    """The same for either slash, and for any letter case on a Windows drive."""
    path = path.lower() if path[1:2] == ":" else path
    return [part for part in re.split(r"[/\\]", path) if part not in ("", ".")]


def _summarise(reading: OpenedSession) -> Summary:
    outline, sealer = reading.outline, reading.sealer
    session, notes = sealer.seal((sealer.shaper(outline).session(NO_META), warnings(outline))).value
    calls = [call for call in totals.all_usage(outline) if call.id]
    return Summary(
        session,
        notes,
        array("q", _marks(reading)).tobytes(),
        array("q", [_id_mark(call.id.encode()) for call in calls]).tobytes(),
        array("q", [call.tokens for call in calls]).tobytes(),
    )


def _id_mark(id: bytes) -> int:
    """There are many ids, and a checksum forwards and backwards gives 63 bits sooner than `digest` does."""
    return crc32(id) << 31 ^ crc32(id[::-1])


def _marks(reading: OpenedSession) -> set[int]:
    run = reading.outline.run
    folders = path_parts(run.working_dir)[:64]
    marks = {mark("branch", run.branch), mark("in", "/".join(folders))}
    marks.update(mark("under", folder) for folder in accumulate(folders, "{}/{}".format))
    for path in {touch.path for work in reading.outline.works for touch in work.touches}:
        marks.update(_file_marks(path))
    return marks


@lru_cache(maxsize=16384)  # a project's sessions keep coming back to the same files
def _file_marks(path: str) -> tuple[int, ...]:
    return tuple(mark("file", ending) for ending in accumulate(path_parts(path)[:-65:-1], "{1}/{0}".format))


def _cost(reading: OpenedSession) -> Cost:
    usage = totals.all_usage(reading.outline)
    dollars, is_floor = totals.cost(usage, list_price)
    return Cost(dollars or 0, is_floor, array("d", [list_price(call) or 0 for call in usage if call.id]).tobytes())


SUMMARIES = Extractor("summary", Summary, _summarise, needs_bodies=False)


def costs() -> Extractor[Cost]:
    from importlib.metadata import version

    return Extractor(f"cost {version('genai-prices')}", Cost, _cost, needs_bodies=False)


def sum_up(summaries: list[Summary], prices: list[Cost] | None) -> Sums:
    repeated = _copied(summaries, [summary.call_tokens for summary in summaries], "q")
    sums = Sums(sum(summary.session.tokens for summary in summaries) - round(repeated))
    if prices is not None:
        sums.cost_usd = sum(cost.dollars for cost in prices) - _copied(summaries, [c.by_call for c in prices], "d")
        sums.cost_is_floor = any(cost.is_floor for cost in prices)
    return sums


def _copied(summaries: Iterable[Summary], amounts: Iterable[bytes], code: str) -> float:
    """The sum of `amounts`, arrays of type `code`, over the model calls that an earlier session has too."""
    seen: set[int] = set()
    repeats: list[float] = []
    for summary, packed in zip(summaries, amounts, strict=True):
        ids = array("q", summary.call_ids)
        if not seen.isdisjoint(ids):
            # A log may grow between two stages, so one array may be the longer.
            repeats += [amount for id, amount in zip(ids, array(code, packed), strict=False) if id in seen]
        seen.update(ids)
    return math.fsum(repeats)
