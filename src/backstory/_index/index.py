"""Define the questions that an index answers about many sessions."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from contextlib import AbstractContextManager
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, TypeVar, runtime_checkable

from msgspec import Struct

from backstory._index.filters import Filter
from backstory._readers.driver import Log
from backstory._render import Sealer
from backstory._sources.source import Copy, SessionSource

if TYPE_CHECKING:  # showing one log needs this module, and none of these
    from backstory._index.extractors import Extractor
    from backstory._index.models import Choices, Hit, Listing, Row
    from backstory._packs.format import Repository

T = TypeVar("T")


class Entry(Struct):
    """An entry is a listed session, with the copy of it that is read."""

    copy: Copy
    row: Row
    warnings: list[str]


class Lookup(Protocol[T]):
    """A lookup finds sessions by the keys of one extractor, among those that the sources held when it was made.

    It serves one thread.
    """

    @property
    def index(self) -> Index:
        """This holds the same sessions, and does not ask the sources again."""

    def earliest(self) -> datetime | None:
        """Return the time at which the oldest session started, or None if there is no session."""

    def held(self, keys: Iterable[int], *, by_more_than: int = 0) -> set[int]:
        """Return the keys that more than so many sessions hold."""

    def take(self, keys: Iterable[int], run_ids: Collection[str] = ()) -> list[tuple[Entry, T]]:
        """Give the sessions that hold any of the keys or have one of the ids, but for those that were taken before."""


class Index(Protocol):
    """An index derives what it holds from its sources, lists each session once, and answers in masked text.

    One instance serves many threads. Sessions come the latest first, and hits the best first.
    """

    @property
    def sealer(self) -> Sealer:
        """This masks all that the index holds."""

    def copies(self) -> list[Copy]:
        """Ask the sources what they hold, without reading any session whole."""

    def pinned(self, copies: Sequence[Copy]) -> Index:
        """Return an index of just these copies, which does not ask the sources again."""

    def including(self, source: SessionSource) -> Index:
        """Return an index that has one more source."""

    def entries(self, filter: Filter) -> list[Entry]: ...

    def working_dirs(self, filter: Filter) -> dict[Copy, str]:
        """Give the copies that `entries` would, with nothing but their masked working directories, which is quicker."""

    def listing(
        self, filter: Filter, *, limit: int | None = None, offset: int = 0, priced: bool = False, summed: bool = False
    ) -> Listing: ...

    def position(self, id: str, filter: Filter) -> int | None:
        """Count the rows that are listed before the session of this masked id, or give None if it is not listed."""

    def named(self, text: str, filter: Filter, *, limit: int) -> Listing:
        """List the sessions that `text` names by the start of their id, or by their branch."""

    def choices(self, filter: Filter) -> Choices:
        """Name the agents and projects of all sessions, and the branches of those in the filter's project."""

    def search(
        self, query: str, filter: Filter, *, limit: int, deep: bool = False, any_word: bool = False
    ) -> list[Hit]: ...

    def extracts(self, extractor: Extractor[T], filter: Filter) -> list[tuple[Entry, T]]:
        """Give what `extractor` draws from each session. It is run once for each version of a session."""

    def lookup(self, extractor: Extractor[T]) -> Lookup[T]:
        """Run a `keyed_extractor` as `extracts` would, but load its results only as they are asked for."""

    def borrow(self, copy: Copy) -> AbstractContextManager[Log]:
        """Open a session for the length of a block. Of a log that is being followed, only the new bytes are read."""


@runtime_checkable
class WithTeam(Protocol):
    """An index that is joined to a team server must be told which of the team's sessions a question needs."""

    def within(self, folder: Path) -> Index:
        """Return an index that lists, searches and names only the team's sessions of the repository around `folder`."""

    def with_editors(self, repository: Repository, paths: Iterable[str], times: Sequence[float]) -> Index:
        """Return an index that also has the team's sessions that edited any of these paths of a repository.

        It also has those that changed files without naming them, shortly before commits made at these times.
        """

    def with_named(self, id: str, user: str = "") -> Index:
        """Return an index that also has the team's sessions whose ids start so, or only those of one `user`."""

    def all_extracts(self, extractor: Extractor[T], filter: Filter) -> list[tuple[Row, T]]:
        """Give what `extractor` draws from each session that `listing` has, the team's included."""


def copies_for(index: Index, id: str, user: str = "") -> list[Copy]:
    """Return copies among which are all those whose ids start so."""
    return (index.with_named(id, user) if isinstance(index, WithTeam) else index).copies()
