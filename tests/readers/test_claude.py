import json
import uuid

import pytest

from backstory._graph.body import text_of
from backstory._readers.registry import open_log
from backstory._transcript.ownership import Outline
from support.claude import ClaudeLog
from support.command import transcript_of


@pytest.fixture
def log(home):
    return ClaudeLog(home)


def session(log):
    return transcript_of(log.path)["session"]


def prompts(log):
    return [(prompt["text"], prompt["tokens"]) for prompt in session(log)["prompts"]]


def calls(log):
    return transcript_of(log.path)["activity"]["t1"]["tool_calls"]


def queue(log, operation, content=None):
    log.now = log.now.replace(microsecond=log.now.microsecond + 1)
    return log.raw(
        {"type": "queue-operation", "operation": operation, "content": content, "timestamp": log.now.isoformat()}
    )


def attach(log, prompt, **fields):
    log.add("attachment", attachment={"type": "queued_command", "prompt": prompt, "commandMode": "prompt", **fields})


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        ("a skill's body", {"isMeta": True}),
        ("a summary", {"isCompactSummary": True}),
        ("scheduled", {"promptSource": "system"}),
        ("from a peer", {"origin": {"kind": "peer"}}),
        ("This session is being continued from before", {}),
        ("<task-notification>done</task-notification>\nRead the output.", {}),
        ('<teammate-message from="a">hi</teammate-message>', {}),
        ("Another Claude session sent a message:\n<agent-message>hi</agent-message>", {}),
        ("<bash-notification>done</bash-notification>", {}),
        ("Stop hook feedback:\nlint failed", {}),
        ("<local-command-stdout>Set model</local-command-stdout>", {}),
    ],
)
def test_what_the_harness_wrote_continues_the_prompt(log, text, fields):
    log.prompt("go")
    log.prompt(text, **fields)
    log.say("going on")
    assert prompts(log) == [("go", 110)]
    assert session(log)["turn_count"] == 1


@pytest.mark.parametrize(
    ("text", "turns"), [("<bash-input>ls</bash-input>", 1), ("<ide_selection>a</ide_selection>", 2)]
)
def test_work_after_a_shortcut_or_an_emptied_prompt_is_unattributed(log, text, turns):
    log.prompt("go")
    log.prompt(text)
    log.run("ls")
    assert prompts(log) == [("go", 0)]
    assert (session(log)["unattributed"]["tool_calls"], session(log)["turn_count"]) == (1, turns)


@pytest.mark.parametrize(
    ("written", "typed"),
    [
        (
            "<ide_opened_file>a\nb</ide_opened_file> keep <b>this</b> <system-reminder>c</system-reminder>",
            "keep <b>this</b>",
        ),
        ("what is <system-reminder> for?", "what is <system-reminder> for?"),
        ("<command-args>the cart</command-args><command-name>review</command-name>", "/review the cart"),
        ("<command-message>compact</command-message>\n<command-name>/compact</command-name>", "/compact"),
        ("<command-name>x</command-name><command-args>y <ide_selection>z</ide_selection></command-args>", "/x y"),
        ('<pasted_content id="e9">\na trace\n</pasted_content id="e9">\nwhy?', "a trace\nwhy?"),
        ("why is <command-name>/x</command-name> logged?", "why is  logged?"),
        ([{"type": "image"}, {"type": "text", "text": "see\u2028this"}], "see\u2028this"),
    ],
)
def test_wrappers_are_stripped(log, written, typed):
    log.prompt(written)
    assert prompts(log) == [(typed, 0)]


def test_a_command_that_is_written_as_typed_and_in_tags_is_one_prompt(log):
    log.prompt("/compact")
    log.prompt("summary", isCompactSummary=True)
    for _ in range(2):
        log.prompt("<command-name>/compact</command-name>")
    assert prompts(log) == [("/compact", 0), ("/compact", 0)]


@pytest.mark.parametrize(
    "deliver",
    [
        lambda log: (queue(log, "dequeue"), log.prompt("also lint")),
        lambda log: queue(log, "remove"),
        lambda log: (queue(log, "remove", "also lint"), attach(log, "also lint")),
        lambda log: (attach(log, [{"type": "text", "text": "also lint"}]), queue(log, "remove")),
        lambda log: (attach(log, "also lint"), queue(log, "remove", "[Pasted text #1]")),
        lambda log: (queue(log, "remove"), log.prompt("also lint")),
        lambda log: log.raw(queue(log, "remove", "also lint")),
    ],
)
def test_a_queued_message_is_one_prompt_at_its_delivery(log, deliver):
    log.prompt("test")
    queue(log, "enqueue", "also lint")
    log.say("still testing")
    deliver(log)
    log.say("linting")
    assert prompts(log) == [("test", 110), ("also lint", 110)]


def test_queued_messages_that_are_taken_back_or_not_a_persons_are_no_prompts(log):
    log.prompt("go")
    queue(log, "enqueue", "never mind")
    queue(log, "popAll")
    log.raw({**queue(log, "enqueue", "forget it"), "operation": "remove", "reason": "cleared_on_cancel"})
    queue(log, "remove")
    queue(log, "enqueue", "<task-notification>done</task-notification>")
    queue(log, "remove")
    attach(log, "done", commandMode="task-notification")
    queue(log, "remove", "hello from a peer")
    attach(log, "hello from a peer", origin={"kind": "peer"})
    log.say("noted")
    assert prompts(log) == [("go", 110)]


@pytest.mark.parametrize("texts", [["a", "b", "a"], ["yes", "yes"]])
def test_messages_that_leave_the_queue_in_one_millisecond_are_a_prompt_each(log, texts):
    log.prompt("go")
    records = [queue(log, "enqueue", text) for text in texts] + [queue(log, "remove")]
    records += [log.raw(records[-1]) for _ in texts[1:]]
    log.say("done")
    queue(log, "enqueue", "still waiting")
    for record in records:
        log.raw(record)
    assert [text for text, _ in prompts(log)] == ["go", *texts]


@pytest.mark.parametrize(
    "leave",
    [
        lambda log, notice: (log.prompt(notice), queue(log, "enqueue", "also lint")),
        lambda log, notice: (queue(log, "popOne"), queue(log, "enqueue", "also lint")),
        lambda log, notice: (
            *(queue(log, "enqueue", text) for text in ("first", "also lint")),
            queue(log, "dequeue"),
            log.prompt("first", isMeta=True),
            queue(log, "remove"),
        ),
    ],
)
def test_a_message_that_has_left_the_queue_is_not_taken_for_the_next(log, leave):
    log.prompt("go")
    leave(log, queue(log, "enqueue", "<task-notification>done</task-notification>")["content"])
    queue(log, "remove")
    log.say("linting")
    assert prompts(log) == [("go", 0), ("also lint", 110)]


def test_a_command_that_the_harness_answers_is_a_prompt_and_takes_no_work(log):
    log.prompt("go")
    log.run("make")
    command = log.add("system", subtype="local_command", content="<command-name>/status</command-name>")
    log.add("system", subtype="local_command", content="<local-command-stdout>Fine</local-command-stdout>")
    log.raw(command)
    log.say("made")
    log.prompt("<task-notification>done</task-notification>")
    log.say("noted")
    assert prompts(log) == [("go", 330), ("/status", 0)]
    assert session(log)["turn_count"] == 2


def test_text_beside_a_result_or_an_interruption_is_a_prompt_if_a_person_typed_it(log):
    log.prompt("go")
    for text in ("Tool loaded.", "<system-reminder>x</system-reminder>", "and lint"):
        log.prompt([{"type": "tool_result", "tool_use_id": log.use("Any", {})}, {"type": "text", "text": text}])
    log.prompt([{"type": "text", "text": text} for text in ("[Request interrupted by user]", "no, test")])
    assert prompts(log) == [("go", 330), ("and lint", 0), ("no, test", 0)]


def test_an_images_placeholder_does_not_hand_its_work_to_an_earlier_prompt(log):
    log.prompt("go")
    log.prompt([{"type": "image"}])
    log.prompt("[Image: source: /tmp/a.png]", isMeta=True)
    log.say("a cat")
    assert prompts(log) == [("go", 0)]


def test_a_split_response_is_counted_once_at_its_largest_in_the_turn_where_it_began(log):
    log.prompt("one")
    log.say("a", id="m", usage={"input_tokens": 100, "output_tokens": 1})
    log.prompt("two")
    log.use("Bash", {"command": "ls"}, id="m", usage={"input_tokens": 100, "output_tokens": 50})
    log.say("b", id="m", usage={"input_tokens": 100, "output_tokens": 7})
    assert prompts(log) == [("one", 150), ("two", 0)]
    assert len(calls(log)) == 1


def test_only_advisor_iterations_are_extra_and_synthetic_messages_are_free(log):
    advice = {"type": "advisor_message", "model": "advisor", "input_tokens": 1000}
    usage = {
        "input_tokens": 5,
        "cache_read_input_tokens": None,
        "iterations": [{"type": "message", "input_tokens": 5}, advice],
    }
    log.prompt("go")
    log.say("a", id="m", usage=usage)
    log.say("b", id="m", usage=usage)
    log.say("API Error: overloaded", model="<synthetic>")
    assert prompts(log) == [("go", 1005)]
    assert session(log)["models"] == ["claude-sonnet-4-5", "advisor"]


def test_replays_are_dropped_by_id_and_a_rewound_branch_stays(log):
    first, reply = log.prompt("again"), log.say("ok")
    log.prompt("again", parentUuid=None)
    log.raw(first)
    log.raw(reply)
    log.raw({"type": "api-request-blob", "message": {"role": "user", "content": "again"}})
    assert prompts(log) == [("again", 110), ("again", 0)]


def test_titles(log):
    asked = log.prompt("the first line\nand more")
    log.raw({"type": "summary", "summary": "Another session's", "leafUuid": str(uuid.uuid4())})
    assert session(log)["title"] == "the first line"
    for record in ({"type": "summary", "leafUuid": asked["uuid"]}, {"type": "ai-title"}, {"type": "custom-title"}):
        log.raw({**record, "summary": record["type"], "aiTitle": record["type"], "customTitle": record["type"]})
        assert session(log)["title"] == record["type"]


def test_the_latest_summary_is_the_title_also_of_a_followed_log(log):
    leaves = [None, log.prompt("go")["uuid"], log.add("system", subtype="turn_duration")["uuid"]]
    followed = open_log(log.path)
    for leaf in leaves:
        log.raw({"type": "summary", "summary": f"up to {leaf}", "leafUuid": leaf})
        followed.refresh()
        assert followed.run.agent_title == session(log)["title"] == f"up to {leaf}"


def test_results_and_their_statuses(log):
    log.prompt("go")
    log.result("early", [{"type": "text", "text": "a"}, {"type": "image", "source": {}}])
    log.use("Read", {"file_path": "/a.png"}, "early")
    log.run("false", "Exit code 1", failed=True)
    log.call("Bash", {}, "", {"interrupted": True})
    log.result(log.use("Write", {"file_path": "/b", "content": "b"}), "no", failed=True, toolDenialKind="user-rejected")
    log.use("Grep", {"pattern": "é"})
    log.prompt("[Request interrupted by user for tool use]")
    assert [call["status"] for call in calls(log)] == ["ok", "error", "interrupted", "interrupted", "no_result"]
    assert (calls(log)[0]["output"], calls(log)[4]["output"]) == ("a\n[Image]", None)
    assert calls(log)[4]["input"] == '{"pattern":"é"}'
    totals = session(log)["totals"]
    assert (totals["files_read"], totals["files_edited"], session(log)["outcome"]) == (1, 0, "interrupted")


def test_lines_are_counted_from_the_patch_else_from_the_input_and_stay_reachable(log):
    many = [f"+line {n}" for n in range(500)]
    hunk = {"oldStart": 1, "oldLines": 2, "newStart": 1, "newLines": 501, "lines": [" same", "-old", *many]}
    log.prompt("go")
    log.call("Edit", {"file_path": "/a"}, detail={"filePath": "/a", "structuredPatch": [hunk]})
    log.call("Write", {"file_path": "/b", "content": "1\n2\n"}, detail={"filePath": "/b", "structuredPatch": []})
    log.edit("c", "same\nold\nend", "same\nnew\nend")
    log.call("MultiEdit", {"file_path": "/d", "edits": [{"old_string": "a", "new_string": "b"}] * 2})
    log.edit("e", "old", "new", failed=True)
    edits = Outline(open_log(log.path).run).prompts[0].touches
    assert [(edit.added, edit.removed) for edit in edits] == [(500, 1), (2, 0), (1, 1), (2, 2)]
    assert text_of(edits[0].diff).split("\n")[3:] == many


@pytest.mark.parametrize(
    ("name", "expected"), [("big.txt", "all of it"), ("../../private.txt", None), ("link.txt", None)]
)
def test_a_saved_output_is_read_only_from_its_own_folder(log, name, expected):
    folder = log.path.with_suffix("") / "tool-results"
    folder.mkdir(parents=True)
    (folder / "big.txt").write_text("all of it")
    (log.path.parent / "private.txt").write_text("private")
    (folder / "link.txt").symlink_to(log.path.parent / "private.txt")
    preview = f"<persisted-output>\nFull output saved to: {folder / name}\n</persisted-output>"
    log.prompt("go")
    log.run("seq", preview)
    assert text_of(Outline(open_log(log.path).run).prompts[0].calls[0].whole_output) == (expected or preview)


def by_result(log):
    return log.spawn("task")


def beside_the_session(log):
    return log.spawn("task", log.path.parent)


def by_sidecar(log):
    return log.subagent(sidecar={"toolUseId": log.use("Agent", {})})


def by_progress(log):
    child = log.subagent()
    log.add("progress", parentToolUseID=log.use("Task", {}), data={"agentId": child.agent})
    return child


def by_notification(log):
    child, call = log.subagent(), log.use("Agent", {})
    log.prompt(
        f"<task-notification><task-id>{child.agent}</task-id><tool-use-id>{call}</tool-use-id></task-notification>"
    )
    return child


def by_workflow(log):
    log.call("Workflow", {}, detail={"runId": "wf_1"})
    child = log.subagent(log.path.with_suffix("") / "subagents/workflows/wf_1")
    child.path.with_name("journal.jsonl").write_text('{"type": "started"}\n')
    return child


def by_teammate_name(log):
    log.use("Agent", {"name": "tester"})
    return log.subagent(sidecar={"name": "tester"})


def by_task_text(log):
    log.use("Task", {"prompt": "task"})
    child = log.subagent()
    child.prompt("task")
    return child


@pytest.mark.parametrize(
    "spawn",
    [
        by_result,
        beside_the_session,
        by_sidecar,
        by_progress,
        by_notification,
        by_workflow,
        by_teammate_name,
        by_task_text,
    ],
)
def test_a_subagent_belongs_to_the_prompt_that_spawned_it(log, spawn):
    log.prompt("delegate")
    child = spawn(log)
    log.prompt("meanwhile")
    child.say("late work")
    assert prompts(log) == [("delegate", 220), ("meanwhile", 0)]


def test_nested_warmup_and_side_conversations(log):
    log.prompt("delegate")
    log.say("mine", id="parents")
    log.spawn("outer").spawn("inner").say("deep")
    log.subagent().say("warming up")
    log.subagent().say("mine", id="parents")
    ClaudeLog(log.home).spawn("another session's", log.path.parent).say("not ours")
    assert prompts(log) == [("delegate", 440)]
    assert session(log)["tokens"] == 550


def test_inline_sidechains_are_told_apart_by_their_parents(log):
    heads = []
    for task in ("a", "b"):
        log.prompt(f"ask for {task}")
        log.use("Task", {"prompt": task})
        heads.append(log.prompt(task, isSidechain=True, parentUuid=None)["uuid"])
    log.say("for a", isSidechain=True, parentUuid=heads[0])
    assert prompts(log) == [("ask for a", 220), ("ask for b", 110)]


def test_an_inline_sidechain_may_hang_from_its_call(log):
    for task in ("a", "b"):
        log.prompt(f"ask for {task}")
        log.use("Task", {"prompt": task})
        log.prompt(task, isSidechain=True)
        log.say("done", isSidechain=True, parentUuid="lost")
    assert prompts(log) == [("ask for a", 220), ("ask for b", 220)]


def test_a_sidecar_that_is_written_after_its_log_is_noticed(log):
    log.prompt("delegate")
    call, child = log.use("Agent", {}), log.subagent()
    followed = open_log(log.path)
    child.path.with_suffix(".meta.json").write_text(json.dumps({"toolUseId": call}))
    child.say("work")
    followed.refresh()
    assert len(Outline(followed.run).prompts[0].usage) == 2


def test_progress_copies_count_only_when_the_subagents_log_is_gone(log):
    log.prompt("delegate")
    child, call = log.subagent(), log.use("Task", {})
    copy = child.say("work")
    copy["uuid"], copy["message"]["id"] = "another", "another"
    log.add("progress", parentToolUseID=call, data={"agentId": child.agent, "message": copy})
    assert prompts(log) == [("delegate", 220)]
    child.path.unlink()
    assert prompts(log) == [("delegate", 220)]


def test_a_subagents_log_on_its_own_shows_its_work_and_names_its_parent(log):
    child = log.spawn("the task")
    child.say("done")
    assert prompts(child) == [("the task", 110)]
    assert open_log(child.path).run.parent_id == log.id


def test_a_renamed_log_keeps_its_id(log, tmp_path):
    log.prompt("go")
    assert transcript_of(log.path.rename(tmp_path / "copy.txt"))["session"]["run_id"] == log.id


def test_a_record_with_a_field_of_the_wrong_type_loses_only_that_field(log):
    log.prompt("go", timestamp="2026-03-02 09:00:00", gitBranch=7)
    log.say("kept", usage={"input_tokens": "12", "output_tokens": -5, "cache_read_input_tokens": 3.0})
    log.raw(json.dumps(log.say("half a pair \ud83d", uuid=None)).replace('"main"', "NaN").encode() + b"\n")
    prompt = session(log)["prompts"][0]
    assert (prompt["tokens"], prompt["started_at"]) == (125, "2026-03-02T09:00:00Z")
    assert [reply["text"] for reply in prompt["replies"]][:2] == ["kept", "half a pair \ufffd"]


def use_of(tokens):
    return {"input_tokens": tokens, "output_tokens": 10}


@pytest.mark.parametrize("id", ["relay", "msg_" + "0" * 24])
def test_a_relay_that_reuses_its_ids_still_makes_a_request_and_a_call_each_time(log, id):
    for number, text in enumerate(["One", "Two"]):
        log.prompt(text)
        log.say("Writing.", id=id, usage=use_of(100 + 200 * number))
        arguments = {"file_path": f"/home/dev/shop/{text}.py", "content": "a\n"}
        log.result(log.use("Write", arguments, "call_0", id=id, usage=use_of(100 + 200 * number)), "ok")
        log.say("Written.", id=id, usage=use_of(200 + 200 * number))
    log.spawn("Check it").say("Checked.", id=id, usage=use_of(50))
    assert prompts(log) == [("One", 320), ("Two", 720 + 110 + 60)]
    assert [prompt["effects"]["added_lines"] for prompt in session(log)["prompts"]] == [1, 1]


def test_a_prompt_ends_a_relays_response_even_if_the_usage_is_the_same(log):
    for text in ("One", "Two"):
        log.prompt(text)
        log.say("Done.", id="relay")
    assert prompts(log) == [("One", 110), ("Two", 110)]


@pytest.mark.parametrize("id", ["relay", "msg_" + "0" * 24])
def test_a_relays_sessions_are_not_taken_for_forks_of_each_other(home, log, id):
    other = ClaudeLog(home, start=log.now.replace(hour=11))
    for each in (log, other):
        for tokens in (100, 200):
            each.prompt("Go")
            each.say("Gone.", id=id, usage=use_of(tokens))
    ClaudeLog(home).path.write_bytes(log.path.read_bytes())
    requests = [Outline(open_log(path, None).run) for path in log.path.parent.iterdir()]
    assert len({call.id for outline in requests for work in outline.works for call in work.usage}) == 4


@pytest.mark.parametrize(
    ("text", "by_person"),
    [
        ("Operation stopped by hook: the tree is dirty", False),
        ("SubagentStop hook feedback:\nrun the tests", False),
        ("UserPromptSubmit operation blocked by hook:\nno", False),
        ("PostToolUse:Edit hook blocking error from command: lint", False),
        ("Unknown skill: depoly", False),
        ('Background agent "Audit" was stopped by the user.', False),
        ("Unknown skill: deploy is what I get. Why?", True),
        ("The hook feedback is too long", True),
    ],
)
def test_notices_of_the_harness_are_not_prompts(log, text, by_person):
    log.prompt("Go")
    log.prompt(text)
    assert [text for text, _ in prompts(log)] == ["Go", text][: 1 + by_person]


@pytest.mark.parametrize(
    "first",
    [
        '<teammate-message teammate_id="lead">\nCheck the rate\n</teammate-message>',
        "<fork-boilerplate>\nYou are a fork.\n</fork-boilerplate>\n\nYour directive: Check the rate",
        "<system-reminder>\nBe brief.\n</system-reminder>\nCheck the rate",
        None,
    ],
)
def test_a_subagents_first_turn_is_its_bare_task(log, first):
    log.prompt("Go")
    child = log.subagent()
    log.call("Agent", {"prompt": "Something else" if first else "Check the rate"}, detail={"agentId": child.agent})
    if first:
        child.prompt(first)
    child.say("Checked.")
    assert open_log(log.path).run.subagents[child.agent].turns[0].text == "Check the rate"


def test_on_a_relay_less_output_after_a_result_is_another_request(log):
    for tokens, text in enumerate(["One", "Two"], 1):
        log.prompt(text)
        log.result(log.use("Bash", {"command": "ls"}, id="relay", usage=use_of(tokens)), "ok")
    log.say("Done.", id="relay", usage={"input_tokens": 2, "output_tokens": 5})
    assert prompts(log) == [("One", 11), ("Two", 19)]
