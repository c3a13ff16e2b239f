"""Provide what every route shares: checked parameters, a thread to work on, and errors that give nothing away."""

from collections.abc import Callable
from typing import Annotated, TypeVar

import msgspec
from anyio import to_thread
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from backstory._web.viewer import Viewer

T = TypeVar("T")

Count = Annotated[int, msgspec.Meta(ge=0, le=2**53)]
Ordinal = Annotated[int, msgspec.Meta(ge=1, le=2**53)]


def route(path: str, asked: type[T], answer: Callable[[Viewer, T], Response], method: str = "GET") -> Route:
    """`asked` is a Struct of the parameters: those of the address, or a POST's JSON."""

    async def endpoint(request: Request) -> Response:
        viewer: Viewer = request.app.state.viewer
        try:
            if method == "POST":
                parameters = msgspec.json.decode(await request.body(), type=asked)
            else:
                parameters = msgspec.convert({**request.query_params, **request.path_params}, asked, strict=False)
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            return failure(400, viewer.sealer.mask(f"bad parameter: {error}"))
        try:
            return await off_loop(lambda: answer(viewer, parameters))
        except Exception as error:
            return viewer.refusal(error)

    return Route(path, endpoint, methods=[method])


def failure(status: int, message: str) -> Response:
    return JSONResponse({"error": message}, status, {"WWW-Authenticate": "Bearer"} if status == 401 else None)


async def off_loop(work: Callable[[], T]) -> T:
    """Run blocking work on a pool's thread, without waiting for it once its request is cancelled."""
    return await to_thread.run_sync(work, abandon_on_cancel=True)
