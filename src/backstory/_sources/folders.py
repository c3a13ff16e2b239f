"""Define the sources that are folders of agents' own logs."""

import os
from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from backstory._readers.agent import Machine, Ref, Warn
from backstory._readers.driver import Log
from backstory._readers.loose import sessions_in_file, sessions_in_folder, sessions_under
from backstory._readers.registry import agent_for, all_agents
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
        agent, path = agent_for(ref.source), ref.path
        assert path
        return (agent.skim if may_skim else agent.open)(path, ref.run_id)


class AgentFolder(_Folder, frozen=True):
    """This is one of the places where an agent keeps its logs."""

    agent: str  # its source

    def refs(self, warn: Warn) -> Iterable[Ref]:
        return sessions_under(agent_for(self.agent), self.path, warn)


class UserFolder(_Folder, frozen=True):
    """This is a folder that the user names, in which any agent's logs lie in any layout."""

    def refs(self, warn: Warn) -> Iterable[Ref]:
        return sessions_in_folder(self.path, warn)


class UserFile(_Folder, frozen=True):
    """This is one log that the user names."""

    def refs(self, warn: Warn) -> Iterable[Ref]:
        return sessions_in_file(self.path, warn)


def this_machine() -> Machine:
    return Machine(Path(user_home()), dict(os.environ))


def agent_folders(machine: Machine, warn: Warn) -> list[AgentFolder]:
    return [
        AgentFolder(root, agent.source) for agent in all_agents(warn) for root in dict.fromkeys(agent.roots(machine))
    ]
