"""The review page: its parts as the server's script asks for them, and all of it as one file."""

from backstory._review.models import FileDiff, Review, ReviewExport
from backstory._sealed import Sealed
from backstory._story.models import MessageStep, Story, ToolStep
from backstory._views.html.engine import macro, render


def overview(review: Sealed[Review], revision: int) -> str:
    return macro("overview.html", "overview")(review.value, revision=revision)


def diff(review: Sealed[Review], diffs: Sealed[list[FileDiff]]) -> str:
    return macro("changes.html", "rows")(review.value, diffs.value[0], live=True)


def edit(steps: Sealed[list[MessageStep | ToolStep]], story: Sealed[Story]) -> str:
    draw, folder = macro("causes.html", "edit"), story.value.session.working_dir
    return "".join(draw(step, folder, live=True) for step in steps.value)


def review_page(sealed: Sealed[ReviewExport]) -> str:
    return render("review_export.html", export=sealed.value, masked=sealed.masked)
