"""Define the tables of pushed sessions.

A change here needs a file in `migrations/versions/`; a test holds the two equal.

`sessions.facts`, `turns` and `repositories` are what was pushed. All the rest is derived from them, and is derived
again after an upgrade. Times are in microseconds since 1970.
"""

from datetime import UTC, datetime, timedelta
from typing import TypeVar

from msgspec import json
from sqlalchemy import BigInteger, Column, ForeignKey, Index, Integer, LargeBinary, Table, Text

from backstory._readers.zstandard import zstd
from backstory._team.tables import metadata
from backstory._text import wellformed

T = TypeVar("T")

LONGEST_NAME = 256  # characters, so that any name fits an entry of PostgreSQL's indexes
WORDS_TABLE = "passage_words"  # each database has its own kind, which only search.py and the migrations know
_EPOCH, _MICROSECOND = datetime.fromtimestamp(0, UTC), timedelta(microseconds=1)
_Id = BigInteger().with_variant(Integer, "sqlite")
_Name = Text().with_variant(Text(collation="C"), "postgresql")  # sorted as SQLite sorts


def _session_id(*, primary_key: bool = True, index: bool = False) -> Column[int]:
    owner = ForeignKey("sessions.id", ondelete="CASCADE")
    return Column("session_id", owner, primary_key=primary_key, nullable=False, index=index)


# Its one row tells every process when something has changed, and spares the rail counting.
store_state = Table(
    "store_state",
    metadata,
    Column("revision", BigInteger, nullable=False),
    Column("sessions", BigInteger, nullable=False),
)

sessions = Table(
    "sessions",
    metadata,
    Column("id", _Id, primary_key=True),  # stays the same from push to push
    Column("member_id", ForeignKey("members.id"), nullable=False),
    Column("agent", _Name, nullable=False),
    Column("run_id", _Name, nullable=False),
    Column("version", Text, nullable=False),
    Column("derived_by", Text, nullable=False),  # a checksum of the program and its masking rules
    Column("project", _Name, nullable=False),
    Column("branch", _Name, nullable=False),
    Column("started", BigInteger, nullable=False),
    Column("active", BigInteger, nullable=False),
    Column("overview", LargeBinary, nullable=False),
    Column("facts", LargeBinary, nullable=False),
    Index(None, "run_id", "member_id", "agent", unique=True),
    Index(None, "active", "id"),
    *(Index(None, name, "active", "id") for name in ("member_id", "agent", "project", "branch")),
)

# A row holds the turns under one prompt, or with ordinal 0 those under none.
turns = Table(
    "turns",
    metadata,
    _session_id(),
    Column("ordinal", Integer, primary_key=True),
    Column("data", LargeBinary, nullable=False),
)

# A session can have worked in several. Either name may be empty.
repositories = Table(
    "repositories",
    metadata,
    Column("id", _Id, primary_key=True),
    _session_id(primary_key=False, index=True),
    Column("remote", _Name, nullable=False, index=True),
    Column("root_commit", _Name, nullable=False, index=True),
)

# These are digests of the masked copies that would add nothing if they were pushed again.
receipts = Table("receipts", metadata, _session_id(), Column("digest", Text, primary_key=True))

filter_keys = Table("filter_keys", metadata, Column("key", BigInteger, primary_key=True), _session_id(index=True))

passages = Table(
    "passages",
    metadata,
    Column("id", _Id, primary_key=True),
    _session_id(primary_key=False, index=True),
    Column("ordinal", Integer, nullable=False),
    Column("data", LargeBinary, nullable=False),
)

extracts = Table(
    "extracts",
    metadata,
    _session_id(),
    Column("extractor", Text, primary_key=True),
    Column("version", Text, nullable=False),  # the session's `version` and `derived_by`
    Column("data", LargeBinary, nullable=False),
)


def to_blob(value: object) -> bytes:
    """Encode a value as compressed JSON. As bytes, its text may hold the NUL that PostgreSQL's text cannot."""
    return zstd.compress(json.encode(value))


def from_blob(data: bytes, shape: type[T]) -> T:
    return json.decode(zstd.decompress(data), type=shape)


def to_name(text: str) -> str:
    """Return a text as a column of names holds it."""
    return wellformed(text[:LONGEST_NAME]).replace("\0", "\ufffd")


def to_time(at: datetime) -> int:
    """Return a time as a column holds it. One without a zone is local."""
    return ((at if at.tzinfo else at.astimezone()) - _EPOCH) // _MICROSECOND


def from_time(microseconds: int) -> datetime:
    return _EPOCH + microseconds * _MICROSECOND
