"""The system's Chromium, under Playwright, and how a browser is found."""

import os
import shutil
from contextlib import contextmanager

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

_PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
_MAC_CHROME = "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"
_WAIT_MILLISECONDS = 20_000


def installed(name, *programs):
    """Return the first of these programs that there is. Without any, the test is skipped, but in CI it fails."""
    program = next(filter(None, map(shutil.which, programs)), None)
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"this test needs {name} on PATH")
    return program


@contextmanager
def chromium(home):
    program = installed("Chromium or Chrome", *_PROGRAMS, _MAC_CHROME)
    expect.set_options(timeout=_WAIT_MILLISECONDS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, env={"PATH": os.environ["PATH"], "HOME": str(home)})


@contextmanager
def watched_page(browser, **options):
    """Fails if a script throws, if the page's policy has to block something, or if anyone else is asked anything."""
    faults = []

    def note_request(request):
        if not request.url.startswith(("http://127.0.0.1:", "file:", "blob:")):
            faults.append(request.url)

    with browser.new_context(**{"viewport": {"width": 1280, "height": 800}, **options}) as context:
        context.set_default_timeout(_WAIT_MILLISECONDS)
        context.on("request", note_request)
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
        yield context.new_page()
    assert not faults


def serious_findings(page, within=None):
    violations = Axe().run(page, within).response["violations"]
    serious = [violation for violation in violations if violation["impact"] in ("serious", "critical")]
    return [(violation["id"], node["html"][:160]) for violation in serious for node in violation["nodes"]]
