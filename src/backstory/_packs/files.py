"""Read the packs that are files, decompressing only the header and the session that is asked for."""

import io
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import lru_cache, reduce
from pathlib import Path
from typing import BinaryIO

from msgspec import Struct

from backstory._errors import UnreadableLog
from backstory._graph.model import Packing, Run
from backstory._packs.convert import to_run
from backstory._packs.format import Header, Listed, PackedSession
from backstory._packs.merge import merge
from backstory._packs.reader import BadPack, PackReader, read_frame
from backstory._packs.writer import frame_of
from backstory._readers.files import ZSTD_MAGIC, opened_as_it_is, stamp

_LONGEST_AUTHOR = 200  # characters; a longer one is no name, and cutting it could leave half a secret


class PackEntry(Struct, frozen=True):
    """An entry is one session as one pack's header lists it."""

    path: Path
    stamp: str
    listed: Listed
    frame_size: int  # going by the header's hints
    packed_at: datetime
    author: str
    root_commit: str  # of the repository that the pack names


def list_pack(path: Path) -> list[PackEntry]:
    """Return a pack's sessions. If they do not lie where its header says, it may be cut, and is read through."""
    version = stamp(path)
    with opened_as_it_is(path) as file:
        header = PackReader(file, str(path)).header
        if not _ends_as_listed(file, header):
            _frames_of(path, version)
    author = header.author if len(header.author) <= _LONGEST_AUTHOR else ""
    ends = [*(listed.from_end for listed in header.sessions[1:]), 0]
    return [
        PackEntry(path, version, listed, listed.from_end - end, header.packed_at, author, header.root_commit)
        for listed, end in zip(header.sessions, ends, strict=False)
    ]


def read_merged(entries: Sequence[PackEntry]) -> Run:
    """Return one session from all its packs, which come oldest first. A damaged one is noted, if another is sound."""
    sound: list[PackEntry] = []
    faults: list[str] = []

    def sessions() -> Iterator[PackedSession]:
        for entry in entries:
            try:
                yield _read(entry)
                sound.append(entry)
            except UnreadableLog as error:
                faults.append(str(error))
        if not sound:
            raise UnreadableLog(faults[0])

    run = to_run(reduce(merge, sessions()))
    run.problems.notes += faults
    authors, roots = dict.fromkeys(each.author for each in sound), dict.fromkeys(each.root_commit for each in sound)
    run.packing = Packing(authors=list(filter(None, authors)), root_commits=list(filter(None, roots)))
    return run


def _read(entry: PackEntry) -> PackedSession:
    path, listed = entry.path, entry.listed
    with opened_as_it_is(path) as file:
        try:
            if _seek(file, listed) and entry.frame_size > 0:
                return read_frame(file.read(entry.frame_size), str(path), listed)
        except BadPack:
            pass  # either the hint is wrong or the pack is, and reading it through tells which
    found = _frames_of(path, stamp(path)).get((listed.agent, listed.id))
    if found is None:
        raise UnreadableLog(f"{path} no longer holds session {listed.id}")
    listed, frame = found
    return read_frame(frame, str(path), listed)


def _ends_as_listed(file: BinaryIO, header: Header) -> bool:
    return bool(header.sessions) and _seek(file, header.sessions[-1]) and file.read(4) == ZSTD_MAGIC


def _seek(file: BinaryIO, listed: Listed) -> bool:
    size = file.seek(0, io.SEEK_END)
    file.seek(max(size - listed.from_end, 0))
    return 0 < listed.from_end < size


_Frames = dict[tuple[str, str], tuple[Listed, bytes]]


def _frames_of(path: Path, version: str) -> _Frames:
    frames = _read_through(path, version)
    if isinstance(frames, str):
        raise BadPack(frames)
    return frames


@lru_cache(maxsize=4)
def _read_through(path: Path, version: str) -> _Frames | str:
    """Return a frame for each session, or what is wrong with the pack. Either is remembered for its other sessions."""
    try:
        with opened_as_it_is(path) as file:
            framed = map(frame_of, PackReader(file, str(path)).sessions())
            return {(listed.agent, listed.id): (listed, frame) for listed, frame in framed}
    except BadPack as error:
        return str(error)
