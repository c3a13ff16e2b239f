"""Measures the archive: python benchmarks/archive.py [HOME REPOSITORY FILE:LINE]

Without arguments it makes 300 sessions and a repository. A home that is given is copied, and left as it is.
"""

import json
import random
import resource
import shutil
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from generate import MB, busy_session
from measure import BACKSTORY, Command, baseline_command, cost, environment, once
from review import build

ARCHIVE = [*BACKSTORY, "archive", "--json"]


def processor_time(command: Command, home: Path, folder: Path | None = None, runs: int = 5) -> float:
    """Return the least of several runs' times on the processor, in user and system mode."""
    times = []
    for _ in range(runs):
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        subprocess.run([*map(str, command)], env=environment(home), cwd=folder, capture_output=True, check=True)
        times.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)
    return min(times)


def history(home: Path, repository: Path, line: str) -> None:
    questions = [["list"], ["search", "return"], ["why", line]]

    def ask_all() -> list[float]:
        return [processor_time([*BACKSTORY, *each, "--json"], home, repository) for each in questions]

    base, from_logs = processor_time(baseline_command(home), home, runs=2), ask_all()
    base_elapsed, started = once(baseline_command(home), home), time.perf_counter()
    first = processor_time(ARCHIVE, home, runs=1)
    elapsed, later = time.perf_counter() - started, processor_time(ARCHIVE, home)
    report = json.loads(subprocess.check_output(ARCHIVE, env=environment(home)))
    for log in list(home.rglob("*.jsonl")):
        log.unlink()
    size = report["bytes"] / report["log_bytes"]
    print(
        f"{report['sessions']} sessions, {report['log_bytes'] / MB:.0f} MB of logs; the archive is {size:.1%} of that"
    )
    print(f"{first:6.2f} s  the first archive, {first / base:.2f}× json.loads on each line")
    print(f"{elapsed:6.2f} s  the same by the clock, {elapsed / base_elapsed:.2f}×")
    print(f"{later:6.2f} s  with nothing new")
    for question, before, after in zip(questions, from_logs, ask_all(), strict=True):
        print(f"{after:6.2f} s  a warm {question[0]} from the archive alone, and {before:.2f} s from the logs")


def one_log(home: Path, size: int) -> None:
    log = busy_session(home, size * MB, random.Random(size))
    show = [*BACKSTORY, "show", log.stem, "--json"]
    from_log, peak = processor_time(show, home, runs=1), cost(ARCHIVE, home).megabytes
    log.unlink()
    print(f"{peak:5.0f} MB  to archive one log of {size} MB")
    print(
        f"{processor_time(show, home, runs=1):6.2f} s  to show it from the archive, and {from_log:.2f} s from the log"
    )


def main() -> None:
    with TemporaryDirectory() as scratch:
        home = Path(scratch, "home")
        if sys.argv[1:]:
            history(shutil.copytree(sys.argv[1], home), Path(sys.argv[2]), sys.argv[3])
            return
        home.mkdir()
        build(home, home / "shop", random.Random(1))
        history(home, home / "shop", "lib/part_0.py:150")
    for size in (20, 200):
        with TemporaryDirectory() as scratch:
            one_log(Path(scratch), size)


if __name__ == "__main__":
    main()
