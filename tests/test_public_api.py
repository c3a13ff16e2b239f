import json
import re
from pathlib import Path

import msgspec
import pytest

import backstory
from support.claude import ClaudeLog
from support.repository import Repo, code

DOCS = Path(__file__).parent.parent / "docs"
ASKING, READING, FILLING = re.findall(r"```python\n(.*?)```", (DOCS / "library.md").read_text("utf-8"), re.DOTALL)


def test_the_asking_example_runs(home, capsys, monkeypatch):
    repo = Repo(home)
    repo.write(log := repo.session("Retry the webhook"), "retry.py", code("retry"))
    repo.commit("Retry")
    monkeypatch.chdir(repo.path)
    exec(ASKING, {})
    listed, found, reviewed = capsys.readouterr().out.splitlines()
    assert listed.startswith("Retry the webhook 0.")
    assert (found, reviewed) == ("Retry the webhook Retry the webhook", f"retry.py [(1, 3, '{log.id}')]")


def test_the_reading_example_runs(home, capsys):
    log = ClaudeLog(home)
    log.prompt("go")
    log.say("Done.")
    exec(READING, {})
    assert json.loads(capsys.readouterr().out)["session"]["cost_usd"] > 0


def test_the_filling_example_prints_what_it_says(capsys):
    exec(FILLING, {})
    assert capsys.readouterr().out == FILLING.rpartition("# ")[2]


def test_nothing_is_public_by_accident():
    assert {name for name in dir(backstory) if not name.startswith("_")} == set(backstory.__all__)


@pytest.mark.parametrize("name", backstory.__all__)
def test_each_public_name_is_documented(name):
    assert f"`{name}" in (DOCS / "library.md").read_text("utf-8")


def test_the_documented_fields_are_the_records():
    rows = dict(re.findall(r"^\| (\w+) \| (`.*) \|$", (DOCS / "transcript.md").read_text("utf-8"), re.MULTILINE))
    for name, record in msgspec.json.schema(backstory.Transcript)["$defs"].items():
        assert re.findall(r"`(\w+)\??`", re.sub(r"\(.*\)", "", rows[name])) == list(record["properties"])
