"""Draw one kind of fact from many sessions, on every core."""

import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import partial
from itertools import accumulate, takewhile
from typing import Any, Generic, TypeVar

from msgspec import Struct, msgpack
from xxhash import xxh3_64_intdigest

from backstory._errors import BackstoryError, OnlySlower
from backstory._index.open_logs import OpenLogs, may_grow
from backstory._index.workers import cores, in_processes
from backstory._readers.agent import Ref, Warn
from backstory._readers.driver import Log
from backstory._readers.files import size_of
from backstory._redact import Rules
from backstory._render import LearningSealer, Sealer
from backstory._sources.source import Copy
from backstory._transcript.ownership import Outline

T = TypeVar("T")

_WORTH_PROCESSES = 16 * 2**20  # bytes of logs
_LARGEST_BATCH = 24
_SECONDS_READ_EARLY = 0.1  # which bounds the memory that such logs take, whatever their format
_MOST_NEWLY_FOLLOWED = 2  # logs at a time, since they are read on one core


class OpenedSession(Struct):
    """An opened session is what extractors work on."""

    ref: Ref
    log: Log
    outline: Outline
    sealer: LearningSealer


def _keep_as_it_is(connection: sqlite3.Connection, key: int, data: bytes) -> bytes:
    return data


class Extractor(Struct, Generic[T], frozen=True):
    """An extractor draws one kind of fact from a session, perhaps in another process.

    What `extract` gives is stored, so its text must be masked. To be queried in SQL, it has tables of its own, which
    `schema` creates and `store` fills from the encoded result. `store` returns the bytes that are still to be kept.
    """

    name: str
    shape: type[T]
    extract: Callable[[OpenedSession], T]
    needs_bodies: bool = True  # the tools' inputs, outputs and diffs
    schema: str = ""
    store: Callable[[sqlite3.Connection, int, bytes], bytes] = _keep_as_it_is


class Job(Struct):
    copy: Copy
    extractors: list[Extractor[Any]]

    @property
    def may_skim(self) -> bool:
        return not any(extractor.needs_bodies for extractor in self.extractors)


# It is each extractor's encoded result, or else why the session could not be read.
Extracted = list[bytes] | str


def digest(text: str) -> int:
    """Return a hash that stands for raw text where only equality matters, and fits an SQLite integer."""
    return xxh3_64_intdigest(text.encode("utf-8", "surrogatepass")) - 2**63


def run_jobs(
    jobs: Sequence[Job], sealer: Sealer, warn: Warn, open_logs: OpenLogs | None = None
) -> Iterator[tuple[Job, Extracted]]:
    """Give each job with its result, in order. When only a few logs have changed, `open_logs` starts to follow them."""
    followed = {job.copy for job in jobs if open_logs and job.copy in open_logs}
    if open_logs and len(jobs) - len(followed) <= _MOST_NEWLY_FOLLOWED:
        followed |= {job.copy for job in jobs if may_grow(job.copy)}
    in_files = [job for job in jobs if job.copy.ref.file and job.copy not in followed]
    is_worth_it = len(in_files) > 1 and any(size > _WORTH_PROCESSES for size in accumulate(map(_size, in_files)))
    workers = min(cores(), len(in_files)) if is_worth_it else 1
    results = _in_processes(in_files, sealer, workers) if workers > 1 else iter(())
    for job in jobs:
        if open_logs and job.copy in followed:
            yield job, _extract(job, sealer, open_logs.borrow(job.copy, may_skim=job.may_skim))
            continue
        try:
            extracted = next(results, None) if job.copy.ref.file else None
        except (OSError, RuntimeError) as error:
            cause = f"other processes failed with {type(error).__name__}"
            warn(OnlySlower(f"reading logs on one core, so more slowly: {cause}"))
            extracted = None
        yield job, _extract(job, sealer) if extracted is None else extracted


def _extract(job: Job, sealer: Sealer, lent: AbstractContextManager[Log] | None = None) -> Extracted:
    """Run a job on the log that is `lent`, or else on one that is opened for it."""
    ref = job.copy.ref
    try:
        with lent or nullcontext(job.copy.open(may_skim=job.may_skim)) as log:
            if log.run.problems.was_cut_short:
                return f"session {ref.run_id} is left out, as its log was cut short while it was being read; ask again"
            opened = OpenedSession(ref, log, Outline(log.run), sealer.for_sessions(log.run))
            return [msgpack.encode(extractor.extract(opened)) for extractor in job.extractors]
    except BackstoryError as error:
        return str(error)
    except Exception as error:  # one log must never stop the rest
        return f"cannot read {ref.path or f'session {ref.run_id}'}: an unexpected {type(error).__name__}"


def _in_processes(jobs: Sequence[Job], sealer: Sealer, workers: int) -> Iterator[Extracted]:
    work = partial(_extract_in_worker, sealer.home, sealer.rules)
    return in_processes(work, list(_batches(jobs, workers)), workers)


def _batches(jobs: Sequence[Job], workers: int) -> Iterator[Sequence[Job]]:
    """Large batches go first, since each has a cost of its own, and small ones last, so that workers end together."""
    start = 0
    while start < len(jobs):
        size = min((len(jobs) - start) // (3 * workers) + 1, _LARGEST_BATCH)
        yield jobs[start : start + size]
        start += size


def _extract_in_worker(home: str, rules: Rules, jobs: Sequence[Job]) -> list[Extracted]:
    """Read logs for a moment before drawing from any, as each drives the extractors out of the processor's cache."""
    sealer, early = Sealer(home, rules), dict[Copy, AbstractContextManager[Log]]()
    deadline = time.monotonic() + _SECONDS_READ_EARLY
    for job in takewhile(lambda _: time.monotonic() < deadline, jobs):
        with suppress(Exception):  # which `_extract` meets again, and reports
            early[job.copy] = nullcontext(job.copy.open(may_skim=job.may_skim))
    return [_extract(job, sealer, early.pop(job.copy, None)) for job in jobs]


def _size(job: Job) -> int:
    return size_of(file) if (file := job.copy.ref.file) else 0
