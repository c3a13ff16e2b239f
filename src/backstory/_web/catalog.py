"""Track which sessions there are. However many pages are open, the sources are asked once for all of them."""

import math
import threading
import time
from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar

from backstory._errors import NotFound
from backstory._library.full import FullLibrary
from backstory._sources.source import Copy, SessionKey
from backstory._transcript.records import Session

T = TypeVar("T")

_FRESH_SECONDS = 120
_SHORTEST_REST = 0.5
# Each of these jobs waits so many times as long as it last took, so that neither keeps a core busy.
_LOOK_REST, _LISTING_REST = 5, 30


class State(NamedTuple):
    versions: tuple[str, ...]  # of each copy
    is_fresh: bool  # its log was written to just now, by its agent or by a copy
    is_archived: bool  # nothing else has it

    @property
    def flags(self) -> tuple[bool, bool]:
        return self.is_fresh, self.is_archived


class Catalog:
    def __init__(self, library: FullLibrary) -> None:
        self._library = library
        self._looking, self._listing = threading.Lock(), threading.Lock()
        self._copies: dict[SessionKey, list[Copy]] = {}
        self._looked_at = self._next_look = self._next_listing = -math.inf
        self._announced: dict[SessionKey, State] = {}
        self._pinned, self._listed_revision = library, -1
        self.revision = 0  # grows whenever the rail is worth drawing again

    def poll(self) -> None:
        """Ask the sources if that is due, and nobody else is at it."""
        if time.monotonic() >= self._next_look and not self._looking.locked():
            self._look()

    def key_of(self, id: str) -> SessionKey:
        """Find a session by its id, as logged or as masked, or by the start of it."""
        if exact := next((key for key in self._copies if id in (key.run_id, key.address)), None):
            return exact
        self._look()
        try:
            return self._library.pinned(self._all_copies()).find(id).key
        except NotFound:
            raise NotFound("no session has this id, or several start so") from None

    def copy_of(self, key: SessionKey, *, afresh: bool = False) -> Copy:
        if afresh:
            self._look()
        if key not in self._copies:
            raise NotFound("this session's log is gone")
        return self._library.pinned(self._copies[key]).find(key.run_id)

    def latest(self) -> list[SessionKey]:
        """List the sessions by their files' times, the latest first, without reading any."""
        self._look()
        return list(self._copies)

    def state(self, key: SessionKey) -> State | None:
        """Give a session's state as last seen, or None if it is gone."""
        return _state(copies) if (copies := self._copies.get(key)) else None

    def running(self, sessions: Iterable[Session]) -> set[str]:
        """Give the ids of those sessions whose logs are fresh, and end on a record that is."""
        keys = (key for key, copies in self._copies.items() if _state(copies).is_fresh)
        recent = {each.run_id for each in sessions if not each.ended_at or _is_recent(each.ended_at.timestamp())}
        return recent.intersection(self._library.sealer.mask(key.run_id) for key in keys) if recent else recent

    def listed_before(self, key: SessionKey | None, active: float) -> str | None:
        """Give the id of the rail's first row, if that comes before this session, which was last active then.

        A log holds nothing later than its file's time, so only the files written since have to be read.
        """
        rivals = [copy for copy in self._all_copies() if copy.key != key and copy.ref.modified >= active]
        if not rivals:
            return None
        for row in self._library.pinned(rivals).listing(limit=1).value.rows:
            if not key or (row.active_at.timestamp(), row.session.run_id) > (active, key.run_id):
                return row.session.run_id
        return None

    def ask(self, question: Callable[[FullLibrary], T]) -> T:
        """Answer from the sessions as of the current revision, so that a growing log is not read for each request."""
        with self._listing:
            if self._listed_revision < 0:
                self._look()
            else:
                self.poll()
            revision, library, started = self.revision, self._pinned, time.monotonic()
            if revision != self._listed_revision:
                library.listing(limit=0)  # which reads what has changed
                # The first fills the cache, so its time says nothing of the next one's.
                self._next_listing = _after_rest(started, 1 if self._listed_revision < 0 else _LISTING_REST)
                self._listed_revision = revision
        return question(library)

    def _all_copies(self) -> list[Copy]:
        return [copy for copies in self._copies.values() for copy in copies]

    def _look(self) -> None:
        asked = time.monotonic()
        with self._looking:
            if self._looked_at > asked:  # by someone else, while this thread waited
                return
            self._looked_at = started = time.monotonic()
            copies: dict[SessionKey, list[Copy]] = {}
            for copy in self._library.copies():
                copies.setdefault(copy.key, []).append(copy)
            self._copies = dict(sorted(copies.items(), key=lambda item: -item[1][0].ref.modified))
            self._next_look = _after_rest(started, _LOOK_REST)
            self._announce({key: _state(each) for key, each in copies.items()})

    def _announce(self, states: dict[SessionKey, State]) -> None:
        """A session that comes, goes, starts or stops is news at once. Growth waits: listing it sums it up anew."""
        old = self._announced
        is_news = states.keys() != old.keys() or any(old[key].flags != states[key].flags for key in states)
        has_rested = time.monotonic() >= self._next_listing and not self._listing.locked()
        if is_news or (states != old and has_rested):
            self._announced, self._pinned = states, self._library.pinned(self._all_copies())
            self.revision += 1


def _state(copies: list[Copy]) -> State:
    is_fresh = any(copy.is_log and _is_recent(copy.ref.modified) for copy in copies)
    return State(tuple(copy.ref.version for copy in copies), is_fresh, all(copy.ref.is_archived for copy in copies))


def _is_recent(timestamp: float) -> bool:
    return abs(time.time() - timestamp) < _FRESH_SECONDS


def _after_rest(started: float, times: int) -> float:
    now = time.monotonic()
    return now + max(_SHORTEST_REST, times * (now - started))
