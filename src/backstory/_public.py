"""Gather the library's public names, which are frozen once released."""

from backstory._api import SessionRef, discover, read
from backstory._errors import BackstoryError
from backstory._graph.builder import Graph, SessionBuilder
from backstory._graph.model import ModelCall
from backstory._index.filters import Filter
from backstory._index.usage.models import UsageRow
from backstory._library.library import Library
from backstory._library.results import AuditFinding, BlameResult, ReviewResult, SearchHit, WhyResult
from backstory._readers.plugin import AgentPlugin
from backstory._redact import Rules, user_home
from backstory._render import Renderer
from backstory._transcript.listing import build
from backstory._transcript.options import DEFAULT_LIMITS, Limits, Meta
from backstory._transcript.prices import list_price
from backstory._transcript.records import (
    Activity,
    Effects,
    Invocation,
    Message,
    Prompt,
    Session,
    TokenUsage,
    ToolCall,
    Transcript,
    encode,
)

__all__ = [
    "DEFAULT_LIMITS",
    "Activity",
    "AgentPlugin",
    "AuditFinding",
    "BackstoryError",
    "BlameResult",
    "Effects",
    "Filter",
    "Graph",
    "Invocation",
    "Library",
    "Limits",
    "Message",
    "Meta",
    "ModelCall",
    "Prompt",
    "Renderer",
    "ReviewResult",
    "Rules",
    "SearchHit",
    "Session",
    "SessionBuilder",
    "SessionRef",
    "TokenUsage",
    "ToolCall",
    "Transcript",
    "UsageRow",
    "WhyResult",
    "build",
    "discover",
    "encode",
    "list_price",
    "read",
    "user_home",
]
