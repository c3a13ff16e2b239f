"""Hold the reviews of a repository on this machine. Each visit makes one afresh, so that the page follows the work."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from backstory._errors import BackstoryError
from backstory._library.exports import export_review
from backstory._library.full import FullLibrary
from backstory._review.git.ranges import Request, parse_request
from backstory._review.models import Review, ReviewExport
from backstory._sealed import Sealed
from backstory._sources.source import Copy
from backstory._terms import Format
from backstory._views.html.engine import BATCH
from backstory._web.reviews import revision_of

if TYPE_CHECKING:
    from backstory._review.queries.reviewer import Reviewer

_MOST_KEPT = 4  # for tabs that show different ranges


class RepositoryReviews:
    def __init__(self, library: FullLibrary, folder: Path, request: Request | None) -> None:
        """`request` says what a page shows if it names no range; by default, the current branch."""
        self._library, self._folder, self._request = library, folder, request
        self._lock = threading.Lock()
        self._kept: dict[str, Reviewer] = {}  # by revision, the latest last

    @property
    def has_repository(self) -> bool:
        return bool(self._request or self._library.work_tree_of(self._folder))

    def visit(self, name: str) -> tuple[Sealed[Review], str]:
        request = parse_request(name) if name else self._request or Request()
        fresh = self._library.reviewer(self._folder, request, chains=BATCH)
        revision = revision_of(fresh.overview.value)
        with self._lock:
            if revision in self._kept:
                self._kept.pop(revision).close()
            elif len(self._kept) == _MOST_KEPT:
                oldest = next(iter(self._kept))
                self._kept.pop(oldest).close()
            self._kept[revision] = fresh
        return fresh.overview, revision

    @contextmanager
    def use(self, revision: str) -> Iterator["Reviewer"]:
        with self._lock:
            if revision not in self._kept:
                raise BackstoryError("this review is no longer open; reload the page")
            yield self._kept[revision]

    def export(self, revision: str, format: Format) -> Sealed[ReviewExport]:
        with self.use(revision) as reviewer:
            return export_review(reviewer, self._library.sealer, format)

    def sessions(self) -> dict[str, Copy]:
        return {id: copy for reviewer in list(self._kept.values()) for id, copy in reviewer.sessions().items()}

    def close(self) -> None:
        """Close without waiting for a request, so that Ctrl-C is not held up."""
        for reviewer in list(self._kept.values()):
            reviewer.close()
