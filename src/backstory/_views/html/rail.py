"""The rail: sessions by day, or a search's hits."""

import re
from collections import Counter
from datetime import UTC, datetime, timedelta
from itertools import groupby

from msgspec import Struct

from backstory._index.models import MATCH_END, MATCH_START, Hit, Listing, Place, Row
from backstory._sealed import Sealed
from backstory._views import wording
from backstory._views.html.engine import ROWS_PER_PAGE, render

_MOST_OPTIONS = 150


class Choice(Struct, frozen=True):
    """What the rail's filters are set to. An empty one admits all."""

    agent: str
    project: str
    branch: str
    since: datetime | None
    pages: int

    @property
    def room(self) -> int:
        return self.pages * ROWS_PER_PAGE

    def admits(self, row: Row) -> bool:
        session = row.session
        return (
            self.agent in ("", session.source)
            and self.project in ("", session.working_dir)
            and self.branch in ("", session.git_branch)
            and (self.since is None or row.active_at >= self.since)
        )


def rail(
    listing: Sealed[Listing], hits: Sealed[list[Hit]] | None, choice: Choice, running: set[str], *, deep: bool
) -> str:
    everything, now = listing.value.rows, datetime.now(UTC)
    rows = list(filter(choice.admits, everything))
    found = hits and [(hit, _pieces(hit.snippet)) for hit in hits.value[: choice.room] if choice.admits(hit.row)]
    return render(
        "rail.html",
        filters=_filters(everything, choice),
        days=[(day, list(group)) for day, group in groupby(rows[: choice.room], lambda row: _day(row.active_at, now))],
        older=max(len(rows) - choice.room, 0),
        has_sessions=bool(everything),
        hits=found,
        has_more_hits=hits and len(hits.value) > choice.room,
        deep=deep,
        running=running,
    )


def welcome(looked: Sealed[tuple[list[Place], str]], *, has_logs: bool) -> str:
    places, config = looked.value
    return render("welcome.html", places=places, config=config, has_logs=has_logs)


def _filters(rows: list[Row], choice: Choice) -> dict[str, list[tuple[str, str]]]:
    """Each filter's values and their labels, the latest first."""
    sessions = [row.session for row in rows]
    folders = {session.working_dir: wording.project(session) for session in sessions}
    names = Counter(folders.values())
    offers = {
        "agent": {row.session.source: row.agent for row in rows},
        "project": {folder: name if names[name] == 1 else folder for folder, name in _latest(folders).items()},
        "branch": _latest({s.git_branch: s.git_branch for s in sessions if choice.project in ("", s.working_dir)}),
    }
    return {name: list(offer.items()) for name, offer in offers.items()}


def _latest(options: dict[str, str]) -> dict[str, str]:
    return dict([option for option in options.items() if option[0]][:_MOST_OPTIONS])


def _day(at: datetime, now: datetime) -> str:
    named = {
        wording.local_time(now - timedelta(days=ago), "%F"): name for ago, name in enumerate(("Today", "Yesterday"))
    }
    form = "%A %d %B" if wording.local_time(at, "%Y") == wording.local_time(now, "%Y") else "%d %B %Y"
    return named.get(wording.local_time(at, "%F")) or re.sub(r"\b0", "", wording.local_time(at, form)) or "Undated"


def _pieces(snippet: str) -> list[str]:
    """Every second piece is a match."""
    return re.split(f"[{MATCH_START}{MATCH_END}]", " ".join(snippet.split()))
