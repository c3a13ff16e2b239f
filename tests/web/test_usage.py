"""The usage page, in a browser."""

import re
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from support.browser import serious_findings, watched_page
from support.claude import ClaudeLog

MARKUP = "<img src=x onerror=alert(1)>&a=b"


@pytest.fixture
def history(home, monkeypatch):
    """One session works on Monday and on Wednesday, and another on Wednesday."""
    monkeypatch.setenv("TZ", "UTC")
    first = ClaudeLog(home)
    first.prompt("Add a discount")
    first.say("Done.")
    first.now += timedelta(days=2)
    first.prompt("Round it")
    first.say("Done.", usage={"input_tokens": 200, "output_tokens": 20})
    second = ClaudeLog(home, "/home/dev/atlas", start=first.now, branch=MARKUP)
    second.prompt("Draw the map")
    second.say("Done.", model="home-made")


def visit(page, server):
    page.goto(server.address)
    expect(page.locator(".row").first).to_be_visible()
    page.get_by_role("link", name="Usage").click()
    expect(page.locator(".usage")).to_be_visible()


def tokens(page):
    return page.locator(".figures dd").nth(1)


def test_a_bar_leads_to_its_sessions_and_to_the_prompt_of_that_day(history, serve, page):
    visit(page, serve())
    expect(page.locator("h2")).to_have_text("3 February 2026 to 4 March 2026")
    expect(tokens(page)).to_have_text("440")
    expect(page.locator(".bars li")).to_have_count(30)
    monday, wednesday = (bar.bounding_box()["height"] for bar in page.locator(".bars rect").all())
    assert wednesday == pytest.approx(2 * monday, rel=0.01)

    page.get_by_role("link", name=re.compile("Monday 2 March")).click()
    expect(page.locator(".sessions a")).to_have_text(["Add a discount"])
    expect(tokens(page)).to_have_text("110")
    page.get_by_role("link", name=re.compile("Wednesday 4 March")).click()
    expect(page.locator(".sessions b")).to_have_text(["$0.0009", "no price"])
    page.locator(".sessions a").first.click()
    expect(page).to_have_url(re.compile("prompt=2"))
    expect(page.locator(".card h1")).to_have_text("Add a discount")
    page.go_back()
    expect(page.locator("h2")).to_have_text("Wednesday 4 March 2026")


def test_a_row_narrows_the_page_and_the_address_keeps_every_choice(history, serve, page):
    visit(page, serve())
    page.get_by_role("link", name=MARKUP, exact=True).click()
    expect(tokens(page)).to_have_text("110")
    for name in ("All", "Month", "Tokens"):
        page.get_by_role("link", name=name, exact=True).click()
        expect(page.get_by_role("link", name=name, exact=True)).to_have_attribute("aria-current", "true")
    page.reload()
    expect(page.locator(".chips a")).to_have_text([MARKUP])
    expect(page.locator(".bars a")).to_have_accessible_name("March 2026: no price, 110 tokens, 1 session")
    page.locator(".chips a").click()
    expect(tokens(page)).to_have_text("440")


def test_the_chart_is_one_tab_stop_whose_bars_the_arrows_reach(history, serve, page):
    visit(page, serve())
    page.get_by_role("link", name="Tokens", exact=True).focus()
    page.keyboard.press("Tab")
    expect(page.locator("figcaption")).to_contain_text("Wednesday")
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("Enter")
    expect(page.locator("h2")).to_have_text("Monday 2 March 2026")
    expect(page.locator(".bars [aria-current]")).to_be_focused()
    page.keyboard.press("Tab")
    expect(page.get_by_role("link", name="Show all days")).to_be_focused()


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 360)])
def test_it_is_accessible_and_fits(history, serve, browser, scheme, width):
    server = serve()
    with watched_page(browser, color_scheme=scheme) as page:
        visit(page, server)
        page.set_viewport_size({"width": width, "height": 800})
        for name in ("90 days", "Wednesday 4 March"):
            page.get_by_role("link", name=name).click()
            expect(page.get_by_role("link", name=name)).to_have_attribute("aria-current", "true")
        expect(page.locator(".bars [aria-current]")).to_be_in_viewport()
        assert serious_findings(page) == []
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_every_cut_is_reported(home, serve):
    for start in [datetime(1, 1, 2, tzinfo=UTC), *(datetime(2026, 3, day, 12, tzinfo=UTC) for day in range(1, 22))]:
        log = ClaudeLog(home, start=start)
        log.prompt("Hello")
        log.say("Hello.")
    page = serve().get("/fragments/usage?days=0&step=day").decode()
    assert "no room for 1 earlier day of work" in page
    assert "Show more of the 22 sessions" in page


def test_an_empty_history_and_a_bad_address_are_explained(serve):
    server = serve()
    assert b"No usage was logged." in server.get("/fragments/usage")
    assert b"No usage was logged." in server.get("/fragments/usage?days=0")
    assert server.status("/fragments/usage?step=year") == 400
