"""Declare the agent OpenCode."""

from collections.abc import Iterable
from pathlib import Path

from backstory._readers.agent import Agent, Machine, Ref, Warn
from backstory._readers.driver import Log
from backstory._readers.originals import Original
from backstory._readers.probe import Probe


class OpenCode(Agent):
    source, name, resume = "opencode", "OpenCode", "opencode --session {id}"

    def roots(self, machine: Machine) -> list[Path]:
        data = machine.folder("XDG_DATA_HOME", ".local/share") / "opencode"  # on every system
        chosen = machine.environ.get("OPENCODE_DB", "")
        return [data / chosen, data] if chosen not in ("", ":memory:") else [data]

    def discover(self, root: Path, warn: Warn) -> Iterable[Ref]:
        from backstory._readers.opencode.sessions import discover

        return discover(root, warn)

    def recognises(self, start: Probe) -> bool:
        from backstory._readers.opencode.sessions import recognises

        return recognises(start)

    def originals(self, path: Path, id: str) -> Iterable[Original]:
        from backstory._readers.opencode.sessions import originals

        return originals(path, id)

    def open(self, path: Path, id: str | None) -> Log:
        from backstory._readers.opencode.sessions import open_session

        return open_session(path, id)


OPENCODE = OpenCode()
