"""Usage on a team server."""

import os
from datetime import timedelta

import pytest
from playwright.sync_api import expect

from backstory import Filter
from backstory._packs.convert import to_records, to_run
from backstory._team.store.source import Store
from support.browser import serious_findings, watched_page
from support.claude import ClaudeLog
from support.command import json_of, output_of
from support.pushes import SHOP, push, session_of
from support.repository import Repo, code
from support.team import AUTHOR, REVIEWER


def worked(home, prompt, answers):
    log = ClaudeLog(home)
    log.prompt(prompt)
    for _ in range(answers):
        log.say("Done.")
    return log


@pytest.fixture
def logs(team, tmp_path):
    """The author has pushed 220 tokens, and the reviewer 110."""
    logs = worked(tmp_path, "Add the tax", 2), worked(tmp_path, "Check the tax", 1)
    for email, log in zip((AUTHOR, REVIEWER), logs, strict=True):
        push(team.member(email), session_of(log), repository=SHOP)
    return logs


def by_person(team):
    return [(row.key, row.tokens) for row in team.app.state.viewer.library.usage(by="user")]


def test_usage_follows_pushes_and_removals_without_opening_a_session(team, logs, monkeypatch):
    monkeypatch.delattr(Store, "open")
    assert by_person(team) == [(AUTHOR, 220), (REVIEWER, 110)]
    logs[1].now += timedelta(days=1)
    logs[1].say("More.", usage={"input_tokens": 500})
    push(team.member(REVIEWER), session_of(logs[1]), repository=SHOP)
    assert by_person(team) == [(REVIEWER, 610), (AUTHOR, 220)]
    team.member(AUTHOR).delete(f"/api/sessions/{logs[0].id}")
    assert by_person(team) == [(REVIEWER, 610)]


def test_a_session_that_two_members_pushed_counts_once_even_if_its_calls_have_no_ids(team, tmp_path):
    run = to_run(session_of(worked(tmp_path, "Add the tax", 2)))
    for call in run.root.turn.usage:
        call.id = ""
    for email in AUTHOR, REVIEWER:
        push(team.member(email), to_records(run))
    library = team.app.state.viewer.library
    assert [(row.prompts, row.tokens) for row in library.usage()] == [(1, 220)]
    assert library.listing(Filter(), summed=True).value.sums.tokens == 220


def test_the_command_adds_the_teams_sessions_to_this_machines_once_each(team, logs, home):
    mine, _ = worked(home, "Pushed, and then continued", 1), worked(home, "Never pushed", 1)
    push(team.member(REVIEWER), session_of(mine), repository=SHOP)
    mine.say("More.")
    environment = {**os.environ, **team.environment(REVIEWER)}

    def asked(*arguments):
        rows = json_of("usage", "--team", *arguments, env=environment)
        return [(row["key"], row["sessions"], row["tokens"]) for row in rows]

    assert asked("--by", "user") == [(REVIEWER, 3, 440), (AUTHOR, 1, 220)]
    assert asked("--by", "project") == [("shop", 4, 660)]
    assert asked("--by", "user", "--user", AUTHOR, "--project", "acme") == [(AUTHOR, 1, 220)]
    team.member(AUTHOR).delete(f"/api/sessions/{logs[0].id}")
    assert asked("--by", "user") == [(REVIEWER, 3, 440)]


def test_a_session_that_was_pushed_with_only_its_reasons_counts_in_full(team, home):
    repo = Repo(home)
    log = repo.session("Something private")
    log.write("../notes.txt", "a\nb\n")
    log.prompt("Add the tax")
    repo.write(log, "tax.py", code("tax"))
    repo.commit("Add the tax")
    output_of("push", "--yes", cwd=repo.path, env={**os.environ, **team.environment(AUTHOR)})
    assert team.app.state.viewer.library.usage() == repo.library().usage()


def test_absurd_counts_stop_neither_a_push_nor_the_usage_of_the_rest(team, logs, tmp_path):
    run = to_run(session_of(worked(tmp_path, "Count", 1)))
    run.root.turn.usage[0].input_tokens = 2**53
    run.root.turn.usage *= 2100
    assert push(team.member(AUTHOR), to_records(run)) == {"added": 1}
    assert by_person(team) == [(AUTHOR, 220), (REVIEWER, 110)]


def test_the_page_goes_by_person_in_the_readers_zone(team, logs, browser):
    with watched_page(browser, timezone_id="Pacific/Honolulu") as page:
        team.sign_in(page, AUTHOR)
        page.goto(team.url)
        page.get_by_role("link", name="Usage").click()
        people = page.get_by_role("region", name="People")
        expect(people.get_by_role("link")).to_have_text([AUTHOR, REVIEWER])
        expect(page.locator(".bars a")).to_have_attribute("data-key", "2026-03-01")
        assert serious_findings(page) == []
        page.set_viewport_size({"width": 360, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        people.get_by_role("link", name=REVIEWER).click()
        expect(page.locator(".chips a")).to_have_text([REVIEWER])
        page.locator(".sessions a").click()
        expect(page.locator(".card h1")).to_have_text("Check the tax")
