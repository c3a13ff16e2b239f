"""Declare the parts of OpenCode's sessions, messages and parts that are used, as version 1 has them."""

from collections.abc import Iterable
from typing import Any, Protocol

from msgspec import Raw, Struct, field

from backstory._readers.decoding import NO_JSON, Count, Json

BOOKKEEPING = frozenset("agent file patch reasoning retry snapshot step-start".split())
ABORTED = "MessageAbortedError"
SHORTCUT = "The following tool was executed by the user"


class Times(Struct, gc=False, frozen=True):
    created: Any = None
    start: Any = None


class Location(Struct, gc=False, frozen=True):
    directory: str = ""


class Session(Struct, gc=False):
    id: str = ""
    parent_id: str | None = field(default=None, name="parentID")
    title: str = ""
    directory: str = ""
    time: Times = Times()
    location: Location = Location()  # in an export of version 2, in place of `directory`


class Cache(Struct, gc=False, frozen=True):
    read: Count = 0
    write: Count = 0


class Tokens(Struct, gc=False):
    input: Count = 0  # without the cache
    output: Count = 0
    reasoning: Count = 0
    cache: Cache = Cache()
    total: Count | None = None


class Failure(Struct, gc=False):
    name: str = ""


class Place(Struct, gc=False, frozen=True):
    cwd: str = ""


class Info(Struct, gc=False):
    role: str = ""
    time: Times = Times()
    parent_id: str = field(default="", name="parentID")  # the input that a response answers
    model_id: str = field(default="", name="modelID")
    provider_id: str = field(default="", name="providerID")
    tokens: Tokens | None = None
    error: Failure | None = None
    summary: Raw = NO_JSON  # `true` on a compaction's summary; an input's holds large diffs
    path: Place = Place()


class Change(Struct, gc=False, rename="camel"):
    file: str = ""
    file_path: str = ""
    move_path: str | None = None
    before: str | None = None
    after: str | None = None
    patch: str = ""
    diff: str = ""


class Metadata(Struct, gc=False, rename="camel", frozen=True):
    """Each tool has its own metadata, so a field may mean something else: hence `Any` and `Raw`."""

    exit: Any = None
    interrupted: Any = None
    session_id: Any = None
    child_id: Any = field(default=None, name="sessionID")  # as version 2 spells it
    output_path: Any = None
    timeout: Any = None
    answers: Raw = NO_JSON
    diff: Raw = NO_JSON
    filediff: Raw = NO_JSON
    files: Raw = NO_JSON


class State(Struct, gc=False, frozen=True):
    status: str = ""
    input: Raw = NO_JSON
    output: Raw = NO_JSON
    error: str = ""
    feedback: str = ""  # what the person typed on refusing, which version 1 has inside `error`
    metadata: Metadata = Metadata()
    time: Times = Times()


class Part(Struct, gc=False):
    type: str = ""
    text: str = ""
    synthetic: bool = False
    ignored: bool = False
    time: Times = Times()
    tokens: Tokens | None = None
    tool: str = ""
    call_id: str = field(default="", name="callID")
    state: State = State()
    auto: bool = True  # a compaction's
    command: str = ""  # these two are a subtask's
    prompt: str = ""


class StoredMessage(Struct):
    id: str
    info: Json
    parts: Iterable[Json]
    type: str = ""  # only a message of version 2 has one


class Store(Protocol):
    def children(self, id: str) -> Iterable[str]: ...

    def messages(self, id: str) -> Iterable[StoredMessage]:
        """Return a session's messages in order, or none if the store lacks it."""
