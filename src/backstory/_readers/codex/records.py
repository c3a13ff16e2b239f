"""Declare the parts of Codex's records that are used. Whatever is not named here is never decoded."""

from typing import Any

from msgspec import Raw, Struct, field

from backstory._readers.decoding import NO_JSON, Count, Time

# Types of records, payloads and items that are known to hold nothing new. Others are reported as unknown.
BOOKKEEPING = frozenset(
    "compacted inter_agent_communication_metadata realtime_item retained_context security_risk_score world_state"
    " additional_tools compaction compaction_summary compaction_trigger configuration_update context_compaction"
    " ghost_snapshot"
    " agent_reasoning agent_reasoning_raw_content agent_reasoning_section_break background_event"
    " collab_agent_interaction_end collab_close_end collab_resume_end collab_waiting_end context_compacted"
    " dynamic_tool_call_request dynamic_tool_call_response entered_review_mode error exec_command_begin"
    " exited_review_mode guardian_assessment image_generation_end item_started mcp_tool_call_begin patch_apply_begin"
    " plan_update stream_error thread_goal_updated thread_rolled_back turn_diff undo_completed"
    " view_image_tool_call warning web_search_begin web_search_end"
    " AgentMessage ContextCompaction DynamicToolCall EnteredReviewMode ExitedReviewMode Extension HookPrompt"
    " FunctionCallOutput ImageGeneration ImageView Plan Reasoning Sleep WebSearch".split()
)


class Block(Struct, gc=False):
    type: str = ""
    text: str = ""
    encrypted_content: str | None = None


class Usage(Struct, gc=False):
    input_tokens: Count = 0
    cached_input_tokens: Count = 0
    cache_write_input_tokens: Count = 0
    output_tokens: Count = 0


class Totals(Struct, gc=False):
    total_token_usage: Usage | None = None
    last_token_usage: Usage | None = None


class Labels(Struct, gc=False):
    content_item_kinds: list[str] | None = None  # one for each block of a message


class Hint(Struct, gc=False):
    """A hint says what Codex took one part of a shell command to be doing."""

    type: str = ""
    path: str | None = None
    name: str | None = None


class Git(Struct, gc=False):
    branch: str | None = None


class HistoryBase(Struct, gc=False):
    thread_id: str = ""


class Settings(Struct, gc=False):
    model_provider_id: str | None = None
    service_tier: str | None = None


class Payload(Struct, gc=False):
    """One payload has the fields of every type. Where types disagree on what a field holds, it is `Any`."""

    type: str = ""
    id: str | None = None
    call_id: str | None = None
    turn_id: str | None = None
    item: "Payload | None" = None
    cwd: str | None = None
    model: str | None = None
    status: Any = None
    # Messages
    role: str = ""
    content: str | list[Block] | None = None
    message: Any = None
    labels: Labels | None = field(default=None, name="internal_chat_message_metadata_passthrough")
    reason: Any = None
    thread_name: str | None = None
    # Usage
    info: Totals | None = None
    usage: Usage | None = None
    response_id: str | None = None
    thread_settings: Settings | None = None
    # Calls and their outputs
    name: str | None = None
    namespace: str | None = None
    arguments: Raw = NO_JSON
    input: Raw = NO_JSON
    action: Raw = NO_JSON
    output: Raw = NO_JSON
    tools: Raw = NO_JSON
    # Completions
    command: Any = None
    parsed_cmd: list[Hint] | None = None
    aggregated_output: Raw = NO_JSON
    exit_code: int | None = None
    success: bool | None = None
    changes: dict[str, Raw] | None = None
    result: Raw = NO_JSON
    # Spawning
    kind: Any = None
    tool: Any = None
    event_id: str | None = None
    agent_thread_id: str | None = None
    new_thread_id: str | None = None
    receiver_thread_ids: list[str] | None = None
    # The header
    source: Any = None
    model_provider: str | None = None
    session_id: Any = None
    parent_thread_id: str | None = None
    forked_from_id: str | None = None
    agent_path: str | None = None
    git: Git | None = None
    history_base: HistoryBase | None = None
    subagent_history_start_ordinal: int | None = None


class Record(Payload, gc=False):
    """A record is an envelope round a payload or, before September 2025, the payload itself."""

    timestamp: Time | None = None
    ordinal: int | None = None
    payload: Payload | None = None
    record_type: str = ""


def header_in(record: Record) -> Payload | None:
    if record.type == "session_meta":
        return record.payload
    return record if not record.type and record.id and record.payload is None else None


def parent_of(header: Payload) -> str | None:
    """Return a thread's parent: None for a top-level session, and empty for a subagent that does not name one."""
    source = header.source
    if not isinstance(source, dict) or source.keys().isdisjoint(("subagent", "internal")):
        return header.parent_thread_id
    for key in ("subagent", "thread_spawn", "parent_thread_id"):
        source = source.get(key) if isinstance(source, dict) else None
    stated = (source, header.parent_thread_id, header.session_id)
    return next((id for id in stated if isinstance(id, str) and id != header.id), "")


def is_from_rollout(record: dict[str, Any]) -> bool:
    kind = record.get("type")
    if kind in ("session_meta", "response_item", "event_msg", "turn_context"):
        return isinstance(record.get("payload"), dict)
    if kind == "message" and isinstance(blocks := record.get("content"), list):
        return any(isinstance(block, dict) and block.get("type") in ("input_text", "output_text") for block in blocks)
    return record.get("record_type") == "state" or (kind is None and record.keys() >= {"id", "instructions"})


def texts_of(content: str | list[Block] | None) -> list[str]:
    """Return the text of each block, which is empty for a block of another kind."""
    return [content] if isinstance(content, str) else [block.text for block in content or ()]


def joined_text(content: str | list[Block] | None) -> str:
    return "\n".join(filter(None, texts_of(content)))
