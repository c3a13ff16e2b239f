"""What becomes of an archived session when its log changes."""

import os
import random

import pytest

from backstory._archive import copying, writer
from support.archive import archive, archive_folder, delete_logs, generations, library, prompts_of
from support.claude import ClaudeLog
from support.codex import CodexLog
from support.story import LOG_WRITERS, Story


@pytest.fixture
def log(home):
    log = ClaudeLog(home)
    log.prompt("One")
    log.prompt("Two")
    return log


def truncate(log):
    log.path.write_bytes(log.path.read_bytes().splitlines(keepends=True)[0])


def test_a_log_that_grew_replaces_its_copy(home, log):
    assert archive().added == 1
    log.prompt("Three")
    assert prompts_of(log.id) == ["One", "Two", "Three"]

    report = archive()
    delete_logs(home)

    assert (report.added, report.updated, report.sessions, len(generations())) == (0, 1, 1, 1)
    assert prompts_of(log.id) == ["One", "Two", "Three"]


@pytest.mark.parametrize("loses_catalog", [False, True])
def test_nothing_is_written_when_nothing_is_new(home, loses_catalog):
    for write in LOG_WRITERS.values():
        write(home, Story())
    archive()
    before = generations()
    if loses_catalog:
        (archive_folder() / "catalog.json").write_text("{")

    report = archive()

    assert (report.added, report.updated, report.sessions, generations()) == (0, 0, len(library().list()), before)
    assert {copy.ref.version for copy in library().copies() if copy.ref.is_archived} == {
        copy.ref.version for copy in library().copies() if copy.log_path
    }


def test_a_truncated_log_is_kept_beside_the_fuller_one_which_is_read_and_restored(home, log):
    whole = log.path.read_bytes()
    archive()
    truncate(log)
    archive()

    assert len(generations()) == 2
    assert prompts_of(log.id) == ["One", "Two"]
    delete_logs(home)
    library().archivist.restore(log.id)
    assert log.path.read_bytes() == whole
    archive()
    assert len(generations()) == 1  # the restored log begins with both


def test_of_two_generations_with_as_much_work_the_later_is_read(home, log):
    archive()
    log.path.write_bytes(log.path.read_bytes().replace(b"Two", b"Too"))
    archive()
    delete_logs(home)
    assert (len(generations()), prompts_of(log.id)) == (2, ["One", "Too"])


def test_a_subagent_that_the_agent_deleted_stays_with_its_growing_session(home, log):
    helper = log.spawn("Look")
    helper.say("Found it.")
    archive()
    helper.path.unlink()
    log.prompt("Three")
    without = library().list()[0].tokens
    archive()

    (session,) = library().list()
    assert (len(generations()), session.prompts_total, session.tokens) == (1, 3, without + 110)
    assert archive().updated == 0


def test_a_log_that_its_agent_moved_is_held_once(home):
    log = CodexLog(home)
    log.prompt("One")
    archive()
    (home / ".codex/archived_sessions").mkdir()
    moved = log.path.rename(home / ".codex/archived_sessions" / log.path.name)
    archive()
    delete_logs(home)
    library().archivist.restore(log.id)
    assert (len(generations()), log.path.exists(), moved.exists()) == (1, False, True)


def change_before(monkeypatch, owner, name, log, change, times=1):
    """Change a log just before a function is called for it, as if the agent were at work meanwhile."""
    original, changes = getattr(owner, name), [change] * times

    def after_the_change(*arguments):
        if changes and log.id in repr(arguments[1]):
            changes.pop()(log)
        return original(*arguments)

    monkeypatch.setattr(owner, name, after_the_change)


def replace(log):
    (other := log.path.with_name("other")).write_bytes(log.path.read_bytes().replace(b"Two", b"Too"))
    other.replace(log.path)


CHANGES = {
    "grows": (lambda log: log.prompt("Three"), ["One", "Two", "Three"]),
    "shrinks": (truncate, ["One"]),
    "is replaced": (replace, ["One", "Too"]),
}


@pytest.mark.parametrize("moment", [(copying, "take"), (writer, "write")], ids=["found", "measured"])
@pytest.mark.parametrize("change", CHANGES)
def test_a_log_that_changes_while_it_is_copied(home, log, monkeypatch, change, moment):
    make, prompts = CHANGES[change]
    (old,) = (copy.ref.version for copy in library().copies())
    change_before(monkeypatch, *moment, log, make)
    warnings = []

    assert archive(warnings.append).failed == 0
    is_cut_midway = change == "shrinks" and moment == (writer, "write")
    assert ["was cut short while it was being copied" in warning for warning in warnings] == [True] * is_cut_midway
    # The cache may know that version, and the copy is not of it.
    assert old not in [copy.ref.version for copy in library().copies()]
    archive()
    delete_logs(home)
    assert (len(generations()), prompts_of(log.id)) == (1, prompts)


def test_a_log_that_never_holds_still_is_named_and_the_others_are_copied(home, log, monkeypatch):
    ClaudeLog(home).prompt("Another")
    change_before(monkeypatch, writer, "write", log, lambda _: os.truncate(log.path, log.path.stat().st_size - 1), 3)
    warnings = []

    report = archive(warnings.append)

    assert (report.added, report.failed) == (1, 1)
    assert warnings[-1] == f"session {log.id} is not archived: {log.path} kept being rewritten while it was copied"


def test_a_patient_run_takes_new_sessions_but_lets_a_large_running_one_rest(home, log):
    log.say(random.Random(1).randbytes(300_000).hex())
    archive()
    log.prompt("Three")
    ClaudeLog(home).prompt("Another")
    report = archive(is_patient=True)
    assert (report.added, report.updated) == (1, 0)
