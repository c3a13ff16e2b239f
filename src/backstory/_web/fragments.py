"""Serve the pieces of a session that the page asks for. These routes are private: only our own script knows them."""

from contextlib import suppress
from typing import Annotated

from msgspec import Meta, Struct, to_builtins
from starlette.responses import HTMLResponse, JSONResponse, Response

from backstory._library.exports import export_session
from backstory._story.models import Part
from backstory._terms import Format
from backstory._views.exports import session_file
from backstory._views.html import card
from backstory._views.html.engine import PROMPTS_PER_PAGE, STEPS_PER_PAGE
from backstory._views.wording import cuts_note, masking_note
from backstory._web.packs import SESSION_PACK
from backstory._web.routing import Count, Ordinal, route
from backstory._web.viewer import Viewer


class _Card(Struct):
    """This asks for prompts `first` through `last`, and with `more` a page after them. No id means the latest."""

    id: str
    first: Ordinal = 1
    last: Count = 0
    anchor: Annotated[str, Meta(pattern="^[a-z0-9-]{1,20}$")] = "t"
    more: bool = True
    drawn: list[int] = []
    replies_from: dict[int, Count] = {}  # by ordinal, the first reply that is to stay however many follow


class _Steps(Struct):
    """This asks for a prompt's first `count` steps, and with `more` a page after them."""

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


class _Match(Struct):
    id: str
    prompt: Count
    words: Annotated[list[str], Meta(max_length=100)]


class _Export(Struct):
    id: str
    format: Format
    first: Ordinal = 1
    last: Ordinal | None = None
    full: bool = False

    def __post_init__(self) -> None:
        if self.last is not None and self.last < self.first:
            raise ValueError("the last prompt comes before the first")


def warm_up(viewer: Viewer) -> None:
    """Draw the first page once while the browser is still starting."""
    with suppress(Exception):  # the page's own request will meet the same fault, and tell of it
        _card(viewer, _Card(""))


def _card(viewer: Viewer, asked: _Card) -> Response:
    if not (id := asked.id or viewer.latest()):
        return HTMLResponse(viewer.welcome())
    with viewer.session(id) as session:
        total = len(session.presenter.outline.prompts)
        first = asked.first if asked.first <= total else max(1, total - PROMPTS_PER_PAGE + 1)
        count = max(asked.last - first + 1, 0) + PROMPTS_PER_PAGE * asked.more
        is_growing = session.is_growing
        story = session.presenter.story(first - 1, count, asked.drawn, asked.replies_from, is_growing=is_growing)
    running = bool(viewer.running([story.value.session]))
    needed = None if asked.drawn else max(asked.last, first)  # only the first paint is in a hurry
    return HTMLResponse(card.card(story, needed=needed, anchor=asked.anchor, running=running))


def _steps(viewer: Viewer, asked: _Steps) -> Response:
    with viewer.session(asked.id) as session:
        timeline = session.presenter.timeline(asked.prompt, 0, asked.count + STEPS_PER_PAGE * asked.more, asked.drawn)
        story = session.presenter.story(count=0)
    return HTMLResponse(card.steps(timeline, story))


def _text(viewer: Viewer, asked: _Text) -> Response:
    with viewer.session(asked.id) as session:
        excerpt = session.presenter.text(asked.prompt, asked.part, asked.limit, asked.step, asked.item)
    return HTMLResponse(card.text(excerpt, asked.part))


def _match(viewer: Viewer, asked: _Match) -> Response:
    with viewer.session(asked.id) as session:
        return JSONResponse(to_builtins(session.presenter.match(asked.prompt, asked.words)))


def _export(viewer: Viewer, asked: _Export) -> Response:
    after, count = asked.first - 1, asked.last and asked.last - asked.first + 1
    with viewer.session(asked.id) as session:
        export = export_session(session.handle, asked.format, after=after, count=count, full=asked.full, cost=True)
    notes = [cuts_note(export.value, "choose “Leave nothing out”"), masking_note(export.masked)]
    return JSONResponse({"text": session_file(export, asked.format), "note": " ".join(filter(None, notes))})


ROUTES = [
    route("/fragments/card", _Card, _card, "POST"),
    route("/fragments/steps", _Steps, _steps, "POST"),
    route("/fragments/text", _Text, _text),
    route("/fragments/match", _Match, _match, "POST"),
    route("/fragments/export", _Export, _export),
    SESSION_PACK,
]
