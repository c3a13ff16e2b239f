"""Installs the plug-in of docs/agents.md as a package, and uses it through the commands."""

import json
import re
import sqlite3
import subprocess
import sys
import tomllib
from contextlib import closing
from pathlib import Path

import pytest

from backstory import Graph
from backstory._graph.builder import unwrap
from backstory._graph.model import Steering
from support.archive import generations
from support.claude import ClaudeLog
from support.command import backstory, json_of, output_of
from support.repository import Repo, code
from support.ways_out import zstd
from support.writer import put, unified

GUIDE = (Path(__file__).parents[2] / "docs/agents.md").read_text("utf-8").partition("## Adding an agent")[2]
DECLARATION, MODULE = (re.search(f"```{kind}\n(.*?)```", GUIDE, re.DOTALL)[1] for kind in ("toml", "python"))


@pytest.fixture
def install(tmp_path, monkeypatch):
    def install(appended=""):
        ((group, entries),) = tomllib.loads(DECLARATION)["project"]["entry-points"].items()
        lines = [f"[{group}]", *(f"{name} = {target}" for name, target in entries.items())]
        put(tmp_path / "backstory_acme-1.0.dist-info/entry_points.txt", "\n".join(lines))
        put(tmp_path / "backstory_acme-1.0.dist-info/METADATA", "Name: backstory-acme\nVersion: 1.0\n")
        put(tmp_path / "backstory_acme.py", f"{MODULE}\n{appended}\n")

    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    return install


def acme_log(home, *events, cwd="/home/dev/shop", at="2026-03-02T09:00:00Z"):
    records = [{"acme": 1, "cwd": str(cwd)}, *({"at": at} | event for event in events)]
    return put(home / ".acme/run-1.jsonl", "".join(f"{json.dumps(record)}\n" for record in records))


def test_its_sessions_are_listed_searched_and_drawn(home, install, tmp_path):
    install()
    ClaudeLog(home).prompt("Another agent's")
    path = acme_log(home, {"prompt": "Lint it"}, {"command": "frobnicate --all", "output": "Fine"}, {"reply": "Clean."})
    assert [(each["source"], each["title"]) for each in json_of("list", "--agent", "acme")] == [("acme", "Lint it")]
    assert "run-1" in output_of("search", "frobnicate", "--json")
    drawn = output_of("show", "run-1", "--prompt", "1")
    assert all(text in drawn for text in ("Acme", "frobnicate --all", "Clean."))
    output_of("show", path, "-o", tmp_path / "page.html")
    assert "frobnicate --all" in (tmp_path / "page.html").read_text("utf-8")


def test_its_edits_shell_edits_and_commits_are_traced(home, install):
    install()
    repo = Repo(home)
    repo.wait()
    at = repo.now.isoformat()
    repo.put("tax.py", code("tax"))
    repo.put("fees.py", code("fees"))
    printed = repo.commit("Add tax and fees")
    acme_log(
        home,
        {"prompt": "Add tax"},
        {"path": "tax.py", "diff": unified("", code("tax"))},
        {"prompt": "Add fees, and commit"},
        {"command": f"cat > fees.py <<'EOF'\n{code('fees')}EOF", "output": ""},
        {"command": "git commit -am 'Add tax and fees'", "output": printed},
        cwd=repo.path,
        at=at,
    )
    review = json_of("review", cwd=repo.path)
    spans = {file["path"]: [(each["session"], each["ordinal"]) for each in file["lines"]] for file in review["files"]}
    assert spans == {"tax.py": [("run-1", 1)], "fees.py": [("run-1", 2)]}
    assert [(link["session"], link["confidence"]) for link in review["commits"][0]["links"]] == [("run-1", 0.95)]


def test_a_changed_plugin_reads_its_logs_again(home, install):
    acme_log(home, {"prompt": "Before"})
    install()
    assert json_of("list")[0]["title"] == "Before"
    install("Acme.read = lambda *_: (graph := backstory.Graph(), graph.add_session().add_prompt('After'))[0]")
    assert json_of("list")[0]["title"] == "After"


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("import no_such_module", "ModuleNotFoundError"),
        ("raise SystemExit(3)", "SystemExit"),
        ("Acme = dict", "not a subclass"),
        ("Acme.source = 'codex'", "another agent has the source"),
        ("Acme.resume = 'acme {session}'", "KeyError"),
        ("Acme.roots = lambda *_: 1 / 0", "ZeroDivisionError"),
        ("Acme.sessions = lambda _, root, warn: [(7, root)]", "must be text"),
        ("Acme.files = lambda *_: None", "TypeError"),
        ("Acme.read = lambda *_: {}", "not a Graph"),
        ("Acme.read = lambda *_: backstory.Graph().add_session(title=7)", "takes text"),
    ],
)
def test_a_broken_plugin_is_named_and_stops_nothing(home, install, fault, cause):
    install(fault)
    acme_log(home, {"prompt": "Lost"})
    ClaudeLog(home).prompt("Kept")
    done = backstory("list", "--json")
    assert (done.returncode, [session["title"] for session in json.loads(done.stdout)]) == (0, ["Kept"])
    (warning,) = done.stderr.decode().splitlines()
    assert "acme" in warning
    assert cause in warning


def test_a_file_that_a_broken_plugin_might_have_known(home, install):
    install("Acme.recognises = lambda *_: 1 / 0")
    done = backstory("show", acme_log(home))
    assert done.returncode == 1
    assert b"the acme plug-in failed to look at a file: ZeroDivisionError" in done.stderr


def test_without_plugins_no_reader_and_no_metadata_is_imported():
    script = "import sys; from backstory._readers.registry import all_agents; list(all_agents()); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert [name for name in modules if name == "importlib.metadata" or name.endswith(".reader")] == []


def test_the_builder_takes_the_persons_part_in_a_call():
    graph = Graph()
    graph.add_session().add_tool_call("ask", answers={"Why?": " Speed ", "When?": ""}, correction="No", plan="# Plan")
    (call,) = unwrap(graph).root.turn.events
    assert call.steering == (
        Steering("answer", "Speed", "Why?"),
        Steering("correction", "No"),
        Steering("plan", "# Plan"),
    )


def test_its_sessions_are_archived(home, install):
    install()
    path = acme_log(home, {"prompt": "Lint it"}, {"reply": "Clean."})
    before, data = json_of("show", "run-1"), path.read_bytes()
    output_of("archive")
    path.unlink()
    assert json_of("show", "run-1") == before
    output_of("archive", "restore", "run-1")
    assert path.read_bytes() == data


def test_its_database_is_archived_only_as_far_as_it_picks_rows(home, install):
    with_database = "Acme.files = lambda self, path, id: [path.with_name('all.db')]"
    install(with_database)
    with closing(sqlite3.connect(acme_log(home, {"prompt": "Lint it"}).with_name("all.db"))) as connection:
        connection.execute("CREATE TABLE logins (value)")
    refused = backstory("archive")
    install(f"{with_database}\nAcme.copy_rows = lambda self, path, id, target: target.write_text(f'rows of {{id}}')")
    output_of("archive")

    assert refused.returncode == 1 and b"the acme plug-in cannot pick one session out of it" in refused.stderr
    (held,) = (zstd.decompress(path.read_bytes()) for path in generations())
    assert b"rows of run-1" in held and b"logins" not in held
