"""Offer the packs on this machine as a source of sessions.

Most commands meet no pack, so the reader is imported only once a file looks like one.
"""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from backstory._errors import NotFound, UnreadableLog
from backstory._readers.agent import Ref, Warn, files_under, pick_session
from backstory._readers.driver import Log, Snapshot
from backstory._readers.files import ZSTD_MAGIC, modified_at, stamp

if TYPE_CHECKING:
    from backstory._packs.files import PackEntry

_SUFFIX = ".pack"
_GIT_PACK = b"PACK"


class PackRef(Ref, frozen=True, kw_only=True):
    """This names a session in all the packs that hold it, the oldest first."""

    entries: "tuple[PackEntry, ...]"


class Packs(Struct, frozen=True):
    """One source covers every pack that the user names, since those of one session merge wherever they lie."""

    paths: tuple[Path, ...]  # of packs, and of folders that may hold some

    @property
    def name(self) -> str:
        return f"the packs in {os.pathsep.join(map(str, self.paths))}"

    @property
    def is_original(self) -> bool:
        return False

    def refs(self, warn: Warn) -> Iterator[PackRef]:
        found = (file for path in self.paths for file in (files_under(path) if path.is_dir() else [path]))
        entries: list[PackEntry] = []
        for file in dict.fromkeys(found):
            try:
                entries += _entries_in(file) or ()
            except UnreadableLog as error:
                warn(str(error))
        return _refs(entries)

    def open(self, ref: Ref, *, may_skim: bool = False) -> Log:
        assert isinstance(ref, PackRef)
        return _open(ref)


def open_pack(path: Path, id: str | None, warn: Warn) -> Log | None:
    """Open the session of a pack whose id starts so, or else its first. Return None if the file is no pack."""
    entries = _entries_in(path)
    if entries is None:
        return None
    refs = {ref.run_id: ref for ref in _refs(entries)}
    if not refs:
        raise NotFound(f"{path} holds no session")
    if not id and len(refs) > 1:
        warn(f"this is the first of {len(refs):,} sessions in the pack; `backstory list --from {path}` names them")
    return _open(refs[pick_session(path, refs, id) if id else next(iter(refs))])


def is_pack(path: Path) -> bool:
    """Tell whether a file is meant as a pack, though it may be a damaged one."""
    try:
        return _entries_in(path) is not None
    except UnreadableLog:
        return True


def _entries_in(path: Path) -> "list[PackEntry] | None":
    """Return the sessions that a file lists, or None if it is neither a pack nor named like one."""
    is_named = path.suffix.lower() == _SUFFIX and not path.name.startswith("._")  # macOS's file attributes
    magic = _magic(path)
    if magic == _GIT_PACK or not (is_named or magic == ZSTD_MAGIC):
        return None
    from backstory._packs.files import list_pack
    from backstory._packs.reader import NotAPack

    try:
        return list_pack(path)
    except NotAPack:
        if is_named:
            raise
        return None


def _magic(path: Path) -> bytes:
    try:
        if path.is_file():  # opening a pipe would wait for ever
            with path.open("rb", buffering=0) as file:
                return file.read(len(ZSTD_MAGIC))
    except (OSError, ValueError):
        pass  # whoever goes on to read the file says what is wrong with it
    return b""


def _refs(entries: Sequence["PackEntry"]) -> Iterator[PackRef]:
    by_session: dict[tuple[str, str], list[PackEntry]] = {}
    for entry in sorted(entries, key=lambda entry: entry.packed_at):
        by_session.setdefault((entry.listed.agent, entry.listed.id), []).append(entry)
    for (agent, id), held in by_session.items():
        newest, version = held[-1].path, " ".join(entry.stamp for entry in held)
        yield PackRef(agent, id, newest, modified_at(newest), version, entries=tuple(held))


def _open(ref: PackRef) -> Log:
    from backstory._packs.files import read_merged

    paths = [entry.path for entry in ref.entries]
    return Snapshot(lambda: read_merged(ref.entries), lambda: stamp(*paths))
