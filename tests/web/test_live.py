import json
import os
import re
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from support.claude import ClaudeLog


def is_stream(request):
    return "/fragments/live" in request.url


def test_growth_keeps_the_readers_place_and_panels(serve, page, home):
    log = ClaudeLog(home)
    log.prompt("Build it")
    helper = log.spawn("Look around")
    log.read("notes.txt", "a line\n" * 1000 + "the very end")
    for number in range(40):
        log.run(f"make {number}", f"made {number}")
    pending = log.use("Bash", {"command": "make all"})
    page.goto(serve().address)
    page.click(".caused")
    page.click(".call.read summary")
    page.click(".call.read .cut")
    expect(page.locator(".call.read")).to_contain_text("the very end")
    watched = page.get_by_text("made 20")
    watched.evaluate("element => element.scrollIntoView({block: 'center'})")
    place = watched.bounding_box()["y"]

    helper.run("ls", "this lands\nabove the reader")
    log.result(pending, "all made")
    log.say("Built.")
    log.prompt("Ship it")
    expect(page.locator("#t2")).to_contain_text("Ship it")
    expect(page.locator(".depth-1")).to_contain_text("above the reader")
    expect(page.locator(".call").last).to_contain_text("all made")
    expect(page.locator(".step")).to_have_count(45)
    expect(page.locator(".call.read .output")).to_be_visible()
    expect(page.locator(".call.read")).to_contain_text("the very end")
    assert abs(watched.bounding_box()["y"] - place) <= 1


def test_a_reader_at_the_latest_prompt_is_kept_there(serve, page, long_log):
    page.goto(serve().address)
    page.click("#latest")
    expect(page.locator("#t120")).to_be_in_viewport()
    for number in range(8):
        long_log.prompt(f"Later {number}")
    expect(page.locator("#t128")).to_be_in_viewport()


def test_new_sessions_appear_in_the_rail(serve, page, log, home):
    page.goto(serve().address)
    expect(page.locator(".row")).to_have_count(1)
    ClaudeLog(home, start=datetime.now(UTC)).prompt("A fresh start")
    expect(page.locator(".row:has(.running):has-text('A fresh start')")).to_be_visible()
    expect(page.locator("h1")).to_have_text("Add a discount to the cart")


def test_a_log_that_is_truncated_replaced_or_deleted(serve, page, log):
    whole = log.path.read_bytes()
    page.goto(f"{serve().address}#session={log.id}")
    expect(page.locator(".turn .prompt")).to_have_count(2)
    log.path.write_bytes(whole.partition(b"\n")[0] + b"\n")
    expect(page.locator(".turn .prompt")).to_have_text(["Add a discount to the cart"])
    log.path.with_suffix(".new").write_bytes(whole.replace(b"discount", b"giveaway"))
    log.path.with_suffix(".new").replace(log.path)
    expect(page.locator(".turn .prompt")).to_have_text(["Add a giveaway to the cart", "Now explain the rounding"])
    log.path.unlink()
    expect(page.get_by_role("alert")).to_contain_text("as it was last read")
    expect(page.locator("#t2")).to_be_visible()
    log.path.write_bytes(whole)
    expect(page.locator("h1")).to_have_text("Add a discount to the cart")
    expect(page.get_by_role("alert")).to_be_hidden()


def test_the_page_recovers_when_the_server_comes_back(serve, page, log):
    server = serve()
    page.goto(server.address)
    page.click("#t1 .caused")
    expect(page.locator(".call.error")).to_be_visible()
    server.stop()
    expect(page.locator("#offline")).to_have_text("Reconnecting…")
    log.prompt("Asked meanwhile")
    successor = serve("serve", "--port", str(server.port))
    expect(page.locator("#offline")).to_have_text(re.compile("fresh link"))
    page.context.new_page().goto(successor.address)
    expect(page.locator("#t3")).to_contain_text("Asked meanwhile")
    expect(page.locator("#offline")).to_be_hidden()
    expect(page.locator(".call.error")).to_be_visible()


def test_a_hidden_tab_gives_up_its_stream_and_catches_up(serve, page, log):
    # A headless browser hides no tab, so this says what the browser would.
    set_hidden = """hidden => {
        Object.defineProperty(document, "hidden", {value: hidden, configurable: true});
        document.dispatchEvent(new Event("visibilitychange"));
    }"""
    page.goto(serve().address)
    expect(page.locator(".row")).to_have_count(1)
    with page.expect_event("requestfailed", is_stream):
        page.evaluate(set_hidden, True)
    log.prompt("Asked while hidden")
    page.evaluate(set_hidden, False)
    expect(page.locator("#t3")).to_contain_text("Asked while hidden")


def test_growth_that_could_not_be_fetched_is_owned_up_to_and_caught_up_with(serve, page, log):
    page.goto(serve().address)
    expect(page.locator(".row")).to_have_count(1)
    page.context.set_offline(True)
    log.prompt("Asked while offline")
    expect(page.locator("#offline")).to_have_text("Reconnecting…")
    expect(page.locator(".row")).to_have_count(1)
    page.context.set_offline(False)
    expect(page.locator("#t3")).to_contain_text("Asked while offline")
    expect(page.locator("#offline")).to_be_hidden()


def test_a_silent_stream_is_given_up(serve, page, log):
    page.clock.install()
    unanswered = []
    page.route("**/fragments/live*", lambda route: unanswered.append(route), times=1)
    with page.expect_request(is_stream):
        page.goto(serve().address)
    log.prompt("Asked in the silence")
    page.clock.fast_forward("00:30")
    expect(page.locator("#t3")).to_contain_text("Asked in the silence")
    unanswered[0].abort()


@pytest.mark.parametrize(("are_steps_open", "calls", "shown"), [(False, 1, 6), (True, 1, 6), (True, 101, 2)])
def test_a_lifted_reply_stays_in_place_as_messages_arrive(serve, page, home, are_steps_open, calls, shown):
    log = ClaudeLog(home)
    log.prompt("Explain it")
    for _ in range(calls):
        log.run("make")
    log.say("".join(f"Paragraph {number} of a long answer.\n\n" for number in range(600)))
    page.goto(serve().address)
    if are_steps_open:
        page.click(".caused")
        expect(page.locator(".call").first).to_be_visible()
    page.click("#latest")
    page.click(".text .cut:visible")
    watched = page.locator(".prose:visible").get_by_text("Paragraph 500 of")
    watched.evaluate("element => element.scrollIntoView({block: 'center'})")
    place = watched.bounding_box()["y"]
    for number in range(5):
        log.run("make more")
        log.say(f"Afterthought {number}.")
        expect(page.locator(".prose:visible").last).to_have_text(f"Afterthought {number}.")
        assert watched.bounding_box()["y"] == pytest.approx(place, abs=1)
    expect(page.locator(".prose:visible")).to_have_count(shown)


def test_a_lifted_text_that_changes_is_shown_whole_again(serve, page, home):
    log = ClaudeLog(home)
    log.prompt("word " * 1000 + "first ending")
    page.goto(serve().address)
    page.click(".prompt .cut")
    expect(page.locator(".prompt")).to_contain_text("first ending")
    log.path.with_suffix(".new").write_text(log.path.read_text().replace("first ending", "ending that is longer"))
    log.path.with_suffix(".new").replace(log.path)
    expect(page.locator(".prompt")).to_contain_text("ending that is longer")


def test_half_a_line_is_no_fault_until_the_log_is_at_rest(serve, page, log):
    page.goto(serve().address)
    expect(page.locator("#t2")).to_be_visible()
    log.raw(json.dumps(log.prompt("One more")).encode()[:40])
    page.reload()
    expect(page.locator("#t3")).to_be_visible()
    expect(page.locator(".overview .notice")).to_have_count(0)
    for path in log.path.parent.rglob("*"):
        os.utime(path, (0, 0))
    expect(page.locator(".overview .notice")).to_have_text("Skipped 1 record that could not be read.")
