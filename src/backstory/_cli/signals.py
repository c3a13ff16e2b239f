"""Let a command that is told to end remove its temporary files first, since they hold unmasked text."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_ENDINGS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


@contextmanager
def ending_cleanly() -> Iterator[None]:
    """Turn Ctrl-C, `kill` and a closed terminal into `SystemExit`, with the status that a shell would report."""
    for number in _ENDINGS:
        if signal.getsignal(number) != signal.SIG_IGN:  # as it is under `nohup`
            signal.signal(number, _exit)
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=_restore)
    try:
        yield
    finally:
        if "multiprocessing" in sys.modules:
            for worker in sys.modules["multiprocessing"].active_children():
                worker.terminate()  # or Python would wait for its work on the way out


def _exit(number: int, _: object) -> None:
    # A terminal that closes sends its signal twice, and the second must not cut the tidying short.
    if not isinstance(sys.exception(), SystemExit):
        sys.exit(128 + number)


def _restore() -> None:
    """Let a worker be ended at once."""
    for number in _ENDINGS:
        if signal.getsignal(number) == _exit:
            signal.signal(number, signal.SIG_DFL)
