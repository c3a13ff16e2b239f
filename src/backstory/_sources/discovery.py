"""Finding every agent's sessions."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from backstory._errors import BackstoryError, NotFound, UnreadableLog
from backstory._readers.agent import Agent, Machine, Ref, Warn, files_under, ref_to_files
from backstory._readers.registry import all_agents, recognise
from backstory._redact import user_home


def this_machine() -> Machine:
    return Machine(Path(user_home()), dict(os.environ))


def find_sessions(machine: Machine, folders: Iterable[Path] = (), warn: Warn = lambda _: None) -> list[Ref]:
    """The latest first. A session that is in several places counts once, as found in the first of them."""
    sessions: dict[tuple[str, str], Ref] = {}
    for agent, root in usual_places(machine, warn):
        for found in sessions_under(agent, root, warn):
            sessions.setdefault((found.source, found.run_id), found)
    for folder in folders:
        for found in sessions_in_folder(folder, warn):
            sessions.setdefault((found.source, found.run_id), found)
    return sorted(sessions.values(), key=lambda found: -found.modified)


def usual_places(machine: Machine, warn: Warn = lambda _: None) -> list[tuple[Agent, Path]]:
    return [(agent, root) for agent in all_agents(warn) for root in dict.fromkeys(agent.roots(machine))]


def sessions_under(agent: Agent, root: Path, warn: Warn) -> Iterator[Ref]:
    try:
        root.stat()
        yield from agent.discover(root, warn)
    except (FileNotFoundError, NotADirectoryError):
        return
    except (BackstoryError, OSError) as error:
        warn(str(error))


def sessions_in_folder(folder: Path, warn: Warn) -> Iterator[Ref]:
    """In a folder of the user's choosing, whose layout is unknown: an agent's home, a backup, a heap of logs."""
    if not folder.is_dir():
        warn(f"{folder}, which the config file names, is not a folder")
        return
    owners = {path: agent for path in files_under(folder, warn) if (agent := _owner(path))}
    # Each agent is shown every folder above a file of its own, since any of them may be its root.
    roots = {
        (agent.source, parent): agent
        for path, agent in owners.items()
        for parent in path.parents
        if parent.is_relative_to(folder)
    }
    claimed: set[tuple[str, Path]] = set()
    for (source, root), agent in sorted(roots.items(), key=lambda item: item[0]):
        for found in sessions_under(agent, root, warn):
            if owners.get(found.path) is agent:
                claimed.add((source, root))
                yield found
    for path, agent in owners.items():
        if claimed.isdisjoint((agent.source, parent) for parent in path.parents):
            yield from _loose_session(agent, path, warn)


def _loose_session(agent: Agent, path: Path, warn: Warn) -> Iterator[Ref]:
    """A log outside its agent's layout. Only reading it tells its id, and whether it is a subagent's."""
    try:
        run = agent.open(path, None).run
    except BackstoryError as error:
        warn(str(error))
    else:
        yield from () if run.parent_id else [ref_to_files(agent.source, run.id, path)]


def _owner(path: Path) -> Agent | None:
    if path.suffix.lower() not in (".jsonl", ".zst", ".json", ".db", ".vscdb", ".txt"):
        return None
    try:
        return recognise(path)
    except UnreadableLog:
        return None


def by_prefix(sessions: list[Ref], prefix: str) -> list[Ref]:
    """The sessions that an id or its beginning may mean, in any letter case. A whole id means only itself."""
    matches = [found for found in sessions if found.run_id.lower().startswith(prefix.lower())]
    if not matches or not prefix:
        raise NotFound(f"no file is named {prefix}, and no session's id starts with it; try `backstory list`")
    return [found for found in matches if found.run_id == prefix][:1] or matches
