"""Times whole processes, each in a home and an environment of its own."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

BACKSTORY = [sys.executable, "-m", "backstory"]
_JSON_LOADS = """
import json, sys
for path in sys.argv[1:]:
    for line in open(path, "rb"):
        try:
            json.loads(line)
        except ValueError:
            pass
"""
# A child's peak memory starts from that of the process that forked it, so a small one stands between.
_PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))
"""
Command = Sequence[object]


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def environment(home: Path) -> dict[str, str]:
    """The last two keep the peers from calling home."""
    quiet = {"DO_NOT_TRACK": "1", "AGENTSVIEW_DISABLE_UPDATE_CHECK": "1"}
    return {"PATH": os.environ["PATH"], "LANG": "C.UTF-8", "HOME": str(home), **quiet}


def once(command: Command, home: Path) -> float:
    started = time.perf_counter()
    quiet = subprocess.DEVNULL
    subprocess.run([*map(str, command)], env=environment(home), stdout=quiet, stderr=quiet, check=True)
    return time.perf_counter() - started


def best(command: Command, home: Path, runs: int = 5) -> float:
    return min(once(command, home) for _ in range(runs))


def best_cold(command: Command, home: Path, runs: int = 3) -> float:
    """With no cache of backstory's. The logs are in the system's own file cache."""
    times = []
    for _ in range(runs):
        for cache in (".cache", "Library/Caches"):
            shutil.rmtree(home / cache, ignore_errors=True)
        times.append(once(command, home))
    return min(times)


def baseline(home: Path) -> float:
    """The least that a plain script could do: `json.loads` on each line."""
    return best(baseline_command(home), home, 3)


def baseline_command(home: Path) -> Command:
    return [sys.executable, "-c", _JSON_LOADS, *home.rglob("*.jsonl")]


def cost(command: Command, home: Path) -> Cost:
    started = time.perf_counter()
    peak = subprocess.check_output([sys.executable, "-c", _PEAK, *map(str, command)], env=environment(home), cwd=home)
    return Cost(time.perf_counter() - started, float(peak))
