"""What the server keeps between requests."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from backstory._web.catalog import Catalog
from backstory._web.sessions import Sessions
from support.claude import ClaudeLog
from support.library import library_in


@pytest.fixture
def library(home):
    return library_in(home)


@pytest.fixture
def catalog(library):
    return Catalog(library)


def run_of(sessions, log):
    with sessions.use(sessions.choose(log.id)) as session:
        return session.presenter.outline.run


def test_a_log_that_grows_is_not_read_again(library, catalog, log):
    sessions = Sessions(catalog, library)
    run = run_of(sessions, log)
    log.prompt("More")
    assert run_of(sessions, log) is run
    assert run.root.turns[-1].text == "More"


def test_the_least_recently_used_are_let_go_by_weight(library, catalog, home):
    logs = [ClaudeLog(home) for _ in range(3)]
    for log in logs:
        log.prompt("word " * 600_000)
    sessions = Sessions(catalog, library, most_weight=12_000_000)
    first, second = run_of(sessions, logs[0]), run_of(sessions, logs[1])
    assert run_of(sessions, logs[0]) is first
    run_of(sessions, logs[2])
    assert run_of(sessions, logs[0]) is first
    assert run_of(sessions, logs[1]) is not second


def test_a_busy_session_holds_up_no_other(library, catalog, log, long_log):
    sessions = Sessions(catalog, library)
    with ThreadPoolExecutor() as pool, sessions.use(sessions.choose(log.id)):
        assert pool.submit(run_of, sessions, long_log).result(timeout=20).id == long_log.id


def test_a_log_that_was_moved_is_found_again(library, catalog, log):
    sessions = Sessions(catalog, library)
    run_of(sessions, log)
    log.path.parent.rename(log.path.parent.with_name("-elsewhere"))
    assert run_of(sessions, log).id == log.id


def test_the_rail_keeps_its_sessions_until_there_is_news(catalog, log, home):
    pinned = catalog.ask(lambda library: library)
    catalog.latest()
    assert catalog.ask(lambda library: library) is pinned
    ClaudeLog(home).prompt("Hello")
    catalog.latest()
    assert (len(pinned.list()), len(catalog.ask(lambda library: library.list()))) == (1, 2)
