from datetime import timedelta

import pytest

from backstory._readers.registry import open_log
from support.codex import CodexLog, graph_of, prompts_of, uuid7
from support.reading import discovered


@pytest.fixture
def log(home):
    log = CodexLog(home)
    log.prompt("One")
    log.say("Done.")
    return log


def edit_prompt(log, text, days=0):
    at = log.now + timedelta(days=days, minutes=1)
    path = log.home / f".codex/sessions/{at:%Y/%m/%d/rollout-%Y-%m-%dT%H-%M-%S}-{log.id}_{uuid7(at)}.jsonl"
    later = CodexLog(log.home, id=log.id, start=at, path=path, history_base={"thread_id": log.id})
    later.prompt(text)
    later.say("Done.")
    return later


def test_all_files_of_a_thread_are_one_session_however_far_apart(home, log):
    second = edit_prompt(log, "Two", days=30)
    second.spawn("Look").say("Looked.")
    third = edit_prompt(second, "Three", days=30)
    [ref] = discovered(home)
    assert prompts_of(third) == prompts_of(second) == [("One", 110), ("Two", 330), ("Three", 110)]
    assert [turn.text for turn in open_log(ref.path).run.root.turns] == ["One", "Two", "Three"]
    assert graph_of(third).problems.notes == []


def test_a_followed_session_goes_on_in_its_new_file(home, log):
    followed, [before] = open_log(log.path), discovered(home)
    edit_prompt(log, "Two")
    assert followed.refresh()
    assert [turn.text for turn in followed.run.root.turns] == ["One", "Two"]
    assert [ref.version != before.version for ref in discovered(home)] == [True]


def test_a_lost_first_file_is_reported(home, log):
    later = edit_prompt(log, "Two")
    log.path.unlink()
    assert [ref.run_id for ref in discovered(home)] == [log.id]
    assert prompts_of(later) == [("Two", 110)]
    assert graph_of(later).problems.notes == [
        "a prompt of this session was edited, and the log of what came before is missing"
    ]
