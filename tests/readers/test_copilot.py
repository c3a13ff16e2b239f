import pytest

from support.copilot import CopilotLog
from support.reading import calls_of, changed_lines, discovered, each_prompt, run_of, session_of, statuses_of
from support.writer import put, unified


@pytest.fixture
def log(home):
    log = CopilotLog(home)
    log.prompt("Go")
    return log


def test_input_includes_the_cache_and_a_repeated_record_counts_once(log):
    usage = {"inputTokens": 100, "cacheReadTokens": 60, "cacheWriteTokens": 30, "outputTokens": 5, "apiCallId": "a"}
    log.add("session.usage_record", usage=usage)
    log.add("session.usage_record", usage=usage)
    (call,) = run_of(log.path).root.turn.usage
    assert (call.input_tokens, call.tokens) == (10, 105)


@pytest.mark.parametrize("reported", [(2, 5), (2, 3)], ids=["cumulative", "afresh"])
def test_the_totals_of_each_sitting_count_once(home, reported):
    log = CopilotLog(home, old=True)
    for responses, requests in zip((2, 3), reported, strict=True):
        log.prompt("Go")
        for _ in range(responses):
            log.say("Done.")
        log.shutdown(requests)
        log.add("session.resume")
    assert (session_of(log.path)["tokens"], each_prompt(log.path, "tokens")) == (550, [20, 30])


def test_a_session_resumed_by_a_newer_release(home):
    log = CopilotLog(home, old=True)
    for requests in (1, 2):
        log.prompt("Go")
        log.say("Done.")
        log.shutdown(requests)
        log.old = False
    assert (session_of(log.path)["tokens"], each_prompt(log.path, "tokens")) == (220, [10, 110])


@pytest.mark.parametrize(("request_id", "tokens"), [("recorded", 7), ("another", 14)])
def test_a_compaction_counts_unless_it_has_a_record(log, request_id, tokens):
    log.add("session.usage_record", usage={"inputTokens": 7, "providerCallId": "recorded"})
    log.add("session.compaction_complete", requestId=request_id, compactionTokensUsed={"inputTokens": 7})
    assert each_prompt(log.path, "tokens") == [tokens]


def test_only_a_persons_messages_are_prompts(log):
    log.prompt("A skill's body", source="skill-review")
    log.prompt("<system_notification>Done</system_notification>")
    log.prompt("Keep going", isAutopilotContinuation=True)
    log.say("Going on.")
    log.prompt("Thanks\n<reminder>Use the table</reminder>", transformedContent="More")
    assert (each_prompt(log.path), each_prompt(log.path, "tokens")) == (["Go", "Thanks"], [110, 0])


def test_a_background_subagent_stays_with_its_prompt(log):
    helper = log.spawn("Look")
    log.prompt("Meanwhile")
    helper.spawn("Look closer").write("a.py", "x\n")
    assert each_prompt(log.path, "added_lines") == [1, 0]


def test_statuses(log):
    log.call("bash", {"command": "a"}, "exit code 1>\n<shellId: 0 completed with exit code 0>")
    log.call("bash", {"command": "b"}, "<shellId: 1 completed with exit code 2>")
    log.call("edit", {"path": "a"}, failed=True, error={"message": "No", "code": "rejected"})
    log.use("bash", {"command": "c"})
    log.add("abort", reason="user initiated")
    assert statuses_of(log.path) == ["ok", "error", "interrupted", "interrupted"]
    assert session_of(log.path)["outcome"] == "interrupted"


def test_edits_come_from_the_diff_or_the_patch(log):
    result = {"content": "Updated", "detailedContent": unified("rate = 19", "rate = 21")}
    log.call("str_replace_editor", {"command": "str_replace", "path": "a", "old_str": "19"}, result=result)
    log.call("str_replace_editor", {"command": "view", "path": "a"}, result=result)
    log.call("apply_patch", "*** Begin Patch\n*** Add File: b\n+new\n*** End Patch")
    assert changed_lines(log.path) == ["-rate = 19", "+rate = 21", "+new"]
    assert [call.verb for call in calls_of(log.path)] == ["edit", "read", "edit"]


@pytest.mark.parametrize("yaml", ["name: It's here", "name: 'It''s here'", "summary: |-\n  It's here\n  and more"])
def test_the_title_is_beside_the_log(log, home, yaml):
    before = discovered(home)
    put(log.path.with_name("workspace.yaml"), yaml)
    assert session_of(log.path)["title"] == "It's here"
    assert discovered(home)[0].version != before[0].version


def test_the_older_flat_layout_in_a_moved_folder(log, home, tmp_path):
    flat = log.path.rename(log.path.parent.with_suffix(".jsonl"))
    (found,) = discovered(tmp_path, COPILOT_HOME=home / ".copilot")
    assert (found.path, found.run_id) == (flat, log.id)
