"""Serve the usage page's route, which is private like the other fragments'."""

from typing import Annotated, Literal

from msgspec import Meta, Struct
from starlette.responses import HTMLResponse, Response

from backstory._index.usage.models import ASPECTS, DEFAULT_DAYS, Period, UsageChoice
from backstory._views.html import usage
from backstory._views.wording import READERS_ZONE
from backstory._web.routing import route
from backstory._web.viewer import Viewer


class _Usage(Struct):
    """These are the parameters of the page's address, which `UsageChoice` explains."""

    days: Annotated[int, Meta(ge=0, le=36500)] = DEFAULT_DAYS
    step: Period | None = None
    measure: Literal["cost", "tokens"] = "cost"
    period: str = ""
    sessions: Annotated[int, Meta(ge=1, le=100_000)] = usage.SESSIONS_AT_FIRST
    user: str = ""
    model: str = ""
    project: str = ""
    branch: str = ""
    agent: str = ""


def _usage(viewer: Viewer, asked: _Usage) -> Response:
    only = {aspect: key for aspect in ASPECTS if (key := getattr(asked, aspect))}
    choice = UsageChoice(days=asked.days, step=asked.step, measure=asked.measure, period=asked.period, only=only)
    overview = viewer.ask(lambda library: library.usage_overview(choice, READERS_ZONE.get()))
    return HTMLResponse(usage.overview(overview, asked.sessions))


ROUTES = [route("/fragments/usage", _Usage, _usage)]
