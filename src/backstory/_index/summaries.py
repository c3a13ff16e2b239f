"""Extract what a list needs of each session: its totals, keys to filter by, and its model calls for sums over forks."""

import math
import sqlite3
from array import array
from collections.abc import Iterable
from functools import lru_cache
from itertools import accumulate

from msgspec import Struct, msgpack

from backstory._graph.model import ModelCall, Run
from backstory._index.extractors import Extractor, OpenedSession, digest
from backstory._index.models import Sums
from backstory._story.problems import brief_provenance, loss, warnings
from backstory._transcript import totals
from backstory._transcript.options import NO_META
from backstory._transcript.ownership import Outline
from backstory._transcript.prices import list_price
from backstory._transcript.records import Session

# A filter looks for the eight bytes of a key among a session's, which is far cheaper to store than a row for each.
_SCHEMA = """
CREATE TABLE IF NOT EXISTS summaries (
    copy INTEGER PRIMARY KEY REFERENCES copies ON DELETE CASCADE,
    is_empty INTEGER, agent TEXT, run_id TEXT, folder TEXT, branch TEXT, started REAL, active REAL, filter_keys BLOB,
    has_loss INTEGER
);
CREATE INDEX IF NOT EXISTS with_loss ON summaries (copy) WHERE has_loss;
CREATE INDEX IF NOT EXISTS by_start ON summaries (started);
CREATE INDEX IF NOT EXISTS by_folder ON summaries (folder, branch, is_empty);
"""


class Summary(Struct, array_like=True):
    session: Session
    warnings: list[str]
    provenance: str
    loss: str
    active: float  # when it was last at work, in seconds since 1970
    fullness: tuple[int, int]  # its turns, then its messages and results; of two copies, the fuller is read
    filter_keys: bytes
    call_ids: bytes  # these two are arrays, with an item for each model call
    call_tokens: bytes


class Cost(Struct, array_like=True):
    dollars: float
    is_floor: bool
    by_call: bytes  # an array beside `Summary.call_ids`


def filter_key(kind: str, value: str) -> int:
    """Filters compare hashes of raw values, since masking makes different values equal."""
    return digest(f"{kind}:{value}")


def path_parts(path: str) -> list[str]:
    """Split a path at either slash, ignoring letter case on a Windows drive."""
    path = path.lower() if path[1:2] == ":" else path
    return [part for part in path.replace("\\", "/").split("/") if part and part != "."]


def call_ids(run: Run, calls: Iterable[ModelCall]) -> list[int]:
    """Identify all a run's model calls across sessions. One without an id is known again only in a copy of the run."""
    return [digest(call.id or f"{run.source}:{run.id}:{n}:{call.tokens}") for n, call in enumerate(calls)]


def _summarise(opened: OpenedSession) -> Summary:
    outline, sealer = opened.outline, opened.sealer
    shaped = sealer.shaper(outline).session(NO_META)
    session, notes, provenance = sealer.seal((shaped, warnings(outline), brief_provenance(outline.run))).value
    works, usage = outline.works, totals.all_usage(outline)
    results = [call for work in works for call in work.calls if call.output is not None]
    return Summary(
        session,
        notes,
        provenance,
        loss(outline),
        session.ended_at.timestamp() if session.ended_at else opened.ref.modified,
        (outline.turn_count, sum([len(work.steps) for work in works]) + len(results)),
        array("q", _filter_keys(outline)).tobytes(),
        array("q", call_ids(outline.run, usage)).tobytes(),
        array("q", [call.tokens for call in usage]).tobytes(),
    )


def _filter_keys(outline: Outline) -> set[int]:
    folders = accumulate(path_parts(outline.run.working_dir)[:64], "{}/{}".format)
    keys = {filter_key("branch", outline.run.branch), *(filter_key("under", folder) for folder in folders)}
    return keys.union(*map(file_keys, {touch.path for work in outline.works for touch in work.touches}))


@lru_cache(maxsize=16384)  # a project's sessions keep coming back to the same files
def file_keys(path: str) -> tuple[int, ...]:
    return tuple([filter_key("file", ending) for ending in accumulate(path_parts(path)[:-65:-1], "{1}/{0}".format)])


def _store(connection: sqlite3.Connection, key: int, data: bytes) -> bytes:
    summary = msgpack.decode(data, type=Summary)
    session = summary.session
    is_empty = not (session.prompts_total or session.has_inner_trace)
    names = (session.source, session.run_id, session.working_dir, session.git_branch)
    times = (session.started_at.timestamp() if session.started_at else summary.active, summary.active)
    row = [key, is_empty, *names, *times, summary.filter_keys, bool(summary.loss)]
    connection.execute("INSERT INTO summaries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
    return data


def _cost(opened: OpenedSession) -> Cost:
    usage = totals.all_usage(opened.outline)
    dollars, is_floor = totals.cost(usage, list_price)
    return Cost(dollars or 0, is_floor, array("d", [list_price(call) or 0 for call in usage]).tobytes())


SUMMARIES = Extractor("summary", Summary, _summarise, needs_bodies=False, schema=_SCHEMA, store=_store)


def costs() -> Extractor[Cost]:
    from importlib.metadata import version

    return Extractor(f"cost {version('genai-prices')}", Cost, _cost, needs_bodies=False)


def sum_up(summaries: list[Summary], prices: list[Cost] | None) -> Sums:
    repeated = _copied(summaries, [summary.call_tokens for summary in summaries], "q")
    sums = Sums(
        [each.session.run_id for each in summaries], sum(each.session.tokens for each in summaries) - round(repeated)
    )
    if prices is not None:
        sums.cost_usd = sum(cost.dollars for cost in prices) - _copied(summaries, [c.by_call for c in prices], "d")
        sums.cost_is_floor = any(cost.is_floor for cost in prices)
    return sums


def _copied(summaries: Iterable[Summary], amounts: Iterable[bytes], code: str) -> float:
    """Sum `amounts`, arrays of type `code`, over the model calls that an earlier session has too."""
    seen: set[int] = set()
    repeats: list[float] = []
    for summary, packed in zip(summaries, amounts, strict=True):
        ids = array("q", summary.call_ids)
        if not seen.isdisjoint(ids):
            # A log may grow between two extractors, so one array may be the longer.
            repeats += [amount for id, amount in zip(ids, array(code, packed), strict=False) if id in seen]
        seen.update(ids)
    return math.fsum(repeats)
