"""Declare the agent GitHub Copilot CLI."""

from collections.abc import Iterable
from pathlib import Path

from backstory._readers.agent import Agent, Machine, Ref, Warn
from backstory._readers.driver import LineLog, Log
from backstory._readers.originals import Original
from backstory._readers.probe import Probe


class CopilotCli(Agent):
    source, name, resume = "copilot_cli", "Copilot CLI", "copilot --resume={id}"

    def roots(self, machine: Machine) -> list[Path]:
        homes = [machine.folder("COPILOT_HOME", ".copilot")]
        # Earlier releases followed these two.
        homes += [machine.folder(name, "") / ".copilot" for name in ("XDG_STATE_HOME", "XDG_CONFIG_HOME")]
        return [home / "session-state" for home in homes]

    def discover(self, root: Path, warn: Warn) -> Iterable[Ref]:
        from backstory._readers.copilot.layout import discover

        return discover(root, warn)

    def recognises(self, start: Probe) -> bool:
        return any(
            record.get("type") in ("session.start", "user.message", "assistant.message") and "data" in record
            for record in start.records
        )

    def originals(self, path: Path, id: str) -> Iterable[Original]:
        from backstory._readers.copilot.layout import files_of

        return map(Original, files_of(path))

    def open(self, path: Path, id: str | None) -> Log:
        from backstory._readers.copilot.reader import CopilotReader

        return LineLog(path, CopilotReader)


COPILOT_CLI = CopilotCli()
