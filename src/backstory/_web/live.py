"""Stream server-sent events. They only say that something has changed; the page then asks for what it lacks."""

import asyncio
import time
from collections.abc import AsyncIterator

from msgspec import Struct
from starlette.responses import Response, StreamingResponse

from backstory._web.routing import off_loop, route
from backstory._web.viewer import Viewer, Watch

_POLL_SECONDS, _HEARTBEAT_SECONDS = 0.2, 10
_UNBUFFERED = {"X-Accel-Buffering": "no"}  # or nginx would hold the events back


class _Live(Struct):
    id: str = ""


def _live(viewer: Viewer, asked: _Live) -> Response:
    return StreamingResponse(_events(viewer.watch(asked.id)), headers=_UNBUFFERED, media_type="text/event-stream")


async def _events(watch: Watch) -> AsyncIterator[str]:
    spoke = time.monotonic()
    while True:
        started = time.monotonic()
        news = await off_loop(watch)
        took = time.monotonic() - started
        if news or started - spoke > _HEARTBEAT_SECONDS:
            spoke = started
            yield "".join(f"data: {name}\n\n" for name in news) or ":\n\n"
        await asyncio.sleep(min(max(_POLL_SECONDS, took), 1))  # a database is read whole at each change


ROUTES = [route("/fragments/live", _Live, _live)]
