"""Work out the usage page: a bar for each period, and what lies behind one of them or behind all."""

from datetime import UTC, date, datetime, time, timedelta, tzinfo

from backstory._index.filters import EVERYTHING, Filter
from backstory._index.index import Index
from backstory._index.usage.models import (
    ASPECTS,
    Bar,
    Period,
    UsageChoice,
    UsageOverview,
    UsedSession,
    key_of,
    start_of,
)
from backstory._index.usage.sums import Part, Spending, row_of

_MOST_BARS = 400
_MOST_DAYS_BY_DAY, _MOST_DAYS_BY_WEEK = 92, 731


def overview(index: Index, choice: UsageChoice, zone: tzinfo | None) -> UsageOverview:
    span = _latest_days(index, choice, zone) if choice.days else None
    spending = Spending.of(index, _filter_for(span, zone) if span else EVERYTHING, zone)
    for aspect, key in choice.only.items():
        spending = spending.having(aspect, key)
    span = span or spending.span()
    step = choice.step or _step_for((span[1] - span[0]).days if span and not choice.days else choice.days)
    periods = spending.split(step)
    bars = [_bar(key, start, periods.get(key)) for key, start in _periods(step, *span)] if span else []
    selected = next((bar for bar in bars if bar.key == choice.period and bar.total), None)
    shown = spending.having(step, selected.key) if selected else spending
    sessions = sorted(map(_used, shown.parts), key=lambda each: -choice.size(each.usage))
    return UsageOverview(
        choice=choice,
        step=step,
        span=span,
        bars=bars,
        periods_left_out=len(periods.keys() - {"", *(bar.key for bar in bars)}),
        undated=row_of("", periods[""].parts) if "" in periods else None,
        models=[row.key for row in spending.rows("model")],
        selected=selected,
        summed=shown.summed(),
        breakdowns={aspect: sorted(shown.rows(aspect), key=choice.size, reverse=True) for aspect in ASPECTS},
        sessions=sessions,
    )


def _latest_days(index: Index, choice: UsageChoice, zone: tzinfo | None) -> tuple[date, date]:
    """Return the first and the last day to show. They end with the latest session, and start with a whole period."""
    now = datetime.now(UTC)
    past = Filter(since=datetime.fromtimestamp(0, UTC), until=now)  # a log's clock may have been far off
    last = min([now, *(row.active_at for row in index.listing(past, limit=1).rows)]).astimezone(zone).date()
    return start_of(choice.step or _step_for(choice.days), last - timedelta(days=choice.days - 1)), last


def _filter_for(span: tuple[date, date], zone: tzinfo | None) -> Filter:
    first, last = span
    return Filter(
        since=datetime.combine(first, time.min, zone), until=datetime.combine(last + timedelta(days=1), time.min, zone)
    )


def _step_for(days: int) -> Period:
    return "day" if days <= _MOST_DAYS_BY_DAY else "week" if days <= _MOST_DAYS_BY_WEEK else "month"


def _periods(step: Period, first: date, last: date) -> list[tuple[str, date]]:
    """Return the key and the first day of each period from `first` through `last`, or of the latest that fit."""
    starts = [start_of(step, last)]
    while starts[-1] > first and len(starts) < _MOST_BARS:
        starts.append(start_of(step, starts[-1] - timedelta(days=1)))
    return [(key_of(step, start), start) for start in reversed(starts)]


def _bar(key: str, start: date, spending: Spending | None) -> Bar:
    return Bar(key, start, row_of(key, spending.parts), spending.rows("model")) if spending else Bar(key, start)


def _used(part: Part) -> UsedSession:
    ordinal = min((item.ordinal for item in part.items if item.ordinal), default=0)
    return UsedSession(part.row, row_of("", [part]), ordinal)
