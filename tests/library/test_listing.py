import json
import os
import shutil
from datetime import UTC, datetime, timedelta
from functools import partial

import click
import pytest

from backstory import discover, read
from backstory._cli.filters import parse_time
from backstory._config import config_path
from support.claude import ClaudeLog
from support.command import backstory, json_of, output_of
from support.story import LOG_WRITERS, Story

NOW = datetime.now(UTC)


def session(home, title, cwd="shop", days_ago=0, **options):
    (home / cwd).mkdir(parents=True, exist_ok=True)
    log = ClaudeLog(home, home / cwd, start=NOW - timedelta(days=days_ago, minutes=5), **options)
    log.prompt(title)
    log.say("Done.")
    return log


def titles(*options, **process):
    return [found["title"] for found in json_of("list", *options, **process)]


def test_discover_yields_sessions_but_not_subagents(home, tmp_path, monkeypatch):
    log = session(home, "one")
    log.spawn("below")
    log.spawn("beside", log.path.parent)
    (ref,) = discover()
    assert (ref.path, ref.run_id, ref.source) == (log.path, log.id, "claude_code")
    assert abs(ref.modified_at - NOW) < timedelta(days=1)
    assert read(ref.path, session=ref.run_id)
    shutil.move(home / ".claude", tmp_path / "moved")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "moved"))
    assert ([ref.run_id for ref in discover()], list(discover(home))) == ([log.id], [])


def test_a_listed_session_is_the_transcripts_without_prompts(home):
    log = session(home, "one")
    assert json_of("list") == [{**json_of("show", log.path)["session"], "prompts": [], "prompts_truncated": True}]


def test_filters(home):
    (home / "shop/.git").mkdir(parents=True)
    session(home, "old", days_ago=10, branch="fix").edit("src/cart.py", "a", "b")
    session(home, "below", "shop/api", days_ago=1)
    session(home, "other", "shopping")
    assert titles() == ["other", "below", "old"]
    assert titles("--here", cwd=home / "shop/api") == titles("--project", home / "shop") == ["below", "old"]
    assert titles("--project", "SHOPP") == ["other"]
    assert titles("--branch", "fix") == titles("--file", "cart.py") == titles("--until", "3d") == ["old"]
    assert titles("--file", "../src/cart.py", cwd=home / "shop/api") == ["old"]
    assert titles("--since", "3d", "--agent", "Claude") == ["other", "below"]
    assert titles("--file", "art.py") == titles("--agent", "codex") == []


@pytest.mark.parametrize(
    "typed", ["2026-03-02", "2026/3/2", "2 mar 2026", "March 2, 2026", "2026-03-02t00:00", "1 Week ago"]
)
def test_times_as_people_type_them(typed):
    midnight = datetime.fromisoformat("2026-03-02").astimezone()
    assert parse_time(typed, midnight + timedelta(weeks=1)) == midnight


def test_an_ambiguous_date_is_refused():
    with pytest.raises(click.BadParameter, match="day or its month first"):
        parse_time("02/03/2026", NOW)


def test_show_takes_a_prefix_or_this_directorys_latest(home):
    session(home, "earlier", days_ago=2, id="abc10000-0000-4000-8000-000000000000")
    session(home, "later", days_ago=1, id="abc20000-0000-4000-8000-000000000000")
    session(home, "elsewhere", "blog")
    assert json_of("show", "ABC1")["session"]["title"] == "earlier"
    assert json_of("show", cwd=home / "shop")["session"]["title"] == "later"
    ambiguous = backstory("show", "abc")
    assert (ambiguous.returncode, b"earlier" in ambiguous.stderr, b"later" in ambiguous.stderr) == (1, True, True)
    assert b"no session's id starts with it" in backstory("show", "fff").stderr


def test_a_total_counts_a_forks_copied_history_once(home, library):
    original, fork = session(home, "one"), ClaudeLog(home)
    fork.raw(original.path.read_bytes())
    fork.say("its own")
    listing = library.listing(priced=True, summed=True).value
    assert sorted(row.session.tokens for row in listing.rows) == [110, 220]
    assert listing.sums.tokens == 220
    assert listing.sums.cost_usd == pytest.approx(max(row.session.cost_usd for row in listing.rows))
    assert "2 sessions · 220 tokens · $0.0009 at list price" in output_of("list", "--cost")


def test_extra_folders_hold_logs_in_any_layout(home, tmp_path):
    for title, place in (("loose", "a.jsonl"), ("nested", "laptop/.claude/projects/p/b.jsonl")):
        session(home, title, path=tmp_path / place)
    (tmp_path / "data.jsonl").write_text('{"not": "a log"}\n')
    config_path().parent.mkdir(parents=True)
    config_path().write_text(f"[logs]\nfolders = [{json.dumps(str(tmp_path))}]")
    assert sorted(titles()) == ["loose", "nested"]


def test_one_unreadable_log_stops_nothing_and_the_doctor_names_it(home):
    log = session(home, "fine")
    log.raw(b"{torn\n")
    os.mkfifo(log.path.with_name("pipe.jsonl"))
    assert titles() == ["fine"]
    report = json_of("doctor")
    assert "pipe.jsonl is not a regular file" in report["unreadable"][0]
    assert "skipped 1 record" in report["incomplete"][0]
    assert "cleanupPeriodDays" in output_of("doctor")
    (home / ".claude/settings.json").write_text('{"cleanupPeriodDays": 999}')
    assert "cleanupPeriodDays" not in output_of("doctor")


@pytest.mark.parametrize("command", [["list"], ["show"], ["search", "word"], ["audit"]])
def test_with_no_sessions_it_says_where_it_looked(command):
    said = backstory(*command).stderr.decode()
    assert "~/.claude/projects" in said
    assert "backstory demo" in said


def test_logs_thrown_into_an_extra_folder_are_listed(home, tmp_path):
    names = ("gemini-document", "opencode-export", "cursor-transcript", "pi")
    (heap := tmp_path / "heap").mkdir()
    for name in names:
        shutil.copy(LOG_WRITERS[name](tmp_path / name, Story()), heap / f"{name}.json")
    config_path().parent.mkdir(parents=True)
    config_path().write_text(f"[logs]\nfolders = [{json.dumps(str(heap))}]")
    assert sorted(session["source"] for session in json_of("list")) == ["cursor", "gemini_cli", "opencode", "pi"]


def test_a_pipe_gets_every_column(home):
    ClaudeLog(home, "/srv/a-project-with-a-name", branch="feature/a-branch-with-a-name").prompt("A long title " * 9)
    header, row, *_ = output_of("list", "--cost").splitlines()
    assert header.split() == "ID Age Agent Project Branch Title Prompts Lines Tokens List price".split()
    assert "a-project-with-a-name  feature/a-branch-with-a-name" in row


def test_a_list_which_keeps_no_output_agrees_with_show(home):
    for is_early in (False, True):
        log = session(home, "Commit it")
        log.write("cart.py", "line\n" * 100)
        log.spawn("Help").run("make", "failed " * 100, failed=True)
        steps = [
            partial(log.use, "Bash", {"command": "git commit"}, "call"),
            partial(log.result, "call", "hook " * 100 + "\n[main 1a2b3c4] Done"),
        ]
        for step in steps[::-1] if is_early else steps:
            step()
    listed = json_of("list")
    assert [each["outcome"] for each in listed] == ["committed", "committed"]
    for each in listed:
        assert each == {**json_of("show", each["run_id"])["session"], "prompts": [], "prompts_truncated": True}
