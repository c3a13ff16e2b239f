"""The sources that are folders of agents' own logs."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec import Struct

from backstory._errors import BackstoryError, UnreadableLog
from backstory._readers.agent import Agent, Machine, Ref, Warn, files_under, ref_to_files
from backstory._readers.driver import Log
from backstory._readers.registry import agent_for, all_agents, recognise
from backstory._redact import user_home


class _Folder(Struct, frozen=True):
    path: Path

    @property
    def name(self) -> str:
        return str(self.path)

    @property
    def is_original(self) -> bool:
        return True

    def open(self, ref: Ref, *, may_skim: bool = False) -> Log:
        assert ref.path
        agent = agent_for(ref.source)
        return (agent.skim if may_skim else agent.open)(ref.path, ref.run_id)


class AgentFolder(_Folder, frozen=True):
    """This is one of the places where an agent keeps its logs."""

    agent: str  # its source

    def refs(self, warn: Warn) -> Iterable[Ref]:
        return sessions_under(agent_for(self.agent), self.path, warn)


class UserFolder(_Folder, frozen=True):
    """This is a folder that the user names, in which any agent's logs lie in any layout."""

    def refs(self, warn: Warn) -> Iterable[Ref]:
        return sessions_in_folder(self.path, warn)


def this_machine() -> Machine:
    return Machine(Path(user_home()), dict(os.environ))


def agent_folders(machine: Machine, warn: Warn) -> list[AgentFolder]:
    return [
        AgentFolder(root, agent.source) for agent in all_agents(warn) for root in dict.fromkeys(agent.roots(machine))
    ]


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
            if found.path and owners.get(found.path) is agent:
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
