"""Declare the parts of pi's records that are used."""

from typing import Any

from msgspec import Raw, Struct, field

from backstory._readers.decoding import NO_JSON, Count, Time

BOOKKEEPING = frozenset("context_edit custom label model_change thinking_level_change".split())


class Block(Struct, gc=False):
    type: str = ""
    text: str = ""
    id: str = ""
    name: str = ""
    arguments: Raw = NO_JSON


class Usage(Struct, gc=False, rename="camel"):
    input: Count = 0
    output: Count = 0
    cache_read: Count = 0
    cache_write: Count = 0
    cache_write_1h: Count = field(default=0, name="cacheWrite1h")


class NestedCall(Struct, gc=False):
    id: str = ""
    name: str = ""
    arguments: Raw = NO_JSON  # left out if they are long
    status: str = ""
    error: str | None = None


class NestedCalls(Struct, gc=False):
    calls: list[NestedCall] = []
    complete: bool = True


class Content(Struct, gc=False, rename="camel"):
    role: str = ""
    content: Raw = NO_JSON  # text or blocks; a tool's stays undecoded
    timestamp: Any = None
    provider: str | None = None
    model: str = ""
    usage: Usage | None = None
    stop_reason: str = ""
    response_id: str = ""
    tool_call_id: str = ""
    is_error: bool = False
    details: Raw = NO_JSON  # each tool has its own
    nested_calls: NestedCalls | None = None  # those that a script made


class EditDetails(Struct, gc=False):
    diff: str = ""


class Delegation(Struct, gc=False, rename="camel"):
    task: str = ""
    messages: list[Content] = []
    session_file: str = ""
    model: str = ""
    usage: Usage | None = None


class SubagentDetails(Struct, gc=False, rename="camel"):
    results: list[Delegation] = []
    run_id: str = ""
    async_id: str = ""


class Record(Struct, gc=False):
    type: str = ""
    id: str = ""
    timestamp: Time | None = None
    message: Content | None = None
    cwd: str = ""
    name: str = ""
    model: str = ""
    usage: Usage | None = None
