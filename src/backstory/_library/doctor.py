"""Where backstory looked, what it found there, and what it could not read."""

import os
from collections import Counter
from pathlib import Path

from backstory._index.models import Checkup, Place
from backstory._library.library import Library
from backstory._readers.registry import all_agents
from backstory._sealed import Sealed
from backstory._sources.discovery import usual_places


def places(library: Library, paths: list[Path]) -> list[Place]:
    """Each place, with how many of the sessions at `paths` lie in it."""
    looked = [(agent.name, root) for agent, root in usual_places(library.machine)]
    looked += [("any agent", folder) for folder in library.folders]
    held = Counter(folder for path in paths for folder in (path, *path.parents))
    return [Place(agent, str(root), os.access(root, os.F_OK), held[root]) for agent, root in looked]


def check_up(library: Library, config: Path, complaints: list[str]) -> Sealed[Checkup]:
    """`complaints` is the list that the library's warnings go to."""
    entries = library.entries()
    sources = {"claude_code", *(entry.found.source for entry in entries)}
    advice = [
        f"{agent.name} deletes its logs after {days} days. To keep them, {agent.keep_longer}."
        for agent in all_agents()
        if agent.source in sources and (days := agent.kept_days(library.machine)) is not None and days <= 30
    ]
    checkup = Checkup(
        places=places(library, [entry.found.path for entry in entries]),
        sessions=len(entries),
        unreadable=list(dict.fromkeys(complaints)),
        incomplete=[f"{entry.found.path}: {warning}" for entry in entries for warning in entry.summary.warnings],
        cache=str(library.cache.path),
        config=str(config),
        config_exists=os.access(config, os.F_OK),
        advice=advice,
    )
    return library.sealer.seal(checkup)


def nothing_found(library: Library, config: Path) -> str:
    looked = "".join(f"\n  {place.agent:<13}{place.path}" for place in places(library, []))
    return (
        f"no sessions found. Looked in:{looked}\n"
        "Try `backstory demo` for an example, `backstory show PATH` for one log, or name more folders\n"
        f'in {config}, as `folders = ["~/old-logs"]` under `[logs]`.'
    )
