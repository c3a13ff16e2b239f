"""Copies one live session into the archive, and decides which of its earlier generations that replaces."""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from msgspec import Struct

from backstory._archive.generation import Changed, File, Manifest, read_manifest, stored_path, unpack
from backstory._archive.writer import Writer
from backstory._errors import BackstoryError, UnreadableLog
from backstory._readers.agent import Ref, Warn
from backstory._readers.files import MIB
from backstory._readers.originals import Original
from backstory._readers.registry import agent_for

_ATTEMPTS = 3


class Taken(Struct):
    name: str  # of the generation that holds the session now
    is_new: bool
    is_whole: bool  # each of its files could be read
    is_exact: bool  # it has no file that the live session has lost
    replaces: list[str]  # the generations of which it holds everything


def take(writer: Writer, ref: Ref, roots: list[Path], earlier: Iterable[str], warn: Warn) -> Taken:
    """Copy a session, unless one of the `earlier` generations, given the latest first, is the same.

    `roots` are its agent's folders. Failing to read is an `UnreadableLog`, and failing to write an `OSError`.
    """
    manifests = {}
    for name in earlier:
        with suppress(UnreadableLog):  # it has been named already, and stays as it is
            manifests[name] = read_manifest(writer.archive.sessions_folder / name)
    first_sizes: dict[Path, int] = {}
    for _ in range(_ATTEMPTS):
        with suppress(Changed), TemporaryDirectory(dir=writer.drafts) as scratch:
            return _Attempt(writer, ref, manifests, first_sizes, Path(scratch), warn).run(roots)
    raise UnreadableLog(f"{ref.path} kept being rewritten while it was copied")


class _Attempt:
    """Files are read twice, to measure and to copy them. What is appended in between is left for the next run."""

    def __init__(
        self,
        writer: Writer,
        ref: Ref,
        earlier: dict[str, Manifest],
        first_sizes: dict[Path, int],
        scratch: Path,
        warn: Warn,
    ) -> None:
        """All attempts share `first_sizes`, which holds how large each file was when one of them first saw it."""
        assert ref.path
        self._writer, self._ref, self._earlier, self._scratch, self._warn = writer, ref, earlier, scratch, warn
        self._first_sizes = first_sizes
        self._path, self._log = ref.path, stored_path(ref.path)
        self._files: dict[str, File] = {}  # these two are by stored path
        self._contents: dict[str, Path] = {}
        self._is_whole = True
        # A file is known by its bare name here, since agents move logs from folder to folder.
        self._earlier_sizes: dict[str, set[int]] = {}
        for file in (file for manifest in earlier.values() for file in manifest.files):
            self._earlier_sizes.setdefault(_bare_name(file.path), set()).add(file.size)
        self._beginnings: set[tuple[str, str]] = set()  # each file's name, with the hash of each such size of it

    def run(self, roots: list[Path]) -> Taken:
        for original in self._originals():
            self._include(original)
        if not any(PurePosixPath(path).is_relative_to(self._log) for path in self._files):
            raise UnreadableLog(f"{self._path} is gone, or is not a regular file")
        live = len(self._files)
        self._keep_lost_files()
        ref, files = self._ref, sorted(self._files.values(), key=lambda file: file.path)
        root = _root_of(self._path, roots)
        manifest = Manifest(
            agent=ref.source, id=ref.run_id, modified=ref.modified, log=self._log, root=root, files=files
        )
        same = [name for name, old in self._earlier.items() if old == manifest and name in self._writer.held]
        name = same[0] if same else self._writer.add(manifest, self._contents)
        replaces = [other for other, old in self._earlier.items() if other != name and self._continues(old)]
        return Taken(name, not same, self._is_whole, len(files) == live, replaces)

    def _originals(self) -> list[Original]:
        try:
            return list(agent_for(self._ref.source).originals(self._path, self._ref.run_id))
        except BackstoryError as error:
            raise UnreadableLog(str(error)) from None
        except Exception as error:  # one log must never stop the rest
            raise UnreadableLog(f"cannot read {self._path}: an unexpected {type(error).__name__}") from None

    def _include(self, original: Original) -> None:
        if (path := stored_path(original.path)) in self._files:
            return
        try:
            self._measure(path, self._content_of(original), original)
        except UnreadableLog as error:
            if path == self._log:
                raise
            self._is_whole = False
            self._warn(f"a part of session {self._ref.run_id} is not archived: {error}")

    def _content_of(self, original: Original) -> Path:
        if not original.extract:
            return original.path
        target = self._scratch / os.urandom(8).hex()
        original.extract(target)
        return target

    def _measure(self, path: str, content: Path, original: Original) -> None:
        name, hash, done = _bare_name(path), sha256(), 0
        try:
            if not stat.S_ISREG((status := content.stat()).st_mode):  # opening a pipe would wait for ever
                return
            if status.st_size < self._first_sizes.setdefault(content, status.st_size):
                self._warn(f"{content} was cut short while it was being copied, so a part may be missing")
            with content.open("rb") as file:
                sizes = {status.st_size, *self._earlier_sizes.get(name, ())}
                for size in sorted(size for size in sizes if size <= status.st_size):
                    while done < size:
                        if not (piece := file.read(min(MIB, size - done))):
                            raise Changed
                        hash.update(piece)
                        done += len(piece)
                    self._beginnings.add((name, hash.hexdigest()))
        except (FileNotFoundError, NotADirectoryError):
            return
        except OSError as error:
            raise UnreadableLog(f"cannot read {original.path}: {error.strerror or error}") from None
        modified = int(self._ref.modified * 1e9) if original.extract else status.st_mtime_ns
        self._files[path] = File(path, done, hash.hexdigest(), min(max(modified, 0), 2**63 - 1), original.is_shared)
        self._contents[path] = content

    def _continues(self, old: Manifest) -> bool:
        return _bare_name(old.log) == _bare_name(self._log) and all(map(self._holds, old.files))

    def _holds(self, old: File) -> bool:
        """Return whether one of the new files begins with an earlier one."""
        return (_bare_name(old.path), old.sha256) in self._beginnings

    def _keep_lost_files(self) -> None:
        """Take over the files that a continued session has lost: agents delete old subagents' logs one by one."""
        for name, old in self._earlier.items():
            if name not in self._writer.held or not any(f.path == self._log and self._holds(f) for f in old.files):
                continue
            arrived = {_uncompressed_name(path) for path in self._files.keys() - {file.path for file in old.files}}
            absent = (file for file in old.files if file.path not in self._files)
            if lost := {file for file in absent if _uncompressed_name(file.path) not in arrived}:
                folder = self._scratch / name
                try:
                    unpack(self._writer.archive.sessions_folder / name, folder, lost.__contains__)
                except UnreadableLog as error:
                    self._warn(str(error))
                    continue
                for file in lost:
                    self._files[file.path], self._contents[file.path] = file, folder / file.path
                    self._beginnings.add((_bare_name(file.path), file.sha256))
            return


def _root_of(log: Path, roots: list[Path]) -> str:
    """Return the agent's folder that a log lies in or, for one in a backup, the folder that stands for it there."""
    names = {root.name for root in roots}
    own = (root for root in roots if log.is_relative_to(root))
    root = next(own, None) or next((folder for folder in log.parents if folder.name in names), None)
    return stored_path(root) if root else ""


def _bare_name(path: str) -> str:
    return path.rpartition("/")[2]


def _uncompressed_name(path: str) -> str:
    return _bare_name(path).removesuffix(".zst").removesuffix(".gz")
