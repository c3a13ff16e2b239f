"""Declare the agent Cursor: its editor, its command-line agent, and the transcripts that both write."""

from collections.abc import Iterable
from pathlib import Path

from backstory._readers.agent import Agent, Machine, Ref, Warn
from backstory._readers.driver import Log
from backstory._readers.originals import Original
from backstory._readers.probe import Probe


class Cursor(Agent):
    source, name, resume = "cursor", "Cursor", "cursor-agent --resume={id}"

    def roots(self, machine: Machine) -> list[Path]:
        editor = machine.application_data() / "Cursor/User"
        homes = [
            machine.folder("CURSOR_CONFIG_DIR", ".cursor"),
            machine.folder("XDG_CONFIG_HOME", ".config") / "cursor",
        ]
        return [
            editor / "globalStorage",
            editor / "workspaceStorage",
            *(home / store for store in ("chats", "projects") for home in homes),
        ]

    def discover(self, root: Path, warn: Warn) -> Iterable[Ref]:
        from backstory._readers.cursor.sessions import discover

        return discover(root, warn)

    def recognises(self, start: Probe) -> bool:
        from backstory._readers.cursor.sessions import recognises

        return recognises(start)

    def originals(self, path: Path, id: str) -> Iterable[Original]:
        from backstory._readers.cursor.sessions import originals

        return originals(path, id)

    def open(self, path: Path, id: str | None) -> Log:
        from backstory._readers.cursor.sessions import open_session

        return open_session(path, id)


CURSOR = Cursor()
