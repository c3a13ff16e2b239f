"""Answer what commands and pages ask of the archive, apart from reading its sessions."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from backstory._archive.folder import Archive, key_in, label_of
from backstory._errors import BackstoryError, NotFound, UnreadableLog
from backstory._index.filters import EVERYTHING, Filter
from backstory._index.index import Index
from backstory._index.models import ArchiveState, Expiring
from backstory._library.library import Setup, ids_meant
from backstory._readers.agent import ignore
from backstory._readers.registry import agent_for
from backstory._sealed import Sealed
from backstory._sources.folders import AgentFolder
from backstory._sources.source import Copy, SessionKey
from backstory._terms import SHORTEST_TO_REMOVE

if TYPE_CHECKING:
    from backstory._archive.restore import Restored
    from backstory._archive.update import Track

_SOON_DAYS = 7
_DAY = 86400


class ArchiveReport(Struct, kw_only=True):
    """A report says what the archive holds, and how many sessions one run has copied."""

    path: str
    sessions: int
    bytes: int
    log_bytes: int  # what its files come to when they are unpacked
    added: int
    updated: int
    failed: int


class Forgotten(Struct, kw_only=True):
    run_id: str
    logs: list[str]  # where its agent still has it


class Archivist:
    """An archivist fills, checks and empties the archive for a library."""

    def __init__(self, folder: Path, index: Index, setup: Setup) -> None:
        self._archive, self._index, self._setup = Archive(folder), index, setup

    def update(
        self,
        filter: Filter,
        on_wait: Callable[[], None],
        *,
        verifies_all: bool = False,
        is_patient: bool = False,
        track: "Track" = lambda items, _: items,
    ) -> Sealed[ArchiveReport]:
        """Copy the sessions that pass a filter, and are new or have changed.

        A patient run passes over those that were copied a moment ago.
        """
        from backstory._archive.update import Update
        from backstory._archive.writer import writing

        with writing(self._archive, on_wait) as writer:
            writer.take_stock(self._setup.warn, verifies_all=verifies_all)
            update = Update(writer, self._setup.machine, self._setup.warn)
            update.copy(update.due([copy.ref for copy in self._live(filter)], is_patient=is_patient), track)
            outcome = update.finish(lambda: (copy.ref for copy in self._live(EVERYTHING)))
        held = writer.held.values()
        report = ArchiveReport(
            path=self._archive.name,
            sessions=len({(each.agent, each.id) for each in held}),
            bytes=sum(each.stamp[0] for each in held),
            log_bytes=sum(each.log_size for each in held),
            added=outcome.added,
            updated=outcome.updated,
            failed=outcome.failed,
        )
        return self._index.sealer.seal(report)

    def restore(self, id: str) -> "Sealed[Restored]":
        """Put back the generation of a session that holds the most work."""
        from backstory._archive.restore import restore

        self._archive.check_version()
        archived = [Copy(self._archive, ref) for ref in self._archive.refs(self._setup.warn)]
        keys = self._named(id, {copy.key for copy in archived}, "in the archive")
        copies = [copy for copy in archived if copy.key in keys]
        fullest = self._index.pinned(copies).entries(EVERYTHING) if len(copies) > 1 else []
        path = (fullest[0].copy if fullest else copies[0]).ref.path
        assert path
        return self._index.sealer.seal(restore(path, self._setup.machine))

    def forget(self, id: str, on_wait: Callable[[], None]) -> Sealed[Forgotten]:
        """Remove a session for good. It may be one that is damaged, or that has not been archived yet."""
        from backstory._archive.writer import writing
        from backstory._index.cache import remove_caches

        copies = [copy for copy in self._index.copies() if copy.ref.is_archived or copy.is_log]
        known = {label_of(copy.key): copy.key for copy in copies}
        unopened = {key for key in map(key_in, self._archive.names()) if label_of(key) not in known}
        keys = self._named(id, {*known.values(), *unopened}, "in the archive or in the logs")
        if len(id) < SHORTEST_TO_REMOVE and min(keys).run_id != id:
            raise BackstoryError(f"{id} is too little of an id to forget a session by; give more of it")
        with writing(self._archive, on_wait) as writer:
            for key in keys:
                writer.forget(key)
        if self._setup.cache_folder:  # deleting rows would leave their words in the full-text index
            remove_caches(self._setup.cache_folder)
        logs = dict.fromkeys(str(copy.log_path) for copy in copies if copy.key in keys and copy.is_log)
        return self._index.sealer.seal(Forgotten(run_id=min(keys).run_id, logs=list(logs)))

    def expiring(self) -> Sealed[Expiring]:
        """Count the sessions that their agents will soon delete, and of which the archive lacks some or all."""
        return self._index.sealer.seal(self._expiring())

    def check(self) -> ArchiveState:
        """Read all of the archive, and warn of each generation that is not as it was written."""
        from backstory._archive.generation import verify

        state = ArchiveState(path=self._archive.name, auto=self._setup.config.auto_archive, expiring=self._expiring())
        names, sound = [], set()
        with suppress(UnreadableLog):  # which the listing of its sessions has reported
            names = self._archive.names()
        for path in (self._archive.sessions_folder / name for name in names):
            try:
                size, manifest = path.stat().st_size, verify(path)
            except (UnreadableLog, OSError) as error:
                if os.path.lexists(path):  # or else a fuller one has just replaced it
                    self._setup.warn(str(error))
                    state.unreadable += 1
            else:
                sound.add((manifest.agent, manifest.id))
                state.bytes += size
        state.sessions = len(sound)
        return state

    def _live(self, filter: Filter) -> list[Copy]:
        found = (Copy(source, ref) for source in self._setup.log_folders() for ref in source.refs(self._setup.warn))
        copies = [copy for copy in found if copy.is_log]
        if filter == EVERYTHING:  # then no log needs to be read
            return copies
        keys = {entry.copy.key for entry in self._index.pinned(copies).entries(filter)}
        return [copy for copy in copies if copy.key in keys]

    def _expiring(self) -> Expiring:
        kept_days = cache(lambda agent: agent_for(agent).kept_days(self._setup.machine))
        horizon = time.time() + _SOON_DAYS * _DAY

        def is_expiring(copy: Copy) -> bool:
            days = kept_days(copy.ref.source) if isinstance(copy.source, AgentFolder) else None
            return days is not None and copy.ref.modified + days * _DAY < horizon

        unsaved = self._unsaved([copy for copy in self._index.copies() if is_expiring(copy)])
        entries = self._index.pinned(unsaved).entries(EVERYTHING) if unsaved else []
        agents = sorted({entry.row.agent for entry in entries})
        return Expiring(len(entries), _SOON_DAYS, agents)

    def _unsaved(self, copies: list[Copy]) -> list[Copy]:
        if not copies:
            return []
        try:
            held = self._archive.generations(ignore).values()
            forgotten = self._archive.forgotten()
        except UnreadableLog:  # which the listing of its sessions has reported
            return copies
        saved = {(each.key, each.log_version) for each in held}
        return [c for c in copies if (c.key, c.ref.version) not in saved and label_of(c.key) not in forgotten]

    def _named(self, id: str, keys: set[SessionKey], where: str) -> set[SessionKey]:
        """Return the keys with this id, as logged or as masked, or with the one id that starts so."""
        meant = ids_meant(id, {key.run_id for key in keys}, self._index.sealer)
        if not meant:
            raise NotFound(f"no session {where} has an id that starts with {id}; try `backstory list`")
        if len(meant) > 1:
            raise NotFound(f"{len(meant):,} sessions {where} have an id that starts with {id}; give more of it")
        return {key for key in keys if key.run_id in meant}
