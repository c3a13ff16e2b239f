"""Keep sessions open: each is read once and then followed, and the least recently used are let go."""

import math
import os
import threading
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count

from backstory._errors import BackstoryError
from backstory._library.full import FullLibrary
from backstory._library.handle import SessionHandle
from backstory._sources.source import Copy, SessionKey
from backstory._story.presenter import SessionPresenter
from backstory._transcript.options import KIB
from backstory._web.catalog import Catalog
from backstory._web.viewer import PAGE_LIMITS

MOST_WEIGHT = 256 * KIB * KIB  # estimated bytes of memory
_SESSION_WEIGHT = 2 * KIB * KIB
_LATEST_TRIED = 20
_versions = count(1)


class FollowedSession:
    """A followed session may be used only while its lock is held."""

    def __init__(self, copy: Copy, library: FullLibrary) -> None:
        self.copy, self._library = copy, library
        self.lock = threading.Lock()
        self.version = self.weight = 0
        self._handle: SessionHandle | None = None
        self._presenter: SessionPresenter | None = None

    @property
    def handle(self) -> SessionHandle:
        assert self._handle
        return self._handle

    @property
    def presenter(self) -> SessionPresenter:
        """The pages' presenter remembers the session's totals until the log changes."""
        if self._presenter is None:
            self._presenter = self.handle.presenter(PAGE_LIMITS, cost=True, for_page=True)
        return self._presenter

    def catch_up(self) -> None:
        handle, self._handle = self._handle, None  # after a failure halfway, the next use starts over
        try:
            if handle is None:
                handle = self._library.open(self.copy)
            elif not handle.refresh():
                self._handle = handle
                return
        except Exception:
            self._presenter, self.weight = None, 0
            raise
        self._handle, self._presenter = handle, None
        self.version, self.weight = next(_versions), handle.weight()


class Sessions:
    def __init__(self, catalog: Catalog, library: FullLibrary, most_weight: int = MOST_WEIGHT) -> None:
        self._catalog, self._library, self._most_weight = catalog, library, most_weight
        self._lock = threading.Lock()
        self._open: OrderedDict[SessionKey, FollowedSession] = OrderedDict()

    def choose(self, id: str) -> Copy:
        """Choose the copy of a session to read. A running log stays chosen, since comparing it would read it again."""
        key = self._catalog.key_of(id)
        followed, state = self._open.get(key), self._catalog.state(key)
        is_running = state and state.is_fresh
        copy = followed.copy if followed and is_running and followed.copy.is_log else self._catalog.copy_of(key)
        if copy.ref.path and not os.path.lexists(copy.ref.path):  # agents move logs, to archive or to compress them
            return self._catalog.copy_of(key, afresh=True)
        return copy

    @contextmanager
    def use(self, copy: Copy) -> Iterator[FollowedSession]:
        """Bring a session up to date, and hold it for this thread alone. Other sessions stay free meanwhile."""
        with self._lock:
            session = self._open.pop(copy.key, None)
            if session is None or _place(session.copy) != _place(copy):
                session = FollowedSession(copy, self._library)
            self._open[copy.key] = session
        with session.lock:
            self._catch_up(session)
            yield session

    def latest(self) -> str | None:
        """Give the id of the rail's first row, reading as few logs as will tell. It is mostly the newest file's."""
        for key in self._catalog.latest()[:_LATEST_TRIED]:
            with suppress(BackstoryError), self.use(self.choose(key.run_id)) as session:
                if session.presenter.outline.prompts:
                    ended_at = session.presenter.story(count=0).value.session.ended_at
                    active = ended_at.timestamp() if ended_at else session.copy.ref.modified
                    return self._catalog.listed_before(key, active) or key.run_id
        return self._catalog.listed_before(None, -math.inf)

    def version(self, key: SessionKey) -> int | None:
        """Give a number that changes when the log has, or None if the session is not open or cannot be read."""
        if (session := self._open.get(key)) is None:
            return None
        with session.lock:
            try:
                self._catch_up(session)
            except BackstoryError:
                return None
            return session.version

    def _catch_up(self, session: FollowedSession) -> None:
        try:
            session.catch_up()
        finally:
            self._let_go()

    def _let_go(self) -> None:
        """The latest session stays open, however heavy it is."""
        with self._lock:
            weight = sum(session.weight + _SESSION_WEIGHT for session in self._open.values())
            while weight > self._most_weight and len(self._open) > 1:
                weight -= self._open.popitem(last=False)[1].weight + _SESSION_WEIGHT


def _place(copy: Copy) -> object:
    """A log is followed as it grows, while any other copy is opened anew when it changes."""
    return copy.log_path or (copy.source, copy.ref.version)
