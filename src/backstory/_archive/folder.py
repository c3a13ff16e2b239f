"""The archive's folder, as a source of sessions. Every command imports this, so it imports the rest late."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from backstory._archive.versions import check_version
from backstory._errors import UnreadableLog
from backstory._readers.agent import Ref, Warn
from backstory._readers.decoding import parse
from backstory._readers.driver import Log
from backstory._readers.registry import agent_for
from backstory._sources.source import SessionKey

SUFFIX = ".tar.zst"


class Held(Struct, array_like=True, gc=False):
    """This is what the catalog knows of one generation."""

    agent: str
    id: str
    modified: Annotated[float, Meta(ge=0, le=2.5e11)]  # a catalog has no checksum, and this must make a date
    stamp: tuple[int, int] = (0, 0)  # the file's size and time when it was last known to be sound
    log_size: int = 0
    log_version: str = ""  # the version of the live session that it holds all of, if that is known
    is_exact: bool = False  # it holds no more than that version did, so that the two answer alike

    @property
    def key(self) -> SessionKey:
        return SessionKey(self.agent, self.id)


class Archive(Struct, frozen=True):
    """An archive is read without a lock, since a generation is whole from the moment that it has its name."""

    path: Path

    @property
    def name(self) -> str:
        return str(self.path)

    @property
    def is_original(self) -> bool:
        return True

    @property
    def version_file(self) -> Path:
        return self.path / "archive.json"

    @property
    def catalog_file(self) -> Path:
        return self.path / "catalog.json"

    @property
    def sessions_folder(self) -> Path:
        return self.path / "sessions"

    @property
    def forgotten_folder(self) -> Path:
        return self.path / "forgotten"

    def refs(self, warn: Warn) -> Iterator[Ref]:
        """Yield each generation, a session's latest first, so that the latest is read where two hold as much."""
        try:
            generations, folder = self.generations(warn), self.sessions_folder
        except UnreadableLog as error:
            warn(str(error))
            return
        release_of = cache(lambda agent: agent_for(agent).release)
        for name, held in generations.items():
            # With the log's own version, a generation shares the log's place in the cache, and is not read again.
            is_same = held.is_exact and held.log_version.startswith(release_of(held.agent))
            version = held.log_version if is_same else f"{release_of(held.agent)} {name}"
            yield Ref(held.agent, held.id, folder / name, held.modified, version, is_archived=True)

    def open(self, ref: Ref, *, may_skim: bool = False) -> Log:
        from backstory._archive.reading import open_generation

        assert ref.path
        return open_generation(ref.path, may_skim=may_skim)

    def names(self) -> list[str]:
        """Return the names of the generations' files, a session's latest first."""
        self.check_version()
        return sorted((name for name in _listed(self.sessions_folder) if is_generation(name)), reverse=True)

    def generations(self, warn: Warn) -> dict[str, Held]:
        """Describe each generation by its file's name. Only those that the catalog lacks are opened."""
        names = self.names()
        catalog, found = self.catalog() if names else {}, {}
        for name in names:
            if held := catalog.get(name) or self._look_into(name, warn):
                found[name] = held
        return found

    def catalog(self) -> dict[str, Held]:
        """Return the catalog, which may lag behind the folder. One that is lost or damaged only costs time."""
        try:
            return msgspec.json.decode(self.catalog_file.read_bytes(), type=dict[str, Held])
        except (OSError, ValueError, msgspec.MsgspecError, RecursionError):
            return {}

    def forgotten(self) -> set[str]:
        """Return the labels of the sessions that are never to be taken again."""
        return set(_listed(self.forgotten_folder))

    def check_version(self) -> None:
        with suppress(OSError):  # each generation states its version too
            check_version(self.path, parse(self.version_file.read_bytes()))

    def _look_into(self, name: str, warn: Warn) -> Held | None:
        from backstory._archive.generation import read_manifest

        try:
            manifest = read_manifest(self.sessions_folder / name)
        except UnreadableLog as error:
            if os.path.lexists(self.sessions_folder / name):  # or else a fuller one has just replaced it
                warn(str(error))
            return None
        return Held(manifest.agent, manifest.id, manifest.modified)


def label_of(key: SessionKey) -> str:
    """Return how files that concern a session begin: its agent and its id, or a hash if the id is no fit name."""
    if re.fullmatch(r"[\w-]{1,100}", key.run_id, re.ASCII):
        return f"{key.agent}.{key.run_id}"
    from hashlib import sha256

    return f"{key.agent}.{sha256(key.run_id.encode('utf-8', 'surrogatepass')).hexdigest()[:32]}"


def key_in(name: str) -> SessionKey:
    """Return a key with the same label as a generation's, going by the file's name alone."""
    agent, id, _ = name.split(".", 2)
    return SessionKey(agent, id)


def is_generation(name: str) -> bool:
    return name.endswith(SUFFIX) and not name.startswith(".")  # macOS keeps a file's attributes under `._NAME`


def _listed(folder: Path) -> list[str]:
    try:
        return os.listdir(folder)  # noqa: PTH208 (bare names are much the quickest to list)
    except (FileNotFoundError, NotADirectoryError):
        for path in (folder, folder.parent):
            if os.path.lexists(path) and not path.is_dir():  # such as a link to a disk that is not plugged in
                raise UnreadableLog(f"cannot read the archive: {path} is not a folder, or a link to one") from None
        return []
    except OSError as error:
        raise UnreadableLog(f"cannot list {folder}: {error.strerror}") from None
