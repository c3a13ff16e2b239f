"""Declare the parts of Gemini CLI's records that are used."""

from typing import Any

from msgspec import Raw, Struct, field

from backstory._readers.decoding import NO_JSON, Count, Time


class Part(Struct, gc=False, rename="camel"):
    text: str = ""
    thought: Any = None
    function_response: Raw = NO_JSON


Parts = str | Part | list[str | Part] | None


class Tokens(Struct, gc=False):
    input: Count = 0  # with `cached`
    output: Count = 0  # without `thoughts`
    cached: Count = 0
    thoughts: Count = 0
    tool: Count = 0
    total: Count = 0


class Display(Struct, gc=False, rename="camel"):
    file_diff: str = ""
    file_path: str = ""


class Call(Struct, gc=False, rename="camel"):
    id: str = ""
    name: str = ""
    args: Raw = NO_JSON
    status: str = ""
    timestamp: Time | None = None
    result: Raw = NO_JSON
    result_display: Raw = NO_JSON
    agent_id: str | None = None


class Record(Struct, gc=False, rename="camel"):
    """A record is a message, a header, a whole document, or an operation on what came before."""

    id: str = ""
    type: str = ""
    timestamp: Time | None = None
    content: Parts = None
    display_content: Parts = None
    model: str = ""
    tokens: Tokens | None = None
    tool_calls: list[Call] = []
    session_id: str = ""
    project_hash: str = ""
    start_time: Time | None = None
    summary: str = ""
    messages: list[Raw] = []
    set: "Record | None" = field(default=None, name="$set")
    patch: Raw = field(default=NO_JSON, name="$patch")
    rewind_to: str | None = field(default=None, name="$rewindTo")


def parts_of(content: Parts) -> list[Part]:
    listed = content if isinstance(content, list) else [content]
    return [Part(part) if isinstance(part, str) else part for part in listed if part is not None]


def text_in(content: Parts) -> str:
    return content if isinstance(content, str) else "".join(part.text for part in parts_of(content) if not part.thought)
