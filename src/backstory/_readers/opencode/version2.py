"""OpenCode 2 keeps a message and its parts in one record. This restates them as the first version's."""

from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import Raw, Struct, field
from msgspec.structs import replace

from backstory._graph.model import Problems
from backstory._readers.decoding import NO_JSON, Decoder
from backstory._readers.opencode.records import (
    ABORTED,
    SHORTCUT,
    Failure,
    Info,
    Location,
    Metadata,
    Part,
    Place,
    State,
    StoredMessage,
    Times,
    Tokens,
)

_BOOKKEEPING = ("agent-switched", "model-switched", "system")
_MOVE = "location-switched"
# A rule, or a run with nobody to ask, refuses a call with the same type of error as a person does.
_NOT_TYPED = ("Permission denied", "This non-interactive run")


class _Model(Struct, gc=False, frozen=True):
    id: str = ""
    provider_id: str = field(default="", name="providerID")


class _Error(Struct, gc=False, frozen=True):
    type: str = ""
    message: str = ""


class _State(Struct, gc=False, frozen=True):
    status: str = ""
    input: Raw = NO_JSON
    content: Raw = NO_JSON
    error: _Error = _Error()
    metadata: Metadata = Metadata()


class _Content(Struct, gc=False):
    type: str = ""
    text: str = ""
    id: str = ""
    name: str = ""
    state: _State = _State()
    time: Times = Times()


class _Message(Struct, gc=False):
    time: Times = Times()
    text: str = ""
    files: list[Raw] = []
    model: _Model = _Model()
    content: list[_Content] = []
    tokens: Tokens | None = None
    error: _Error = _Error()
    name: str = ""  # a skill's
    reason: str = ""  # a compaction's
    outcome: str = ""  # of the work before the session fell idle
    location: Location = Location()  # these two are a move's
    previous: Any = None


class Restater:
    """This restates the messages of one session, in order."""

    def __init__(self, messages: Iterable[StoredMessage], problems: Problems) -> None:
        self._problems = problems
        self._decode, self._decode_content = Decoder(_Message, problems), Decoder(_Content, problems)
        # A session's row names its last directory, and only its first move tells the first.
        first_move = next((self._decode(message.info) for message in messages if message.type == _MOVE), None)
        match first_move and first_move.previous:
            case {"location": {"directory": str(directory)}}:
                self._place = Place(directory)
            case _:
                self._place = Place()

    def restate(self, stored: StoredMessage) -> Iterator[tuple[Info, list[Part]]]:
        if stored.type in _BOOKKEEPING:
            return
        if (message := self._decode(stored.info)) is None:
            self._problems.skipped += 1
        elif stored.type == "assistant":
            apart = [self._decode_content(part) for part in stored.parts]
            self._problems.skipped += apart.count(None)
            yield self._response(message), [_part(content) for content in [*apart, *message.content] if content]
        elif stored.type == "idle":
            if message.outcome == "interrupted":
                yield self._response(message), []
        elif stored.type == _MOVE:
            self._place = Place(message.location.directory)
        elif (parts := _input_parts(stored.type, message)) is None:
            self._problems.unknown += 1
        else:
            yield Info("user", message.time), parts
            if message.tokens:  # a compaction's request
                yield self._response(message), []

    def _response(self, message: _Message) -> Info:
        if tokens := message.tokens:  # the total says that reasoning is apart from the output
            tokens.total = tokens.input + tokens.output + tokens.reasoning + tokens.cache.read + tokens.cache.write
        aborted = message.error.type == "aborted" or message.outcome == "interrupted"
        return Info(
            role="assistant",
            time=message.time,
            model_id=message.model.id,
            provider_id=message.model.provider_id,
            tokens=tokens,
            error=Failure(ABORTED) if aborted else None,
            path=self._place,
        )


def _input_parts(type: str, message: _Message) -> list[Part] | None:
    match type:
        case "user":
            return [Part("text", message.text), *(Part("file") for _ in message.files)]
        case "synthetic":
            return [Part("text", message.text, synthetic=True)]
        case "shell":
            return [Part("text", SHORTCUT, synthetic=True)]
        case "skill":
            return [Part("subtask", command=message.name)]
        case "compaction":
            return [Part("compaction", auto=message.reason != "manual")]
    return None


def _part(content: _Content) -> Part:
    if content.type != "tool":
        return Part(content.type, content.text)
    stated, error = content.state, content.state.error
    typed = error.type == "permission.rejected" and not error.message.startswith(_NOT_TYPED)
    state = State(
        status=stated.status,
        input=stated.input,
        output=stated.content,
        error=error.message,
        feedback=error.message if typed else "",
        metadata=replace(stated.metadata, interrupted=True) if error.type == "aborted" else stated.metadata,
        time=Times(start=content.time.created),
    )
    return Part("tool", tool=content.name, call_id=content.id, state=state)
