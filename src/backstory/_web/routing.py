"""What every route shares: checked parameters, a thread to work on, and errors that give nothing away."""

import os
import traceback
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Annotated, TypeVar

import msgspec
from anyio import to_thread
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from backstory._errors import BackstoryError, NotFound, UnreadableLog
from backstory._library.full import FullLibrary
from backstory._web.catalog import Catalog
from backstory._web.reviews import Reviews
from backstory._web.sessions import FollowedSession, Sessions

T = TypeVar("T")

Count = Annotated[int, msgspec.Meta(ge=0, le=2**53)]
Ordinal = Annotated[int, msgspec.Meta(ge=1, le=2**53)]


class Viewer:
    """A viewer holds what the routes of one server work on."""

    def __init__(self, library: FullLibrary, reviews: Reviews) -> None:
        self.library, self.sealer = library, library.sealer
        self.catalog = Catalog(library)
        self.sessions = Sessions(self.catalog, library)
        self.reviews = reviews

    def session(self, id: str) -> AbstractContextManager[FollowedSession]:
        """Use one of the library's sessions, or else one that only the review knows, from a checkpoint."""
        try:
            copy = self.sessions.choose(id)
        except NotFound:
            if not (saved := self.reviews.sessions().get(id)):
                raise
            copy = saved
        return self.sessions.use(copy)


def route(path: str, asked: type[T], answer: Callable[[Viewer, T], Response], method: str = "GET") -> Route:
    """`asked` is a Struct of the parameters: those of the address, or a POST's JSON."""

    async def endpoint(request: Request) -> Response:
        viewer: Viewer = request.app.state.viewer
        try:
            if method == "POST":
                parameters = msgspec.json.decode(await request.body(), type=asked)
            else:
                parameters = msgspec.convert({**request.query_params, **request.path_params}, asked, strict=False)
        except (msgspec.DecodeError, UnicodeError) as error:
            return failure(400, viewer.sealer.mask(f"bad parameter: {error}"))
        try:
            return await off_loop(lambda: answer(viewer, parameters))
        except BackstoryError as error:
            return failure(404 if isinstance(error, NotFound | UnreadableLog) else 422, viewer.sealer.mask(str(error)))
        except Exception as error:
            if os.environ.get("BACKSTORY_DEBUG"):
                traceback.print_exc()
            return failure(500, f"unexpected {type(error).__name__}; run with BACKSTORY_DEBUG=1 for the details")

    return Route(path, endpoint, methods=[method])


def failure(status: int, message: str) -> Response:
    return JSONResponse({"error": message}, status, {"WWW-Authenticate": "Bearer"} if status == 401 else None)


async def off_loop(work: Callable[[], T]) -> T:
    """Run blocking work on a pool's thread, without waiting for it once its request is cancelled."""
    return await to_thread.run_sync(work, abandon_on_cancel=True)
