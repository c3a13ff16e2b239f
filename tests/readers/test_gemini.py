import json
from datetime import timedelta

import pytest

from backstory import BackstoryError
from support.gemini import GeminiLog
from support.reading import (
    calls_of,
    changed_lines,
    discovered,
    each_prompt,
    replies_of,
    run_of,
    session_of,
    statuses_of,
)
from support.writer import put, unified


@pytest.fixture
def log(home):
    log = GeminiLog(home)
    log.prompt("Go")
    return log


def test_a_rewritten_message_counts_once_under_the_prompt_it_began_in(log):
    message = log.say("Do", tokens=None)
    log.prompt("Next")
    log.raw(message | {"content": "Done.", "tokens": {"input": 100, "cached": 60, "output": 10, "thoughts": 5}})
    (call,) = run_of(log.path).root.turns[0].usage
    assert (call.input_tokens, call.cache_read_tokens, call.output_tokens) == (40, 60, 15)
    assert replies_of(log.path) == ["Done."]


def test_patches_rewinds_and_restated_history_add_and_remove_nothing(log):
    reply = log.say("Done.")
    log.raw({"$patch": {"updates": [{"id": reply["id"], "content": [{"functionCall": {"name": "replace"}}]}]}})
    log.raw({"$rewindTo": reply["id"]})
    history = [
        {"id": "1", "type": "user", "content": "<state_snapshot>So far</state_snapshot>"},
        {"id": "2", "type": "gemini", "content": "Got it. Thanks for the additional context!"},
        {"id": "3", "type": "user", "content": [{"text": "Go"}]},
    ]
    log.raw({"$set": {"messages": [*history, reply]}})
    log.prompt("Go")
    assert (each_prompt(log.path, "tokens"), replies_of(log.path)) == ([110, 0], ["Done."])
    assert run_of(log.path).problems.unknown == 0


def test_only_what_was_typed_is_a_prompt(log):
    log.prompt("<session_context>A tree</session_context>")
    log.prompt("System: Please continue.")
    log.prompt("I ran the following shell command:\n```sh\nls\n```")
    log.prompt("Explain @a.py\n--- Content from referenced files ---\npass")
    log.prompt("A long expansion", displayContent=[{"text": "/review cart"}])
    assert each_prompt(log.path) == ["Go", "Explain @a.py", "/review cart"]


@pytest.mark.parametrize(
    ("wrapped", "output", "status"),
    [
        ("Output: (empty)\nProcess Group PGID: 4", "", "ok"),
        ("Output: Exit Code: 1\nfine\nProcess Group PGID: 4", "Exit Code: 1\nfine", "ok"),
        ("<untrusted_context>\nOutput: no\nExit Code: 2\n</untrusted_context>", "no\nExit Code: 2", "error"),
        ("Command: a\nDirectory: (root)\nOutput: hi\nError: (none)\nExit Code: 0\nSignal: (none)", "hi", "ok"),
        ("Output: hi\nSignal: 9", "hi\nSignal: 9", "error"),
        ("Command was cancelled by user.", "Command was cancelled by user.", "interrupted"),
    ],
)
def test_a_commands_output_is_unwrapped(log, wrapped, output, status):
    log.call("run_shell_command", {"command": "a"}, wrapped)
    (call,) = calls_of(log.path)
    assert (call.output, call.status) == (output, status)


def test_an_output_that_was_saved_can_be_loaded(log):
    put(log.project / f"tool-outputs/session-{log.id}/big.txt", "all of it")
    log.call("run_shell_command", {"command": "a"}, "Output too large. For full output see: /moved/big.txt\nOutput: a")
    assert calls_of(log.path)[0].whole_output.load() == "all of it"


def test_overwriting_counts_only_the_lines_that_changed(log):
    log.call("write_file", {"file_path": "a", "content": "x\nz\n"}, resultDisplay={"fileDiff": unified("x\ny", "x\nz")})
    assert changed_lines(log.path) == ["-y", "+z"]


def test_cancelling(log):
    log.call("write_file", {"file_path": "a", "content": "x"}, status="cancelled")
    log.add("info", "Request cancelled.")
    assert (statuses_of(log.path), session_of(log.path)["outcome"]) == (["interrupted"], "interrupted")


def test_the_directory_is_recovered_from_its_hash(log):
    (log.project / ".project_root").unlink()
    log.read("src/deep/a.py", "")
    assert run_of(log.path).working_dir == log.cwd


def test_subagents_nest_change_the_stamp_and_can_be_read_alone(log, home):
    helper = log.spawn("Look")
    (before,) = discovered(home)
    helper.spawn("Look closer").write("a.py", "x\n")
    assert discovered(home)[0].version != before.version
    assert each_prompt(log.path, "added_lines") == each_prompt(helper.path, "added_lines") == [1]
    assert run_of(helper.path).parent_id == log.id
    helper.path.unlink()
    assert "1 subagent" in run_of(log.path).problems.notes[0]


def test_a_session_in_several_files_is_one(home, tmp_path):
    old = GeminiLog(home, document=True)
    first = old.prompt("First")
    resumed = GeminiLog(home, id=old.id)
    resumed.raw(first)
    resumed.prompt("Second")
    GeminiLog(home, id=old.id, start=old.now + timedelta(hours=1), document=True).prompt("First")
    (found,) = discovered(tmp_path, GEMINI_CLI_HOME=home)
    assert each_prompt(found.path) == each_prompt(old.path) == ["First", "Second", "First"]


def test_a_document_that_says_last_that_it_is_a_subagents_is_not_listed(home):
    log = GeminiLog(home, document=True)
    log.trailer["kind"] = "subagent"
    log.prompt("long " * 999)
    assert discovered(home) == []


def test_a_torn_document_is_refused(home):
    log = GeminiLog(home, document=True)
    log.path.write_bytes(log.path.read_bytes()[:-9])
    with pytest.raises(BackstoryError, match="cut short"):
        run_of(log.path)


def test_a_document_saved_with_its_keys_sorted_reads_the_same(home):
    log = GeminiLog(home, document=True)
    log.prompt("A long request. " * 500)
    log.say("Done.")
    path = log.save()
    before = session_of(path)
    path.write_text(json.dumps(json.loads(path.read_text()), sort_keys=True, indent=2))
    assert session_of(path) == before


def test_a_sandboxed_session_is_found(home):
    log = GeminiLog(home)
    log.prompt("Go")
    log.save()
    (home / ".cache").mkdir(exist_ok=True)
    (home / ".gemini").rename(home / ".cache/.gemini")
    assert [ref.run_id for ref in discovered(home)] == [log.id]
