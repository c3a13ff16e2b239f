"""What must hold for every agent and store alike."""

import json
import random
import shutil
from pathlib import Path

import pytest

from backstory import Renderer
from backstory._graph.builder import wrap
from backstory._readers.loose import sessions_in_folder
from backstory._readers.probe import probe
from backstory._readers.registry import BUILT_IN, open_log
from support.command import transcript_of
from support.reading import calls_of, discovered, each_prompt, replies_of, run_of, session_of
from support.story import LOG_WRITERS, Story

STORY = Story()
TRANSCRIPTS = {"cursor-transcript", "cursor-plain"}  # which have no result, title or model
WITH_BRANCH = {"claude", "codex", "codex-old", "copilot", "copilot-old", "cursor-editor", "cline", "qwen"}
DISCOVERED = sorted(LOG_WRITERS.keys() - {"opencode-export"})
LINE_LOGS = ["copilot", "copilot-old", "cursor-transcript", "gemini", "pi"]
every_format = pytest.mark.parametrize("name", LOG_WRITERS)


def rendered(log):
    return json.loads(Renderer("/home/dev").render(wrap(log.run)))


def test_the_story_is_told_for_every_agent(tmp_path):
    assert {run_of(write(tmp_path / name, STORY)).source for name, write in LOG_WRITERS.items()} == {
        agent.source for agent in BUILT_IN
    }


@every_format
def test_prompts_replies_and_effects(home, name):
    path, helped = LOG_WRITERS[name](home, STORY), name != "opencode-export"
    assert each_prompt(path) == list(STORY.prompts)
    assert replies_of(path) == list(STORY.replies)
    assert each_prompt(path, "tool_calls") == [3, 1 + helped]
    assert each_prompt(path, "files_read") == [1, 0]
    assert each_prompt(path, "added_lines") == [2, helped]
    assert each_prompt(path, "removed_lines") == [0, helped]
    assert each_prompt(path, "execute_calls") == [1 + name.startswith("codex"), 0]  # which reads with `cat`
    assert each_prompt(path, "failed_calls") == [name not in TRANSCRIPTS, 0]
    assert session_of(path)["totals"]["files_edited"] == 1
    problems = run_of(path).problems
    assert (problems.skipped, problems.unknown, problems.repaired, len(problems.notes)) == (0, 0, 0, not helped)


@every_format
def test_tokens(home, name):
    path = LOG_WRITERS[name](home, STORY)
    session = session_of(path)
    if name.startswith("cursor"):
        assert session["estimated_tokens"] == session["tokens"] == sum(each_prompt(path, "tokens")) > 0
    else:
        expected = {"copilot-old": [40, 40], "opencode-export": [440, 220]}.get(name, [440, 440])
        assert each_prompt(path, "tokens") == expected
        assert (session["tokens"], session["estimated_tokens"]) == (660 if name == "opencode-export" else 880, 0)
    assert session["cost_per_prompt"] == (name != "copilot-old")


@every_format
def test_what_describes_the_session(home, name):
    session = session_of(LOG_WRITERS[name](home, STORY))
    assert session["title"] == (STORY.prompts[0] if name in {*TRANSCRIPTS, "cline-task"} else STORY.title)
    assert session["working_dir"] == "~/shop"
    assert session["git_branch"] == (STORY.branch if name in WITH_BRANCH else "")
    assert (STORY.model in session["models"]) == (name not in TRANSCRIPTS)
    assert session["started_at"].startswith("2026-03-02T09:00")


@pytest.mark.parametrize("name", DISCOVERED)
def test_discovery_finds_it_once(home, name):
    path = LOG_WRITERS[name](home, STORY)
    (found,) = discovered(home)
    log = open_log(found.path, found.run_id)
    assert (found.path, found.source, found.run_id) == (path, log.run.source, log.run.id)
    assert not log.refresh()
    assert discovered(home) == [found]


@every_format
def test_no_agent_claims_anothers_files(home, name):
    source = run_of(path := LOG_WRITERS[name](home, STORY)).source
    assert [agent.source for agent in BUILT_IN if agent.recognises(probe(path, 2000))] == [source]
    for file in filter(Path.is_file, home.rglob("*")):
        assert {agent.source for agent in BUILT_IN if agent.recognises(probe(file, 2000))} <= {source}


def test_a_copy_of_the_home_holds_the_same_sessions(home, tmp_path):
    for name in DISCOVERED:
        LOG_WRITERS[name](home, STORY)
    copy = shutil.copytree(home, tmp_path / "backup")
    in_copy = {(found.source, found.run_id) for found in sessions_in_folder(copy, pytest.fail)}
    assert in_copy == {(found.source, found.run_id) for found in discovered(home)}
    assert len(in_copy) == len(DISCOVERED)


@pytest.mark.parametrize("name", sorted(LOG_WRITERS.keys() - {"opencode-folders"}))
def test_a_copy_is_recognised_under_any_name(home, tmp_path, name):
    copy = shutil.copy(LOG_WRITERS[name](home, STORY), tmp_path / "full.jsonl")
    assert each_prompt(copy) == list(STORY.prompts)


@pytest.mark.parametrize(
    "name", [*LINE_LOGS, "cline", "cline-task", "cursor-plain", "gemini-document", "opencode-export", "qwen"]
)
def test_a_bom_and_crlf_change_nothing(home, name):
    path = LOG_WRITERS[name](home, STORY)
    clean = transcript_of(path)
    path.write_bytes(b"\xef\xbb\xbf\r\n" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert transcript_of(path) == clean


@pytest.mark.parametrize("name", ["cline", "cline-task", "gemini-document", "opencode-export"])
def test_a_document_whose_keys_were_sorted_reads_the_same(home, name):
    path = LOG_WRITERS[name](home, Story(prompts=("A long request. " * 500, "Go on")))
    clean = session_of(path)
    for file in home.rglob("*.json"):
        file.write_text(json.dumps(json.loads(file.read_bytes()), indent=2, sort_keys=True))
    assert session_of(path) == clean


@pytest.mark.parametrize("name", LINE_LOGS)
def test_reading_in_pieces_equals_reading_whole(home, name):
    path, chance = LOG_WRITERS[name](home, Story(content="long line\n" * 99)), random.Random(1)
    data, whole = path.read_bytes(), transcript_of(path)
    size = data.index(b"\n") + 1
    path.write_bytes(data[:size])
    log = open_log(path)
    run = log.run
    with path.open("ab", buffering=0) as file:
        while size < len(data):
            size += file.write(data[size : size + chance.randint(1, 400)])
            assert log.refresh()
    assert log.run is run
    assert rendered(log) == whole


@pytest.mark.parametrize("name", [*LINE_LOGS, "qwen"])
def test_an_unknown_record_is_counted(home, name):
    path = LOG_WRITERS[name](home, STORY)
    with path.open("a") as file:
        file.write('{"type": "from_the_future"}\n')
    assert run_of(path).problems.unknown == 1


@pytest.mark.parametrize("name", sorted(LOG_WRITERS.keys() - {"opencode-export", "cline-task"}))
def test_a_subagent_opens_with_its_brief_and_its_call_has_a_subject(home, name):
    path = LOG_WRITERS[name](home, STORY)
    assert [thread.turns[0].text for thread in run_of(path).subagents.values()] == [STORY.task]
    assert [call.subject for call in calls_of(path) if call.verb == "spawn_subagent"] in ([STORY.task], ["Helper"])
