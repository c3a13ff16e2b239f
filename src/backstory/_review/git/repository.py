"""Read a repository so that nothing of the user's is run or written.

The user's repository is asked only for names: refs, work trees, the files that look changed. Whatever depends on
content is asked of `ScratchRepo`, an empty repository of our own that borrows the objects. No setting, attribute,
hook or remote exists there, so none has to be switched off.
"""

import os
import re
import shutil
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from backstory._errors import BackstoryError, NotFound
from backstory._packs import format
from backstory._review.git.program import LOWEST_VERSION, GitError, MissingObject, run_git

LARGEST_TEXT = 32 * 2**20  # bytes; a larger file is treated as binary

_REMOTE_URL = r"^remote\..*\.url$"  # the pattern of such a setting's name
# A URL, or ssh's `user@host:path`. A host has two letters or more, unlike a Windows drive.
_HOST_AND_PATH = re.compile(
    r"(?!file:)(?:[\w+.-]+://)?(?:[^/]*@)?(?P<host>\w[\w.-]+)(?::\d+/|:(?!//)|(?<=\w)/)(?P<path>[^?#@]+)(?:[?#].*)?$"
)
_USUAL_REMOTES = ("origin", "upstream")
# The variables that say which repository and which config are meant. Others could change the output, or write a trace.
_RESPECTED = ("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_CEILING_DIRECTORIES", "GIT_DISCOVERY_", "GIT_CONFIG_")
_EMPTY_TREES = {
    "sha1": "4b825dc642cb6eb9a060e54bf8d69288fbee4904",
    "sha256": "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321",
}


class Repository:
    def __init__(self, folder: Path) -> None:
        self.folder = self.start = folder  # the user's paths are relative to `start`
        if not folder.is_dir():
            raise NotFound(f"{folder} is not a folder")
        questions = ("--show-object-format", "--is-bare-repository", "--is-inside-work-tree", "--show-cdup")
        try:
            answers = self.ask("rev-parse", *questions, "--git-common-dir")
        except GitError as error:
            if "not a git repository" in str(error):
                raise NotFound(f"{folder} is not in a git repository; run this inside one") from None
            raise
        self.hash_name, bare, inside, *places = answers.split("\n", 4)
        if self.hash_name == questions[0]:  # git repeats an option that it does not know
            raise BackstoryError(f"{self.ask('version')} is too old; install {LOWEST_VERSION} or later")
        self.is_bare, self.has_files = bare == "true", inside == "true"
        # Outside a work tree, the way up may or may not take a line.
        up, shared = places if self.has_files else ("", self.ask("rev-parse", "--git-common-dir"))
        self.shared = (folder / shared).resolve()
        self.folder = (folder / up).resolve() if self.has_files else folder

    def ask(self, *arguments: str, settings: Iterable[str] = (), may_fail: bool = False) -> str:
        options = [word for setting in ("core.fsmonitor=", *settings) for word in ("-c", setting)]
        kept = {name: value for name, value in os.environ.items() if name.startswith(_RESPECTED)}
        return os.fsdecode(run_git([*options, *arguments], self.folder, kept, may_fail=may_fail)).removesuffix("\n")

    def commit(self, name: str) -> str | None:
        """Return the commit that the user's `name` stands for."""
        if name.startswith(("-", "^")) or "\0" in name:
            return None
        peeled = name if name.startswith(":/") else f"{name}^{{commit}}"  # all that follows `:/` is a pattern
        return self.ask("rev-parse", "--verify", "--quiet", peeled, may_fail=True) or None

    def require_commit(self, name: str, remedy: str) -> str:
        """Return the commit that the user's `name` stands for, or raise an error that ends in `remedy`."""
        if found := self.commit(name):
            return found
        if name.startswith("HEAD") and not self.commit("HEAD"):
            raise NotFound("this branch has no commits yet; try `backstory review --uncommitted`")
        if (self.shared / "shallow").exists():
            raise NotFound(f"{name} names no commit in this shallow clone; check it, or run `git fetch --unshallow`")
        raise NotFound(f"{name or 'an empty text'} names no commit here; {remedy}")

    def path_of(self, file: Path) -> str:
        """Return the path by which git knows a file, which need not exist. A link is not followed."""
        top = self.folder if self.has_files else self.shared
        file = Path(os.path.normpath(file.absolute().parent.resolve() / file.name))
        if not file.is_relative_to(top):
            raise NotFound(f"{file} is outside the repository {top}")
        return file.relative_to(top).as_posix()

    def refs(self, *patterns: str) -> dict[str, str]:
        listed = self.ask("for-each-ref", "--format=%(refname) %(objectname)", *patterns)
        return {name: oid for name, _, oid in (line.partition(" ") for line in listed.split("\n") if line)}

    def settings(self, pattern: str, *options: str) -> dict[str, str]:
        listed = self.ask("config", *options, "--null", "--get-regexp", pattern, may_fail=True)
        return {name: value for name, _, value in (entry.partition("\n") for entry in listed.split("\0") if entry)}

    def remote_urls(self, clone: Path | None = None) -> list[str]:
        """List the remotes' addresses, of this repository or of another `clone`, of which only the config is read."""
        urls = self.settings(_REMOTE_URL, "--file", str(clone / ".git" / "config")) if clone else self.remotes
        return list(urls.values())

    @cached_property
    def remotes(self) -> dict[str, str]:
        """Return each remote's address, by its name."""
        return self._of_remotes("url")

    def _of_remotes(self, key: str) -> dict[str, str]:
        """Return one setting of each remote that has it, by the remote's name."""
        pattern = re.compile(rf"remote\.(.*)\.{key}")
        return {found[1]: value for name, value in self._remote_settings.items() if (found := pattern.fullmatch(name))}

    @cached_property
    def _remote_settings(self) -> dict[str, str]:
        return self.settings(r"^remote\.")

    @cached_property
    def project_remotes(self) -> list[str]:
        """List the remotes that hold the project itself; others may be a colleague's fork or a place to deploy to."""
        if not self.remotes or not self.remotes.keys().isdisjoint(_USUAL_REMOTES):
            return list(_USUAL_REMOTES)
        tracked = self.settings(r"^branch\..*\.remote$").values()
        return [remote for remote in self.remotes if remote in tracked] or list(self.remotes)

    @property
    def main_remote(self) -> str:
        """Return the remote to name in advice on what to fetch."""
        return next((remote for remote in self.project_remotes if remote in self.remotes), "origin")

    @property
    def address(self) -> str:
        """The main remote's host and path, without credentials. It is empty if the remote is a folder."""
        url = self.remotes.get(self.main_remote, "")
        found = _HOST_AND_PATH.match(url) if ":" in url else None
        return f"{found['host'].lower()}/{found['path'].strip('/').removesuffix('.git')}" if found else ""

    @property
    def name(self) -> format.Repository:
        """This is how packs and team servers know the repository, in any clone."""
        return format.Repository(remote=self.address, root_commit=next(iter(self.root_commits), ""))

    @cached_property
    def root_commits(self) -> list[str]:
        """The commits that HEAD's history starts from, the oldest first. A shallow clone does not know them."""
        if (self.shared / "shallow").exists():
            return []
        return self.ask("rev-list", "--max-parents=0", "--reverse", "HEAD", "--", may_fail=True).split()

    @property
    def is_partial(self) -> bool:
        return bool(self._of_remotes("partialclonefilter"))

    def missing_objects(self, cause: str) -> MissingObject:
        """Return the error for an object that is not here. In a partial clone it says what to fetch."""
        for remote, kind in self._of_remotes("partialclonefilter").items():
            fetch = f"`git fetch --refetch --no-filter {remote}`"
            if kind.startswith("blob:"):
                remedy = f"`git log -p -m` on them fetches those, and {fetch} all"
                return MissingObject(f"this partial clone lacks files of these commits; {remedy}")
            return MissingObject(f"this partial clone lacks folders of these commits; run {fetch}")
        return MissingObject(f"the repository lacks an object, which `git fsck` can name ({cause})")

    @cached_property
    def work_trees(self) -> list[Path]:
        return [*(Path(folder) for folder, _ in self.checkouts), self.folder]

    @cached_property
    def checkouts(self) -> list[tuple[str, str]]:
        """List each work tree's folder and branch, the main one first."""
        entries = f"\n{self.ask('worktree', 'list', '--porcelain')}".split("\nworktree ")[1:]
        return [
            (entry.partition("\n")[0], entry.partition("\nbranch refs/heads/")[2].partition("\n")[0])
            for entry in entries
        ]


class ScratchRepo:
    """Reads a repository's objects from a private folder that lasts until `close`."""

    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self._temporary = TemporaryDirectory(prefix="backstory-", ignore_cleanup_errors=True)
        self.folder, self.empty_tree = Path(self._temporary.name), _EMPTY_TREES[repository.hash_name]
        self._own, self._borrowed = self.folder / "git", repository.shared / "objects"
        for part in ("objects", "refs"):
            (self._own / part).mkdir(parents=True)
        (self._own / "HEAD").write_bytes(b"ref: refs/heads/none\n")
        config = "[core]\nrepositoryformatversion = 1\nattributesFile =\nlooseCompression = 1\n"
        config += f"bigFileThreshold = {LARGEST_TEXT}\n"
        if repository.hash_name != "sha1":  # before 2.29, git refuses the setting whatever its value
            config += f"[extensions]\nobjectFormat = {repository.hash_name}\n"
        (self._own / "config").write_bytes(config.encode())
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
        lines = os.fsencode("".join(f"{line}\n" for line in feed))
        try:
            return run_git(["--bare", *arguments], self.folder, self._isolated(objects), lines, may_fail)
        except MissingObject as error:
            raise self.repository.missing_objects(str(error)) from None

    def write(self, *arguments: str, files: Path | None = None, feed: bytes = b"") -> str:
        """Run a git command without the borrowed objects, since git touches an object that it writes again."""
        files = files or self.folder
        return run_git(list(arguments), files, self._isolated({"GIT_WORK_TREE": files}), feed).decode().strip()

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
