"""The public routes. Each answers with the bytes that a command prints with `--json`."""

import re

from msgspec import Struct
from starlette.responses import Response

from backstory._errors import NotFound
from backstory._story.presenter import SessionPresenter
from backstory._transcript.prices import list_price
from backstory._views.data import as_json, hits_json, listing_json
from backstory._web.routing import Count, Viewer, route


class _Listing(Struct):
    cost: bool = False


class _Transcript(Struct):
    id: str
    after: Count = 0
    cost: bool = False


class _Activity(Struct):
    id: str
    turn_id: str


class _Search(Struct):
    q: str


def _listing(viewer: Viewer, asked: _Listing) -> Response:
    return _printed(listing_json(viewer.library.listing(priced=asked.cost)))


def _transcript(viewer: Viewer, asked: _Transcript) -> Response:
    with viewer.sessions.use(asked.id) as session:
        presenter = SessionPresenter(
            session.run, session.found.path, viewer.sealer, price=list_price if asked.cost else None
        )
        return _printed(as_json(presenter.transcript(asked.after)))


def _activity(viewer: Viewer, asked: _Activity) -> Response:
    if not re.fullmatch("t(0|[1-9][0-9]{0,14})", asked.turn_id):
        raise NotFound("no prompt has this id; prompts are t1, t2 and so on")
    with viewer.sessions.use(asked.id) as session:
        presenter = SessionPresenter(session.run, session.found.path, viewer.sealer)
        return _printed(as_json(presenter.activity(int(asked.turn_id[1:]))))


def _search(viewer: Viewer, asked: _Search) -> Response:
    return _printed(hits_json(viewer.library.search(asked.q)))


def _printed(data: bytes) -> Response:
    return Response(data + b"\n", media_type="application/json")


ROUTES = [
    route("/api/sessions", _Listing, _listing),
    route("/api/sessions/{id:path}/activity/{turn_id}", _Activity, _activity),
    route("/api/sessions/{id:path}", _Transcript, _transcript),
    route("/api/search", _Search, _search),
]
