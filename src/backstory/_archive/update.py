"""Brings the archive up to date with the live sessions."""

import os
import time
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path

from msgspec import Struct

from backstory._archive.folder import label_of
from backstory._archive.writer import Writer
from backstory._errors import UnreadableLog
from backstory._readers.agent import Machine, Ref, Warn
from backstory._readers.registry import agent_for
from backstory._sources.source import SessionKey

# A patient run leaves a session alone after copying it: for a second for each so many bytes, and an hour at most.
_BYTES_PER_SECOND_OF_REST, _LONGEST_REST = 10_000, 3600
_MOST_THREADS = 4

# It passes on that many items as they come, and may draw a progress bar meanwhile.
Track = Callable[[Iterable[None], int], Iterable[None]]
_Version = tuple[str, str, str]  # a session's agent, id and version


class Outcome(Struct):
    """An outcome counts the sessions that one run dealt with."""

    added: int
    updated: int
    failed: int


class Update:
    """An update is one run of archiving: it finds what is due, copies that, and notes what it has copied."""

    def __init__(self, writer: Writer, machine: Machine, warn: Warn) -> None:
        self._writer, self._warn = writer, warn
        self._roots_of: Callable[[str], list[Path]] = cache(lambda agent: agent_for(agent).roots(machine))
        self._names: dict[str, list[str]] = {}  # by label; a damaged generation's too
        for name in writer.archive.names():
            self._names.setdefault(".".join(name.split(".")[:2]), []).append(name)
        self._known = {held.key for held in writer.held.values()}
        self._current: set[str] = set()  # the generations that stand for a live log, which no other may replace
        self._claims: dict[_Version, tuple[str, bool]] = {}  # the generation of each, and whether it is exact
        self._written: set[SessionKey] = set()
        self._failed: set[SessionKey] = set()

    def due(self, live: Sequence[Ref], *, is_patient: bool) -> list[Ref]:
        """Return the sessions that are new or have changed. Of two copies of one, the preferred is copied last."""
        held = {(each.agent, each.id, each.log_version): name for name, each in self._writer.held.items()}
        self._current = {held[version] for version in map(_version, live) if version in held}
        changed = {version: ref for ref in reversed(live) if (version := _version(ref)) not in held}
        forgotten = self._writer.archive.forgotten()
        due = (ref for ref in changed.values() if _label(ref) not in forgotten)
        return [ref for ref in due if not (is_patient and self._is_resting(ref))]

    def copy(self, due: Sequence[Ref], track: Track) -> None:
        """Copy several sessions at once, as hashing and compressing free the interpreter; but one's copies in turn."""
        if not due:
            return
        from concurrent.futures import ThreadPoolExecutor

        by_session: dict[str, list[Ref]] = {}
        for ref in due:
            by_session.setdefault(_label(ref), []).append(ref)
        pool = ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS))
        try:
            for _ in track(pool.map(self._copy_each, by_session.values()), len(by_session)):
                pass
        finally:
            pool.shutdown(cancel_futures=True)

    def finish(self, look_again: Callable[[], Iterable[Ref]]) -> Outcome:
        """Note which version each new generation holds. That is known only of a log that is still as it was."""
        for version in self._claims.keys() & map(_version, look_again()) if self._claims else ():
            name, is_exact = self._claims[version]
            self._writer.held[name].log_version, self._writer.held[name].is_exact = version[2], is_exact
        return Outcome(len(self._written - self._known), len(self._written & self._known), len(self._failed))

    def _copy_each(self, refs: list[Ref]) -> None:
        for ref in refs:
            self._copy(ref)

    def _copy(self, ref: Ref) -> None:
        from backstory._archive.copying import take

        key, names = SessionKey(ref.source, ref.run_id), self._names.setdefault(_label(ref), [])
        try:
            taken = take(self._writer, ref, self._roots_of(ref.source), names, self._warn)
        except UnreadableLog as error:
            self._warn(f"session {ref.run_id} is not archived: {error}")
            self._failed.add(key)
            return
        self._current.add(taken.name)
        if taken.is_new:
            names.insert(0, taken.name)
            self._written.add(key)
        for name in set(taken.replaces) - self._current:
            self._writer.remove(name)
            names.remove(name)
        if taken.is_whole:
            self._claims[_version(ref)] = taken.name, taken.is_exact
        else:
            self._failed.add(key)

    def _is_resting(self, ref: Ref) -> bool:
        """Return whether a session was copied a moment ago. Each copy of a running one writes all of it again."""
        stamps = [held.stamp for name in self._names.get(_label(ref), ()) if (held := self._writer.held.get(name))]
        rest = min(sum(size for size, _ in stamps) / _BYTES_PER_SECOND_OF_REST, _LONGEST_REST)
        return any(0 <= time.time() - written / 1e9 < rest for _, written in stamps)


def _version(ref: Ref) -> _Version:
    return ref.source, ref.run_id, ref.version


def _label(ref: Ref) -> str:
    return label_of(SessionKey(ref.source, ref.run_id))
