"""Changes the archive, one process at a time. Whenever it is killed, each generation is whole or absent."""

import json
import os
import shutil
import sqlite3
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO

import msgspec

from backstory._archive.folder import SUFFIX, Archive, Held, label_of
from backstory._archive.generation import Manifest, verify, write
from backstory._archive.versions import VERSION
from backstory._errors import BackstoryError, UnreadableLog
from backstory._readers.agent import Warn
from backstory._sources.source import SessionKey

_LOCK_POLL_SECONDS = 0.2


class Writer:
    """A writer exists only while the archive's lock is held."""

    def __init__(self, archive: Archive) -> None:
        self.archive = archive
        self.drafts = archive.path / "drafts"
        self.held = archive.catalog()  # by name

    def take_stock(self, warn: Warn, *, verifies_all: bool) -> None:
        """Leave only sound generations in `held`. Those that are new to the catalog, or have changed, are verified."""
        known, self.held, folder = self.held, {}, self.archive.sessions_folder
        for name in self.archive.names():
            if name in known and known[name].stamp == _stamp(f"{folder}/{name}") and not verifies_all:
                self.held[name] = known[name]
                continue
            try:
                self.held[name] = held = _described(folder / name, verify(folder / name))
            except UnreadableLog as error:
                warn(str(error))
                continue
            if name in known:
                held.log_version, held.is_exact = known[name].log_version, known[name].is_exact

    def add(self, manifest: Manifest, contents: Mapping[str, Path]) -> str:
        """Write a generation, and return its name."""
        name = f"{label_of(SessionKey(manifest.agent, manifest.id))}.{datetime.now(UTC):%Y%m%dT%H%M%S%f}{SUFFIX}"
        path = self.archive.sessions_folder / name
        self._put(path, lambda file: write(file, manifest, contents))
        self.held[name] = _described(path, manifest)
        return name

    def remove(self, name: str) -> None:
        _sync(self.archive.sessions_folder)  # or a power cut could keep this step and lose the one that allowed it
        (self.archive.sessions_folder / name).unlink(missing_ok=True)
        self.held.pop(name, None)

    def forget(self, key: SessionKey) -> None:
        """Bar a session first, so that a kill halfway cannot have it taken again."""
        (self.archive.forgotten_folder / label_of(key)).touch(0o600)
        _sync(self.archive.forgotten_folder)
        for name in self.archive.names():
            if name.startswith(f"{label_of(key)}.") or (name in self.held and self.held[name].key == key):
                self.remove(name)

    def save(self) -> None:
        # JSON cannot spell a name that is not UTF-8. What the catalog lacks is only slower to list.
        held = {name: each for name, each in self.held.items() if f"{name}{each.agent}{each.id}".isprintable()}
        self._update(self.archive.catalog_file, msgspec.json.encode(held, order="sorted"))
        _sync(self.archive.sessions_folder)

    def prepare(self) -> None:
        shutil.rmtree(self.drafts, ignore_errors=True)  # what a killed run has left
        for folder in (self.drafts, self.archive.sessions_folder, self.archive.forgotten_folder):
            folder.mkdir(0o700, exist_ok=True)

    def state_version(self) -> None:
        stated = json.dumps({"format": "backstory archive", "version": VERSION})
        self._update(self.archive.version_file, f"{stated}\n".encode())

    def _update(self, path: Path, data: bytes) -> None:
        with suppress(OSError):
            if path.read_bytes() == data:
                return
        self._put(path, lambda file: file.write(data))

    def _put(self, path: Path, fill: Callable[[IO[bytes]], object]) -> None:
        draft = NamedTemporaryFile(dir=self.drafts, delete=False)  # noqa: SIM115 (Windows renames no open file)
        try:
            with draft:
                fill(draft)
                draft.flush()
                os.fsync(draft.fileno())
            Path(draft.name).replace(path)
        finally:
            Path(draft.name).unlink(missing_ok=True)


@contextmanager
def writing(archive: Archive, on_wait: Callable[[], None]) -> Iterator[Writer]:
    """Lock the archive, creating it if need be. `on_wait` is called once if another process has it, and may raise."""
    archive.check_version()
    try:
        archive.path.mkdir(0o700, parents=True, exist_ok=True)
        archive.path.chmod(0o700)
        with _locked(archive.path / "lock", on_wait):
            writer = Writer(archive)
            writer.prepare()
            writer.state_version()
            try:
                yield writer
            except BaseException:
                with suppress(OSError):  # it spares the next run some work, and no more
                    writer.save()
                raise
            writer.save()
    except (OSError, sqlite3.Error) as error:
        raise BackstoryError(
            f"cannot write to the archive {archive.path}: {_cause(error)}; nothing in it was lost, so run this again"
        ) from None


def _cause(error: OSError | sqlite3.Error) -> str:
    """Say what failed, and on which of the archive's files."""
    if isinstance(error, OSError):
        path = error.filename2 or error.filename
        return f"{Path(path).name}: {error.strerror}" if path else error.strerror or str(error)
    return f"lock: {error}"


@contextmanager
def _locked(path: Path, on_wait: Callable[[], None]) -> Iterator[None]:
    """Hold an empty database's lock, which works on every system and ends with its process."""
    with closing(sqlite3.connect(path, timeout=_LOCK_POLL_SECONDS, isolation_level=None)) as connection:
        if not _try_lock(connection):
            on_wait()
            while not _try_lock(connection):  # in short waits, between which Ctrl-C is heard
                pass
        yield


def _try_lock(connection: sqlite3.Connection) -> bool:
    try:
        connection.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorname.startswith("SQLITE_BUSY"):
            return False
        raise
    return True


def _described(path: Path, manifest: Manifest) -> Held:
    log_size = sum(file.size for file in manifest.files)
    return Held(manifest.agent, manifest.id, manifest.modified, _stamp(str(path)), log_size)


def _stamp(path: str) -> tuple[int, int]:
    try:
        status = os.stat(path)  # noqa: PTH116 (making a Path takes longer than the call)
    except OSError:
        return -1, -1
    return status.st_size, status.st_mtime_ns


def _sync(folder: Path) -> None:
    """Have the disk hold a folder's names. Windows and some network drives have no way to ask for that."""
    if sys.platform != "win32":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            with suppress(OSError):
                os.fsync(descriptor)
        finally:
            os.close(descriptor)
