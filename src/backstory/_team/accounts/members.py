"""The team's members. `by` is the id of the member who makes a change, or None for the operator."""

import re
from typing import Literal, get_args

from msgspec import Struct
from sqlalchemy import Connection, select

from backstory._errors import BackstoryError, NotFound
from backstory._team.accounts import events
from backstory._team.database import lock, now
from backstory._team.errors import Forbidden
from backstory._team.tables import credentials, members

Role = Literal["admin", "member", "read-only"]
ROLES = get_args(Role)

# Only ASCII, since other letters can look like a member's, or turn into them in lower case.
_ADDRESS = re.compile(r"[A-Za-z0-9.!#$%&'*+/=?^_`{|}~-]{1,64}@[A-Za-z0-9][A-Za-z0-9.-]{0,188}(?<!\.)")


class Member(Struct, frozen=True):
    id: int
    email: str
    role: Role

    def may_remove(self, owner_id: int) -> bool:
        """Tell whether this member may remove what that one has pushed."""
        return self.role == "admin" or (self.role == "member" and self.id == owner_id)


class Listed(Member, frozen=True):
    added_at: int
    removed_at: int | None


def address(text: str) -> str:
    """Return an e-mail address as it is stored, in lower case."""
    if not _ADDRESS.fullmatch(text.strip()):
        raise BackstoryError("that is not an e-mail address; give one in ASCII, with no name or brackets around it")
    return text.strip().lower()


def everyone(connection: Connection) -> list[Listed]:
    """List the members by address, and after them those who were removed."""
    listed = [Listed(*row) for row in connection.execute(select(members))]
    return sorted(listed, key=lambda member: (member.removed_at is not None, member.email))


def find(connection: Connection, email: str) -> Listed | None:
    """Find a member, even one who was removed."""
    row = connection.execute(select(members).where(members.c.email == address(email))).first()
    return Listed(*row) if row else None


def current(connection: Connection, email: str) -> Member:
    """Find a member who has not been removed, and keep it so until the transaction ends."""
    lock(connection, "members")
    found = find(connection, email)
    if not found or found.removed_at:
        raise NotFound("no member has that address")
    return found


def add(connection: Connection, email: str, role: Role, *, by: int | None) -> Member:
    """Add a member, or take back one who was removed. One who is a member already is returned unchanged."""
    lock(connection, "members")
    found = find(connection, email)
    if found and not found.removed_at:
        return found
    if found:  # a request that was under way when they were removed may have left a cookie
        connection.execute(credentials.delete().where(credentials.c.member_id == found.id))
    change = members.update().where(members.c.id == found.id) if found else members.insert()
    connection.execute(change.values(email=address(email), role=role, added_at=now(), removed_at=None))
    member = current(connection, email)
    events.record(connection, by, "added", f"{member.email} as {role}")
    return member


def admit(connection: Connection, email: str, domains: frozenset[str]) -> Member:
    """Return the member whose address a provider has verified, and add them if they are new in an allowed domain."""
    outsider = Forbidden("your address is not a member's; ask an admin of this server to add it")
    if not _ADDRESS.fullmatch(email):
        raise outsider
    lock(connection, "members")
    found = find(connection, email)
    if found and not found.removed_at:
        return found
    if found or address(email).partition("@")[2] not in domains:
        raise outsider
    values = {"email": address(email), "role": "member", "added_at": now()}
    connection.execute(members.insert().values(values))
    member = current(connection, email)
    events.record(connection, member.id, "joined", "through the sign-in provider")
    return member


def set_role(connection: Connection, email: str, role: Role, *, by: int | None) -> Member:
    member = current(connection, email)
    if member.role != role:
        connection.execute(members.update().where(members.c.id == member.id).values(role=role))
        events.record(connection, by, "changed the role of", f"{member.email} to {role}")
    return Member(member.id, member.email, role)


def remove(connection: Connection, email: str, *, by: int | None) -> Member:
    """End a member's tokens, links and browser sessions, and bar their address. What they pushed stays."""
    member = current(connection, email)
    connection.execute(members.update().where(members.c.id == member.id).values(removed_at=now()))
    connection.execute(credentials.delete().where(credentials.c.member_id == member.id))
    events.record(connection, by, "removed", member.email)
    return member
