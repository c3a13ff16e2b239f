"""The server's cookies. No script can read them, and no other site can make a browser post with them."""

from datetime import timedelta
from urllib.parse import urlsplit

from starlette.responses import Response


def cookie_name(server_url: str, name: str = "backstory") -> str:
    """Name a cookie, which a browser would otherwise share with a server on another port of the same host."""
    parts = urlsplit(server_url)
    prefix = "__Host-" if parts.scheme == "https" else ""  # with it, no other host of the domain can set the cookie
    return f"{prefix}{name}-{parts.port}" if parts.port else prefix + name


def set_cookie(response: Response, server_url: str, value: str, life: timedelta, name: str = "backstory") -> None:
    # With `strict`, a link in a pull request would arrive without it.
    response.set_cookie(
        cookie_name(server_url, name),
        value,
        max_age=int(life.total_seconds()),
        secure=server_url.startswith("https:"),
        httponly=True,
        samesite="lax",
    )


def clear_cookie(response: Response, server_url: str, name: str = "backstory") -> None:
    set_cookie(response, server_url, "", timedelta(), name)
