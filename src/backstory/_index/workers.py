"""Share batches of work among processes."""

import marshal
import os
import select
import signal
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

B = TypeVar("B")
R = TypeVar("R")
Work = Callable[[B], list[R]]  # it turns a batch into results of plain data, such as bytes and lists


def cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def in_processes(work: Work[B, R], batches: Sequence[B], count: int) -> Iterator[R]:
    """Yield the results of each batch, in order.

    Raises `OSError` or `RuntimeError` if the processes cannot start, or one of them dies.
    """
    # A worker that a signal ends cannot remove its own temporary files, such as the copy of a database.
    with tempfile.TemporaryDirectory(prefix="backstory-", ignore_cleanup_errors=True) as folder:
        # Forking starts at once, but is safe only on Linux, and only while there is one thread.
        can_fork = sys.platform == "linux" and threading.active_count() == 1
        yield from (_forked if can_fork else _spawned)(work, batches, count, Path(folder))


def _spawned(work: Work[B, R], batches: Sequence[B], count: int, folder: Path) -> Iterator[R]:
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    pool = ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _start_spawned, (folder,))
    try:
        for results in pool.map(work, batches):
            yield from results
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _start_spawned(folder: Path) -> None:
    from multiprocessing import parent_process

    parent = parent_process()
    assert parent
    _start_worker(folder, parent.join)


def _forked(work: Work[B, R], batches: Sequence[B], count: int, folder: Path) -> Iterator[R]:
    """Fork without a pool, whose imports and threads would add a thirtieth to a first `list`.

    Results are passed in files, so that no worker waits while this process is busy with an earlier one.
    """
    workers: list[int] = []
    reading, writing = os.pipe()

    def take_batches() -> None:
        os.close(reading)
        _take_batches(work, batches, folder, writing)

    try:
        with os.fdopen(reading, "rb") as announcements:
            with os.fdopen(writing, "wb"):
                for _ in range(count):
                    workers.append(_fork(take_batches))
            finished: set[int] = set()
            for number in range(len(batches)):
                while number not in finished:
                    if not (line := announcements.readline()):
                        raise ChildProcessError("a worker ended before its batch did")
                    finished.add(int(line))
                results = marshal.loads((file := folder / str(number)).read_bytes())
                file.write_bytes(b"")  # its name must stay, as the mark that the batch is taken
                yield from results
    finally:
        for worker in workers:
            with suppress(OSError):
                os.kill(worker, signal.SIGKILL)
                os.waitpid(worker, 0)


def _fork(task: Callable[[], None]) -> int:
    """Return the id of a copy of this process that does only this task, however that ends."""
    if child := os.fork():
        return child
    try:
        task()
    finally:
        os._exit(0)


def _take_batches(work: Work[B, R], batches: Sequence[B], folder: Path, pipe: int) -> None:
    """Do each batch whose file no other worker has created yet, and announce its number."""
    closing = select.poll()
    closing.register(pipe, select.POLLERR)  # which comes once nobody reads it
    _start_worker(folder, closing.poll)
    for number, batch in enumerate(batches):
        try:
            file = (folder / str(number)).open("xb")
        except FileExistsError:
            continue
        with file:
            marshal.dump(work(batch), file)
        os.write(pipe, b"%d\n" % number)


def _start_worker(folder: Path, wait_for_parent: Callable[[], object]) -> None:
    def end_with_parent() -> None:
        wait_for_parent()
        os._exit(1)

    tempfile.tempdir = str(folder)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends a worker at once, and without a traceback
    threading.Thread(target=end_with_parent, daemon=True).start()
