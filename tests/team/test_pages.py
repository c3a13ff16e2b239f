"""The rail and the card on a team server, in a browser."""

import re

import pytest
from playwright.sync_api import expect

from backstory._packs import format
from support.browser import serious_findings, watched_page
from support.claude import ClaudeLog
from support.packs import sessions_in
from support.pushes import SHOP, made_session, push, session_of
from support.team import AUTHOR, REVIEWER, ROBOT, team_process

MARKUP = "\"'><script>window.ran = 1</script><img src=x onerror=window.ran=1>"


@pytest.fixture
def author(team):
    return team.member(AUTHOR)


@pytest.fixture
def page(team, page):
    team.sign_in(page, ROBOT, "read-only")
    return page


@pytest.fixture
def log(home):
    log = ClaudeLog(home, branch="discounts")
    log.prompt("Add a discount to the cart")
    log.edit("cart.py", "return total", "return total * 0.9")
    log.spawn("Find every caller").run("grep -rn total", "checkout.py:7")
    log.say("The discount is applied.")
    log.prompt("Now explain the rounding")
    log.say("It rounds half up.")
    return log


def test_a_member_finds_and_reads_what_others_pushed(team, author, page, log):
    page.goto(team.url)
    expect(page.locator("#stage h1")).to_have_text("Nothing has been pushed yet")
    push(team.member(REVIEWER), made_session(log.id, "The same id, from someone else", minute=-9, agent="claude_code"))
    push(author, session_of(log), repository=SHOP)

    expect(page.locator(".row .person")).to_have_text([AUTHOR, REVIEWER])
    page.locator(".row").last.click()
    expect(page.locator(".card h1")).to_have_text("The same id, from someone else")
    expect(page.locator(".row[aria-current]")).to_contain_text(REVIEWER)
    page.get_by_label("Person").select_option(REVIEWER)
    expect(page.locator(".row .person")).to_have_text([REVIEWER])
    page.get_by_label("Person").select_option("")
    page.get_by_label("Repository").select_option("acme/shop")
    expect(page.locator(".row .agent")).to_have_text(["Claude Code · acme/shop"])

    page.fill("[name=q]", "grep")
    page.click(".hit")
    expect(page.locator(".card .person")).to_have_text(AUTHOR)
    expect(page.locator(".work")).to_contain_text("checkout.py:7")
    expect(page.locator(".work")).to_contain_text("Find every caller")
    assert serious_findings(page) == []
    page.get_by_role("link", name="Account").click()
    expect(page.locator("h1")).to_have_text("Account")


def test_a_page_follows_what_another_process_stores(team, database_url, author, page):
    push(author, made_session("one", "Add the tax"))
    page.goto(team.url)
    expect(page.locator(".turn")).to_have_count(1)

    with team_process(database_url) as other:
        elsewhere = other.member(AUTHOR)
        push(elsewhere, made_session("one", "Add the tax", "Round the tax"), made_session("two", minute=1))
        expect(page.locator(".turn").last).to_contain_text("Round the tax")
        expect(page.locator(".row")).to_have_count(2)
        elsewhere.delete("/api/sessions/one")
    expect(page.locator("#problem")).to_contain_text("removed from the server")
    expect(page.locator(".row")).to_have_count(1)
    page.reload()
    expect(page.locator("#stage")).to_contain_text("It may have been removed")


def test_a_session_is_exported_with_its_member(team, author, page, log):
    push(author, session_of(log))
    page.goto(team.url)

    def saved(button):
        page.click("#share")
        with page.expect_download() as download:
            page.get_by_role("button", name=button, exact=True).click()
        return download.value.path().read_bytes()

    assert all(text.encode() in saved("HTML") for text in (AUTHOR, "checkout.py:7"))
    assert b"It rounds half up." in saved("Markdown")
    assert len(sessions_in(saved("Pack"))[0].turns) == len(session_of(log).turns)


def test_times_are_in_the_readers_zone(team, author, browser):
    push(author, made_session("one"))
    with watched_page(browser, timezone_id="Asia/Tokyo") as page:
        team.sign_in(page, REVIEWER)
        page.goto(team.url)
        expect(page.locator(".when")).to_contain_text("18:00")
        expect(page.locator(".row .aside")).to_have_text("18:00")


def test_pushed_text_stays_text(team, author, page):
    facts = dict.fromkeys(["agent", "title", "branch", "working_dir", "parent_id"], MARKUP)
    session = made_session(f"a/{MARKUP}", f"needle {MARKUP} {{{{ 7 * 7 }}}}", edits=[MARKUP], **facts)
    session.facts.problems.notes = [MARKUP]
    session.turns[0].items += [format.Message(MARKUP, model=MARKUP), format.Call(MARKUP, "other", "ok", MARKUP)]
    push(author, session, repository=format.Repository(f"host/{MARKUP}"))

    page.goto(team.url)
    expect(page.locator(".row")).to_contain_text("<script>")
    page.fill("[name=q]", "needle")
    page.click(".hit")
    page.click(".caused")
    expect(page.locator(".work")).to_contain_text(MARKUP)
    expect(page.locator(".asked")).to_contain_text(re.compile(r"\{\{ 7 \* 7"))
    expect(page.locator("body script, [onerror], img:not(.brand img)")).to_have_count(0)
    assert page.evaluate("window.ran") is None
