"""Show this machine's logs in the viewer, and follow them as they grow."""

import os
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

from starlette.responses import Response

from backstory._errors import BackstoryError, NotFound, UnreadableLog
from backstory._library.full import FullLibrary
from backstory._sources.source import SessionKey
from backstory._transcript.records import Session
from backstory._views.html import rail
from backstory._web.catalog import Catalog, State
from backstory._web.reviews import Reviews
from backstory._web.routing import failure
from backstory._web.sessions import Sessions
from backstory._web.viewer import HeldSession, Viewer, Watch

T = TypeVar("T")


class LocalViewer(Viewer):
    def __init__(self, library: FullLibrary, reviews: Reviews) -> None:
        super().__init__(library)
        self._catalog = Catalog(library)
        self._sessions = Sessions(self._catalog, library)
        self.reviews = reviews

    @contextmanager
    def session(self, id: str) -> Iterator[HeldSession]:
        """Hold one of the library's sessions, or else one that only the review knows, from a checkpoint or a team."""
        try:
            copy = self._sessions.choose(id)
        except NotFound:
            known = self.reviews.sessions()
            if not (saved := known.get(id) or next((c for c in known.values() if c.key.address == id), None)):
                raise
            copy = saved
        with self._sessions.use(copy) as session:
            state = self._catalog.state(copy.key)
            yield HeldSession(session.handle, session.presenter, is_growing=bool(state and state.is_fresh))

    def latest(self) -> str | None:
        return self._sessions.latest()

    def welcome(self) -> str:
        return rail.welcome(self.library.places(), has_logs=bool(self._catalog.latest()))

    def watch(self, id: str) -> Watch:
        return _Watch(self._catalog, self._sessions, id).news

    def refusal(self, error: Exception) -> Response:
        if isinstance(error, BackstoryError):
            return failure(404 if isinstance(error, NotFound | UnreadableLog) else 422, self.sealer.mask(str(error)))
        if os.environ.get("BACKSTORY_DEBUG"):
            traceback.print_exception(error)
        return failure(500, f"unexpected {type(error).__name__}; run with BACKSTORY_DEBUG=1 for the details")

    def ask(self, question: Callable[[FullLibrary], T]) -> T:
        return self._catalog.ask(question)

    def running(self, sessions: Iterable[Session]) -> set[str]:
        return self._catalog.running(sessions)


class _Watch:
    """A watch knows what one page has been told: nothing at first, so a page that reconnects catches up."""

    def __init__(self, catalog: Catalog, sessions: Sessions, id: str) -> None:
        self._catalog, self._sessions, self._id = catalog, sessions, id
        self._key: SessionKey | None = None
        self._revision = self._version = -1
        self._state: State | None = None

    def news(self) -> list[str]:
        catalog = self._catalog
        catalog.poll()
        news = ["rail"] if catalog.revision != self._revision else []
        self._revision = catalog.revision
        if news and self._id and not self._key:
            with suppress(NotFound):
                self._key = catalog.key_of(self._id)
        return ["session", *news] if self._key and self._has_changed(self._key) else news

    def _has_changed(self, key: SessionKey) -> bool:
        version, state = self._sessions.version(key), self._catalog.state(key)
        was, self._state = self._state, state
        if version is None:  # it was let go, or is gone, and is not worth reading again until its files change
            return state != was
        known, self._version = self._version, version
        return version != known or (state and state.is_fresh) != (was and was.is_fresh)
