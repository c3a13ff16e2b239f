import json

import pytest

from backstory._graph.model import Steering
from backstory._readers.agent import Machine
from backstory._shell.calls import steps_of
from backstory._transcript.ownership import Outline
from support.cline import ClineLog, ClineTask, text_block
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

FEEDBACK = "The user provided the following feedback:\n<feedback>\nKeep it\n</feedback>"


@pytest.fixture
def log(home):
    log = ClineLog(home)
    log.prompt("Go")
    return log


@pytest.fixture
def task(home):
    task = ClineTask(home)
    task.prompt("Go")
    return task


def steering_of(log):
    return [steering for call in calls_of(log.save()) for steering in call.steering]


def test_only_what_a_person_typed_is_a_prompt(log):
    log.add("user", text_block("You seem to be in a loop"), metadata={"kind": "loop_detection_notice"})
    log.prompt("[TASK RESUMPTION] Please continue where you left off.")
    log.say("Going on.")
    log.add("assistant", text_block("Rate limit"), metadata={"displayOnly": True, "displayRole": "error"})
    log.prompt("<mode_notice>The user switched modes.</mode_notice>\nUse <b>bold</b>")
    log.add("user", text_block('<user_command slash="review">the cart</user_command>'))
    assert each_prompt(log.save()) == ["Go", "Use <b>bold</b>", "/review the cart"]
    assert replies_of(log.path) == ["Going on."]


def test_a_requests_input_is_split_and_keeps_its_provider(log):
    log.say("Done.")
    (call,) = run_of(log.save()).root.turn.usage
    assert (call.input_tokens, call.cache_read_tokens, call.cache_write_tokens) == (10, 60, 30)
    assert call.provider == "openrouter"


def test_one_call_reads_several_files(log):
    reports = [
        {"query": name, "result": "1 | a", "success": name != "gone.py"} for name in ("a.py:1-9", "gone.py", "b")
    ]
    log.call("read_files", {"files": [{"path": "a.py"}, {"path": "gone.py"}, "b"]}, content=reports)
    (call,) = calls_of(log.save())
    assert [touch.path for touch in call.touches] == ["/home/dev/shop/a.py", "/home/dev/shop/b"]


def test_each_of_a_calls_commands_has_a_shell_of_its_own(log):
    commands = ["cd lib && echo a > a.txt", "echo b > b.txt", {"command": "git", "args": ["commit", "-m", "Add b"]}]
    outputs = ["", "", "[main 1a2b3c4] Add b"]
    log.call("run_commands", {"commands": commands}, content=[{"result": out, "success": True} for out in outputs])
    (call,) = calls_of(path := log.save())
    written = [edit for step in steps_of(Outline(run_of(path))) for edit in step.edits]
    assert [edit.path for edit in written] == ["/home/dev/shop/lib/a.txt", "/home/dev/shop/b.txt"]
    assert call.commits == (("1a2b3c4", "Add b"),)


def test_an_edit_has_whole_lines_unless_its_diff_was_cut(log):
    arguments = {"path": "a.py", "old_text": "19", "new_text": "21"}
    log.call("editor", arguments, "Edited a.py\n```diff\n-3: RATE = 19\n+3: RATE = 21\n```")
    log.call("editor", arguments, "Edited a.py\n```diff\n-3: RATE = 19\n... diff truncated (1 more) ...\n```")
    log.call("editor", arguments, "No replacement performed", failed=True)
    log.call("apply_patch", "*** Begin Patch\n*** Add File: b.py\n+B = 1\n*** End Patch")
    assert changed_lines(log.save()) == ["-RATE = 19", "+RATE = 21", "-19", "+21", "+B = 1"]


def test_an_answer_and_a_correction(log):
    log.call("ask_question", {"question": "Round how?"}, content="Down")
    refusal = json.dumps({"error": f"The user denied this edit. {FEEDBACK}"})
    log.call("editor", {"path": "a.py", "new_text": "a"}, content=refusal, is_error=True)
    log.run("cat notes", f"The user denied this edit. {FEEDBACK}")
    assert steering_of(log) == [Steering("answer", "Down", "Round how?"), Steering("correction", "Keep it")]
    assert statuses_of(log.path) == ["ok", "interrupted", "ok"]


@pytest.mark.parametrize("by_call", [False, True])
def test_switching_to_act_mode_approves_the_plan(log, by_call):
    log.read("a.py", "")
    log.say("# Plan")
    if by_call:
        log.prompt("yes")
        log.say("Switching.")
        log.call("switch_to_act_mode", {})
    log.prompt("The user approved switching to act mode. Continue with the approved plan now.")
    assert steering_of(log) == [Steering("plan", "# Plan")]
    assert each_prompt(log.path) == ["Go", "yes"][: 1 + by_call]


def test_subagents_with_one_task_go_to_their_own_prompts(log):
    log.spawn("Audit").say("Fine.")
    log.prompt("Again")
    second = log.spawn("Audit")
    second.spawn("Look closer").say("Found.")
    assert each_prompt(log.save(), "tokens") == [220, 330]
    assert run_of(second.path).parent_id == log.id
    second.children[0].path.unlink()
    assert run_of(log.path).problems.notes == ["no log was found for 1 subagent, whose work is missing"]


def test_where_sessions_and_tasks_are_looked_for(home, log, task, tmp_path):
    log.save(), task.save()
    tasks = Machine(tmp_path).application_data() / "VSCodium/User/globalStorage/saoudrizwan.claude-dev/tasks"
    tasks.parent.mkdir(parents=True)
    (home / ".cline/data/tasks").rename(tasks)
    for variable, folder in {"DIR": "", "DATA_DIR": "data", "SESSION_DATA_DIR": "data/sessions"}.items():
        found = discovered(tmp_path, **{f"CLINE_{variable}": home / ".cline" / folder})
        assert [each.run_id for each in found] == [log.id, task.id]


def test_a_tasks_dialogs(task):
    task.call("ask_followup_question", {"question": "Round how?"}, "<answer>\nDown\n</answer>")
    task.call("plan_mode_respond", {"response": "# First"}, "<user_message>\nShorter\n</user_message>")
    task.call("read_file", {"path": "notes"}, f"<task>Not mine</task> {FEEDBACK}")
    task.call("plan_mode_respond", {"response": "# Second"}, "[The user has switched to ACT MODE, so you may proceed.]")
    task.call("write_to_file", {"path": "a.py", "content": "a"}, "The user denied this operation.")
    task.unsent.insert(0, FEEDBACK)
    assert steering_of(task) == [
        Steering("answer", "Down", "Round how?"),
        Steering("plan", "# Second"),
        Steering("correction", "Keep it"),
    ]
    assert (each_prompt(task.path), changed_lines(task.path)) == (["Go", "Shorter"], [])


def test_a_tasks_edits_may_hold_its_own_marks(task):
    task.write("a.xml", "<content>a</content>\n<path>b</path>")
    task.edit("a.rst", "Old", "New\n=======")
    assert changed_lines(task.save()) == ["+<content>a</content>", "+<path>b</path>", "-Old", "+New", "+======="]
    assert calls_of(task.path)[0].subject == "/home/dev/shop/a.xml"


def test_a_task_whose_model_calls_tools_natively(task):
    def exchange(name, arguments, *result):
        task.respond("")
        task.messages[-1]["content"] = [{"type": "tool_use", "id": name, "name": name, "input": arguments}]
        return {"type": "tool_result", "tool_use_id": name, "content": [*map(text_block, result)]}

    ran = exchange("execute_command", {"command": "a\nb"}, "[execute_command for 'a\nb'] Result:\nCommand executed.")
    feedback = "The user has provided feedback on the results.\n<feedback>\nMore\n</feedback>"
    done = exchange("attempt_completion", {"result": "Built."}, "[attempt_completion] Result: Done", feedback)
    task.respond("")
    task.messages[2]["content"].insert(0, ran)
    task.messages[4]["content"].insert(0, done)
    assert (each_prompt(task.save()), replies_of(task.path)) == (["Go", "More"], ["Built."])
    assert statuses_of(task.path) == ["unknown"]


def test_a_task_without_its_events_says_so(task):
    task.say("Done.")
    task.save().with_name("ui_messages.json").unlink()
    assert session_of(task.path)["tokens"] == 0
    assert run_of(task.path).problems.notes[0].startswith("the times and tokens are missing")


def test_a_task_that_became_a_session(home, task):
    task.run("make", "Built")
    task.say("Done.")
    log = ClineLog(home)
    log.messages = task.messages
    log.prompt("More")
    log.say("Use <read_file>a</read_file>.")
    assert each_prompt(log.save(), "tool_calls") == [1, 0]
    assert replies_of(log.path) == ["Done.", "Use <read_file>a</read_file>."]
