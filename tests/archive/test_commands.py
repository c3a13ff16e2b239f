import os
import shutil
import stat
import sys
import time

import pytest

from backstory._archive.folder import Archive
from backstory._archive.writer import writing
from backstory._config import config_path
from support.archive import archive, archive_folder, delete_logs, drop_cache, generations, library, logs_in
from support.claude import ClaudeLog
from support.codex import CodexLog
from support.command import backstory, json_of, output_of
from support.repository import Repo, code
from support.server import Server
from support.writer import put


@pytest.fixture
def log(home):
    log = ClaudeLog(home)
    log.prompt("Feed the okapi")
    log.spawn("Find hay").say("Found.")
    return log


def age(log, days):
    for path in logs_in(log.home):
        if log.id in str(path):
            os.utime(path, (0, time.time() - days * 86400))


def eventually(holds):
    deadline = time.monotonic() + 60
    while not holds() and time.monotonic() < deadline:
        time.sleep(0.1)
    return holds()


def test_it_is_off_until_asked_for(log):
    output_of("list")
    output_of("doctor")
    assert not archive_folder().parent.exists()


def test_it_takes_filters_and_says_what_it_holds(home, log):
    CodexLog(home).prompt("Another")

    assert output_of("archive", "--agent", "codex").startswith("Archived 1 new session.\n~/")
    log.prompt("More")
    assert json_of("archive", "--project", "nowhere")["sessions"] == 1
    report = json_of("archive")

    assert (report["added"], report["sessions"]) == (1, 2)
    assert report["bytes"] == sum(path.stat().st_size for path in generations())
    assert report["log_bytes"] == sum(map(len, logs_in(home).values()))
    assert output_of("archive").startswith("Nothing is new.\n")


@pytest.mark.skipif(sys.platform == "win32", reason="it has no modes")
def test_it_is_private(log):
    archive()
    assert [stat.S_IMODE(path.stat().st_mode) for path in (archive_folder(), *generations())] == [0o700, 0o600]


def test_a_session_is_marked_once_its_log_is_gone_but_not_in_json_or_an_export(home, log, tmp_path):
    drawn, data = [["list"], ["search", "okapi"], ["show", log.id]], [["list"], ["show", log.id]]
    before = [json_of(*command) for command in data]
    archive()
    assert not any("archived" in output_of(*command) for command in drawn)
    delete_logs(home)

    assert all("archived" in output_of(*command) for command in drawn)
    assert [json_of(*command) for command in data] == before
    output_of("show", log.id, "-o", tmp_path / "page.html")
    assert "archive restore" not in (tmp_path / "page.html").read_text("utf-8")


def test_blame_needs_no_logs(home):
    repo = Repo(home)
    log = repo.session("Add the tax")
    repo.write(log, "tax.py", code("tax"))
    repo.commit("Tax", by=log)
    before = library().blame(repo.path / "tax.py")
    archive()
    shutil.rmtree(home / ".claude")
    drop_cache()
    assert library().blame(repo.path / "tax.py") == before
    assert before.lines[0].session == log.id


def test_doctor_counts_what_will_soon_be_deleted(home, log):
    young, kept_for_ever = ClaudeLog(home), CodexLog(home)
    for each, days in ((log, 24), (young, 22), (kept_for_ever, 99)):
        each.prompt("Go")
        age(each, days)

    assert "Claude Code will delete 1 session within 7 days. `backstory archive`" in output_of("doctor")
    archive()
    report = output_of("doctor")
    assert "will delete" not in report and "(3 sessions in " in report


def test_the_viewer_warns_and_then_follows_a_session_into_the_archive_and_out(home, log):
    age(log, 29)
    server = Server("serve", "--port", "0", "--no-open")
    try:
        assert b"Claude Code will delete 1 session" in server.get("/fragments/rail")
        before = server.json(f"/api/sessions/{log.id}")
        archive()
        assert b"will delete" not in server.get("/fragments/rail")
        shutil.rmtree(home / ".claude")

        assert server.json(f"/api/sessions/{log.id}") == before
        assert b"archived" in server.get("/fragments/rail")
        with server.open("/fragments/card", {"id": log.id}) as card:
            assert f"backstory archive restore {log.id}" in card.read().decode()

        library().archivist.restore(log.id)
        log.prompt("Resumed")
        assert eventually(lambda: b"Resumed" in server.get("/fragments/rail?q=resumed"))
        assert server.json(f"/api/sessions/{log.id}")["session"]["prompts_total"] == 2
    finally:
        server.stop()


def test_restore_overwrites_nothing(home, log):
    files = logs_in(home)
    archive()
    delete_logs(home)
    log.path.write_text("the agent's own")

    done = backstory("archive", "restore", log.id[:8])

    assert done.returncode == 1 and b"differs from the archived file, and was left as it is" in done.stderr
    assert logs_in(home) == files | {log.path: b"the agent's own"}


def test_a_restored_log_is_not_due_for_deletion(home, log):
    age(log, 99)
    archive()
    delete_logs(home)
    assert f"claude --resume {log.id}" in output_of("archive", "restore", log.id)
    assert time.time() - log.path.stat().st_mtime < 3600


def test_restore_follows_the_agents_folder(home, log, tmp_path, monkeypatch):
    files = {path.relative_to(home / ".claude"): data for path, data in logs_in(home).items()}
    archive()
    delete_logs(home)
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path))
    library().archivist.restore(log.id)
    assert (logs_in(home), logs_in(tmp_path)) == ({}, {tmp_path / path: data for path, data in files.items()})


def test_a_log_from_a_configured_folder_is_archived_but_never_written_back_there(home):
    log = ClaudeLog(home, path=home / "old/a.jsonl")
    log.prompt("Go")
    put(config_path(), '[logs]\nfolders = ["~/old"]')
    assert archive().added == 1
    log.path.unlink()

    done = backstory("archive", "restore", log.id)

    assert done.returncode == 1 and b"lay in none of the folders that Claude Code has" in done.stderr
    assert (logs_in(home), len(library().list())) == ({}, 1)


def test_forget_is_for_good(home, log):
    other = ClaudeLog(home)
    other.prompt("Another")
    archive()
    log.path.write_bytes(log.path.read_bytes()[:-1].replace(b"Feed", b"Wash"))
    archive()
    assert library().search("okapi")

    assert "It is still listed, since its agent has it in ~/" in output_of("archive", "forget", log.id[:8])

    assert not any(b"okapi" in path.read_bytes() for path in home.rglob("cache-*"))
    log.prompt("More")
    assert (archive().sessions, len(generations())) == (1, 1)
    delete_logs(home)
    assert [session.run_id for session in library().list()] == [other.id]


def test_forget_takes_no_guess(home):
    ClaudeLog(home, id="aa000000-0000-0000-0000-000000000000").prompt("Go")
    ClaudeLog(home, id="ab000000-0000-0000-0000-000000000000")
    archive()
    refusals = [backstory("archive", "forget", id) for id in ("a", "", "b", "aa")]
    assert [done.returncode for done in refusals] == [1, 1, 1, 1] and b"too little" in refusals[3].stderr
    assert b"2 sessions" in refusals[0].stderr and len(generations()) == 2


def test_with_auto_the_viewer_archives_while_it_runs(log):
    put(config_path(), "[archive]\nauto = true")
    server = Server()
    try:
        assert eventually(generations)
    finally:
        server.stop()


def test_with_auto_a_command_archives_without_waiting_for_it(home, log):
    put(config_path(), "[archive]\nauto = true")
    with writing(Archive(archive_folder()), pytest.fail):
        assert len(json_of("list")) == 1  # although nobody could archive now

    output_of("list")

    assert eventually(lambda: log.id in (archive_folder() / "catalog.json").read_text())
    assert len(generations()) == 1
