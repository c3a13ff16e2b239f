"""The index of the team's sessions. It is kept up to date by each push, so a question only reads."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from datetime import datetime
from typing import TypeVar

from msgspec import msgpack
from sqlalchemy import Connection, select

from backstory._errors import BackstoryError
from backstory._index.cache import Cache
from backstory._index.extractors import Extractor, Job, run_jobs
from backstory._index.filters import Filter
from backstory._index.index import Entry, Lookup
from backstory._index.local import LocalIndex
from backstory._index.models import Choices, Hit, Listing
from backstory._index.query import Term, parse
from backstory._index.ranking import best_passages
from backstory._index.summaries import SUMMARIES, costs, sum_up
from backstory._packs.protocol import Query
from backstory._readers.agent import Warn
from backstory._readers.driver import Log
from backstory._readers.registry import agent_for
from backstory._render import Sealer
from backstory._sources.source import Copy, SessionSource
from backstory._team.database import upsert
from backstory._team.store import search, selection, words
from backstory._team.store.prepared import extract_version
from backstory._team.store.selection import Condition, Stored
from backstory._team.store.source import Store, lock_store
from backstory._team.store.tables import extracts, from_blob, passages, sessions
from backstory._team.tables import members

T = TypeVar("T")

_MOST_HITS = 10_000  # whose ids fit one statement
_MOST_SEARCHED_DEEPLY = 200  # sessions, each of which is read whole
_LATEST_WITH_BRANCHES = 1000  # sessions whose branches are offered


class TeamIndex:
    def __init__(self, store: Store, warn: Warn) -> None:
        self._store, self._database, self._warn = store, store.database, warn

    @property
    def sealer(self) -> Sealer:
        return self._store.sealer

    def copies(self) -> list[Copy]:
        return [Copy(self._store, ref) for ref in self._store.refs(self._warn)]

    def pinned(self, copies: Sequence[Copy]) -> LocalIndex:
        return self._in_memory().pinned(copies)

    def including(self, source: SessionSource) -> LocalIndex:
        return self._in_memory().including(source)

    def lookup(self, extractor: Extractor[T]) -> Lookup[T]:
        return self._in_memory().lookup(extractor)

    def borrow(self, copy: Copy) -> AbstractContextManager[Log]:
        return nullcontext(copy.open())

    def entries(self, filter: Filter) -> list[Entry]:
        with self._database.read() as connection:
            return list(map(self._entry, selection.listed(connection, selection.of_filter(connection, filter))))

    def working_dirs(self, filter: Filter) -> dict[Copy, str]:
        return {entry.copy: entry.row.session.working_dir for entry in self.entries(filter)}

    def listing(
        self, filter: Filter, *, limit: int | None = None, offset: int = 0, priced: bool = False, summed: bool = False
    ) -> Listing:
        """List sessions, which are always priced."""
        with self._database.read() as connection:
            listing = _listing(connection, selection.of_filter(connection, filter), limit, offset)
        if summed:
            summaries = {entry.copy.key: summary for entry, summary in self.extracts(SUMMARIES, filter)}
            prices = {entry.copy.key: cost for entry, cost in self.extracts(costs(), filter)}
            keys = [key for key in summaries if key in prices]
            listing.sums = sum_up([summaries[key] for key in keys], [prices[key] for key in keys])
        return listing

    def position(self, id: str, filter: Filter) -> int | None:
        with self._database.read() as connection:
            conditions = selection.of_filter(connection, filter)
            own = selection.listed(connection, [*conditions, *selection.at_address(id)], limit=1)
            return selection.count(connection, [*conditions, selection.is_before(own[0])]) if own else None

    def named(self, text: str, filter: Filter, *, limit: int) -> Listing:
        with self._database.read() as connection:
            return _listing(connection, [*selection.of_filter(connection, filter), selection.is_named(text)], limit)

    def choices(self, filter: Filter) -> Choices:
        with self._database.read() as connection:
            in_project = selection.of_filter(connection, Filter(project=filter.project, repository=filter.repository))
            branches = selection.latest_branches(connection, in_project, _LATEST_WITH_BRANCHES)
            if filter.branch and filter.branch not in branches:
                own = selection.of_filter(connection, Filter(branch=filter.branch))
                branches += selection.latest_branches(connection, [*in_project, *own], 1)
            has_pushed = select(sessions.c.id).where(sessions.c.member_id == members.c.id).limit(1).scalar_subquery()
            return Choices(
                agents={agent: agent_for(agent).name for agent in selection.distinct(connection, sessions.c.agent)},
                projects=[project for project in selection.distinct(connection, sessions.c.project) if project],
                branches=branches,
                users=sorted(connection.scalars(select(members.c.email).where(has_pushed.is_not(None)))),
            )

    def search(
        self, query: str, filter: Filter, *, limit: int, deep: bool = False, any_word: bool = False
    ) -> list[Hit]:
        with self._database.read() as connection:
            conditions = selection.of_filter(connection, filter)
            hits = [hit for _, hit in self._hits(connection, query, conditions, limit, any_word)]
            if not deep:
                return hits
            passing = selection.listed(connection, conditions, _MOST_SEARCHED_DEEPLY + 1)
        if len(passing) > _MOST_SEARCHED_DEEPLY:
            most = f"at most {_MOST_SEARCHED_DEEPLY} sessions at a time"
            raise BackstoryError(f"tool output is searched in {most}; choose a person, a repository or a time")
        return self._in_memory().with_deep_hits(hits, query, list(map(self._entry, passing)), limit)

    def extracts(self, extractor: Extractor[T], filter: Filter) -> list[tuple[Entry, T]]:
        """Give what `extractor` draws from each session. It is run when first asked for, and kept until a push."""
        with self._database.read() as connection:
            conditions = selection.of_filter(connection, filter)
            passing = selection.listed(connection, conditions)
            kept = select(extracts.c.session_id, extracts.c.version, extracts.c.data).join_from(extracts, sessions)
            rows = connection.execute(kept.where(extracts.c.extractor == extractor.name, *conditions))
            known = {(id, version): data for id, version, data in rows}
        decode, found = msgpack.Decoder(extractor.shape).decode, []
        for stored in passing:
            data = known.get((stored.id, self._version(stored))) or self._extract(extractor, stored)
            if data:
                found.append((self._entry(stored), decode(data)))
        return found

    def page(self, query: Query) -> tuple[list[Stored], int, str]:
        """Return the page that a client asks for, how many sessions there are, and where the next page starts."""
        with self._database.read() as connection:
            conditions = selection.of_query(connection, query)
            on_page = [*conditions, selection.is_after(query.after)] if query.after else conditions
            found, total = (
                selection.listed(connection, on_page, query.limit + 1),
                selection.count(connection, conditions),
            )
        return found[: query.limit], total, found[-2].bookmark if len(found) > query.limit else ""

    def found(self, text: str, query: Query, *, any_word: bool) -> list[tuple[Stored, Hit]]:
        """Search the sessions that a client asks for."""
        with self._database.read() as connection:
            return list(self._hits(connection, text, selection.of_query(connection, query), query.limit, any_word))

    def _hits(
        self, connection: Connection, text: str, conditions: list[Condition], limit: int, any_word: bool
    ) -> Iterator[tuple[Stored, Hit]]:
        among_latest = 0

        def find(terms: Sequence[Term], most: int) -> list[int]:
            nonlocal among_latest
            sought = words.folded(terms)
            ids, cut_at = search.best_matches(connection, sought, conditions, most) if sought else ([], 0)
            among_latest = among_latest or cut_at
            return ids

        limit = min(limit, _MOST_HITS)
        match_expressions = best_passages(parse(self.sealer.abbreviate_query(text)), find, limit, any_word=any_word)
        if not (ids := list(match_expressions)):
            return
        by_id = {row.id: row for row in connection.execute(select(passages).where(passages.c.id.in_(ids)))}
        rows = [by_id[id] for id in ids]
        contents = [from_blob(row.data, tuple[list[str], str]) for row in rows]
        snippets = words.snippets(list(match_expressions.values()), [texts for texts, _ in contents])
        owners = selection.listed(connection, [sessions.c.id.in_({row.session_id for row in rows})])
        listed = {stored.id: (stored, stored.row()) for stored in owners}
        for position, (row, (_, at)) in enumerate(zip(rows, contents, strict=True)):
            if position in snippets:  # a very long word may differ from the one sought after the part that is indexed
                stored, session_row = listed[row.session_id]
                time = datetime.fromisoformat(at) if at else None
                yield stored, Hit(session_row, row.ordinal, time, snippets[position], among_latest)

    def _extract(self, extractor: Extractor[T], stored: Stored) -> bytes | None:
        ((_, result),) = run_jobs([Job(Copy(self._store, stored.ref), [extractor])], self.sealer, self._warn)
        if isinstance(result, str):
            self._warn(result)
            return None
        values = {"version": self._version(stored), "data": result[0]}
        with self._database.write() as connection:
            lock_store(connection)
            if selection.listed(connection, [sessions.c.id == stored.id, sessions.c.version == stored.version]):
                insert = upsert(connection, extracts).values(session_id=stored.id, extractor=extractor.name, **values)
                connection.execute(insert.on_conflict_do_update(index_elements=extracts.primary_key, set_=values))
        return result[0]

    def _version(self, stored: Stored) -> str:
        return extract_version(stored.version, self._store.derived_by)

    def _entry(self, stored: Stored) -> Entry:
        return Entry(Copy(self._store, stored.ref), stored.row(), stored.overview().warnings)

    def _in_memory(self) -> LocalIndex:
        """Return an index that reads the store's sessions for each question, which suits a few of them."""
        return LocalIndex([self._store], self.sealer, Cache(None, self.sealer, self._warn), self._warn)


def _listing(connection: Connection, conditions: list[Condition], limit: int | None, offset: int = 0) -> Listing:
    rows = [stored.row() for stored in selection.listed(connection, conditions, limit, offset)]
    return Listing(rows, selection.count(connection, conditions))
