import gzip

import pytest

from support import secrets
from support.claude import ClaudeLog
from support.cline import ClineLog
from support.command import backstory, json_of, output_of
from support.qwen import QwenLog

TOKEN, PASSWORD = secrets.github_token(), secrets.password()


def test_each_secret_is_reported_for_its_prompt_without_its_value(home):
    log = ClaudeLog(home)
    log.prompt(f"mail {secrets.email()}")
    log.prompt(f"use {TOKEN} here")
    log.run(f"login {TOKEN}", "filler\n" * 9000 + f"DB_PASSWORD={PASSWORD}\nPORT=1")
    token, password = json_of("audit")
    label = f"use ghp_{'x' * 36} here"
    place = {"run_id": log.id, "turn_id": "t2", "ordinal": 2}
    assert token == {**place, "kind": token["kind"], "label": label, "count": 2, "secret": 1, "category": "token"}
    assert "GitHub" in token["kind"]
    assert (password["label"], password["count"]) == ("DB_PASSWORD=" + "x" * len(PASSWORD), 1)
    assert "2 secrets in 1 session" in output_of("audit")
    assert backstory("audit", "--check").returncode == 1


def test_a_flood_of_one_kind_is_cut_in_a_terminal_and_hides_no_other_kind(home):
    log = ClaudeLog(home)
    log.prompt("show the keys")
    log.run("cat keys", " ".join(map(secrets.github_token, range(130))) + "\n" + secrets.private_key())
    shown, findings = output_of("audit"), json_of("audit")
    kind = findings[0]["kind"]
    assert shown.count(f"{kind} · 1 time") == 100 and f"… {kind}: 30 more, which --json lists" in shown
    assert "private key · 1 time" in shown and "131 secrets in 1 session" in shown
    assert len(findings) == 131


def test_what_no_transcript_shows_is_scanned_too(home):
    log = ClaudeLog(home)
    log.prompt(f"<bash-stdout>{secrets.github_token(1)}</bash-stdout>")
    log.prompt("read my settings")
    log.add("attachment", attachment={"type": "file", "content": f"a\nDB_PASSWORD={PASSWORD}\nb"})
    log.respond({"type": "thinking", "thinking": secrets.private_key()})
    assert [(found["turn_id"], found["kind"]) for found in json_of("audit")][1:] == [
        ("t1", "password"),
        ("t1", "private key"),
    ]
    assert json_of("audit")[0]["turn_id"] is None


@pytest.mark.parametrize("writer", [QwenLog, ClineLog])
def test_a_plugins_files_are_scanned_whole(home, writer):
    log = writer(home)
    log.prompt("go")
    log.respond({"type": "thinking", "thought": True, "text": TOKEN})
    log.save()
    assert ["GitHub" in finding["kind"] for finding in json_of("audit")] == [True]


def test_the_check_fails_over_a_log_that_is_cut_short(home):
    log = ClaudeLog(home)
    for number in range(500):
        log.prompt(f"nothing secret in {number}")
    log.path.write_bytes(gzip.compress(log.path.read_bytes())[:-500])
    partial = backstory("audit", "--check")
    assert (partial.returncode, b"cut short" in partial.stderr) == (1, True)


def test_a_clean_history_passes_the_check(home):
    ClaudeLog(home).prompt(f"mail {secrets.email()}")
    assert json_of("audit", "--check") == []


def test_one_secret_is_listed_once_for_all_its_sessions_and_tokens_come_first(home):
    first, second = ClaudeLog(home), ClaudeLog(home)
    first.prompt("DB_PASSWORD=password123")
    first.prompt(f"DB_PASSWORD={PASSWORD}")
    first.run("env", f"GH={TOKEN}")
    second.prompt("go on")
    second.run(f"login {TOKEN}")
    rows = {(row["run_id"], row["secret"], row["category"]) for row in json_of("audit")}
    assert rows == {(first.id, 1, "token"), (second.id, 1, "token"), (first.id, 2, "other"), (first.id, 3, "fixture")}
    drawn = output_of("audit")
    parts = ["Vendor tokens", "2 times in 2 sessions", "Passwords and", "Probably fixtures", "3 secrets in 2 sessions"]
    assert sorted(parts, key=drawn.index) == parts
    assert drawn.count("GitHub") == 1


@pytest.mark.parametrize(
    ("path", "text", "category"),
    [
        ("src/auth.py", f"key = '{TOKEN}'", "token"),
        ("tests/test_auth.py", f"key = '{TOKEN}'", "fixture"),
        ("redact_test.go", f'key := "{TOKEN}"', "fixture"),
        ("src/auth.py", "key = 'AKIA" + "IOSFODNN7EXAMPLE'", "fixture"),
        ("settings.ini", "DB_PASSWORD=S3cret!", "fixture"),
        ("settings.ini", "DB_PASSWORD=Lantern42!", "other"),
        ("README.md", f"https://me:{PASSWORD}@git.example.com/a", "fixture"),
        (".env", f"GH={TOKEN}", "token"),
        ("server.key", secrets.private_key(), "token"),
        ("server.key", "\n".join(secrets.private_key().split("\n")[2:5]), "token"),
        (".env", f"MAILER={TOKEN[4:]}", "other"),
    ],
)
def test_what_looks_made_up_is_set_apart(home, path, text, category):
    log = ClaudeLog(home, cwd="/home/dev/tests/shop")
    log.prompt("look")
    log.read(path, text)
    assert [row["category"] for row in json_of("audit")] == [category]


def test_a_secret_that_any_session_met_outside_a_test_is_no_fixture(home):
    for path in ("tests/test_auth.py", "src/auth.py"):
        log = ClaudeLog(home)
        log.prompt("look")
        log.read(path, f"key = '{TOKEN}'")
    assert [row["category"] for row in json_of("audit")] == ["token", "token"]


def test_a_label_holds_no_part_of_a_secret_that_only_a_later_line_gives_away(home):
    value = secrets.expand("{a28}7q")
    log = ClaudeLog(home)
    log.prompt(f"{value}{' ' * 45}{TOKEN}{' ' * 65}{value}")
    log.prompt(f"DB_PASSWORD={value}")
    assert json_of("audit")[0]["label"] == "ghp_" + "x" * 36


def test_secrets_are_compared_by_a_private_key_that_may_be_deleted(home):
    ClaudeLog(home).prompt(f"use {TOKEN}")
    json_of("audit")
    (key,) = home.rglob("audit.key")
    assert key.stat().st_mode & 0o077 == 0
    key.unlink()
    ClaudeLog(home).prompt(f"use {TOKEN} again")
    assert [row["secret"] for row in json_of("audit")] == [1, 1]


def test_the_check_fails_over_a_folder_that_cannot_be_read_but_not_over_the_cache(home):
    ClaudeLog(home).prompt("nothing secret")
    (home / ".cache").mkdir(exist_ok=True)
    (home / ".cache/backstory").write_text("a file in the way")
    slow = backstory("audit", "--check")
    assert (slow.returncode, b"without the cache" in slow.stderr) == (0, True)
    (home / ".config/backstory").mkdir(parents=True)
    (home / ".config/backstory/config.toml").write_text('[logs]\nfolders = ["~/unmounted"]\n')
    partial = backstory("audit", "--check")
    assert (partial.returncode, b"incomplete" in partial.stderr) == (1, True)
    assert backstory("audit").returncode == 0
