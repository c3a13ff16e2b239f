"""pi."""

from collections.abc import Iterable
from pathlib import Path

from backstory._readers.agent import Agent, Machine, Ref, Warn
from backstory._readers.driver import LineLog, Log
from backstory._readers.probe import Probe


class Pi(Agent):
    source, name, resume = "pi", "pi", "pi --session {id}"

    def roots(self, machine: Machine) -> list[Path]:
        usual = machine.folder("PI_CODING_AGENT_DIR", ".pi/agent") / "sessions"
        return [machine.folder("PI_CODING_AGENT_SESSION_DIR", str(usual)), usual]

    def discover(self, root: Path, warn: Warn) -> Iterable[Ref]:
        from backstory._readers.pi.sessions import discover

        return discover(root, warn)

    def recognises(self, start: Probe) -> bool:
        from backstory._readers.pi.sessions import recognises

        return recognises(start)

    def open(self, path: Path, id: str | None) -> Log:
        from backstory._readers.pi.reader import PiReader

        return LineLog(path, PiReader)


PI = Pi()
