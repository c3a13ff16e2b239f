"""Every request passes here: it is refused unless its route allows its sender, and its errors become answers."""

import os
import time
import traceback
from collections.abc import Sequence
from contextlib import suppress

from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import BaseRoute, Match
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from backstory._errors import BackstoryError
from backstory._team.accounts import credentials, limits
from backstory._team.accounts.cookies import cookie_name
from backstory._team.accounts.members import Member
from backstory._team.accounts.sign_in import sign_in_page
from backstory._team.errors import DatabaseAway, Forbidden, NotSignedIn, TooLarge, TooMany, status_of
from backstory._team.routing import SMALL_BODY, Access, Team, TeamRoute, network_address, usual_access
from backstory._views.html.engine import render
from backstory._web.guard import with_safe_headers
from backstory._web.routing import failure, off_loop

_QUIET_SECONDS = 60  # for so long after the operator is told that the database is away, they are not told again


class _NoCookie(NotSignedIn):
    """A request has no token, and no cookie that is valid."""


class Guard:
    """A route is closed to all but members unless it says otherwise, and so is a path that has no route."""

    def __init__(self, app: ASGIApp, team: Team, routes: Sequence[BaseRoute]) -> None:
        self._app, self._team, self._routes = app, team, routes
        self._quiet_until = 0.0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, send = Request(scope), with_safe_headers(send)
        has_answered = False

        async def note_and_send(message: Message) -> None:
            nonlocal has_answered
            has_answered = True
            await send(message)

        try:
            await self._pass_on(request, receive, note_and_send)
        except ClientDisconnect:
            pass
        except Exception as error:
            response = self._refusal(request, error)
            if not has_answered:
                await response(scope, receive, send)

    async def _pass_on(self, request: Request, receive: Receive, send: Send) -> None:
        access, max_body = self._rules(request)
        if access is not Access.ANYONE:
            request.state.member = await off_loop(lambda: self._admit(request, access))
        elif request.method not in ("GET", "HEAD"):
            self._refuse_forgery(request)
        try:
            await self._app(request.scope, _bounded(request, receive, max_body), send)
        except BackstoryError as error:
            if access is Access.WRITE and status_of(error) in (400, 413):
                with suppress(TooMany):
                    await off_loop(lambda: limits.FAILED_CHANGES.count(self._team.database, request.state.member.id))
            raise

    def _rules(self, request: Request) -> tuple[Access, int]:
        route = next((route for route in self._routes if route.matches(request.scope)[0] is Match.FULL), None)
        if isinstance(route, TeamRoute):
            return route.access, route.max_body
        return usual_access(request.method) if route else Access.READ, SMALL_BODY

    def _admit(self, request: Request, access: Access) -> Member:
        if token := self._token_of(request):
            member = self._by_token(request, token)
            if access in (Access.OWN_ACCOUNT, Access.ADMIN):
                raise Forbidden("a token cannot manage tokens or members; sign in with a browser")
        else:
            member = self._by_cookie(request)
        if access is Access.ADMIN and member.role != "admin":
            raise Forbidden("only an admin may manage members")
        if access is Access.WRITE:
            if member.role == "read-only":
                raise Forbidden("this token or member is read-only")
            limits.FAILED_CHANGES.check(self._team.database, member.id)
            limits.CHANGES.count(self._team.database, member.id)
        return member

    def _token_of(self, request: Request) -> str:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        token = token.strip() if scheme.lower() == "bearer" else ""
        # A page also sends the token of any local viewer that once had this port.
        is_leftover = cookie_name(self._team.url) in request.cookies and not credentials.looks_like("token", token)
        return "" if is_leftover else token

    def _by_token(self, request: Request, token: str) -> Member:
        if member := credentials.identify(self._team.database, "token", token):
            return member
        limits.WRONG_SECRETS.count(self._team.database, network_address(request))
        raise NotSignedIn("this token is wrong, has expired or was revoked")

    def _by_cookie(self, request: Request) -> Member:
        # A cookie that has ended is no failed sign-in: a page that was left open sends it again and again.
        cookie = request.cookies.get(cookie_name(self._team.url))
        if not (member := cookie and credentials.identify(self._team.database, "cookie", cookie)):
            raise _NoCookie("sign in, or send a member's token as `Authorization: Bearer`")
        if request.method not in ("GET", "HEAD"):
            self._refuse_forgery(request)
        return member

    def _refuse_forgery(self, request: Request) -> None:
        """Require the browser's word that our own page is asking. SameSite alone would trust a sibling host or port."""
        site = request.headers.get("sec-fetch-site")
        if not (site == "same-origin" if site else request.headers.get("origin") == self._team.url):
            raise Forbidden("this request did not come from one of this server's pages")

    def _refusal(self, request: Request, error: Exception) -> Response:
        status = status_of(error) if isinstance(error, BackstoryError) else 500
        response = refusal(request, status, self._explain(error))
        if status in (429, 503):
            response.headers["Retry-After"] = str(error.seconds_left if isinstance(error, TooMany) else 5)
        if isinstance(error, _NoCookie):
            response.headers["Backstory-Signed-Out"] = "true"  # on which a page loads itself again, to sign in
        return response

    def _explain(self, error: Exception) -> str:
        """Return what the sender is told of an error, and tell the operator of any that is theirs to mend."""
        if isinstance(error, DatabaseAway):
            if time.monotonic() >= self._quiet_until:
                self._quiet_until = time.monotonic() + _QUIET_SECONDS
                self._team.setup.warn(str(error))
            return "the server cannot reach its database; try again shortly"
        if isinstance(error, BackstoryError):
            return self._team.sealer.mask(str(error))
        if os.environ.get("BACKSTORY_DEBUG"):
            traceback.print_exception(error)
        place = traceback.extract_tb(error.__traceback__)[-1]
        self._team.setup.warn(f"unexpected {type(error).__name__} in {place.name}; BACKSTORY_DEBUG=1 shows more")
        return f"unexpected {type(error).__name__}"


def refusal(request: Request, status: int, message: str) -> Response:
    """Answer a program with JSON, and a person who has followed a link with a page."""
    if request.method != "GET" or "text/html" not in request.headers.get("accept", ""):
        return failure(status, message)
    if status == 401:
        return HTMLResponse(sign_in_page(request.app.state.team), status, {"WWW-Authenticate": "Bearer"})
    return HTMLResponse(render("refusal.html", status=status, message=message), status)


def _bounded(request: Request, receive: Receive, most: int) -> Receive:
    """Refuse a body that is too large: at once if it declares its length, and else as it arrives."""
    too_large = TooLarge(f"this request is over the limit of {most // 2**20} MiB")
    if int(request.headers.get("content-length", 0)) > most:
        raise too_large
    received = 0

    async def bounded_receive() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        if received > most:
            raise too_large
        return message

    return bounded_receive
