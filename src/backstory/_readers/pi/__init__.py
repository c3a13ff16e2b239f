"""Declare the agent pi."""

from collections.abc import Iterable
from pathlib import Path

from backstory._errors import UnreadableLog
from backstory._readers.agent import Agent, Machine, Ref, Warn
from backstory._readers.decoding import parse
from backstory._readers.driver import LineLog, Log
from backstory._readers.files import read_document
from backstory._readers.originals import Original
from backstory._readers.probe import Probe


class Pi(Agent):
    source, name, resume = "pi", "pi", "pi --session {id}"

    def roots(self, machine: Machine) -> list[Path]:
        home = machine.folder("PI_CODING_AGENT_DIR", ".pi/agent")
        usual = home / "sessions"
        return [machine.folder("PI_CODING_AGENT_SESSION_DIR", str(usual)), *_chosen_folder(home, machine), usual]

    def discover(self, root: Path, warn: Warn) -> Iterable[Ref]:
        from backstory._readers.pi.sessions import discover

        return discover(root, warn)

    def orphans(self, root: Path) -> Iterable[tuple[str, Path]]:
        from backstory._readers.pi.sessions import orphans

        return orphans(root)

    def recognises(self, start: Probe) -> bool:
        from backstory._readers.pi.sessions import recognises

        return recognises(start)

    def originals(self, path: Path, id: str) -> Iterable[Original]:
        from backstory._readers.pi.subagents import logs_of

        return map(Original, [path, *logs_of(path)])

    def open(self, path: Path, id: str | None) -> Log:
        from backstory._readers.pi.reader import PiReader

        return LineLog(path, PiReader)


PI = Pi()


def _chosen_folder(home: Path, machine: Machine) -> list[Path]:
    """Return the folder that the settings name, unless it is relative: that one differs for each project."""
    try:
        settings = parse(read_document(home / "settings.json"))
    except UnreadableLog:
        return []
    match settings:
        case {"sessionDir": str(folder)} if "\0" in folder:  # no system would take it for a path
            return []
        case {"sessionDir": str(folder)} if folder.startswith(("~/", "~\\")):
            return [machine.home / folder[2:]]
        case {"sessionDir": str(folder)} if Path(folder).is_absolute():
            return [Path(folder)]
    return []
