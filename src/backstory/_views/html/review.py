"""The review page: its parts as the server's script asks for them, and all of it as one file."""

from backstory._review.models import FileDiff, Review, ReviewExport, Writing
from backstory._sealed import Sealed
from backstory._views.html.engine import macro, render


def overview(review: Sealed[Review], revision: int) -> str:
    return macro("overview.html", "overview")(review.value, revision=revision)


def diff(review: Sealed[Review], diffs: Sealed[list[FileDiff]]) -> str:
    return macro("changes.html", "rows")(review.value, diffs.value[0], live=True)


def edit(writing: Sealed[Writing]) -> str:
    return macro("chain.html", "writing")(writing.value)


def review_page(sealed: Sealed[ReviewExport]) -> str:
    return render("review_export.html", export=sealed.value, masked=sealed.masked)
