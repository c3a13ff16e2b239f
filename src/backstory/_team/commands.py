"""Carry out the `team` commands. This is all that the command line knows of this package."""

import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import timedelta
from pathlib import Path

from msgspec import Struct

from backstory._library.library import Setup
from backstory._team.accounts import credentials, members
from backstory._team.accounts.members import Member, Role
from backstory._team.database import Database, as_time
from backstory._team.schema import migrate
from backstory._team.settings import Settings, is_private, origin, store_url, stored_url

_ANY_ADDRESS = {"0.0.0.0": "127.0.0.1", "[::]": "[::1]"}  # a server that listens on all is reached at one


class Added(Struct, frozen=True):
    member: Member
    token: str
    link: str | None  # none goes with a token that may do less than its member, since a link grants it all
    has_served: bool  # if not, the link's address is a guess


@contextmanager
def open_database(url: str | Path | None) -> Iterator[Database]:
    """Open a database, with its tables created or brought up to date."""
    with closing(Database(url)) as database:
        migrate(database)
        yield database


def add(
    database: Database, email: str, role: Role, *, name: str = "", life: timedelta | None = None, default_url: str = ""
) -> Added:
    """Give someone a token and a sign-in link. A member can gain the admin's role so, but never loses one."""
    with database.write() as connection:
        member = members.add(connection, email, role, by=None)
        if role == "admin":
            member = members.set_role(connection, email, role, by=None)
        token = credentials.new_token(connection, member, name, life=life, is_read_only=role == "read-only", by=None)
        url = stored_url(connection)
        is_lesser = role == "read-only" and member.role != role
        link = None if is_lesser else credentials.new_link(connection, member, url or default_url, by=None)
    return Added(member, token, link, has_served=bool(url))


def remove(database: Database, email: str) -> Member:
    with database.write() as connection:
        return members.remove(connection, email, by=None)


def roster(database: Database) -> list[tuple[members.Listed, list[credentials.Token]]]:
    """List everyone who is or was a member, each with their valid tokens."""
    with database.read() as connection:
        everyone, tokens = members.everyone(connection), credentials.tokens(connection)
    return [(member, [token for token in tokens if token.member_id == member.id]) for member in everyone]


def described(member: members.Listed, tokens: list[credentials.Token]) -> dict[str, object]:
    """Describe a member as `team list --json` does."""
    return {
        "email": member.email,
        "role": member.role,
        "added_at": as_time(member.added_at),
        "removed_at": as_time(member.removed_at),
        "tokens": [
            {
                "name": token.name,
                "read_only": token.is_read_only,
                "created_at": as_time(token.created_at),
                "expires_at": as_time(token.expires_at),
                "used_at": as_time(token.used_at),
            }
            for token in tokens
        ],
    }


def serve(database: Database, settings: Settings, setup: Setup, announce: Callable[[str], None]) -> None:
    """Serve until Ctrl-C, and `announce` the address that it listens on once it answers."""
    from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

    from backstory._team.app import application
    from backstory._team.routing import Team
    from backstory._team.store.renewal import renew
    from backstory._web import server

    with server.listen(settings.port, host=settings.host, or_next=settings.or_next_port) as listener:
        host = f"[{settings.host}]" if ":" in settings.host else settings.host
        local_url = f"http://{_ANY_ADDRESS.get(host, host)}:{listener.getsockname()[1]}"
        team = Team(database, origin(settings.url or local_url), setup, settings.provider)
        with database.write() as connection:
            store_url(connection, team.url)
        if not is_private(settings.url or f"http://{host}"):
            setup.warn("clients send no token over plain HTTP; put a TLS proxy in front, and name it with --url")
        threading.Thread(target=renew, args=[team.store, setup.warn], daemon=True).start()
        app = ProxyHeadersMiddleware(application(team), ["127.0.0.1", "::1", *settings.proxies])  # type: ignore[arg-type]
        server.serve(app, listener, lambda: announce(local_url))  # type: ignore[arg-type]
