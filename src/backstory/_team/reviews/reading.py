"""Read stored reviews for the review page and for the list of them. No request reads more than one review."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import groupby, islice
from operator import itemgetter

from sqlalchemy import ColumnElement, Connection, select

from backstory._errors import BackstoryError, NotFound
from backstory._packs import reviews as pushed
from backstory._packs.protocol import SavedReview
from backstory._render import Sealer
from backstory._review.models import DiffLine, FileDiff, Review, ReviewExport, Writing
from backstory._sealed import Sealed
from backstory._sources.source import Copy
from backstory._team.reviews.tables import diffs, quoted, reviews, steps
from backstory._team.reviews.views import ReviewViews, writing_of
from backstory._team.store import selection
from backstory._team.store.source import Store
from backstory._team.store.tables import from_blob, from_time, sessions, to_name
from backstory._team.tables import members
from backstory._terms import Format
from backstory._web.reviews import revision_of

_LARGEST_POSITION = 2**31 - 1


class StoredReviews:
    """A page names a review by its id, and its revision is that id with a name for its present shape."""

    has_repository = False

    def __init__(self, store: Store) -> None:
        self._store = store

    def visit(self, name: str) -> tuple[Sealed[Review], str]:
        with self._store.database.read() as connection:
            review = StoredReview(connection, name, self._store.sealer)
            return review.overview, review.revision

    @contextmanager
    def use(self, revision: str) -> Iterator["StoredReview"]:
        with self._store.database.read() as connection:
            review = StoredReview(connection, revision.partition(".")[0], self._store.sealer)
            if review.revision != revision:
                raise BackstoryError("this review has changed; reload the page")
            yield review

    def export(self, revision: str, format: Format) -> Sealed[ReviewExport]:
        raise NotFound("a pushed review is shared by its link; `backstory review --team -o FILE` makes a file")

    def sessions(self) -> dict[str, Copy]:
        return {}


class StoredReview:
    """This is one review within one transaction. It is masked as it is read too, so a new rule applies at once."""

    def __init__(self, connection: Connection, id: str, sealer: Sealer) -> None:
        self._connection, self._id, self._sealer = connection, to_name(id), sealer
        data = connection.scalar(select(reviews.c.overview).where(reviews.c.id == self._id))
        if data is None:
            raise NotFound("no pushed review has this link; it may have been removed")
        own = sessions.c.id.in_(select(quoted.c.session_id).where(quoted.c.review_id == self._id))
        rows = connection.scalars(select(diffs.c.rows).where(diffs.c.review_id == self._id).order_by(diffs.c.file))
        linked = [stored.row() for stored in selection.listed(connection, [own])]
        self._views = ReviewViews(from_blob(data, pushed.Overview), linked, list(rows))
        review = self._views.review()
        self.overview, self.revision = sealer.seal(review), f"{id}.{revision_of(review)}"

    def with_chains(self, positions: slice) -> Sealed[Review]:
        return self.overview

    def diffs(self, files: Iterable[int], start: int, count: int) -> Sealed[list[FileDiff]]:
        def hunks(file: int) -> list[list[DiffLine]]:
            shown = islice(self._rows(file), start, start + count)
            return [[line for _, line in hunk] for _, hunk in groupby(shown, itemgetter(0))]

        return self._sealer.seal([FileDiff(file, start, hunks(file)) for file in files])

    def first_row(self, file: int, is_wanted: Callable[[DiffLine], bool]) -> int:
        return next((position for position, (_, line) in enumerate(self._rows(file)) if is_wanted(line)), 0)

    def writing(self, prompt: int, step: int, file: int | None, line: int) -> Sealed[Writing]:
        positions, data = self._views.stored_positions, None
        if prompt < len(positions) and step <= _LARGEST_POSITION:
            conditions = steps.c.review_id == self._id, steps.c.prompt == positions[prompt], steps.c.step == step
            data = self._connection.scalar(select(steps.c.data).where(*conditions))
        if data is None:
            raise NotFound("that step wrote none of these lines")
        return self._sealer.seal(writing_of(from_blob(data, pushed.Step), file, line))

    def _rows(self, file: int) -> Iterator[tuple[int, DiffLine]]:
        if file >= len(self.overview.value.files):
            raise NotFound("this review has no such file")
        data = self._connection.execute(select(diffs.c.data).where(diffs.c.review_id == self._id, diffs.c.file == file))
        return self._views.rows(from_blob(data.scalar_one(), pushed.Diff))


def listed(
    connection: Connection, url: str, conditions: Iterable[ColumnElement[bool]], limit: int
) -> list[SavedReview]:
    """Return the reviews that meet the conditions, the one that changed last first."""
    columns = reviews.c["id", "project", "branch", "pushed", "commits", "prompts"]
    query = select(members.c.email, *columns).join_from(reviews, members).where(*conditions)
    return [
        SavedReview(
            id=row.id,
            link=f"{url}/reviews/{row.id}",
            user_email=row.email,
            project=row.project,
            branch=row.branch,
            pushed_at=from_time(row.pushed),
            commits=row.commits,
            prompts=row.prompts,
        )
        for row in connection.execute(query.order_by(reviews.c.pushed.desc()).limit(limit))
    ]
