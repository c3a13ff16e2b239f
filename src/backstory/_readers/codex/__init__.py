"""Declare the agent Codex."""

from collections.abc import Iterable
from pathlib import Path

from backstory._graph.body import text_of
from backstory._graph.model import ToolCall
from backstory._readers.agent import Agent, Machine, Ref, Warn
from backstory._readers.driver import Log
from backstory._readers.originals import Original
from backstory._readers.probe import Probe


class Codex(Agent):
    source, name, resume = "codex", "Codex", "codex resume {id}"

    def roots(self, machine: Machine) -> list[Path]:
        home = machine.folder("CODEX_HOME", ".codex")
        return [home / "sessions", home / "archived_sessions"]

    def discover(self, root: Path, warn: Warn) -> Iterable[Ref]:
        from backstory._readers.codex.layout import discover

        return discover(root, warn)

    def orphans(self, root: Path) -> Iterable[tuple[str, Path]]:
        from backstory._readers.codex.layout import orphans

        return orphans(root)

    def recognises(self, start: Probe) -> bool:
        from backstory._readers.codex.records import is_from_rollout

        return any(map(is_from_rollout, start.records))

    def originals(self, path: Path, id: str) -> Iterable[Original]:
        from backstory._readers.codex.reader import originals

        return originals(path)

    def open(self, path: Path, id: str | None) -> Log:
        from backstory._readers.codex.reader import open_session

        return open_session(path)

    def command_lines(self, call: ToolCall) -> list[str]:
        """Look into a script too, which may run several commands beside the patches that it applies."""
        from backstory._readers.codex.requests import SCRIPT
        from backstory._readers.codex.scripts import read_script
        from backstory._readers.patches import BEGIN

        if call.name == SCRIPT and (commands := read_script(text_of(call.input)).commands):
            return [command for command in commands if BEGIN not in command or not call.touches]
        return super().command_lines(call)


CODEX = Codex()
