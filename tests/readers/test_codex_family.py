"""Subagents, forks, and finding rollouts on disk."""

from datetime import timedelta

import pytest

from backstory._readers.agent import Machine
from backstory._readers.codex import CODEX
from backstory._readers.registry import open_log
from backstory._readers.zstandard import zstd
from support.codex import CodexLog, graph_of, prompts_of
from support.command import transcript_of


@pytest.fixture(params=[False, True], ids=["legacy", "paginated"])
def log(request, home):
    log = CodexLog(home, paginated=request.param)
    log.prompt("First")
    log.say("Done.")
    return log


def move(log, folder, name=None):
    folder.mkdir(parents=True, exist_ok=True)
    log.path = log.path.rename(folder / (name or log.path.name))


def compress(log):
    twin = log.path.with_suffix(".jsonl.zst")
    twin.write_bytes(zstd.compress(log.path.read_bytes()))
    return twin


def discover(home, **environ):
    return [found for root in CODEX.roots(Machine(home, environ)) for found in CODEX.discover(root, pytest.fail)]


@pytest.mark.parametrize("copy", [False, True])
@pytest.mark.parametrize("place", ["dated", "archived", "flat"])
def test_descendants_work_belongs_to_the_prompt_that_spawned_them(log, home, copy, place):
    log.prompt("Delegate")
    child = log.spawn("Check the tax", copy=copy)
    log.prompt("Meanwhile")
    child.now += timedelta(days=40)
    grandchild = child.spawn("Fix the tax", copy=copy)
    grandchild.edit("tax.py", "19", "21")
    if place == "archived":
        move(child, home / ".codex/archived_sessions")
    for number, member in enumerate((log, child, grandchild) if place == "flat" else ()):
        move(member, home / "exported", f"{number}.jsonl")
    session = transcript_of(log.path)["session"]
    assert prompts_of(log) == [("First", 110), ("Delegate", 330), ("Meanwhile", 0)]
    assert (session["tokens"], session["totals"]["tool_calls"], session["totals"]["added_lines"]) == (440, 3, 1)


def test_the_event_that_links_a_second_generation_child_in_a_legacy_log(log):
    call, child = log.call("spawn_agent", {"message": "Go"}), log.subagent()
    log.event("sub_agent_activity", kind="started", event_id=call, agent_thread_id=child.id)
    child.say("Done.")
    assert prompts_of(log) == [("First", 330)]


def test_a_reviewer_is_unattributed(log, home):
    reviewer = log.subagent(source={"subagent": {"other": "guardian"}}, parent_thread_id=log.id)
    reviewer.prompt("May it run this?")
    reviewer.say("Yes.")
    log.subagent(source={"subagent": "review"})
    assert prompts_of(log) == [("First", 110)]
    assert transcript_of(log.path)["session"]["tokens"] == 220
    assert [found.run_id for found in discover(home)] == [log.id]


def test_a_missing_subagent_is_reported_until_it_turns_up(log, home):
    child = log.spawn("Go")
    folder = child.path.parent
    move(child, home / "elsewhere")
    followed = open_log(log.path)
    assert followed.run.problems.notes == ["no log was found for 1 subagent, whose work is missing"]
    move(child, folder)
    assert followed.refresh()
    assert (followed.run.problems.notes, list(followed.run.subagents)) == ([], [child.id])


@pytest.mark.parametrize("copy", [False, True])
@pytest.mark.parametrize("orphaned", [False, True])
def test_a_child_on_its_own_shows_its_task_and_names_its_parent(log, copy, orphaned):
    child = log.spawn("Check the tax", copy=copy)
    child.say("Checked.")
    if orphaned:
        log.path.unlink()
    assert prompts_of(child) == [("Check the tax", 110)]
    assert (graph_of(child).id, graph_of(child).parent_id) == (child.id, log.id)


def test_an_encrypted_task_is_shown_by_its_name(log):
    child = log.subagent()
    heading = {"type": "input_text", "text": "Message Type: NEW_TASK\nTask name: /root/tax\nPayload:\n"}
    child.item("agent_message", content=[heading, {"type": "encrypted_content", "encrypted_content": "gA" * 60}])
    assert prompts_of(child) == [("[Encrypted task] /root/tax", 0)]


@pytest.mark.parametrize("ids", ["uuid7", "other", "none"])
@pytest.mark.parametrize("orphaned", [False, True])
def test_a_fork_counts_only_its_own_history(home, ids, orphaned):
    def prompt(log, text):
        return log.steer(text) if ids == "none" else log.prompt(text, text if ids == "other" else None)

    log = CodexLog(home, paginated=False)
    prompt(log, "Shared")
    count = log.say("Done.")
    fork = log.fork()
    prompt(fork, "Own")
    fork.event(**count["payload"])
    fork.say("Done.")
    assert prompts_of(log) == [("Shared", 110)]
    if orphaned:
        log.path.unlink()
    assert prompts_of(fork) == [("Own", 110)]
    assert graph_of(fork).problems.notes == [f"this session is a fork: what came before is in session {log.id}"]


def test_a_copy_may_keep_its_times_and_lack_the_parents_header(log):
    fork = log.subagent(source="cli", forked_from_id=log.id)
    for record in log.records[1:]:
        fork.raw(record)
    fork.steer("Typed before its turn")
    fork.begin()
    fork.say("Done.", {"input_tokens": 5})
    assert prompts_of(fork) == [("Typed before its turn", 5)]


def test_a_fork_that_refers_to_its_history_does_not_count_the_total_it_inherits(home):
    log = CodexLog(home, paginated=False)
    log.prompt("Shared")
    count = log.say("Done.")
    fork = log.subagent(source="cli", history_base={"thread_id": log.id, "end_ordinal_exclusive": len(log.records)})
    fork.total = log.total
    fork.prompt("Own")
    fork.event(**count["payload"])
    fork.say("Done.")
    assert prompts_of(fork) == [("Own", 110)]


def test_compressed_rollouts_are_read_but_a_plain_twin_comes_first(log, home):
    child = log.spawn("Go")
    child.say("Done.")
    compress(child)
    child.path.unlink()
    twin = compress(log)
    log.prompt("Since")
    assert [found.path for found in discover(home)] == [log.path]
    assert open_log(twin).run.root.turn.text == "Since"
    log.path.unlink()
    log.path = twin
    assert [found.path for found in discover(home)] == [twin]
    assert prompts_of(log) == [("First", 330)]


def test_discovery_lists_top_level_sessions_under_the_ids_that_reading_gives(log, home):
    log.spawn("Go")
    fork, archived, torn = log.fork(), CodexLog(home), CodexLog(home)
    move(archived, home / ".codex/archived_sessions")
    torn.path.write_text('{"timestamp":\n')
    torn.prompt("The header is lost")
    (log.path.parent / "empty.jsonl").touch()
    found = discover(home)
    assert sorted(session.run_id for session in found) == sorted([log.id, fork.id, archived.id, torn.id])
    assert [open_log(session.path).run.id for session in found] == [session.run_id for session in found]


def test_codex_home_moves_the_roots(log, home):
    (home / ".codex").rename(home / "moved")
    assert discover(home) == []
    assert [found.run_id for found in discover(home, CODEX_HOME=str(home / "moved"))] == [log.id]


def test_a_stamp_covers_descendants_and_the_title(log, home):
    grandchild = log.spawn("Go").spawn("Go on")
    stamps = [discover(home)[0].version, discover(home)[0].version]
    grandchild.say("Done.")
    stamps.append(discover(home)[0].version)
    log.name("Renamed")
    stamps.append(discover(home)[0].version)
    assert stamps[0] == stamps[1]
    assert len(set(stamps)) == 3


def test_rollouts_that_claim_each_other_as_parent_are_read_once(log, home):
    first = CodexLog(home, id="a", parent_thread_id="b")
    CodexLog(home, id="b", parent_thread_id="a").say("Done.")
    assert list(graph_of(first).subagents) == ["b"]


def test_a_copy_that_ends_with_the_parents_prompt_does_not_make_it_the_forks(log):
    log.prompt("Unanswered")
    fork = log.fork()
    fork.prompt("Own")
    assert prompts_of(fork) == [("Own", 0)]
