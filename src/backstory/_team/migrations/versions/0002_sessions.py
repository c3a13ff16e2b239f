"""Create the tables of pushed sessions."""

from alembic import op
from sqlalchemy import BigInteger, Column, ForeignKey, Integer, LargeBinary, Text

revision = "0002"
down_revision = "0001"

_Id = BigInteger().with_variant(Integer, "sqlite")
_Name = Text().with_variant(Text(collation="C"), "postgresql")
_SQLITE_WORDS = [
    "CREATE VIRTUAL TABLE passage_words USING fts5(title, prompt, replies, actions, tokenize = 'ascii')",
    "CREATE TRIGGER unindex AFTER DELETE ON passages BEGIN DELETE FROM passage_words WHERE rowid = old.id; END",
]
_POSTGRES_WORDS = [
    "CREATE TABLE passage_words ("
    " passage_id bigint PRIMARY KEY REFERENCES passages ON DELETE CASCADE,"
    " vector tsvector NOT NULL, words text NOT NULL)",
    # Every search reads the whole list of pending entries, so it is kept short.
    "CREATE INDEX passage_words_vector_ix ON passage_words USING gin (vector) WITH (gin_pending_list_limit = 512)",
]


def _session_id(*, primary_key: bool = True, index: bool = False) -> Column[int]:
    owner = ForeignKey("sessions.id", ondelete="CASCADE")
    return Column("session_id", _Id, owner, primary_key=primary_key, nullable=False, index=index)


def upgrade() -> None:
    op.create_table(
        "store_state", Column("revision", BigInteger, nullable=False), Column("sessions", BigInteger, nullable=False)
    )
    op.execute("INSERT INTO store_state VALUES (0, 0)")
    op.create_table(
        "sessions",
        Column("id", _Id, primary_key=True),
        Column("member_id", Integer, ForeignKey("members.id"), nullable=False),
        Column("agent", _Name, nullable=False),
        Column("run_id", _Name, nullable=False),
        Column("version", Text, nullable=False),
        Column("derived_by", Text, nullable=False),
        Column("project", _Name, nullable=False),
        Column("branch", _Name, nullable=False),
        Column("started", BigInteger, nullable=False),
        Column("active", BigInteger, nullable=False),
        Column("overview", LargeBinary, nullable=False),
        Column("facts", LargeBinary, nullable=False),
    )
    op.create_index(None, "sessions", ["run_id", "member_id", "agent"], unique=True)
    op.create_index(None, "sessions", ["active", "id"])
    for name in "member_id", "agent", "project", "branch":
        op.create_index(None, "sessions", [name, "active", "id"])
    op.create_table(
        "turns",
        _session_id(),
        Column("ordinal", Integer, primary_key=True),
        Column("data", LargeBinary, nullable=False),
    )
    op.create_table(
        "repositories",
        Column("id", _Id, primary_key=True),
        _session_id(primary_key=False, index=True),
        Column("remote", _Name, nullable=False, index=True),
        Column("root_commit", _Name, nullable=False, index=True),
    )
    op.create_table("receipts", _session_id(), Column("digest", Text, primary_key=True))
    op.create_table("filter_keys", Column("key", BigInteger, primary_key=True), _session_id(index=True))
    op.create_table(
        "passages",
        Column("id", _Id, primary_key=True),
        _session_id(primary_key=False, index=True),
        Column("ordinal", Integer, nullable=False),
        Column("data", LargeBinary, nullable=False),
    )
    op.create_table(
        "extracts",
        _session_id(),
        Column("extractor", Text, primary_key=True),
        Column("version", Text, nullable=False),
        Column("data", LargeBinary, nullable=False),
    )
    for statement in _SQLITE_WORDS if op.get_bind().dialect.name == "sqlite" else _POSTGRES_WORDS:
        op.execute(statement)
