"""Draw the rail: sessions by day, or what a search has found."""

import re
from datetime import UTC, datetime
from itertools import groupby

from backstory._index.models import Choices, Expiring, Hit, Listing, Place
from backstory._sealed import Sealed
from backstory._views import wording
from backstory._views.html.engine import ROWS_PER_PAGE, render

Options = dict[str, list[tuple[str, str]]]  # by the name of a filter's control, its values with their labels

_MOST_OPTIONS = 150


def sessions(
    listing: Sealed[Listing],
    options: Options,
    running: set[str],
    pages: range,
    expiring: Sealed[Expiring] | None = None,
) -> str:
    """Draw the listing's rows, which are those of these pages."""
    rows, total = listing.value.rows, listing.value.total
    newer = min(pages.start * ROWS_PER_PAGE, total)
    return render(
        "rail_sessions.html",
        options=options,
        running=running,
        pages=pages,
        days=[(day, list(group)) for day, group in groupby(rows, lambda row: _day(row.active_at))],
        newer=newer,
        expiring=expiring and expiring.value,
        older=total - newer - len(rows),
    )


def hits(
    named: Sealed[Listing],
    found: Sealed[list[Hit]],
    options: Options,
    running: set[str],
    pages: int,
    *,
    deep: bool,
    any_word: bool,
    offers_any: bool,
) -> str:
    """Draw the sessions that a search names, and as many hits as its pages have room for.

    `offers_any` adds the button that searches for any of the words.
    """
    room = pages * ROWS_PER_PAGE
    return render(
        "rail_hits.html",
        options=options,
        running=running,
        pages=range(pages),
        named=named.value,
        hits=[(hit, wording.snippet_pieces(hit.snippet)) for hit in found.value[:room]],
        has_more_hits=len(found.value) > room,
        among_latest=found.value[0].among_latest if found.value else 0,
        deep=deep,
        any_word=any_word,
        offers_any=offers_any,
    )


def welcome(looked: Sealed[tuple[list[Place], str]], *, has_logs: bool) -> str:
    places, config = looked.value
    return render("welcome.html", places=places, config=config, has_logs=has_logs)


def options(choices: Sealed[Choices], project: str, branch: str) -> Options:
    """Offer the latest values. The page drops a choice that is not offered, so an older one that is chosen stays."""

    def latest(values: list[str], chosen: str) -> list[tuple[str, str]]:
        return [(value, value) for n, value in enumerate(values) if n < _MOST_OPTIONS or value == chosen]

    return {
        "agent": list(choices.value.agents.items()),
        "project": latest(choices.value.projects, project),
        "branch": latest(choices.value.branches, branch),
        **({"user": [(user, user) for user in choices.value.users]} if choices.value.users else {}),
    }


def _day(at: datetime) -> tuple[str, str]:
    """Return the date and its name. The page's script knows whether that is today."""
    is_this_year = wording.local_time(at, "%Y") == wording.local_time(datetime.now(UTC), "%Y")
    name = re.sub(r"\b0", "", wording.local_time(at, "%A %d %B" if is_this_year else "%d %B %Y"))
    return wording.local_time(at, "%F"), name or "Undated"
