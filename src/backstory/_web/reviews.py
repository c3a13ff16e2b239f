"""Define what the review page needs of a server's reviews, whether they are made from a repository or stored."""

import hashlib
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from typing import Protocol

import msgspec

from backstory._review.models import DiffLine, FileDiff, Review, ReviewExport, Writing
from backstory._sealed import Sealed
from backstory._sources.source import Copy
from backstory._terms import Format


class ShownReview(Protocol):
    """This gives the parts of one review. Files and prompts are named by their positions in its overview."""

    overview: Sealed[Review]  # of its prompts, only the first batch need have chains

    def with_chains(self, positions: slice) -> Sealed[Review]:
        """Return the overview, with the chains of at least the prompts at these positions."""

    def diffs(self, files: Iterable[int], start: int, count: int) -> Sealed[list[FileDiff]]:
        """Return `count` rows of each file's diff, from row `start`."""

    def first_row(self, file: int, is_wanted: Callable[[DiffLine], bool]) -> int:
        """Return the position of the first wanted row in a file's diff, or 0."""

    def writing(self, prompt: int, step: int, file: int | None, line: int) -> Sealed[Writing]:
        """Show how a prompt's step changed a file around a line, which is numbered as by `DiffLine.number`."""


class Reviews(Protocol):
    """This holds the reviews of one server. A page that has visited one asks for its parts by its revision."""

    @property
    def has_repository(self) -> bool:
        """Say whether a visitor may name any range."""

    def visit(self, name: str) -> tuple[Sealed[Review], str]:
        """Return a review as it is now and its revision, by the `range` in the page's address, which may be empty."""

    def use(self, revision: str) -> AbstractContextManager[ShownReview]:
        """Hold a review for one request. Raise a BackstoryError if it is gone."""

    def export(self, revision: str, format: Format) -> Sealed[ReviewExport]:
        """Return what the page's buttons save."""

    def sessions(self) -> dict[str, Copy]:
        """Return the reviews' sessions by their masked ids, for those that the library lacks."""


def revision_of(review: Review) -> str:
    """Return a name that stays the same for as long as every file, line, prompt and session keeps its position."""
    prompts = [(prompt.session, prompt.ordinal) for prompt in review.prompts]
    sessions = [linked.row.session.run_id for linked in review.sessions]
    positions = review.range, review.files, prompts, sessions, [commit.oid for commit in review.commits]
    return hashlib.blake2b(msgspec.json.encode(positions), digest_size=4).hexdigest()
