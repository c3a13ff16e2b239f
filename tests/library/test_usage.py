import csv
import io
import os
from datetime import UTC, datetime, timedelta, timezone

import pytest
from msgspec import to_builtins

from backstory import BackstoryError, Filter
from backstory._index.usage.models import GROUPINGS
from support.claude import ClaudeLog
from support.codex import CodexLog
from support.command import backstory, json_of, output_of
from support.copilot import CopilotLog
from support.gemini import GeminiLog
from support.story import LOG_WRITERS, Story

MONDAY = datetime(2026, 3, 2, 9, tzinfo=UTC)
DAY = timedelta(days=1)
CALL = 0.00045  # dollars for the 100 tokens in and 10 out of each response


def figures(library, *names, filter=None, by="day", zone=UTC):
    rows = library.usage(filter or Filter(), by=by, zone=zone)
    return [(row.key, *(getattr(row, name) for name in names)) for row in rows]


@pytest.fixture
def two_days(home):
    log = ClaudeLog(home)
    log.prompt("Add a discount")
    log.write("cart.py", "a\nb\n")
    log.now += DAY
    log.edit("cart.py", "a", "c")
    log.say("Done.", model="claude-opus-4-5")
    return log


def test_each_call_prompt_and_edit_counts_on_its_own_day(two_days, library):
    assert figures(library, "sessions", "prompts", "tokens", "added_lines", "removed_lines") == [
        ("2026-03-02", 1, 1, 110, 2, 0),
        ("2026-03-03", 1, 0, 220, 1, 1),
    ]


def test_lines_go_to_the_model_that_wrote_them_and_the_dearest_comes_first(two_days, library):
    two_days.prompt("Once more")
    two_days.result(two_days.use("Write", {"file_path": "/a", "content": "1\n"}, model="claude-opus-4-5"), "ok")
    assert figures(library, "prompts", "added_lines", "cost_usd", by="model") == [
        ("claude-opus-4-5", 1, 1, pytest.approx(0.0015)),
        ("claude-sonnet-4-5", 1, 3, pytest.approx(2 * CALL)),
    ]


def test_a_week_starts_on_monday(home, library):
    for days in (-2, -1, 0):
        ClaudeLog(home, start=MONDAY + days * DAY).say("Hello.")
    assert figures(library, "tokens", by="week") == [("2026-02-23", 220), ("2026-03-02", 110)]
    assert figures(library, "tokens", by="month") == [("2026-02", 110), ("2026-03", 220)]


def test_midnight_and_the_filters_times_can_fall_within_an_hour(home, library):
    log = ClaudeLog(home, start=MONDAY.replace(hour=18, minute=29, second=58))
    times = [datetime.fromisoformat(log.say("Hello.")["timestamp"]) for _ in range(3)]
    india = timezone(timedelta(hours=5, minutes=30))
    assert figures(library, "tokens", zone=india) == [("2026-03-02", 110), ("2026-03-03", 220)]
    assert figures(library, "tokens", filter=Filter(since=times[1])) == [("2026-03-02", 220)]
    assert figures(library, "tokens", filter=Filter(since=times[1], until=times[2])) == [("2026-03-02", 110)]


def test_what_a_fork_copied_stays_with_the_original(home, two_days, library):
    fork = ClaudeLog(home, branch="other", start=MONDAY + 2 * DAY)
    fork.raw(two_days.path.read_bytes())
    fork.prompt("Try it another way")
    fork.write("tax.py", "t\n")
    assert figures(library, "sessions", "prompts", "tokens", "added_lines", by="branch") == [
        ("main", 1, 1, 330, 3),
        ("other", 1, 1, 110, 1),
    ]


def test_two_sessions_that_were_told_the_same_at_once_are_no_forks(home, library):
    for log in ClaudeLog(home), ClaudeLog(home):
        log.prompt("Run the tests")
        log.say("They pass.")
    assert figures(library, "sessions", "prompts", "tokens") == [("2026-03-02", 2, 2, 220)]


def test_every_grouping_sums_to_the_totals_of_the_list(home, library):
    for name, write in LOG_WRITERS.items():
        write(home, Story(prompts=(f"Ask {name}", f"Ask {name} again")))
    listing = library.listing(priced=True, summed=True).value
    sessions = [row.session for row in listing.rows]
    assert len(sessions) > 15
    for by in GROUPINGS:
        rows = library.usage(by=by)
        assert sum(row.tokens for row in rows) == listing.sums.tokens
        assert sum(row.cost_usd for row in rows) == pytest.approx(listing.sums.cost_usd)
        assert any(row.cost_is_floor for row in rows) == listing.sums.cost_is_floor
        assert sum(row.prompts for row in rows) == sum(session.prompts_total for session in sessions)
        assert sum(row.added_lines for row in rows) == sum(each.totals.added_lines for each in sessions if each.totals)


def test_a_call_without_a_time_takes_its_prompts_or_else_is_undated(home, library):
    dated, undated = ClaudeLog(home), ClaudeLog(home)
    dated.prompt("Hello")
    dated.say("Hello.", timestamp=None)
    undated.prompt("Hello", timestamp=None)
    undated.say("Hello.", timestamp=None)
    assert figures(library, "prompts", "tokens") == [("2026-03-02", 1, 110), ("", 1, 110)]
    assert figures(library, "tokens", filter=Filter(since=MONDAY)) == [("2026-03-02", 110)]
    done = backstory("usage")
    assert "undated" in done.stdout.decode()
    assert "220 tokens were logged in bulk or without a time" in done.stderr.decode()


def test_usage_in_bulk_counts_when_it_was_reported(home, library):
    log = CopilotLog(home, old=True)
    log.prompt("Hello")
    log.say("Hello.")
    log.now += DAY
    log.shutdown(1, inputTokens=500, outputTokens=10)
    assert [tokens for _, tokens in figures(library, "tokens")] == [10, 500]
    assert library.usage_table(Filter(), "day").value.summed.roughly_dated_tokens == 500


def test_a_model_without_a_price_makes_only_its_own_rows_floors(two_days, library):
    two_days.say("Hello.", model="home-made")
    assert figures(library, "cost_is_floor") == [("2026-03-02", False), ("2026-03-03", True)]
    done = backstory("usage")
    assert "≥ $" in done.stdout.decode()
    assert "no full price is known for some calls to home-made" in done.stderr.decode()


def test_the_command_prints_the_librarys_rows_in_local_time(two_days, library):
    hawaii = timezone(timedelta(hours=-10))
    rows = json_of("usage", env={**os.environ, "TZ": "HST10"})
    assert rows == to_builtins(library.usage(zone=hawaii))
    assert rows[0]["key"] == "2026-03-01"


@pytest.mark.parametrize("columns", [40, 100])
def test_the_table_fits_the_terminal_and_its_bars_go_by_cost(two_days, columns):
    heading, first, second, total = output_of("usage", env={**os.environ, "COLUMNS": str(columns)}).splitlines()
    assert max(map(len, (heading, first, second, total))) <= columns
    assert first.count("█") == pytest.approx(second.count("█") * 0.375, abs=0.9)
    assert second.count("█") >= 8
    assert total.split()[-2:] == ["330", "$0.0016"]


@pytest.mark.parametrize("branch", ['=HYPERLINK("a","b")', "+1", "-1", "@a", "\t=1", "\r\n=1"])
def test_no_cell_of_the_csv_is_a_formula(home, branch):
    ClaudeLog(home, branch=branch).say("Hello.")
    (row,) = csv.DictReader(io.StringIO(output_of("usage", "--by", "branch", "--csv")))
    assert (row["key"], row["tokens"], float(row["cost_usd"])) == (f"'{branch.strip()}", "110", CALL)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--by year", "'year' is not one of"),
        ("--json --csv", "only one of --json and --csv"),
        ("--since 1d --until 3d", "--since must be earlier than --until"),
    ],
)
def test_a_bad_argument_is_named(arguments, message):
    done = backstory("usage", *arguments.split())
    assert (done.returncode, done.stdout) == (2, b"")
    assert message in done.stderr.decode()


def test_the_library_names_a_bad_grouping(library):
    with pytest.raises(BackstoryError, match=r"one of day, week.*not 'year'"):
        library.usage(by="year")


def test_the_list_says_that_its_total_covers_whole_sessions(two_days):
    listed = output_of("list", "--since", "2026-03-03")
    assert "330 tokens" in listed
    assert "The total covers whole sessions" in listed


@pytest.mark.parametrize("writer", [ClaudeLog, CodexLog, GeminiLog])
def test_a_subagent_whose_session_is_gone_is_named_unless_the_archive_has_it(home, writer):
    parent = writer(home)
    parent.prompt("Delegate")
    child = parent.spawn("Check the tax")
    child.say("It is wrong.")
    assert b"subagent" not in backstory("usage").stderr

    whole = parent.path.read_bytes()
    parent.path.unlink()
    assert "1 subagent of" in (note := backstory("usage").stderr.decode()) and child.path.name in note
    assert child.path.name in json_of("doctor")["advice"][-1]
    assert b"subagent" not in backstory("usage", "--agent", "pi").stderr

    parent.path.write_bytes(whole)
    backstory("archive")
    parent.path.unlink()
    assert b"subagent" not in backstory("usage").stderr
