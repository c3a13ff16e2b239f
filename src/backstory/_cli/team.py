"""Declare the commands of whoever runs a team server. They print members' addresses as they are."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

import click
from msgspec.structs import replace

from backstory._cli.app import App
from backstory._cli.options import json_option
from backstory._errors import BackstoryError
from backstory._text import plural

if TYPE_CHECKING:
    from backstory._team.database import Database

TEAM_PORT = 7450
_EXTRA = ("alembic", "authlib", "psycopg", "sqlalchemy")
_SECRET_VARIABLE = "BACKSTORY_OIDC_CLIENT_SECRET"  # not an option, which any user could read in `ps`
_HOURS = {"h": 1, "d": 24, "w": 7 * 24, "y": 365 * 24}

_database_option = click.option(
    "--database",
    "database_url",
    envvar="BACKSTORY_DATABASE_URL",
    show_envvar=True,
    metavar="URL",
    help="sqlite:///PATH or postgresql://USER@HOST/NAME. [default: SQLite, in the data folder]",
)


@contextmanager
def team_database(url: str | Path | None) -> Iterator["Database"]:
    """Open the team's database, or say that the extra is missing."""
    try:
        from backstory._team.commands import open_database

        with open_database(url) as database:
            yield database
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] not in _EXTRA:
            raise
        remedy = "install '.[team]' from a clone of backstory"
        raise BackstoryError(f"the team server needs the extra backstory[team]; {remedy}") from None


@click.group("team")
def command() -> None:
    """Run a server to which a team pushes its sessions."""


@command.command("serve")
@click.option("--host", default="127.0.0.1", show_default=True, metavar="ADDRESS", help="Listen on this address.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=TEAM_PORT,
    show_default=True,
    metavar="N",
    help="Listen on this port; 0 is any free one.",
)
@click.option("--url", metavar="PUBLIC", help="Where members reach it, such as a TLS proxy's address.")
@click.option("--proxy", "proxies", multiple=True, metavar="ADDRESS", help="Believe this proxy's X-Forwarded-For.")
@click.option("--oidc-issuer", "issuer", metavar="URL", help="Let people sign in through this OpenID provider.")
@click.option("--oidc-client-id", "client_id", metavar="ID", help=f"Its secret, if any, goes in {_SECRET_VARIABLE}.")
@click.option(
    "--allow-domain",
    "domains",
    multiple=True,
    metavar="DOMAIN",
    help="Let anyone join whose address in this domain the provider has verified.",
)
@_database_option
@click.pass_obj
def serve(
    app: App,
    host: str,
    port: int,
    url: str | None,
    proxies: tuple[str, ...],
    issuer: str | None,
    client_id: str | None,
    domains: tuple[str, ...],
    database_url: str | None,
) -> None:
    """Serve the team's pages and API.

    It prints the address that it listens on, once it is ready.
    """
    if (issuer or client_id or domains) and not (issuer and client_id):
        raise click.UsageError("signing in through a provider needs both --oidc-issuer and --oidc-client-id")
    with team_database(database_url) as database:
        from backstory._team import commands
        from backstory._team.settings import ProviderSettings, Settings

        def announce(address: str) -> None:
            print(address, flush=True)
            app.say(f"serving the database {database.name}; Ctrl-C ends it")
            if not any(member.role == "admin" and not member.removed_at for member, _ in commands.roster(database)):
                same = ", with the same database" if database_url else ""
                app.say(f"there is no admin yet; add one with `backstory team add EMAIL --admin`{same}")

        provider = None
        if issuer and client_id:
            allowed = frozenset(domain.strip().lower().removeprefix("@") for domain in domains)
            secret = os.environ.get(_SECRET_VARIABLE, "").strip() or None
            provider = ProviderSettings(issuer, client_id, secret, allowed)
        settings = Settings(host=host, port=port, url=url, proxies=proxies, provider=provider)
        commands.serve(database, settings, replace(app.setup, warn=app.say), announce)


def _life(_: click.Context, __: click.Parameter, text: str | None) -> timedelta | None:
    if text is None:
        return None
    if span := re.fullmatch(r"([1-9][0-9]{0,3}) ?([hdwy]?)", text.strip().lower()):
        return timedelta(hours=int(span[1]) * _HOURS[span[2] or "d"])
    try:
        life = datetime.fromisoformat(text.strip()).astimezone() - datetime.now(UTC)
    except (ValueError, OverflowError):
        raise click.BadParameter("give a span such as 12h, 90d, 6w or 1y, or a date such as 2031-03-02") from None
    if life <= timedelta():
        raise click.BadParameter("that date has passed")
    return life


@command.command("add")
@click.argument("email")
@click.option("--admin", is_flag=True, help="They may also manage members, and remove anything.")
@click.option("--read-only", is_flag=True, help="They may only read. For an existing member: this token may.")
@click.option("--name", default="", help="Say what the token is for.")
@click.option("--expires", "life", callback=_life, metavar="WHEN", help="End the token then: 90d, 2031-03-02.")
@_database_option
@click.pass_obj
def add(
    app: App, email: str, admin: bool, read_only: bool, name: str, life: timedelta | None, database_url: str | None
) -> None:
    """Add a member, or another token for one.

    The token goes to standard output, and a one-time link that signs a browser in to standard error.
    """
    if admin and read_only:
        raise click.UsageError("give --admin or --read-only, not both")
    with team_database(database_url) as database:
        from backstory._team import commands
        from backstory._team.accounts.credentials import LINK_LIFE, token_name

        added = commands.add(
            database,
            email,
            "admin" if admin else "read-only" if read_only else "member",
            name=token_name(name, app.sealer),
            life=life,
            default_url=f"http://127.0.0.1:{TEAM_PORT}",
        )
    print(added.token, flush=True)
    token = "a read-only token" if read_only or added.member.role == "read-only" else "a token"
    _tell(f"made {token} for {added.member.email} ({added.member.role}); it cannot be shown again")
    if added.link:
        _tell(f"this link signs a browser in, once, within {LINK_LIFE.days} days:\n{added.link}")
    if added.link and not added.has_served:
        _tell("no server has run on this database yet; if yours gets another address, change the link's to match")


@command.command("list")
@json_option
@_database_option
@click.pass_obj
def list_members(app: App, as_data: bool, database_url: str | None) -> None:
    """List the members, and those who were removed."""
    with team_database(database_url) as database:
        from backstory._team import commands

        roster = commands.roster(database)
    if as_data:
        app.print_json([commands.described(member, tokens) for member, tokens in roster])
        return
    if not roster:
        app.say(f"the database {database.name} has no members; add one with `backstory team add EMAIL --admin`")
    width = max((len(member.email) for member, _ in roster), default=0)
    for member, tokens in roster:
        state = "removed" if member.removed_at else f"{member.role:<9}  {plural(len(tokens), 'token')}"
        print(f"{member.email:<{width}}  {state}")


@command.command("remove")
@click.argument("email")
@_database_option
def remove(email: str, database_url: str | None) -> None:
    """End a member's access at once, and keep what they pushed.

    The address stays barred, even in an allowed domain, until it is added again.
    """
    with team_database(database_url) as database:
        from backstory._team import commands

        _tell(f"removed {commands.remove(database, email).email}; what they pushed is kept")


def _tell(message: str) -> None:
    """Write to standard error without masking, which would hide the address or link that the message is about."""
    click.echo(f"backstory: {message}", err=True)
