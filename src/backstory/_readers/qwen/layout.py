"""Tell which of Qwen Code's files are sessions, and which belong to one."""

import re
from collections.abc import Iterator
from pathlib import Path

from backstory._readers.agent import Warn, entries, is_plain_name, matching, refs_in_each
from backstory._readers.files import is_current_log, log_stem
from backstory._readers.probe import probe

_SESSION_NAME = re.compile(r"[0-9a-fA-F-]{32,36}")
_OWN_FIELD = re.compile(rb'"systemPayload"\s*:|"message"\s*:\s*\{[^{}]{0,40}"parts"\s*:\s*\[')


def is_log(head: bytes) -> bool:
    return b'"parentUuid"' in head and _OWN_FIELD.search(head) is not None


def sessions(root: Path, warn: Warn) -> Iterator[tuple[str, Path]]:
    for chats in matching(root, "*/chats", warn):
        for folder in (chats, chats / "archive"):
            names = dict.fromkeys(entry.name for entry in entries(folder, warn))
            yield from refs_in_each((folder / name for name in names if is_current_log(name, names)), _session_in, warn)


def _session_in(path: Path) -> Iterator[tuple[str, Path]]:
    if _SESSION_NAME.fullmatch(log_stem(path.name)) or is_log(probe(path, 1).head):
        yield session_id(path), path


def session_id(path: Path) -> str:
    """Return the id in a log's name or, if the log was renamed, in its first record."""
    stem = log_stem(path.name) or path.stem
    if _SESSION_NAME.fullmatch(stem):
        return stem
    stated = (record.get("sessionId") for record in probe(path, 8).records)
    return next((id for id in stated if id and isinstance(id, str)), stem)


def subagent_files(path: Path, id: str) -> list[Path]:
    """Return the logs of a session's subagents, at any depth, and the side file of each."""
    chats = path.parent.parent if path.parent.name == "archive" else path.parent
    is_in_place = chats.name == "chats" and is_plain_name(id)
    return list(matching(chats.parent / "subagents" / id, "agent-*")) if is_in_place else []
