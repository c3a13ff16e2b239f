"""Assemble the viewer as one ASGI application."""

from starlette.applications import Starlette
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp

from backstory._views.html.engine import render, static_files, static_folder
from backstory._web import api, fragments, live, rail, review, usage
from backstory._web.guard import Guard
from backstory._web.viewer import Viewer

ROUTES = [*api.ROUTES, *fragments.ROUTES, *live.ROUTES, *rail.ROUTES, *review.ROUTES, *usage.ROUTES]
# Each page's template. A page is a shell without data, so anyone may fetch it.
PAGES = {"/": "viewer.html", "/review": "review.html", "/usage": "usage.html"}


def application(viewer: Viewer, token: str) -> ASGIApp:
    has_review = viewer.reviews.has_repository
    pages = [_constant(path, render(template, has_review=has_review), "text/html") for path, template in PAGES.items()]
    public = [*pages, *static_routes()]
    app = Starlette(routes=[*ROUTES, *public])
    app.state.viewer = viewer
    return Guard(app, token, {route.path for route in public})


def static_routes() -> list[Route]:
    return [_constant(f"{static_folder()}/{name}", *file) for name, file in static_files().items()]


def _constant(path: str, text: str, media_type: str) -> Route:
    headers = {} if media_type == "text/html" else {"Cache-Control": "max-age=604800, immutable"}

    async def endpoint(_: object) -> Response:
        return Response(text, headers=headers, media_type=media_type)

    return Route(path, endpoint)
