"""Sum sessions' items, each of them once and on its own day."""

import math
from collections.abc import Callable, Iterable, Iterator
from datetime import date, datetime, tzinfo
from functools import cache, partial

from msgspec import Struct

from backstory._index.filters import Filter
from backstory._index.index import Index, WithTeam
from backstory._index.models import Row
from backstory._index.usage.extract import COUNTS, Item, SessionUsage, sum_of, usage_extractor
from backstory._index.usage.models import PERIODS, Grouping, Period, Summed, UsageRow, UsageTable, key_of

DayOf = Callable[[float | None], date | None]


class Part(Struct):
    """A part is some of one session's items."""

    row: Row
    items: list[Item]


class Spending(Struct, frozen=True):
    """Spending is the work of some sessions. No item is in it twice, and none of its items spans two days."""

    parts: list[Part]
    day_of: DayOf

    @classmethod
    def of(cls, index: Index, filter: Filter, zone: tzinfo | None) -> "Spending":
        """Gather the work of the sessions that pass the filter, as far as it lies between the filter's times."""
        day_of = cache(partial(_day_of, zone))
        since = filter.since.timestamp() if filter.since else -math.inf
        until = filter.until.timestamp() if filter.until else math.inf

        def is_wanted(at: float | None) -> bool:
            if at is None:
                return not (filter.since or filter.until)
            return since <= at < until

        def is_cut(hour: Item) -> bool:
            if hour.first is None or hour.last is None:
                return False
            has_limit_within = hour.first < since <= hour.last or hour.first < until <= hour.last
            return has_limit_within or day_of(hour.first) != day_of(hour.last)

        if isinstance(index, WithTeam):
            sessions = index.all_extracts(usage_extractor(), filter)
        else:
            sessions = [(entry.row, usage) for entry, usage in index.extracts(usage_extractor(), filter)]
        parts = _own_parts(sessions, needs_detail=lambda usage: any(map(is_cut, usage.hours)))
        wanted = (Part(part.row, [item for item in part.items if is_wanted(item.first)]) for part in parts)
        return cls([part for part in wanted if part.items], day_of)

    def split(self, by: Grouping) -> dict[str, "Spending"]:
        groups: dict[str, list[Part]] = {}
        for part in self.parts:
            for key, items in self._split_part(part, by).items():
                groups.setdefault(key, []).append(Part(part.row, items))
        return {key: Spending(parts, self.day_of) for key, parts in groups.items()}

    def having(self, by: Grouping, key: str) -> "Spending":
        return self.split(by).get(key) or Spending([], self.day_of)

    def span(self) -> tuple[date, date] | None:
        """Return the first and the last day of the work, if any of it is dated."""
        days = {day for part in self.parts for item in part.items if (day := self.day_of(item.first))}
        return (min(days), max(days)) if days else None

    def rows(self, by: Grouping) -> list[UsageRow]:
        rows = [row_of(key, group.parts) for key, group in self.split(by).items()]
        if by in PERIODS:
            return sorted(rows, key=lambda row: (not row.key, row.key))
        return sorted(rows, key=lambda row: (-row.cost_usd, -row.tokens, row.key))

    def summed(self) -> Summed:
        items = [item for part in self.parts for item in part.items]
        return Summed(
            total=row_of("", self.parts),
            roughly_dated_tokens=sum_of(items, "roughly_dated_tokens"),
            unpriced_models=sorted({item.model for item in items if item.cost_is_floor}),
            agents={part.row.session.source: part.row.agent for part in self.parts},
        )

    def table(self, by: Grouping) -> UsageTable:
        return UsageTable(by=by, rows=self.rows(by), summed=self.summed())

    def _split_part(self, part: Part, by: Grouping) -> dict[str, list[Item]]:
        row, session = part.row, part.row.session
        whole = {
            "project": row.project,
            "agent": session.source,
            "branch": session.git_branch,
            "user": session.user_email,
        }
        if by in whole:
            return {whole[by]: part.items}
        groups: dict[str, list[Item]] = {}
        for item in part.items:
            key = self._period_of(item, by) if by in PERIODS else item.model
            groups.setdefault(key, []).append(item)
        return groups

    def _period_of(self, item: Item, period: Period) -> str:
        day = self.day_of(item.first)
        return key_of(period, day) if day else ""


def _own_parts(
    sessions: Iterable[tuple[Row, SessionUsage]], needs_detail: Callable[[SessionUsage], bool]
) -> Iterator[Part]:
    """Give each session's items, without those that it copied. They are summed by the hour where that will do."""
    seen: set[int] = set()
    for row, usage in sorted(sessions, key=_originals_first):
        ids = usage.ids()
        if seen.isdisjoint(ids) and not needs_detail(usage):
            yield Part(row, usage.hours)
        else:
            yield Part(row, [item for id, item in zip(ids, usage.items(), strict=True) if id not in seen])
        seen.update(ids)


def _originals_first(session: tuple[Row, SessionUsage]) -> tuple[list[float], datetime, str]:
    """Sort originals before their forks. No fork names its original, so that is the one to stop or go on first."""
    row, usage = session
    return usage.prompt_times, row.active_at, row.session.user_email


def row_of(key: str, parts: list[Part]) -> UsageRow:
    items = [item for part in parts for item in part.items]
    return UsageRow(
        key=key,
        sessions=len(parts),
        cost_usd=round(math.fsum(item.cost_usd for item in items), 12),
        cost_is_floor=any(item.cost_is_floor for item in items),
        **{count: sum_of(items, count) for count in COUNTS},
    )


def _day_of(zone: tzinfo | None, at: float | None) -> date | None:
    try:
        return None if at is None else datetime.fromtimestamp(at, zone).date()
    except (OverflowError, OSError, ValueError):  # a date that the platform's clock cannot express
        return None
