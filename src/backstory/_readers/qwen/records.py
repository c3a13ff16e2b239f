"""Declare the parts of Qwen Code's records that are used."""

from typing import Any

from msgspec import Raw, Struct, field

from backstory._readers.decoding import NO_JSON, Count, Time


class _Shape(Struct, rename="camel"):
    pass


class FunctionCall(_Shape):
    id: str = ""
    name: str = ""
    args: dict[str, Any] = {}


class Response(_Shape):
    error: Raw = NO_JSON


class FunctionResponse(_Shape):
    id: str = ""
    response: Response = field(default_factory=Response)


class Part(_Shape):
    text: str = ""
    thought: bool = False
    function_call: FunctionCall | None = None
    function_response: FunctionResponse | None = None


class Content(_Shape):
    parts: list[Raw] = []  # a result's is kept as it is, until it is shown


class Usage(_Shape):
    prompt_token_count: Count = 0  # with the cached ones
    cached_content_token_count: Count = 0
    candidates_token_count: Count = 0
    total_token_count: Count = 0


class Summary(_Shape):
    """A subagent's totals stand in its result."""

    input_tokens: Count = 0
    cached_tokens: Count = 0
    output_tokens: Count = 0
    total_tokens: Count = 0


class Answer(_Shape):
    question: str = ""
    answer: str = ""


class Display(_Shape):
    """The terminal draws this for a result."""

    file_diff: str = ""
    file_diff_truncated: bool = False  # the diff is then a made-up one, which says so
    answers: list[Answer] = []
    execution_summary: Summary | None = None


class CallResult(_Shape):
    call_id: str = ""
    status: str = ""
    result_display: Raw = NO_JSON


class Telemetry(Struct):
    model: str = ""
    subagent_id: str = ""


class Payload(_Shape):
    display_text: str | None = None
    custom_title: str = ""
    phase: str = ""
    raw_command: str = ""
    sent_to_model: bool = False
    ui_event: Telemetry = field(default_factory=Telemetry)


class Record(_Shape):
    uuid: str = ""
    type: str = ""
    subtype: str = ""
    provenance: str = ""
    timestamp: Time | None = None
    cwd: str = ""
    git_branch: str = ""
    agent_id: str = ""
    is_sidechain: bool = False
    model: str = ""
    message: Content = field(default_factory=Content)
    usage_metadata: Usage | None = None
    tool_call_result: CallResult = field(default_factory=CallResult)
    system_payload: Payload = field(default_factory=Payload)
