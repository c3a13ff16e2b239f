"""Serve the public routes. Each answers with the bytes that a command prints with `--json`."""

import re

from msgspec import Struct
from starlette.responses import Response

from backstory._errors import NotFound
from backstory._index.filters import Filter
from backstory._sources.source import SessionKey
from backstory._transcript.records import to_json
from backstory._web.routing import Count, route
from backstory._web.viewer import Viewer


class _Listing(Struct):
    cost: bool = False


class InSession(Struct):
    """These parameters name a session. `user` picks among the members of a team who have pushed one id."""

    id: str
    user: str = ""

    @property
    def address(self) -> str:
        return SessionKey("", self.id, self.user).address


class _Transcript(InSession):
    after: Count = 0
    cost: bool = False


class _Activity(InSession, kw_only=True):
    turn_id: str


class _Search(Struct):
    q: str
    user: str = ""


def _listing(viewer: Viewer, asked: _Listing) -> Response:
    return printed(viewer.library.list(cost=asked.cost))


def _transcript(viewer: Viewer, asked: _Transcript) -> Response:
    with viewer.session(asked.address) as session:
        return printed(session.handle.presenter(cost=asked.cost).transcript(asked.after).value)


def _activity(viewer: Viewer, asked: _Activity) -> Response:
    if not re.fullmatch("t(0|[1-9][0-9]{0,14})", asked.turn_id):
        raise NotFound("no prompt has this id; prompts are t1, t2 and so on")
    with viewer.session(asked.address) as session:
        return printed(session.handle.presenter().activity(int(asked.turn_id[1:])).value)


def _search(viewer: Viewer, asked: _Search) -> Response:
    return printed(viewer.library.search(asked.q, Filter(user=asked.user)))


def printed(result: object) -> Response:
    return Response(to_json(result) + b"\n", media_type="application/json")


# The team server has these too, and a list of its own, which is paged.
READING_ROUTES = [
    route("/api/sessions/{id:path}/activity/{turn_id}", _Activity, _activity),
    route("/api/sessions/{id:path}", _Transcript, _transcript),
    route("/api/search", _Search, _search),
]
ROUTES = [route("/api/sessions", _Listing, _listing), *READING_ROUTES]
