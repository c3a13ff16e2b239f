"""Define the view models of usage."""

from datetime import date, timedelta
from typing import Literal, get_args

from msgspec import Struct

from backstory._index.models import Row

Period = Literal["day", "week", "month"]
Aspect = Literal["user", "model", "project", "branch", "agent"]
Grouping = Literal[Period, Aspect]
ASPECTS: tuple[Aspect, ...] = get_args(Aspect)
PERIODS: tuple[Period, ...] = get_args(Period)
GROUPINGS: tuple[Grouping, ...] = get_args(Grouping)
DEFAULT_DAYS = 30


class UsageRow(Struct, kw_only=True):
    """A row sums the work that has one key, such as a day or a model. The key is empty if the logs do not tell it.

    The attributes are the JSON names, which are public and frozen.
    """

    key: str
    sessions: int
    prompts: int
    tokens: int
    estimated_tokens: int
    uncached_input_tokens: int
    output_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int
    unclassified_tokens: int
    cost_usd: float
    cost_is_floor: bool
    added_lines: int
    removed_lines: int


class Summed(Struct, kw_only=True):
    """This is the total of some work, with what limits it."""

    total: UsageRow
    roughly_dated_tokens: int  # those of calls without a time of their own, and those reported in bulk
    unpriced_models: list[str]  # those that make the cost a floor
    agents: dict[str, str]  # each source with its agent's name


class UsageTable(Struct, kw_only=True):
    by: Grouping
    rows: list[UsageRow]  # periods in order, and the rest by cost
    summed: Summed


class UsageChoice(Struct, kw_only=True):
    """This is what the reader of the usage page has chosen."""

    days: int = DEFAULT_DAYS  # up to the latest session; 0 for all time
    step: Period | None = None  # what a bar stands for; None for whatever suits the days
    measure: Literal["cost", "tokens"] = "cost"
    period: str = ""  # the key of the selected bar
    only: dict[Aspect, str] = {}  # the keys that all of the page is narrowed to

    def size(self, row: UsageRow) -> float:
        return row.cost_usd if self.measure == "cost" else row.tokens


class Bar(Struct):
    key: str
    start: date
    total: UsageRow | None = None  # None for a period without work
    models: list[UsageRow] = []


class UsedSession(Struct):
    """This is a session's part in some usage."""

    row: Row
    usage: UsageRow
    ordinal: int  # of its first prompt that has a part, or 0


class UsageOverview(Struct, kw_only=True):
    choice: UsageChoice
    step: Period
    span: tuple[date, date] | None  # the first and the last day
    bars: list[Bar]
    periods_left_out: int  # those with work, before the first bar
    undated: UsageRow | None
    models: list[str]  # of all bars, the dearest first
    selected: Bar | None  # the rest covers only this bar, if there is one
    summed: Summed
    breakdowns: dict[Aspect, list[UsageRow]]
    sessions: list[UsedSession]


def start_of(period: Period, day: date) -> date:
    """Return the first day of the period that holds `day`. A week starts on Monday."""
    days_before = {"day": 0, "week": day.weekday(), "month": day.day - 1}[period]
    return day - timedelta(days=days_before)


def key_of(period: Period, day: date) -> str:
    """Return the key of the period that holds `day`."""
    start = start_of(period, day).isoformat()
    return start[:7] if period == "month" else start
