"""A project is a repository with all of its work trees, or else a folder that lies in none."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from pathlib import Path

from backstory._render import Sealer

# Agents and people keep work trees inside the repository, in a folder beside it, or far away under its name.
_WORK_TREES_NEARBY = re.compile(
    r"(?P<root>.*/[^/.][^/]*?)(?:/(?:\.\w+/worktrees|\.?worktrees?|\.trees|\.wt|\.conductor)|(?:[.-]|__?)worktrees)/[^/]"
)
_WORK_TREES_FAR_AWAY = re.compile(
    r"~/(?:\.codex/worktrees/[^/]+|\.[\w-]+/worktrees|(?:\.|\.\w+-)?worktrees|conductor/workspaces)/(?P<name>[^/]+)"
)
_COMMON_BRANCHES = {"", "HEAD", "main", "master", "trunk", "develop", "dev"}


def work_tree_of(folder: Path, home: Path) -> Path | None:
    """Find the work tree around `folder`. A repository that tracks the whole home directory does not count."""
    return next((path for path in (folder, *folder.parents) if path != home and os.path.lexists(path / ".git")), None)


def repository_of(folder: Path, home: Path) -> Path:
    """Find the main work tree of the repository around `folder`, or else give `folder` back."""
    tree = work_tree_of(folder, home)
    return _main_tree(tree) if tree else folder


def local_path(folder: str, home: Path | str) -> Path | None:
    """Return where a session's folder would be on this machine. A share on the network is none: a log may name any."""
    path = Path(home, folder[2:]) if folder[:2] in ("~", "~/", "~\\") else Path(folder)
    return path if path.is_absolute() and not _slashed(folder).startswith("//") and "\0" not in folder else None


def guessed_name(folder: str) -> str:
    """Name the project of a folder on another machine, going by its path alone."""
    path = _slashed(folder)
    if far := _WORK_TREES_FAR_AWAY.match(path):
        return far["name"]
    return _name(near["root"] if (near := _WORK_TREES_NEARBY.match(path)) else path)


class Projects:
    """This finds the project of each working directory. Folders are given as they are shown, so masked."""

    def __init__(self, load_branches: Callable[[], dict[str, set[str] | None]], sealer: Sealer) -> None:
        """`load_branches` gives each working directory with the branches that its sessions were on.

        It gives None for one that only packs name. They come from someone else, so that is not looked for on disk.
        """
        self.home, self._sealer, self._load_branches = Path(sealer.home), sealer, load_branches
        self._asked_about: list[Path] = []  # a repository in which only removed work trees have sessions

    def name_of(self, folder: str) -> str:
        return _name(self._roots.get(folder, folder))

    def folders_named(self, name: str) -> list[str]:
        sought = name.casefold()
        return [folder for folder, root in self._roots.items() if sought in f"{folder}\n{root}".casefold()]

    def folders_within(self, path: Path) -> list[str]:
        """Give the working directories that lie in or below `path`, or whose repository does."""
        self._asked_about.append(path)
        vars(self).pop("_roots", None)
        tops = {self._shown(spelling) for spelling in (os.path.abspath(path), os.path.realpath(path))}  # noqa: PTH100
        below = tuple(f"{top}/" for top in tops)
        return [
            folder
            for folder, root in self._roots.items()
            if f"{root}/".startswith(below) or f"{_slashed(folder)}/".startswith(below)
        ]

    def choices(self, folders: Iterable[str]) -> list[str]:
        """Give a value of `Filter.project` for each project: its name, or its path if the name means others too."""
        by_name: dict[str, dict[str, None]] = {}
        for folder in filter(None, folders):
            by_name.setdefault(self.name_of(folder), {})[self._roots[folder]] = None
        return [
            choice
            for name, roots in by_name.items()
            for choice in ([name] if self._is_unambiguous(name, roots) else roots)
        ]

    def _is_unambiguous(self, name: str, roots: Iterable[str]) -> bool:
        """Clones on other machines share a name with ours, but two repositories on this one are two projects."""
        here = [
            root for root in roots if root in self._local and (path := self._on_disk(root)) and os.path.lexists(path)
        ]
        is_plain = bool(name) and not name.startswith((".", "~"))
        return is_plain and len(here) < 2 and all(self.name_of(each) == name for each in self.folders_named(name))

    @cached_property
    def _branches(self) -> dict[str, set[str] | None]:
        return self._load_branches()

    @cached_property
    def _local(self) -> set[str]:
        return {root for folder, root in self._roots.items() if self._branches[folder] is not None}

    @cached_property
    def _roots(self) -> dict[str, str]:
        """Each working directory is mapped to its project's folder, written with forward slashes."""
        trees = {folder: work_tree_of(path, self.home) for folder in self._branches if (path := self._on_disk(folder))}
        main_trees = {tree: _main_tree(tree) for tree in {*trees.values(), *self._asked_about} if tree}
        known = {main: self._shown(main) for main in main_trees.values()}
        registered = {tree: shown for main, shown in known.items() for tree in _registered_trees(main)}
        roots = {}
        for folder in self._branches:
            if tree := trees.get(folder):
                roots[folder] = known[main_trees[tree]]
            elif (path := self._on_disk(folder)) and os.path.lexists(path):
                roots[folder] = _slashed(folder)
            else:
                above = (path, *path.parents) if path else ()
                root = next((registered[tree] for tree in above if tree in registered), None)
                roots[folder] = root or self._guess_root(folder, known)
        return roots

    def _guess_root(self, folder: str, known: dict[Path, str]) -> str:
        """Place a folder that is gone or on another machine, going by its path and its sessions' branches."""
        path = _slashed(folder)
        if far := _WORK_TREES_FAR_AWAY.match(path):
            namesakes = [root for root in known.values() if _name(root) == far["name"]]
            return namesakes[0] if len(namesakes) == 1 else far[0]
        if near := _WORK_TREES_NEARBY.match(path):
            return near["root"]
        # Removing a work tree leaves its branch.
        branches = (self._branches[folder] or set()) - _COMMON_BRANCHES
        owners = [
            root
            for main, root in known.items()
            if branches and (_name(root) in _name(path) or path.rpartition("/")[0] == root.rpartition("/")[0])
            if _has_branch(main, branches)
        ]
        return owners[0] if len(owners) == 1 else path

    def _on_disk(self, folder: str) -> Path | None:
        is_someone_elses = folder in self._branches and self._branches[folder] is None
        return None if is_someone_elses else local_path(folder, self.home)

    def _shown(self, path: Path | str) -> str:
        short = self._sealer.abbreviate(str(path))
        # Loading the detectors takes a tenth of a warm list, and a folder that a session shows is known to be clean.
        return _slashed(short if short in self._branches else self._sealer.mask(str(path)))


def _slashed(folder: str) -> str:
    return folder.replace("\\", "/").rstrip("/") or folder


def _name(folder: str) -> str:
    return _slashed(folder).rpartition("/")[2].removesuffix(".git")


def _main_tree(tree: Path) -> Path:
    """A linked work tree's `.git` is a file that names its own folder, whose `commondir` names the shared one."""
    own = tree / _text(tree / ".git").removeprefix("gitdir: ")
    if own == tree or not (common := _text(own / "commondir")):
        return tree
    shared = Path(os.path.normpath(own / common))
    return shared.parent if shared.name.startswith(".") else shared


def _registered_trees(main: Path) -> Iterator[Path]:
    """Git remembers a work tree whose folder was deleted, until it is pruned."""
    for file in _git_folder(main).glob("worktrees/*/gitdir"):
        yield Path(os.path.normpath(file.parent / _text(file))).parent


def _has_branch(main: Path, branches: set[str]) -> bool:
    git = _git_folder(main)
    packed = set(re.findall(r"(?m) refs/heads/(.+)", _text(git / "packed-refs")))
    return any(branch in packed or os.path.lexists(f"{git}/refs/heads/{branch}") for branch in branches)


def _git_folder(main: Path) -> Path:
    return next((main / name for name in (".git", ".bare") if os.path.isdir(main / name)), main)  # noqa: PTH112


def _text(file: Path) -> str:
    try:
        return os.fsdecode(file.read_bytes()).strip() if file.is_file() else ""
    except (OSError, ValueError):
        return ""
