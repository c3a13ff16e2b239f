"""Implement the index of this machine, which is kept in the disposable cache."""

import json
import sqlite3
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, Generic, TypeVar

from msgspec import Struct, field, msgpack
from msgspec.structs import replace

from backstory._index import cache, fulltext, holders
from backstory._index.conditions import Condition, condition_of
from backstory._index.extractors import Extracted, Extractor, Job, digest, run_jobs
from backstory._index.filters import EVERYTHING, Filter, has_agent
from backstory._index.index import Entry, Lookup
from backstory._index.models import Choices, Hit, Listing, Row
from backstory._index.open_logs import OpenLogs
from backstory._index.projects import Projects
from backstory._index.query import Term, expression, parse
from backstory._index.shell_files import SHELL_FILES
from backstory._index.summaries import SUMMARIES, Summary, costs, sum_up
from backstory._index.sync import IndexSync, cache_key
from backstory._readers.agent import Warn
from backstory._readers.driver import Log
from backstory._readers.registry import agent_for
from backstory._render import Sealer
from backstory._sources.source import Copy, SessionSource

T = TypeVar("T")
R = TypeVar("R")

# It passes on the results of that many jobs as they come, and may draw a progress bar meanwhile.
Progress = Callable[[Iterable[tuple[Job, Extracted]], int], Iterable[tuple[Job, Extracted]]]


class LocalIndex(Struct, frozen=True):
    """Each question asks the sources afresh and reads what has changed, so no answer is stale."""

    sources: Sequence[SessionSource]
    sealer: Sealer
    cache: cache.Cache
    warn: Warn
    progress: Progress | None = None
    only: Sequence[Copy] | None = None
    open_logs: OpenLogs = field(default_factory=OpenLogs)

    def copies(self) -> list[Copy]:
        if self.only is not None:
            return list(self.only)
        return [Copy(source, ref) for source in self.sources for ref in source.refs(self.warn)]

    def pinned(self, copies: Sequence[Copy]) -> "LocalIndex":
        return replace(self, only=copies)

    def including(self, source: SessionSource) -> "LocalIndex":
        more = None if self.only is None else [*self.only, *(Copy(source, ref) for ref in source.refs(self.warn))]
        return replace(self, sources=[*self.sources, source], only=more)

    def entries(self, filter: Filter) -> list[Entry]:
        return self._ask(filter, [], lambda selection: [selection.entry(key) for key in selection.keys()])  # noqa: SIM118

    def working_dirs(self, filter: Filter) -> dict[Copy, str]:
        return self._ask(filter, [], _Selection.working_dirs)

    def listing(
        self, filter: Filter, *, limit: int | None = None, offset: int = 0, priced: bool = False, summed: bool = False
    ) -> Listing:
        pricing = costs() if priced else None

        def answer(selection: _Selection) -> Listing:
            page = selection.keys(limit, offset)
            counted = selection.keys() if summed else page
            prices = selection.values(pricing, counted) if pricing else {}
            rows = [selection.entry(key).row for key in page]
            if pricing:
                for key, row in zip(page, rows, strict=True):
                    row.session = replace(row.session, cost_usd=prices[key].dollars, cost_is_floor=prices[key].is_floor)
            if not summed:
                return Listing(rows, selection.count())
            sums = sum_up(list(map(selection.summary, counted)), [prices[key] for key in counted] if pricing else None)
            return Listing(rows, len(counted), sums)

        return self._ask(filter, [pricing] if pricing else [], answer)

    def position(self, id: str, filter: Filter) -> int | None:
        return self._ask(filter, [], lambda selection: selection.position(id))

    def named(self, text: str, filter: Filter, *, limit: int) -> Listing:
        def answer(selection: _Selection) -> Listing:
            selection.condition.add_name(text)
            return Listing([selection.entry(key).row for key in selection.keys(limit)], selection.count())

        return self._ask(filter, [], answer)

    def choices(self, filter: Filter) -> Choices:
        def answer(selection: _Selection) -> Choices:
            in_project = selection.condition_for(Filter(project=filter.project, repository=filter.repository))
            return Choices(
                agents={source: agent_for(source).name for source in selection.distinct("agent")},
                projects=selection.projects.choices(selection.distinct("folder")),
                branches=selection.distinct("branch", in_project),
            )

        return self._ask(EVERYTHING, [], answer)

    def search(
        self, query: str, filter: Filter, *, limit: int, deep: bool = False, any_word: bool = False
    ) -> list[Hit]:
        """Give one hit for each matching prompt. Those that only `deep` finds follow the others, the latest first."""
        terms, index = parse(self.sealer.abbreviate_query(query)), self.pinned(self.copies()) if deep else self
        hits = self._ask(filter, [fulltext.PASSAGES], lambda selection: selection.hits(terms, limit, any_word))
        return self.with_deep_hits(hits, query, index.entries(filter), limit) if deep else hits

    def with_deep_hits(self, hits: list[Hit], query: str, entries: list[Entry], limit: int) -> list[Hit]:
        """Fill the room after `hits` with the prompts that a search of these sessions' tool output adds."""

        def prompt_of(hit: Hit) -> tuple[object, ...]:
            return hit.row.session.source, hit.row.session.run_id, hit.row.session.user_email, hit.ordinal

        if len(hits) >= limit or not (terms := parse(self.sealer.abbreviate_query(query))):
            return hits
        known = set(map(prompt_of, hits))
        return [*hits, *(hit for hit in self._deep_hits(terms, entries) if prompt_of(hit) not in known)][:limit]

    def extracts(self, extractor: Extractor[T], filter: Filter) -> list[tuple[Entry, T]]:
        def answer(selection: _Selection) -> list[tuple[Entry, T]]:
            values = selection.values(extractor, keys := selection.keys())
            return [(selection.entry(key), values[key]) for key in keys]

        return self._ask(filter, [extractor], answer)

    def lookup(self, extractor: Extractor[T]) -> Lookup[T]:
        return _Lookup(self, extractor)

    def borrow(self, copy: Copy) -> AbstractContextManager[Log]:
        return self.open_logs.borrow(copy)

    def _ask(self, filter: Filter, extractors: list[Extractor[Any]], answer: Callable[["_Selection"], T]) -> T:
        """Bring the summaries and `extractors` up to date, and call `answer`; again, if the cache proves faulty."""
        extractors = [*extractors, SHELL_FILES] if filter.file else extractors
        everything: dict[int, Copy] = {}
        for copy in self.copies():
            everything.setdefault(cache_key(copy), copy)
        alone, rivals = _group(_wanted(everything, filter))

        def work(connection: sqlite3.Connection) -> T:
            if self.only is None:
                cache.drop_others(connection, everything.keys(), {digest(source.name) for source in self.sources})
            sync = IndexSync(connection, self._run)
            to_read = alone
            if contested := {key: copy for copies in rivals for key, copy in copies.items()}:
                sync.fill([SUMMARIES], contested)
                to_read = alone | _fullest(rivals, _values(connection, SUMMARIES, contested))
            summarised, *extracted = sync.fill([SUMMARIES, *extractors], to_read)
            self._warn_of_losses(connection, to_read)
            # The cache also holds rival copies, other commands' sources, and sessions that could be read only in part.
            hidden = summarised - set(to_read).intersection(*extracted)
            return answer(_Selection(connection, to_read, hidden, filter, self.sealer))

        return self.cache.use(work)

    def _warn_of_losses(self, connection: sqlite3.Connection, copies: dict[int, Copy]) -> None:
        """Name the logs of which much is lost, since such a one may have nothing to show in a list."""
        keys = [key for (key,) in connection.execute("SELECT copy FROM summaries WHERE has_loss") if key in copies]
        for key, summary in _values(connection, SUMMARIES, keys).items():
            copy, ref = copies[key], copies[key].ref
            session = f"{agent_for(ref.source).name}'s session {ref.run_id} in {ref.path or copy.source.name}"
            self.warn(summary.loss.format(session))

    def _run(self, jobs: list[Job]) -> Iterator[tuple[Job, list[bytes]]]:
        """Read sessions, and warn of those that cannot be."""
        results = run_jobs(jobs, self.sealer, self.warn, self.open_logs)
        for job, extracted in self.progress(results, len(jobs)) if self.progress else results:
            if isinstance(extracted, str):
                self.warn(extracted)
            else:
                yield job, extracted

    def _deep_hits(self, terms: list[Term], entries: list[Entry]) -> Iterator[Hit]:
        from backstory._index.deep import deep_search

        scan, rows = deep_search(terms), {entry.copy: entry.row for entry in entries}
        for job, (data,) in self._run([Job(copy, [scan]) for copy in rows]):
            for ordinal, at, snippet in msgpack.decode(data, type=scan.shape):
                yield Hit(rows[job.copy], ordinal, at, snippet)


class _Lookup(Generic[T]):
    """A lookup's questions share one selection but no transaction, so the cache is not locked between them."""

    def __init__(self, index: LocalIndex, extractor: Extractor[T]) -> None:
        self._extractor, self._cache = extractor, cache.HeldCache(index.cache)
        self._taken: set[int] = set()
        self.index = index.pinned(self._select(index, _Selection.copies))

    def earliest(self) -> datetime | None:
        return self._ask(_Selection.earliest)

    def held(self, keys: Iterable[int], *, by_more_than: int = 0) -> set[int]:
        keys = list(keys)
        return self._ask(lambda selection: selection.held(keys, by_more_than))

    def take(self, keys: Iterable[int], run_ids: Collection[str] = ()) -> list[tuple[Entry, T]]:
        keys = list(keys)

        def answer(selection: _Selection) -> list[tuple[Entry, T]]:
            fresh = selection.among(selection.holding(keys, run_ids) - self._taken)
            values = selection.values(self._extractor, fresh)
            found = [(selection.entry(key), values[key]) for key in fresh]
            self._taken.update(fresh)
            return found

        return self._ask(answer) if keys or run_ids else []

    def _ask(self, answer: Callable[["_Selection"], R]) -> R:
        """Answer from the last selection, or from a new one if another command has changed the cache since."""

        def resume(connection: sqlite3.Connection) -> list[R]:
            connection.execute("BEGIN")
            selection = self._selection.using(connection)
            return [answer(selection)] if selection.state() == self._state else []

        answers = self._cache.use(resume)
        return answers[0] if answers else self._select(self.index, answer)

    def _select(self, index: LocalIndex, answer: Callable[["_Selection"], R]) -> R:
        def keep(selection: _Selection) -> R:
            self._selection, self._state = selection, selection.state()
            return answer(selection)

        return replace(index, cache=self._cache)._ask(EVERYTHING, [self._extractor], keep)


def _wanted(copies: dict[int, Copy], filter: Filter) -> dict[int, Copy]:
    """Keep the copies of the filter's agents and user, which is known without reading them."""
    if others := {agent for agent in {copy.ref.source for copy in copies.values()} if not has_agent(filter, agent)}:
        copies = {key: copy for key, copy in copies.items() if copy.ref.source not in others}
    if user := filter.user.strip().lower():
        copies = {key: copy for key, copy in copies.items() if copy.ref.user == user}
    return copies


def _group(copies: dict[int, Copy]) -> tuple[dict[int, Copy], list[dict[int, Copy]]]:
    """Part the copies that have no rival from those that differ from another of the same session."""
    if len({copy.ref.run_id for copy in copies.values()}) == len(copies):
        return copies, []
    by_session: dict[tuple[str, str], list[int]] = {}
    for key, copy in copies.items():
        by_session.setdefault((copy.ref.source, copy.ref.run_id), []).append(key)
    alone, rivals = {}, []
    for keys in by_session.values():
        if len(keys) > 1:
            keys = [key for key in keys if copies[key].source.is_original] or keys
        if len(keys) > 1:
            rivals.append({key: copies[key] for key in keys})
        else:
            alone[keys[0]] = copies[keys[0]]
    return alone, rivals


def _fullest(rivals: list[dict[int, Copy]], summaries: dict[int, Summary]) -> dict[int, Copy]:
    """Choose among rivals by what they hold, which unlike size holds across databases and compressed logs."""
    to_read = {}
    for copies in rivals:
        key = max(copies, key=lambda key: summaries[key].fullness if key in summaries else (-1, -1))
        to_read[key] = copies[key]
    return to_read


def _values(connection: sqlite3.Connection, extractor: Extractor[T], keys: Iterable[int]) -> dict[int, T]:
    decode = msgpack.Decoder(extractor.shape).decode
    return {key: decode(data) for key, data in cache.load_extracts(connection, extractor.name, keys)}


class _Selection:
    """A selection is the sessions that pass one filter, as one read transaction sees them."""

    def __init__(
        self, connection: sqlite3.Connection, copies: dict[int, Copy], hidden: set[int], filter: Filter, sealer: Sealer
    ) -> None:
        self._connection, self._copies, self._hidden, self._filter = connection, copies, hidden, filter
        self._summaries: dict[int, Summary] = {}
        self.projects = Projects(self._branches_by_folder, sealer)

    def state(self) -> object:
        return cache.state(self._connection)

    def using(self, connection: sqlite3.Connection) -> "_Selection":
        """Go on in a later transaction, which is sound only if `state` is still the same."""
        self._connection = connection
        return self

    def condition_for(self, filter: Filter) -> Condition:
        return condition_of(filter, self._hidden, self.projects)

    def keys(self, limit: int | None = None, offset: int = 0) -> list[int]:
        page = (min(sys.maxsize, -1 if limit is None else limit), min(sys.maxsize, offset))
        keys = [key for (key,) in self._select("copy", "ORDER BY active DESC, run_id DESC LIMIT ? OFFSET ?", *page)]
        self._summaries |= self.values(SUMMARIES, [key for key in keys if key not in self._summaries])
        return keys

    def copies(self) -> list[Copy]:
        return list(self._copies.values())

    def working_dirs(self) -> dict[Copy, str]:
        return {self._copies[key]: folder for key, folder in self._select("copy, folder")}

    def among(self, keys: Iterable[int]) -> list[int]:
        """Keep those of some keys that are selected, and load their summaries."""
        rows = self._select("copy", "AND copy IN (SELECT value FROM json_each(?))", json.dumps(list(keys)))
        kept = [key for (key,) in rows]
        self._summaries |= self.values(SUMMARIES, kept)
        return kept

    def holding(self, sought: Iterable[int], run_ids: Collection[str]) -> set[int]:
        """Return the keys of the copies that hold any of an extractor's keys, or have one of these ids as logged."""
        named = {key for key, copy in self._copies.items() if copy.ref.run_id in run_ids} if run_ids else set()
        return named | holders.copies_holding(self._connection, sought)

    def held(self, sought: Iterable[int], by_more_than: int) -> set[int]:
        return holders.held(self._connection, sought, self.condition, by_more_than)

    def earliest(self) -> datetime | None:
        (started,) = self._select("min(started)").fetchone()
        return None if started is None else datetime.fromtimestamp(started, UTC)

    def count(self) -> int:
        return int(self._select("count(*)").fetchone()[0])

    def position(self, id: str) -> int | None:
        own = self._select("active, run_id", "AND run_id = ?", id).fetchone()
        return int(self._select("count(*)", "AND (active, run_id) > (?, ?)", *own).fetchone()[0]) if own else None

    def distinct(self, column: str, condition: Condition | None = None) -> list[str]:
        """Give a column's values, those of the latest sessions first."""
        rows = self._select(column, f"GROUP BY {column} ORDER BY max(active) DESC", condition=condition)
        return [value for (value,) in rows if value]

    def values(self, extractor: Extractor[T], keys: list[int]) -> dict[int, T]:
        values = _values(self._connection, extractor, keys)
        if len(values) < len(keys) or not all(key in self._copies for key in keys):
            raise cache.Damaged("its tables disagree")
        return values

    def summary(self, key: int) -> Summary:
        if key not in self._summaries:
            self._summaries |= self.values(SUMMARIES, [key])
        return self._summaries[key]

    def entry(self, key: int) -> Entry:
        summary, copy = self.summary(key), self._copies[key]
        session = summary.session
        project = self.projects.name_of(session.working_dir)
        active = datetime.fromtimestamp(summary.active, UTC)
        row = Row(session, agent_for(session.source).name, project, active, copy.ref.is_archived, summary.provenance)
        return Entry(copy, row, summary.warnings)

    def hits(self, terms: list[Term], limit: int, any_word: bool) -> list[Hit]:
        from backstory._index.ranking import best_passages

        def find(sought: Sequence[Term], most: int) -> list[fulltext.Match]:
            return fulltext.best_matches(self._connection, expression(sought), self.condition, most)

        return [
            Hit(
                self.entry(match.copy).row,
                match.ordinal,
                *fulltext.time_and_snippet(self._connection, match, match_expression),
            )
            for match, match_expression in best_passages(terms, find, limit, any_word=any_word).items()
        ]

    @cached_property
    def condition(self) -> Condition:
        return self.condition_for(self._filter)

    def _select(self, what: str, rest: str = "", *values: object, condition: Condition | None = None) -> sqlite3.Cursor:
        condition = condition or self.condition
        query = f"SELECT {what} FROM summaries WHERE {condition.sql} {rest}"
        return self._connection.execute(query, [*condition.values, *values])

    def _branches_by_folder(self) -> dict[str, set[str] | None]:
        foreign = {key for key, copy in self._copies.items() if not copy.source.is_original}
        branches: dict[str, set[str]] = {}
        for folder, branch in self._select("DISTINCT folder, branch", condition=Condition(self._hidden | foreign)):
            branches.setdefault(folder, set()).add(branch)
        folders = self._select("DISTINCT folder", condition=Condition(self._hidden)) if foreign else ()
        return {folder: None for (folder,) in folders} | branches
