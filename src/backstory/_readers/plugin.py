"""Define the public protocol for adding an agent, and make an `Agent` of whatever follows it."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from backstory._errors import BackstoryError, NotFound, UnreadableLog
from backstory._graph.model import Run
from backstory._readers.agent import Agent, Machine, Ref, Warn, ignore, ref_to_files
from backstory._readers.driver import Log, Snapshot
from backstory._readers.files import opened, size_of, stamp
from backstory._readers.originals import Original, files_within
from backstory._readers.probe import SQLITE_MAGIC, Probe

if TYPE_CHECKING:
    from backstory._graph.builder import Graph

_BESIDE_A_DATABASE = ("-wal", "-shm", "-journal")


class AgentPlugin(ABC):
    """Subclass this to have backstory read another agent, and name the class in the entry points `backstory.agents`.

    It is made without arguments, and may be called from several threads and processes. `warn` tells the user of
    something that was left out.
    """

    source: str  # a word in lower case, for JSON and `--agent`
    name: str  # for people
    resume: str = ""  # the command that resumes a session, with `{id}` in it

    @abstractmethod
    def roots(self, home: Path, environ: Mapping[str, str]) -> Iterable[Path]:
        """Return the folders in which the agent may keep its logs."""

    @abstractmethod
    def sessions(self, root: Path, warn: Callable[[str], None]) -> Iterable[tuple[str, Path]]:
        """Return the id and the log of each top-level session under a root, without reading any whole."""

    @abstractmethod
    def recognises(self, path: Path, head: bytes) -> bool:
        """Return whether a file is one of this agent's logs. `head` is about its first 4 KiB, decompressed."""

    @abstractmethod
    def read(self, path: Path, id: str | None, warn: Callable[[str], None]) -> "Graph":
        """Return a session with its subagents. Where a file holds many, `id` picks one, and None the latest."""

    def files(self, path: Path, id: str | None) -> Iterable[Path]:
        """Return all files that make up a session. It is read again when one of them changes."""
        return [path]

    def copy_rows(self, path: Path, id: str, target: Path) -> None:
        """Write a new database at `target` with one session's rows of an SQLite database that is among its `files`.

        The archive keeps that in place of the whole, which may hold other sessions and credentials.
        """
        raise UnreadableLog(f"{path} is a database, and the {self.source} plug-in cannot pick one session out of it")


class PluggedIn(Agent):
    """This is a plug-in as the rest of the program sees it: its failures are warnings or unreadable logs."""

    def __init__(self, plugin: AgentPlugin, release: str = "") -> None:
        if not isinstance(plugin, AgentPlugin):
            raise TypeError("it is not a subclass of backstory.AgentPlugin")
        if not re.fullmatch(r"[a-z][a-z0-9_]*", plugin.source):
            raise ValueError("its source must be made of lower-case letters, digits and _")
        plugin.resume.format(id="")  # which would otherwise fail only when a session is drawn
        self.source, self.name, self.resume = plugin.source, plugin.name.strip(), plugin.resume
        self._plugin, self.release = plugin, release
        self._warn: Warn = ignore

    def reporting_to(self, warn: Warn) -> "PluggedIn":
        """Return a copy that tells `warn` of the failures which its callers have no other way to hear of."""
        agent = PluggedIn(self._plugin, self.release)
        agent._warn = warn
        return agent

    def roots(self, machine: Machine) -> list[Path]:
        with self._warning(self._warn, "to say where its logs are"):
            return [Path(root) for root in self._plugin.roots(machine.home, machine.environ)]
        return []

    def discover(self, root: Path, warn: Warn) -> Iterable[Ref]:
        found = []
        with self._warning(warn, f"to list {root}"):
            for id, path in self._plugin.sessions(root, lambda warning: warn(str(warning))):
                with self._warning(warn, f"to list {path}"):
                    found.append(self._ref(id, Path(path)))
        return found

    def recognises(self, start: Probe) -> bool:
        with self._warning(self._warn, "to look at a file"):
            return bool(self._plugin.recognises(start.path, start.head))
        return False

    def open(self, path: Path, id: str | None) -> Log:
        path, known = path.absolute(), id

        def load() -> Run:
            nonlocal known
            run = self._read(path, known)
            known = run.id  # or following a file of many sessions would jump to each new one
            return run

        log = Snapshot(load, lambda: stamp(*self._files(path, known)))
        log.paths = [file for file in self._files(path, known) if ".json" in file.name and file.is_file()]
        return log

    def originals(self, path: Path, id: str) -> Iterator[Original]:
        for named in self._files(path, id):
            for file in files_within(named) if named.is_dir() else [named]:
                if _is_database(file):
                    yield Original(file, partial(self._copy_rows, file, id), is_shared=True)
                elif not file.name.endswith(_BESIDE_A_DATABASE):
                    yield Original(file)

    def _copy_rows(self, path: Path, id: str, target: Path) -> None:
        with self._failing(f"to copy rows of {path}"):
            self._plugin.copy_rows(path, id, target)

    def _ref(self, id: object, path: Path) -> Ref:
        if not (isinstance(id, str) and id):
            raise TypeError(f"a session's id must be text, not {id!r}")
        found = ref_to_files(self.source, id, *self._files(path, id))
        return replace(found, version=f"{self.release} {found.version}")

    def _files(self, path: Path, id: str | None) -> list[Path]:
        with self._failing(f"to name the files of {path}"):
            return list(dict.fromkeys([path, *map(Path, self._plugin.files(path, id))]))

    def _read(self, path: Path, id: str | None) -> Run:
        from backstory._graph.builder import Graph, unwrap

        warnings: list[str] = []
        size = size_of(path)
        with self._failing(f"to read {path}"):
            graph = self._plugin.read(path, id, warnings.append)
            if not isinstance(graph, Graph):
                raise TypeError(f"it returned {type(graph).__name__}, not a Graph")
        run = unwrap(graph)
        run.source, run.id = self.source, run.id or id or path.stem
        if id and not run.id.lower().startswith(id.lower()):
            raise NotFound(f"{path} holds no session {id}")
        if size_of(path) < size:
            run.problems.note_cut_short(path.name)
        for warning in warnings:
            run.problems.note(str(warning))
        return run

    @contextmanager
    def _failing(self, task: str) -> Iterator[None]:
        try:
            yield
        except (UnreadableLog, NotFound):
            raise
        except (Exception, SystemExit) as error:
            raise UnreadableLog(f"the {self.source} plug-in failed {task}: {describe(error)}") from error

    @contextmanager
    def _warning(self, warn: Warn, task: str) -> Iterator[None]:
        try:
            with self._failing(task):
                yield
        except BackstoryError as error:
            warn(str(error))


def _is_database(path: Path) -> bool:
    with suppress(UnreadableLog), opened(path) as file:
        return file.read(len(SQLITE_MAGIC)) == SQLITE_MAGIC
    return False


def describe(error: BaseException) -> str:
    """Return an error of someone else's code as one line."""
    message = " ".join(str(error).split())
    return message if isinstance(error, BackstoryError) else f"{type(error).__name__}: {message}"
