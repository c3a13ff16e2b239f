"""A damaged log is read or refused, and whatever is read of it gets through every command's code."""

import gzip
import random
import sqlite3
from contextlib import closing, suppress

import pytest

from backstory import BackstoryError
from backstory._library.packs import PackContents
from backstory._reasons.chains import Chains
from backstory._reasons.edits import edits_by_step
from backstory._transcript.ownership import Outline
from support.archive import archive, library
from support.claude import ClaudeLog
from support.library import library_in
from support.mutation import mutate
from support.opencode import OpenCode2Log
from support.pi import PiLog
from support.story import LOG_WRITERS, Story
from support.writer import put


def claude_dialogs(home, _):
    log = ClaudeLog(home)
    log.prompt("Speed it up")
    log.say("Shall I cache the rates?")
    log.prompt("yes")
    log.call("AskUserQuestion", {}, "Answered.", {"answers": {"Where?": "Redis"}, "annotations": {"Where?": {}}})
    log.call("ExitPlanMode", {"plan": "# Cache"}, "User has approved your plan.", {"plan": "# Cache"})
    log.edit("rates.py", "slow", "quick")
    return log.path


def opencode_dialogs(home, _):
    log = OpenCode2Log(home)
    log.prompt("Speed it up")
    log.call("question", {"questions": [{"question": "Where?"}]}, answers=[["Redis"]])
    log.call("shell", {}, "use the pool", failed="permission.rejected")
    log.write(".opencode/plans/rates.md", "# Cache\n")
    log.call("plan_exit", {})
    log.edit("rates.py", "slow", "quick")
    return log.save()


def pi_extensions(home, _):
    log, child = PiLog(home), PiLog(home)
    log.prompt("Speed it up")
    log.call("questionnaire", {}, details={"questions": [{"id": "a"}], "answers": [{"id": "a", "label": "Redis"}]})
    child.prompt("Task: Cache the rates")
    child.edit("rates.py", "slow", "quick")
    moved = put(log.path.with_suffix("") / "r1/run-0/session.jsonl", child.path.read_text("utf-8"))
    child.path.unlink()
    log.call("subagent", {"task": "Cache the rates"}, details={"runId": "r1", "results": [{"sessionFile": str(moved)}]})
    return log.path


WRITERS = LOG_WRITERS | {write.__name__: write for write in (claude_dialogs, opencode_dialogs, pi_extensions)}


def use(found, path):
    """Show, explain and pack a log, and return how many prompts it has."""
    session = found.open(path)
    outline = Outline(session.run)
    for ordinal, step in edits_by_step(outline):
        Chains(outline).chain(ordinal, found.sealer.mask, step=step if step >= 0 else None)
    PackContents.of_sessions([session], found.sealer).pack()
    return len(session.presenter().transcript(0, None).value.session.prompts)


@pytest.mark.parametrize("name", WRITERS)
def test_a_mutated_log_is_read_or_refused(tmp_path, name):
    paths, warnings, read = [], [], 0
    for seed in range(12):
        paths.append(WRITERS[name](home := tmp_path / str(seed), Story()))
        chance = random.Random(seed)
        for file in sorted(file for file in home.rglob("*") if file.is_file()):
            mutate(file, chance)
        library_in(home, warn=warnings.append).copies()
    found = library_in(tmp_path, from_paths=[tmp_path], warn=warnings.append)
    for path in paths:
        try:
            read += bool(use(found, path))
        except BackstoryError as error:
            warnings.append(str(error))
    for ask in (found.list, found.usage, lambda: found.search("rate", deep=True)):
        ask()
    assert read >= 3
    assert [warning for warning in warnings if "unexpected" in warning or "plug-in failed" in warning] == []


@pytest.mark.parametrize("name", ["claude", "codex", "pi", "qwen"])
def test_a_damaged_compressed_log_is_never_read_short_in_silence(home, name):
    path, chance = LOG_WRITERS[name](home, Story()), random.Random(1)
    whole, data = library_in(home).read(path), gzip.compress(path.read_bytes(), mtime=0)
    for _ in range(20):
        at = chance.randrange(len(data))
        path.write_bytes(data[:at] + chance.choice([b"", chance.randbytes(1) + data[at + 1 :]]))
        with suppress(BackstoryError):
            presenter = library_in(home).open(path).presenter()
            assert presenter.warnings() or presenter.transcript(0, None).value == whole


@pytest.mark.parametrize("time", [-1, 1e300, float("inf")])
def test_a_database_that_dates_a_session_absurdly_stops_no_command(home, time):
    with closing(sqlite3.connect(LOG_WRITERS["opencode-2"](home, Story()))) as connection, connection:
        connection.execute("UPDATE session_v2 SET time_created = NULL, time_updated = ?", [time])
        connection.execute("UPDATE session_message SET data = json_remove(data, '$.time', '$.content')")
    assert (len(library().list()), archive().added) == (1, 1)


def test_a_setting_that_is_no_path_stops_no_command(home):
    PiLog(home).prompt("Go")
    put(home / ".pi/agent/settings.json", {"sessionDir": "~/lo\0gs"})
    assert library().doctor_report().value.sessions == 1


def test_a_log_that_ends_with_the_calendar_stops_no_command(home):
    ClaudeLog(home).prompt("Go", timestamp="9999-12-31T23:59:59.999999Z")
    assert (len(library().list()), len(library().search("go")), len(library().usage(by="agent"))) == (1, 1, 1)
