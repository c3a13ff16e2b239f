"""Declare the parts of Claude Code's records that are used. Whatever is not named here is never decoded."""

from typing import Any

from msgspec import Raw, Struct, field

from backstory._readers.decoding import NO_JSON, Count, Time

# Types that are known to hold nothing for a transcript. Others are reported as unknown.
BOOKKEEPING = frozenset(
    "agent-color agent-name agent-setting api-request api-request-blob api-request-route api-request-shape"
    " artifact-autoreact-ledger artifact-comment-monitor atis-latch attribution-snapshot bridge-session"
    " call-started content-replacement continued-in cost-state ended-by-model file-history-delta"
    " file-history-snapshot fork-context-ref frame-link history-suppression isolation-latch last-prompt"
    " marble-origami-commit marble-origami-snapshot memory-mode mode observer-ref permission-mode pr-link"
    " relocated session-owner speculation-accept tag task-summary teleport-skipped-branch teleported-from"
    " tools-used worktree-state".split()
)


class Block(Struct, gc=False):
    type: str = ""
    text: str = ""
    id: str = ""
    name: str = ""
    input: Raw = NO_JSON
    tool_use_id: str = ""
    content: Raw = NO_JSON
    is_error: bool | None = None


class CacheWrites(Struct, gc=False):
    ephemeral_1h_input_tokens: Count = 0


class ServerTools(Struct, gc=False):
    web_search_requests: Count = 0


class Usage(Struct, gc=False):
    input_tokens: Count = 0
    output_tokens: Count = 0
    cache_read_input_tokens: Count | None = None
    cache_creation_input_tokens: Count | None = None
    server_tool_use: ServerTools | None = None
    service_tier: str | None = None
    cache_creation: CacheWrites | None = None
    iterations: Raw = NO_JSON  # a list of usages, which mostly repeats this one
    speed: str | None = None
    type: str = ""  # these two are an iteration's
    model: str | None = None


class Content(Struct, gc=False):
    model: str = ""
    id: str = ""
    content: str | list[Block] = ""
    usage: Usage | None = None


class Hunk(Struct, gc=False, rename="camel"):
    old_start: int = 0
    old_lines: int = 0
    new_start: int = 0
    new_lines: int = 0
    lines: list[str] = []


class Detail(Struct, gc=False, rename="camel"):
    """Each tool has its own `toolUseResult`, so a field may mean something else: hence `Any` and `Raw`."""

    file_path: Any = None
    structured_patch: Raw = NO_JSON
    interrupted: Any = None
    agent_id: Any = None
    run_id: Any = None
    persisted_output_path: Any = None
    staged: Any = None
    answers: Raw = NO_JSON
    annotations: Raw = NO_JSON
    plan: Raw = NO_JSON
    is_agent: Any = None


NO_DETAIL = Detail()


class Origin(Struct, gc=False):
    kind: str = ""


class Attachment(Struct, gc=False, rename="camel"):
    type: str = ""
    prompt: str | list[Block] = ""
    command_mode: str | None = None
    origin: Origin | None = None
    is_meta: bool | None = None


class Progress(Struct, gc=False, rename="camel"):
    agent_id: str = ""
    message: Raw = NO_JSON


class Record(Struct, gc=False, rename="camel"):
    # In the order of the log, since the decoder looks for each key from where it found the last.
    parent_uuid: str | None = None
    is_sidechain: bool = False
    cwd: str = ""
    git_branch: str | None = None
    agent_id: str | None = None
    type: str = ""
    message: Content | None = None
    tool_use_result: Detail | str | list[Raw] | None = None
    uuid: str = ""
    timestamp: Time | None = None
    tool_denial_kind: str | None = None
    user_feedback: str | None = None
    plan_content: str | None = None
    plan_feedback: str | None = None
    is_meta: bool | None = None
    is_compact_summary: bool | None = None
    prompt_source: str | None = None
    origin: Origin | None = None
    subtype: str = ""
    operation: str = ""
    reason: Any = None
    content: str | list[Block] | None = None
    attachment: Attachment | None = None
    data: Progress | None = None
    parent_call: str | None = field(default=None, name="parentToolUseID")
    custom_title: str = ""
    ai_title: str = ""
    summary: str = ""
    leaf_uuid: str = ""


def typed_text(content: str | list[Block] | None) -> str:
    if isinstance(content, list):
        return "\n".join(block.text for block in content if block.type == "text")
    return content or ""
