import atexit
import gc
import os
import signal
import sys
from contextlib import suppress


def main() -> None:
    # Until `run` takes over there is nothing to tidy, and a KeyboardInterrupt would print a traceback.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    # Importing and reading a log allocate much and free little, so the collector's default pace only wastes time.
    gc.set_threshold(100_000, 20, 100)
    statuses = [1]
    atexit.register(lambda: _end(statuses[-1]))  # the first to be registered runs last
    from backstory._cli import run

    try:
        sys.exit(run())
    except SystemExit as ending:
        statuses.append(ending.code if isinstance(ending.code, int) else int(ending.code is not None))
        raise


def _end(status: int) -> None:
    """End without taking the interpreter apart, which is slow, and aborts if a server's thread is still inside RE2."""
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, ValueError, AttributeError):
            stream.flush()
    os._exit(status)


if __name__ == "__main__":
    main()
