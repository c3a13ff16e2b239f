"""Put the team server together as one ASGI application."""

from sqlalchemy import select
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from backstory._team import session_routes
from backstory._team.accounts import pages, sign_in
from backstory._team.guard import Guard, refusal
from backstory._team.reviews import routes as review_routes
from backstory._team.routing import Access, Call, NoParameters, Team, TeamRoute, route
from backstory._team.tables import settings
from backstory._web.app import static_routes


def application(team: Team) -> Starlette:
    routes: list[Route] = [
        route("/healthz", NoParameters, _health, access=Access.ANYONE),
        *sign_in.routes(team),
        *pages.ROUTES,
        *session_routes.ROUTES,
        *review_routes.ROUTES,
        *(TeamRoute(file.path, file.endpoint, "GET", Access.ANYONE) for file in static_routes()),
    ]
    guard = Middleware(Guard, team, routes)
    app = Starlette(routes=routes, middleware=[guard], exception_handlers={HTTPException: _no_route})
    app.router.redirect_slashes = False  # behind a proxy, it would name the wrong scheme or host
    app.state.team, app.state.viewer = team, team.viewer
    return app


def _health(call: Call, _: NoParameters) -> Response:
    with call.team.database.read() as connection:
        connection.execute(select(settings.c.name))
    return JSONResponse({"status": "ok"})


async def _no_route(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    response = refusal(request, error.status_code, error.detail.lower())
    response.headers.update(error.headers or {})
    return response
