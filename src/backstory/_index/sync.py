"""Keeping the cache in step with the logs: only what has changed is read again."""

import sqlite3
import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from msgspec import msgpack

from backstory._index import cache, fulltext
from backstory._index.extractors import Extracted, Extractor, Job, digest, run_jobs
from backstory._readers.agent import Ref
from backstory._render import Sealer

T = TypeVar("T")

# Passes on the results of that many jobs as they come, and may draw a progress bar meanwhile.
Progress = Callable[[Iterable[tuple[Job, Extracted]], int], Iterable[tuple[Job, Extracted]]]

_SECONDS_BETWEEN_WRITES = 0.5


def key_of(found: Ref) -> int:
    return digest(f"{found.source}:{found.run_id}")


class IndexSync:
    """One use of the cache. It answers from what it has itself checked or read, whatever other processes write."""

    def __init__(self, connection: sqlite3.Connection, sealer: Sealer, progress: Progress) -> None:
        self.connection, self._sealer, self._progress = connection, sealer, progress
        self.unreadable: dict[Ref, str] = {}
        self._fresh: dict[str, dict[Ref, bytes]] = {}

    def keep_only(self, sessions: Iterable[Ref]) -> None:
        stored = {session for (session,) in self.connection.execute("SELECT session FROM extracts")}
        if gone := stored - set(map(key_of, sessions)):
            fulltext.create(self.connection)
            with self.connection:
                cache.drop_extracts(self.connection, gone)
                for session in gone:
                    fulltext.remove(self.connection, session)

    def refresh(self, sessions: Sequence[Ref], stages: Sequence[Extractor[Any]]) -> None:
        if fulltext.PASSAGES in stages:
            fulltext.create(self.connection)
        keys = {found: (key_of(found), digest(f"{found.path}:{found.version}")) for found in sessions}
        owed: dict[Ref, list[Extractor[Any]]] = {}
        for stage in stages:
            stored, fresh = cache.load_extracts(self.connection, stage.name), self._fresh.setdefault(stage.name, {})
            for found, (key, stamp) in keys.items():
                if key in stored and stored[key][0] == stamp:
                    fresh[found] = stored[key][1]
                else:
                    owed.setdefault(found, []).append(stage)
        unwritten: list[tuple[Extractor[Any], int, int, bytes]] = []
        written_at = time.monotonic()
        for (found, owed_stages), extracted in self.extract(list(owed.items())):
            for stage, data in zip(owed_stages, extracted, strict=True):
                self._fresh[stage.name][found] = b"" if stage is fulltext.PASSAGES else data
                unwritten.append((stage, *keys[found], data))
            if time.monotonic() - written_at > _SECONDS_BETWEEN_WRITES:
                self._write(unwritten)
                unwritten, written_at = [], time.monotonic()
        self._write(unwritten)

    def values(self, stage: Extractor[T]) -> dict[Ref, T]:
        """Of the sessions that were refreshed for `stage`, and could be read."""
        decode = msgpack.Decoder(stage.shape).decode
        return {found: decode(data) for found, data in self._fresh[stage.name].items()}

    def extract(self, jobs: list[Job]) -> Iterable[tuple[Job, list[bytes]]]:
        """Read sessions, noting those that cannot be."""
        for job, extracted in self._progress(run_jobs(jobs, self._sealer), len(jobs)) if jobs else ():
            if isinstance(extracted, str):
                self.unreadable[job[0]] = extracted
            else:
                yield job, extracted

    def _write(self, extracts: list[tuple[Extractor[Any], int, int, bytes]]) -> None:
        """In one short transaction, so that other commands wait little and a kill leaves nothing half done."""
        with self.connection:
            for stage, key, stamp, data in extracts:
                # This statement comes first: it takes the write lock, under which the index is then read.
                cache.store_extract(
                    self.connection, stage.name, key, stamp, b"" if stage is fulltext.PASSAGES else data
                )
                if stage is fulltext.PASSAGES:
                    fulltext.add(self.connection, key, msgpack.decode(data, type=stage.shape))
