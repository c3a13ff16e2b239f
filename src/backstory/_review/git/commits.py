"""Read commits with their changes. Work in progress is one more commit, which has no id."""

import os
import stat
import time
from collections.abc import Iterable

from msgspec import Struct

from backstory._errors import BackstoryError
from backstory._review.git.changes import Change, changes_between
from backstory._review.git.repository import LARGEST_TEXT, Repository, ScratchRepo, text_of_blob

UNCOMMITTED = ""
MOST_COMMITS = 2000  # that one question looks into

_FIELDS = ("%H", "%T", "%P", "%at", "%ct", "%s", "%b", "%B")


class Commit(Struct, eq=False):
    oid: str
    tree: str
    parents: list[str]
    authored: float  # survives a rebase, an amend and a cherry-pick
    committed: float
    subject: str
    body: str
    message: str
    against: list[list[Change]] = []  # each parent, or the empty tree
    parent_committed: float = 0

    @property
    def changes(self) -> list[Change]:
        return self.against[0] if self.against else []


def list_commits(scratch: ScratchRepo, revisions: Iterable[str], *options: str) -> list[Commit]:
    if not (revisions := list(revisions)):
        return []
    form = "%x00".join(["", *_FIELDS, ""])
    output = scratch.read("rev-list", f"--format={form}", *options, "--stdin", feed=revisions)
    fields = text_of_blob(output).split("\0")
    records = (fields[start : start + len(_FIELDS)] for start in range(1, len(fields), len(_FIELDS) + 1))
    return [
        Commit(oid, tree, parents.split(), _seconds(authored), _seconds(committed), subject, body.strip(), message)
        for oid, tree, parents, authored, committed, subject, body, message in records
    ]


def commits_named(scratch: ScratchRepo, oids: Iterable[str]) -> dict[str, Commit]:
    return {commit.oid: commit for commit in list_commits(scratch, oids, "--no-walk")}


def tree_of(scratch: ScratchRepo, base: str) -> str:
    """Return the tree of a range's base, which is a commit or the empty tree."""
    return base if base == scratch.empty_tree else commits_named(scratch, [base])[base].tree


def add_changes(scratch: ScratchRepo, commits: list[Commit], pathspecs: Iterable[str] = ()) -> None:
    known = {commit.oid: commit for commit in commits}
    known |= commits_named(scratch, {parent for commit in commits for parent in commit.parents} - known.keys())
    pairs = {
        commit: [(known[parent].tree, commit.tree) for parent in commit.parents] or [(scratch.empty_tree, commit.tree)]
        for commit in commits
    }
    changes = changes_between(scratch, (pair for each in pairs.values() for pair in each), pathspecs=pathspecs)
    for commit in commits:
        commit.against = [changes[pair] for pair in pairs[commit]]
        if commit.oid == UNCOMMITTED:  # a checkout may differ in line endings and modes without being changed
            commit.against = [[change for change in commit.changes if change.alters_content]]
        commit.parent_committed = known[commit.parents[0]].committed if commit.parents else 0


def work_in_progress(repository: Repository, scratch: ScratchRepo, only: str | None = None) -> tuple[Commit, list[str]]:
    """Return the files as a commit, and those too large for it. `only` names the one untracked file to take."""
    if not repository.has_files:
        raise BackstoryError("this repository has no work tree here; run this among its files")
    head, folder = repository.commit("HEAD"), repository.folder
    paths = _changed_paths(repository, head or scratch.empty_tree)
    paths += [only] if only else repository.ask("ls-files", "-z", "--others", "--exclude-standard").split("\0")
    sizes = {path: _size(repository, path) for path in paths if path and not path.endswith("/")}
    scratch.read("read-tree", head or scratch.empty_tree)
    gone = [path for path, size in sizes.items() if size is None]
    present = [path for path, size in sizes.items() if size is not None and size <= LARGEST_TEXT]
    scratch.write("update-index", "--force-remove", "-z", "--stdin", files=folder, feed=_names(gone))
    adding = [*_checkout_settings(repository), "update-index", "--add", "--replace", "--remove", "-z", "--stdin"]
    scratch.write(*adding, files=folder, feed=_names(present))
    too_large = [path for path, size in sizes.items() if size and size > LARGEST_TEXT]
    return index_as_commit(scratch, [head] if head else []), too_large


def index_as_commit(scratch: ScratchRepo, parents: list[str]) -> Commit:
    """Return the files that the scratch repository's index holds, as if they were committed now."""
    tree, now = scratch.write("write-tree", "--missing-ok"), time.time()
    return Commit(UNCOMMITTED, tree, parents, now, now, "", "", "")


def unchanged_since(scratch: ScratchRepo, oid: str) -> Commit:
    """Return work in progress that has changed nothing since a commit."""
    parent, now = commits_named(scratch, [oid])[oid], time.time()
    return Commit(UNCOMMITTED, parent.tree, [oid], now, now, "", "", "", [[]], parent.committed)


def _checkout_settings(repository: Repository) -> list[str]:
    """Return the options that pass on how this checkout's line ends, modes and links differ from what is committed."""
    settings = repository.settings(r"^core\.(autocrlf|filemode|symlinks)$")
    return [word for name, value in settings.items() for word in ("-c", f"{name}={value}" if value else name)]


def _names(paths: list[str]) -> bytes:
    return b"".join(os.fsencode(path) + b"\0" for path in paths)


def _changed_paths(repository: Repository, since: str) -> list[str]:
    """List the paths that may have changed. Git settles a doubt by reading the file, so its filters are turned off."""
    drivers = {name.rpartition(".")[0] for name in repository.settings(r"^filter\..*\.(clean|process)$")}
    if any("=" in driver for driver in drivers):  # such a name cannot be overridden, so every file is read instead
        return repository.ask("ls-files", "-z").split("\0")
    off = [f"{driver}.{part}=" for driver in drivers for part in ("clean", "process", "required")]
    options = ("--name-only", "-z", "--no-renames", "--ignore-submodules=all")
    return repository.ask("diff-index", *options, since, "--", settings=off).split("\0")


def _size(repository: Repository, path: str) -> int | None:
    """Return the size of a file or a link that git could track, and None for anything else."""
    file = repository.folder / path
    try:
        status = file.lstat()
    except OSError:
        return None
    is_trackable = stat.S_ISLNK(status.st_mode) or (stat.S_ISREG(status.st_mode) and os.access(file, os.R_OK))
    return status.st_size if is_trackable and file.parent.resolve() == file.parent else None


def _seconds(stated: str) -> float:
    return int(stated) if stated.isdecimal() and len(stated) < 12 else 0
