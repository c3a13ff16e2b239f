"""Join this machine's index to a team server."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import chain, zip_longest
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from backstory._client.source import TeamSource
from backstory._errors import BackstoryError
from backstory._index.extractors import Extractor
from backstory._index.filters import EVERYTHING, Filter
from backstory._index.index import Entry, Index, Lookup
from backstory._index.local import LocalIndex
from backstory._index.models import Hit, Listing, Row, without_brackets
from backstory._index.projects import work_tree_of
from backstory._packs import format
from backstory._packs.protocol import MOST_LISTED, Held, Query
from backstory._readers.registry import agent_for
from backstory._review.git.repository import Repository
from backstory._sources.source import SessionKey
from backstory._terms import ANY_FILE

T = TypeVar("T")

_MOST_CANDIDATES = 1000  # sessions that are fetched for one answer
_MOST_NAMED = 20  # sessions whose ids start alike
_BEFORE_A_COMMIT, _CLOCKS_APART = timedelta(days=1), timedelta(hours=1)
_LATEST_TIME = 2**35  # seconds; git allows dates that no calendar holds


class JoinedIndex(LocalIndex, frozen=True, kw_only=True):
    """The server answers `listing` and `search`. Other questions see only those of its sessions that were brought in.

    Each question asks the server afresh, so a session that was removed there is not shown from the cache. A pinned
    index lists and searches only its own copies, unless it is then set `within` a repository.
    """

    team: TeamSource
    folder: Path | None = None  # if set, the server is asked only about the repository around it

    @property
    def _is_local_only(self) -> bool:
        return self.only is not None and self.folder is None

    def within(self, folder: Path) -> Index:
        return replace(self, folder=folder)

    def with_editors(self, repository: format.Repository, paths: Iterable[str], times: Sequence[float]) -> Index:
        paths = sorted(set(paths) - {""})
        found = {_key(held): held for held in self._unnamed_editors(repository, times)}
        is_cut = False
        for start in range(0, len(paths), MOST_LISTED):
            query = Query(repository=repository, edited=paths[start : start + MOST_LISTED])
            held, total = self.team.held(query, _MOST_CANDIDATES)
            found |= {_key(each): each for each in held}
            is_cut |= total > len(held)
        latest = sorted(found.values(), key=lambda held: held.active_at, reverse=True)
        if is_cut or len(latest) > _MOST_CANDIDATES:
            self.warn(f"of the team's sessions that edited these files, only the latest {_MOST_CANDIDATES:,} are read")
        return self._with(latest[:_MOST_CANDIDATES])

    def with_named(self, id: str, user: str = "") -> Index:
        held = self.team.held(replace(self._query(EVERYTHING), id=id, user=user), _MOST_NAMED)[0] if id else []
        return self.pinned(list(map(self.team.copy_of, held))) if user else self._with(held)

    def extracts(self, extractor: Extractor[T], filter: Filter) -> list[tuple[Entry, T]]:
        extracts = super().extracts(extractor, filter)
        self._check_fetched()
        return extracts

    def all_extracts(self, extractor: Extractor[T], filter: Filter) -> list[tuple[Row, T]]:
        """Fetch the team's sessions that the cache lacks. This machine's count as the user's, pushed or not."""
        me, own_pushed = self.team.connection.version.user_email, self._own_pushed(filter)
        found = [
            (replace(entry.row, session=replace(entry.row.session, user_email=me)), value)
            for entry, value in self.extracts(extractor, filter)
        ]
        by_user: dict[str, dict[SessionKey, Held]] = {}
        for held in self.team.held(self._query(filter))[0]:
            if _key(held) not in own_pushed:
                by_user.setdefault(held.session.user_email, {})[_key(held)] = held
        # An index takes sessions with one id for copies of one, so each member's are read by themselves.
        for theirs in by_user.values():
            index = self.pinned(list(map(self.team.copy_of, theirs.values())))
            for entry, value in index.extracts(extractor, EVERYTHING):
                # The server knows a repository as "acme/shop", and this machine as "shop".
                project = self.sealer.mask(theirs[entry.copy.key].project).rpartition("/")[2]
                found.append((replace(entry.row, project=project), value))
        return found

    def lookup(self, extractor: Extractor[T]) -> Lookup[T]:
        lookup = super().lookup(extractor)
        self._check_fetched()
        return lookup

    def listing(
        self, filter: Filter, *, limit: int | None = None, offset: int = 0, priced: bool = False, summed: bool = False
    ) -> Listing:
        """List this machine's sessions and the team's. The team's forks would count twice, so they rule out sums."""
        if self._is_local_only:
            return super().listing(filter, limit=limit, offset=offset, priced=priced, summed=summed)
        query, own_pushed = self._query(filter), self._own_pushed(filter)
        end = None if limit is None else offset + limit
        held, total = self.team.held(query, None if end is None else end + len(own_pushed))
        local = super().listing(filter, limit=end, priced=priced, summed=summed)
        theirs = [self._row(each, priced) for each in held if _key(each) not in own_pushed]
        rows = sorted([*local.rows, *self.sealer.seal(theirs).value], key=lambda row: row.active_at, reverse=True)
        more = max(total - len(own_pushed), len(theirs))
        return Listing(rows[offset:end], local.total + more, None if more else local.sums)

    def search(
        self, query: str, filter: Filter, *, limit: int, deep: bool = False, any_word: bool = False
    ) -> list[Hit]:
        """Take the two lists of hits in turn, since their scores cannot be compared."""
        local = super().search(query, filter, limit=limit, deep=deep, any_word=any_word)
        if self._is_local_only:
            return local
        own = self._own_keys(filter)
        asked = replace(self._query(filter), limit=min(max(limit * (2 if own else 1), 1), MOST_LISTED))
        found = list(self.team.found(query, asked, any_word))
        if ranked := found[0].among_latest if found else 0:
            self.warn(f"only the team's {ranked:,} latest matches are ranked; add a word or a filter for older ones")
        found = [each for each in found if _key(each.held) not in own]
        hits = [Hit(self._row(each.held, False), each.ordinal, each.at, self._snippet(each.snippet)) for each in found]
        if deep:
            self.warn("--deep reads the tool output of this machine's sessions, and not of the team's")
        both = zip_longest(local, self.sealer.seal(hits).value)
        return [replace(hit, among_latest=ranked) for hit in chain.from_iterable(both) if hit][:limit]

    def _unnamed_editors(self, repository: format.Repository, times: Sequence[float]) -> list[Held]:
        """Return the sessions that ran something like `sed -i … *.go` in the day before a commit."""
        moments = [datetime.fromtimestamp(time, UTC) for time in times if 0 < time < _LATEST_TIME]
        if not moments:
            return []
        since, until = min(moments) - _BEFORE_A_COMMIT, max(moments) + _CLOCKS_APART
        query = Query(repository=repository, edited=[ANY_FILE], since=since, until=until)

        def is_near(held: Held, moment: datetime) -> bool:
            started = (held.session.started_at or held.active_at).astimezone(UTC)
            return started <= moment + _CLOCKS_APART and moment - _BEFORE_A_COMMIT <= held.active_at

        return [held for held in self.team.held(query)[0] if any(is_near(held, moment) for moment in moments)]

    def _check_fetched(self) -> None:
        """Fail if the server did. Without one of its sessions, a line could be credited to another."""
        for copy in self.only or ():
            if failure := self.team.failures.get(copy.ref):
                raise failure

    def _with(self, held: Iterable[Held]) -> Index:
        """Bring in the team's sessions. An answer names a session by its id, so it reads one copy of each."""
        own, theirs = self.copies(), list(map(self.team.copy_of, held))
        logged = {(copy.ref.source, copy.ref.run_id) for copy in own if copy.source.is_original}
        for (agent, id), members in Counter((copy.ref.source, copy.ref.run_id) for copy in theirs).items():
            if members > 1 and (agent, id) not in logged:
                choice = "`backstory show --team --user EMAIL` opens one member's"
                self.warn(f"{members} members have pushed session {id}, and only the fullest copy is read; {choice}")
        return self.pinned([*own, *theirs])

    def _own_keys(self, filter: Filter) -> set[SessionKey]:
        """Return the keys that this machine's sessions would have if pushed. With a `user`, they are not listed."""
        if filter.user.strip():
            return set()
        me, copies = self.team.connection.version.user_email, self.copies()
        ids = self.sealer.seal([copy.ref.run_id for copy in copies]).value
        return {SessionKey(copy.ref.source, id, me) for copy, id in zip(copies, ids, strict=True)}

    def _own_pushed(self, filter: Filter) -> set[SessionKey]:
        """Return the server's sessions that pass a filter, but are listed from this machine."""
        if not (own := self._own_keys(filter)):
            return own
        pushed, _ = self.team.held(replace(self._query(filter), user=self.team.connection.version.user_email))
        return own.intersection(map(_key, pushed))

    def _query(self, filter: Filter) -> Query:
        """Translate a filter. A folder of this machine means nothing to others, so it stands for its repository."""
        project, folder = os.fspath(filter.project), self.folder or filter.repository
        if not isinstance(filter.project, str) or project.startswith((".", "~")) or Path(project).is_absolute():
            project, folder = "", folder or os.path.expanduser(project)  # noqa: PTH111
        repository = None if folder is None else _repository_at(Path(folder))
        if folder is not None and repository is None:
            project = Path(folder).resolve().name
        return Query(
            repository=repository,
            user=filter.user.strip().lower(),
            agents=[filter.agents] if isinstance(filter.agents, str) and filter.agents else list(filter.agents),
            project=project,
            branch=filter.branch,
            file=self._within_work_tree(os.fspath(filter.file)),
            since=filter.since and filter.since.astimezone(),
            until=filter.until and filter.until.astimezone(),
        )

    def _within_work_tree(self, file: str) -> str:
        path = Path(os.path.abspath(file))  # noqa: PTH100
        tree = work_tree_of(path, Path(self.sealer.home)) if file.startswith(".") or Path(file).is_absolute() else None
        return path.relative_to(tree).as_posix() if tree else file

    def _row(self, held: Held, priced: bool) -> Row:
        session = held.session if priced else replace(held.session, cost_usd=None, cost_is_floor=False)
        return Row(session, agent_for(session.source).name, held.project, held.active_at)

    def _snippet(self, snippet: str) -> str:
        """Drop the brackets around the matches if there is anything to mask, since one could split a secret."""
        plain = without_brackets(snippet)
        return snippet if self.sealer.mask(plain) == plain else plain


def _key(held: Held) -> SessionKey:
    return SessionKey(held.session.source, held.session.run_id, held.session.user_email)


def _repository_at(folder: Path) -> format.Repository | None:
    with suppress(BackstoryError):
        if (name := Repository(folder.absolute()).name) != format.Repository():
            return name
    return None
