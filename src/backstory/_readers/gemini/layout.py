"""Tell which files in Gemini CLI's folders are sessions, and which belong to one."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from backstory._errors import UnreadableLog
from backstory._readers.agent import Ref, Warn, entries, ignore, is_plain_name, matching, ref_to_files
from backstory._readers.decoding import parse
from backstory._readers.files import opened, read_document
from backstory._readers.originals import files_within

SOURCE = "gemini_cli"
_SUFFIXES = (".json", ".jsonl")
_EDGE = 1024
_ID = re.compile(rb'"sessionId"\s*:\s*("[^"]+")')
_SUBAGENT = re.compile(rb'"kind"\s*:\s*"subagent"')
_DOCUMENT = re.compile(rb"(?:\xef\xbb\xbf)?\s*\{[ \t\r]*\n\s*\"")


class Header(Struct, frozen=True):
    id: str
    is_subagent: bool
    is_document: bool  # one JSON value over many lines, rather than one on each


def header(path: Path) -> Header:
    with opened(path) as file:
        start = edges = file.read(_EDGE)
        if is_document := bool(_DOCUMENT.match(start)):
            file.seek(max(path.stat().st_size - _EDGE, 0))  # a document states its kind after its messages
            edges += file.read(_EDGE)
    stated = _ID.search(edges)
    return Header((stated and parse(stated[1])) or path.stem, bool(_SUBAGENT.search(edges)), is_document)


def discover(root: Path, warn: Warn) -> Iterator[Ref]:
    for chats in matching(root, "*/chats", warn):
        for id, files in _sessions_in(chats, warn).items():
            yield ref_to_files(SOURCE, id, *files, *_logs_below(chats, id))


def _sessions_in(chats: Path, warn: Warn) -> dict[str, list[Path]]:
    """Return the files of each top-level session in a project's folder, by the session's id."""
    sessions: dict[str, list[Path]] = {}
    for name in _session_files([entry.name for entry in entries(chats, warn)]):
        try:
            if not (stated := header(chats / name)).is_subagent:
                sessions.setdefault(stated.id, []).append(chats / name)
        except UnreadableLog as error:
            warn(str(error))
    return sessions


def orphans(root: Path) -> Iterator[tuple[str, Path]]:
    for chats in matching(root, "*/chats"):
        families = {entry.name: _logs_below(chats, entry.name) for entry in entries(chats) if entry.is_dir()}
        if families:
            parents = {log.stem for logs in families.values() for log in logs} | _sessions_in(chats, ignore).keys()
            yield from ((id, log) for id, logs in families.items() if id not in parents for log in logs)


def parts(path: Path, id: str) -> list[Path]:
    """Return the files of one session, oldest first. Compression and resumption have each begun a new one."""
    files = []
    if path.name.startswith("session-"):
        with suppress(OSError):
            # Every session asks, and bare names are much the quickest to list.
            names = sorted(name for name in os.listdir(path.parent) if f"-{id[:8]}." in name)  # noqa: PTH208
            files = [part for name in _session_files(names) if _continues(part := path.with_name(name), id)]
    return files if path.stem in (part.stem for part in files) else [path]


def _continues(path: Path, id: str) -> bool:
    try:
        stated = header(path)
    except UnreadableLog:
        return False
    return stated.id == id and not stated.is_subagent


def _session_files(names: list[str]) -> list[str]:
    """Pick the names of session files. A resumed document is copied to a `.jsonl` file, which then stands for it."""
    present = set(names)
    return [n for n in names if n.startswith("session-") and n.endswith(_SUFFIXES) and f"{n}l" not in present]


def subagent_logs(path: Path, id: str) -> list[Path]:
    """Return the logs of a session's subagents, and of theirs."""
    return _logs_below(_chats(path), id)


def _logs_below(chats: Path, id: str) -> list[Path]:
    logs, parents = {}, [id]
    for parent in parents:
        if not is_plain_name(parent):
            continue
        for entry in entries(chats / parent):
            log = Path(entry.path)
            if log.suffix in _SUFFIXES and log.stem != id:
                if log.stem not in logs:
                    parents.append(log.stem)
                logs[log.stem] = log
    return list(logs.values())


def files_of(path: Path, id: str) -> Iterator[Path]:
    subagents = subagent_logs(path, id)
    yield from (path, *parts(path, id), *subagents, _project_root_file(path))
    for owner in filter(is_plain_name, (id, *(log.stem for log in subagents))):
        if not (folder := saved_outputs(path, owner)).is_symlink():
            yield from files_within(folder)


def parent_id(subagent_log: Path) -> str:
    return subagent_log.parent.name if subagent_log.parent.parent.name == "chats" else ""


def project_root(path: Path) -> str:
    try:
        return read_document(_project_root_file(path)).decode("utf-8", "replace").strip()
    except UnreadableLog:
        return ""


def _project_root_file(path: Path) -> Path:
    return _chats(path).parent / ".project_root"


def saved_outputs(path: Path, id: str) -> Path:
    return _chats(path).parent / "tool-outputs" / f"session-{id if is_plain_name(id) else ''}"


def _chats(path: Path) -> Path:
    return path.parent.parent if parent_id(path) else path.parent
