"""What a branch cost."""

import pytest

from support.command import backstory, json_of, output_of
from support.copilot import CopilotLog
from support.repository import code

CALL = 0.00045  # dollars for the 100 tokens in and 10 out of each response


@pytest.fixture
def log(repo):
    """One prompt makes two calls and writes the branch, and another makes one and writes nothing."""
    log = repo.session("Add the tax")
    repo.write(log, "tax.py", code("tax"))
    log.say("Done.")
    log.prompt("What is VAT?")
    log.say("A tax.")
    repo.commit("Add the tax")
    return log


def figures(repo):
    cost = repo.library().review(repository=repo.path, cost=True).cost
    return [(row.sessions, row.prompts, row.tokens, row.cost_usd) for row in (cost.prompts, cost.sessions)]


def test_it_sums_the_contributing_prompts_and_their_whole_sessions(repo, log):
    repo.session("Something else").say("Nothing to change.")
    assert figures(repo) == [(1, 1, 220, pytest.approx(2 * CALL)), (1, 2, 330, pytest.approx(3 * CALL))]


def test_what_a_fork_copied_counts_once(repo, log):
    fork = repo.session()
    fork.path.write_bytes(log.path.read_bytes())
    fork.prompt("Add tips")
    repo.write(fork, "tips.py", code("tips"))
    repo.commit("Add tips")
    assert figures(repo) == [(2, 2, 330, pytest.approx(3 * CALL)), (2, 3, 440, pytest.approx(4 * CALL))]


def test_usage_of_a_whole_session_makes_the_prompts_cost_a_floor(repo):
    log = repo.session("Add the tax", writer=CopilotLog, old=True)
    repo.write(log, "tax.py", code("tax"))
    log.shutdown(1, inputTokens=500, outputTokens=10)
    repo.commit("Add the tax")
    cost = repo.library().review(repository=repo.path, cost=True).cost
    assert (cost.prompts.cost_is_floor, cost.sessions.tokens - cost.prompts.tokens) == (True, 500)


@pytest.mark.parametrize("format", [(), ("--format", "markdown"), ("--format", "html")])
def test_each_view_says_what_is_counted(repo, log, format):
    shown = " ".join(output_of("review", "--cost", *format, cwd=repo.path).split())
    assert "$0.0009 (220 tokens) for 1 contributing prompt" in shown
    assert "(330 tokens) for 1 whole session" in shown


def test_json_has_prices_only_if_asked(repo, log):
    plain, priced = json_of("review", cwd=repo.path), json_of("review", "--cost", cwd=repo.path)
    assert (plain["cost"], plain["sessions"][0]["cost_usd"]) == (None, None)
    assert priced["sessions"][0]["cost_usd"] == priced["cost"]["sessions"]["cost_usd"] == pytest.approx(3 * CALL)


def test_a_view_without_prices_refuses(repo):
    done = backstory("review", "--cost", "--format", "agent-trace", cwd=repo.path)
    assert (done.returncode, b"--cost cannot go with" in done.stderr) == (2, True)
