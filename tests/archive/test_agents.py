"""A session answers from the archive as it did from its logs, whichever agent wrote it."""

import os
import sqlite3
import tempfile
from contextlib import closing

import pytest

from backstory import BackstoryError
from backstory._archive.generation import unpack
from backstory._transcript.options import LIFTED_LIMITS
from support import secrets
from support.archive import archive, delete_logs, drop_cache, generations, library, logs_in, prompts_of
from support.claude import ClaudeLog
from support.codex import CodexLog
from support.cursor import CursorEditor, CursorTranscript
from support.opencode import OpenCode2Log, OpenCodeLog
from support.story import LOG_WRITERS, Story
from support.ways_out import zstd
from support.writer import put

DISCOVERED = sorted(LOG_WRITERS.keys() - {"opencode-export"})
IN_A_SHARED_DATABASE = ["cursor-editor", "opencode", "opencode-2"]


def answers():
    """Return all that the library says of every session, without cuts."""
    found = library()
    sessions = found.list(cost=True)
    presenters = [found.open(session.run_id).presenter(LIFTED_LIMITS) for session in sessions]
    steps = [each.timeline(work.ordinal).value for each in presenters for work in each.outline.works]
    transcripts = [found.read(session.run_id, cost=True) for session in sessions]
    warnings = [each.warnings() for each in presenters]
    assert sessions and steps
    return sessions, transcripts, steps, warnings, found.search("failed", deep=True), found.audit()


def assert_same_from_the_archive(home):
    before = answers()
    assert archive().failed == 0
    assert answers() == before
    delete_logs(home)
    assert answers() == before
    return before


@pytest.mark.parametrize("log_format", DISCOVERED)
def test_every_agents_session_answers_as_before(home, log_format, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    token = secrets.github_token()
    LOG_WRITERS[log_format](
        home, Story(content=f"RATE = 19\n{'# filler' * 500}\nTOKEN = '{token}'\n", task="Look " * 99)
    )

    *_, findings = assert_same_from_the_archive(home)

    assert findings
    assert all(row.is_archived for row in library().listing().value.rows)
    assert list(tmp_path.iterdir()) == []  # nothing unmasked is left about


@pytest.mark.parametrize("log_format", sorted(set(DISCOVERED) - set(IN_A_SHARED_DATABASE)))
def test_a_restored_session_is_live_again(home, log_format):
    LOG_WRITERS[log_format](home, Story())
    logs, (session,) = logs_in(home), library().list()
    archive()
    delete_logs(home)

    restored = library().archivist.restore(session.run_id).value

    exact = {path: data for path, data in logs.items() if path.name not in ("store.db", "session_index.jsonl")}
    assert {path: logs_in(home).get(path) for path in exact} == exact
    assert restored.left_out == (["session_index.jsonl"] if log_format.startswith("codex") else [])
    (ref,) = {copy.ref.run_id for copy in library().copies() if copy.log_path}
    assert ref == session.run_id
    assert library().list()[0].tokens == session.tokens
    assert not library().listing().value.rows[0].is_archived


@pytest.mark.parametrize("log_format", IN_A_SHARED_DATABASE)
def test_nothing_is_restored_into_a_database(home, log_format):
    LOG_WRITERS[log_format](home, Story())
    archive()
    delete_logs(home)
    with pytest.raises(BackstoryError, match="database, to which backstory never writes, so nothing was restored"):
        library().archivist.restore(library().list()[0].run_id)
    assert logs_in(home) == {}


@pytest.mark.parametrize("writer", [OpenCodeLog, OpenCode2Log, CursorEditor])
def test_a_database_gives_only_the_sessions_own_rows(home, writer, tmp_path):
    for words in ("About the okapi", "About the zebra"):
        log = writer(home)
        log.prompt(words)
        log.spawn(f"{words}, in depth").say("Done.")
        path = log.save()
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.executescript("CREATE TABLE logins (value); INSERT INTO logins VALUES ('hippopotamus')")
    archive()

    held = [zstd.decompress(generation.read_bytes()) for generation in generations()]
    assert sorted((b"okapi, in depth" in data, b"zebra" in data) for data in held) == [(False, True), (True, False)]
    assert not any(b"hippopotamus" in data or b"logins" in data or b"credential" in data for data in held)
    with closing(sqlite3.connect(tmp_path / unpack(generations()[0], tmp_path).log)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_a_row_keeps_its_bytes_and_its_type(home, tmp_path):
    log = CursorEditor(home)
    bubble = f"bubbleId:{log.id}:{log.prompt('Go')}"
    ask = "SELECT key, typeof(value), hex(value) FROM cursorDiskKV ORDER BY key"
    with closing(sqlite3.connect(log.save())) as connection, connection:
        connection.execute("INSERT INTO cursorDiskKV VALUES (?, CAST(x'61ff00' AS TEXT))", [f"{bubble}-broken"])
        connection.execute("INSERT INTO cursorDiskKV VALUES (?, x'61')", [f"{bubble}-blob"])
        rows = connection.execute(ask).fetchall()
    archive()
    with closing(sqlite3.connect(tmp_path / unpack(generations()[0], tmp_path).log)) as connection:
        assert connection.execute(ask).fetchall() == rows


def test_cursors_contents_and_transcript_go_with_the_editors_rows(home):
    log = CursorEditor(home)
    log.prompt("Raise the rate")
    log.rows |= {"composer.content.a": "RATE = 19\n", "composer.content.b": "RATE = 21\nFEE = 2\n"}
    result = {"beforeContentId": "composer.content.a", "afterContentId": "composer.content.b"}
    log.call("edit_file_v2", {"relativeWorkspacePath": "cart.py"}, result)
    log.save()
    transcript = CursorTranscript(home, id=log.id)
    transcript.prompt("Raise the rate")
    transcript.subagent().say("Only the transcript has this.")

    _, _, steps, *_ = assert_same_from_the_archive(home)

    assert "+FEE = 2" in repr(steps) and "Only the transcript has this." in repr(steps)
    assert archive().sessions == 1


def test_saved_outputs_and_what_only_the_records_hold(home):
    log, in_output, in_thought = ClaudeLog(home), secrets.github_token(), secrets.private_key()
    log.prompt("Run it")
    log.respond({"type": "thinking", "thinking": in_thought})
    saved = put(log.path.with_suffix("") / "tool-results/big.txt", f"all of it {in_output}")
    log.run("make", f"<persisted-output>\nFull output saved to: {saved}\n\nPreview")
    other = OpenCodeLog(home)
    other.prompt("Run it too")
    saved = put(other.folder / "tool-output/tool_1", "the whole of the other")
    put(other.folder / "tool-output/tool_2", "of another session")
    other.call("bash", {"command": "make"}, "Preview", outputPath=str(saved))
    other.save()

    *_, findings = assert_same_from_the_archive(home)

    assert len(findings) == 2
    assert [len(library().search(words, deep=True)) for words in ('"all of it"', '"whole of the other"')] == [1, 1]
    assert not any(b"of another session" in zstd.decompress(path.read_bytes()) for path in generations())


def test_a_link_among_saved_outputs_is_not_followed(home):
    log = ClaudeLog(home)
    log.prompt("Run it")
    (folder := log.path.with_suffix("") / "tool-results").mkdir(parents=True)
    (folder / "big.txt").symlink_to(put(home / "diary.txt", "okapi"))
    archive()
    assert b"okapi" not in zstd.decompress(generations()[0].read_bytes())


def test_a_log_without_times_keeps_its_files(home):
    log = CursorTranscript(home)
    log.add("user", {"type": "text", "text": "<user_query>\nWhen was this?\n</user_query>"})
    os.utime(log.path, (0, 1_500_000_000.25))

    ((session,), *_) = assert_same_from_the_archive(home)
    library().archivist.restore(log.id)

    assert session.ended_at.year == 2017
    assert log.path.stat().st_mtime == 1_500_000_000.25


def test_a_codex_fork_is_told_from_its_parent_without_a_second_copy_of_that(home):
    parent = CodexLog(home)
    parent.prompt("About the okapi", turn="first")
    parent.say("Done.")
    fork = parent.fork()
    for line in parent.path.read_bytes().splitlines(keepends=True)[1:]:
        fork.raw(line)
    fork.prompt("Go on from there", turn="second")
    parent.prompt("About the zebra")

    assert_same_from_the_archive(home)

    assert prompts_of(fork.id) == ["Go on from there"]
    assert sum(b"zebra" in zstd.decompress(path.read_bytes()) for path in generations()) == 1


def test_a_log_and_its_copy_are_read_once(home):
    ClaudeLog(home).prompt("Go")
    archive()
    drop_cache()
    (before,) = library().list()
    generations()[0].write_bytes(b"which nothing opens")
    for path in logs_in(home):
        path.unlink()
    assert library().list() == [before]
