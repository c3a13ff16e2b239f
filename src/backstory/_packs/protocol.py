"""Define what a client and the team server say to each other, as docs/team-api.md describes it.

The two are upgraded at different times, so no name or meaning here may change, and a new field needs a default.
Anything else needs a new number in the routes' paths, and the old routes stay.
"""

from hashlib import sha256
from typing import Annotated, Final

from msgspec import Meta, Struct

from backstory._packs.format import PackedSession, Repository, Time
from backstory._packs.limits import MIB
from backstory._packs.writer import lines_of
from backstory._transcript.records import Session

API: Final = 1
MOST_SENT, MOST_UNPACKED = 64 * MIB, 512 * MIB  # bytes of one request
MOST_LISTED = 1000  # sessions, hits or paths, in one question or answer
DEFAULT_LISTED = 100
REVIEW_ID = r"review-[0-9a-f]{16}"

Limit = Annotated[int, Meta(ge=1, le=MOST_LISTED)]


class Version(Struct, kw_only=True):
    """This says what a server understands, and whom it takes the caller for."""

    version: str
    apis: list[int]
    pack: int  # the latest version of the format that it reads
    user_email: str
    role: str
    most_sent: int = MOST_SENT
    most_unpacked: int = MOST_UNPACKED


class Offered(Struct):
    """This names a session that a client is ready to push."""

    agent: str
    id: str
    digest: str


class Offer(Struct):
    sessions: Annotated[list[Offered], Meta(max_length=MOST_LISTED)]
    repository: Repository | None = None  # the one that the pack's header would name


class Needed(Struct):
    needed: list[int]  # positions in the offer, from 0


class Pushed(Struct):
    """This counts what became of a pack's sessions."""

    added: int = 0
    changed: int = 0
    unchanged: int = 0
    masked: int = 0  # secrets that the server found still standing


class Query(Struct, kw_only=True, omit_defaults=True):
    """A query keeps the sessions that pass all of its fields, and asks for one page of them."""

    repository: Repository | None = None  # the same remote or root commit; with `edited`, also no known repository
    edited: Annotated[list[str], Meta(max_length=MOST_LISTED)] | None = None  # any of these, from the repository's top
    id: str = ""  # or the start of it
    user: str = ""
    agents: Annotated[list[str], Meta(max_length=100)] = []
    project: str = ""
    branch: str = ""
    file: str = ""
    since: Time | None = None
    until: Time | None = None
    limit: Limit = DEFAULT_LISTED
    after: str = ""  # the `next` of the page before


class Held(Struct, kw_only=True):
    """This is a session that the server holds."""

    session: Session  # priced, with its member's address, and with no prompts listed
    project: str
    active_at: Time
    version: str  # changes whenever its pack does


class Page(Struct):
    sessions: list[Held]  # the latest first
    total: int
    next: str = ""  # empty on the last page


class Search(Struct):
    text: str
    query: Query  # whose `limit` counts hits
    any_word: bool = False


class Found(Struct, kw_only=True):
    held: Held
    ordinal: int
    at: Time | None
    snippet: str  # each match stands between U+0002 and U+0003
    among_latest: int = 0  # unless it is 0, only so many matches were ranked, the latest pushed


class SavedReview(Struct, kw_only=True):
    """This is a review that the server holds. Its id and link stay the same from push to push."""

    id: str
    link: str
    user_email: str
    project: str
    branch: str
    pushed_at: Time
    commits: int
    prompts: int


def digest_of(session: PackedSession) -> str:
    """Return the hash by which a server knows a masked session that it was sent before."""
    hash = sha256()
    for line in lines_of(session):
        hash.update(line)
    return hash.hexdigest()
