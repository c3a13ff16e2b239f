"""Keep a few logs open while their agents write to them, so that each change costs only the new bytes."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec import Struct

from backstory._readers.driver import LineLog, Log
from backstory._sources.source import Copy

_MOST_OPEN = 4
_MAY_GROW_SECONDS = 3600  # after the last write


class _Kept(Struct):
    log: Log
    version: str
    is_skimmed: bool


class OpenLogs:
    """One instance serves many threads. None waits for another: a log that is lent out is opened once more."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._kept: dict[object, _Kept] = {}  # the one that was used last comes last

    def __contains__(self, copy: Copy) -> bool:
        return _key(copy) in self._kept

    @contextmanager
    def borrow(self, copy: Copy, *, may_skim: bool = False) -> Iterator[Log]:
        """Lend a log that is up to date, and that does not change within the block."""
        key = _key(copy)
        with self._lock:
            kept = self._kept.pop(key, None)
        if not kept or (kept.is_skimmed and not may_skim) or not _catch_up(kept, copy.ref.version):
            kept = _Kept(copy.open(may_skim=may_skim), copy.ref.version, may_skim)
        yield kept.log  # after an error it is not put back
        if may_grow(copy) and isinstance(kept.log, LineLog):
            with self._lock:
                self._kept[key] = kept
                if len(self._kept) > _MOST_OPEN:
                    del self._kept[next(iter(self._kept))]


def may_grow(copy: Copy) -> bool:
    return copy.is_log and time.time() - copy.ref.modified < _MAY_GROW_SECONDS


def _key(copy: Copy) -> object:
    return (copy.ref.file, copy.ref.run_id) if copy.is_log else None


def _catch_up(kept: _Kept, version: str) -> bool:
    """Read what is new. Return False if only something beside the log's files has changed, such as a title."""
    is_current = kept.log.refresh() or kept.version == version
    kept.version = version
    return is_current
