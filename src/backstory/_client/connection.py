"""Make requests to a team server. Whatever goes wrong becomes one line that says what to do."""

import re
import ssl
import weakref
from collections.abc import Iterator
from functools import cached_property
from typing import TypeVar

import httpx2
import msgspec
from msgspec import Struct

from backstory._client.login import Login
from backstory._errors import BackstoryError, NotFound
from backstory._packs import protocol
from backstory._packs.limits import MIB, in_mib

T = TypeVar("T")

_VERSION = "/api/version"
_ADDRESS = re.compile(r"[^\s@]{1,64}@[^\s@]{1,255}")
_MOST_JSON = 64 * MIB
# A server masks and indexes a whole push before it answers, which can take minutes.
_USUAL_WAIT, _PUSH_WAIT = httpx2.Timeout(60, connect=10), httpx2.Timeout(900, connect=10)
_LONGEST_REASON = 300  # characters


class ServerError(BackstoryError):
    """A team server could not be asked, or refused."""


class _Refusal(Struct):
    error: str


class Connection:
    """A connection serves many threads. It follows no redirect, and what it returns is not masked."""

    def __init__(self, login: Login) -> None:
        self.server = login.server
        # An answer that is not compressed cannot grow past its bound.
        headers = {"Authorization": f"Bearer {login.token}", "Accept-Encoding": "identity"}
        try:
            # A proxy would read plain HTTP, so the environment may name one only for HTTPS.
            is_secure = login.server.startswith("https:")
            self._http = httpx2.Client(base_url=login.server, headers=headers, trust_env=is_secure)
        except (OSError, ValueError, ImportError, httpx2.InvalidURL) as error:
            raise ServerError(f"cannot use the proxy or the certificates that the environment names: {error}") from None
        weakref.finalize(self, self._http.close)

    @cached_property
    def version(self) -> protocol.Version:
        """This says whom the server takes us for. Asking for it checks that the two can understand each other."""
        try:
            version = self._decoded(self.request("GET", _VERSION), protocol.Version)
        except NotFound:
            raise self._not_understood() from None
        if protocol.API not in version.apis:
            raise ServerError(f"{self.server} is newer than this client, and no longer serves it; upgrade backstory")
        self.check_member(version.user_email)
        return version

    def check_member(self, address: str) -> None:
        """Refuse anything but an address in the one field that is shown unmasked."""
        if not (_ADDRESS.fullmatch(address) and address.isprintable()):
            raise ServerError(f"{self.server} named a member by something that is no e-mail address")

    def ask(self, path: str, question: Struct, answer: type[T]) -> T:
        return self._decoded(self.request("POST", path, msgspec.json.encode(question), "application/json"), answer)

    def upload(self, path: str, data: bytes, answer: type[T]) -> T:
        return self._decoded(self.request("POST", path, data, "application/zstd"), answer)

    def request(
        self,
        method: str,
        path: str,
        body: bytes = b"",
        media_type: str = "",
        most: int = _MOST_JSON,
        query: dict[str, str] | None = None,
    ) -> bytes:
        """Return the body of a successful answer. A 404 raises `NotFound`, and any other failure `ServerError`."""
        if path != _VERSION:
            _ = self.version  # nothing is sent to a server that does not understand this client
        headers = {"Content-Type": media_type} if media_type else {}
        wait = _PUSH_WAIT if media_type == "application/zstd" else _USUAL_WAIT
        try:
            with self._http.stream(method, path, content=body, params=query, headers=headers, timeout=wait) as response:
                data = b"".join(self._bounded(response, most))
        except httpx2.RequestError as error:
            raise ServerError(self._failure(error)) from None
        if response.is_success:
            return data
        raise self._refusal(response, data)

    def _bounded(self, response: httpx2.Response, most: int) -> Iterator[bytes]:
        for piece in response.iter_raw():
            if response.num_bytes_downloaded > most:
                raise ServerError(f"{self.server} sent an answer of over {in_mib(most)}, which was not read")
            yield piece

    def _decoded(self, data: bytes, shape: type[T]) -> T:
        try:
            return msgspec.json.decode(data, type=shape)
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            raise self._not_understood() from None

    def _not_understood(self) -> ServerError:
        return ServerError(f"{self.server} does not answer as a team server does; check its address")

    def _failure(self, error: httpx2.RequestError) -> str:
        cause: BaseException = error
        while not isinstance(cause, OSError) and (earlier := cause.__cause__ or cause.__context__):
            cause = earlier
        if isinstance(cause, ssl.SSLCertVerificationError):
            remedy = "if your team has its own authority, name its file in SSL_CERT_FILE"
            return f"{self.server} has a bad certificate ({getattr(cause, 'verify_message', cause)}); {remedy}"
        if isinstance(cause, ssl.SSLError) and isinstance(error, httpx2.ConnectError):
            return f"{self.server} does not speak HTTPS; check its address"
        if isinstance(error, httpx2.TimeoutException):
            return f"{self.server} did not answer in time; it is safe to try again"
        if isinstance(error, httpx2.ConnectError | httpx2.ProxyError):
            reason = getattr(cause, "strerror", None) or error
            return f"cannot reach {self.server} ({reason}); check that it is running, and try again"
        return f"the connection to {self.server} broke; it is safe to try again"

    def _refusal(self, response: httpx2.Response, data: bytes) -> BackstoryError:
        status, reason = response.status_code, _reason_in(data)
        if 300 <= status < 400:
            return ServerError(
                f"{self.server} redirects elsewhere, and a token never follows; log in at its own address"
            )
        match status:
            case 401:
                message = f"refused the token, which is wrong, expired or revoked; run `backstory login {self.server}`"
            case 404:
                return NotFound(reason or f"{self.server} has no such route; check its address")
            case 413:
                message = f"found the request too large: {reason or 'a proxy in front of it must allow 64 MiB'}"
            case 429:
                message = f"is limiting requests: {reason or 'try again in a while'}"
            case 502 | 503 | 504:
                message = f"is unavailable ({status}): {reason or 'try again shortly'}"
            case _:
                message = f"{'failed' if status >= 500 else 'refused'} ({status}){f': {reason}' if reason else ''}"
        return ServerError(f"{self.server} {message}")


def _reason_in(data: bytes) -> str:
    """Return a server's own words for a refusal. Longer ones are dropped, since a cut could leave half a secret."""
    try:
        reason = " ".join(msgspec.json.decode(data, type=_Refusal).error.split())
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return ""
    return reason if len(reason) <= _LONGEST_REASON else ""
