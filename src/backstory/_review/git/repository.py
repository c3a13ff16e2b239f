"""Run git so that it only reads, runs nothing of the user's, and never reaches the network.

The user's repository is asked only for names: refs, work trees, the files that look changed. Whatever depends on
content is asked of `ScratchRepo`, an empty repository of our own that borrows the objects. No setting, attribute,
hook or remote exists there, so none has to be switched off.
"""

import os
import shutil
import subprocess
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from backstory._errors import BackstoryError

LARGEST_TEXT = 32 * 2**20  # bytes; a larger file is treated as binary
REMOTE_URL = r"^remote\..*\.url$"  # the pattern of such a setting's name

# The variables that say which repository and which config are meant. Others could change the output, or write a trace.
_RESPECTED = ("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_CEILING_DIRECTORIES", "GIT_DISCOVERY_", "GIT_CONFIG_")
_OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "", "GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C"}
_EMPTY_TREES = {
    "sha1": "4b825dc642cb6eb9a060e54bf8d69288fbee4904",
    "sha256": "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321",
}


class GitError(BackstoryError):
    """Git refused a command, and the message says why."""


class Repository:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        try:
            answers = self.ask("rev-parse", "--show-object-format", "--is-inside-work-tree", "--show-cdup")
        except GitError as error:
            if "not a git repository" in str(error):
                raise BackstoryError(f"{folder} is not in a git repository; run this inside one") from None
            raise
        self.hash_name, inside, up, *_ = [*answers.split("\n"), ""]
        self.has_files = inside == "true"
        self.shared = folder / self.ask("rev-parse", "--git-common-dir")
        self.folder = (folder / up).resolve() if self.has_files else folder

    def ask(self, *arguments: str, settings: Iterable[str] = (), may_fail: bool = False) -> str:
        options = [word for setting in ("core.fsmonitor=", *settings) for word in ("-c", setting)]
        kept = {name: value for name, value in os.environ.items() if name.startswith(_RESPECTED)}
        return os.fsdecode(_run([*options, *arguments], self.folder, kept, b"", may_fail)).removesuffix("\n")

    def commit(self, name: str) -> str | None:
        """Return the commit that the user's `name` stands for."""
        if name.startswith(("-", "^")) or "\0" in name:
            return None
        found = self.ask("rev-parse", "--verify", "--quiet", f"{name}^{{commit}}", may_fail=True)
        return found or None

    def refs(self, *patterns: str) -> dict[str, str]:
        listed = self.ask("for-each-ref", "--format=%(refname) %(objectname)", *patterns)
        return {name: oid for name, _, oid in (line.partition(" ") for line in listed.split("\n") if line)}

    def settings(self, pattern: str, *options: str) -> dict[str, str]:
        listed = self.ask("config", *options, "--null", "--get-regexp", pattern, may_fail=True)
        return {name: value for name, _, value in (entry.partition("\n") for entry in listed.split("\0") if entry)}

    def remote_urls(self, clone: Path | None = None) -> list[str]:
        """List the remotes' addresses, of this repository or of another `clone`, of which only the config is read."""
        file = ["--file", str(clone / ".git" / "config")] if clone else []
        return list(self.settings(REMOTE_URL, *file).values())

    @cached_property
    def work_trees(self) -> list[Path]:
        lines = self.ask("worktree", "list", "--porcelain").split("\n")
        return [*(Path(line.removeprefix("worktree ")) for line in lines if line.startswith("worktree ")), self.folder]


class ScratchRepo:
    """Reads a repository's objects from a private folder that lasts until `close`."""

    def __init__(self, repository: Repository) -> None:
        self._temporary = TemporaryDirectory(prefix="backstory-", ignore_cleanup_errors=True)
        self.folder, self.empty_tree = Path(self._temporary.name), _EMPTY_TREES[repository.hash_name]
        self._own, self._borrowed = self.folder / "git", repository.shared.resolve() / "objects"
        for part in ("objects", "refs"):
            (self._own / part).mkdir(parents=True)
        (self._own / "HEAD").write_bytes(b"ref: refs/heads/none\n")
        (self._own / "config").write_bytes(
            f"[core]\nrepositoryformatversion = 1\nattributesFile =\nbigFileThreshold = {LARGEST_TEXT}\n"
            f"looseCompression = 1\n[extensions]\nobjectFormat = {repository.hash_name}\n".encode()
        )
        self.shallow: set[str] = set()  # the commits whose parents a shallow clone lacks
        if (repository.shared / "shallow").is_file():
            self.shallow = set(
                shutil.copyfile(repository.shared / "shallow", self._own / "shallow").read_text().split()
            )

    def close(self) -> None:
        self._temporary.cleanup()

    def read(self, *arguments: str, feed: Iterable[str] = (), may_fail: bool = False) -> bytes:
        """Run a git command that only reads, with the lines of `feed` as its input."""
        objects = {"GIT_OBJECT_DIRECTORY": self._borrowed, "GIT_ALTERNATE_OBJECT_DIRECTORIES": self._own / "objects"}
        lines = "".join(f"{line}\n" for line in feed).encode()
        return _run(["--bare", *arguments], self.folder, self._isolated(objects), lines, may_fail)

    def write(self, *arguments: str, files: Path, paths: Iterable[str] = ()) -> str:
        """Run a git command without the borrowed objects, since git touches an object that it writes again."""
        names = b"".join(os.fsencode(path) + b"\0" for path in paths)
        return _run(list(arguments), files, self._isolated({"GIT_WORK_TREE": files}), names).decode().strip()

    def blobs(self, names: Iterable[str]) -> dict[str, bytes]:
        """Return the content of each name that exists."""
        wanted, found, at = list(dict.fromkeys(names)), {}, 0
        output = self.read("cat-file", "--batch", feed=wanted) if wanted else b""
        for name in wanted:
            start = output.index(b"\n", at) + 1
            size, at = output[at:start].split()[-1], start
            if size.isdigit():
                found[name], at = output[start : start + int(size)], start + int(size) + 1
        return found

    def trees(self, names: Iterable[str]) -> dict[str, str]:
        """Return the id of each name that stands for a tree."""
        wanted = list(dict.fromkeys(names))
        output = self.read("cat-file", "--batch-check=%(objectname) %(objecttype)", feed=wanted) if wanted else b""
        answers = (line.rpartition(" ") for line in output.decode().splitlines())
        return {name: oid for name, (oid, _, kind) in zip(wanted, answers, strict=True) if kind == "tree"}

    def paths(self, tree: str) -> list[str]:
        return os.fsdecode(self.read("ls-tree", "-r", "-z", "--name-only", tree)).split("\0")[:-1]

    def _isolated(self, places: Mapping[str, Path]) -> dict[str, str]:
        homes = dict.fromkeys(("HOME", "XDG_CONFIG_HOME"), self.folder)
        named = {name: str(path) for name, path in {"GIT_DIR": self._own, **homes, **places}.items()}
        return {**named, "GIT_CONFIG_NOSYSTEM": "1", "GIT_ATTR_NOSYSTEM": "1"}


def text_of_blob(data: bytes) -> str:
    return data.decode("utf-8", "replace")


def is_binary(data: bytes) -> bool:
    """Tell whether git would take this content for binary."""
    return b"\0" in data[:8000] or len(data) > LARGEST_TEXT


def _run(
    arguments: list[str], folder: Path, variables: Mapping[str, str], feed: bytes, may_fail: bool = False
) -> bytes:
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    environment = {**inherited, **variables, **_OFFLINE}
    try:
        done = subprocess.run(["git", *arguments], cwd=folder, env=environment, input=feed, capture_output=True)
    except FileNotFoundError:
        raise BackstoryError("this needs the git program; install it, or add it to PATH") from None
    if done.returncode and not may_fail:
        raise GitError(_explained(done.stderr.decode(errors="replace")))
    return b"" if done.returncode else done.stdout


def _explained(complaint: str) -> str:
    lines = complaint.strip().split("\n")
    cause = next((line for line in lines if line.startswith("fatal: ")), lines[0]).removeprefix("fatal: ")
    if any(sign in cause.lower() for sign in ("unable to read", "cannot read blob", "bad object", "bad tree")):
        return f"the repository lacks an object ({cause}); in a partial clone, `git log -p` on these commits fetches it"
    return f"git failed: {cause}"
