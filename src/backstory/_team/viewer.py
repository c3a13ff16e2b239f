"""Show a team's pushes in the viewer. No session is kept in memory, so any process can answer any request."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from starlette.responses import Response

from backstory._errors import NotFound
from backstory._library.full import FullLibrary
from backstory._library.library import Setup
from backstory._readers.agent import Machine
from backstory._team.errors import Conflict
from backstory._team.reviews.reading import StoredReviews
from backstory._team.store import selection
from backstory._team.store.index import TeamIndex
from backstory._team.store.reading import StoredHandle
from backstory._team.store.source import Store
from backstory._views.html.engine import render
from backstory._web.viewer import PAGE_LIMITS, HeldSession, Viewer, Watch

_POLL_SECONDS = 1


class TeamViewer(Viewer):
    def __init__(self, store: Store, setup: Setup) -> None:
        self.index = TeamIndex(store, setup.warn)
        machine = Machine(Path(store.sealer.home))
        super().__init__(FullLibrary(Setup(machine=machine, config=setup.config, warn=setup.warn, index=self.index)))
        self._store, self.reviews = store, StoredReviews(store)
        self._revision, self._polled_at = 0, -math.inf

    @contextmanager
    def session(self, id: str) -> Iterator[HeldSession]:
        with self._store.database.read() as connection:
            handle = StoredHandle(connection, selection.find(connection, id).id, self.sealer)
            yield HeldSession(handle, handle.presenter(PAGE_LIMITS))

    def latest(self) -> str | None:
        with self._store.database.read() as connection:
            return next((stored.key.address for stored in selection.listed(connection, [], limit=1)), None)

    def welcome(self) -> str:
        return render("team_welcome.html")

    def watch(self, id: str) -> Watch:
        told_revision, told_version = -1, None

        def news() -> list[str]:
            nonlocal told_revision, told_version
            if (revision := self._poll()) == told_revision:
                return []
            was, told_revision, told_version = told_version, revision, self._version_of(id)
            return ["session", "rail"] if id and told_version != was else ["rail"]

        return news

    def refusal(self, error: Exception) -> Response:
        raise error

    def _poll(self) -> int:
        """Return the store's revision. However many pages are open, the database is asked once a second."""
        if (now := time.monotonic()) - self._polled_at >= _POLL_SECONDS:
            self._polled_at = now  # first, so that no other page waits for a database that is slow to answer
            self._revision = self._store.revision()
        return self._revision

    def _version_of(self, id: str) -> str:
        with suppress(NotFound, Conflict), self._store.database.read() as connection:
            return selection.find(connection, id).version
        return ""
