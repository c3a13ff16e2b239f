"""Check and keep what the operator chooses for a server."""

import ipaddress
import re
from urllib.parse import urlsplit

from msgspec import Struct
from sqlalchemy import Connection, select

from backstory._errors import BackstoryError
from backstory._team.database import upsert
from backstory._team.tables import settings

_DEFAULT_PORTS = {"http": 80, "https": 443}


class ProviderSettings(Struct, frozen=True):
    """These say how people sign in by OpenID Connect."""

    issuer: str
    client_id: str
    client_secret: str | None = None
    domains: frozenset[str] = frozenset()  # anyone with a verified address in one of these may join

    def __post_init__(self) -> None:
        if not (self.issuer.startswith(("http://", "https://")) and is_private(self.issuer)):
            raise BackstoryError("--oidc-issuer must be an https:// address")
        if not all(re.fullmatch("[a-z0-9][a-z0-9.-]*", domain) for domain in self.domains):
            raise BackstoryError("--allow-domain takes one domain, such as example.com; repeat it for more")


class Settings(Struct, frozen=True, kw_only=True):
    host: str = "127.0.0.1"
    port: int = 0
    or_next_port: bool = False  # if that one is busy
    url: str | None = None  # where members reach the server, if that is not where it listens
    proxies: tuple[str, ...] = ()  # whose X-Forwarded-For is believed, besides loopback's
    provider: ProviderSettings | None = None

    def __post_init__(self) -> None:
        try:
            for proxy in self.proxies:
                ipaddress.ip_network(proxy)
        except ValueError:
            raise BackstoryError("--proxy takes an address or a network, such as 10.0.0.5 or 10.0.0.0/24") from None


def origin(url: str) -> str:
    """Return a public address as a browser would name it, with no slash at its end."""
    try:
        parts = urlsplit(url.strip())
        if parts.scheme in _DEFAULT_PORTS and parts.hostname and parts.path in ("", "/") and not parts.username:
            host = f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname.encode("idna").decode()
            port = "" if parts.port in (None, _DEFAULT_PORTS[parts.scheme]) else f":{parts.port}"
            return f"{parts.scheme}://{host}{port}"
    except ValueError:
        pass
    raise BackstoryError("--url must be like https://backstory.example.com, with a host of its own and no path")


def is_private(url: str) -> bool:
    """Tell whether what is sent to this address is safe from the network: it uses TLS, or stays on loopback."""
    try:
        parts = urlsplit(url)
        if parts.scheme == "https" or parts.hostname == "localhost":
            return True
        return ipaddress.ip_address(parts.hostname or "").is_loopback
    except ValueError:
        return False


def store_url(connection: Connection, url: str) -> None:
    row = upsert(connection, settings).values(name="url", value=url)
    connection.execute(row.on_conflict_do_update(index_elements=["name"], set_={"value": url}))


def stored_url(connection: Connection) -> str | None:
    """Return the public address of the server that last started on this database."""
    url: str | None = connection.scalar(select(settings.c.value).where(settings.c.name == "url"))
    return url
