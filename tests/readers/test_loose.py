"""Checks what is found, and what is reported, in a folder that the user names."""

import gzip
import shutil
import zlib

import pytest

from backstory._graph.model import Problems
from backstory._readers.loose import sessions_in_folder
from backstory._readers.probe import first_record
from backstory._readers.tail import Tail
from support.archive import library
from support.claude import ClaudeLog
from support.command import transcript_of
from support.pi import PiLog
from support.reading import discovered, run_of
from support.story import LOG_WRITERS, Story
from support.writer import put


def found_in(folder):
    warnings = []
    return list(dict.fromkeys(found.run_id for found in sessions_in_folder(folder, warnings.append))), warnings


def compress(path):
    packed = path.with_name(f"{path.name}.gz")
    packed.write_bytes(gzip.compress(path.read_bytes()))
    path.unlink()
    return packed


@pytest.fixture
def log(home):
    log = ClaudeLog(home)
    log.prompt("Go")
    return log


@pytest.mark.parametrize("name", ["claude", "codex", "copilot", "pi", "qwen"])
def test_a_gzipped_home_reads_as_the_plain_one(home, name):
    plain = transcript_of(LOG_WRITERS[name](home, Story()))["session"]
    for path in list(home.rglob("*.jsonl")):
        compress(path)
    (found,) = set(sessions_in_folder(home, pytest.fail))
    packed = transcript_of(found.path)["session"]
    assert (packed["run_id"], packed["prompts"]) == (plain["run_id"], plain["prompts"])
    assert run_of(found.path).id == found.run_id


@pytest.mark.parametrize("name", ["claude", "codex", "qwen"])
def test_a_compressed_copy_beside_its_original_counts_once(home, name):
    path = LOG_WRITERS[name](home, Story())
    before = transcript_of(path)
    for each in list(home.rglob("*.jsonl")):
        each.with_name(f"{each.name}.gz").write_bytes(gzip.compress(each.read_bytes()))
    assert ([found.path for found in discovered(home)], transcript_of(path)) == ([path], before)


@pytest.mark.parametrize("prompts", [20, 3000])
def test_a_gzip_file_that_is_cut_short_shows_every_whole_line_and_a_list_warns(log, prompts):
    for number in range(prompts):
        log.prompt(f"Prompt {number}")
    packed = compress(log.path)
    packed.write_bytes(start := packed.read_bytes()[:-100])
    whole_lines = zlib.decompressobj(wbits=31).decompress(start).count(b"\n")

    run = run_of(packed)
    assert 0 < len(run.root.turns) == whole_lines < prompts
    assert "damaged or cut short" in run.problems.notes[0]

    for _cache in "cold", "warm":
        warnings = []
        assert [session.prompts_total for session in library(warnings.append).list()] == [whole_lines]
        assert ["damaged or cut short" in warning and str(packed) in warning for warning in warnings] == [True]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.jsonl.gz", b"\x1f\x8b not gzip", "damaged"),
        ("a.jsonl", '{"type": "user"}\n'.encode("utf-16"), "not the log of an agent"),
        ("a.JSONL.bak", b'{"kind": "new"}\n', "not the log of an agent"),
        ("tax.jsonl", b'{"format": "backstory-pack", "version": 1}\n', "not the log of an agent"),
        ("tax.pack.gz", b"any", "unpack it"),
        ("logs.tar.gz", b"any", "unpack it"),
        ("opencode.db", b"SQLite format 3\0 and no more", "cannot read the database"),
        ("store.db", b"no database", "not the log of an agent"),
    ],
)
def test_what_cannot_be_read_is_named_with_the_cause(home, log, name, content, cause):
    (home / name).write_bytes(content)
    ids, (warning,) = found_in(home)
    assert ids == [log.id]
    assert name in warning
    assert cause in warning


def test_an_agents_other_files_are_passed_over(home, log):
    for name in (".claude/history.jsonl", ".claude/telemetry/events.jsonl", "history.jsonl", "settings.json", "a.txt"):
        put(home / name, '{"display": "Go"}\n')
    put(home / "empty.jsonl", "")
    assert found_in(home) == ([log.id], [])


def test_bad_links_stop_nothing(home, log):
    (log.path.parent.parent / "self").symlink_to("self")
    (home / ".claude/up").symlink_to("..")
    for one, other in ("ab", "ba"):
        (home / one).mkdir()
        (home / one / "next").symlink_to(f"../{other}")
    (home / "gone.jsonl").symlink_to("nowhere")
    ids, warnings = found_in(home)
    assert ids == [found.run_id for found in discovered(home, warn=lambda _: None)] == [log.id]
    assert sorted({warning.split(str(home))[1].split()[0] for warning in warnings}) == [
        "/.claude/projects/self:",
        "/gone.jsonl",
    ]


def test_a_log_beside_an_agents_folders_is_found(home, tmp_path):
    LOG_WRITERS["gemini"](home, Story())
    stray = LOG_WRITERS["gemini"](tmp_path, Story())
    shutil.copy(stray, home / ".gemini/tmp/kept.jsonl")
    ids, warnings = found_in(home)
    assert (len(ids), ids[1], warnings) == (2, first_record(stray)["sessionId"], [])


def test_a_subagent_in_a_folder_of_its_own_is_no_session(home):
    parent, child = PiLog(home), PiLog(home)
    put(parent.path.with_suffix("") / "a1/run-0/session.jsonl", child.path.read_text())
    child.path.unlink()
    assert found_in(home) == ([parent.id], [])


def test_a_log_that_is_truncated_while_it_is_read(tmp_path):
    path, problems = put(tmp_path / "a.jsonl", '{"a": 1}\n' * 50_000), Problems()
    tail = Tail(path, dict, lambda *_: path.stat().st_size and path.write_text(""), problems)
    tail.advance()
    assert problems.notes == ["a.jsonl was cut short while it was being read, so a part may be missing"]
    assert tail.is_behind()
    assert tail.was_replaced()
