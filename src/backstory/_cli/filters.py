"""The options that choose among sessions."""

import re
from collections.abc import Callable
from datetime import datetime, timedelta
from functools import wraps
from pathlib import Path
from typing import Any

import click

from backstory._index.filters import Filter, project_of
from backstory._readers.registry import all_agents
from backstory._redact import user_home

_UNITS = {"m": 1, "min": 1, "minute": 1, "h": 60, "hour": 60, "d": 1440, "day": 1440, "w": 10080, "week": 10080}
_UNITS |= {"mo": 43200, "month": 43200, "y": 525600, "year": 525600}
_SPELT_DATES = ("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")


def parse_time(typed: str, now: datetime, *, ends_day: bool = False) -> datetime:
    """An age or a date, in the local zone. With `ends_day`, a date without a time means the end of that day."""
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
    """Without a zone."""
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


def _sources(_: click.Context, __: click.Parameter, typed: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(map(_source, typed))


def _source(typed: str) -> str:
    name, sources = re.sub(r"[ -]", "_", typed.lower()), [agent.source for agent in all_agents()]
    for source in sources:
        if name in (source, source.partition("_")[0]):
            return source
    raise click.BadParameter(f"{typed} is not one of {', '.join(sources)}")


_FILTERS = [
    click.option(
        "--agent", multiple=True, callback=_sources, metavar="NAME", help="Only this agent's; may be repeated."
    ),
    click.option("--here", is_flag=True, help="Only those of the project that you are in."),
    click.option("--project", default="", metavar="NAME|PATH", help="Only those that ran in such a directory."),
    click.option("--branch", default="", metavar="NAME", help="Only those on this git branch."),
    click.option("--file", default="", metavar="PATH", help="Only those that read or edited this file."),
    click.option("--since", callback=_time, metavar="WHEN", help="Only those active since: 3d, 12h, 2026-03-02."),
    click.option("--until", callback=_time, metavar="WHEN", help="Only those that had begun by then."),
]


def filters(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds the options that choose sessions, and passes them on as `chosen`."""

    @wraps(command)
    def with_filter(*arguments: Any, agent: tuple[str, ...], here: bool, project: str, **options: Any) -> Any:
        folder = project_of(Path.cwd(), Path(user_home())) if here else None
        if project.startswith((".", "~")) or Path(project).is_absolute():
            folder, project = Path(project).expanduser(), ""
        rest = {name: options.pop(name) for name in ("branch", "file", "since", "until")}
        return command(*arguments, chosen=Filter(sources=agent, project=project, folder=folder, **rest), **options)

    for option in reversed(_FILTERS):
        with_filter = option(with_filter)
    return with_filter
