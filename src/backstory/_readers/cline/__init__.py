"""Declare the agent Cline, with its sessions and the tasks that its editor extension wrote before those."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from backstory._readers.agent import Machine, Warn
from backstory._readers.plugin import AgentPlugin

if TYPE_CHECKING:
    from backstory._graph.builder import Graph

_EDITORS = ("Code", "Code - Insiders", "VSCodium", "Cursor", "Windsurf")
_TASKS = "User/globalStorage/saoudrizwan.claude-dev/tasks"


class Cline(AgentPlugin):
    source, name, resume = "cline", "Cline", "cline --id {id}"

    def roots(self, home: Path, environ: Mapping[str, str]) -> Iterable[Path]:
        machine = Machine(home, environ)
        data = machine.folder("CLINE_DATA_DIR", str(machine.folder("CLINE_DIR", ".cline") / "data"))
        editors = [*(f"{machine.application_data()}/{name}" for name in _EDITORS), f"{home}/.vscode-server/data"]
        older = [f"{data}/tasks", *(f"{editor}/{_TASKS}" for editor in editors)]
        sessions = machine.folder("CLINE_SESSION_DATA_DIR", str(data / "sessions"))
        return [sessions, *map(Path, filter(os.path.lexists, older))]

    def sessions(self, root: Path, warn: Warn) -> Iterable[tuple[str, Path]]:
        from backstory._readers.cline.layout import sessions

        return sessions(root, warn)

    def recognises(self, path: Path, head: bytes) -> bool:
        from backstory._readers.cline.layout import is_session, is_task

        return is_session(head) or is_task(head)

    def read(self, path: Path, id: str | None, warn: Warn) -> "Graph":
        from backstory._readers.cline.reader import read_log

        return read_log(path, warn)

    def files(self, path: Path, id: str | None) -> Iterable[Path]:
        from backstory._readers.cline.layout import files_of

        return files_of(path)
