"""Find Copilot CLI's logs, and what it keeps beside them."""

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from backstory._errors import UnreadableLog
from backstory._readers.agent import Ref, Warn, matching, ref_to_files, refs_in_each
from backstory._readers.decoding import parse
from backstory._readers.files import read_document
from backstory._readers.probe import first_record

SOURCE = "copilot_cli"
_LOG, _WORKSPACE = "events.jsonl", "workspace.yaml"
_SETTING = re.compile(r"(?m)^(\w+): *(?:[|>][-+\d]*\s+)?(.*)")


def discover(root: Path, warn: Warn) -> Iterator[Ref]:
    logs = chain(matching(root, f"*/{_LOG}", warn), matching(root, "*.jsonl"))
    return refs_in_each(logs, _session_in, warn)


def _session_in(path: Path) -> Iterator[Ref]:
    header = first_record(path)
    if header.get("type") == "session.start" or path.parent.parent.name == "session-state":
        yield ref_to_files(SOURCE, session_id(path, header), *files_of(path))


def files_of(log: Path) -> list[Path]:
    return [log, log.with_name(_WORKSPACE)]


def session_id(path: Path, header: dict[str, Any]) -> str:
    data = header.get("data")
    stated = data.get("sessionId") if isinstance(data, dict) else None
    return stated if stated and isinstance(stated, str) else path.parent.name if path.name == _LOG else path.stem


def workspace(log: Path) -> dict[str, str]:
    """Return the first line of each value in the flat YAML file beside a log."""
    try:
        text = read_document(log.with_name(_WORKSPACE)).decode("utf-8", "replace") if log.name == _LOG else ""
    except UnreadableLog:
        return {}
    return {name: _unquoted(value.strip()) for name, value in _SETTING.findall(text)}


def _unquoted(value: str) -> str:
    if value.startswith("'"):
        return value[1:].removesuffix("'").replace("''", "'")
    if value.startswith('"'):
        return str(parse(value) or value.strip('"'))
    return "" if value == "null" else value
