"""Tell which files in Claude Code's folders are sessions, and which belong to one."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from backstory._errors import UnreadableLog
from backstory._readers.agent import Ref, Warn, entries, files_under, is_plain_name, ref_to_files
from backstory._readers.files import has_settled, is_current_log, log_stem, modified_at
from backstory._readers.originals import files_within
from backstory._readers.probe import json_object, probe

SOURCE = "claude_code"
SAVED = "tool-results"  # the folder of a session's saved outputs
_UUID = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12}")
_USUAL_LOG = re.compile(rf"{_UUID.pattern}\.jsonl")


def sidecar(log: Path) -> dict[str, object] | None:
    return json_object(_sidecar_path(log))


def _sidecar_path(log: Path) -> Path:
    return log.with_name(f"{_stem(log)}.meta.json")


def files_of(path: Path, id: str) -> Iterator[Path]:
    """Yield a session's log, its subagents' logs, and all else in the folder that is named after it."""
    yield path
    for log in subagent_logs(path, id):
        yield from (log, _sidecar_path(log))
    if is_plain_name(id):
        # A folder with any other name may be the user's own.
        has_own_folder = bool(_UUID.fullmatch(id))
        yield from (file for file in files_within(path.parent / id) if has_own_folder or file.parent.name == SAVED)


def discover(root: Path, warn: Warn) -> Iterator[Ref]:
    # The root's own files too, for a folder that the user names.
    for project in [root, *(Path(entry.path) for entry in entries(root, warn) if entry.is_dir())]:
        # Only their paths are kept, since an entry's own status lacks the inode on Windows.
        names = {entry.name: entry.path for entry in entries(project, warn)}
        beside = _subagents_beside(project) if _may_be_subagents(names) else {}
        for name, file in names.items():
            if _USUAL_LOG.fullmatch(name):
                id = stem = name.removesuffix(".jsonl")
            elif is_current_log(name, names) and not name.startswith("agent-"):
                id, stem = session_id(Path(file)), log_stem(name)
            else:
                continue
            below = _subagents_below(project, stem, id) if id in names or stem in names else ()
            yield ref_to_files(SOURCE, id, file, *below, *beside.get(id, ()))


def orphans(root: Path) -> Iterator[tuple[str, Path]]:
    for project in (Path(entry.path) for entry in entries(root) if entry.is_dir()):
        names = {entry.name for entry in entries(project)}
        ids = {*filter(_UUID.fullmatch, names), *_subagents_beside(project)} - set(map(log_stem, names))
        yield from ((id, log) for id in sorted(ids) for log in subagent_logs(project / f"{id}.jsonl", id))


def session_id(path: Path) -> str:
    """Return the id in the file's name, or in its records if it was renamed: a resumed log may open with another's."""
    stem = _stem(path)
    return stem if _UUID.fullmatch(stem) else stated_session_id(path) or stem


def stated_session_id(path: Path) -> str:
    with suppress(UnreadableLog):
        for lines in (1, 50):
            for record in probe(path, lines).records:
                if isinstance(id := record.get("sessionId"), str):
                    return id
    return ""


def subagent_logs(path: Path, id: str) -> list[Path]:
    project = path.parent
    return [*_subagents_below(project, _stem(path), id), *_subagents_beside(project).get(id, ())]


def subagent_id(path: Path) -> str:
    return _stem(path).removeprefix("agent-")


def is_subagent_log(path: Path) -> bool:
    """Tell a subagent's log by its name, or by its first record if it was renamed."""
    if _is_subagent_log(path.name):
        return True
    records = () if _UUID.fullmatch(_stem(path)) else probe(path, 1).records
    return any(record.get("isSidechain") and record.get("agentId") for record in records)


def _stem(path: Path) -> str:
    return log_stem(path.name) or path.stem


def _is_subagent_log(name: str) -> bool:
    return name.startswith("agent-") and bool(log_stem(name))


def _may_be_subagents(names: Iterable[str]) -> bool:
    """Look through a folder's names, which may be thousands, in one search."""
    return "/agent-" in "/".join(["", *names])


def _subagents_below(project: Path, stem: str, id: str) -> list[Path]:
    folders = [stem, id] if id != stem and _UUID.fullmatch(id) else [stem]
    files = [file for folder in folders for file in files_under(f"{project}/{folder}/subagents")]
    names = {file.name for file in files}
    return [file for file in files if file.name.startswith("agent-") and is_current_log(file.name, names)]


def _subagents_beside(project: Path) -> dict[str, list[Path]]:
    """Return by session the subagents' logs that release 2.0 put in the project's folder, listing it only once."""
    modified = modified_at(project)
    return _list_beside(project, modified) if has_settled(modified) else _list_beside.__wrapped__(project, modified)


@lru_cache(maxsize=64)
def _list_beside(project: Path, _modified: float) -> dict[str, list[Path]]:
    by_session: dict[str, list[Path]] = {}
    with suppress(OSError):  # few folders have any, and names alone are listed several times as fast
        if not _may_be_subagents(os.listdir(project)):  # noqa: PTH208
            return by_session
    for entry in entries(project):
        if _is_subagent_log(entry.name):
            by_session.setdefault(stated_session_id(Path(entry.path)), []).append(Path(entry.path))
    return by_session
