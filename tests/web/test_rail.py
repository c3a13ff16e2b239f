"""The rail, on a history of several pages, projects and branches."""

import os
import re
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from support.browser import watched_page
from support.claude import ClaudeLog
from support.secrets import github_token

NARROW = {"width": 400, "height": 700}


def history(home, count):
    """Return that many sessions, the latest first. They were all copied here just now, the oldest last."""
    logs = []
    for number in range(count):
        project, start = (
            ("shop", "atlas")[number % 2],
            datetime(2026, 3, 2, 9, tzinfo=UTC) - timedelta(hours=5 * number),
        )
        logs.append(ClaudeLog(home, f"/home/dev/{project}", start=start, branch=f"{project}/topic-{number // 10}"))
        logs[-1].prompt(f"Job {number}")
        logs[-1].say("Done with the basket.")
    return logs


def open_row(page):
    return page.locator(".row[aria-current]")


def expect_job(page, number):
    expect(page.locator("h1")).to_have_text(f"Job {number}")
    expect(open_row(page).locator("b")).to_have_text(f"Job {number}")
    expect(open_row(page)).to_be_in_viewport()


def expect_highlighted(page, text):
    """Wait until the reader can see this text highlighted: it is neither folded away nor scrolled out of its box."""
    page.wait_for_function(
        """(text) => [...CSS.highlights.get("match") ?? []].some((range) => {
            const {x, y} = range.getBoundingClientRect();
            const onTop = document.elementFromPoint(x + 2, y + 2);
            return `${range}` === text && onTop === range.startContainer.parentElement;
        })""",
        arg=text,
    )


def test_the_first_page_is_the_first_row_and_copied_logs_are_not_running(serve, page, home):
    history(home, 30)
    page.goto(serve().address)
    expect_job(page, 0)
    expect(page.locator(".row").first).to_contain_text("shop/topic-0")
    expect(page.locator(".running")).to_have_count(0)


def test_an_address_with_filters_alone_opens_their_first_row(serve, page, home):
    history(home, 4)
    page.goto(f"{serve().address}&project=atlas")
    expect_job(page, 1)


def test_escape_ends_a_search(serve, page, home):
    history(home, 3)
    page.goto(serve().address)
    expect(page.locator(".row")).to_have_count(3)
    page.keyboard.press("/")
    page.keyboard.type("basket")
    expect(page.locator(".hit")).to_have_count(3)
    page.keyboard.press("Escape")
    expect(page.locator(".row:not(.hit)")).to_have_count(3)
    expect(page.locator("[name=q]")).to_have_value("")
    assert "basket" not in page.url


def test_brackets_go_on_past_the_drawn_rows_and_from_a_session_opened_by_link(serve, page, home):
    logs, server = history(home, 402), serve()
    page.goto(f"{server.address}#session={logs[49].id}")
    expect_job(page, 49)
    page.keyboard.press("]")
    expect_job(page, 50)
    page.goto(f"{server.origin}/#session={logs[400].id[:13]}")
    expect_job(page, 400)
    assert page.locator(".row").count() <= 100
    for key, number in [("]", 401), ("[", 400), ("[", 399)]:
        page.keyboard.press(key)
        expect_job(page, number)


def test_a_reload_and_back_keep_the_search_the_filters_and_the_place(serve, page, home, long_log):
    history(home, 2)
    page.goto(f"{serve().address}#session={long_log.id}&prompt=60")
    page.select_option("[name=project]", label="atlas")
    page.fill("[name=q]", "basket")
    expect(page.locator(".hit b")).to_have_text(["Job 1"])
    page.click("#t70 .caused")
    page.click("#t70 .call summary")
    watched = page.locator("#t70 .call")
    watched.evaluate("call => main.scrollTop += call.getBoundingClientRect().top - 130")
    expect(page).to_have_url(re.compile("q=basket.*at=70"))
    page.wait_for_function(
        """() => {
            const [selector, top] = history.state.place.landmarks[0];
            return document.querySelector(selector).getBoundingClientRect().top === top;
        }"""
    )

    def expect_all_as_it_was():
        expect(page.locator(".hit b")).to_have_text(["Job 1"])
        expect(page.locator("[name=q]")).to_have_value("basket")
        expect(page.locator("[name=project]")).to_have_value("atlas")
        expect(page.locator("#stage[aria-busy]")).to_have_count(0)
        expect(page.locator("#t70 .call .output")).to_be_hidden()
        assert watched.bounding_box()["y"] == pytest.approx(130, abs=1)

    page.reload()
    expect_all_as_it_was()
    page.click(".hit")
    expect(page.locator("h1")).to_have_text("Job 1")
    page.keyboard.press("Escape")
    expect(page.locator(".hit")).to_have_count(0)
    page.go_back()
    expect_all_as_it_was()
    bookmark = page.context.new_page()
    bookmark.goto(page.url)
    expect(bookmark.locator("#t70")).to_be_in_viewport()
    expect(bookmark.locator(".hit")).to_have_count(1)


def test_the_drawer_takes_focus_shows_the_open_row_and_comes_back(serve, page, home):
    logs = history(home, 40)
    page.set_viewport_size(NARROW)
    page.goto(f"{serve().address}#session={logs[35].id}")
    expect(open_row(page)).to_be_attached()
    page.click("#menu")
    expect(open_row(page)).to_be_in_viewport()
    expect(open_row(page)).to_be_focused()
    page.fill("[name=q]", "basket")
    hit = page.locator(".hit", has_text="Job 20")
    hit.click()
    expect(page.locator("h1")).to_have_text("Job 20")
    expect(page.locator("#rail")).to_be_hidden()
    for step in (page.go_back, page.reload):
        step()
        expect(hit).to_be_visible()
        expect(hit).to_be_in_viewport()
    page.keyboard.press("Escape")
    expect(open_row(page)).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.locator("#rail")).to_be_hidden()
    expect(page.locator("main")).to_be_focused()


def test_a_hit_opens_at_its_match_wherever_that_is(serve, page, home):
    log, filler = ClaudeLog(home), "some words\n" * 1000
    log.prompt("An opening prompt")
    log.prompt(f"{filler} aardvark")
    log.say(f"{filler} the **badger** in [this file](/src/gannet.py:7)")
    for number in range(130):
        log.run(f"make {number}")
    log.run(f"cat <<END\n{filler} cormorant --dry-run\n{filler}")
    log.read("src/dormouse.py", "x = 1")
    log.call("Grep", {"pattern": "x"}, f"{filler} {github_token()} egret\n{filler}")
    asked = {"questions": [{"question": "Which heron?"}]}
    log.call("AskUserQuestion", asked, "Answered.", {**asked, "answers": {"Which heron?": f"{filler} grey ibis"}})
    for number in range(4):
        log.say(f"Closing words {number}, of a naïve kind.")
    log.say(f"{filler} ferret")
    page.goto(serve().address)
    for query, match in {
        "ferret": "ferret",
        "aardvark": "aardvark",
        "ibis": "ibis",
        "gannet.py": "this file",
        "badg": "badger",
        "ferrets": "ferret",
        '"cormorant dry run"': "cormorant --dry-run",
        "shop/src/dormouse.py": "dormouse",
        "naive": "naïve",
    }.items():
        page.fill("[name=q]", query)
        page.keyboard.press("Enter")
        expect_highlighted(page, match)
    page.fill("[name=q]", "the aardvark")
    page.click("text=Ignore words such as")
    expect(page.locator(".hit mark")).to_have_text(["aardvark"])
    page.fill("[name=q]", "where are the aardvarks hiding?")
    page.click("text=Find prompts with some of them")
    page.click(".hit")
    expect_highlighted(page, "aardvark")
    page.fill("[name=q]", "egret")
    expect(page.locator(".hit")).to_have_count(0)
    page.click("text=Search tool output too")
    page.click(".hit")
    expect_highlighted(page, "egret")
    page.wait_for_function("() => history.state?.place")
    page.reload()
    expect(page.locator(".call.search .output")).to_contain_text("egret")


def test_a_masked_value_is_matched_nowhere(serve, home):
    log = ClaudeLog(home)
    log.prompt("Go")
    log.run(f"login {github_token()}")
    server, asked = serve(), {"id": log.id, "prompt": 1}
    assert b"subject" in server.get("/fragments/match", body={**asked, "words": ["login"]})
    assert server.get("/fragments/match", body={**asked, "words": [github_token()]}) == b"null"


def test_a_search_finds_a_session_by_its_id_or_its_branch(serve, page, home):
    logs = history(home, 14)
    page.goto(serve().address)
    for query, jobs in {logs[7].id: [7], f" {logs[3].id[:8].upper()}": [3], "atlas/topic-1": [11, 13]}.items():
        page.fill("[name=q]", query)
        expect(page.locator(".row b")).to_have_text([f"Job {number}" for number in jobs])
    page.fill("[name=q]", "topic-0")
    expect(page.locator(".row")).to_have_count(5)
    page.click("text=Show 5 more sessions")
    expect(page.locator(".row")).to_have_count(10)
    page.fill("[name=q]", logs[7].id)
    page.keyboard.press("Enter")
    expect_job(page, 7)


def test_arrow_keys_reach_the_hits(serve, page, home):
    history(home, 3)
    page.goto(serve().address)
    page.fill("[name=q]", "basket")
    hits = page.locator(".hit")
    expect(hits).to_have_count(3)
    for key, focused in [
        ("Down", hits.first),
        ("Up", page.locator("[name=q]")),
        ("Down", hits.first),
        ("Down", hits.nth(1)),
    ]:
        page.keyboard.press(f"Arrow{key}")
        expect(focused).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text(hits.nth(1).locator("b").inner_text())


def test_typing_goes_on_while_a_prompts_link_loads(serve, page, long_log):
    held = []
    page.route("**/fragments/card*", lambda route: held.append(route), times=1)
    with page.expect_request("**/fragments/card*"):
        page.goto(f"{serve().address}#session={long_log.id}&prompt=60")
    page.click("[name=q]")
    page.keyboard.type("mak")
    held[0].continue_()
    expect(page.locator("#t60")).to_be_in_viewport()
    page.keyboard.type("e go")
    expect(page.locator("[name=q]")).to_have_value("make go")


def test_a_branch_that_the_project_lacks_is_dropped(serve, page, home):
    history(home, 4)
    page.goto(serve().address)
    page.select_option("[name=branch]", "shop/topic-0")
    expect(page.locator(".row b")).to_have_text(["Job 0", "Job 2"])
    page.select_option("[name=project]", label="atlas")
    expect(page.locator(".row b")).to_have_text(["Job 1", "Job 3"])
    expect(page.locator("[name=branch]")).to_have_value("")
    assert "branch" not in page.url
    page.select_option("[name=days]", "1")
    page.click("text=Clear the filters")
    expect(page.locator(".row")).to_have_count(4)


def test_today_ends_at_midnight(serve, browser, home, monkeypatch):
    monkeypatch.setenv("TZ", "UTC")
    for log in history(home, 7):
        os.utime(log.path, (0, 0))
    with watched_page(browser, timezone_id="UTC") as page:
        page.clock.install(time=datetime(2026, 3, 2, 23, 30, tzinfo=UTC))
        page.goto(serve().address)
        headings = page.locator("#sessions h2")
        expect(headings).to_have_text(["Today", "Yesterday"])
        page.clock.fast_forward("31:00")
        expect(headings).to_have_text(["Yesterday", re.compile("1 March")])
