"""The log of pushes, removals and changes of membership. It names things, and holds none of their content."""

from msgspec import Struct
from sqlalchemy import Connection, select

from backstory._team.database import now
from backstory._team.tables import events, members


class Event(Struct, frozen=True):
    id: int
    at: int
    email: str | None  # None is whoever runs the `team` commands
    action: str
    subject: str


def record(connection: Connection, member_id: int | None, action: str, subject: str) -> None:
    """Log a change in the transaction that makes it. The words read as a sentence: "pushed", "session 4f1c…"."""
    connection.execute(events.insert().values(at=now(), member_id=member_id, action=action, subject=subject))


def latest(connection: Connection, limit: int, *, before: int | None = None) -> list[Event]:
    """List the latest events, or the latest before the one with this id."""
    columns = events.c.id, events.c.at, members.c.email, events.c.action, events.c.subject
    query = select(*columns).select_from(events.outerjoin(members)).order_by(events.c.id.desc()).limit(limit)
    if before is not None:
        query = query.where(events.c.id < before)
    return [Event(*row) for row in connection.execute(query)]
