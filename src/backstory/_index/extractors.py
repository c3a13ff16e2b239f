"""Drawing one kind of fact from many sessions, on every core."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from hashlib import blake2b
from itertools import accumulate
from typing import Any, Generic, TypeVar

from msgspec import Struct, msgpack

from backstory._errors import BackstoryError
from backstory._readers.agent import Ref
from backstory._readers.driver import Log
from backstory._readers.registry import open_ref
from backstory._redact import Rules
from backstory._render import LearningSealer, Sealer
from backstory._transcript.ownership import Outline

T = TypeVar("T")

_WORTH_PROCESSES = 16 * 2**20  # bytes of logs
_LARGEST_BATCH = 24


class OpenedSession(Struct):
    """One session, opened for its stages."""

    found: Ref
    log: Log
    outline: Outline
    sealer: LearningSealer


class Extractor(Struct, Generic[T], frozen=True):
    """A kind of fact. What `extract` gives is stored, so its text must be masked. It is sent to other processes."""

    name: str
    shape: type[T]
    extract: Callable[[OpenedSession], T]
    needs_bodies: bool = True  # the tools' inputs, outputs and diffs


# A session, and the stages that it has to go through.
Job = tuple[Ref, Sequence[Extractor[Any]]]
# Each stage's encoded result, or why the session could not be read.
Extracted = list[bytes] | str


def digest(text: str) -> int:
    """Stands for raw text where only equality matters. It fits an SQLite integer."""
    return int.from_bytes(blake2b(text.encode("utf-8", "surrogatepass"), digest_size=8).digest(), signed=True)


def run_jobs(jobs: Sequence[Job], sealer: Sealer) -> Iterator[tuple[Job, Extracted]]:
    done = 0
    sizes = accumulate(_size(found) for found, _ in jobs)
    if len(jobs) > 1 and (cores := _cores()) > 1 and any(size > _WORTH_PROCESSES for size in sizes):
        # If processes cannot be started, or one is killed, the rest is done here.
        with suppress(OSError, RuntimeError):
            for extracted in _in_processes(jobs, sealer, min(cores, len(jobs))):
                yield jobs[done], extracted
                done += 1
    for job in jobs[done:]:
        yield job, _extract(job, sealer)


def _extract(job: Job, sealer: Sealer) -> Extracted:
    found, stages = job
    try:
        log = open_ref(found, may_skim=not any(stage.needs_bodies for stage in stages))
        reading = OpenedSession(found, log, Outline(log.run), sealer.for_sessions(log.run))
        return [msgpack.encode(stage.extract(reading)) for stage in stages]
    except BackstoryError as error:
        return str(error)
    except Exception as error:  # one log must never stop the rest
        return f"cannot read {found.path}: an unexpected {type(error).__name__}"


def _in_processes(jobs: Sequence[Job], sealer: Sealer, workers: int) -> Iterator[Extracted]:
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    # Forking starts at once, but is safe only on Linux, and only while there is one thread.
    method = "fork" if sys.platform == "linux" and threading.active_count() == 1 else "spawn"
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context(method), _start_worker)
    try:
        work = partial(_extract_in_worker, sealer.home, sealer.rules)
        for extracted in pool.map(work, _batches(jobs, workers)):
            yield from extracted
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _batches(jobs: Sequence[Job], workers: int) -> Iterator[Sequence[Job]]:
    """Large ones first, since each costs a round trip, and small ones last, so that the workers end together."""
    start = 0
    while start < len(jobs):
        size = min((len(jobs) - start) // (3 * workers) + 1, _LARGEST_BATCH)
        yield jobs[start : start + size]
        start += size


def _start_worker() -> None:
    from multiprocessing import parent_process

    def end_with_parent() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends a worker at once, and without a traceback
    threading.Thread(target=end_with_parent, daemon=True).start()


def _extract_in_worker(home: str, rules: Rules, jobs: Sequence[Job]) -> list[Extracted]:
    return [_extract(job, _worker_sealer(home, rules)) for job in jobs]


@lru_cache(maxsize=1)
def _worker_sealer(home: str, rules: Rules) -> Sealer:
    return Sealer(home, rules)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _size(found: Ref) -> int:
    try:
        return found.path.stat().st_size
    except OSError:
        return 0
