"""Find the agents that other installed packages add."""

import os
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from backstory._readers.agent import Agent, Warn
from backstory._readers.files import stamp
from backstory._readers.plugin import PluggedIn, describe

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

GROUP = "backstory.agents"
_OWN = "backstory"


def installed_plugins(taken: frozenset[str], warn: Warn) -> list[Agent]:
    """Return an agent for each plug-in that works, unless its source is `taken`. `warn` is told of the others."""
    agents, failures = _load(taken)
    for failure in failures:
        warn(failure)
    return [agent.reporting_to(warn) for agent in agents]


@cache
def _load(taken: frozenset[str]) -> tuple[list[PluggedIn], list[str]]:
    agents: list[PluggedIn] = []
    failures = []
    for entry in _entry_points():
        try:
            plugin = entry.load()()
            code = Path(sys.modules[entry.module].__file__ or "")
            agent = PluggedIn(plugin, f"{entry.dist and entry.dist.version} {stamp(code)}")
            if agent.source in taken.union(other.source for other in agents):
                raise ValueError(f"another agent has the source {agent.source}")
            agents.append(agent)
        except (Exception, SystemExit) as error:
            failures.append(f"the plug-in {entry.name} ({entry.value}) is not used: {describe(error)}")
    return agents, failures


def _entry_points() -> "list[EntryPoint]":
    if not any(map(_may_hold_plugin, sys.path)):
        return []
    from importlib.metadata import distributions

    found: dict[str, EntryPoint] = {}
    for distribution in distributions():
        with suppress(Exception):  # one package's damaged metadata must not hide another's
            for entry in distribution.entry_points.select(group=GROUP):
                if entry.module.partition(".")[0] != _OWN:
                    found.setdefault(entry.value, entry)
    return sorted(found.values(), key=lambda entry: entry.name)


def _may_hold_plugin(folder: str) -> bool:
    """Rule out a folder of `sys.path` cheaply: `importlib.metadata` would add a quarter to every command's start-up."""
    try:
        names = os.listdir(folder or ".")  # noqa: PTH208
    except OSError as error:
        return isinstance(error, NotADirectoryError)  # a zip file
    for name in names:
        if name.endswith((".dist-info", ".egg-info")) and name.partition("-")[0] != _OWN:
            with suppress(OSError), open(f"{folder or '.'}/{name}/entry_points.txt", "rb") as file:  # noqa: PTH123
                if GROUP.encode() in file.read():
                    return True
    return False
