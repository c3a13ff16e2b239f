"""Report where backstory looked, what it found there, and what it could not read."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from backstory._index.filters import EVERYTHING, Filter, has_agent
from backstory._index.index import Entry
from backstory._index.models import ArchiveState, DoctorReport, Place
from backstory._library.library import Setup
from backstory._packs.source import Packs
from backstory._readers.agent import ignore
from backstory._readers.registry import agent_for, all_agents
from backstory._sources.folders import agent_folders
from backstory._sources.source import Copy
from backstory._text import plural


def places(setup: Setup, entries: list[Entry]) -> list[Place]:
    looked = [(agent_for(folder.agent).name, folder.path) for folder in agent_folders(setup.machine, ignore)]
    looked += [("any agent", folder) for folder in dict.fromkeys([*setup.config.folders, *setup.from_paths])]
    if setup.archive_folder and os.access(setup.archive_folder, os.F_OK):
        looked.append(("the archive", setup.archive_folder))
    held = Counter(entry.copy.source.name for entry in entries)
    packs = [path for entry in entries if isinstance(entry.copy.source, Packs) and (path := entry.copy.ref.path)]
    held.update(str(root) for _, root in looked for pack in packs if pack.is_relative_to(root))
    return [Place(agent, str(root), os.access(root, os.F_OK), held[str(root)]) for agent, root in looked]


def notes_on_orphans(setup: Setup, copies: Iterable[Copy], filter: Filter = EVERYTHING) -> Iterator[str]:
    """Tell of the subagents whose sessions are in no source, since their work is counted and kept nowhere."""
    known = {(copy.ref.source, copy.ref.run_id) for copy in copies}
    for folder in agent_folders(setup.machine, ignore):
        agent = agent_for(folder.agent)
        if not has_agent(filter, agent.source):
            continue
        if logs := [log for parent, log in agent.orphans(folder.path) if (agent.source, parent) not in known]:
            yield (
                f"No session was found for {plural(len(logs), 'subagent')} of {agent.name}, whose work is therefore not"
                f" listed, summed or archived. `backstory show PATH` reads such a log, as it does {max(logs)}"
            )


def doctor_report(
    setup: Setup, entries: list[Entry], warnings: list[str], cache: Path | None, archive: ArchiveState | None
) -> DoctorReport:
    sources = {"claude_code", *(entry.copy.ref.source for entry in entries)}
    advice = [
        f"{agent.name} deletes its logs after {days} days. To keep them, {agent.keep_longer}."
        for agent in all_agents()
        if agent.source in sources and (days := agent.kept_days(setup.machine)) is not None and days <= 30
    ]
    return DoctorReport(
        places=places(setup, entries),
        sessions=len(entries),
        unreadable=list(dict.fromkeys(warnings)),
        incomplete=[f"{entry.copy.ref.path}: {warning}" for entry in entries for warning in entry.warnings],
        cache=str(cache),
        config=str(setup.config.path),
        config_exists=os.access(setup.config.path, os.F_OK),
        advice=[*advice, *notes_on_orphans(setup, (entry.copy for entry in entries))],
        archive=archive,
    )
