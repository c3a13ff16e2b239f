"""Guard the viewer. Logs are private, and both other users and other web pages can reach loopback."""

import re
from collections.abc import Collection
from secrets import compare_digest

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from backstory._web.routing import failure

# Any port, since a tunnel may change it. A page that rebinds its own name to 127.0.0.1 still sends that name.
_OWN_HOST = re.compile(r"(?:127\.0\.0\.1|localhost|\[::1\])(?::\d+)?", re.IGNORECASE)
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self';"
    " connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
}


def with_safe_headers(send: Send) -> Send:
    """Add the headers by which a browser keeps a page to itself, and runs no script but ours."""

    async def send_guarded(message: Message) -> None:
        if message["type"] == "http.response.start":
            headers = MutableHeaders(scope=message)
            headers.update(_HEADERS)
            headers.setdefault("Cache-Control", "no-store")
        await send(message)

    return send_guarded


class Guard:
    """Every path needs the token but those in `public`, so a new route is closed unless someone opens it."""

    def __init__(self, app: ASGIApp, token: str, public: Collection[str]) -> None:
        self._app, self._token, self._public = app, token.encode(), public

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._admit(scope)(scope, receive, with_safe_headers(send))

    def _admit(self, scope: Scope) -> ASGIApp:
        headers = Headers(scope=scope)
        if not _OWN_HOST.fullmatch(headers.get("host", "")):
            return failure(403, "this server answers only as 127.0.0.1 or localhost")
        scheme, _, token = headers.get("authorization", "").partition(" ")
        has_token = scheme.lower() == "bearer" and compare_digest(token.strip().encode(), self._token)
        if has_token or scope["path"] in self._public:
            return self._app
        return failure(401, "send this run's token as `Authorization: Bearer`; it is in the address that was printed")
