"""The routes of pushed reviews: the review page's own, a page that lists them, and those for clients."""

from typing import Annotated
from urllib.parse import urlencode

from msgspec import Meta, Struct
from starlette.responses import HTMLResponse, Response

from backstory._errors import NotFound
from backstory._packs import protocol
from backstory._packs.protocol import Limit, SavedReview
from backstory._team.reviews import storing
from backstory._team.reviews.reading import listed
from backstory._team.reviews.tables import reviews
from backstory._team.routing import Call, NoParameters, reading_routes, route
from backstory._team.store.tables import to_name, to_time
from backstory._views.html.engine import render
from backstory._web import review
from backstory._web.api import printed


class _Listing(Struct):
    project: str = ""
    branch: str = ""
    limit: Limit = protocol.DEFAULT_LISTED
    before: Annotated[int, Meta(ge=0, le=2**62)] | None = None


class _Chosen(Struct):
    id: str


def _save(call: Call, _: NoParameters) -> Response:
    return printed(_one(call, storing.save(call.team.store, call.member, call.body)))


def _remove(call: Call, asked: _Chosen) -> Response:
    storing.remove(call.team.store, call.member, asked.id)
    return Response(status_code=204)


def _listing(call: Call, asked: _Listing) -> Response:
    found, following = _page_of(call, asked)
    response = printed(found)
    if following:
        response.headers["Link"] = f'<{call.team.url}/api/v1/reviews?{following}>; rel="next"'
    return response


def _listing_page(call: Call, asked: _Listing) -> Response:
    found, following = _page_of(call, asked)
    by_project: dict[str, list[SavedReview]] = {}
    for saved in found:
        by_project.setdefault(saved.project, []).append(saved)
    values = {"by_project": by_project, "following": following, "is_filtered": bool(asked.project or asked.branch)}
    return HTMLResponse(render("reviews.html", me=call.member, **values))


def _review_page(call: Call, asked: _Chosen) -> Response:
    return HTMLResponse(render("review.html", has_review=False, pushed=_one(call, asked.id)))


def _one(call: Call, id: str) -> SavedReview:
    with call.team.database.read() as connection:
        found = listed(connection, call.team.url, [reviews.c.id == to_name(id)], 1)
    if not found:
        raise NotFound("no pushed review has this link; it may have been removed")
    return call.team.sealer.seal(found[0]).value


def _page_of(call: Call, asked: _Listing) -> tuple[list[SavedReview], str]:
    """Return some reviews, and the query for the next of them if there are more."""
    names = {reviews.c.project: asked.project, reviews.c.branch: asked.branch}
    conditions = [column == to_name(name) for column, name in names.items() if name]
    conditions += [] if asked.before is None else [reviews.c.pushed < asked.before]
    with call.team.database.read() as connection:
        found = listed(connection, call.team.url, conditions, asked.limit + 1)
    has_more = len(found) > asked.limit
    following = urlencode({**call.request.query_params, "before": to_time(found[-2].pushed_at)}) if has_more else ""
    return call.team.sealer.seal(found[: asked.limit]).value, following


ROUTES = [
    route("/reviews", _Listing, _listing_page),
    route("/reviews/{id}", _Chosen, _review_page),
    route("/api/v1/reviews", _Listing, _listing),
    route("/api/v1/reviews", NoParameters, _save, "POST", max_upload=protocol.MOST_SENT),
    route("/api/v1/reviews/{id}", _Chosen, _remove, "DELETE"),
    *reading_routes(review.PAGE_ROUTES),
]
