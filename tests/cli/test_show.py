import json
import os
import subprocess
import sys

import pytest

from backstory import Renderer, read
from support import secrets
from support.claude import ClaudeLog
from support.command import COMMAND, backstory, json_of, output_of

TOKEN = secrets.github_token()


@pytest.fixture
def log(home):
    log = ClaudeLog(home, home / "shop")
    log.prompt("Add a [bold]discount[/bold]")
    log.edit("cart.py", "old line", "new line")
    log.run("pytest", "\n".join(f"row {n}" for n in range(2000)) + f"\n{TOKEN}", failed=True)
    log.say("It is **done**, in <b>cart.py</b>.")
    log.prompt("Thanks")
    log.say("Welcome.")
    return log


def test_json_is_exactly_what_the_renderer_gives(log):
    assert backstory("show", log.path, "--json").stdout == Renderer().render(read(log.path)) + b"\n"


def test_the_conversation(log):
    shown = output_of("show", log.path)
    for expected in (
        "Claude Code · ~/shop · main",
        f"claude --resume {log.id}",
        "1 Add a [bold]discount[/bold]",
        "1 file edited +1 −1 · 1 command · 1 failed · 330 tokens",
        "It is done, in <b>cart.py</b>.",
    ):
        assert expected in shown
    assert " \n" not in shown


def test_one_prompt_says_what_was_cut_and_full_lifts_it_masked(log):
    shown, full = output_of("show", log.path, "--prompt", 1), output_of("show", log.path, "--prompt", 1, "--full")
    assert "+new line" in shown
    assert "add --full" in shown
    assert "row 1999" not in shown
    assert "row 1999\n       ghp_xxxx" in full
    assert "--full" not in full
    assert "Welcome." in output_of("show", log.path, "--prompt", -1)


def test_prompts_past_the_budget_and_past_the_page_can_be_reached(home):
    log = ClaudeLog(home)
    for number in range(1, 141):
        log.prompt(f"request {number}\n" + "word " * 6500)
        log.say(f"answer {number}")
    assert json_of("show", log.path)["session"]["prompts_truncated"]
    assert json_of("show", log.path, "--prompt", 140)["messages"][0]["text"] == "answer 140"
    assert "40 later prompts: add --prompts 101-" in output_of("show", log.path)
    assert list(json_of("show", log.path, "--prompts", "139-")["activity"]) == ["t139", "t140"]


def test_control_characters_never_reach_the_terminal(home):
    hostile = "a\x1b]0;title\x07\x1b[2J\x9b2J\x08\r&#27;[link](https://example.test/\x1b)\u202eb"
    log = ClaudeLog(home, f"/srv/{hostile}", branch=hostile)
    log.prompt(hostile)
    log.call(hostile, {"url": hostile}, hostile)
    log.edit(hostile, "", hostile)
    log.say(hostile, model=hostile)
    for command in (["show", log.path], ["show", log.path, "--prompt", 1, "--full"], ["list"], ["search", "link"]):
        assert set(output_of(*command)).isdisjoint("\x1b\x07\x9b\x08\r\u202e")


def test_colour_is_for_terminals_and_honours_no_color(log):
    terminal = {**os.environ, "FORCE_COLOR": "1", "TERM": "xterm"}
    assert "\x1b[" in output_of("show", log.path, env=terminal)
    assert "\x1b[" not in output_of("show", log.path, env={**terminal, "NO_COLOR": "1"})


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda _: None, "does not exist"),
        (lambda path: path.mkdir(), "is a folder"),
        (lambda path: path.write_text("\n"), "is empty"),
        (lambda path: path.write_text('{"name": "a package"}\n'), "is not the log of an agent"),
        (lambda path: path.write_bytes(bytes(range(256))), "is not the log of an agent"),
        (lambda path: os.mkfifo(path), "not a regular file"),
    ],
)
def test_bad_input_gets_one_line(home, make, cause):
    make(home / "log.jsonl")
    done = backstory("show", home / "log.jsonl")
    assert (done.returncode, done.stdout, done.stderr.count(b"\n")) == (1, b"", 1)
    assert "~/log.jsonl" in done.stderr.decode()
    assert cause in done.stderr.decode()


@pytest.mark.parametrize(
    ("options", "status", "complaint"),
    [
        (["--full"], 2, "needs --prompt"),
        (["--prompts", "3-1"], 2, "not a range"),
        (["--prompt", 9], 1, "has 2 prompts"),
    ],
)
def test_wrong_requests(log, options, status, complaint):
    done = backstory("show", log.path, *options)
    assert (done.returncode, complaint in done.stderr.decode()) == (status, True)


def test_what_was_skipped_is_reported_and_the_log_is_untouched(log):
    log.spawn("task").path.unlink()
    log.raw(b'{"torn\n{"type": "new"}\n')
    before = log.path.read_bytes()
    done = backstory("show", log.path, "--json")
    assert json.loads(done.stdout)["session"]["prompts_total"] == 2
    for warning in ("1 record that could not be read", "1 record of an unknown type", "1 subagent"):
        assert warning in done.stderr.decode()
    assert log.path.read_bytes() == before


@pytest.mark.parametrize("options", [[], ["--json"]])
def test_a_closed_pipe_is_quiet(log, options):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, "show", log.path, *options], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert done.stderr == b""


def test_a_locale_without_utf8(log):
    log.prompt("日本語 ✓")
    latin = {**os.environ, "LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    assert "日本語 ✓" in output_of("show", log.path, env=latin)
    assert json_of("show", log.path, env=latin)["session"]["prompts"][2]["text"] == "日本語 ✓"


def test_json_needs_no_heavy_import(log):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], "show", log.path, "--json"], capture_output=True
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.decode().splitlines()}
    assert "msgspec" in imported
    assert imported.isdisjoint({"rich", "jinja2", "starlette", "sqlite3", "genai_prices", "multiprocessing"})
