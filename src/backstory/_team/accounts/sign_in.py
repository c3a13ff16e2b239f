"""Signing a browser in, by a one-time link or through the provider, and out again."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from datetime import timedelta
from typing import Annotated
from urllib.parse import urlsplit

import msgspec
from msgspec import Meta, Struct
from starlette.responses import HTMLResponse, RedirectResponse, Response

from backstory._errors import BackstoryError
from backstory._team.accounts import credentials, limits, members
from backstory._team.accounts.cookies import clear_cookie, cookie_name, set_cookie
from backstory._team.accounts.provider import Attempt, Provider
from backstory._team.errors import Forbidden, NotSignedIn
from backstory._team.routing import Access, Call, NoParameters, Team, TeamRoute, network_address, route
from backstory._views.html.engine import render

_CALLBACK = "/sign-in/oidc/callback"
_ATTEMPT_LIFE = timedelta(minutes=15)
_LONGEST_RETURN = 2000  # bytes, so that the attempt fits in a cookie


class _Link(Struct):
    code: Annotated[str, Meta(max_length=200)]


class _Start(Struct):
    next: str = "/"


class _Callback(Struct):
    state: str = ""
    code: str = ""


class _SignOut(Struct):
    everywhere: bool = False


def sign_in_page(team: Team) -> str:
    """Draw the page that a browser gets in place of any other until it has signed in."""
    provider = team.provider and urlsplit(team.provider.issuer).hostname
    return render("sign_in.html", provider=provider, server_url=team.url)


def routes(team: Team) -> list[TeamRoute]:
    by_link = [
        route("/sign-in", NoParameters, _page, access=Access.ANYONE),
        route("/fragments/sign-in", _Link, _use_link, "POST", access=Access.ANYONE),
        route("/fragments/sign-out", _SignOut, _sign_out, "POST", access=Access.OWN_ACCOUNT),
    ]
    if not team.provider:
        return by_link
    flow = _ProviderFlow(Provider(team.provider, team.url + _CALLBACK, team.setup.warn))
    return [
        *by_link,
        route("/sign-in/oidc", _Start, flow.start, access=Access.ANYONE),
        route(_CALLBACK, _Callback, flow.finish, access=Access.ANYONE),
    ]


def _page(call: Call, _: NoParameters) -> Response:
    return HTMLResponse(sign_in_page(call.team))


def _use_link(call: Call, asked: _Link) -> Response:
    database, response = call.team.database, Response(status_code=204)
    if member := credentials.identify(database, "link", asked.code):
        with database.write() as connection:
            if credentials.spend(connection, "link", asked.code):
                set_cookie(response, call.team.url, credentials.new_cookie(connection, member), credentials.COOKIE_LIFE)
                return response
    limits.WRONG_SECRETS.count(database, network_address(call.request))
    raise NotSignedIn("this link has been used, has expired, or is another server's; ask an admin for a new one")


def _sign_out(call: Call, asked: _SignOut) -> Response:
    with call.team.database.write() as connection:
        if asked.everywhere:
            credentials.sign_out_everywhere(connection, call.member)
        else:
            credentials.spend(connection, "cookie", call.request.cookies[cookie_name(call.team.url)])
    response = Response(status_code=204)
    clear_cookie(response, call.team.url)
    return response


class _ProviderFlow:
    """Each attempt is kept in a cookie that is named after it, so it is bound to its browser and tabs do not clash."""

    def __init__(self, provider: Provider) -> None:
        self._provider = provider

    def start(self, call: Call, asked: _Start) -> Response:
        attempt, path = Attempt.new(), asked.next if len(asked.next.encode()) <= _LONGEST_RETURN else "/"
        response = RedirectResponse(self._provider.address_for(attempt), 303)
        kept = urlsafe_b64encode(msgspec.msgpack.encode((attempt, path))).decode().rstrip("=")
        set_cookie(response, call.team.url, kept, _ATTEMPT_LIFE, _attempt_cookie(attempt.state))
        return response

    def finish(self, call: Call, asked: _Callback) -> Response:
        team, caller = call.team, network_address(call.request)
        try:
            attempt, path = self._kept(call, asked.state)
            if not asked.code:
                raise Forbidden("the sign-in provider did not let you in")
            limits.PROVIDER_FAILURES.check(team.database, caller)
            email = self._provider.verified_email(attempt, asked.code)
            with team.database.write() as connection:
                member = members.admit(connection, email, self._provider.settings.domains)
                cookie = credentials.new_cookie(connection, member)
        except Forbidden:
            limits.PROVIDER_FAILURES.count(team.database, caller)
            raise
        # With our own address in front, no path can lead to another site.
        response = RedirectResponse(f"{team.url}/{path.lstrip('/')}", 303)
        set_cookie(response, team.url, cookie, credentials.COOKIE_LIFE)
        clear_cookie(response, team.url, _attempt_cookie(attempt.state))
        return response

    def _kept(self, call: Call, state: str) -> tuple[Attempt, str]:
        kept = call.request.cookies.get(cookie_name(call.team.url, _attempt_cookie(state)), "")
        try:
            attempt, path = msgspec.msgpack.decode(urlsafe_b64decode(f"{kept}=="), type=tuple[Attempt, str])
            if attempt.state == state and state.isalnum():
                return attempt, path
        except (ValueError, msgspec.DecodeError):
            pass
        raise BackstoryError("this sign-in took too long, or was begun in another browser; try again")


def _attempt_cookie(state: str) -> str:
    return f"backstory-sign-in-{state}"
