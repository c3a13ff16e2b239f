"""Declare the parts of the editor's records that are used. A conversation is a composer, and a message a bubble."""

from typing import Any

from msgspec import Raw, Struct

from backstory._readers.decoding import Count

USER, ASSISTANT = 1, 2


class Model(Struct, gc=False, rename="camel", frozen=True):
    model_name: str = ""


class Uri(Struct, gc=False, rename="camel", frozen=True):
    fs_path: str = ""


class Workspace(Struct, gc=False, frozen=True):
    uri: Uri = Uri()


class Header(Struct, gc=False, rename="camel"):
    bubble_id: str = ""


class Spawner(Struct, gc=False, rename="camel"):
    parent_composer_id: str = ""


class Composer(Struct, rename="camel"):
    name: str = ""
    status: str = ""
    created_at: Any = None
    last_updated_at: Any = None
    model_config: Model = Model()
    workspace_identifier: Workspace = Workspace()
    created_on_branch: str = ""
    committed_to_branch: str = ""
    full_conversation_headers_only: list[Header] = []
    conversation: list[Raw] = []  # very old ones hold their bubbles
    subagent_composer_ids: list[str] = []
    subagent_info: Spawner | None = None
    code_block_data: Any = None


class TokenCount(Struct, gc=False, rename="camel", frozen=True):
    input_tokens: Count = 0
    output_tokens: Count = 0


class Tool(Struct, gc=False, rename="camel"):
    name: str = ""
    tool_call_id: str = ""
    model_call_id: str = ""
    status: str = ""
    user_decision: str = ""
    raw_args: Any = None  # these are mostly JSON inside strings
    params: Any = None
    result: Any = None
    error: Any = None
    additional_data: Any = None


class Bubble(Struct, gc=False, rename="camel"):
    bubble_id: str = ""
    type: int = 0
    text: str = ""
    created_at: Any = None
    model_info: Model = Model()
    token_count: TokenCount = TokenCount()
    tool_former_data: Tool | None = None
    subagent_spawn_task_tool_call_id: str = ""
    workspace_uris: list[Any] = []
    is_simulated_msg: bool = False


class Span(Struct, gc=False, rename="camel", frozen=True):
    start_line_number: Count = 0
    end_line_number_exclusive: Count = 0


class Hunk(Struct, gc=False):
    original: Span = Span()
    modified: list[str] = []


class BlockDiff(Struct, rename={"hunks": "newModelDiffWrtV0"}):
    hunks: list[Hunk] = []


def dig(value: object, *steps: str) -> Any:
    """Return what lies at a path into JSON of uncertain shape, or None."""
    for step in steps:
        value = value.get(step) if isinstance(value, dict) else None
    return value
