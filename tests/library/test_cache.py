import gc
import json
import resource
import signal
import sqlite3
import stat
import subprocess
from contextlib import closing

import pytest

from backstory import Rules
from backstory._config import Config
from backstory._graph.model import Run
from backstory._index import cache, extractors, open_logs
from backstory._sources.folders import AgentFolder, UserFolder
from support.claude import ClaudeLog
from support.command import COMMAND, backstory, json_of
from support.library import FussyFolder, UntidyFolder, library_in
from support.story import LOG_WRITERS, Story


@pytest.fixture
def log(home):
    log = ClaudeLog(home)
    log.prompt("alpha")
    log.say("Done.")
    return log


@pytest.fixture
def opened(monkeypatch):
    """The sessions that are read."""
    ids, open = [], AgentFolder.open
    monkeypatch.setattr(AgentFolder, "open", lambda self, ref, **how: ids.append(ref.run_id) or open(self, ref, **how))
    return ids


@pytest.fixture
def file(library, tmp_path):
    return cache.cache_path(tmp_path / "cache", library.sealer)


def answers(library, word="alpha"):
    return library.listing(summed=True).value.sums.tokens, len(library.search(word))


def many_sessions(home, count=30):
    for _ in range(count):
        log = ClaudeLog(home)
        log.prompt("alpha " + "filler " * 2000)


def test_only_what_changed_is_read_again(library, home, log, opened, monkeypatch):
    monkeypatch.setattr(open_logs, "_MOST_OPEN", 0)  # as if each question were a command of its own
    ClaudeLog(home).prompt("untouched")
    child = log.spawn("task")
    assert answers(library) == (220, 1)
    opened.clear()
    assert (answers(library), opened) == ((220, 1), [])
    child.say("more")
    assert (answers(library), set(opened)) == ((330, 1), {log.id})


def test_a_log_that_grows_is_replaced_and_is_deleted(library, log, file):
    assert answers(library) == (110, 1)
    log.prompt("alpha again")
    assert answers(library) == (110, 2)
    log.path.write_bytes(log.path.read_bytes().replace(b"alpha", b"gamma"))
    assert (answers(library), answers(library, "gamma")) == ((110, 0), (110, 2))
    log.path.unlink()
    assert answers(library, "gamma") == (0, 0)
    with closing(sqlite3.connect(file)) as connection:
        assert connection.execute("SELECT * FROM passages").fetchall() == []


def test_a_changed_rule_replaces_the_private_file(library, home, log, file):
    answers(library)
    stricter = library_in(home, config=Config(Rules(patterns=["alpha"])), cache_folder=file.parent)
    assert answers(stricter) == (110, 0)
    (file,) = file.parent.iterdir()
    assert b"alpha" not in file.read_bytes()
    assert stat.S_IMODE(file.stat().st_mode) == 0o600


@pytest.mark.parametrize(
    "damage",
    [
        lambda _: b"no database" * 99,
        lambda data: data[: len(data) // 2],
        lambda data: data[:4096] + bytes(len(data) - 4096),
        lambda data: data.replace(b"claude_code", b"claude_cake"),
        lambda data: data.replace(b"Done.", b"Gone."),
    ],
)
def test_a_damaged_cache_is_rebuilt(library, log, file, warnings, damage):
    expected = library.search("done")
    file.write_bytes(damage(file.read_bytes()))
    assert library.search("done") == expected
    assert warnings == []


def test_a_cache_folder_that_cannot_be_made(library, log, file, warnings):
    file.parent.write_text("a file in its way")
    assert answers(library) == (110, 1)
    assert "without the cache" in warnings[0]


def test_a_cache_that_stays_locked(library, log, file, warnings, monkeypatch):
    monkeypatch.setattr(cache, "_LOCK_WAIT_SECONDS", 0)
    answers(library)
    with closing(sqlite3.connect(file)) as holder:
        holder.execute("BEGIN EXCLUSIVE")
        assert answers(library) == (110, 1)
    assert "locked" in warnings[0]


def test_a_full_disk(home):
    many_sessions(home)
    done = backstory(
        "search", "alpha", "--json", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10**5,) * 2)
    )
    assert b"without the cache" in done.stderr
    assert len(json.loads(done.stdout)) == len(json_of("search", "alpha")) == 30


def test_several_commands_at_once(home):
    many_sessions(home)
    running = [subprocess.Popen([*COMMAND, "search", "alpha", "--json"], stdout=subprocess.PIPE) for _ in range(5)]
    assert [len(json.loads(process.communicate()[0])) for process in running] == [30] * 5


def test_a_kill_in_the_middle_of_writing(home):
    many_sessions(home)
    dying = """
import os, signal
from backstory.__main__ import main
from backstory._index import cache, sync
add, added = cache.add_extract, []
def add_then_die(*arguments):
    added.append(add(*arguments))
    if len(added) == 10:
        os.kill(os.getpid(), signal.SIGKILL)
cache.add_extract, sync._SECONDS_BETWEEN_WRITES = add_then_die, 0
main()
"""
    assert subprocess.run([COMMAND[0], "-c", dying, "search", "alpha"]).returncode == -signal.SIGKILL
    assert len(json_of("search", "alpha")) == 30


def test_another_commands_sources_are_neither_listed_nor_dropped(library, home, log, file, tmp_path, monkeypatch):
    ClaudeLog(tmp_path / "elsewhere").prompt("alpha too")
    wider = library_in(home, more_sources=[UserFolder(tmp_path / "elsewhere")], cache_folder=file.parent)
    assert (answers(wider), answers(library)) == ((110, 2), (110, 1))
    monkeypatch.setattr(UserFolder, "open", None)
    assert answers(wider) == (110, 2)


@pytest.fixture
def two_cores(monkeypatch):
    monkeypatch.setattr(extractors, "_WORTH_PROCESSES", 0)
    monkeypatch.setattr(extractors, "cores", lambda: 2)


def test_other_processes_give_the_same_answer(library, home, opened, warnings, request):
    many_sessions(home, 4)
    alone = library_in(home).search("alpha")
    opened.clear()
    request.getfixturevalue("two_cores")
    assert (library.search("alpha"), len(alone)) == (alone, 4)
    assert (opened, warnings) == ([], [])


def test_a_log_that_another_process_cannot_read_costs_only_itself(home, two_cores, warnings, tmp_path):
    many_sessions(tmp_path / "logs", 12)
    ClaudeLog(tmp_path / "logs").prompt("unreadable")
    library = library_in(home, more_sources=[FussyFolder(tmp_path / "logs")], warn=warnings.append)
    assert len(library.list()) == 12
    assert [warning.endswith("an unexpected ValueError") for warning in warnings] == [True]


def test_what_other_processes_leave_behind_is_removed(home, two_cores, tmp_path, monkeypatch):
    many_sessions(tmp_path / "logs", 4)
    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    monkeypatch.setattr("tempfile.tempdir", None)

    assert len(library_in(home, more_sources=[UntidyFolder(tmp_path / "logs")]).list()) == 4
    assert list(temporary.iterdir()) == []


def test_processes_that_cannot_start_are_reported(library, home, two_cores, warnings, monkeypatch):
    def refuse(*_):
        raise OSError("too many processes")

    many_sessions(home, 4)
    monkeypatch.setattr("concurrent.futures.ProcessPoolExecutor", refuse)
    monkeypatch.setattr("os.fork", refuse, raising=False)
    assert len(library.search("alpha")) == 4
    assert ["on one core" in warning for warning in warnings] == [True]


@pytest.mark.parametrize("log_format", sorted(LOG_WRITERS.keys() - {"opencode-export"}))
def test_a_session_is_freed_once_it_is_indexed_without_waiting_for_the_collector(home, monkeypatch, log_format):
    monkeypatch.setattr(open_logs, "_MAY_GROW_SECONDS", 0)
    LOG_WRITERS[log_format](home, Story())
    gc.collect()
    before = sum(isinstance(each, Run) for each in gc.get_objects())

    gc.disable()
    try:
        library = library_in(home)
        assert library.list() and library.usage()
        library.search("tax")
        library.audit()
        assert sum(isinstance(each, Run) for each in gc.get_objects()) == before
    finally:
        gc.enable()
