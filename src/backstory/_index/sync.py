"""Keep the cache in step with the sources: only what has changed is read again."""

import sqlite3
import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from backstory._index import cache
from backstory._index.extractors import Extractor, Job, digest
from backstory._sources.source import Copy

# It runs jobs, and gives each with its extractors' encoded results, but for those that fail.
RunJobs = Callable[[list[Job]], Iterable[tuple[Job, list[bytes]]]]

_SECONDS_BETWEEN_WRITES = 0.5


def cache_key(copy: Copy) -> int:
    """Two copies of one version of a session hold the same, so they share their place in the cache."""
    ref = copy.ref
    return digest(f"{ref.source}:{ref.run_id}:{ref.version}")


class IndexSync:
    """This fills the cache for one question, while other processes may be writing to it too."""

    def __init__(self, connection: sqlite3.Connection, run_jobs: RunJobs) -> None:
        self._connection, self._run_jobs = connection, run_jobs
        self._unreadable: set[int] = set()

    def fill(self, extractors: Sequence[Extractor[Any]], copies: dict[int, Copy]) -> list[set[int]]:
        """Run each extractor on the copies, given by cache key, that it has not seen, and return the keys it now has.

        A read transaction is left open in which those are present, whatever other processes then drop.
        """
        connection = self._connection
        connection.rollback()
        for extractor in extractors:
            cache.create_tables(connection, extractor.schema)
        while True:
            connection.execute("BEGIN")
            extracted = [cache.keys_extracted(connection, extractor.name) for extractor in extractors]
            missing = set().union(*(copies.keys() - keys for keys in extracted)) - self._unreadable
            if not missing:
                return extracted
            connection.rollback()
            self._extract(
                {
                    key: Job(copy, [each for each, keys in zip(extractors, extracted, strict=True) if key not in keys])
                    for key, copy in copies.items()
                    if key in missing
                }
            )

    def _extract(self, owed: dict[int, Job]) -> None:
        self._unreadable |= owed.keys()
        unwritten: list[tuple[Job, list[bytes]]] = []
        written_at = time.monotonic()
        for done in self._run_jobs(list(owed.values())):
            unwritten.append(done)
            if time.monotonic() - written_at > _SECONDS_BETWEEN_WRITES:
                self._write(unwritten)
                unwritten, written_at = [], time.monotonic()
        self._write(unwritten)

    def _write(self, results: list[tuple[Job, list[bytes]]]) -> None:
        """One short transaction makes other commands wait little, and a kill leaves nothing half done."""
        with self._connection as connection:
            for job, extracts in results:
                key = cache_key(job.copy)
                self._unreadable.discard(key)
                cache.add_copy(connection, key, digest(job.copy.source.name))  # which takes the write lock
                for extractor, data in zip(job.extractors, extracts, strict=True):
                    if not cache.has_extract(connection, extractor.name, key):
                        cache.add_extract(connection, extractor.name, key, extractor.store(connection, key, data))
