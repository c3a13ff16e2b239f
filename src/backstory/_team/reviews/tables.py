"""Define the tables of pushed reviews.

A change here needs a file in `migrations/versions/`; a test holds the two equal.

Each blob is a part of the format in `_packs/reviews.py`, so that a page reads only the part that it draws.
"""

from sqlalchemy import BigInteger, Column, ForeignKey, Index, Integer, LargeBinary, Table, Text

from backstory._team.tables import metadata


def _review_id() -> Column[str]:
    return Column("review_id", ForeignKey("reviews.id", ondelete="CASCADE"), primary_key=True)


reviews = Table(
    "reviews",
    metadata,
    Column("id", Text, primary_key=True),  # made from its member, repository and branch
    Column("member_id", ForeignKey("members.id"), nullable=False),
    Column("project", Text, nullable=False),
    Column("branch", Text, nullable=False),
    Column("pushed", BigInteger, nullable=False),  # in microseconds since 1970
    Column("commits", Integer, nullable=False),
    Column("prompts", Integer, nullable=False),
    Column("version", Integer, nullable=False),  # of the format
    Column("digest", Text, nullable=False),  # of all its parts, masked; empty once a session was taken out
    Column("overview", LargeBinary, nullable=False),
    Index(None, "pushed"),
    Index(None, "project", "pushed"),
)

diffs = Table(
    "review_diffs",
    metadata,
    _review_id(),
    Column("file", Integer, primary_key=True),
    Column("rows", Integer, nullable=False),
    Column("data", LargeBinary, nullable=False),
)

steps = Table(
    "review_steps",
    metadata,
    _review_id(),
    Column("prompt", Integer, primary_key=True),
    Column("step", Integer, primary_key=True),
    Column("data", LargeBinary, nullable=False),
)

# A row stands for each session that a review names or quotes.
quoted = Table(
    "review_sessions",
    metadata,
    _review_id(),
    Column("session_id", ForeignKey("sessions.id", ondelete="CASCADE"), primary_key=True, index=True),
)
