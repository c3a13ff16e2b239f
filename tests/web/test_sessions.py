"""What the server keeps between requests."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from backstory._library.library import Library
from backstory._render import Sealer
from backstory._sources.discovery import this_machine
from backstory._web.catalog import Catalog
from backstory._web.sessions import Sessions
from support.claude import ClaudeLog


@pytest.fixture
def catalog():
    return Catalog(Library(this_machine(), Sealer(), None))


def run_of(sessions, log):
    with sessions.use(log.id) as session:
        return session.run


def test_a_log_that_grows_is_not_read_again(catalog, log):
    sessions = Sessions(catalog, Sealer())
    run = run_of(sessions, log)
    log.prompt("More")
    assert run_of(sessions, log) is run
    assert run.root.turns[-1].text == "More"


def test_the_least_recently_used_are_let_go_by_weight(catalog, home):
    logs = [ClaudeLog(home) for _ in range(3)]
    for log in logs:
        log.prompt("word " * 600_000)
    sessions = Sessions(catalog, Sealer(), most_weight=12_000_000)
    first, second = run_of(sessions, logs[0]), run_of(sessions, logs[1])
    assert run_of(sessions, logs[0]) is first
    run_of(sessions, logs[2])
    assert run_of(sessions, logs[0]) is first
    assert run_of(sessions, logs[1]) is not second


def test_a_busy_session_holds_up_no_other(catalog, log, long_log):
    sessions = Sessions(catalog, Sealer())
    with ThreadPoolExecutor() as pool, sessions.use(log.id):
        assert pool.submit(run_of, sessions, long_log).result(timeout=20).id == long_log.id


def test_a_log_that_was_moved_is_found_again(catalog, log):
    sessions = Sessions(catalog, Sealer())
    run_of(sessions, log)
    log.path.parent.rename(log.path.parent.with_name("-elsewhere"))
    assert run_of(sessions, log).id == log.id


def test_the_rail_is_listed_once_until_there_is_news(catalog, log, home):
    listing = catalog.listing()
    catalog.latest()
    assert catalog.listing() is listing
    ClaudeLog(home).prompt("Hello")
    catalog.latest()
    assert len(catalog.listing().value.rows) == 2
