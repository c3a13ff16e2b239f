"""The view models of usage."""

from datetime import date, timedelta
from typing import Literal, get_args

from msgspec import Struct

Period = Literal["day", "week", "month"]
Grouping = Literal[Period, "model", "project", "agent", "branch", "user"]
PERIODS: tuple[Period, ...] = get_args(Period)
GROUPINGS: tuple[Grouping, ...] = get_args(Grouping)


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


def start_of(period: Period, day: date) -> date:
    """Return the first day of the period that holds `day`. A week starts on Monday."""
    days_before = {"day": 0, "week": day.weekday(), "month": day.day - 1}[period]
    return day - timedelta(days=days_before)


def key_of(period: Period, day: date) -> str:
    """Return the key of the period that holds `day`."""
    start = start_of(period, day).isoformat()
    return start[:7] if period == "month" else start
