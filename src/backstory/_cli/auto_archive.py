"""Archive in a process of its own, which no command waits for. `[archive] auto` in the config file asks for that."""

import os
import subprocess
import sys
import threading
import time
from contextlib import suppress

_SECONDS_BETWEEN_RUNS = 600


def start() -> "subprocess.Popen[bytes] | None":
    """Start a run that outlasts this command, and that holds none of its pipes open."""
    command = [sys.executable, "-P", "-m", __name__]  # without -P, the current folder could supply the package
    quiet, flags = subprocess.DEVNULL, getattr(subprocess, "DETACHED_PROCESS", 0)
    with suppress(OSError):
        return subprocess.Popen(
            command, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True, creationflags=flags
        )
    return None


def repeat() -> None:
    """Start a run now, and again from time to time for as long as this command runs."""

    def loop() -> None:
        while process := start():
            process.wait()
            time.sleep(_SECONDS_BETWEEN_RUNS)

    threading.Thread(target=loop, daemon=True).start()


def _main() -> None:
    from backstory._cli.signals import ending_cleanly
    from backstory._index.filters import EVERYTHING
    from backstory._library.full import FullLibrary
    from backstory._library.library import Setup

    if sys.platform != "win32":
        os.nice(10)
    with ending_cleanly():  # if another run has the archive, the work is left to that
        FullLibrary(Setup.of_user(lambda _: None)).archivist.update(EVERYTHING, sys.exit, is_patient=True)


if __name__ == "__main__":
    _main()
