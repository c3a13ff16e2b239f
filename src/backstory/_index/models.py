"""Define the view models of questions over many sessions."""

from datetime import datetime

from msgspec import Struct

from backstory._terms import Category
from backstory._transcript.records import Session

# They bracket each match in a hit's snippet. The index holds neither character.
MATCH_START, MATCH_END = "\x02", "\x03"


def without_brackets(snippet: str) -> str:
    return snippet.replace(MATCH_START, "").replace(MATCH_END, "")


class Row(Struct):
    """A row is one session in a list."""

    session: Session  # with no prompts listed
    agent: str
    project: str  # the name of its repository, or else of its working directory
    active_at: datetime  # when it was last at work
    is_archived: bool = False  # it is read from the archive, since its log is gone or holds less
    provenance: str = ""  # a few words, if it is read from a pack


class Sums(Struct):
    """Sums cover all the sessions that pass a filter, and count a fork's copied history once."""

    run_ids: list[str]
    tokens: int
    cost_usd: float | None = None
    cost_is_floor: bool = False


class Listing(Struct):
    rows: list[Row]  # one page of them
    total: int
    sums: Sums | None = None


class Choices(Struct):
    """Choices are the values that a filter's fields can usefully take, those of the latest sessions first."""

    agents: dict[str, str]  # each source with its agent's name
    projects: list[str]
    branches: list[str]
    users: list[str] = []  # a team's members who have pushed, in alphabetical order


class Hit(Struct):
    row: Row
    ordinal: int
    at: datetime | None
    snippet: str
    among_latest: int = 0  # unless it is 0, a team's server ranked only so many matches, the latest pushed


class Exposure(Struct):
    """An exposure is one secret, as often as it came up under one prompt."""

    ordinal: int | None  # None if no prompt caused it
    kind: str
    label: str  # the line around it, masked
    count: int
    secret: int  # the same for one secret in every session: a keyed digest in the cache, and then a number from 1
    category: Category


class Exposed(Struct):
    row: Row
    exposures: list[Exposure]


class Place(Struct):
    agent: str
    path: str
    exists: bool
    sessions: int


class Expiring(Struct):
    """These sessions are not all in the archive, and their agents will delete them within some days."""

    sessions: int
    days: int
    agents: list[str]


class ArchiveState(Struct, kw_only=True):
    path: str
    auto: bool
    sessions: int = 0  # these two count what was verified
    bytes: int = 0
    unreadable: int = 0  # files
    expiring: Expiring


class DoctorReport(Struct, kw_only=True):
    places: list[Place]
    sessions: int
    unreadable: list[str]
    incomplete: list[str]
    cache: str
    config: str
    config_exists: bool
    advice: list[str]
    archive: ArchiveState | None
