"""Create the tables of pushed reviews."""

from alembic import op
from sqlalchemy import BigInteger, Column, ForeignKey, Integer, LargeBinary, Text

revision = "0003"
down_revision = "0002"


def _review_id() -> Column[str]:
    return Column("review_id", Text, ForeignKey("reviews.id", ondelete="CASCADE"), primary_key=True)


def upgrade() -> None:
    op.create_table(
        "reviews",
        Column("id", Text, primary_key=True),
        Column("member_id", Integer, ForeignKey("members.id"), nullable=False),
        Column("project", Text, nullable=False),
        Column("branch", Text, nullable=False),
        Column("pushed", BigInteger, nullable=False),
        Column("commits", Integer, nullable=False),
        Column("prompts", Integer, nullable=False),
        Column("version", Integer, nullable=False),
        Column("digest", Text, nullable=False),
        Column("overview", LargeBinary, nullable=False),
    )
    op.create_index(None, "reviews", ["pushed"])
    op.create_index(None, "reviews", ["project", "pushed"])
    op.create_table(
        "review_diffs",
        _review_id(),
        Column("file", Integer, primary_key=True),
        Column("rows", Integer, nullable=False),
        Column("data", LargeBinary, nullable=False),
    )
    op.create_table(
        "review_steps",
        _review_id(),
        Column("prompt", Integer, primary_key=True),
        Column("step", Integer, primary_key=True),
        Column("data", LargeBinary, nullable=False),
    )
    session_id, session = BigInteger().with_variant(Integer, "sqlite"), ForeignKey("sessions.id", ondelete="CASCADE")
    op.create_table(
        "review_sessions", _review_id(), Column("session_id", session_id, session, primary_key=True, index=True)
    )
