"""Rate limits. They are counted in the database, so that all of a server's processes share them."""

from msgspec import Struct
from sqlalchemy import case, select

from backstory._team.database import Database, now, upsert
from backstory._team.errors import TooMany
from backstory._team.tables import rate_limits


class Limit(Struct, frozen=True):
    """A limit allows each caller `most` of something in the `seconds` that follow their first."""

    what: str
    most: int
    seconds: int

    def check(self, database: Database, caller: object) -> None:
        """Raise `TooMany` if the caller has used up their share."""
        row = (rate_limits.c.name == self._name(caller)) & (rate_limits.c.count >= self.most)
        with database.read() as connection:
            ends_at = connection.scalar(select(rate_limits.c.ends_at).where(row)) or 0
        if (seconds_left := ends_at - now()) > 0:
            raise TooMany(self.what, seconds_left)

    def count(self, database: Database, caller: object) -> None:
        """Count one more, or raise `TooMany`, in which case nothing is written."""
        self.check(database, caller)
        has_ended, ends_at = rate_limits.c.ends_at <= now(), now() + self.seconds
        changes = {
            "count": case((has_ended, 1), else_=rate_limits.c.count + 1),
            "ends_at": case((has_ended, ends_at), else_=rate_limits.c.ends_at),
        }
        with database.write() as connection:
            first = upsert(connection, rate_limits).values(name=self._name(caller), count=1, ends_at=ends_at)
            connection.execute(first.on_conflict_do_update(index_elements=["name"], set_=changes))
            # Passing over rows that others hold rules out a deadlock.
            ended = select(rate_limits.c.name).where(has_ended).with_for_update(skip_locked=True)
            connection.execute(rate_limits.delete().where(rate_limits.c.name.in_(ended)))

    def _name(self, caller: object) -> str:
        return f"{self.what} by {caller}"


# These two are for each network address. A valid secret is never refused, since many people may share an address.
WRONG_SECRETS = Limit("failed sign-ins", most=100, seconds=600)
PROVIDER_FAILURES = Limit("failed sign-ins through the provider", most=100, seconds=600)
# These two are for each member.
CHANGES = Limit("pushes and removals", most=1200, seconds=60)
FAILED_CHANGES = Limit("failed pushes", most=100, seconds=600)
