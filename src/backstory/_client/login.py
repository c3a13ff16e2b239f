"""Keep the address of the server that this machine talks to, and the token that belongs to it."""

import ipaddress
import os
import re
from collections.abc import Mapping
from pathlib import Path
from tempfile import NamedTemporaryFile
from urllib.parse import urlsplit

import msgspec
from msgspec import Struct

from backstory._config import config_path
from backstory._errors import BackstoryError

SERVER_VARIABLE, TOKEN_VARIABLE = "BACKSTORY_SERVER", "BACKSTORY_TOKEN"

_USUAL_PORTS = {"http": 80, "https": 443}


class Login(Struct, frozen=True):
    """A login ties a token to its server, so that it is never sent to another."""

    server: str  # scheme, host and port
    token: str

    def __repr__(self) -> str:
        return f"Login({self.server!r})"


def checked_login(server: str, token: str) -> Login:
    """Return a login from what a person typed or pasted."""
    token = token.strip("\ufeff \t\r\n")
    if not re.fullmatch(r"[!-~]{1,1000}", token):
        raise BackstoryError("that is not a token; make one on the server's account page, or ask its operator")
    return Login(server_address(server), token)


def server_address(typed: str) -> str:
    """Return the server that an address names. Any of its links will do, and the scheme may be left out."""
    typed = typed.strip()
    try:
        parts = urlsplit(typed if "://" in typed else f"//{typed}")
        host, port = (parts.hostname or "").encode("idna").decode(), parts.port
    except ValueError:
        host = ""
    if not re.fullmatch(r"[\w.:-]+", host) or parts.scheme not in ("", *_USUAL_PORTS) or "@" in parts.netloc:
        raise BackstoryError("that is not a server's address; give one such as https://backstory.example.com")
    scheme = parts.scheme or ("http" if _is_loopback(host) else "https")
    if scheme == "http" and not _is_loopback(host):
        raise BackstoryError(f"a token is not sent to {host} over plain HTTP; use its https:// address")
    host = f"[{host}]" if ":" in host else host
    return f"{scheme}://{host}" if port in (None, _USUAL_PORTS[scheme]) else f"{scheme}://{host}:{port}"


def current_login(environ: Mapping[str, str]) -> Login:
    """Return the login that the environment gives, or else the one that was kept."""
    server, token = (environ.get(name, "").strip() for name in (SERVER_VARIABLE, TOKEN_VARIABLE))
    if server and token:
        return checked_login(server, token)
    if token:
        raise BackstoryError(f"{TOKEN_VARIABLE} is set without {SERVER_VARIABLE}, which says whose token it is")
    kept = _kept_login()
    if server and not (kept and kept.server == server_address(server)):
        raise BackstoryError(f"there is no token for {server_address(server)}; set {TOKEN_VARIABLE}, or log in to it")
    if not kept:
        raise BackstoryError("you are not logged in to a team server; run `backstory login URL`")
    return kept


def keep_login(login: Login) -> None:
    """Replace the kept login, in a file that only its owner can ever read."""
    path = _path()
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    with NamedTemporaryFile(dir=path.parent, prefix=".login-", delete=False) as draft:  # its mode is 0600
        draft.write(msgspec.json.encode(login))
    os.replace(draft.name, path)  # noqa: PTH105


def forget_login() -> bool:
    """Remove the kept login, and tell whether there was one."""
    try:
        _path().unlink()
    except FileNotFoundError:
        return False
    return True


def _kept_login() -> Login | None:
    try:
        kept = msgspec.json.decode(_path().read_text("utf-8-sig"), type=Login)
    except FileNotFoundError:
        return None
    except (msgspec.DecodeError, UnicodeError):
        raise BackstoryError(f"{_path()} is damaged; run `backstory login URL` again") from None
    return checked_login(kept.server, kept.token)


def _path() -> Path:
    return config_path().with_name("login.json")


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
