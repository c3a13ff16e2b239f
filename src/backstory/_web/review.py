"""Serve the pieces of the review page. These routes are private: only our own script knows them."""

from typing import Annotated, Literal

from msgspec import Meta, Struct
from starlette.responses import HTMLResponse, JSONResponse, Response

from backstory._review.models import DiffLine, Reason
from backstory._terms import Format
from backstory._views.exports import review_file
from backstory._views.html import review
from backstory._views.html.engine import BATCH, LINES_PER_PAGE
from backstory._views.wording import masking_note
from backstory._web.packs import REVIEW_PACK
from backstory._web.routing import Count, route
from backstory._web.viewer import Viewer

_ROWS_BEFORE = 20


class _Overview(Struct):
    range: Annotated[str, Meta(max_length=2000)] = ""


class _Batch(Struct):
    revision: str
    part: Literal["prompts", "commits"]
    start: Count


class _Diff(Struct):
    """This asks for a page of a file's rows: from `start`, up to `end`, or at a prompt's, a reason's or one line."""

    revision: str
    file: Count
    start: Count = 0
    end: Count | None = None
    prompt: Count | None = None
    reason: Reason | None = None
    line: int | None = None

    def wants(self, row: DiffLine) -> bool:
        if self.prompt is not None:
            return self.prompt in (row.prompt, row.mover)
        return row.reason == self.reason if self.reason else row.number == self.line


class _Edit(Struct):
    """This asks for a step of a prompt, by the prompt's position in the review, perhaps around one line."""

    revision: str
    prompt: Count
    step: Count
    file: Count | None = None
    line: int = 0


class _Export(Struct):
    revision: str
    format: Format


def _overview(viewer: Viewer, asked: _Overview) -> Response:
    return HTMLResponse(review.overview(*viewer.reviews.visit(asked.range)))


def _batch(viewer: Viewer, asked: _Batch) -> Response:
    with viewer.reviews.use(asked.revision) as shown:
        positions = slice(asked.start, asked.start + BATCH)
        overview = shown.with_chains(positions) if asked.part == "prompts" else shown.overview
    return HTMLResponse(review.batch(overview, asked.part, asked.start))


def _diff(viewer: Viewer, asked: _Diff) -> Response:
    start, count = asked.start, LINES_PER_PAGE
    is_seeking = (asked.prompt, asked.reason, asked.line) != (None, None, None)
    with viewer.reviews.use(asked.revision) as shown:
        if asked.end:
            start, count = max(asked.end - count, 0), min(asked.end, count)
        elif is_seeking and (row := shown.first_row(asked.file, asked.wants)) >= count:
            start = row - _ROWS_BEFORE
        overview, diffs = shown.overview, shown.diffs([asked.file], start, count)
    return HTMLResponse(review.diff(overview, diffs))


def _edit(viewer: Viewer, asked: _Edit) -> Response:
    with viewer.reviews.use(asked.revision) as shown:
        return HTMLResponse(review.edit(shown.writing(asked.prompt, asked.step, asked.file, asked.line)))


def _export(viewer: Viewer, asked: _Export) -> Response:
    export = viewer.reviews.export(asked.revision, asked.format)
    return JSONResponse({"text": review_file(export, asked.format), "note": masking_note(export.masked)})


PAGE_ROUTES = [
    route("/fragments/review", _Overview, _overview),
    route("/fragments/review/batch", _Batch, _batch),
    route("/fragments/review/diff", _Diff, _diff),
    route("/fragments/review/edit", _Edit, _edit),
]
ROUTES = [*PAGE_ROUTES, route("/fragments/review/export", _Export, _export), REVIEW_PACK]
