"""What all commands share: the help, the encoding of their output, and how they end."""

import os
import re
import shutil
import signal
import subprocess

import pytest

from backstory._cli import backstory as command_line
from support.claude import ClaudeLog
from support.command import COMMAND, output_of
from support.repository import Repo
from support.server import Server

posix_only = pytest.mark.skipif(os.name != "posix", reason="it needs POSIX signals or terminals")


def test_help_lists_each_command_once_under_its_job():
    printed = output_of("--help").partition("Options:")[2]

    assert re.findall(r"^  (\w+) +[A-Z]", printed, re.MULTILINE) == command_line.list_commands(None)
    assert re.search(r"\nGuard secrets:\n  audit +Report the secrets that your agents have seen\.\n", printed)


def test_redirected_output_is_utf_8_whatever_the_code_page(home, monkeypatch):
    ClaudeLog(home).prompt("Translate 日本語 ✓")
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")

    assert "Translate 日本語 ✓" in output_of("list")


@posix_only
def test_a_terminal_keeps_its_own_encoding(home, monkeypatch):
    ClaudeLog(home).prompt("Café 日本語")
    monkeypatch.setenv("PYTHONIOENCODING", "latin-1")
    screen, terminal = os.openpty()

    with os.fdopen(screen, "rb", buffering=0) as shown, os.fdopen(terminal, "wb") as output:
        subprocess.run([*COMMAND, "show", next(home.rglob("*.jsonl"))], stdout=output, check=True)
        assert "Café ???".encode("latin-1") in shown.read(4096)


@posix_only
@pytest.mark.parametrize("module", ["click", "rich"])
def test_ctrl_c_while_a_module_loads_is_silent(tmp_path, monkeypatch, module):
    (tmp_path / f"{module}.py").write_text("import signal; signal.raise_signal(signal.SIGINT)")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))

    done = subprocess.run([*COMMAND, "doctor"], capture_output=True, preexec_fn=as_in_a_terminal)

    assert done.returncode in (-signal.SIGINT, 130)
    assert (done.stdout, done.stderr) == (b"", b"")


def as_in_a_terminal():
    """Heed the signals that this test run may have been told to ignore."""
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)


@pytest.fixture
def temporary(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("temporary")
    monkeypatch.setenv("TMPDIR", str(folder))
    return folder


@pytest.fixture
def interrupted_review(home, tmp_path, monkeypatch, temporary):
    """Return a function that runs a review, which gets a signal once it has copied the changed files."""
    repo = Repo(home)
    repo.put("notes.txt", "Not for others\n")
    script = f'#!/bin/sh\n[ "$1" = write-tree ] && ls "$TMPDIR" > "{home}/seen" && kill -s $SIGNAL $PPID\n'
    (tmp_path / "git").write_text(f'{script}exec {shutil.which("git")} "$@"\n')
    (tmp_path / "git").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)

    def run(name, *wrapper):
        monkeypatch.setenv("SIGNAL", name)
        command = [*wrapper, *COMMAND, "review", "--uncommitted"]
        done = subprocess.run(command, cwd=repo.path, input=b"", capture_output=True, preexec_fn=as_in_a_terminal)
        assert (home / "seen").read_text().startswith("backstory-")
        return done

    return run


@posix_only
@pytest.mark.parametrize(("name", "status"), [("INT", 130), ("TERM", 143), ("HUP", 129)])
def test_a_signal_leaves_no_temporary_file(interrupted_review, temporary, name, status):
    done = interrupted_review(name)

    assert (done.returncode, done.stderr, list(temporary.iterdir())) == (status, b"", [])


@posix_only
def test_nohup_is_respected(interrupted_review):
    assert b"notes.txt" in interrupted_review("HUP", "nohup").stdout


@posix_only
@pytest.mark.skipif(os.name == "posix" and signal.getsignal(signal.SIGHUP) == signal.SIG_IGN, reason="under nohup")
@pytest.mark.parametrize("command", [["review", "--open"], ["demo"]])
def test_a_viewer_whose_terminal_closes_leaves_no_temporary_file(home, temporary, command):
    server = Server(*command, "--port", "0", cwd=Repo(home).path)
    server.get("/fragments/review")
    assert list(temporary.iterdir())

    server.stop(signal.SIGHUP)

    assert list(temporary.iterdir()) == []
