import os

import pytest
from hypothesis import HealthCheck, settings

from support.browser import chromium, watched_page

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")

# What a child process needs in order to start, and what the test run itself is steered by.
INHERITED = ("PATH", "SYSTEMROOT", "CI", "PYTEST_CURRENT_TEST")


def pytest_itemcollected(item):
    if not {"browser", "firefox"}.isdisjoint(item.fixturenames):
        item.add_marker("browser")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """An empty home, environment and directory, so that no test can find a real log, setting or repository."""
    scratch = tmp_path_factory.mktemp("home")
    for name in os.environ.keys() - INHERITED:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(scratch))
    monkeypatch.setenv("USERPROFILE", str(scratch))
    monkeypatch.chdir(tmp_path_factory.mktemp("cwd"))
    return scratch


# Playwright keeps an event loop running in this thread, so it must end before another module's tests start their own.
@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("browser")) as browser:
        yield browser


@pytest.fixture
def page(browser):
    with watched_page(browser) as page:
        yield page
