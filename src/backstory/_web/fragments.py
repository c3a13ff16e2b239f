"""The pieces of HTML that the page asks for. These routes are private: only our own script knows them."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Annotated

from msgspec import Meta, Struct
from starlette.responses import HTMLResponse, JSONResponse, Response

from backstory._index.filters import Filter
from backstory._library.exports import export_session
from backstory._library.full import FullLibrary
from backstory._story.models import Part
from backstory._terms import Format
from backstory._views.exports import session_file
from backstory._views.html import card, rail
from backstory._views.html.engine import PROMPTS_PER_PAGE, ROWS_PER_PAGE, STEPS_PER_PAGE
from backstory._views.wording import masking_note
from backstory._web.routing import Count, Ordinal, Viewer, route


class _Rail(Struct):
    q: str = ""
    deep: bool = False
    agent: str = ""
    project: str = ""
    branch: str = ""
    days: Annotated[int, Meta(ge=0, le=36500)] = 0
    pages: Annotated[int, Meta(ge=1, le=10_000)] = 1


class _Card(Struct):
    """The prompts from `first` through `last`, and with `more` a page after them. No id means the latest."""

    id: str
    first: Ordinal = 1
    last: Count = 0
    anchor: Annotated[str, Meta(pattern="^[a-z0-9-]{1,20}$")] = "t"
    more: bool = True
    drawn: list[int] = []


class _Steps(Struct):
    """A prompt's first `count` steps, and with `more` a page after them."""

    id: str
    prompt: Count
    count: Count = 0
    more: bool = True
    drawn: list[int] = []


class _Text(Struct):
    id: str
    prompt: Count
    part: Part
    limit: Count
    step: Count = 0
    item: Count = 0


class _Export(Struct):
    id: str
    format: Format
    first: Ordinal = 1
    last: Ordinal | None = None

    def __post_init__(self) -> None:
        if self.last is not None and self.last < self.first:
            raise ValueError("the last prompt comes before the first")


def warm_up(viewer: Viewer) -> None:
    """Draw the first page once while the browser is still starting."""
    with suppress(Exception):  # the page's own request will meet the same fault, and tell of it
        _card(viewer, _Card(""))


def _rail(viewer: Viewer, asked: _Rail) -> Response:
    since = datetime.now(UTC) - timedelta(days=asked.days) if asked.days else None
    agents, room = [asked.agent] if asked.agent else [], asked.pages * ROWS_PER_PAGE
    filter = Filter(agents=agents, project=asked.project, branch=asked.branch, since=since)

    def draw(library: FullLibrary) -> str:
        choices = library.choices(filter)
        if asked.q.strip():
            hits = library.hits(asked.q, filter, limit=room + 1, deep=asked.deep)
            return rail.hits(hits, choices, room, deep=asked.deep)
        return rail.sessions(library.listing(filter, limit=room), choices, viewer.catalog.running())

    return HTMLResponse(viewer.catalog.ask(draw))


def _card(viewer: Viewer, asked: _Card) -> Response:
    if not (id := asked.id or viewer.sessions.latest()):
        return HTMLResponse(rail.welcome(viewer.library.places(), has_logs=bool(viewer.catalog.latest())))
    with viewer.session(id) as session:
        total = len(session.presenter.outline.prompts)
        first = asked.first if asked.first <= total else max(1, total - PROMPTS_PER_PAGE + 1)
        count = max(asked.last - first + 1, 0) + PROMPTS_PER_PAGE * asked.more
        story = session.presenter.story(first - 1, count, asked.drawn)
    state = viewer.catalog.state(session.copy.key)
    needed = None if asked.drawn else max(asked.last, first)  # only the first paint is in a hurry
    return HTMLResponse(card.card(story, needed=needed, anchor=asked.anchor, running=bool(state and state.is_running)))


def _steps(viewer: Viewer, asked: _Steps) -> Response:
    with viewer.session(asked.id) as session:
        timeline = session.presenter.timeline(asked.prompt, 0, asked.count + STEPS_PER_PAGE * asked.more, asked.drawn)
        story = session.presenter.story(count=0)
    return HTMLResponse(card.steps(timeline, story))


def _text(viewer: Viewer, asked: _Text) -> Response:
    with viewer.session(asked.id) as session:
        excerpt = session.presenter.text(asked.prompt, asked.part, asked.limit, asked.step, asked.item)
    return HTMLResponse(card.text(excerpt, asked.part))


def _export(viewer: Viewer, asked: _Export) -> Response:
    after, count = asked.first - 1, asked.last and asked.last - asked.first + 1
    with viewer.session(asked.id) as session:
        export = export_session(session.handle, asked.format, after=after, count=count, cost=True)
    return JSONResponse({"text": session_file(export, asked.format), "note": masking_note(export.masked)})


ROUTES = [
    route("/fragments/rail", _Rail, _rail),
    route("/fragments/card", _Card, _card, "POST"),
    route("/fragments/steps", _Steps, _steps, "POST"),
    route("/fragments/text", _Text, _text),
    route("/fragments/export", _Export, _export),
]
