"""Keep a graph up to date with the files it came from. Reading a log is following it once."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar

from backstory._errors import UnreadableLog
from backstory._graph.model import Run
from backstory._readers.files import MIB, stamp
from backstory._readers.stored import Keep
from backstory._readers.subagents import note_unreadable
from backstory._readers.tail import Tail

T = TypeVar("T")
Feed = Callable[[T, Keep], None]

# Holding a value is quicker than noting its place. This covers most sessions, and the first page of the others.
_HELD = 4 * MIB


class Log(Protocol):
    """A log is an open session. Two threads must not use it at once."""

    @property
    def run(self) -> Run: ...

    def refresh(self) -> bool:
        """Catch up with the files, and say whether they had changed. `run` may then be a new object."""


class LineReader(ABC, Generic[T]):
    """A reader fills a graph from records, without opening their files. The graph is usable after each record."""

    shape: type[T]

    def __init__(self, path: Path, run: Run) -> None:
        self.path, self.run = path, run

    @abstractmethod
    def feed_for(self, path: Path) -> Feed[T]:
        """Return the function that consumes the records of the session's own log, or of one of its companions."""

    def companions(self) -> Iterable[Path]:
        """Return the subagents' logs that exist by now. It is asked again until no new one turns up."""
        return ()

    def settle(self) -> None:
        """Finish the graph for now: all files have been read to their ends, though they may yet grow."""


class LineLog:
    """This follows a session in files of JSON lines, reading only the new bytes."""

    def __init__(self, path: Path, reader: Callable[[Path, Run], LineReader[Any]], keep: Keep | None = None) -> None:
        self._path, self._new_reader, self._keep = path.absolute(), reader, keep
        self._start()

    @property
    def paths(self) -> list[Path]:
        return list(self._tails)

    def refresh(self) -> bool:
        behind = [tail for tail in self._tails.values() if tail.is_behind()]
        if any(tail.was_replaced() for tail in behind):
            self._start()
            return True
        for tail in behind:
            self._advance(tail)
        changed = self._add_companions() or bool(behind)
        if changed:
            self.reader.settle()
        return changed

    def _start(self) -> None:
        reader = self._new_reader(self._path, Run())
        tail = self._tail(reader, self._path, _HELD)
        tail.advance()
        self.run, self.reader, self._tails = reader.run, reader, {self._path: tail}
        self._add_companions()
        reader.settle()

    def _add_companions(self) -> bool:
        known = len(self._tails)
        while fresh := [path for path in self.reader.companions() if path not in self._tails]:
            for path in fresh:
                self._tails[path] = self._tail(self.reader, path)
                self._advance(self._tails[path])
        return len(self._tails) > known

    def _tail(self, reader: LineReader[T], path: Path, may_hold: int = 0) -> Tail[T]:
        return Tail(path, reader.shape, reader.feed_for(path), reader.run.problems, may_hold, self._keep)

    def _advance(self, tail: Tail[Any]) -> None:
        try:
            tail.advance()
        except UnreadableLog as error:
            if tail.path == self._path:
                raise
            note_unreadable(self.run, error)


class Snapshot:
    """This loads a session from a database or whole documents, and again whenever `version` answers differently."""

    def __init__(self, load: Callable[[], Run], version: Callable[[], str]) -> None:
        self._load, self._version = load, version
        self.paths: list[Path] = []  # its files of JSON, where those are known, for an audit to scan whole
        self._loaded = version()
        self.run = load()

    @classmethod
    def of_files(cls, load: Callable[[], Run], *paths: Path) -> "Snapshot":
        return cls(load, lambda: stamp(*paths))

    def refresh(self) -> bool:
        version = self._version()
        if version == self._loaded:
            return False
        self.run, self._loaded = self._load(), version
        return True


class Detached:
    """A detached session is held in memory, and the files that it was read from are no longer on disk."""

    def __init__(self, run: Run, raw_files: Callable[[], Iterator[Path]]) -> None:
        """Each file that `raw_files` yields is on disk until the next is asked for."""
        self.run, self.raw_files = run, raw_files

    def refresh(self) -> bool:
        return False


def raw_files(log: Log) -> Iterable[Path]:
    """Return the files of a session's records, where those are known, for an audit to scan whole."""
    if isinstance(log, Detached):
        return log.raw_files()
    return log.paths if isinstance(log, LineLog | Snapshot) else ()
