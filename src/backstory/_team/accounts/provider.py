"""Asking an OpenID Connect provider who someone is: the code flow, with PKCE."""

import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.base_client import BaseApp, FrameworkIntegration, OAuth2Mixin, OpenIDMixin
from authlib.integrations.httpx_client import OAuth2Client
from msgspec import Struct

from backstory._readers.agent import Warn
from backstory._team.errors import Forbidden, ProviderAway
from backstory._team.settings import ProviderSettings

_TIMEOUT_SECONDS = 10


class Attempt(Struct, frozen=True):
    """An attempt holds the secrets of one sign-in, which its browser keeps while it is at the provider."""

    state: str
    nonce: str
    verifier: str

    @classmethod
    def new(cls) -> "Attempt":
        return cls(secrets.token_hex(16), secrets.token_hex(16), secrets.token_hex(32))


class _Client(OAuth2Mixin[httpx2.Response], OpenIDMixin, BaseApp[httpx2.Response]):
    """This is Authlib's client without a web framework's sessions, which would need a key that all processes share."""

    client_cls = OAuth2Client


class Provider:
    """A provider is first contacted when someone signs in, so the server starts and serves while it is away."""

    def __init__(self, settings: ProviderSettings, callback_url: str, warn: Warn) -> None:
        self.settings, self._callback_url, self._warn = settings, callback_url, warn
        self._client = _Client(
            FrameworkIntegration("provider"),
            client_id=settings.client_id,
            client_secret=settings.client_secret,
            server_metadata_url=f"{settings.issuer.rstrip('/')}/.well-known/openid-configuration",
            client_kwargs={"scope": "openid email", "code_challenge_method": "S256", "timeout": _TIMEOUT_SECONDS},
        )

    def address_for(self, attempt: Attempt) -> str:
        """Return the provider's address to which the browser is sent."""
        with self._reporting():
            secrets = {"state": attempt.state, "nonce": attempt.nonce, "code_verifier": attempt.verifier}
            return str(self._client.create_authorization_url(self._callback_url, **secrets)["url"])

    def verified_email(self, attempt: Attempt, code: str) -> str:
        """Trade the code with which the browser came back for an address that the provider vouches for."""
        with self._reporting():
            token = self._client.fetch_access_token(self._callback_url, code=code, code_verifier=attempt.verifier)
            audience: Any = {"aud": {"essential": True, "values": [self.settings.client_id]}}
            claims: Mapping[str, object] = self._client.parse_id_token(token, attempt.nonce, audience) or {}
            if claims and not {"email", "email_verified"} <= claims.keys():
                # The standard lets a provider leave these out of the ID token. Authlib checks that it is the same user.
                claims = self._client.userinfo(token={**token, "userinfo": claims})
        email = claims.get("email")
        if not isinstance(email, str) or claims.get("email_verified") not in (True, "true"):
            raise Forbidden("the sign-in provider has not verified your e-mail address")
        return email

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        """Tell the operator what went wrong, and the visitor only that something did."""
        try:
            yield
        except AuthlibBaseError as error:
            self._warn(f"a sign-in through {self.settings.issuer} failed: {error}")
            raise Forbidden("the sign-in provider did not confirm who you are") from None
        except (httpx2.HTTPError, ValueError) as error:  # the latter is an answer that is not JSON
            self._warn(f"cannot use the sign-in provider {self.settings.issuer}: {error}")
            raise ProviderAway("the server cannot reach the sign-in provider; try again shortly") from None
