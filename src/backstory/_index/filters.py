"""Define the filter that chooses among sessions."""

import os
from collections.abc import Sequence
from datetime import datetime

from msgspec import Struct


class Filter(Struct, frozen=True, kw_only=True):
    """A filter keeps the sessions that pass all of its fields. A field that is left out passes every session.

    `agents` holds names such as "claude" or "codex". `project` is a part of the name of the working directory or of
    its repository, or else a path in or below which the session ran. `repository` is any folder of one, and covers all
    of its work trees. `file` is the path, or the end of the path, of a file that was read or edited. `since` and
    `until` keep the sessions that were active between them; a time without a zone is local. `user` is the address of
    the member who pushed the session to a team server.
    """

    agents: Sequence[str] = ()
    project: str | os.PathLike[str] = ""
    repository: str | os.PathLike[str] | None = None
    branch: str = ""
    file: str | os.PathLike[str] = ""
    since: datetime | None = None
    until: datetime | None = None
    user: str = ""


EVERYTHING = Filter()


def is_agent_named(source: str, name: str) -> bool:
    """Say whether `name` means this agent, as "claude", "Claude Code" and "claude_code" all do."""
    source = source.lower().replace("-", "_")
    return name.lower().replace(" ", "_").replace("-", "_") in (source, source.partition("_")[0])


def has_agent(filter: Filter, source: str) -> bool:
    names = [filter.agents] if isinstance(filter.agents, str) else filter.agents
    return not filter.agents or any(is_agent_named(source, name) for name in names)
