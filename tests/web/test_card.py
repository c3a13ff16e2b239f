"""The session card, on logs as untidy as real ones."""

from datetime import timedelta
from typing import get_args

import pytest
from playwright.sync_api import expect

from backstory._terms import Verb
from support.claude import ClaudeLog
from support.command import output_of


@pytest.fixture
def every_verb(home):
    log = ClaudeLog(home)
    log.prompt("Use every tool")
    for failed in (False, True):
        log.call("Read", {"file_path": "/home/dev/shop/cart.py", "limit": 9}, "a line\n" * 9, failed=failed)
        log.call("Grep", {"pattern": "total", "path": "src"}, "cart.py:1\n" * 9, failed=failed)
        log.call("Glob", {"pattern": "**/*.py"}, "cart.py\n" * 9, failed=failed)
        log.call("mcp__docs__ask", {"about": "rounding"}, "half up\n" * 9, failed=failed)
        log.edit("cart.py", "old", "new\n" * 9, failed=failed)
        log.run("pytest", "a dot\n" * 9, failed=failed)
    log.spawn("Look around\nand report").say("Nothing.")
    log.say("All **used**:\n\n```python\nx = 'y'\n```")
    return log


@pytest.fixture(params=["served", "exported"])
def visit(request, serve, page, tmp_path):
    def visit(log):
        if request.param == "served":
            page.goto(serve().address)
        else:
            output_of("show", log.path, "-o", tmp_path / "session.html")
            page.goto((tmp_path / "session.html").as_uri())
        return page

    return visit


def test_every_verb_has_its_panel_under_its_row(serve, page, every_verb):
    misplaced = """(calls, isOpen) => calls.filter((call) => {
        call.open = isOpen;
        const [step, row, panel] = [call.parentElement, ...call.children].map((part) => part.getBoundingClientRect());
        return isOpen ? panel.top < row.bottom || panel.bottom > step.bottom : step.height > row.height + 8;
    }).map((call) => call.className)"""
    page.goto(serve().address)
    page.click(".caused")
    for verb in get_args(Verb):
        expect(page.locator(f".call.{verb}").first).to_be_visible()
    for is_open in (True, False):
        assert page.locator(".call").evaluate_all(misplaced, is_open) == []


def test_no_other_components_styles_reach_into_the_card(serve, page, every_verb):
    leaking_rules = """async (card) => {
        const load = (name) => new Promise((loaded) => {
            const href = new URL(`${name}.css`, document.styleSheets[0].href);
            const link = Object.assign(document.createElement("link"), {rel: "stylesheet", href});
            link.onload = () => loaded(link.sheet);
            document.head.append(link);
        });
        const selectors = (rule) => rule.selectorText ?? [...rule.cssRules ?? []].flatMap(selectors);
        const sheets = await Promise.all(["rail", "review", "changes", "causes"].map(load));
        return sheets.flatMap(selectors).filter((selector) => card.querySelector(selector));
    }"""
    page.goto(serve().address)
    page.click(".caused")
    expect(page.locator(".call.search")).to_have_count(4)
    assert page.locator(".card").evaluate(leaking_rules) == []


@pytest.mark.parametrize("calls", [1, 120])
def test_open_steps_show_each_message_once(visit, home, calls):
    log = ClaudeLog(home)
    log.prompt("Go")
    log.say("The first message.")
    for number in range(calls):
        log.run(f"make {number}")
    log.say("The last message.")
    log.run("make all")
    page = visit(log)
    page.click(".caused")
    expect(page.locator(".call").first).to_be_visible()
    expect(page.locator(".prose:visible")).to_have_text(["The first message.", "The last message."])


def test_a_session_that_spans_days_shows_dates(visit, home, monkeypatch):
    monkeypatch.setenv("TZ", "UTC")
    log = ClaudeLog(home)
    log.prompt("Start")
    log.run("make")
    log.now += timedelta(days=1)
    log.run("make again")
    log.now += timedelta(days=1)
    log.prompt("Go on")
    page = visit(log)
    page.click("#t1 .caused")
    expect(page.locator(".when")).to_contain_text("Mon 02 Mar 2026, 09:00 – Wed 04 Mar 2026, 09:00")
    expect(page.locator(".asked time")).to_have_text(["Mon 02 Mar, 09:00", "Wed 04 Mar, 09:00"])
    expect(page.locator(".call time")).to_have_text(["09:00:02", "Tue 03 Mar, 09:00:04"])
