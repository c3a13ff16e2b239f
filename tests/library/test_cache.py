import json
import resource
import signal
import sqlite3
import stat
import subprocess
from contextlib import closing

import pytest

from backstory import Rules
from backstory._index import cache, extractors
from backstory._library.library import Library
from backstory._render import Sealer
from support.claude import ClaudeLog
from support.command import COMMAND, backstory, json_of


@pytest.fixture
def log(home):
    log = ClaudeLog(home)
    log.prompt("alpha")
    log.say("Done.")
    return log


@pytest.fixture
def opened(monkeypatch):
    """The sessions that are read."""
    ids, open_ref = [], extractors.open_ref
    monkeypatch.setattr(extractors, "open_ref", lambda found, **how: ids.append(found.run_id) or open_ref(found, **how))
    return ids


def answers(library, word="alpha"):
    return library.listing(summed=True).value.sums.tokens, len(library.search(word).value)


def many_sessions(home, count=30):
    for _ in range(count):
        log = ClaudeLog(home)
        log.prompt("alpha " + "filler " * 2000)


def test_only_what_changed_is_read_again(library, home, log, opened):
    ClaudeLog(home).prompt("untouched")
    child = log.spawn("task")
    assert answers(library) == (220, 1)
    opened.clear()
    assert (answers(library), opened) == ((220, 1), [])
    child.say("more")
    assert (answers(library), set(opened)) == ((330, 1), {log.id})


def test_a_log_that_grows_is_replaced_and_is_deleted(library, log):
    assert answers(library) == (110, 1)
    log.prompt("alpha again")
    assert answers(library) == (110, 2)
    log.path.write_bytes(log.path.read_bytes().replace(b"alpha", b"gamma"))
    assert (answers(library), answers(library, "gamma")) == ((110, 0), (110, 2))
    log.path.unlink()
    assert answers(library, "gamma") == (0, 0)
    with closing(sqlite3.connect(library.cache.path)) as connection:
        assert connection.execute("SELECT * FROM passages").fetchall() == []


def test_a_changed_rule_replaces_the_private_file(library, log):
    answers(library)
    stricter = Library(library.machine, Sealer(rules=Rules(patterns=["alpha"])), library.cache.path.parent)
    assert answers(stricter) == (110, 0)
    (file,) = library.cache.path.parent.iterdir()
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
def test_a_damaged_cache_is_rebuilt(library, log, warnings, damage):
    expected = library.search("done")
    library.cache.path.write_bytes(damage(library.cache.path.read_bytes()))
    assert library.search("done") == expected
    assert warnings == []


def test_a_cache_folder_that_cannot_be_made(library, log, warnings):
    library.cache.path.parent.write_text("a file in its way")
    assert answers(library) == (110, 1)
    assert "without the cache" in warnings[0]


def test_a_cache_that_stays_locked(library, log, warnings, monkeypatch):
    monkeypatch.setattr(cache, "_LOCK_WAIT_SECONDS", 0)
    answers(library)
    with closing(sqlite3.connect(library.cache.path)) as holder:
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
from backstory._index import fulltext, sync
add, added = fulltext.add, []
def add_then_die(*arguments):
    added.append(add(*arguments))
    if len(added) == 10:
        os.kill(os.getpid(), signal.SIGKILL)
fulltext.add, sync._SECONDS_BETWEEN_WRITES = add_then_die, 0
main()
"""
    assert subprocess.run([COMMAND[0], "-c", dying, "search", "alpha"]).returncode == -signal.SIGKILL
    assert len(json_of("search", "alpha")) == 30


def test_other_processes_give_the_same_answer(library, home, monkeypatch):
    many_sessions(home, 4)
    alone = Library(library.machine, library.sealer, None).search("alpha")
    monkeypatch.setattr(extractors, "_WORTH_PROCESSES", 0)
    monkeypatch.setattr(extractors, "_cores", lambda: 2)
    assert library.search("alpha") == alone
    assert len(alone.value) == 4
