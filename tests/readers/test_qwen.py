import pytest

from backstory._graph.body import text_of
from backstory._graph.model import Steering
from backstory._readers.registry import open_log
from support.qwen import QwenLog
from support.reading import calls_of, changed_lines, discovered, each_prompt, run_of, session_of, statuses_of
from support.writer import unified


@pytest.fixture
def log(home):
    log = QwenLog(home)
    log.prompt("Go")
    return log


def test_only_what_a_person_typed_is_a_prompt(log):
    log.prompt("A job ended", subtype="notification", provenance="system")
    log.say("Noted.")
    log.prompt("<system-reminder>Plan</system-reminder>See @a.py", "\n--- Content from referenced files ---", "x = 1")
    log.event("slash_command", phase="invocation", rawCommand="/review 7", sentToModel=True)
    log.prompt("You are a reviewer of pull request 7")
    log.event("slash_command", phase="invocation", rawCommand="/stats", sentToModel=False)
    log.event("slash_command", phase="result", rawCommand="/stats")
    log.say("Reviewed.")
    log.prompt(
        "[Sent while you worked] faster", subtype="mid_turn_user_message", systemPayload={"displayText": "faster"}
    )
    assert each_prompt(log.path) == ["Go", "See @a.py", "/review 7", "/stats", "faster"]
    assert each_prompt(log.path, "tokens") == [110, 0, 110, 0, 0]


@pytest.mark.parametrize(
    ("usage", "split"),
    [
        ({"promptTokenCount": 90, "cachedContentTokenCount": 60, "candidatesTokenCount": 10}, (30, 60, 10, 0)),
        ({"promptTokenCount": 90, "candidatesTokenCount": 10, "totalTokenCount": 100}, (90, 0, 10, 0)),
        ({"promptTokenCount": 90, "candidatesTokenCount": 10, "totalTokenCount": 104}, (90, 0, 14, 0)),
        ({"totalTokenCount": 70}, (0, 0, 0, 70)),
    ],
)
def test_reasoning_and_the_cache_count_once(log, usage, split):
    log.say("Done.", usage=usage | {"thoughtsTokenCount": 4})
    (call,) = run_of(log.path).root.turns[0].usage
    assert (call.input_tokens, call.cache_read_tokens, call.output_tokens, call.unclassified_tokens) == split


def test_a_change_of_branch_is_noted(log):
    log.branch = "fix"
    log.say("One.")
    log.say("Two.")
    assert [checkout.branch for checkout in run_of(log.path).checkouts] == ["main", "fix"]


def test_a_commands_output_and_ending(log):
    log.run("make", "Command: make\nDirectory: (root)\nOutput: No rule\nError: (none)\nExit Code: 2\nSignal: (none)")
    log.call("run_shell_command", {"command": "rm -r a"}, "[Operation Cancelled]", status="cancelled")
    assert text_of(calls_of(log.path)[0].output) == "No rule\nExit Code: 2"
    assert statuses_of(log.path) == ["error", "interrupted"]
    assert session_of(log.path)["outcome"] == "interrupted"


def test_an_edit_is_its_diff_unless_that_was_left_out(log):
    arguments = {"file_path": "a.py", "content": "a\nc\n"}
    log.call("write_file", arguments, display={"fileDiff": unified("a\nb\n", "a\nc\n")})
    log.call(
        "write_file", arguments, display={"fileDiff": "@@ -1 +1 @@\n-omitted\n+preview", "fileDiffTruncated": True}
    )
    assert changed_lines(log.path) == ["-b", "+c", "+a", "+c"]


def test_calls_that_share_an_id_keep_their_own_results(log):
    log.call("glob", {"pattern": "a"}, call="call_0")
    log.call("glob", {"pattern": "b"}, call="call_0", failed=True)
    assert statuses_of(log.path) == ["ok", "error"]
    assert len({call.id for call in calls_of(log.path)}) == 2


def test_answers_and_an_approved_plan(log):
    log.call("ask_user_question", {}, display={"answers": [{"question": "Round how?", "answer": "Down"}]})
    log.call("exit_plan_mode", {"plan": "# First"}, "Plan execution was not approved.")
    log.call("exit_plan_mode", {"plan": "# Second"}, "User approved. You can now start coding.")
    assert [call.steering for call in calls_of(log.path)] == [
        (Steering("answer", "Down", "Round how?"),),
        (),
        (Steering("plan", "# Second"),),
    ]


def test_a_subagent_has_its_own_model_and_is_followed(log):
    child = log.spawn("Audit", model="small-model")
    followed = open_log(log.path)
    child.say("Fine.")
    assert followed.refresh()
    assert session_of(log.path)["models"] == ["a-model", "small-model"]
    assert run_of(child.path).parent_id == log.id


def test_a_deleted_subagent_leaves_its_tokens_and_a_warning(log):
    log.spawn("Audit").path.unlink()
    assert each_prompt(log.path, "tokens") == [330]
    assert run_of(log.path).problems.notes == ["no log was found for 1 subagent, whose work is missing"]


@pytest.mark.parametrize("variable", ["QWEN_HOME", "QWEN_RUNTIME_DIR"])
def test_an_archived_session_in_a_moved_home(home, log, tmp_path, variable):
    log.spawn("Audit").say("Fine.")
    (log.path.parent / "archive").mkdir()
    log.path.rename(log.path.parent / "archive" / log.path.name)
    (found,) = discovered(tmp_path, **{variable: home / ".qwen"})
    assert (found.run_id, len(run_of(found.path).subagents), run_of(found.path).problems.notes) == (log.id, 1, [])
