"""Declare the options that choose among sessions."""

import re
from collections.abc import Callable
from datetime import datetime, timedelta
from functools import wraps
from pathlib import Path
from typing import Any

import click

from backstory._index.filters import Filter, is_agent_named
from backstory._readers.registry import all_agents

_UNITS = {"m": 1, "min": 1, "minute": 1, "h": 60, "hour": 60, "d": 1440, "day": 1440, "w": 10080, "week": 10080}
_UNITS |= {"mo": 43200, "month": 43200, "y": 525600, "year": 525600}
_SPELT_DATES = ("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")


def parse_time(typed: str, now: datetime, *, ends_day: bool = False) -> datetime:
    """Read an age or a date, in the local zone. With `ends_day`, a date without a time means the end of that day."""
    text = " ".join(typed.lower().replace(",", " ").split())
    try:
        if (age := re.fullmatch(r"(\d+(?:\.\d+)?) ?([a-z]+?)s?(?: ago)?", text)) and age[2] in _UNITS:
            return now - timedelta(minutes=float(age[1]) * _UNITS[age[2]])
        if day := _day(text, now):
            return (day + timedelta(days=ends_day)).astimezone()
        return datetime.fromisoformat(text.upper()).astimezone()
    except (ValueError, OverflowError):
        ambiguous = re.match(r"\d\d?[/.-]\d\d?[/.-]\d", text)
        why = "could have its day or its month first" if ambiguous else "is not a time"
        raise click.BadParameter(
            f"{typed} {why}; give an age such as 3d or 12h, or a date such as 2026-03-02"
        ) from None


def _day(text: str, now: datetime) -> datetime | None:
    """Read a day, without a zone."""
    if text in ("today", "yesterday"):
        return datetime.combine(now.date() - timedelta(days=text == "yesterday"), datetime.min.time())
    for form in ("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y%m%d", *_SPELT_DATES):
        try:
            return datetime.strptime(text, form)  # noqa: DTZ007
        except ValueError:
            continue
    return None


def _time(_: click.Context, option: click.Parameter, typed: str | None) -> datetime | None:
    return None if typed is None else parse_time(typed, datetime.now().astimezone(), ends_day=option.name == "until")


def _agents(_: click.Context, __: click.Parameter, names: tuple[str, ...]) -> tuple[str, ...]:
    for name in names:
        if not any(is_agent_named(agent.source, name) for agent in all_agents()):
            raise click.BadParameter(f"{name} is not one of {', '.join(agent.source for agent in all_agents())}")
    return names


_FILTERS = [
    click.option(
        "--agent", multiple=True, callback=_agents, metavar="NAME", help="Only this agent's; may be repeated."
    ),
    click.option("--here", is_flag=True, help="Only those of the repository you are in, in any work tree."),
    click.option(
        "--project", default="", metavar="NAME|PATH", help="Only those that ran in such a folder or repository."
    ),
    click.option("--branch", default="", metavar="NAME", help="Only those on this git branch."),
    click.option("--file", default="", metavar="PATH", help="Only those that read or edited this file."),
    click.option("--since", callback=_time, metavar="WHEN", help="Only those active since: 3d, 12h, 2026-03-02."),
    click.option("--until", callback=_time, metavar="WHEN", help="Only those that had begun by then."),
]


def filters(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options that choose sessions, and pass them on as `filter`."""

    @wraps(command)
    def with_filter(*arguments: Any, agent: tuple[str, ...], here: bool, **options: Any) -> Any:
        rest = {name: options.pop(name) for name in ("project", "branch", "file", "since", "until")}
        filter = Filter(agents=agent, repository=Path.cwd() if here else None, **rest)
        return command(*arguments, filter=filter, **options)

    for option in reversed(_FILTERS):
        with_filter = option(with_filter)
    return with_filter
