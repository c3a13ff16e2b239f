"""Declare the agent Qwen Code."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from backstory._readers.agent import Machine, Warn
from backstory._readers.plugin import AgentPlugin

if TYPE_CHECKING:
    from backstory._graph.builder import Graph


class QwenCode(AgentPlugin):
    source, name, resume = "qwen_code", "Qwen Code", "qwen --resume {id}"

    def roots(self, home: Path, environ: Mapping[str, str]) -> Iterable[Path]:
        machine = Machine(home, environ)
        usual = machine.folder("QWEN_HOME", ".qwen")
        return [machine.folder("QWEN_RUNTIME_DIR", str(usual)) / "projects", usual / "projects"]

    def sessions(self, root: Path, warn: Warn) -> Iterable[tuple[str, Path]]:
        from backstory._readers.qwen.layout import sessions

        return sessions(root, warn)

    def recognises(self, path: Path, head: bytes) -> bool:
        from backstory._readers.qwen.layout import is_log

        return is_log(head)

    def read(self, path: Path, id: str | None, warn: Warn) -> "Graph":
        from backstory._readers.qwen.reader import read_session

        return read_session(path)

    def files(self, path: Path, id: str | None) -> Iterable[Path]:
        from backstory._readers.qwen.layout import subagent_files

        return [path, *subagent_files(path, id or path.stem)]
