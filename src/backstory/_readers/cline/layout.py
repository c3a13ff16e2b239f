"""Tell which of Cline's files make up a session or a task. Each has a folder of its own, named by its id."""

import re
from collections.abc import Iterator
from pathlib import Path

from backstory._readers.agent import Warn, entries, matching

MESSAGES = ".messages.json"
TASK, TASK_EVENTS, TASK_FACTS = "api_conversation_history.json", "ui_messages.json", "task_metadata.json"
# The messages fill the rest of a file's start. With sorted keys, only `agent` stands before them.
_OWN_KEYS = rb'"version"\s*:.{0,2000}?"updated_at"\s*:.{0,2000}?|"agent"\s*:\s*"\w+"\s*,\s*'
_SESSION = re.compile(rb'\{\s*(?:%b)"messages"\s*:\s*\[' % _OWN_KEYS, re.DOTALL)
_TASK = re.compile(rb'\[\s*\{.{0,400}?"(?:text|content)"\s*:\s*"<task>', re.DOTALL)


def is_session(head: bytes) -> bool:
    return _SESSION.match(head) is not None


def is_task(head: bytes) -> bool:
    return _TASK.match(head) is not None


def sessions(root: Path, warn: Warn) -> Iterator[tuple[str, Path]]:
    for folder in entries(root, warn):
        names = {entry.name for entry in entries(folder.path, warn)}
        for name in names & {f"{folder.name}{MESSAGES}", TASK}:
            yield folder.name, Path(folder.path, name)


def manifest_of(log: Path) -> Path:
    """Return the file with a session's directory, branch and title. It describes the session's subagents too."""
    is_alone = not log.name.endswith(MESSAGES) or not log.with_name(f"{log.parent.name}{MESSAGES}").exists()
    return log.with_name(f"{log.name.partition('.')[0] if is_alone else log.parent.name}.json")


def subagent_logs(log: Path) -> list[Path]:
    is_in_place = log.name == f"{log.parent.name}{MESSAGES}"
    return [path for path in matching(log.parent, f"*{MESSAGES}") if path != log] if is_in_place else []


def files_of(log: Path) -> list[Path]:
    if log.name == TASK:
        return [log, log.with_name(TASK_EVENTS), log.with_name(TASK_FACTS)]
    return [log, manifest_of(log), *subagent_logs(log)]
