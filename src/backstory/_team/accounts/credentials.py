"""Tokens, one-time sign-in links and browsers' cookies. Each is a random secret, of which only a hash is stored."""

import hashlib
import secrets
from contextlib import suppress
from datetime import timedelta
from typing import Literal

from msgspec import Struct
from sqlalchemy import ColumnElement, Connection, or_, select

from backstory._errors import BackstoryError, NotFound
from backstory._render import Sealer
from backstory._team.accounts import events
from backstory._team.accounts.members import Member
from backstory._team.database import Database, now
from backstory._team.errors import DatabaseAway
from backstory._team.tables import credentials, members

Kind = Literal["token", "link", "cookie"]

LINK_LIFE, COOKIE_LIFE = timedelta(days=3), timedelta(days=30)
LONGEST_NAME = 200
_PREFIXES = {"token": "bst_", "link": "bsl_", "cookie": "bsc_"}  # by which a scanner knows one that has leaked
_NOTE_USE_SECONDS = 3600  # a token's last use is only this exact, so that reading seldom writes


class Token(Struct, frozen=True):
    hash: str
    member_id: int
    name: str
    is_read_only: bool
    created_at: int
    expires_at: int | None
    used_at: int | None


def token_name(text: str, sealer: Sealer) -> str:
    """Return a token's name as it is stored: masked, since a token may be pasted there by mistake."""
    name = text.strip()
    if len(name) > LONGEST_NAME or not name.isprintable():
        raise BackstoryError(f"a token's name is one line of at most {LONGEST_NAME} characters")
    return sealer.mask(name)


def new_token(
    connection: Connection,
    member: Member,
    name: str = "",
    *,
    life: timedelta | None = None,
    is_read_only: bool = False,
    by: int | None,
) -> str:
    is_read_only |= member.role == "read-only"
    events.record(connection, by, "made a read-only token for" if is_read_only else "made a token for", member.email)
    return _issue(connection, member, "token", life, name, is_read_only)


def new_link(connection: Connection, member: Member, server_url: str, *, by: int | None) -> str:
    """Make a sign-in link. Its secret is in the fragment, which no proxy logs and no link preview sends."""
    events.record(connection, by, "made a sign-in link for", member.email)
    return f"{server_url}/sign-in#{_issue(connection, member, 'link', LINK_LIFE)}"


def new_cookie(connection: Connection, member: Member) -> str:
    return _issue(connection, member, "cookie", COOKIE_LIFE)


def looks_like(kind: Kind, secret: str) -> bool:
    return secret.startswith(_PREFIXES[kind])


def identify(database: Database, kind: Kind, secret: str) -> Member | None:
    """Return the member whose secret this is, in the role that it grants."""
    with database.read() as connection:
        columns = members.c.id, members.c.email, members.c.role, credentials.c.is_read_only, credentials.c.used_at
        query = (
            select(*columns).join_from(credentials, members).where(_is(kind, secret), members.c.removed_at.is_(None))
        )
        row = connection.execute(query).first()
    if not row:
        return None
    if kind == "token" and now() - (row.used_at or 0) > _NOTE_USE_SECONDS:
        with suppress(DatabaseAway), database.write() as connection:  # a full disk need not stop anyone reading
            connection.execute(credentials.update().where(_is(kind, secret)).values(used_at=now()))
    return Member(row.id, row.email, "read-only" if row.is_read_only else row.role)


def spend(connection: Connection, kind: Kind, secret: str) -> bool:
    """End a secret, and tell whether it was valid until now. Of two that try at once, one is told so."""
    return connection.execute(credentials.delete().where(_is(kind, secret))).rowcount == 1


def sign_out_everywhere(connection: Connection, member: Member) -> None:
    """End the member's browser sessions, and the links that could begin one."""
    connection.execute(credentials.delete().where(credentials.c.member_id == member.id, credentials.c.kind != "token"))


def tokens(connection: Connection, member: Member | None = None) -> list[Token]:
    """List the valid tokens of one member or of all, the oldest first."""
    columns = [credentials.c[name] for name in Token.__struct_fields__]
    query = select(*columns).where(credentials.c.kind == "token", _is_unexpired())
    if member:
        query = query.where(credentials.c.member_id == member.id)
    return [Token(*row) for row in connection.execute(query.order_by(credentials.c.created_at, credentials.c.name))]


def revoke(connection: Connection, member: Member, hash: str) -> None:
    """End one of the member's own tokens."""
    own = credentials.delete().where(credentials.c.member_id == member.id, credentials.c.kind == "token")
    if not connection.execute(own.where(credentials.c.hash == hash)).rowcount:
        raise NotFound("you have no such token")
    events.record(connection, member.id, "revoked a token of", member.email)


def _issue(
    connection: Connection,
    member: Member,
    kind: Kind,
    life: timedelta | None,
    name: str = "",
    is_read_only: bool = False,
) -> str:
    connection.execute(credentials.delete().where(credentials.c.member_id == member.id, ~_is_unexpired()))
    secret = _PREFIXES[kind] + secrets.token_hex(24)
    row = {"hash": _hash(secret), "member_id": member.id, "kind": kind, "name": name, "is_read_only": is_read_only}
    expires_at = None if life is None else now() + int(life.total_seconds())
    connection.execute(credentials.insert().values(**row, created_at=now(), expires_at=expires_at))
    return secret


def _is(kind: Kind, secret: str) -> ColumnElement[bool]:
    return (credentials.c.hash == _hash(secret)) & (credentials.c.kind == kind) & _is_unexpired()


def _is_unexpired() -> ColumnElement[bool]:
    return or_(credentials.c.expires_at.is_(None), credentials.c.expires_at > now())


def _hash(secret: str) -> str:
    """Hash quickly and without salt, which is enough for 192 random bits."""
    return hashlib.sha256(secret.encode()).hexdigest()
