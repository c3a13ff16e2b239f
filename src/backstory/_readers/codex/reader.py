"""Read a Codex session: its own rollout, and those of its subagents at any depth."""

from collections.abc import Container, Iterator, Sequence
from functools import partial
from pathlib import Path

from backstory._graph.model import Run, Thread
from backstory._readers.codex import layout
from backstory._readers.codex.folders import Rollout, id_in_name, part_in
from backstory._readers.codex.history import turns_in, write_turn_ids
from backstory._readers.codex.records import Record
from backstory._readers.codex.rollout import RolloutReader
from backstory._readers.driver import Feed, LineLog, LineReader
from backstory._readers.originals import Original
from backstory._readers.subagents import note_missing


def open_session(path: Path) -> LineLog:
    """Open a session from its first file, whichever of its files `path` is."""
    path = layout.plain_twin(path).absolute()
    parts = layout.Surroundings(path).find([id_in_name(path)]) if part_in(path.name) else []
    return LineLog(Path(parts[0].path) if parts else path, partial(CodexReader, continuations=parts[1:]))


def originals(path: Path) -> Iterator[Original]:
    """Yield a session's files. Only reading it finds the subagents whose own headers do not name their parent."""
    log = open_session(path)
    reader = log.reader
    assert isinstance(reader, CodexReader)
    yield from map(Original, (path, *log.paths))
    yield from layout.Surroundings(reader.path).title_records(log.run.id)
    for other in reader.turns.consulted:
        yield Original(other, partial(write_turn_ids, other), is_shared=True)


class CodexReader(LineReader[Record]):
    shape = Record

    def __init__(self, path: Path, run: Run, continuations: Sequence[Rollout] = ()) -> None:
        super().__init__(path, run)
        run.source, run.id = layout.SOURCE, id_in_name(path)
        self._surroundings = layout.Surroundings(path)
        self.turns = _KnownTurns(self._surroundings)
        self._top = self._new_reader(run.top(), run.id)
        self._subagents: dict[str, RolloutReader] = {}
        # One file for each key, though it may come to have a twin.
        self._companions = {Path(rollout.path): rollout for rollout in continuations}

    def companions(self) -> list[Path]:
        run = self.run
        known = {run.id, run.id + part_in(self.path.name), *(rollout.key for rollout in self._companions.values())}
        family = self._surroundings.family([run.id, *self._subagents], run.started_at, run.ended_at)
        if missing := self._missing() - {rollout.id for rollout in family}:
            family += self._surroundings.find(sorted(missing))
        for rollout in family:
            if rollout.key not in known and (path := Path(rollout.path)) != self.path:
                known.add(rollout.key)
                self._companions[path] = rollout
        return list(self._companions)

    def feed_for(self, path: Path) -> Feed[Record]:
        if path == self.path:
            return self._top.feed
        id = self._companions[path].id
        if reader := self._reader_of(id):
            reader.continue_in_new_file()
        else:
            reader = self._subagents[id] = self._new_reader(self.run.subagent(id), id)
        return reader.feed

    def settle(self) -> None:
        run = self.run
        run.title = self._surroundings.title(run.id) or self._top.title
        run.subagents = dict(sorted(run.subagents.items()))  # by age, whichever was found first
        note_missing(run, len(self._missing()))

    def _missing(self) -> set[str]:
        spawned = self._top.spawned.union(*(subagent.spawned for subagent in self._subagents.values()))
        return spawned - self._subagents.keys() - {self.run.id}

    def _reader_of(self, id: str) -> RolloutReader | None:
        return self._top if id == self.run.id else self._subagents.get(id)

    def _new_reader(self, thread: Thread, id: str) -> RolloutReader:
        reader = RolloutReader(self.run, thread, id, self.turns.of)
        self.turns.by_thread[id] = reader.turn_ids
        return reader


class _KnownTurns:
    """This knows the ids of each thread's turns. It refers to no reader, since a cycle would keep the graph alive."""

    def __init__(self, surroundings: layout.Surroundings) -> None:
        self._surroundings = surroundings
        self.by_thread: dict[str, set[str] | None] = {}
        self.consulted: list[Path] = []  # other sessions' rollouts, which tell what a fork has copied from them

    def of(self, id: str) -> Container[str] | None:
        if id not in self.by_thread:
            parts = [Path(part.path) for part in self._surroundings.find([id])]
            self.by_thread[id] = {turn for part in parts for turn in turns_in(part)} if parts else None
            self.consulted += parts
        return self.by_thread[id]
