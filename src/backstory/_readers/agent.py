"""Define what backstory needs to know about one coding agent."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from operator import attrgetter
from pathlib import Path
from typing import TypeVar

from msgspec import Struct

from backstory._errors import NotFound, UnreadableLog
from backstory._graph.model import ToolCall
from backstory._readers.driver import Log
from backstory._readers.files import stamp_of, statuses
from backstory._readers.originals import Original
from backstory._readers.probe import Probe

T = TypeVar("T")


class Ref(Struct, frozen=True, cache_hash=True):
    """A ref names a top-level session, known without reading it whole."""

    source: str
    run_id: str  # the `Run.id` that reading it gives
    file: Path | str | None  # None if the session is no file on this machine
    modified: float  # seconds since 1970
    version: str  # changes whenever the session or one of its subagents does
    user: str = ""  # the address of the member who pushed it to a team server
    is_archived: bool = False  # then the file is one of backstory's archive

    @property
    def path(self) -> Path | None:
        """Making a `Path` takes as long as asking for a file's status, and most refs are never opened."""
        return Path(self.file) if isinstance(self.file, str) else self.file


# Told of each file or folder that could not be looked into, in a line that names it and the cause.
Warn = Callable[[str], None]


class Machine(Struct, frozen=True):
    """A machine's home directory, environment and platform decide where agents keep their logs."""

    home: Path
    environ: Mapping[str, str] = {}
    platform: str = sys.platform

    def folder(self, variable: str, default: str) -> Path:
        """Return the folder that an environment variable names, or else `default` under the home directory."""
        value = self.environ.get(variable, "").strip()
        return self.home / (value[2:] if value[:2] in ("~/", "~\\") else Path(value).absolute() if value else default)

    def application_data(self) -> Path:
        """Return the folder under which an editor of the VS Code family keeps its data."""
        if self.platform == "darwin":
            return self.home / "Library/Application Support"
        if self.platform == "win32":
            return self.folder("APPDATA", "AppData/Roaming")
        return self.folder("XDG_CONFIG_HOME", ".config")


class Agent:
    """An agent knows where its logs lie, whether a file is one, and how to open it.

    Every command imports every agent, so a method imports the reader that it needs. The base class stands for an
    agent of which only the name is known.
    """

    source: str
    name: str
    resume = ""  # the command that resumes a session, with `{id}` in it
    keep_longer = ""  # what a user does to have the agent keep its logs for longer
    release = ""  # changes with a plug-in's code, so that nothing that an earlier one read stays in the cache
    shell_keeps_folder = False  # its next command starts where a `cd` within the project left the last

    def roots(self, machine: Machine) -> list[Path]:
        """Return the places where its logs may be, the richest store first."""
        return []

    def discover(self, root: Path, warn: Warn) -> Iterable[Ref]:
        """Yield the top-level sessions under a root, without reading any whole."""
        return ()

    def orphans(self, root: Path) -> Iterable[tuple[str, Path]]:
        """Yield each subagent's log under a root whose parent has no log there, after that parent's id."""
        return ()

    def recognises(self, start: Probe) -> bool:
        return False

    def open(self, path: Path, id: str | None) -> Log:
        """Open a session. The id picks one where a file holds many."""
        raise UnreadableLog(f"cannot read {path}: no reader for {self.name} is installed")

    def skim(self, path: Path, id: str | None) -> Log:
        """Open a session, leaving out the tools' inputs and outputs if that is quicker."""
        return self.open(path, id)

    def command_lines(self, call: ToolCall) -> list[str]:
        """Return the command lines that a call gave to the shell, each of which ran by itself."""
        return [call.subject] if call.verb == "execute" else []

    def originals(self, path: Path, id: str) -> Iterable[Original]:
        """Return all that a session is made of. Laid out elsewhere under the same names, it opens the same."""
        return [Original(path)]

    def kept_days(self, machine: Machine) -> int | None:
        """Return after how many days the agent deletes a log, or None if it never does."""
        return None


def ignore(warning: str) -> None:
    """Drop a warning that nobody is there to read."""


def entries(folder: Path | str, warn: Warn | None = None) -> list[os.DirEntry[str]]:
    """Return what a folder holds, by name, without links that cannot be followed. A missing one holds nothing."""
    try:
        with os.scandir(folder) as found:
            usable = [entry for entry in found if not entry.is_symlink() or _can_follow(entry, warn or ignore)]
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        if warn:
            warn(f"cannot list {folder}: {error.strerror}")
        return []
    return sorted(usable, key=attrgetter("name"))


def _can_follow(link: os.DirEntry[str], warn: Warn) -> bool:
    try:
        link.is_dir()  # a link to nothing passes, and is reported if it is taken for a log
    except OSError as error:
        warn(f"cannot follow the link {link.path}: {error.strerror}")
        return False
    return True


def files_under(folder: Path | str, warn: Warn | None = None) -> Iterator[Path]:
    """Yield the files at any depth, in order of name. Links to folders are followed, but never in a circle."""
    pending, followed = entries(folder, warn)[::-1], set()
    while pending:
        entry = pending.pop()
        if not entry.is_dir():
            yield Path(entry.path)
            continue
        if entry.is_symlink():
            target = Path(entry.path).resolve()
            if target in followed or Path(entry.path).parent.resolve().is_relative_to(target):
                continue
            followed.add(target)
        pending += entries(entry.path, warn)[::-1]


def ref_to_files(source: str, run_id: str, *files: Path | str) -> Ref:
    """Make a ref to the first of a session's files, dated by all of them."""
    modified, stamps = 0.0, []
    for status in statuses(*files):
        modified = max(modified, status.st_mtime)
        stamps.append(stamp_of(status))
    return Ref(source, run_id, files[0], modified, " ".join(stamps))


def matching(folder: Path, pattern: str, warn: Warn | None = None) -> Iterator[Path]:
    """Yield what `Path.glob` would, in order of name, and warn of a folder that cannot be listed."""
    step, _, rest = pattern.partition("/")
    if "*" in step:
        names = [entry.name for entry in entries(folder, warn) if fnmatchcase(entry.name, step)]
    else:
        names = [step] if rest or os.path.lexists(folder / step) else []
    for name in names:
        yield from matching(folder / name, rest, warn) if rest else [folder / name]


def refs_in_each(paths: Iterable[Path], sessions_in: Callable[[Path], Iterable[T]], warn: Warn) -> Iterator[T]:
    """Yield the sessions in each file. One that cannot be read costs only its own."""
    for path in paths:
        try:
            yield from sessions_in(path)
        except UnreadableLog as error:
            warn(str(error))


def pick_session(path: Path, ids: Iterable[str], wanted: str) -> str:
    """Return the one id among a file's sessions that is `wanted`, or starts with it."""
    matches = [id for id in ids if id.lower().startswith(wanted.lower())]
    if wanted in matches:
        return wanted
    if len(matches) > 1:
        raise NotFound(f"{len(matches):,} sessions in {path} have an id that starts with {wanted}; give more of it")
    if not matches:
        raise NotFound(f"{path} holds no session {wanted}")
    return matches[0]


def is_plain_name(id: str) -> bool:
    """Return whether an id from a log can name a file without leading out of its folder."""
    return len(id) < 200 and id.replace("-", "").replace("_", "").isalnum()
