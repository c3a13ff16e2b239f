"""Define the public functions that find and read logs."""

import os
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from msgspec import Struct

from backstory._graph.builder import Graph, wrap
from backstory._packs.source import open_pack
from backstory._readers.agent import Machine, ignore
from backstory._readers.registry import open_log
from backstory._sources.folders import agent_folders, this_machine


class SessionRef(Struct, frozen=True):
    """This says where a session is. `read(ref.path, session=ref.run_id)` opens it."""

    path: Path
    run_id: str
    source: str
    modified_at: datetime


def read(path: str | os.PathLike[str], *, session: str | None = None) -> Graph:
    """Read one agent's log, with its subagents, or a pack. The format is recognised from the content.

    Of many sessions, `session` picks one by id. The default is a database's latest top-level one, and a pack's first.
    """
    return wrap((open_pack(Path(path), session, ignore) or open_log(Path(path), session)).run)


def discover(home: str | os.PathLike[str] | None = None) -> Iterator[SessionRef]:
    """Yield each session on this machine, the latest first, without reading any whole.

    Given a `home`, it looks only in the usual places under that, whatever the environment says.
    """
    sessions: dict[tuple[str, str], SessionRef] = {}
    for folder in agent_folders(this_machine() if home is None else Machine(Path(home)), ignore):
        for ref in folder.refs(ignore):
            if ref.path:
                found = SessionRef(ref.path, ref.run_id, ref.source, datetime.fromtimestamp(ref.modified, UTC))
                sessions.setdefault((ref.source, ref.run_id), found)
    yield from sorted(sessions.values(), key=lambda found: found.modified_at, reverse=True)
