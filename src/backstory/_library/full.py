"""Extend the library for our own commands and pages."""

from __future__ import annotations

import builtins
import copy
import os
from collections.abc import Sequence
from datetime import tzinfo
from pathlib import Path
from typing import TYPE_CHECKING, Self

from msgspec.structs import replace

from backstory._errors import NotFound
from backstory._index.filters import EVERYTHING, Filter
from backstory._index.index import WithTeam, copies_for
from backstory._library.handle import SessionHandle
from backstory._library.library import DEFAULT_HITS, Library, Setup
from backstory._render import Sealer
from backstory._sealed import Sealed
from backstory._sources.source import Copy

if TYPE_CHECKING:
    from backstory._client.source import TeamSource
    from backstory._index.models import Choices, DoctorReport, Expiring, Exposed, Hit, Listing, Place
    from backstory._index.usage.models import Grouping, UsageChoice, UsageOverview, UsageTable
    from backstory._library.archive import Archivist
    from backstory._review.git.ranges import Request
    from backstory._review.models import Blame, Why
    from backstory._review.queries.reviewer import Reviewer


class FullLibrary(Library):
    """This adds the sealed view models that terminals and pages draw. Unlike the public results, they may change."""

    def __init__(self, setup: Setup) -> None:
        self._setup = setup

    @property
    def sealer(self) -> Sealer:
        return self._sealer

    @property
    def team(self) -> TeamSource:
        """This is the team server that the user is logged in to, whether or not questions include it."""
        return self._team

    @property
    def archivist(self) -> Archivist:
        from backstory._library.archive import Archivist

        assert self._setup.archive_folder
        return Archivist(self._setup.archive_folder, self._index, self._setup)

    @property
    def archives_by_itself(self) -> bool:
        return self._setup.config.auto_archive

    def expiring(self) -> Sealed[Expiring] | None:
        """Count the sessions that are about to be lost. A library without an archive has no remedy to offer."""
        return self.archivist.expiring() if self._setup.archive_folder else None

    def copies(self) -> builtins.list[Copy]:
        """Ask the sources what they hold, without reading any session whole."""
        return self._index.copies()

    def pinned(self, copies: Sequence[Copy]) -> Self:
        """Return a library of just these copies, which does not ask the sources again."""
        library = copy.copy(self)
        library._index = self._index.pinned(copies)
        return library

    def of_repository(self, folder: Path) -> Self:
        """Return a library of one repository's sessions, and of those that `from_paths` names."""
        from backstory._review.queries.own_sessions import own_sessions

        copies, setup = self.copies(), self._setup
        sources = replace(setup, config=replace(setup.config, folders=())).named_sources()
        named = {Copy(source, ref).key for source in sources for ref in source.refs(setup.warn)}
        own = own_sessions(self._index.pinned(copies), folder)
        library = self.pinned([each for each in copies if each in own or each.key in named])
        if isinstance(library._index, WithTeam):
            library._index = library._index.within(folder)
        return library

    def listing(
        self,
        filter: Filter = EVERYTHING,
        *,
        limit: int | None = None,
        offset: int = 0,
        priced: bool = False,
        summed: bool = False,
    ) -> Sealed[Listing]:
        listing = self._index.listing(filter, limit=limit, offset=offset, priced=priced, summed=summed)
        return self.sealer.assume_masked(listing)

    def position(self, id: str, filter: Filter) -> int | None:
        return self._index.position(id, filter)

    def named(self, text: str, filter: Filter, *, limit: int) -> Sealed[Listing]:
        return self.sealer.assume_masked(self._index.named(text, filter, limit=limit))

    def choices(self, filter: Filter) -> Sealed[Choices]:
        return self.sealer.assume_masked(self._index.choices(filter))

    def hits(
        self,
        query: str,
        filter: Filter = EVERYTHING,
        *,
        limit: int = DEFAULT_HITS,
        deep: bool = False,
        any_word: bool = False,
    ) -> Sealed[builtins.list[Hit]]:
        return self.sealer.assume_masked(self._index.search(query, filter, limit=limit, deep=deep, any_word=any_word))

    def exposures(self, filter: Filter) -> Sealed[builtins.list[Exposed]]:
        return self._exposures(filter)

    def usage_table(self, filter: Filter, by: Grouping) -> Sealed[UsageTable]:
        return self._usage_table(filter, by, None)

    def usage_overview(self, choice: UsageChoice, zone: tzinfo | None) -> Sealed[UsageOverview]:
        from backstory._index.usage.overview import overview

        found = overview(self._index, choice, zone)
        # The page repeats what it was asked for. Only a member's address is shown as it is.
        members = self._index.choices(EVERYTHING).users if "user" in choice.only else []
        only = {aspect: key if key in members else self.sealer.mask(key) for aspect, key in choice.only.items()}
        return self.sealer.assume_masked(replace(found, choice=replace(choice, only=only, period="")))

    def copies_passing(self, filter: Filter) -> builtins.list[Copy]:
        """Return the copy to read of each session that passes a filter."""
        return [entry.copy for entry in self._index.entries(filter)]

    def find(self, id: str, user: str = "") -> Copy:
        return self._find(id, copies_for(self._index, id, user))

    def open(self, target: str | os.PathLike[str] | Copy, id_in_file: str | None = None) -> SessionHandle:
        """Open a copy, the session whose id starts so, or the log at this path."""
        return SessionHandle.of(target, self.sealer) if isinstance(target, Copy) else self._open(target, id_in_file)

    def latest_in(self, folder: Path) -> Copy:
        """Find the latest session that ran in `folder`, or else in its work tree, or else in its repository."""
        entries = self._index.entries(Filter(repository=folder))
        if not entries:
            raise NotFound(f"no session has run in {folder}; try `backstory list`, or give a log's path")
        here, tree = (self.sealer.mask(str(path)) for path in (folder, self.work_tree_of(folder) or folder))
        exact = (entry for entry in entries if entry.row.session.working_dir == here)
        near = (entry for entry in entries if Path(entry.row.session.working_dir).is_relative_to(tree))
        return (next(exact, None) or next(near, entries[0])).copy

    def work_tree_of(self, folder: Path) -> Path | None:
        from backstory._index.projects import work_tree_of

        return work_tree_of(folder, self._setup.machine.home)

    def reviewer(self, folder: Path, request: Request, chains: int | None = None) -> Reviewer:
        """Make a review, which the caller must close."""
        from backstory._review.queries.reviewer import Reviewer

        return Reviewer(self._index, folder, request, chains)

    def check_range(self, folder: Path, request: Request) -> None:
        """Raise the error that a review would if its range or its paths are wrong, without reading any log."""
        from backstory._review.git.paths import check_request

        check_request(folder, request)

    def blamed(
        self, file: Path, start: int, end: int | None, *, rev: str | None, contents: bytes | None
    ) -> Sealed[Blame]:
        from backstory._review.queries.blame import blame

        return blame(self._index, file, start, end, rev=rev, contents=contents)

    def explained(self, file: Path, start: int, end: int, *, rev: str | None, share: float | None) -> Sealed[Why]:
        from backstory._review.queries.why import why

        return why(self._index, file, start, end, rev=rev, share=share)

    def places(self) -> Sealed[tuple[builtins.list[Place], str]]:
        """Say where sessions are looked for, and in which config file more folders can be named."""
        from backstory._library.doctor import places

        return self.sealer.seal((places(self._setup, []), str(self._setup.config.path)))

    def notes_on_orphans(self, filter: Filter) -> builtins.list[str]:
        """Tell of the subagents' logs that no sum includes, in words that are not masked yet."""
        from backstory._library.doctor import notes_on_orphans

        return list(notes_on_orphans(self._setup, self.copies(), filter))

    def doctor_report(self) -> Sealed[DoctorReport]:
        from backstory._index.cache import cache_path
        from backstory._library.doctor import doctor_report

        warnings: builtins.list[str] = []
        library = FullLibrary(replace(self._setup, warn=warnings.append))
        entries = library._index.entries(EVERYTHING)
        archive = library.archivist.check() if self._setup.archive_folder else None
        cache = self._setup.cache_folder and cache_path(self._setup.cache_folder, self.sealer)
        return self.sealer.seal(doctor_report(self._setup, entries, warnings, cache, archive))
