"""Find which rollouts a folder holds, and whose they are.

Only a subagent's own header is sure to name its parent, so finding a session's subagents means looking into other
files. Every session asks, and a followed one keeps asking, so each folder's answer is kept until the folder changes.
"""

import os
import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import msgspec
from msgspec import Struct

from backstory._errors import UnreadableLog
from backstory._graph.model import Problems
from backstory._readers.agent import Warn, entries
from backstory._readers.codex.records import Payload, Record, header_in, is_from_rollout, parent_of
from backstory._readers.decoding import Decoder
from backstory._readers.files import has_settled, is_current_log, opened, stamp
from backstory._readers.probe import probe

_NAMED_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_PART = re.compile(f"{_NAMED_ID.pattern}_({_NAMED_ID.pattern})")
_HEAD = 4096
_INSTRUCTIONS = re.compile(rb',\s?"(?:base_)?instructions":')
_decode = Decoder(Record, Problems())


class Rollout(Struct, frozen=True, gc=False):
    id: str
    parent: str | None  # None for a top-level session
    path: str
    # Editing an earlier prompt continues a thread in a new file, whose name ends in this id. Later ones sort later.
    part: str = ""

    @property
    def key(self) -> str:
        return self.id + self.part


class Folder(Struct):
    """This is what a folder held when it was last listed. It is never changed afterwards, so threads can share it."""

    version: int | None = None  # None if it must be listed again
    subfolders: list[str] = []
    files: dict[tuple[str, int], Rollout] = {}  # by name and inode
    undecided: dict[str, str] = {}  # the stamps of files that are not rollouts, or not yet
    complaints: list[str] = []
    by_key: dict[str, Rollout] = {}
    continuations: dict[str, list[Rollout]] = {}  # by their thread's id
    by_parent: dict[str | None, list[Rollout]] = {}


def look_into(path: str, warn: Warn | None = None) -> Folder:
    try:
        version = os.stat(path).st_mtime_ns  # noqa: PTH116 - making a Path takes longer than the call
    except OSError:
        version = 0
    memory = _memory_of(path)
    folder = memory[0]
    if folder.version != version or folder.complaints or _has_grown(folder.undecided):
        folder = memory[0] = _list(path, folder, version if has_settled(version / 1e9) else None)
    if warn:
        for complaint in folder.complaints:
            warn(complaint)
    return folder


def id_in_name(path: Path) -> str:
    named = _NAMED_ID.search(path.name)
    return named[0] if named else path.name.partition(".jsonl")[0]


def part_in(name: str) -> str:
    return named[1] if "_" in name and (named := _PART.search(name)) else ""


@lru_cache(maxsize=16384)
def _memory_of(_path: str) -> list[Folder]:
    return [Folder()]


def _has_grown(stamps: dict[str, str]) -> bool:
    return any(stamp(Path(path)) != known for path, known in stamps.items())


def _list(path: str, before: Folder, version: int | None) -> Folder:
    folder = Folder(version)
    held = entries(path, folder.complaints.append)
    names = {entry.name for entry in held}
    for entry in held:
        name = entry.name
        if is_current_log(name, names):
            key = (name, entry.inode())
            if rollout := before.files.get(key) or _identify(entry, folder, before):
                folder.files[key] = folder.by_key[rollout.key] = rollout
        elif name.isdecimal() and entry.is_dir():
            folder.subfolders.append(name)
    for rollout in folder.by_key.values():
        if rollout.part:
            folder.continuations.setdefault(rollout.id, []).append(rollout)
        folder.by_parent.setdefault(rollout.parent, []).append(rollout)
    return folder


def _identify(entry: os.DirEntry[str], folder: Folder, before: Folder) -> Rollout | None:
    header = _quick_header(entry)
    if header is None:
        path = Path(entry.path)
        version = stamp(path)
        try:
            header = None if before.undecided.get(entry.path) == version else _header(path)
        except UnreadableLog as error:
            folder.complaints.append(str(error))
            return None
        if header is None:
            folder.undecided[entry.path] = version
            return None
    return Rollout(header.id or id_in_name(Path(entry.path)), parent_of(header), entry.path, part_in(entry.name))


def _quick_header(entry: os.DirEntry[str]) -> Payload | None:
    """Return a rollout's header as far as its instructions, which are most of it and come after its lineage."""
    with suppress(OSError, UnreadableLog):
        if entry.is_file():
            with open(entry, "rb", 0) if entry.name.endswith(".jsonl") else opened(Path(entry.path)) as file:  # noqa: PTH123
                head = file.read(_HEAD).partition(b"\n")[0]
            if cut := _INSTRUCTIONS.search(head):
                head = head[: cut.start()] + b"}}"
            if (record := _decode(head)) and (header := header_in(record)) and header.source:
                return None if parent_of(header) == "" else header
    return None


def _header(path: Path) -> Payload | None:
    for lines in (1, 8):
        for fields in probe(path, lines).records:
            if is_from_rollout(fields) or fields.keys() == {"id", "timestamp"}:
                record = _decode(msgspec.json.encode(fields))
                return (record and header_in(record)) or Payload()
    return None
