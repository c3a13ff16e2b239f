"""Define the records of a pack, as docs/packs.md describes them.

Packs are kept for years, so no name or meaning here may change, and nothing here refers to the graph. A new field
needs a default. Anything that an older reader would misread, such as a new verb, needs a new `VERSION`.

A text that is None was left out, which is not the same as being empty.
"""

from collections.abc import Iterator
from datetime import datetime
from typing import Annotated, Final, Literal

from msgspec import Meta, Struct, field

VERSION: Final = 1
LARGEST_COUNT = 2**53  # every JSON reader holds it exactly

Count = Annotated[int, Meta(ge=0, le=LARGEST_COUNT)]
Time = Annotated[datetime, Meta(tz=True)]


class _Fields(Struct, omit_defaults=True):
    """A field that has its default is not written."""


class Repository(_Fields):
    remote: str = ""  # its host and path, without credentials
    root_commit: str = ""

    @property
    def project(self) -> str:
        """The project is named by its path on its host, as in "acme/shop", since people clone it where they like."""
        return self.remote.partition("/")[2] or self.remote


class Listed(Struct, omit_defaults=True, frozen=True):
    """The header lists each session, so that a folder of packs can be listed without reading them whole."""

    agent: str
    id: str
    # These two are only hints, which editing a pack or compressing it again makes wrong.
    size: Count = 0  # of its lines, in bytes
    from_end: Count = 0  # where its zstd frame starts


class Header(_Fields, kw_only=True):
    """The header is a pack's first line."""

    format: str
    version: int
    packed_at: Time
    author: str = ""  # as they chose to call themselves
    repository: Repository | None = None
    range: str = ""  # the commits whose reasons it holds
    sessions: list[Listed]

    @property
    def root_commit(self) -> str:
        return self.repository.root_commit if self.repository else ""


class Usage(_Fields, tag="usage"):
    model: str = ""
    input_tokens: Count = 0
    output_tokens: Count = 0
    cache_read_tokens: Count = 0
    cache_write_tokens: Count = 0
    cache_write_1h_tokens: Count = 0
    unclassified_tokens: Count = 0
    web_searches: Count = 0
    provider: str = ""
    speed: str = ""
    service_tier: str = ""
    at: Time | None = None
    estimated: bool = False
    bulk: bool = False
    id: str = ""


class Checkout(_Fields):
    folder: str
    branch: str
    at: Time | None = None


class Problems(_Fields):
    records: Count = 0
    skipped: Count = 0
    unfinished: Count = 0
    unknown: Count = 0
    repaired: Count = 0
    notes: list[str] = []


class Session(_Fields, tag="session"):
    agent: str
    id: str
    title: str | None = ""
    agent_title: str | None = ""
    branch: str = ""
    working_dir: str = ""
    checkouts: list[Checkout] = []
    parent_id: str = ""
    started_at: Time | None = None
    ended_at: Time | None = None
    usage: list[Usage] = []
    problems: Problems = field(default_factory=Problems)


class File(_Fields):
    """This is a file that was read or edited."""

    action: Literal["read", "edit"]
    path: str | None
    number: Count = 0  # tells apart the files whose paths are left out
    diff: str | None = ""
    hunks: Count = 0
    added: Count = 0
    removed: Count = 0


class Turn(_Fields, tag="turn"):
    kind: Literal["prompt", "command", "aside", "system", "other"]
    number: Count  # its position among the turns of the top-level agent, or of its subagent
    subagent: str | None = None
    spawned_by: str = ""  # the id of the call that started the subagent
    text: str | None = ""
    at: Time | None = None
    interrupted: bool = False
    plan: str = ""
    planned_in: str = ""
    files: list[File] = []  # those that no call accounts for


class Message(_Fields, tag="message"):
    text: str | None
    at: Time | None = None
    model: str = ""


class Commit(_Fields):
    hash: str
    subject: str | None


class ShellCommit(_Fields):
    hash: str
    subject: str | None
    by_git: bool = True
    elsewhere: bool = False


class Steering(_Fields):
    kind: Literal["answer", "correction", "plan"]
    text: str
    question: str = ""


class Call(_Fields, tag="call"):
    name: str
    verb: Literal["read", "edit", "search", "execute", "spawn_subagent", "other"]
    status: Literal["ok", "error", "interrupted", "no_result", "unknown"]
    input: str | None  # where it is left out, so is the output
    id: str = ""
    subject: str = ""
    at: Time | None = None
    output: str | None = None
    whole_output: str | None = None
    files: list[File] = []
    commits: list[Commit] = []
    steering: list[Steering] = []
    shell_edits: list[File] = []  # what a command that is left out wrote
    shell_commits: list[ShellCommit] | None = None  # and what it committed


class End(_Fields, tag="end"):
    """This closes a session, so that one that was cut between two lines is known to be."""


Item = Message | Call | Usage
Record = Session | Turn | Item | End


class PackedTurn(Struct):
    """This is a turn with the records that follow it."""

    turn: Turn
    items: list[Item] = []


class PackedSession(Struct):
    """This is a session as a pack holds it. Its own record has the facts that belong to no turn."""

    facts: Session
    turns: list[PackedTurn] = []

    @property
    def is_whole(self) -> bool:
        return None not in self._texts()

    def _texts(self) -> Iterator[str | None]:
        yield self.facts.title
        for each in self.turns:
            yield each.turn.text
            yield from (item.text for item in each.items if isinstance(item, Message))
            yield from (item.input for item in each.items if isinstance(item, Call))
