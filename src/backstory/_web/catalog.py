"""Which sessions there are. However many pages are open, the disk is looked at once for all of them."""

import math
import threading
import time

from backstory._errors import NotFound
from backstory._index.models import Listing
from backstory._library.library import Library
from backstory._readers.agent import Ref
from backstory._sealed import Sealed

_RUNNING_SECONDS = 120  # a log that was written to this recently belongs to a running session
_SHORTEST_REST = 0.5
# Each of these jobs waits so many times as long as it last took, so that neither keeps a core busy.
_LOOK_REST, _LISTING_REST = 5, 30


class Catalog:
    def __init__(self, library: Library) -> None:
        self._library = library
        self._looking, self._listing = threading.Lock(), threading.Lock()
        self._found: dict[str, Ref] = {}
        self._looked_at = self._next_look = self._next_listing = -math.inf
        self._announced: dict[str, tuple[str, bool]] = {}
        self._listed: tuple[int, Sealed[Listing]] | None = None
        self.edition = 0  # grows whenever the rail is worth drawing again

    def poll(self) -> None:
        """Look at the disk if that is due, and nobody else is at it."""
        if time.monotonic() >= self._next_look and not self._looking.locked():
            self._look()

    def find(self, id: str, *, afresh: bool = False) -> Ref:
        """By its id, as logged or as masked, or by the start of it."""
        if afresh or id not in self._found:
            self._look()
        known = self._found
        if id in known:
            return known[id]
        matches = [found for found in known.values() if id and found.run_id.lower().startswith(id.lower())]
        matches = matches or [found for found in known.values() if self._library.sealer.mask(found.run_id) == id]
        if len(matches) != 1:
            raise NotFound("several sessions' ids start so" if matches else "no session has this id")
        return matches[0]

    def latest(self) -> list[Ref]:
        """The latest first, by the files' times, so without reading any."""
        self._look()
        return list(self._found.values())

    def state(self, found: Ref) -> tuple[str, bool] | None:
        """A session's stamp and whether it is running, as last seen; None if it is gone."""
        seen = self._found.get(found.run_id)
        return _state(seen) if seen else None

    def running(self) -> set[str]:
        """Masked ids, like those of a listing."""
        return {self._library.sealer.mask(id) for id, found in self._found.items() if _state(found)[1]}

    def listing(self) -> Sealed[Listing]:
        """As of the current edition."""
        with self._listing:
            self.poll()
            if self._listed is None or self._listed[0] != self.edition:
                edition, started, is_first = self.edition, time.monotonic(), self._listed is None
                self._listed = (edition, self._library.listing())
                # The first fills the cache, so its time says nothing of the next one's.
                self._next_listing = _after_rest(started, 1 if is_first else _LISTING_REST)
            return self._listed[1]

    def _look(self) -> None:
        asked = time.monotonic()
        with self._looking:
            if self._looked_at > asked:  # by someone else, while this thread waited
                return
            self._looked_at = started = time.monotonic()
            found: dict[str, Ref] = {}
            for session in self._library.discover():
                found.setdefault(session.run_id, session)
            self._found, self._next_look = found, _after_rest(started, _LOOK_REST)
            self._announce({id: _state(session) for id, session in found.items()})

    def _announce(self, states: dict[str, tuple[str, bool]]) -> None:
        """A session that comes, goes, starts or stops is news at once. Growth waits: listing it rereads its log."""
        old = self._announced
        is_news = states.keys() != old.keys() or any(old[id][1] != state[1] for id, state in states.items())
        has_rested = time.monotonic() >= self._next_listing and not self._listing.locked()
        if is_news or (states != old and has_rested):
            self._announced = states
            self.edition += 1


def _state(found: Ref) -> tuple[str, bool]:
    return found.version, abs(time.time() - found.modified) < _RUNNING_SECONDS


def _after_rest(started: float, times: int) -> float:
    now = time.monotonic()
    return now + max(_SHORTEST_REST, times * (now - started))
