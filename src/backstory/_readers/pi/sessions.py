"""Recognise and find pi's sessions."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from backstory._readers.agent import Ref, Warn, matching, ref_to_files, refs_in_each
from backstory._readers.pi import subagents
from backstory._readers.pi.reader import SOURCE, is_header, session_id
from backstory._readers.probe import Probe, first_record

_SESSION_NAME = "[0-9]*_*"  # its time and its id


def recognises(start: Probe) -> bool:
    return any(
        is_header(record)
        or (record.get("type") == "message" and isinstance(record.get("message"), dict) and "role" in record["message"])
        for record in start.records
    )


def discover(root: Path, warn: Warn) -> Iterator[Ref]:
    logs = chain(matching(root, "*/*.jsonl", warn), matching(root, "*.jsonl"))
    return refs_in_each((log for log in logs if log.parent.name != subagents.ARTIFACTS), _session_in, warn)


def orphans(root: Path) -> Iterator[tuple[str, Path]]:
    for folder in chain(matching(root, f"*/{_SESSION_NAME}"), matching(root, _SESSION_NAME)):
        if folder.is_dir() and not (log := folder.with_name(f"{folder.name}.jsonl")).exists():
            yield from ((session_id(log, {}), child) for child in subagents.logs_of(log))


def _session_in(path: Path) -> Iterator[Ref]:
    header = first_record(path)
    if is_header(header) or path.parent.name.startswith("--"):
        yield ref_to_files(SOURCE, session_id(path, header), path, *subagents.logs_of(path))
