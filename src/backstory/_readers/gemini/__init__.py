"""Declare the agent Gemini CLI."""

from collections.abc import Iterable
from pathlib import Path

from backstory._readers.agent import Agent, Machine, Ref, Warn
from backstory._readers.driver import Log
from backstory._readers.originals import Original
from backstory._readers.probe import Probe


class GeminiCli(Agent):
    source, name, resume = "gemini_cli", "Gemini CLI", "gemini --resume {id}"
    keep_longer = "set general.sessionRetention.enabled to false in its settings.json"

    def roots(self, machine: Machine) -> list[Path]:
        sandboxed = _home(machine).parent / ".cache/.gemini"  # where it may write under the macOS sandbox
        return [_home(machine) / "tmp", sandboxed / "tmp"]

    def discover(self, root: Path, warn: Warn) -> Iterable[Ref]:
        from backstory._readers.gemini.layout import discover

        return discover(root, warn)

    def orphans(self, root: Path) -> Iterable[tuple[str, Path]]:
        from backstory._readers.gemini.layout import orphans

        return orphans(root)

    def recognises(self, start: Probe) -> bool:
        from backstory._readers.gemini.sessions import recognises

        return recognises(start)

    def originals(self, path: Path, id: str) -> Iterable[Original]:
        from backstory._readers.gemini.layout import files_of

        return map(Original, files_of(path, id))

    def open(self, path: Path, id: str | None) -> Log:
        from backstory._readers.gemini.sessions import open_session

        return open_session(path)

    def kept_days(self, machine: Machine) -> int | None:
        from backstory._readers.gemini.retention import kept_days

        return kept_days(_home(machine) / "settings.json")


GEMINI_CLI = GeminiCli()


def _home(machine: Machine) -> Path:
    return machine.folder("GEMINI_CLI_HOME", "") / ".gemini"
