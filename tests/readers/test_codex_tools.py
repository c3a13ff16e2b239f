"""Tool calls: their verbs, how they ended, and what they did to files."""

import json

import pytest

from backstory._graph.body import text_of
from backstory._graph.model import FileEdit, ToolCall
from backstory._readers.patches import patched_paths, read_patch
from support.codex import CodexLog, graph_of, patch, report

DIFF = '@@\n same\n-old\n+it\'s new\n+"quoted" \\ é'
PATCH = patch("*** Update File: a.py", DIFF)
ADDED = {"a.py": {"type": "add", "content": "one\n"}}
RUNNING = "Chunk ID: 1\nWall time: 1.0 seconds\nProcess running with session ID 7\nOutput:\n"
COMMITTED = "[main 1a2b3c4] Add tax\n 1 file changed\n"


@pytest.fixture(params=[False, True], ids=["legacy", "paginated"])
def log(request, home):
    log = CodexLog(home, paginated=request.param)
    log.prompt("Go")
    return log


def calls(log):
    return [event for turn in graph_of(log).root.turns for event in turn.events if isinstance(event, ToolCall)]


def changes(holder):
    return [(edit.path, edit.added, edit.removed) for edit in holder.touches if isinstance(edit, FileEdit)]


def script_output(*texts, heading="Script completed"):
    return [{"type": "input_text", "text": text} for text in (f"{heading}\nWall time 0.1 seconds\nOutput:\n", *texts)]


def test_every_kind_of_call(log):
    log.item("function_call", call_id="broken", name="shell_command", arguments='{"command": ')
    log.result("broken", "failed to parse function arguments: EOF")
    log.item("local_shell_call", call_id="local", action={"type": "exec", "command": ["ls", "-l"]})
    log.result("local", "total 0")
    log.item("tool_search_call", call_id="tools", arguments={"query": "mail"})
    log.item("tool_search_output", call_id="tools", tools=[{"name": "send"}])
    log.item("web_search_call", action={"type": "search", "query": "tax"})
    log.item("web_search_call", action={"type": "search", "query": "tax"})
    log.call("view_image", {"path": "a.png"}, [{"type": "input_image", "image_url": "data:"}])
    log.call("create", {"path": "note", "content": "text"}, namespace="mcp__notes")
    log.use("update_plan", {})
    assert [(call.name, call.verb, call.status, call.subject, call.output) for call in calls(log)] == [
        ("shell_command", "execute", "error", '{"command": ', "failed to parse function arguments: EOF"),
        ("local_shell", "execute", "ok", "ls -l", "total 0"),
        ("tool_search", "search", "ok", "mail", '{"name":"send"}'),
        *[("web_search", "search", "ok", "tax", None)] * 2,
        ("view_image", "read", "ok", "a.png", "[Image]"),
        ("create", "other", "ok", "note", "ok"),
        ("update_plan", "other", "no_result", "", None),
    ]


@pytest.mark.parametrize(
    ("output", "status"),
    [
        (report("Exit code: 1\nfailed to build"), "ok"),
        (report(code=2), "error"),
        ("Exit code: 1\nWall time: 0 seconds\nOutput:\n", "error"),
        (json.dumps({"output": "error: none", "metadata": {"exit_code": 0}}), "ok"),
        (json.dumps({"output": "", "metadata": {"exit_code": 127}}), "error"),
        (json.dumps({"metadata": {"exit_code": 2}, "output": ""}, indent=1), "error"),
        ("Total output lines: 3\nExit code: 1\nOutput:\n", "error"),
        ("Wall time: 1 seconds\nOutput:\nExit code: 1", "ok"),
        (RUNNING + "Process exited with code 1", "unknown"),
        ("Wall time: 3.1 seconds\naborted by user", "interrupted"),
        ("exec command rejected by user", "interrupted"),
        ("exec_command failed: no such folder", "error"),
    ],
)
def test_the_status_that_an_output_states(log, output, status):
    log.call("exec_command", {"cmd": "make"}, output, status="completed")
    assert [call.status for call in calls(log)] == [status]


def test_a_completion_gives_the_status_whether_it_comes_early_or_late(log):
    log.command_ended(early := log.use("shell", {"command": ["make"]}), "make", code=1)
    log.result(early, "no code here")
    log.command_ended(log.call("exec_command", {"cmd": "make"}, RUNNING), "make", code=1)
    log.event("mcp_tool_call_end", call_id=log.call("mcp__a__b", {}), result={"Ok": {"isError": True}})
    assert [call.status for call in calls(log)] == ["error"] * 3


def test_an_output_may_come_before_its_call(log):
    log.result("early", report(code=1))
    log.use("exec_command", {"cmd": "make"}, "early")
    assert [call.status for call in calls(log)] == ["error"]


def test_an_id_used_again_is_a_new_call_only_if_it_asks_for_something_else(log):
    for command, code in (("ls", 0), ("ls", 0), ("make", 1)):
        log.result(log.use("exec_command", {"cmd": command}, "call_0"), report(code=code))
    assert [(call.subject, call.status) for call in calls(log)] == [("ls", "ok"), ("make", "error")]
    assert len({call.id for call in calls(log)}) == 2


def test_a_command_that_ends_in_a_later_call_fails_once(log):
    log.call("exec_command", {"cmd": "git commit && make"}, RUNNING)
    log.call("write_stdin", {"session_id": 7}, RUNNING)
    log.call("write_stdin", {"session_id": 7}, report(COMMITTED, code=2))
    assert [(call.status, len(call.commits)) for call in calls(log)] == [("error", 1), ("ok", 0), ("ok", 0)]


def test_reads_come_from_the_hints_of_commands_that_succeeded(log):
    log.read("src/a.py", "text")
    log.run("cat gone.py", failed=True, reads=["gone.py"])
    assert [[touch.path for touch in call.touches] for call in calls(log)] == [["/home/dev/shop/src/a.py"], []]


def test_a_commit_is_noticed_once_and_inside_json(log):
    log.run("git commit", COMMITTED)
    log.call("shell", {"command": ["git", "commit"]}, json.dumps({"output": COMMITTED, "metadata": {"exit_code": 0}}))
    assert [call.commits for call in calls(log)] == [(("1a2b3c4", "Add tax"),)] * 2


def heredoc(text):
    return f"apply_patch <<'EOF'\n{text}\nEOF\n"


@pytest.mark.parametrize(
    ("name", "arguments", "folder"),
    [
        ("apply_patch", lambda text: text, "shop"),
        ("apply_patch", lambda text: {"input": text}, "shop"),
        ("shell", lambda text: {"command": ["apply_patch", text], "workdir": "/home/dev/other"}, "other"),
        ("shell", lambda text: {"command": ["bash", "-lc", f"cd src && {heredoc(text)}"]}, "shop/src"),
        ("exec", lambda text: f"// It's short.\nconst p = {json.dumps(text)};\nawait tools.apply_patch(p);", "shop"),
        ("exec", lambda text: f"await tools.apply_patch(String.raw`{text}`)", "shop"),
        ("exec", lambda text: f"await tools.apply_patch({text.splitlines()!r}.join('\\n'))", "shop"),
        ("exec", lambda text: f"await tools.exec_command({{cmd: {json.dumps(heredoc(text))}}})", "shop"),
    ],
)
@pytest.mark.parametrize("more", [0, 99])
def test_a_patch_in_every_form(log, name, arguments, folder, more):
    diff = DIFF + "\n+more" * more
    log.call(name, arguments(patch("*** Update File: a.py", diff)), "Script completed" if name == "exec" else "Done.")
    (call,) = calls(log)
    assert (call.verb, changes(call)) == ("edit", [(f"/home/dev/{folder}/a.py", 2 + more, 1)])
    assert text_of(call.touches[0].diff) == diff


def test_a_patch_that_failed_or_was_only_mentioned_changes_nothing(log):
    log.edit("a.py", "old", "new", failed=True)
    log.call("apply_patch", PATCH, "apply_patch verification failed: no such lines")
    log.use("apply_patch", PATCH)
    log.run(f"cat > notes <<EOF\n{PATCH}\nEOF")
    log.call("exec", f"tools.apply_patch({json.dumps(PATCH)})", script_output(heading="Script failed"))
    assert [(call.status, call.touches) for call in calls(log)] == [
        (status, ()) for status in ("error", "error", "no_result", "ok", "error")
    ]


def test_the_sections_of_a_patch():
    text = patch(
        *("*** Add File: new", "+a", "+*** End Patch", "*** Delete File: gone"),
        *("*** Update File: from", "*** Move to: to", "@@ class A", "@@ def b", "-c", "", "+d", "@@", "+e"),
    )
    edits = read_patch(text)
    assert [(e.path, e.hunks, e.added, e.removed) for e in edits] == [
        ("new", 1, 2, 0),
        ("gone", 0, 0, 0),
        ("to", 2, 2, 1),
    ]
    assert patched_paths(text) == [edit.path for edit in edits]


def test_changes_replace_the_patch_even_after_the_output(log):
    stated = {
        "a.py": {"type": "update", "unified_diff": "@@ -1 +1 @@\n-a\n+b\n", "move_path": "/home/dev/shop/b.py"},
        "gone.py": {"type": "delete", "content": "1\n2\n3\n"},
        "old.py": {"add": {"content": "1\n"}},
    }
    log.patch_ended(log.call("apply_patch", PATCH), stated)
    shop = "/home/dev/shop"
    assert changes(calls(log)[0]) == [(f"{shop}/b.py", 1, 1), (f"{shop}/gone.py", 0, 3), (f"{shop}/old.py", 1, 0)]


def test_a_completion_that_matches_no_call_still_counts(log):
    log.patch_ended("nobody", ADDED)
    assert changes(graph_of(log).root.turn) == [("/home/dev/shop/a.py", 1, 0)]


def test_scripts_that_run_side_by_side_each_get_their_own_completions(log):
    first = log.use("exec", 'await tools.exec_command({cmd: "cat a.py"})')
    second = log.use("exec", "await tools.exec_command({cmd: 'git commit && make'})")
    log.command_ended("exec-2", "git commit && make", COMMITTED, code=1)
    log.command_ended("exec-1", "cat a.py", reads=["a.py"])
    log.result(first, script_output())
    log.result(second, script_output())
    assert [(call.verb, call.status, len(call.touches), len(call.commits)) for call in calls(log)] == [
        ("execute", "ok", 1, 0),
        ("execute", "error", 0, 1),
    ]


def test_a_script_keeps_the_patch_it_applied_before_it_failed(log):
    call = log.use("exec", f"await tools.apply_patch({json.dumps(PATCH)}); await tools.exec_command(make())")
    log.patch_ended("exec-1", ADDED)
    log.command_ended("exec-2", "make", code=1)
    log.result(call, script_output())
    assert [(call.status, changes(call)) for call in calls(log)] == [("error", [("/home/dev/shop/a.py", 1, 0)])]


def test_a_scripts_late_completion_is_not_a_second_edit(log):
    log.call("exec", f"tools.apply_patch({json.dumps(PATCH)})", script_output())
    log.patch_ended("exec-1", ADDED)
    assert changes(calls(log)[0]) == [("/home/dev/shop/a.py", 1, 0)]
    assert graph_of(log).root.turn.touches == []


def test_a_script_is_continued_by_wait(log):
    log.call("exec", 'text(await tools.exec_command({cmd: "make"}))', "Script running with cell ID 3\nOutput:\n")
    log.call("wait", {"cell_id": "3"}, script_output(json.dumps({"chunk_id": "a", "exit_code": 2, "output": "a\nb"})))
    script, wait = calls(log)
    assert (script.status, wait.status) == ("error", "ok")
    assert text_of(wait.output).endswith("\na\nb")


def test_large_texts_stay_on_disk(log):
    content = "a line\n" * 500
    log.write("a.py", content)
    log.call("apply_patch", patch("*** Add File: b.py", *["+a line"] * 500))
    log.run("cat a.py", content)
    confirmed, requested, command = calls(log)
    for body in (confirmed.input, confirmed.touches[0].diff, requested.touches[0].diff, command.output):
        assert not isinstance(body, str)
        assert text_of(body).count("a line") == 500


def test_a_wait_that_is_refused_says_nothing_of_the_command(log):
    log.call("exec_command", {"cmd": "serve"}, RUNNING)
    log.call("write_stdin", {"session_id": 7, "chars": "q"}, "write_stdin failed: stdin is closed")
    assert [call.status for call in calls(log)] == ["unknown", "error"]


def test_a_request_keeps_what_decides_its_price(home):
    log = CodexLog(home, model_provider="azure")
    log.prompt("Go")
    log.item("web_search_call", status="completed", action={"type": "search", "query": "rates"})
    log.item("web_search_call", status="completed", action={"type": "open_page", "url": "https://example.com"})
    log.say("Found.")
    for settings in ({"service_tier": "priority", "model_provider_id": "openai"}, {}):
        log.event("thread_settings_applied", thread_settings=settings)
        log.say("Again.")
    facts = [(call.provider, call.service_tier, call.web_searches) for call in graph_of(log).root.turn.usage]
    assert facts == [("azure", "", 1), ("openai", "priority", 0), ("openai", "", 0)]


def test_a_relay_may_give_every_response_one_id(home):
    log = CodexLog(home)
    log.prompt("Go")
    for tokens in (100, 100, 200):
        log.add("token_usage_record", turn_id=log.turn, response_id="relay", usage={"input_tokens": tokens})
    assert [call.tokens for call in graph_of(log).root.turn.usage] == [100, 200]
