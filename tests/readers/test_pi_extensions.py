import shutil

import pytest

from support.command import backstory
from support.pi import PiLog
from support.reading import calls_of, changed_lines, discovered, each_prompt, run_of, statuses_of
from support.writer import put


@pytest.fixture
def log(home):
    log = PiLog(home)
    log.prompt("Go")
    return log


def child_log(parent, place, copy=b""):
    child = PiLog(parent.home, f"{parent.cwd}/tree", start=parent.now)
    with child.path.open("ab") as file:
        file.write(copy)
    child.prompt("Task: Add a fee")
    child.call("write", {"path": "fee.py", "content": "FEE = 2\n"})
    path = parent.path.with_suffix("") / place
    path.parent.mkdir(parents=True, exist_ok=True)
    child.path = child.path.rename(path)
    return child


def test_a_child_whose_session_is_gone_is_named(log):
    child_log(log, "r1/run-0/session.jsonl")
    assert b"subagent" not in backstory("usage").stderr
    log.path.unlink()
    assert "1 subagent of pi" in (note := backstory("usage").stderr.decode()) and "run-0/session.jsonl" in note


@pytest.mark.parametrize("place", ["r1/run-0/session.jsonl", "forks/r1/2026_abc.jsonl"])
@pytest.mark.parametrize("in_background", [False, True])
def test_a_child_with_its_own_log_counts_once_under_the_prompt_that_delegated(home, log, place, in_background):
    call = log.use("subagent", {"task": "Add a fee"})
    [before] = discovered(home)
    child = child_log(log, place, log.path.read_bytes().partition(b"\n")[2] if "forks" in place else b"")
    assert [ref.version != before.version for ref in discovered(home)] == [True]
    (copies := log.path.with_suffix("") / "subagent-artifacts").mkdir()
    shutil.copy(child.path, copies / "session.jsonl")
    spent = {"input": 100, "output": 10}
    if in_background:
        log.result(call, "Started.", details={"asyncId": "r1", "results": []})
    else:
        log.result(call, "Done.", usage=spent, details={"results": [{"sessionFile": f"C:\\old\\{place}"}]})
    log.prompt("Wait")
    log.call("bg_wait", {}, usage=spent)
    assert each_prompt(log.path, "tokens") == [220, 110]
    assert each_prompt(log.path, "added_lines") == [1, 0]
    [thread] = run_of(log.path).subagents.values()
    assert (thread.turns[0].text, thread.turn.events[0].touches[0].path) == ("Add a fee", f"{log.cwd}/tree/fee.py")


def test_a_child_whose_log_is_lost_leaves_its_total_and_a_warning(log):
    result = {"sessionFile": "/old/r1/run-0/session.jsonl", "usage": {"input": 500}}
    log.call("subagent", {"task": "Add a fee"}, details={"runId": "r1", "results": [result]})
    assert each_prompt(log.path, "tokens") == [610]
    assert run_of(log.path).problems.notes == ["no log was found for 1 subagent, whose work is missing"]


def test_the_calls_of_a_script_are_calls(log):
    calls = [
        {"id": "1", "name": "write", "arguments": {"path": "a.py", "content": "a\n"}, "status": "ok"},
        {"id": "2", "name": "write", "arguments": {"path": "b.py", "content": "b\n"}, "status": "error", "error": "No"},
        {"id": "3", "name": "bash", "arguments": {"command": "git commit -am Add"}, "status": "ok"},
        {"id": "4", "name": "write", "argumentsBytes": 9000, "status": "unfinished"},
    ]
    log.call("codemode", {"code": "…"}, "[main 1234abc] Add", nestedCalls={"calls": calls, "complete": False})
    assert changed_lines(log.path) == ["+a"]
    assert statuses_of(log.path) == ["ok", "ok", "error", "ok", "no_result"]
    assert calls_of(log.path)[3].commits == (("1234abc", "Add"),)
    assert "only part of a script's calls" in run_of(log.path).problems.notes[0]


@pytest.mark.parametrize("folder", ["~/logs", "{home}/logs"])
def test_the_settings_may_move_the_sessions(home, log, folder):
    (home / "logs").mkdir()
    log.path.rename(home / "logs" / log.path.name)
    put(home / ".pi/agent/settings.json", {"sessionDir": folder.format(home=home)})
    assert [ref.run_id for ref in discovered(home)] == [log.id]
