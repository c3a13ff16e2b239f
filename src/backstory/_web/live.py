"""Server-sent events. They only say that something has changed; the page then asks for what it lacks."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import suppress

from msgspec import Struct
from starlette.responses import Response, StreamingResponse

from backstory._errors import NotFound
from backstory._sources.source import SessionKey
from backstory._web.catalog import State
from backstory._web.routing import Viewer, off_loop, route

_POLL_SECONDS, _HEARTBEAT_SECONDS = 0.2, 10


class _Live(Struct):
    id: str = ""


class _Watch:
    """A watch knows what one page has been told: nothing at first, so a page that reconnects catches up."""

    def __init__(self, viewer: Viewer, id: str) -> None:
        self._viewer, self._id = viewer, id
        self._key: SessionKey | None = None
        self._revision = self._version = -1
        self._state: State | None = None

    def news(self) -> list[str]:
        catalog = self._viewer.catalog
        catalog.poll()
        news = ["rail"] if catalog.revision != self._revision else []
        self._revision = catalog.revision
        if news and self._id and not self._key:
            with suppress(NotFound):
                self._key = catalog.key_of(self._id)
        return ["session", *news] if self._key and self._has_changed(self._key) else news

    def _has_changed(self, key: SessionKey) -> bool:
        version, state = self._viewer.sessions.version(key), self._viewer.catalog.state(key)
        was, self._state = self._state, state
        if version is None:  # it was let go, or is gone, and is not worth reading again until its files change
            return state != was
        known, self._version = self._version, version
        return version != known or (state and state.is_fresh) != (was and was.is_fresh)


def _live(viewer: Viewer, asked: _Live) -> Response:
    return StreamingResponse(_events(_Watch(viewer, asked.id)), media_type="text/event-stream")


async def _events(watch: _Watch) -> AsyncIterator[str]:
    spoke = time.monotonic()
    while True:
        started = time.monotonic()
        news = await off_loop(watch.news)
        took = time.monotonic() - started
        if news or started - spoke > _HEARTBEAT_SECONDS:
            spoke = started
            yield "".join(f"data: {name}\n\n" for name in news) or ":\n\n"
        await asyncio.sleep(min(max(_POLL_SECONDS, took), 1))  # a database is read whole at each change


ROUTES = [route("/fragments/live", _Live, _live)]
