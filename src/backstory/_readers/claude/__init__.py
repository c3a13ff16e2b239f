"""Declare the agent Claude Code."""

from collections.abc import Iterable
from pathlib import Path

from backstory._readers.agent import Agent, Machine, Ref, Warn
from backstory._readers.driver import LineLog, Log
from backstory._readers.originals import Original
from backstory._readers.probe import Probe, json_object
from backstory._readers.stored import Keep, discard


class ClaudeCode(Agent):
    source, name, resume = "claude_code", "Claude Code", "claude --resume {id}"
    keep_longer = "raise cleanupPeriodDays in its settings.json, for example to 3650"
    shell_keeps_folder = True

    def roots(self, machine: Machine) -> list[Path]:
        older = machine.folder("XDG_CONFIG_HOME", ".config") / "claude"
        return [_home(machine) / "projects", older / "projects"]

    def discover(self, root: Path, warn: Warn) -> Iterable[Ref]:
        from backstory._readers.claude.layout import discover

        return discover(root, warn)

    def orphans(self, root: Path) -> Iterable[tuple[str, Path]]:
        from backstory._readers.claude.layout import orphans

        return orphans(root)

    def recognises(self, start: Probe) -> bool:
        return any(map(_is_own, start.records))

    def originals(self, path: Path, id: str) -> Iterable[Original]:
        from backstory._readers.claude.layout import files_of

        return map(Original, files_of(path, id))

    def open(self, path: Path, id: str | None) -> Log:
        return _read(path, None)

    def skim(self, path: Path, id: str | None) -> Log:
        return _read(path, discard)

    def kept_days(self, machine: Machine) -> int | None:
        days = (json_object(_home(machine) / "settings.json") or {}).get("cleanupPeriodDays")
        return days if isinstance(days, int) else 30


CLAUDE_CODE = ClaudeCode()


def _home(machine: Machine) -> Path:
    return machine.folder("CLAUDE_CONFIG_DIR", ".claude")


def _is_own(record: dict[str, object]) -> bool:
    kind, message = record.get("type"), record.get("message")
    if kind in ("user", "assistant"):
        return isinstance(message, dict) and "parts" not in message  # Qwen Code's records differ in little else
    if kind in ("summary", "file-history-snapshot"):
        return "leafUuid" in record or "snapshot" in record
    return kind in ("queue-operation", "permission-mode", "last-prompt") and "sessionId" in record


def _read(path: Path, keep: Keep | None) -> Log:
    from backstory._readers.claude.reader import ClaudeReader

    return LineLog(path, ClaudeReader, keep)
