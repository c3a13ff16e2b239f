"""Create the tables of the server itself and of its members."""

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, ForeignKey, Integer, Text

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "settings",
        Column("name", Text, primary_key=True),
        Column("value", Text, nullable=False),
    )
    op.create_table(
        "members",
        Column("id", Integer, primary_key=True),
        Column("email", Text, nullable=False, unique=True),
        Column("role", Text, nullable=False),
        Column("added_at", BigInteger, nullable=False),
        Column("removed_at", BigInteger),
    )
    op.create_table(
        "credentials",
        Column("hash", Text, primary_key=True),
        Column("member_id", Integer, ForeignKey("members.id"), nullable=False, index=True),
        Column("kind", Text, nullable=False),
        Column("name", Text, nullable=False),
        Column("is_read_only", Boolean, nullable=False),
        Column("created_at", BigInteger, nullable=False),
        Column("expires_at", BigInteger),
        Column("used_at", BigInteger),
    )
    op.create_table(
        "events",
        Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
        Column("at", BigInteger, nullable=False),
        Column("member_id", Integer, ForeignKey("members.id")),
        Column("action", Text, nullable=False),
        Column("subject", Text, nullable=False),
    )
    op.create_table(
        "rate_limits",
        Column("name", Text, primary_key=True),
        Column("count", Integer, nullable=False),
        Column("ends_at", BigInteger, nullable=False, index=True),
    )
