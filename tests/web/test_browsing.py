import re
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from support.browser import serious_findings, watched_page
from support.claude import ClaudeLog
from support.secrets import github_token


def test_the_latest_session_opens_and_the_token_leaves_the_address(serve, page, long_log, log):
    log.now = datetime.now(UTC)
    log.say("And to even.")
    page.goto(serve().address)
    expect(page.locator("h1")).to_have_text("Add a discount to the cart")
    expect(page.locator("#t1 .caused")).to_contain_text(re.compile(r"1 file edited \+1 −1 2 commands 1 failed .*\$"))
    expect(page.locator("#t1 .reply strong")).to_have_text("applied")
    expect(page.locator("#t1 .reply .keyword").first).to_have_text("def")
    expect(page.locator(".row:has(.running)")).to_have_text(re.compile("Add a discount"))
    assert "token" not in page.url and not page.context.cookies()
    page.click(".row:has-text('Task number1')")
    expect(page.locator("h1")).to_have_text("Task number1")
    page.reload()
    expect(page.locator("h1")).to_have_text("Task number1")
    page.go_back()
    expect(page.locator("h1")).to_have_text("Add a discount to the cart")


def test_activity_loads_when_opened(serve, page, log):
    log.prompt("<bash-input>ls</bash-input>")
    log.run("ls", "stray.txt")
    page.goto(serve().address)
    expect(page.locator("#t1")).to_be_visible()
    expect(page.locator(".step")).to_have_count(0)
    page.click("#t1 .caused")
    expect(page.locator(".call > summary b")).to_have_text(["Edit", "Bash", "Agent", "Bash"])
    expect(page.locator(".diff .added")).to_have_text("+return total * 0.9")
    expect(page.locator(".call.error .output")).to_be_visible()
    expect(page.locator(".depth-1")).to_have_text([re.compile("checkout.py:7"), "There is one caller."])
    page.click(".unattributed .caused")
    expect(page.locator(".unattributed .output")).to_have_text("stray.txt")


def test_search_and_filters(serve, page, log, long_log):
    page.goto(serve().address)
    expect(page.locator(".row")).to_have_count(2)
    page.select_option("[name=project]", label="shop")
    expect(page.locator(".row b")).to_have_text(["Add a discount to the cart"])
    page.keyboard.press("Escape")
    page.keyboard.press("/")
    page.keyboard.type("number97")
    expect(page.locator(".hint")).to_contain_text("No prompt")
    page.select_option("[name=project]", "")
    page.click(".hit:has(mark:text-is('number97'))")
    expect(page.locator("#t97")).to_be_in_viewport()
    expect(page.locator("#t1")).to_have_count(0)
    page.fill("[name=q]", "test_rounding")
    expect(page.locator(".hit")).to_have_count(0)
    page.click("text=Search tool output too")
    expect(page.locator(".hit b")).to_have_text("Add a discount to the cart")


def test_pages_links_and_the_chart(serve, page, long_log):
    page.goto(f"{serve().address}#session={long_log.id}&prompt=60")
    expect(page.locator("#t60")).to_be_in_viewport()
    page.click("text=Show 20 of 57 earlier prompts")
    expect(page.locator(".turn").first).to_have_id("t38")
    page.click("text=Show 20 of 40 later prompts")
    expect(page.locator(".turn h2")).to_have_text([str(number) for number in range(38, 101)])
    page.locator(".chart a").last.click()
    expect(page.locator("#t118")).to_be_in_viewport()
    page.click("#t119 h2 a")
    expect(page).to_have_url(re.compile("prompt=119$"))


def test_keys(serve, page, long_log):
    page.goto(serve().address)
    expect(page.locator("#t1")).to_be_visible()
    for key, ordinal in [("j", 1), ("j", 2), ("j", 3), ("k", 2), ("G", 120), ("k", 119), ("g", 1)]:
        page.keyboard.press(key)
        expect(page.locator(".turn[aria-current]")).to_have_id(f"t{ordinal}")
    page.keyboard.press("o")
    expect(page.locator("#t1 .output")).to_have_text("built")
    page.keyboard.press("?")
    expect(page.get_by_role("dialog")).to_contain_text("Keyboard shortcuts")


def test_every_cut_can_be_lifted_and_stays_masked(serve, page, home):
    secret = github_token()
    log = ClaudeLog(home)
    log.prompt("word " * 407 + f"{secret} end of prompt")
    log.run("cat big", "a line of output\n" * 20_000 + f"{secret} end of output")
    log.write("big.py", "x = 1\n" * 1000 + "# end of diff\n")
    for number in range(110):
        log.run(f"echo {number}")
    log.say("word " * 2000 + "end of reply")
    page.goto(serve().address)
    page.click(".caused")
    expect(page.locator(".step")).to_have_count(100)
    for part in ("prompt", "output", "output", "diff", "reply"):
        with page.expect_response(re.compile("/text")):
            page.click(f".{part} .cut:not([aria-busy])")
    expect(page.locator("#stage .cut")).to_have_text(["Show 13 more steps"])
    shown = page.inner_text("#stage")
    assert re.findall(r"end of (\w+)", shown)[-4:] == ["prompt", "output", "diff", "reply"]
    page.click("text=Show 13 more steps")
    expect(page.locator(".step")).to_have_count(113)
    assert secret[4:10] not in shown and f"ghp_{'x' * 36} end of output" in shown


def test_empty_and_error_states(serve, page, home):
    server = serve()
    page.goto(server.origin)
    expect(page.locator("h1")).to_have_text("This page needs a fresh link")
    page.goto(f"{server.address}#session=nope")
    expect(page.locator("h1")).to_have_text("Session not found")
    page.click(".brand")
    expect(page.locator(".welcome")).to_contain_text("~/.claude")
    assert serious_findings(page) == []
    ClaudeLog(home).prompt("My first prompt")
    expect(page.locator("h1")).to_have_text("My first prompt")


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 1280), ("light", 360)])
def test_nothing_serious_for_axe_and_nothing_too_wide(serve, browser, log, scheme, width):
    log.run("cat " + "wide" * 100, "wide" * 2000)
    with watched_page(browser, color_scheme=scheme, viewport={"width": width, "height": 2000}) as page:
        page.goto(serve().address)
        page.click("#t1 .caused")
        page.click("#t2 .caused")
        expect(page.locator(".steps")).to_have_count(2)
        assert serious_findings(page) == []
        assert page.evaluate("main.scrollWidth <= main.clientWidth && document.body.scrollWidth <= innerWidth")
        page.keyboard.press("/")
        page.keyboard.type("discount")
        expect(page.locator(".hit")).to_be_visible()
        assert serious_findings(page) == []


def test_the_chosen_theme_is_remembered(serve, page, log):
    page.goto(serve().address)
    page.click("#theme")
    page.reload()
    expect(page.locator("html")).to_have_css("color-scheme", "dark")
