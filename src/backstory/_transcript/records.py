"""The transcript's records. Their attributes are the JSON names, which are public and frozen."""

import re
from datetime import datetime

import msgspec
from msgspec import Struct

from backstory._terms import Outcome, Status, Verb


class Effects(Struct, kw_only=True):
    """Effects say what some work did. Files are distinct paths; the rest are counts of operations."""

    files_read: int
    files_edited: int
    reads: int
    files_changed: int
    diff_hunks: int
    added_lines: int
    removed_lines: int
    tool_calls: int
    execute_calls: int
    failed_calls: int


class Message(Struct, kw_only=True):
    """A message is a text from the top-level agent."""

    text: str
    text_length: int
    truncated: bool
    timestamp: datetime | None
    model: str


class Invocation(Struct, kw_only=True):
    """An invocation is one call to a model."""

    model: str
    input_tokens: int
    output_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int
    started_at: datetime | None


class TokenUsage(Struct, kw_only=True):
    """Token usage sums all the tokens that a prompt caused."""

    tokens: int
    estimated_tokens: int
    uncached_input_tokens: int
    output_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int
    unclassified_tokens: int
    api_calls: int
    models: list[str]


class ToolCall(Struct, kw_only=True):
    """A tool call is made by the agent or by a subagent, and comes with its result."""

    id: str
    name: str
    verb: Verb
    input: str
    input_truncated: bool
    output: str | None
    output_truncated: bool
    status: Status
    timestamp: datetime | None


class Activity(Struct, kw_only=True):
    """An activity is the work under one prompt."""

    messages: list[Message]
    messages_truncated: bool
    invocations: list[Invocation]
    invocations_total: int
    token_usage: TokenUsage
    tool_calls: list[ToolCall]
    tool_calls_truncated: bool


class Prompt(Struct, kw_only=True):
    """A prompt holds what a person asked for, what it caused, and previews of the last replies."""

    turn_id: str
    ordinal: int
    started_at: datetime | None
    text: str
    text_length: int
    truncated: bool
    effects: Effects | None
    cost_usd: float | None
    cost_is_floor: bool
    tokens: int
    estimated_tokens: int
    replies: list[Message]
    replies_omitted: int


class Session(Struct, kw_only=True):
    """A session's facts and totals cover all of it whatever is listed."""

    run_id: str
    source: str
    title: str
    git_branch: str
    working_dir: str
    models: list[str]
    started_at: datetime | None
    ended_at: datetime | None
    outcome: Outcome
    user_email: str
    turn_count: int
    commit_count: int
    confidence: float
    prompts: list[Prompt]
    prompts_total: int
    prompts_truncated: bool
    replies_included: bool
    totals: Effects | None
    unattributed: Effects | None
    tokens: int
    estimated_tokens: int
    cost_per_prompt: bool
    cost_usd: float | None
    cost_is_floor: bool
    has_inner_trace: bool


class Transcript(Struct, kw_only=True):
    """A transcript is a session as a conversation, with each listed prompt's activity under its `turn_id`."""

    session: Session
    activity: dict[str, Activity]
    truncated: bool
    limit_bytes: int


def turn_id(ordinal: int) -> str:
    return f"t{ordinal}"


def to_json(value: object) -> bytes:
    """Encode compact UTF-8 JSON, also escaping the C1 control characters, which could steer a terminal."""
    data = msgspec.json.encode(value)
    return re.sub(rb"\xc2([\x80-\x9f])", lambda c: b"\\u%04x" % ord(c[1]), data) if b"\xc2" in data else data


def encode(transcript: Transcript) -> bytes:
    """Encode a transcript as compact UTF-8 JSON, the form that `Limits.bytes` bounds."""
    return to_json(transcript)
