"""Questions over all of a machine's sessions."""

import sys
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from msgspec import Struct, msgpack
from msgspec.structs import replace

from backstory._errors import NotFound
from backstory._index import fulltext, query
from backstory._index.cache import Cache
from backstory._index.extractors import Extractor
from backstory._index.filters import EVERYTHING, Filter, folder_marks, project_of
from backstory._index.models import Exposed, Hit, Listing, Row
from backstory._index.summaries import SUMMARIES, Summary, costs, sum_up
from backstory._index.sync import IndexSync, Progress, key_of
from backstory._readers.agent import Machine, Ref
from backstory._readers.registry import agent_for
from backstory._render import Sealer
from backstory._sealed import Sealed
from backstory._sources.discovery import by_prefix, find_sessions

T = TypeVar("T")

DEFAULT_HITS = 50
_NAMED_CANDIDATES = 8


class Entry(Struct):
    found: Ref
    row: Row
    summary: Summary


class Library:
    """Each question looks for sessions afresh, so no answer is stale. One instance serves many threads."""

    def __init__(
        self,
        machine: Machine,
        sealer: Sealer,
        cache_folder: Path | None,
        *,
        folders: Sequence[Path] = (),
        warn: Callable[[str], None] = lambda _: None,
        progress: Progress = lambda results, _: results,
    ) -> None:
        self.machine, self.sealer, self.folders = machine, sealer, folders
        self.cache = Cache(cache_folder, sealer, warn)
        self._warn, self._progress = warn, progress

    def discover(self) -> list[Ref]:
        return find_sessions(self.machine, self.folders, self._warn)

    def find(self, prefix: str) -> Ref:
        """The one session whose id starts so."""
        matches = by_prefix(self.discover(), prefix)
        if len(matches) > 1:
            titles = {entry.found: entry.row.session.title for entry in self.entries()}
            named = [f"\n  {found.run_id}  {titles.get(found, '')[:60]}" for found in matches[:_NAMED_CANDIDATES]]
            rest = f"\n  and {len(matches) - len(named)} more" if len(matches) > len(named) else ""
            raise NotFound(f"{len(matches)} sessions' ids start with {prefix}; give more of one:{''.join(named)}{rest}")
        return matches[0]

    def latest_in(self, folder: Path) -> Ref:
        """The latest session that ran in `folder`, or else anywhere in its project."""
        entries, here = self.entries(Filter(folder=project_of(folder, self.machine.home))), folder_marks("in", folder)
        if not entries:
            raise NotFound(f"no session has run in {folder}; try `backstory list`, or give a log's path")
        return next((entry for entry in entries if any(map(entry.summary.has, here))), entries[0]).found

    def entries(self, chosen: Filter = EVERYTHING) -> list[Entry]:
        """The latest first."""
        return self.ask(chosen, [], lambda entries, _: entries)

    def extracts(self, stage: Extractor[T], chosen: Filter = EVERYTHING) -> list[tuple[Entry, T]]:
        def answer(entries: list[Entry], shelf: IndexSync) -> list[tuple[Entry, T]]:
            values = shelf.values(stage)
            return [(entry, values[entry.found]) for entry in entries]

        return self.ask(chosen, [stage], answer)

    def listing(self, chosen: Filter = EVERYTHING, *, priced: bool = False, summed: bool = False) -> Sealed[Listing]:
        priced_entries = self.extracts(costs(), chosen) if priced else []
        entries = [entry for entry, _ in priced_entries] if priced else self.entries(chosen)
        for entry, cost in priced_entries:
            entry.row.session = replace(entry.row.session, cost_usd=cost.dollars, cost_is_floor=cost.is_floor)
        prices = [cost for _, cost in priced_entries] if priced else None
        sums = sum_up([entry.summary for entry in entries], prices) if summed else None
        return self.sealer.assume_masked(Listing([entry.row for entry in entries], sums))

    def search(
        self, text: str, chosen: Filter = EVERYTHING, *, limit: int = DEFAULT_HITS, deep: bool = False
    ) -> Sealed[list[Hit]]:
        """One hit for each matching prompt, the best first. Those that only `deep` finds follow, the latest first."""
        terms = query.parse(self.sealer.abbreviate(text))

        def answer(entries: list[Entry], shelf: IndexSync) -> list[Hit]:
            hits = _indexed_hits(terms, entries, shelf, limit, whole_words=deep)
            if deep and terms and len(hits) < limit:
                hits = {
                    **hits,
                    **{key: hit for key, hit in _deep_hits(terms, entries, shelf).items() if key not in hits},
                }
            return list(hits.values())[:limit]

        return self.sealer.assume_masked(self.ask(chosen, [fulltext.PASSAGES], answer))

    def audit(self, chosen: Filter = EVERYTHING) -> Sealed[list[Exposed]]:
        from backstory._index.audit import EXPOSURES

        return self.sealer.seal([Exposed(entry.row, seen) for entry, seen in self.extracts(EXPOSURES, chosen) if seen])

    def ask(self, chosen: Filter, stages: list[Extractor[Any]], answer: Callable[[list[Entry], IndexSync], T]) -> T:
        """Bring the summaries and `stages` up to date, and call `answer`; again, if the cache proves faulty."""
        everything, admits = self.discover(), chosen.compile()
        sessions = [found for found in everything if not chosen.sources or found.source in chosen.sources]

        def work(connection: Any) -> T:
            shelf = IndexSync(connection, self.sealer, self._progress)
            shelf.keep_only(everything)
            shelf.refresh(sessions, [SUMMARIES, *stages])
            entries = [
                entry
                for found, summary in shelf.values(SUMMARIES).items()
                if found not in shelf.unreadable and (summary.session.prompts_total or summary.session.has_inner_trace)
                if admits((entry := _entry(found, summary)).row, summary)
            ]
            entries.sort(key=lambda entry: (entry.row.active_at, entry.found.run_id), reverse=True)
            answered = answer(entries, shelf)
            for why in shelf.unreadable.values():
                self._warn(why)
            return answered

        return self.cache.use(work)


def _entry(found: Ref, summary: Summary) -> Entry:
    active_at = summary.session.ended_at or datetime.fromtimestamp(found.modified, UTC)
    return Entry(found, Row(summary.session, agent_for(found.source).name, active_at), summary)


def _indexed_hits(
    terms: list[query.Term], entries: list[Entry], shelf: IndexSync, limit: int, whole_words: bool
) -> dict[tuple[Ref, int], Hit]:
    by_key, connection = {key_of(entry.found): entry for entry in entries}, shelf.connection
    hits = {}
    with connection:
        connection.execute("BEGIN")  # rows must not be replaced between their ranking and their snippets
        for expression in query.expressions(terms)[: 1 if whole_words else None]:
            matches = (match for match in fulltext.ranked(connection, expression) if match[0] in by_key)
            for key, row, ordinal in list(islice(matches, min(limit, sys.maxsize))):
                entry = by_key[key]
                hits[entry.found, ordinal] = Hit(entry.row, ordinal, fulltext.snippet(connection, expression, row))
            if hits:
                break
    return hits


def _deep_hits(terms: list[query.Term], entries: list[Entry], shelf: IndexSync) -> dict[tuple[Ref, int], Hit]:
    from backstory._index.deep import deep_search

    stage, rows = deep_search(terms), {entry.found: entry.row for entry in entries}
    return {
        (found, ordinal): Hit(rows[found], ordinal, snippet)
        for (found, _), (data,) in shelf.extract([(found, [stage]) for found in rows])
        for ordinal, snippet in msgpack.decode(data, type=stage.shape)
    }
