"""A real OpenID provider on loopback."""

import re
import threading
from contextlib import contextmanager
from operator import attrgetter

import flask
import httpx2
import oidc_provider_mock
from authlib.oauth2.rfc6749 import OAuth2Request
from oidc_provider_mock._app import OpenIDCode
from werkzeug.serving import make_server

# The provider's last release for Python 3.11 was written for an older Authlib. None of this touches Authlib's client.
for name in "redirect_uri", "data":
    setattr(OAuth2Request, name, property(attrgetter(f"payload.{name}")))
OpenIDCode.get_client_claims = lambda self, client: {"iss": self.get_jwt_config(None)["iss"], "aud": [client.id]}
OpenIDCode.get_client_algorithm = lambda self, _: self.get_jwt_config(None)["alg"]
OpenIDCode.resolve_client_private_key = lambda self, _: self.get_jwt_config(None)["key"]


class OpenIdProvider:
    """It is named `localhost`, which to a browser is another site than the server's 127.0.0.1."""

    def __init__(self):
        self.requests = {}  # the parameters of the last request to each path
        app = oidc_provider_mock.app(require_nonce=True)
        app.after_request(self._note)
        self.server = make_server("127.0.0.1", 0, app, threaded=True)
        self.issuer = f"http://localhost:{self.server.server_port}"

    def knows(self, email, **claims):
        claims = {"email": email, "email_verified": True} | claims
        httpx2.put(f"{self.issuer}/users/someone", json=claims, trust_env=False, verify=False).raise_for_status()

    def approve(self, address, **form):
        """Fill in the provider's form, and return the address to which it sends the browser back."""
        return httpx2.post(address, data={"sub": "someone", **form}, trust_env=False, verify=False).headers["location"]

    def _note(self, response):
        self.requests[flask.request.path] = flask.request.values.to_dict()
        if response.mimetype == "text/html":  # its pages would fetch a style sheet from the internet
            response.set_data(re.sub(rb"<link[^>]*>", b"", response.get_data()))
        return response


@contextmanager
def running_provider():
    provider = OpenIdProvider()
    threading.Thread(target=provider.server.serve_forever, args=[0.05], daemon=True).start()
    try:
        yield provider
    finally:
        provider.server.shutdown()
