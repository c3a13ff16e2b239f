import sqlite3
from contextlib import closing

import pytest

from backstory import BackstoryError
from backstory._readers.registry import open_log
from support.opencode import OpenCodeLog
from support.reading import changed_lines, discovered, each_prompt, replies_of, run_of, session_of, statuses_of
from support.writer import put, unified


@pytest.fixture
def log(home):
    log = OpenCodeLog(home, id="ses_abc")
    log.prompt("Go")
    return log


def execute(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


def test_choosing_a_session(log):
    later = log.offspring(id="ses_abcd")
    later.prompt("Later")
    helper = later.spawn("Look")
    log.save()
    path = later.save()
    assert [run_of(path, wanted).id for wanted in (None, "ses_abc", "SES_ABCD")] == ["ses_abcd", "ses_abc", "ses_abcd"]
    assert run_of(path, helper.id).parent_id == later.id
    for wanted, complaint in (("ses_ab", "2 sessions"), ("%", "no session")):
        with pytest.raises(BackstoryError, match=complaint):
            run_of(path, wanted)


@pytest.mark.parametrize("save", [OpenCodeLog.save, OpenCodeLog.save_folders])
def test_a_session_changes_with_its_subagents_and_not_with_its_neighbours(log, home, save):
    helper, neighbour = log.spawn("Look"), log.offspring()
    opened, (before,) = open_log(save(log)), discovered(home)
    neighbour.prompt("Elsewhere")
    save(neighbour)
    assert before in discovered(home)
    assert not opened.refresh()
    helper.say("Ref.")
    save(helper)
    assert before not in discovered(home)
    assert opened.refresh()


def test_a_migrated_session_is_listed_once_from_the_database(log, home):
    log.save_folders()
    log.save()
    assert [found.path for found in discovered(home)] == [log.path]


def test_the_environment_moves_the_database(log, home, tmp_path):
    moved = log.save().rename(log.folder / "mine.db")
    assert discovered(tmp_path, XDG_DATA_HOME=home / ".local/share", OPENCODE_DB="mine.db")[0].path == moved


def test_a_damaged_database_hides_no_other_session(log, home):
    put(log.path, "not a database, though long enough to be taken for one " * 9)
    stored, complaints = log.save_folders(), []
    assert [found.path for found in discovered(home, complaints.append)] == [stored]
    assert "not a database" in complaints[0]


def test_a_missing_table_is_named(log):
    execute(log.save(), "CREATE TABLE session_message (session_id, time_updated); DROP TABLE part")
    with pytest.raises(BackstoryError, match="no such table: part"):
        run_of(log.path)


@pytest.mark.parametrize(("total", "tokens"), [(135, 135), (130, 130), (None, 130)])
def test_reasoning_counts_once(log, total, tokens):
    log.say("Done.", tokens={"input": 100, "output": 10, "reasoning": 5, "cache": {"read": 20}, "total": total})
    assert each_prompt(log.save(), "tokens") == [tokens]


def test_every_step_of_a_message_counts(log):
    log.respond({"type": "step-finish", "tokens": {"input": 7}})
    assert each_prompt(log.save(), "tokens") == [117]


def test_only_what_was_typed_is_a_prompt(log):
    log.add("user", {"type": "compaction", "auto": True})
    log.say("A summary", summary=True)
    log.add("user", {"type": "text", "text": "Continue", "synthetic": True})
    log.add("user", {"type": "compaction", "auto": False})
    log.prompt("Explain @a.py", {"type": "text", "text": "pass", "synthetic": True})
    shortcut = log.add(
        "user", {"type": "text", "text": "The following tool was executed by the user", "synthetic": True}
    )
    log.respond({"type": "tool", "tool": "bash"}, parentID=shortcut)
    assert (each_prompt(log.save()), replies_of(log.path)) == (["Go", "/compact", "Explain @a.py"], [])
    assert session_of(log.path)["unattributed"]["tool_calls"] == 1


def test_a_response_belongs_to_the_prompt_it_answers(log):
    log.add("user", {"type": "text", "text": "Queued"})
    log.say("Still on the first.")
    assert each_prompt(log.save(), "tokens") == [110, 0]


def test_a_resumed_subagent_works_for_the_prompt_that_resumed_it(log):
    helper = log.spawn("Look")
    helper.write("a.py", "x\n")
    log.prompt("Again")
    log.spawn("Look again", helper).write("b.py", "x\ny\n")
    assert each_prompt(log.save(), "added_lines") == [1, 2]


def test_parents_that_form_a_cycle(log):
    helper = log.spawn("Look")
    helper.say("Ref.")
    log.info["parentID"] = helper.id
    assert each_prompt(log.save(), "tokens", session=log.id) == [220]


def test_a_diff_gets_its_indentation_back(log):
    arguments = {"filePath": "a.py", "oldString": "if a:\n        b()", "newString": "if a:\n        c()"}
    log.call("edit", arguments, diff=unified("if a:\n    b()", "if a:\n    c()"))
    log.call("apply_patch", {"patchText": ""}, files=[{"filePath": "gone.py", "before": "x\n", "after": ""}])
    assert changed_lines(log.save()) == ["-        b()", "+        c()", "-x"]


def test_statuses(log):
    log.call("bash", {"command": "a"}, "<bash_metadata>\nUser aborted the command\n</bash_metadata>", exit=None)
    log.call("edit", {"filePath": "a"}, "Not found", failed=True)
    log.call("edit", {"filePath": "a"}, "Error: The user rejected permission to use this tool", failed=True)
    log.respond({"type": "tool", "tool": "bash", "state": {"status": "running"}}, error={"name": "MessageAbortedError"})
    assert statuses_of(log.save()) == ["interrupted", "error", "interrupted", "interrupted"]
    assert session_of(log.path)["outcome"] == "interrupted"
