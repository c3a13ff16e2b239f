"""Find the git program, run it offline, and put its complaints into one line."""

import os
import re
import shutil
import subprocess
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from backstory._errors import BackstoryError

LOWEST_VERSION = "2.25"

_OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "", "GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C"}
_MISSING = re.compile(
    "(?i)unable to read|cannot read blob|could not read|bad (object|tree|file)|failed to unpack tree|not a tree object"
)
_SAFE_DIRECTORY = re.compile(r"git config --global --add safe\.directory .*")


class GitError(BackstoryError):
    """Git refused a command, and the message says why."""


class MissingObject(GitError):
    """The repository lacks a commit, a tree or a file's content."""


def git_program() -> str:
    """Return the full path of the git on PATH.

    Windows would seek a bare name in the current folder first, and so does `shutil.which` there. That folder is a
    repository, which may hold anyone's `git.exe`.
    """
    return _git_in(tuple(os.get_exec_path()))


@cache
def _git_in(folders: tuple[str, ...]) -> str:
    name = "git.exe" if os.name == "nt" else "git"
    for folder in map(Path, folders):
        if folder.is_absolute() and shutil.which(str(folder / name)):
            return str(folder / name)
    raise BackstoryError("this needs the git program; install it, or add it to PATH")


def run_git(
    arguments: list[str], folder: Path, variables: Mapping[str, str], feed: bytes = b"", may_fail: bool = False
) -> bytes:
    """Return what git prints, or nothing if it fails and `may_fail`. Of git's own variables it sees only these."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    environment = {**inherited, **variables, **_OFFLINE}
    done = subprocess.run([git_program(), *arguments], cwd=folder, env=environment, input=feed, capture_output=True)
    if done.returncode and not may_fail:
        raise _error(done.stderr.decode(errors="replace"))
    return b"" if done.returncode else done.stdout


def _error(complaint: str) -> GitError:
    lines = complaint.strip().splitlines() or ["it gave no reason"]
    cause = next((line for line in lines if line.startswith("fatal: ")), lines[0]).removeprefix("fatal: ")
    if remedy := _SAFE_DIRECTORY.search(complaint):
        return GitError(f"git failed: {cause}; if you trust its owner, run `{remedy[0].strip()}`")
    return (MissingObject if _MISSING.search(complaint) else GitError)(f"git failed: {cause}")
