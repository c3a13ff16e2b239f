"""The rail: sessions by day, or a search's hits."""

import re
from datetime import UTC, datetime, timedelta
from itertools import groupby

from backstory._index.models import MATCH_END, MATCH_START, Choices, Hit, Listing, Place
from backstory._sealed import Sealed
from backstory._views import wording
from backstory._views.html.engine import render

_MOST_OPTIONS = 150


def sessions(listing: Sealed[Listing], choices: Sealed[Choices], running: set[str]) -> str:
    rows, now = listing.value.rows, datetime.now(UTC)
    return render(
        "rail.html",
        filters=_options(choices.value),
        hits=None,
        days=[(day, list(group)) for day, group in groupby(rows, lambda row: _day(row.active_at, now))],
        older=listing.value.total - len(rows),
        has_sessions=bool(choices.value.agents),
        running=running,
    )


def hits(found: Sealed[list[Hit]], choices: Sealed[Choices], room: int, *, deep: bool) -> str:
    """Draw as many hits as there is `room` for, and say if there are more."""
    return render(
        "rail.html",
        filters=_options(choices.value),
        hits=[(hit, _pieces(hit.snippet)) for hit in found.value[:room]],
        has_more_hits=len(found.value) > room,
        deep=deep,
    )


def welcome(looked: Sealed[tuple[list[Place], str]], *, has_logs: bool) -> str:
    places, config = looked.value
    return render("welcome.html", places=places, config=config, has_logs=has_logs)


def _options(choices: Choices) -> dict[str, list[tuple[str, str]]]:
    """Give each filter's values with their labels."""
    return {
        "agent": list(choices.agents.items()),
        "project": [(project, project) for project in choices.projects[:_MOST_OPTIONS]],
        "branch": [(branch, branch) for branch in choices.branches[:_MOST_OPTIONS]],
    }


def _day(at: datetime, now: datetime) -> str:
    named = {
        wording.local_time(now - timedelta(days=ago), "%F"): name for ago, name in enumerate(("Today", "Yesterday"))
    }
    form = "%A %d %B" if wording.local_time(at, "%Y") == wording.local_time(now, "%Y") else "%d %B %Y"
    return named.get(wording.local_time(at, "%F")) or re.sub(r"\b0", "", wording.local_time(at, form)) or "Undated"


def _pieces(snippet: str) -> list[str]:
    """Every second piece is a match."""
    return re.split(f"[{MATCH_START}{MATCH_END}]", " ".join(snippet.split()))
