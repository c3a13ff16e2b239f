"""Declare the parts of Cline's documents that are used."""

from typing import Any

from msgspec import Raw, Struct, field

from backstory._readers.decoding import Count


class _Shape(Struct, rename="camel"):
    pass


class Block(Struct):
    type: str = ""
    text: str = ""
    id: str = ""
    name: str = ""
    input: Any = None
    tool_use_id: str = ""
    content: Any = ""
    is_error: bool = False


class Model(_Shape):
    id: str = ""
    provider: str = ""
    model_id: str = ""  # these are a task's names for the two
    provider_id: str = ""


class Metrics(_Shape):
    input_tokens: Count = 0  # with both kinds of cached ones
    output_tokens: Count = 0
    cache_read_tokens: Count = 0
    cache_write_tokens: Count = 0


class Marks(_Shape):
    """Cline sets these on a message that it wrote itself."""

    kind: str = ""
    display_role: str = ""
    user_run_span: int = 1


class Message(_Shape):
    id: str = ""
    role: str = ""
    content: str | list[Block] = ""
    ts: float = 0
    model_info: Model = field(default_factory=Model)
    metrics: Metrics = field(default_factory=Metrics)
    metadata: Marks = field(default_factory=Marks)


class Origin(_Shape):
    parent_thread_id: str = ""


class Document(_Shape):
    session_id: str = ""
    agent: str = "lead"
    origin: Origin = field(default_factory=Origin)
    messages: list[Raw] | None = None


class Git(Struct):
    branch: str = ""


class Description(Struct):
    title: str = ""
    git: Git = field(default_factory=Git)


class Manifest(Struct):
    cwd: str = ""
    metadata: Description = field(default_factory=Description)


class Event(_Shape):
    """The extension drew this in a task's chat."""

    ts: float = 0
    say: str = ""
    text: str = ""
    conversation_history_index: int | None = None  # of the last message before it
    model_info: Model = field(default_factory=Model)


class Request(_Shape):
    """An event's text holds these tokens, which are disjoint."""

    tokens_in: Count = 0
    tokens_out: Count = 0
    cache_reads: Count = 0
    cache_writes: Count = 0


class ModelChange(Struct):
    ts: float = 0
    model_id: str = ""


class TaskFacts(Struct):
    model_usage: list[ModelChange] = []
