"""Serve the rail's route, which is private like the other fragments'."""

from datetime import UTC, datetime, timedelta
from typing import Annotated

from msgspec import Meta, Struct
from starlette.responses import HTMLResponse, Response

from backstory._index.filters import Filter
from backstory._index.query import parse
from backstory._index.ranking import is_filler
from backstory._library.full import FullLibrary
from backstory._views.html import rail
from backstory._views.html.engine import ROWS_PER_PAGE
from backstory._web.routing import route
from backstory._web.viewer import Viewer

_MOST_PAGES_TO_SEEK = 4  # to a row that is further off, the window moves rather than grows
_NAMED_AT_FIRST = 5  # a branch may have hundreds of sessions, which must not bury the hits


class _Rail(Struct):
    """These are the form's fields, a window of pages, and a session whose row the window is to take in."""

    q: str = ""
    deep: bool = False
    any: bool = False
    agent: str = ""
    project: str = ""
    branch: str = ""
    user: str = ""
    days: Annotated[int, Meta(ge=0, le=36500)] = 0
    skip: Annotated[int, Meta(ge=0, le=1_000_000)] = 0
    pages: Annotated[int, Meta(ge=1, le=10_000)] = 1
    seek: str = ""


def _rail(viewer: Viewer, asked: _Rail) -> Response:
    since = datetime.now(UTC) - timedelta(days=asked.days) if asked.days else None
    filter = Filter(
        agents=[asked.agent] if asked.agent else [],
        project=asked.project,
        branch=asked.branch,
        since=since,
        user=asked.user,
    )

    def draw(library: FullLibrary) -> str:
        options = rail.options(library.choices(filter), asked.project, asked.branch)
        if asked.q.strip():
            room = asked.pages * ROWS_PER_PAGE
            named = library.named(asked.q, filter, limit=room if asked.pages > 1 else _NAMED_AT_FIRST)
            hits = library.hits(asked.q, filter, limit=room + 1, deep=asked.deep, any_word=asked.any)
            if hits.value:  # a question's "why" and "the" may have picked them
                offers_any = not asked.any and any(map(is_filler, parse(asked.q)))
            else:
                offers_any = not asked.any and bool(library.hits(asked.q, filter, limit=1, any_word=True).value)
            running = viewer.running(row.session for row in named.value.rows)
            return rail.hits(
                named, hits, options, running, asked.pages, deep=asked.deep, any_word=asked.any, offers_any=offers_any
            )
        pages = _window(asked, library.position(asked.seek, filter) if asked.seek else None)
        listing = library.listing(filter, limit=len(pages) * ROWS_PER_PAGE, offset=pages.start * ROWS_PER_PAGE)
        running = viewer.running(row.session for row in listing.value.rows)
        return rail.sessions(listing, options, running, pages, library.expiring())

    return HTMLResponse(viewer.ask(draw))


def _window(asked: _Rail, sought_row: int | None) -> range:
    """Return the numbers of the pages to draw."""
    pages = range(asked.skip, asked.skip + asked.pages)
    if sought_row is None or (page := sought_row // ROWS_PER_PAGE) in pages:
        return pages
    grown = range(min(pages.start, page), max(pages.stop, page + 1))
    return grown if len(grown) - len(pages) <= _MOST_PAGES_TO_SEEK else range(page, page + 1)


ROUTES = [route("/fragments/rail", _Rail, _rail)]
