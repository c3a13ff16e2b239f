"""Draw the review page: its parts as the server's script asks for them, and all of it as one file."""

from typing import Literal

from backstory._review.models import FileDiff, Review, ReviewExport, Writing
from backstory._sealed import Sealed
from backstory._views.html.diff import numbered_sessions
from backstory._views.html.engine import BATCH, macro, render


def overview(review: Sealed[Review], revision: str) -> str:
    return macro("overview.html", "overview")(review.value, revision=revision)


def batch(review: Sealed[Review], part: Literal["prompts", "commits"], start: int) -> str:
    draw = macro("causes.html" if part == "prompts" else "overview.html", part)
    return draw(review.value, numbered_sessions(review.value), start, start + BATCH)


def diff(review: Sealed[Review], diffs: Sealed[list[FileDiff]]) -> str:
    return macro("changes.html", "rows")(review.value, diffs.value[0], live=True)


def edit(writing: Sealed[Writing]) -> str:
    return macro("chain.html", "writing")(writing.value)


def review_page(sealed: Sealed[ReviewExport]) -> str:
    return render("review_export.html", export=sealed.value, masked=sealed.masked)
