"""How the token gets from the printed address to every tab."""

import pytest
from playwright.sync_api import expect

from support.browser import watched_page
from support.repository import Repo

TITLE, REFUSED = "Add a discount to the cart", "This page needs a fresh link"


def test_an_earlier_runs_address_locks_out_only_its_own_tab(serve, page, log):
    server = serve()
    page.goto(server.address)
    expect(page.locator("h1")).to_have_text(TITLE)
    stale = page.context.new_page()
    stale.goto(f"{server.origin}/?token=from-an-earlier-run")
    expect(stale.locator("h1")).to_have_text(REFUSED)
    page.reload()
    expect(page.locator("h1")).to_have_text(TITLE)


@pytest.mark.parametrize("path", ["/?q=nothing#session={id}&prompt=2", "/?token=stale#session={id}", "/review"])
def test_a_refused_tab_loads_once_another_is_let_in(serve, page, log, home, path):
    server = serve("serve", "--port", "0", cwd=Repo(home).path)
    page.goto(server.origin + path.format(id=log.id[:8]))
    expect(page.locator("h1")).to_have_text(REFUSED)
    page.context.new_page().goto(server.address)
    expect(page.locator(".overview")).to_be_visible()


def test_it_works_with_storage_blocked(serve, browser, log, home):
    server = serve("serve", "--port", "0", cwd=Repo(home).path)
    with watched_page(browser) as page:
        page.add_init_script(
            "Object.defineProperty(window, 'localStorage', {get() { throw new DOMException('', 'SecurityError') }})"
        )
        page.goto(server.address)
        page.click("#theme")
        expect(page.locator("html")).to_have_css("color-scheme", "dark")
        page.click(".row")
        page.reload()
        expect(page.locator("h1")).to_have_text(TITLE)
        page.click(".to-review")
        expect(page.locator(".review")).to_be_visible()
