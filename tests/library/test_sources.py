"""The library over any source of sessions, and over several copies of one session."""

import logging
import os
import shutil
from datetime import timedelta

import pytest

from backstory import BackstoryError, Graph, Library
from backstory._config import Config, config_path
from backstory._graph.builder import unwrap
from backstory._readers.agent import Ref
from backstory._readers.driver import Snapshot
from support.claude import ClaudeLog
from support.library import library_in
from support.repository import Repo, code


class Memory:
    name = "memory"
    is_original = False

    def __init__(self, *graphs):
        self.runs = {run.id: run for run in map(unwrap, graphs)}

    def refs(self, warn):
        return [Ref(run.source, id, None, 0, str(len(run.root.turns))) for id, run in self.runs.items()]

    def open(self, ref, *, may_skim=False):
        return Snapshot(lambda: self.runs[ref.run_id], lambda: ref.version)


def test_a_source_that_lives_only_in_memory(home):
    repo, graph = Repo(home), Graph()
    agent = graph.add_session("run-1", source="my_agent", working_dir=str(repo.path))
    agent.add_prompt("Add the tax, as ada@shop.example asked", at=repo.now)
    diff = "".join(f"+{line}\n" for line in code("tax").splitlines())
    agent.add_tool_call("patch", {}, "Saved.", verb="edit", diffs={f"{repo.path}/tax.py": diff}, at=repo.now)
    repo.put("tax.py", code("tax"))
    repo.now += timedelta(minutes=1)
    repo.commit("Tax")
    library = library_in(home, more_sources=[Memory(graph)], cache_folder=home / "cache")

    assert [(session.run_id, session.source) for session in library.list()] == [("run-1", "my_agent")]
    assert [(hit.run_id, hit.project) for hit in library.search("tax")] == [("run-1", "shop")]
    assert library.read("run").session.prompts[0].text == "Add the tax, as xxx@xxxx.xxxxxxx asked"
    (file,) = library.review(repository=repo.path).files
    assert [(span.start, span.end, span.session, span.ordinal) for span in file.lines] == [(1, 3, "run-1", 1)]
    assert {line.session for line in library.blame(repo.path / "tax.py").lines} == {"run-1"}


def test_the_fullest_copy_is_listed_searched_and_read(home):
    log = ClaudeLog(home / "backups/b")
    log.prompt("First")
    for name in "ac":
        shutil.copytree(home / "backups/b", home / "backups" / name)
    shutil.copytree(home / "backups/b/.claude", home / ".claude")
    log.prompt("Second")
    library = library_in(home, config=Config(folders=(home / "backups",)))
    assert [session.prompts_total for session in library.list()] == [2]
    assert (len(library.search("first")), len(library.search("second"))) == (1, 1)
    assert library.read(log.id[:6]).session.prompts_total == 2


def test_an_original_beats_a_longer_copy_of_another_kind(home):
    log, graph = ClaudeLog(home), Graph()
    log.prompt("As logged")
    agent = graph.add_session(log.id, source="claude_code")
    agent.add_prompt("As copied")
    agent.add_prompt("And more")
    assert [session.title for session in library_in(home, more_sources=[Memory(graph)]).list()] == ["As logged"]


def test_pages_of_a_list_follow_one_another(home, library):
    for number in range(5):
        ClaudeLog(home).prompt(f"Session number {number}")
    pages = [library.list(limit=2, offset=offset) for offset in (0, 2, 4)]
    assert [len(page) for page in pages] == [2, 2, 1]
    assert [session for page in pages for session in page] == library.list()
    with pytest.raises(BackstoryError, match="limit must be a whole number"):
        library.list(limit=-1)


def test_the_public_library_applies_the_config_and_logs_masked_warnings(home, caplog):
    config_path().parent.mkdir(parents=True)
    config_path().write_text("[redaction]\npatterns = ['okapi']\n")
    log = ClaudeLog(home)
    log.prompt("Feed the okapi")
    os.mkfifo(log.path.with_name("okapi.jsonl"))
    with caplog.at_level(logging.WARNING, "backstory"):
        assert [session.title for session in Library().list()] == ["Feed the xxxxx"]
    assert "xxxxx.jsonl is not a regular file" in caplog.text
    assert "okapi" not in caplog.text
