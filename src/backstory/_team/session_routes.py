"""The routes of pushed sessions: the viewer's own, and those that docs/team-api.md describes for clients."""

from importlib.metadata import version
from urllib.parse import urlencode

from msgspec import Struct
from msgspec.structs import asdict
from starlette.responses import HTMLResponse, Response

from backstory._packs import format, protocol
from backstory._packs.protocol import Found, Held, Limit, Offer, Page, Query, Search
from backstory._team.routing import Access, Call, NoParameters, reading_routes, route
from backstory._team.store import pushing
from backstory._team.store.selection import Stored
from backstory._views.html.engine import render
from backstory._web import api, fragments, live, rail, usage
from backstory._web.api import InSession, printed


class _Listing(Struct):
    user: str = ""
    project: str = ""
    branch: str = ""
    limit: Limit = protocol.DEFAULT_LISTED
    after: str = ""


class _Chosen(InSession):
    agent: str = ""


def _version(call: Call, _: NoParameters) -> Response:
    return printed(
        protocol.Version(
            version=version("backstory"),
            apis=[protocol.API],
            pack=format.VERSION,
            user_email=call.member.email,
            role=call.member.role,
        )
    )


def _listing(call: Call, asked: _Listing) -> Response:
    found, _, bookmark = call.team.viewer.index.page(Query(**asdict(asked)))
    response = printed([stored.overview().session for stored in found])
    if bookmark:
        following = urlencode({**call.request.query_params, "after": bookmark})
        response.headers["Link"] = f'<{call.team.url}/api/sessions?{following}>; rel="next"'
    return response


def _push(call: Call, _: NoParameters) -> Response:
    return printed(pushing.push(call.team.store, call.member, call.body))


def _remove(call: Call, asked: _Chosen) -> Response:
    call.team.store.remove(call.member, asked.id, asked.user, asked.agent)
    return Response(status_code=204)


def _changes(call: Call, offer: Offer) -> Response:
    return printed(protocol.Needed(pushing.needed(call.team.store, call.member, offer)))


def _sessions(call: Call, query: Query) -> Response:
    found, total, bookmark = call.team.viewer.index.page(query)
    return printed(Page(list(map(_held, found)), total, bookmark))


def _search(call: Call, asked: Search) -> Response:
    found = call.team.viewer.index.found(asked.text, asked.query, any_word=asked.any_word)
    return printed(
        [
            Found(held=_held(each), ordinal=hit.ordinal, at=hit.at, snippet=hit.snippet, among_latest=hit.among_latest)
            for each, hit in found
        ]
    )


def _pack(call: Call, asked: _Chosen) -> Response:
    data, held_version = call.team.store.pack(asked.address, asked.agent)
    return Response(data, media_type="application/zstd", headers={"ETag": f'"{held_version}"'})


def _page(call: Call, _: NoParameters) -> Response:
    return HTMLResponse(render("viewer.html", has_review=False, me=call.member))


def _usage_page(call: Call, _: NoParameters) -> Response:
    return HTMLResponse(render("usage.html", me=call.member))


def _held(stored: Stored) -> Held:
    session = stored.overview().session
    return Held(session=session, project=stored.project, active_at=stored.active_at, version=stored.version)


ROUTES = [
    route("/", NoParameters, _page),
    route("/usage", NoParameters, _usage_page),
    route("/api/version", NoParameters, _version),
    route("/api/sessions", _Listing, _listing),
    route("/api/packs", NoParameters, _push, "POST", max_upload=protocol.MOST_SENT),
    route("/api/sessions/{id:path}", _Chosen, _remove, "DELETE"),
    route("/api/v1/changes", Offer, _changes, "POST", access=Access.READ),
    route("/api/v1/sessions", Query, _sessions, "POST", access=Access.READ),
    route("/api/v1/search", Search, _search, "POST", access=Access.READ),
    route("/api/v1/pack", _Chosen, _pack),
    *reading_routes([*api.READING_ROUTES, *fragments.ROUTES, *live.ROUTES, *rail.ROUTES, *usage.ROUTES]),
]
