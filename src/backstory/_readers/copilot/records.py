"""Declare the parts of Copilot CLI's events that are used."""

from typing import Any

from msgspec import Raw, Struct

from backstory._readers.decoding import NO_JSON, Count, Time

# Families of events (what precedes the dot) whose other members are known to hold nothing for a transcript.
BOOKKEEPING = frozenset(
    "assistant capabilities command commands elicitation exit_plan_mode external_tool hook mcp model pending_messages"
    " permission sampling session skill subagent system tool user_input".split()
)


class Event(Struct, gc=False, rename="camel"):
    type: str = ""
    id: str = ""
    timestamp: Time | None = None
    agent_id: str | None = None
    data: Raw = NO_JSON  # a field's type depends on the event's, so this is decoded only for the events that are used


class Context(Struct, gc=False):
    cwd: str = ""
    branch: str | None = None


class ToolRequest(Struct, gc=False, rename="camel"):
    tool_call_id: str = ""
    name: str = ""
    arguments: Raw = NO_JSON


class Output(Struct, gc=False, rename="camel"):
    content: Raw = NO_JSON
    detailed_content: Raw = NO_JSON


class Failure(Struct, gc=False):
    message: str = ""
    code: Any = None


class Shell(Struct, gc=False, rename="camel"):
    exit_code: int | None = None


class Accounting(Struct, gc=False, rename="camel"):
    source_session_id: str = ""
    sequence: int = 0


class Usage(Struct, gc=False, rename="camel"):
    model: str = ""
    input_tokens: Count = 0  # with both kinds of cached tokens
    output_tokens: Count = 0
    cache_read_tokens: Count = 0
    cache_write_tokens: Count = 0
    api_call_id: str = ""
    provider_call_id: str = ""
    parent_tool_call_id: str | None = None
    accounting: Accounting | None = None


class Requests(Struct, gc=False):
    count: Count = 0


class Metrics(Struct, gc=False):
    requests: Requests | None = None
    usage: Usage | None = None


class Data(Struct, gc=False, rename="camel"):
    parent_tool_call_id: str | None = None
    # Of the session.
    context: Context | None = None
    cwd: str = ""
    branch: str | None = None
    title: str = ""
    selected_model: str | None = None
    new_model: str | None = None
    chosen_model: str | None = None
    # Of messages.
    content: str = ""
    source: str | None = None
    is_autopilot_continuation: bool | None = None
    model: str | None = None
    tool_requests: list[ToolRequest] = []
    # Of tools.
    tool_call_id: str = ""
    tool_name: str = ""
    arguments: Raw = NO_JSON
    success: bool = True
    result: Output | str | None = None
    error: Failure | str | None = None
    shell_execution: Shell | None = None
    # Of usage.
    api_call_id: str = ""
    request_id: str = ""
    output_tokens: Count = 0
    usage: Usage | None = None
    compaction_tokens_used: Usage | None = None
    model_metrics: dict[str, Metrics] = {}
