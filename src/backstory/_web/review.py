"""The pieces of the review page. These routes are private: only our own script knows them."""

from msgspec import Struct
from starlette.responses import HTMLResponse, JSONResponse, Response

from backstory._library.exports import export_review
from backstory._review.models import Reason
from backstory._terms import Format
from backstory._views.exports import review_file
from backstory._views.html import review
from backstory._views.html.engine import LINES_PER_PAGE
from backstory._views.wording import masking_note
from backstory._web.routing import Count, Viewer, route

_ROWS_BEFORE = 20


class _Overview(Struct):
    pass


class _Diff(Struct):
    """A page of a file's rows: from `start`, up to `end`, or else where a prompt's or a reason's lines begin."""

    revision: Count
    file: Count
    start: Count = 0
    end: Count | None = None
    prompt: Count | None = None
    reason: Reason | None = None


class _Edit(Struct):
    """A step of a prompt, by the prompt's place in the review, and perhaps the line that was asked about."""

    revision: Count
    prompt: Count
    step: Count
    file: Count | None = None
    line: Count = 0


class _Export(Struct):
    revision: Count
    format: Format


def _overview(viewer: Viewer, _: _Overview) -> Response:
    revision, overview = viewer.reviews.visit()
    return HTMLResponse(review.overview(overview, revision))


def _diff(viewer: Viewer, asked: _Diff) -> Response:
    start, count, cause = asked.start, LINES_PER_PAGE, asked.reason or asked.prompt
    with viewer.reviews.use(asked.revision) as reviewer:
        if asked.end:
            start, count = max(asked.end - count, 0), min(asked.end, count)
        elif (
            cause is not None
            and (row := reviewer.first_row(asked.file, lambda line: cause in (line.prompt, line.reason))) >= count
        ):
            start = row - _ROWS_BEFORE
        return HTMLResponse(review.diff(reviewer.overview, reviewer.diffs([asked.file], start, count)))


def _edit(viewer: Viewer, asked: _Edit) -> Response:
    with viewer.reviews.use(asked.revision) as reviewer:
        return HTMLResponse(review.edit(reviewer.writing(asked.prompt, asked.step, asked.file, asked.line)))


def _export(viewer: Viewer, asked: _Export) -> Response:
    with viewer.reviews.use(asked.revision) as reviewer:
        export = export_review(reviewer, viewer.sealer, asked.format)
    return JSONResponse({"text": review_file(export, asked.format), "note": masking_note(export.masked)})


ROUTES = [
    route("/fragments/review", _Overview, _overview),
    route("/fragments/review/diff", _Diff, _diff),
    route("/fragments/review/edit", _Edit, _edit),
    route("/fragments/review/export", _Export, _export),
]
