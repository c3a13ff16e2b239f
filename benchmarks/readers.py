"""Times each agent's reader on the same work, written by the tests' own writers: python benchmarks/readers.py"""

import gc
import random
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from generate import MB, code

import backstory

sys.path.append(str(Path(__file__).parent.parent / "tests"))

from support.claude import ClaudeLog
from support.cline import ClineLog
from support.codex import CodexLog
from support.copilot import CopilotLog
from support.cursor import CursorEditor, CursorStore, CursorTranscript
from support.gemini import GeminiLog
from support.opencode import OpenCodeLog
from support.pi import PiLog
from support.qwen import QwenLog

PROMPTS = 300
WRITERS = (
    ClaudeLog,
    CodexLog,
    CursorEditor,
    CursorStore,
    CursorTranscript,
    GeminiLog,
    OpenCodeLog,
    CopilotLog,
    PiLog,
    QwenLog,
    ClineLog,
)


def write(writer: type, home: Path) -> Path:
    log, rng = writer(home), random.Random(1)
    for _ in range(PROMPTS):
        log.prompt(code(rng, 3))
        for number in range(4):
            log.read(f"part_{number}.py", code(rng, 150))
            log.edit(f"part_{number}.py", code(rng, 3), code(rng, 9))
            log.run("make check", code(rng, 30))
        log.say(code(rng, 12))
    return log.save() if hasattr(log, "save") else log.path


def seconds_to_read(path: Path) -> float:
    started = time.perf_counter()
    backstory.read(path)
    return time.perf_counter() - started


def main() -> None:
    gc.set_threshold(100_000, 20, 100)  # as the commands do
    print(f"Reading {PROMPTS} prompts with 12 tool calls each")
    for writer in WRITERS:
        with TemporaryDirectory() as home:
            path = write(writer, Path(home))
            seconds = min(seconds_to_read(path) for _ in range(5))
            print(f"{writer.__name__:<20}{path.stat().st_size / MB:>6.0f} MB{seconds:>8.2f} s", flush=True)


if __name__ == "__main__":
    main()
