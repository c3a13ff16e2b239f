"""Find Codex's rollouts and their titles, and which files belong to one session."""

import os
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime
from functools import lru_cache
from pathlib import Path

from msgspec.structs import replace

from backstory._errors import UnreadableLog
from backstory._readers.agent import Ref, Warn, ref_to_files
from backstory._readers.codex.folders import Folder, Rollout, look_into
from backstory._readers.decoding import parse
from backstory._readers.files import read_document, stamp
from backstory._readers.originals import Original
from backstory._readers.probe import probe

SOURCE = "codex"
_ROOTS = ("archived_sessions", "sessions")  # of two files with one id, the later is the one in use
_TITLES = "session_index.jsonl"
_MARGIN = 2  # days: folders are named in local time, and records in UTC

Day = tuple[int, ...]  # year, month and day, or as much of that as a folder stands for
Span = tuple[Day, Day]
_ALWAYS: Span = ((0,), (10_000,))


def discover(root: Path, warn: Warn) -> Iterator[Ref]:
    rollouts: dict[str, Rollout] = {}
    for name in dict.fromkeys([*_ROOTS, root.name]):
        for folder in _folders(str(root.parent / name), _ALWAYS, warn if name == root.name else None):
            rollouts |= folder.by_key
            _report_unknown(folder.undecided if name == root.name else (), warn)
    everywhere = Folder()
    for rollout in rollouts.values():
        everywhere.by_parent.setdefault(rollout.parent, []).append(rollout)
    titles, inside = _titles(root.parent), f"{root}{os.sep}"
    threads: dict[str, list[Rollout]] = {}
    for rollout in everywhere.by_parent.get(None, ()):
        threads.setdefault(rollout.id, []).append(rollout)
    for id, parts in threads.items():
        parts.sort(key=lambda rollout: rollout.part, reverse=True)  # the name of the last shows that there are others
        if parts[0].path.startswith(inside):
            yield _ref([*parts, *_descendants(id, [everywhere])], titles.get(id, ""))


def orphans(root: Path) -> Iterator[tuple[str, Path]]:
    folders = [folder for name in {*_ROOTS, root.name} for folder in _folders(str(root.parent / name), _ALWAYS)]
    rollouts = [rollout for folder in folders for rollout in folder.by_key.values()]
    ids = {rollout.id for rollout in rollouts}
    for rollout in rollouts:
        if rollout.parent is not None and rollout.parent not in ids and Path(rollout.path).is_relative_to(root):
            yield rollout.parent, Path(rollout.path)


def _report_unknown(paths: Iterable[str], warn: Warn) -> None:
    """Warn of the files that are named as rollouts and have records, though none of a known kind."""
    for path in map(Path, paths):
        with suppress(UnreadableLog):
            if path.name.startswith("rollout-") and probe(path, 8).records:
                warn(f"{path} is in a format that this release of backstory does not know")


def _ref(family: list[Rollout], title: str) -> Ref:
    """Return a session's ref, whose version covers the title because that is kept in another file."""
    ref = ref_to_files(SOURCE, family[0].id, *(Path(member.path) for member in family))
    return replace(ref, version=f"{zlib.crc32(title.encode())} {ref.version}")


def plain_twin(path: Path) -> Path:
    """Return a rollout's plain form if it has one, since both exist while it is compressed or taken up again."""
    plain = path.with_suffix("")
    return plain if path.suffix in (".zst", ".gz") and plain.is_file() else path


class Surroundings:
    """This finds the rollouts and titles in the home that a file lies in or, outside a home, the rollouts beside it."""

    def __init__(self, path: Path) -> None:
        self._folder = str(path.parent)
        self._home = next((folder.parent for folder in path.parents[:4] if folder.name in _ROOTS), None)
        self._roots = [str(self._home / name) for name in _ROOTS] if self._home else []

    def title(self, id: str) -> str:
        return _titles(self._home).get(id, "") if self._home else ""

    def title_records(self, id: str) -> Iterator[Original]:
        """Yield a session's part of the file of titles, if it has a title."""
        if self._home and self.title(id):
            index = self._home / _TITLES
            lines = [line for line in read_document(index).splitlines(keepends=True) if id.encode() in line]
            yield Original(index, lambda target: target.write_bytes(b"".join(lines)), is_shared=True)

    def find(self, ids: Iterable[str]) -> list[Rollout]:
        """Return the files of each of these threads, in the order that they were written."""
        folders = self._folders(_ALWAYS)
        return [rollout for id in ids for rollout in _parts(id, folders)]

    def family(self, ids: Sequence[str], start: datetime | None, end: datetime | None) -> list[Rollout]:
        """Return the files of the first of these threads and of all their descendants, parents first.

        A subagent starts during its session, so other days are passed over.
        """
        folders = self._folders((_day(start, -_MARGIN), _day(end, _MARGIN)) if start and end else _ALWAYS)
        descendants = [rollout for id in ids for rollout in _descendants(id, folders)]
        return [*_parts(ids[0], folders), *sorted(descendants, key=lambda rollout: rollout.part)]

    def _folders(self, span: Span) -> list[Folder]:
        """Return the folders to search, first the one whose files are to be preferred."""
        in_home = [folder for root in self._roots for folder in _folders(root, span)]
        return [look_into(self._folder), *reversed(in_home)]


def _folders(path: str, span: Span, warn: Warn | None = None, day: Day = ()) -> Iterator[Folder]:
    yield (folder := look_into(path, warn))
    if len(day) >= 3:
        return
    for name in folder.subfolders:
        below = (*day, int(name))
        if span[0][: len(below)] <= below <= span[1]:
            yield from _folders(f"{path}{os.sep}{name}", span, warn, below)


def _day(at: datetime, shift: int) -> Day:
    return date.fromordinal(min(max(at.toordinal() + shift, 1), date.max.toordinal())).timetuple()[:3]


def _parts(id: str, folders: list[Folder]) -> list[Rollout]:
    parts: dict[str, Rollout] = {}
    for folder in reversed(folders):
        parts |= {rollout.part: rollout for rollout in folder.continuations.get(id, ())}
        if id in folder.by_key:
            parts[""] = folder.by_key[id]
    return [parts[part] for part in sorted(parts)]


def _descendants(id: str, folders: list[Folder]) -> Iterator[Rollout]:
    family, seen = [id], {id}
    for parent in family:
        for folder in folders:
            for child in folder.by_parent.get(parent, ()):
                if child.key not in seen:
                    seen.add(child.key)
                    family.append(child.id)
                    yield child


def _titles(home: Path) -> dict[str, str]:
    index = home / _TITLES
    return _read_titles(index, stamp(index))


@lru_cache(maxsize=4)
def _read_titles(index: Path, _version: str) -> dict[str, str]:
    """Return each session's title. Renaming one appends a line, so the last counts."""
    titles = {}
    with suppress(UnreadableLog):
        for entry in map(parse, read_document(index).splitlines()):
            if isinstance(entry, dict) and isinstance(title := entry.get("thread_name"), str):
                titles[str(entry.get("id"))] = title.strip()
    return titles
