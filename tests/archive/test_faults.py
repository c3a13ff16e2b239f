"""Kills, a full disk, two runs at once, damage, and versions to come."""

import io
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import tarfile
import threading
from itertools import count

import pytest

from backstory import BackstoryError
from backstory._archive.folder import Archive
from backstory._archive.generation import verify
from backstory._archive.writer import writing
from support.archive import archive, archive_folder, delete_logs, drop_cache, generations, library, prompts_of
from support.claude import ClaudeLog
from support.command import COMMAND, backstory, json_of
from support.mutation import mutated
from support.opencode import OpenCodeLog
from support.ways_out import zstd

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="it needs fork or limits")
CHANGING_THE_DISK = {"write", "fsync", "replace", "unlink", "mkdir", "commit"}


def was_killed(work, point):
    """Do `work` in another process, which is killed just before its nth call that changes the disk."""
    if child := os.fork():
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert status in (0, -signal.SIGKILL)
        return bool(status)
    calls, status = count(), 1

    def watch(frame, event, function):
        if event == "c_call" and function.__name__ in CHANGING_THE_DISK:
            is_of_text = isinstance(getattr(function, "__self__", None), str | bytes)
            if not is_of_text and next(calls) == point:
                os.kill(os.getpid(), signal.SIGKILL)

    try:
        threading.setprofile(watch)
        sys.setprofile(watch)
        work()
        status = 0
    finally:
        os._exit(status)


def archived_prompts():
    """Return the prompts of each generation, by session."""
    found, held = library(), {}
    for copy in (copy for copy in found.copies() if copy.ref.is_archived):
        prompts = found.open(copy).presenter().outline.prompts
        held.setdefault(copy.ref.run_id, []).append(" ".join(work.prompt.text for work in prompts))
    return held


@posix_only
def test_a_kill_at_any_point_loses_nothing_and_the_next_run_completes_it(home, tmp_path):
    grown, cut, new = ClaudeLog(home), ClaudeLog(home), OpenCodeLog(home)
    for log in (grown, cut):
        log.prompt("One")
        log.prompt("Two")
    archive()
    shutil.copytree(archive_folder(), before := tmp_path / "before")
    grown.prompt("Three")
    cut.path.write_bytes(cut.path.read_bytes().splitlines(keepends=True)[0])
    new.prompt("New")
    new.save()

    for point in count():
        shutil.rmtree(archive_folder())
        shutil.copytree(before, archive_folder())
        if not was_killed(archive, point):
            break
        held = archived_prompts()
        assert held[grown.id][0].startswith("One Two") and "One Two" in held[cut.id]
        archive()
        assert archived_prompts() == {grown.id: ["One Two Three"], cut.id: ["One", "One Two"], new.id: ["New"]}
        assert list((archive_folder() / "drafts").iterdir()) == []
    assert point > 30


@posix_only
def test_a_full_disk_loses_nothing(home):
    import resource

    log = ClaudeLog(home)
    log.prompt("One")
    archive()
    log.prompt(f"Two {random.Random(1).randbytes(99_000).hex()}")

    done = backstory("archive", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000)))

    assert done.returncode == 1
    assert b"cannot write to the archive ~/" in done.stderr and b"File too large; nothing in it was lost" in done.stderr
    assert (archived_prompts(), list((archive_folder() / "drafts").iterdir())) == ({log.id: ["One"]}, [])
    assert archive().updated == 1


def test_runs_at_once_take_turns(home):
    for number in range(5):
        ClaudeLog(home).prompt(f"Task {number}")
    with writing(Archive(archive_folder()), pytest.fail):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        runs = [subprocess.Popen([*COMMAND, "archive", "--json"], **pipes) for _ in range(2)]
        assert all(b"waiting for another backstory" in run.stderr.readline() for run in runs)
        assert generations() == []

    reports = [json.loads(run.communicate()[0]) for run in runs]

    assert sorted((report["added"], report["sessions"]) for report in reports) == [(0, 5), (5, 5)]
    assert len(generations()) == 5


@pytest.fixture
def two(home):
    """Two archived sessions, and the file of the first."""
    first, second = ClaudeLog(home), ClaudeLog(home)
    first.prompt("First")
    first.say(random.Random(1).randbytes(99_000).hex())
    second.prompt("Second")
    archive()
    return first, second, next(path for path in generations() if first.id in path.name)


def flipped(data, at):
    return data[:at] + bytes([data[at] ^ 1]) + data[at:][1:]


DAMAGE = {
    "empty": lambda data: b"",
    "cut": lambda data: data[:-3],
    "in the manifest": lambda data: flipped(data, 60),
    "in a log": lambda data: flipped(data, len(data) // 2),
    "in the last checksum": lambda data: flipped(data, len(data) - 1),
}


@pytest.mark.parametrize("has_catalog", [True, False])
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_generation_is_named_while_the_others_open(home, two, damage, has_catalog):
    first, second, path = two
    path.write_bytes(DAMAGE[damage](path.read_bytes()))
    delete_logs(home)
    if not has_catalog:
        (archive_folder() / "catalog.json").unlink()
    warnings = []

    assert [session.run_id for session in library(warnings.append).list()] == [second.id]
    assert len(warnings) == 1 and warnings[0].startswith(f"{path} in the archive is damaged: ")
    report = library().doctor_report().value
    assert (report.archive.sessions, report.archive.unreadable) == (1, 1)
    assert [path.name in line for line in report.unreadable] == [True]
    archive(warnings.append)
    assert path.exists()
    library(warnings.append).archivist.forget(first.id, pytest.fail)
    assert [second.id in path.name for path in generations()] == [True]


def test_a_damaged_generation_is_copied_again_while_its_log_is_there(home, two):
    first, _, path = two
    status = path.stat()
    path.write_bytes(DAMAGE["in a log"](path.read_bytes()))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))  # as when a disk decays

    assert json_of("doctor")["archive"]["unreadable"] == 1
    assert json_of("archive", "--verify")["added"] == 1
    delete_logs(home)
    assert (len(generations()), prompts_of(first.id)) == (2, ["First"])


def test_no_flipped_bit_changes_what_a_generation_says(home):
    ClaudeLog(home).prompt("One")
    archive()
    (path,) = generations()
    data, manifest, noticed = path.read_bytes(), verify(path), 0
    for at in range(len(data)):
        path.write_bytes(flipped(data, at))
        try:
            assert verify(path) == manifest
        except BackstoryError:
            noticed += 1
    assert noticed > 0.95 * len(data)


def rewrite_manifest(path, change):
    with tarfile.open(fileobj=io.BytesIO(zstd.decompress(path.read_bytes()))) as tar:
        members = [(member, tar.extractfile(member).read()) for member in tar]
    members[0] = members[0][0], change(members[0][1])
    with zstd.open(path, "w") as stream, tarfile.open(fileobj=stream, mode="w") as tar:
        for member, data in members:
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))


@pytest.mark.parametrize("start", [b"../", b"/"])
def test_a_name_that_leads_out_is_refused(home, two, start):
    first, _, path = two
    rewrite_manifest(path, lambda manifest: manifest.replace(b'"path": "', b'"path": "' + start))
    delete_logs(home)
    with pytest.raises(BackstoryError, match="a file's name leads out of its folder"):
        library().archivist.restore(first.id)


def test_a_mutated_manifest_or_catalog_costs_no_other_session(home, two):
    _, second, path = two
    delete_logs(home)
    catalog = archive_folder() / "catalog.json"
    sound = {file: file.read_bytes() for file in (path, catalog)}
    for seed in range(20):
        chance, warnings = random.Random(seed), []
        for file, data in sound.items():
            file.write_bytes(data)
        rewrite_manifest(path, lambda manifest, chance=chance: mutated(manifest, chance, 0.1).encode())
        catalog.write_text(mutated(sound[catalog], chance, 0.1))

        listed = [session.run_id for session in library(warnings.append).list()]
        assert second.id in listed and (len(listed) == 2 or warnings)
        assert archive(warnings.append).sessions >= 1
        assert [warning for warning in warnings if "unexpected" in warning] == []


@pytest.mark.parametrize("name", ["archive.json", "catalog.json"])
def test_junk_in_place_of_a_side_file_costs_nothing(home, two, name):
    delete_logs(home)
    (archive_folder() / name).write_text("[" * 100_000)
    assert (len(library().list()), archive().sessions) == (2, 2)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_generation_whose_name_is_not_utf_8_is_kept(home, two):
    delete_logs(home)
    two[2].rename(two[2].with_name(os.fsdecode(b"caf\xe9.tar.zst")))
    assert (archive().sessions, len(library().list())) == (2, 2)


@posix_only
@pytest.mark.parametrize("name", ["", "sessions"])
def test_an_archive_on_a_disk_that_is_away_is_named(home, two, name):
    shutil.rmtree(folder := archive_folder() / name)
    folder.symlink_to(home / "unplugged")
    warnings = []

    assert len(library(warnings.append).list()) == 2
    assert warnings == [f"cannot read the archive: {folder} is not a folder, or a link to one"]
    with pytest.raises(BackstoryError, match=f"{folder.name}: File exists"):
        archive()


def test_a_damaged_lock_is_named(two):
    (archive_folder() / "lock").write_text("junk" * 99)
    with pytest.raises(BackstoryError, match="lock: file is not a database"):
        archive()


def test_a_generation_of_a_later_version_is_refused_and_left_alone(home, two):
    _, second, path = two
    rewrite_manifest(path, lambda _: b'{"version": 2}')
    archive([].append)
    delete_logs(home)
    warnings = []

    assert second.id in [session.run_id for session in library(warnings.append).list()]
    assert warnings == [f"{path} is in version 2 of the archive's format; upgrade backstory"]


def test_an_archive_of_a_later_version_is_refused_and_left_alone(home, two):
    (archive_folder() / "archive.json").write_text('{"version": 2}')
    two[0].prompt("More")
    drop_cache()
    before = generations()

    listed = backstory("list", "--json")
    refused = [backstory("archive", *more) for more in ([], ["forget", two[0].id], ["restore", two[0].id])]

    assert (listed.returncode, len(json.loads(listed.stdout))) == (0, 2)
    assert all(b"upgrade backstory" in done.stderr for done in (listed, *refused))
    assert ([done.returncode for done in refused], generations()) == ([1, 1, 1], before)
