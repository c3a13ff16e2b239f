import json
import os
import shutil
from datetime import UTC, datetime

import pytest

from backstory._graph.body import text_of
from backstory._readers.registry import open_log
from support.command import transcript_of
from support.cursor import CursorEditor, CursorStore, CursorTranscript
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
from support.writer import put


@pytest.fixture
def transcript(home):
    return CursorTranscript(home)


@pytest.fixture
def editor(home):
    editor = CursorEditor(home)
    editor.prompt("Go")
    return editor


@pytest.fixture
def store(home):
    store = CursorStore(home)
    store.prompt("Go")
    return store


def user(transcript, text):
    transcript.raw({"role": "user", "message": {"content": text}})


def test_the_prompt_is_the_query_or_else_all_the_text(transcript):
    user(transcript, "<user_info>OS</user_info>\n<rules>Many</rules>")
    user(transcript, "<new_context>x</new_context><user_query>Why <b>this</b>?</user_query>")
    user(transcript, "Bare")
    transcript.say("[REDACTED]")
    transcript.say("Because.\n\n[REDACTED]")
    assert (each_prompt(transcript.path), replies_of(transcript.path)) == (["Why <b>this</b>?", "Bare"], ["Because."])


@pytest.mark.parametrize(
    ("clock", "utc"),
    [("4:15 PM (UTC+1)", (15, 15)), ("12:05 AM (UTC-5:30)", (5, 35)), ("12:00 PM (UTC)", (12, 0)), ("soon", (7, 0))],
)
def test_the_time_is_the_prompts_or_else_the_files(transcript, clock, utc):
    user(transcript, f"<timestamp>Monday, Mar 2, 2026, {clock}</timestamp><user_query>Go</user_query>")
    os.utime(transcript.path, (0, datetime(2026, 3, 2, 7, tzinfo=UTC).timestamp()))
    assert run_of(transcript.path).started_at == datetime(2026, 3, 2, *utc, tzinfo=UTC)


def test_patches_and_wrapped_calls(transcript):
    transcript.prompt("Go")
    transcript.call("ApplyPatch", "*** Begin Patch\n*** Add File: a\n+one\n*** End Patch")
    transcript.call("CallDynamicTool", {"toolName": "Write", "arguments": {"path": "b", "contents": "two"}})
    transcript.call("Grep", {"path": "c", "pattern": "x"})
    assert (changed_lines(transcript.path), each_prompt(transcript.path, "reads")) == (["+one", "+two"], [0])
    assert statuses_of(transcript.path) == ["unknown"] * 3


@pytest.mark.parametrize(("error", "outcome"), [("User aborted request", "interrupted"), ("Overloaded", "unknown")])
def test_only_an_abort_is_an_interruption(transcript, error, outcome):
    transcript.prompt("Go")
    transcript.raw({"type": "turn_ended", "status": "error", "error": error})
    assert session_of(transcript.path)["outcome"] == outcome


def test_an_estimate_is_a_token_for_four_bytes(transcript):
    user(transcript, "é" * 20)
    transcript.say("x" * 8)
    assert each_prompt(transcript.path, "estimated_tokens") == [12]


def test_subagents_with_one_task_are_paired_with_its_calls_in_order(transcript):
    for lines in (1, 2):
        transcript.prompt("Go")
        helper = transcript.spawn("Look")
        helper.write("a", "x\n" * lines)
        os.utime(helper.path, (lines, lines))
    assert each_prompt(transcript.path, "added_lines") == [1, 2]
    assert (run_of(helper.path).parent_id, each_prompt(helper.path, "added_lines")) == (transcript.id, [2])


def test_plain_text(tmp_path):
    text = (
        "user:\n<user_query>\nWhat is\nassistant:\n</user_query>\n\n"
        "assistant:\n<think>\nuser:\n</think>\n[Thinking] Hmm\n  more\nLooking.\n"
        "[Tool call] Read\n  path=a.yml\n[Tool result]\n  one\n    two\nWriting.\n"
        "[Tool call] Write\n  path: a.yml\n  contents: db:\n  name: shop\nuser:\n\n[Tool result] Write\n"
    )
    path = put(tmp_path / "chat.txt", text)
    assert (each_prompt(path), replies_of(path)) == (["What is\nassistant:"], ["Looking.", "Writing."])
    assert calls_of(path)[0].output == "one\n  two"
    assert changed_lines(path) == ["+db:", "+  name: shop", "+user:"]


def test_a_store_follows_its_latest_root_and_skips_what_is_encrypted(store, home):
    store.say("Rewound.")
    store.save()
    store.messages[-1] = b"\x93\x00ciphertext"
    store.say("Kept.")
    shutil.rmtree(home / ".cursor/projects")
    assert (replies_of(store.save()), run_of(store.store).problems.skipped) == (["Kept."], 1)
    assert "never-to-be-shown" not in json.dumps(transcript_of(store.store))


def test_a_transcript_restores_what_a_summary_replaced(store):
    store.run("make", "first")
    store.messages[:] = [{"role": "user", "content": "So far", "providerOptions": {"cursor": {"isSummary": True}}}]
    store.prompt("Again")
    store.run("make", "second", failed=True)
    store.name("Building")
    assert each_prompt(store.save()) == ["Go", "Again"]
    assert (statuses_of(store.store), session_of(store.store)["title"]) == (["unknown", "error"], "Building")
    assert text_of(calls_of(store.store)[1].output).endswith("second")
    assert transcript_of(store.path) == transcript_of(store.store)


def test_a_transcript_stands_in_for_a_damaged_store(store):
    store.save().write_bytes(b"rubbish " * 99)
    assert each_prompt(store.path) == ["Go"]
    assert "not a database" in run_of(store.path).problems.notes[0]


def test_a_conversation_in_all_three_stores_is_one_session(editor, home):
    store = CursorStore(home, id=editor.id)
    store.prompt("Go")
    helper = store.spawn("Look")
    store.save()
    editor.call("Task", {"description": "Helper", "prompt": "Look"})
    editor.save()
    (before,) = discovered(home)
    helper.write("a", "x\n")
    assert (before.path, each_prompt(editor.path, "added_lines")) == (editor.path, [1])
    assert discovered(home)[0].version != before.version


@pytest.mark.parametrize(
    ("platform", "base"), [("darwin", "Library/Application Support"), ("win32", "AppData/Roaming")]
)
def test_the_editors_folder_on_other_systems(editor, home, tmp_path, platform, base):
    editor.save()
    shutil.copytree(home / ".config", tmp_path / base)
    assert discovered(tmp_path, platform=platform)[0].run_id == editor.id


def test_drafts_leftovers_and_broken_rows_are_passed_over(editor, home):
    editor.rows |= {None: "x", "composerData:null": None, "composerData:torn": "{", "composerData:draft": {}}
    editor.rows[f"bubbleId:{editor.id}:unlisted"] = {"type": 1, "text": "A retry"}
    editor.add(2, toolFormerData={"status": "error"})
    editor.prompt("Next", createdAt="2020-01-01T00:00:00Z")
    assert (each_prompt(editor.save()), calls_of(editor.path)) == (["Go", "Next"], [])
    assert [found.run_id for found in discovered(home)] == [editor.id]


def test_the_latest_is_the_default_and_each_is_followed_on_its_own(editor):
    helper = editor.spawn("Look")
    opened, later = open_log(editor.save()), editor.offspring()
    later.prompt("Later")
    assert (run_of(later.save()).id, run_of(editor.path, editor.id[:8]).id) == (later.id, editor.id)
    assert not opened.refresh()
    helper.say("Ref.")
    helper.save()
    assert opened.refresh()


def test_reported_tokens_replace_a_turns_estimate(editor):
    editor.run("ls")
    editor.say("Done.", tokenCount={"inputTokens": 100, "outputTokens": 10})
    editor.prompt("Next")
    editor.say("Done", tokenCount={"inputTokens": 0, "outputTokens": 0})
    assert (each_prompt(editor.save(), "tokens"), each_prompt(editor.path, "estimated_tokens")) == ([110, 2], [0, 2])


def test_each_way_that_the_editor_records_an_edit(editor):
    editor.call("search_replace", {"file_path": "a"}, {"diff": {"chunks": [{"diffString": "  x\n- one\n+ two"}]}})
    editor.rows |= {"composer.content.1": "x\nthree\n", "composer.content.2": "x\nfour\n"}
    contents = {"beforeContentId": "composer.content.1", "afterContentId": "composer.content.2"}
    editor.call("edit_file_v2", {}, contents, params='{"relativeWorkspacePath": "b"}')
    bubble = editor.call("edit_file", {"target_file": "c"})
    editor.composer["codeBlockData"] = {"file:///c%3A/c": [{"bubbleId": bubble, "diffId": "d"}]}
    hunk = {"original": {"startLineNumber": 3, "endLineNumberExclusive": 4}, "modified": ["five"]}
    editor.rows[f"codeBlockDiff:{editor.id}:d"] = {"newModelDiffWrtV0": [hunk]}
    editor.call("write", {"file_path": "d", "contents": "refused"}, userDecision="rejected")
    assert changed_lines(editor.save()) == ["-one", "+two", "-three", "+four", "-", "+five"]
    assert calls_of(editor.path)[2].touches[0].path == "c:\\c"


def test_a_very_old_conversation_holds_its_bubbles(home):
    editor = CursorEditor(home)
    editor.composer |= {"conversation": [{"type": 1, "text": "Go"}, {"type": 2, "text": "Gone."}], "status": "aborted"}
    assert (replies_of(editor.save()), session_of(editor.path)["outcome"]) == (["Gone."], "interrupted")


def test_a_subagent_that_is_gone_is_reported(editor):
    editor.spawn("Look")
    editor.children.clear()
    assert "1 subagent" in run_of(editor.save()).problems.notes[0]


def test_a_subagent_that_only_points_back_is_not_listed(editor, home):
    child = editor.offspring()
    child.prompt("Look", subagentSpawnTaskToolCallId="call")
    child.save()
    editor.save()
    assert [found.run_id for found in discovered(home)] == [editor.id]
