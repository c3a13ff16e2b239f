"""Answers, corrections, plans and briefs in the views of a session."""

import json
import re

import pytest

from backstory import Limits
from backstory._render import Sealer
from backstory._story.presenter import SessionPresenter
from support.claude import ClaudeLog
from support.command import backstory
from support.reading import run_of
from support.secrets import github_token

PLAN = "# Charge by zone\n\nIsland parcels cost **six pounds** more."
WORDS = ["Which islands?", "all but <i>Skye</i>", "call it zones.py", "Weigh each parcel"]


@pytest.fixture
def log(home):
    log = ClaudeLog(home)
    log.carry_out(PLAN, ClaudeLog(home))
    log.answer(*WORDS[:2])
    log.correct(f"{WORDS[2]} {github_token()}")
    log.approve(f"# {WORDS[3]}")
    log.spawn("List the postcodes.\n\n- one for each island").say("Listed.")
    log.say("Done.")
    return log


@pytest.mark.parametrize("options", [[], ["--prompt", "1"]])
def test_the_terminal_draws_them_in_order_without_the_harness(log, options):
    shown = backstory("show", log.id, *options).stdout.decode()
    places = [shown.index(words) for words in ("Island parcels cost six pounds more.", *WORDS, "Done.")]
    assert places == sorted(places)
    assert not re.search("Implement the following|full transcript|want to proceed", shown)
    assert github_token() not in shown


def test_a_brief_is_drawn_as_prose(log):
    assert "• one for each island" in backstory("show", log.id, "--prompt", "1").stdout.decode()


@pytest.mark.parametrize("name", ["session.html", "session.md"])
def test_exports_hold_them_outside_the_steps(log, tmp_path, name):
    backstory("show", log.id, "-o", tmp_path / name)
    exported = (tmp_path / name).read_text("utf-8")
    after_steps = exported.rpartition("</details>")[2]
    assert all(words in after_steps for words in (WORDS[0], "Skye", *WORDS[2:]))
    assert "one for each island" in exported and "six pounds" in exported
    assert not any(words in exported for words in ("<i>Skye", "full transcript", github_token()))


@pytest.mark.parametrize("words", ["Skye", "zones.py", "Weigh", "islands"])
def test_search_finds_them_under_their_prompt(log, words):
    (hit,) = json.loads(backstory("search", words, "--json").stdout)
    assert (hit["run_id"], hit["ordinal"]) == (log.id, 1)


def test_a_cut_in_any_of_them_can_be_lifted(log):
    presenter = SessionPresenter(run_of(log.path), None, Sealer(), limits=Limits(prompt=5, message=5))
    story = presenter.story().value
    assert story.plans[1].truncated and presenter.text(1, "plan", 99).value.text == PLAN
    answer, _, plan = story.steering[1]
    lifted = [presenter.text(1, note.kind, 99, item=note.item).value.text for note in (answer, plan)]
    assert lifted == [WORDS[1], f"# {WORDS[3]}"]
    assert presenter.text(1, "brief", 99, step=3).value.text.endswith("one for each island")
