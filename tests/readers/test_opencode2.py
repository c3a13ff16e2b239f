import json
import sqlite3
from contextlib import closing

import pytest

from backstory._graph.body import text_of
from backstory._readers.registry import open_log
from support.opencode import OpenCode2Log, OpenCodeLog
from support.reading import calls_of, discovered, each_prompt, replies_of, run_of, session_of, statuses_of
from support.writer import put


@pytest.fixture
def log(home):
    log = OpenCode2Log(home)
    log.prompt("Go")
    return log


def test_an_upgraded_database_has_each_message_once(home):
    old, unmoved = OpenCodeLog(home), OpenCodeLog(home)
    asked, answered = old.prompt("Before"), old.say("Old.")
    unmoved.prompt("Not copied yet")
    unmoved.save()
    followed = open_log(old.save(), old.id)

    new = OpenCode2Log(home, id=old.id)
    new.prompt("Before", id=asked)
    new.say("Old.", id=answered)
    new.prompt("After")
    new.say("New.")
    new.name("Renamed")
    (fresh := OpenCode2Log(home, start=old.now.replace(hour=1))).prompt("Fresh")
    fresh.save()
    new.save()

    assert sorted(ref.run_id for ref in discovered(home)) == sorted([old.id, unmoved.id, fresh.id])
    assert followed.refresh()
    assert [(turn.text, len(turn.usage)) for turn in followed.run.root.turns] == [("Before", 1), ("After", 1)]
    assert followed.run.agent_title == "Renamed"
    assert run_of(old.path, unmoved.id).root.turn.text == "Not copied yet"


def test_only_what_a_person_typed_is_a_prompt(log):
    log.add("synthetic", text="A job has ended.")
    log.say("Noted.", tokens={"input": 100, "output": 10, "reasoning": 5})
    log.add("model-switched")
    log.add("compaction", reason="auto", tokens={"input": 7})
    log.add("shell", command="ls")
    log.add("compaction", reason="manual")
    log.prompt("Again")
    log.add("idle", outcome="interrupted")
    path = log.save()
    assert list(zip(each_prompt(path), each_prompt(path, "tokens"), strict=True)) == [
        ("Go", 122),
        ("/compact", 0),
        ("Again", 0),
    ]
    assert session_of(path)["outcome"] == "interrupted"
    assert run_of(path).problems.unknown == 0


def test_parts_that_are_kept_apart_are_read(log):
    message = log.say("Last.")
    with closing(sqlite3.connect(log.save())) as connection, connection:
        part = json.dumps({"type": "text", "text": "First."})
        connection.execute("INSERT INTO session_part VALUES (?, ?, 0, 1, ?)", (message, log.id, part))
    assert replies_of(log.path) == ["First.", "Last."]


def test_how_calls_end_and_where_a_long_output_is(log):
    log.call("shell", {"command": "sleep 9"}, "Tool execution interrupted", failed="aborted")
    log.call("shell", {"command": "rm a"}, "Permission denied: shell", failed="permission.rejected")
    log.run("seq 3", "3\n\n[showing lines 3-3 of 3; full output saved to C:\\data\\shell\\abc\\sh_1.out]")
    (log.folder / "shell/abc").mkdir(parents=True)
    (log.folder / "shell/abc/sh_1.out").write_text("1\n2\n3")
    assert statuses_of(log.save()) == ["interrupted", "error", "ok"]
    assert text_of(calls_of(log.path)[2].whole_output) == "1\n2\n3"


def test_a_relative_path_starts_where_the_session_then_was(log):
    log.call("write", {"path": "a.py", "content": "a"})
    log.add("location-switched", location={"directory": log.cwd}, previous={"location": {"directory": "/srv/old"}})
    log.call("write", {"path": "a.py", "content": "a"})
    assert [call.touches[0].path for call in calls_of(log.save())] == ["/srv/old/a.py", f"{log.cwd}/a.py"]


def test_an_export(home, log):
    log.say("Gone.")
    info = {"id": log.id, "location": {"directory": "/srv/shop"}}
    path = put(home / "export.json", {"info": info, "messages": log.messages})
    assert (each_prompt(path), replies_of(path), run_of(path).working_dir) == (["Go"], ["Gone."], "/srv/shop")
