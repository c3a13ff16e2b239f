"""What backstory needs to know about one coding agent."""

import os
from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatchcase
from importlib import import_module
from pathlib import Path

from msgspec import Struct

from backstory._errors import NotFound, UnreadableLog
from backstory._readers.driver import Log
from backstory._readers.files import stamp_of, statuses
from backstory._readers.places import Machine
from backstory._readers.probe import Probe


class Ref(Struct, frozen=True, cache_hash=True):
    """A top-level session, known without reading it whole."""

    source: str
    run_id: str  # the `Run.id` that reading it gives
    path: Path
    modified: float  # seconds since 1970
    version: str  # changes whenever the session or one of its subagents does


# Told of each file or folder that could not be looked into, in a line that names it and the cause.
Warn = Callable[[str], None]


class Format(Struct, frozen=True, kw_only=True):
    """What a reader's package defines, as `FORMAT`."""

    recognises: Callable[[Probe], bool]
    open: Callable[[Path, str | None], Log]  # the id picks one session where a file holds many
    discover: Callable[[Path, Warn], Iterable[Ref]]  # the sessions under one of the agent's roots
    skim: Callable[[Path], Log] | None = None  # like `open`, but quicker for leaving out the tools' inputs and outputs


class Agent(Struct, frozen=True):
    source: str
    name: str
    reader: str  # its package, which is imported only when it is asked for
    roots: Callable[[Machine], Iterable[Path]]  # where its logs may be, the richest store first
    resume: str = ""  # the command that resumes a session, with `{id}` in it

    @property
    def format(self) -> Format:
        format: Format = import_module(f"backstory._readers.{self.reader}").FORMAT
        return format


def entries(folder: Path | str, warn: Warn | None = None) -> list[os.DirEntry[str]]:
    """What a folder holds, by name. One that is missing holds nothing."""
    try:
        with os.scandir(folder) as found:
            return sorted(found, key=lambda entry: entry.name)
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        if warn:
            warn(f"cannot list {folder}: {error.strerror}")
        return []


def files_under(folder: Path | str, warn: Warn | None = None, depth: int = 8) -> Iterator[Path]:
    for entry in entries(folder, warn):
        if not entry.is_dir():
            yield Path(entry.path)
        elif depth:
            yield from files_under(entry.path, warn, depth - 1)


def ref_to_files(source: str, run_id: str, path: Path, *companions: Path) -> Ref:
    found = statuses(path, *companions)
    return Ref(source, run_id, path, max([0, *(status.st_mtime for status in found)]), stamp_of(found))


def matching(folder: Path, pattern: str, warn: Warn | None = None) -> Iterator[Path]:
    """Like `Path.glob`, but in order of name, and a folder that cannot be listed is complained of."""
    step, _, rest = pattern.partition("/")
    if "*" in step:
        names = [entry.name for entry in entries(folder, warn) if fnmatchcase(entry.name, step)]
    else:
        names = [step] if rest or os.path.lexists(folder / step) else []
    for name in names:
        yield from matching(folder / name, rest, warn) if rest else [folder / name]


def refs_in_each(paths: Iterable[Path], sessions_in: Callable[[Path], Iterable[Ref]], warn: Warn) -> Iterator[Ref]:
    """The sessions in each file. One that cannot be read costs only its own."""
    for path in paths:
        try:
            yield from sessions_in(path)
        except UnreadableLog as error:
            warn(str(error))


def pick_session(path: Path, ids: Iterable[str], wanted: str) -> str:
    """The one of a file's sessions whose id is `wanted`, or starts with it."""
    matches = [id for id in ids if id.lower().startswith(wanted.lower())]
    if wanted in matches:
        return wanted
    if len(matches) > 1:
        raise NotFound(f"{len(matches):,} sessions in {path} have an id that starts with {wanted}; give more of it")
    if not matches:
        raise NotFound(f"{path} holds no session {wanted}")
    return matches[0]


def is_plain_name(id: str) -> bool:
    """Whether an id from a log can name a file without leading out of its folder."""
    return len(id) < 200 and id.replace("-", "").replace("_", "").isalnum()
