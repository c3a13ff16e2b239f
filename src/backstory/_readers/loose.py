"""Find the sessions in a folder whose layout is unknown: an agent's home, a backup, a heap of logs."""

import re
from collections.abc import Iterator
from pathlib import Path

from backstory._errors import BackstoryError, NotALog, UnreadableLog
from backstory._readers.agent import Agent, Ref, Warn, files_under, ignore, ref_to_files
from backstory._readers.files import ZSTD_MAGIC, opened_as_it_is, stamp
from backstory._readers.probe import probe
from backstory._readers.registry import BUILT_IN, recognise
from backstory._terms import PACK_FORMAT

_DEEPEST_DATABASE = 3  # folders below its agent's root
_COMPRESSED = (".zst", ".gz")
_LINES = (".jsonl", ".ndjson")
_MAY_BE_LOG = (*_LINES, *_COMPRESSED, ".json", ".txt", ".log", ".db", ".vscdb", ".sqlite")
_PACKED = tuple(".zip .7z .tar .tgz .tar.gz .tar.zst .tar.xz .tar.bz2 .jsonl.xz .jsonl.bz2 .pack.gz".split())
_AGENTS_DATABASE = re.compile(r"opencode(?:-\w+)?\.db|store\.db")
# Agents keep files of JSON lines that are no sessions: what was typed, titles, journals.
_OWN_FILES = ("history.jsonl", "session_index.jsonl", "journal.jsonl")
_HOMES = frozenset(f".{agent.source.partition('_')[0]}" for agent in BUILT_IN)


def sessions_in_folder(folder: Path, warn: Warn) -> Iterator[Ref]:
    """Yield the sessions at any depth. `warn` is told of each file that looks like a log and cannot be read."""
    if not folder.is_dir():
        warn(f"{folder}, which the config file names, is not a folder")
        return
    owners = {path: agent for path in files_under(folder, warn) if (agent := _owner(path, warn))}
    sources = {path: agent.source for path, agent in owners.items()}
    # Each agent is shown every folder above a file of its own, since any of them may be its root.
    roots = {
        (agent.source, parent): agent
        for path, agent in owners.items()
        for parent in path.parents
        if parent.is_relative_to(folder)
    }
    claimed: set[tuple[str, Path]] = set()
    logs: set[str] = set()  # the stamps of the sessions' own logs
    part_of: dict[str, str] = {}  # a session's id by the stamp of each of its other files, which its version lists
    for (source, root), agent in sorted(roots.items(), key=lambda item: item[0]):
        for found in sessions_under(agent, root, warn):
            if not found.path or sources.get(found.path) != source:
                continue
            claimed.add((source, root))
            # Seen from its own folder, a subagent's log can pass for a session. Its parent's folder comes first.
            if part_of.get(own := stamp(found.path), found.run_id) == found.run_id:
                logs.add(own)
                part_of |= {other: found.run_id for other in found.version.split() if other != own}
                yield found
    logs.update(part_of)
    for path, agent in owners.items():
        if stamp(path) not in logs and _is_outside_layout(path, agent.source, claimed):
            yield from _loose_session(agent, path, warn)


def sessions_in_file(path: Path, warn: Warn) -> Iterator[Ref]:
    """Yield the session of one log, or all those of a database."""
    try:
        start = probe(path, 1)
        agent = recognise(path, warn)
    except UnreadableLog as error:
        warn(str(error))
        return
    roots = path.parents[:_DEEPEST_DATABASE] if start.tables else ()
    held = {ref: None for root in roots for ref in sessions_under(agent, root, ignore) if ref.path == path}
    yield from held or _loose_session(agent, path, warn)


def sessions_under(agent: Agent, root: Path, warn: Warn) -> Iterator[Ref]:
    """Yield an agent's sessions under one of its roots, which need not exist."""
    try:
        root.stat()
        yield from agent.discover(root, warn)
    except (FileNotFoundError, NotADirectoryError):
        return
    except (BackstoryError, OSError) as error:
        warn(str(error))


def _is_outside_layout(path: Path, source: str, claimed: set[tuple[str, Path]]) -> bool:
    """Return whether a log was missed, rather than passed over by its agent as a copy or a part of another."""
    if path.suffix.lower() in _COMPRESSED:
        return not path.with_suffix("").exists()
    return (source, path.parent) in claimed or claimed.isdisjoint((source, parent) for parent in path.parents)


def _loose_session(agent: Agent, path: Path, warn: Warn) -> Iterator[Ref]:
    """Yield the session in a log outside its agent's layout. Only reading it tells its id, and if it is a subagent."""
    try:
        run = agent.skim(path, None).run
    except BackstoryError as error:
        warn(str(error))
    else:
        yield from () if run.parent_id else [ref_to_files(agent.source, run.id, path)]


def _owner(path: Path, warn: Warn) -> Agent | None:
    name = path.name.lower()
    is_lines = any(suffix in name for suffix in _LINES) and not name.startswith("._")  # macOS's file attributes
    if name.endswith(_PACKED):
        if _HOMES.isdisjoint(path.parts):
            warn(f"cannot read {path}: unpack it first")
    elif is_lines or name.endswith(_MAY_BE_LOG):
        try:
            return recognise(path, warn)
        except NotALog as error:
            if (is_lines or _AGENTS_DATABASE.fullmatch(name)) and not _is_no_loss(path):
                warn(str(error))
        except UnreadableLog as error:
            warn(str(error))
    return None


def _is_no_loss(path: Path) -> bool:
    """Return whether a file that no agent recognises is empty, a pack, or another file in an agent's home."""
    start = probe(path, 8)
    is_ordinary = path.name.startswith(_OWN_FILES) or not _HOMES.isdisjoint(path.parts)
    with opened_as_it_is(path) as file:  # a pack that was decompressed is read by nothing
        is_zstd = file.read(len(ZSTD_MAGIC)) == ZSTD_MAGIC
    is_pack = is_zstd and any(record.get("format") == PACK_FORMAT for record in start.records[:1])
    return not start.head or is_pack or (is_ordinary and bool(start.records))
