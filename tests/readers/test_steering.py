"""Answers, corrections and plans in the logs of agents other than Claude Code."""

import json

import pytest

from support.codex import CodexLog
from support.copilot import CopilotLog
from support.cursor import CursorEditor, CursorStore, CursorTranscript
from support.gemini import GeminiLog
from support.opencode import OpenCode2Log, OpenCodeLog
from support.pi import PiLog
from support.reading import each_prompt, run_of, statuses_of, steering_of

PLAN = "# Cache the rates\n\nKeep them for an hour."
ANSWER, CORRECTION, APPROVAL = ("answer", "Where?", "Redis"), ("correction", "", "use the pool"), ("plan", "", PLAN)


def begun(writer, home):
    log = writer(home)
    log.prompt("Speed it up")
    return log


def draft_plan(log, file):
    log.write(file, PLAN.replace("an hour", "a day") + "\n")
    log.edit(file, "a day", "an hour")
    log.edit(file, "an hour", "a week", failed=True)
    log.write("notes.md", "Not the plan.\n")


def plans_of(path):
    return [turn.plan for turn in run_of(path).root.turns]


def test_codex_answers_leave_out_secrets_and_the_harness_words(home):
    log = begun(CodexLog, home)
    questions = [{"id": "a", "question": "Where?"}, {"id": "b", "question": "Key?", "isSecret": True}, {"id": "c"}]
    given = {"a": {"answers": ["None of the above", "user_note: Redis"]}, "b": {"answers": ["hunter2"]}}
    log.call("request_user_input", {"questions": questions}, json.dumps({"answers": given}))
    log.call("request_user_input", {"questions": questions}, "request_user_input is unavailable in Default mode")
    assert steering_of(log.path) == [ANSWER]


@pytest.mark.parametrize(
    "prompt",
    [
        "Implement the plan.",
        f"PLEASE IMPLEMENT THIS PLAN:\n{PLAN}",
        f"A previous agent produced the plan below.\n\n{PLAN}",
    ],
)
def test_a_codex_prompt_hands_over_a_plan_once(home, prompt):
    log = begun(CodexLog, home)
    log.say("<proposed_plan>\nA draft\n</proposed_plan>")
    log.say(f"Here it is.\n<proposed_plan>\n{PLAN}\n</proposed_plan>")
    log.prompt(prompt)
    log.say("Done. Shall I plan the next step?")
    log.prompt("Implement the plan.")
    assert plans_of(log.path) == ["", PLAN, ""]
    assert each_prompt(log.path)[1] == prompt


@pytest.mark.parametrize("writer", [OpenCodeLog, OpenCode2Log])
def test_opencode(home, writer):
    log = begun(writer, home)
    log.call("question", {"questions": [{"question": "When?"}, {"question": "Where?"}]}, answers=[[], ["Redis"]])
    if writer is OpenCodeLog:
        refused = "Error: The user rejected permission to use this specific tool call"
        log.call("bash", {}, f"{refused}.", failed=True)
        log.call("bash", {}, f"{refused} with the following feedback: use the pool", failed=True)
    else:
        log.call("shell", {}, "This non-interactive run cannot ask the user.", failed="permission.rejected")
        log.call("shell", {}, "use the pool", failed="permission.rejected")
    draft_plan(log, ".opencode/plans/rates.md")
    log.call("plan_exit", {}, "The user dismissed this question", failed=True)
    log.call("plan_exit", {})
    assert steering_of(log.save()) == [ANSWER, CORRECTION, APPROVAL]


def test_a_plan_that_the_edits_do_not_tell_is_not_guessed(home):
    log = begun(OpenCodeLog, home)
    log.write(".opencode/plans/rates.md", PLAN)
    log.edit(".opencode/plans/rates.md", "A line that the person added", "Another")
    log.call("plan_exit", {})
    assert steering_of(log.save()) == []


def test_gemini(home):
    log = begun(GeminiLog, home)
    log.call("ask_user", {"questions": [{"question": "When?"}, {"question": "Where?"}]}, '{"answers":{"1":"Redis"}}')
    log.call("ask_user", {"questions": [{"question": "Why?"}]}, "User dismissed ask_user dialog without answering.")
    draft_plan(log, "plans/rates.md")
    log.call("exit_plan_mode", {}, "Plan rejected. User feedback: use the pool\n\nThe plan is stored at: rates.md")
    log.call("exit_plan_mode", {}, "Plan approved.\n\nThe approved implementation plan is stored at: /plans/rates.md")
    assert steering_of(log.save()) == [ANSWER, CORRECTION, APPROVAL]


def test_copilot(home):
    log = begun(CopilotLog, home)
    log.call("bash", {}, "The user rejected this tool call. User feedback: use the pool", failed=True)
    log.call("ask_user", {"question": "Where?"}, "User selected: Redis")
    log.call("exit_plan_mode", {"summary": PLAN}, "Plan approved! Exited plan mode.")
    draft_plan(log, ".copilot/session-state/abc/plan.md")
    refused = "Plan not approved. User feedback:\n\nuse the pool\n\nPlease update the plan based on this feedback."
    log.call("exit_plan_mode", {"summary": "In short"}, refused)
    log.call("exit_plan_mode", {"summary": "In short"}, "Plan approved! Exited plan mode.")
    assert steering_of(log.path) == [CORRECTION, ANSWER, APPROVAL, CORRECTION, APPROVAL]
    assert statuses_of(log.path)[0] == "interrupted"


@pytest.mark.parametrize(
    "output",
    [
        "User questions responses:\nQuestion where: Selected option(s) r\nQuestion why: it is slow",
        '{"answers": [{"questionId": "where", "selectedOptionIds": ["r"]},'
        ' {"questionId": "why", "freeformText": "it is slow"}]}',
    ],
)
@pytest.mark.parametrize("writer", [CursorEditor, CursorStore])
def test_cursor_answers_are_the_labels_of_their_options(home, writer, output):
    log = begun(writer, home)
    options = [{"id": "d", "label": "Disk"}, {"id": "r", "label": "Redis"}]
    questions = [{"id": "where", "prompt": "Where?", "options": options}, {"id": "why", "prompt": "Why?"}]
    log.call("AskQuestion", {"questions": questions}, output)
    assert steering_of(log.save()) == [ANSWER, ("answer", "Why?", "it is slow")]


def test_cursor_builds_its_last_plan(home):
    log = begun(CursorTranscript, home)
    log.call("CreatePlan", {"plan": "A draft"})
    log.call("CreatePlan", {"plan": PLAN})
    log.prompt("Rates\n\nImplement the plan as specified, it is attached for your reference. Do NOT edit it.")
    assert plans_of(log.save()) == ["", PLAN]


def test_pi(home):
    log = begun(PiLog, home)
    log.call("question", {}, details={"question": "Where?", "answer": "Redis"})
    log.call("question", {}, details={"question": "Why?", "answer": None})
    form = {"questions": [{"id": "a", "prompt": "Where?"}], "answers": [{"id": "a", "label": "Redis"}]}
    log.call("questionnaire", {}, details=form | {"cancelled": False})
    log.call("questionnaire", {}, details=form | {"cancelled": True})
    assert steering_of(log.save()) == [ANSWER, ANSWER]
