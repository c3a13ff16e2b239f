"""The review that the server shows. Each visit to its page makes it afresh, so that it follows the repository."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from backstory._errors import BackstoryError
from backstory._library.full import FullLibrary
from backstory._review.models import Review
from backstory._sealed import Sealed
from backstory._sources.source import Copy

if TYPE_CHECKING:
    from backstory._review.git.ranges import Request
    from backstory._review.queries.reviewer import Reviewer


class Subject(Struct):
    folder: Path
    request: "Request | None" = None  # None is the current branch


class Reviews:
    def __init__(self, library: FullLibrary, subject: Subject) -> None:
        self._library, self._subject = library, subject
        self._lock = threading.Lock()
        self._reviewer: Reviewer | None = None
        self._is_unseen = False
        self._revision = 0  # a page names files and prompts by their places, which hold for one revision

    @property
    def is_offered(self) -> bool:
        return bool(self._subject.request or self._library.work_tree_of(self._subject.folder))

    def prepare(self) -> None:
        """Make the review now, for the first visit."""
        with self._lock:
            self._renew()
            self._is_unseen = True

    def visit(self) -> tuple[int, Sealed[Review]]:
        with self._lock:
            reviewer = self._reviewer if self._reviewer and self._is_unseen else self._renew()
            self._is_unseen = False
            return self._revision, reviewer.overview

    @contextmanager
    def use(self, revision: int) -> Iterator["Reviewer"]:
        with self._lock:
            if self._reviewer is None or revision != self._revision:
                raise BackstoryError("the review has changed since this page was opened; reload it")
            yield self._reviewer

    def sessions(self) -> dict[str, Copy]:
        return self._reviewer.sessions() if self._reviewer else {}

    def close(self) -> None:
        """Close without waiting for a request, so that Ctrl-C is not held up."""
        if self._reviewer:
            self._reviewer.close()

    def _renew(self) -> "Reviewer":
        from backstory._review.git.ranges import Request

        fresh = self._library.reviewer(self._subject.folder, self._subject.request or Request())
        self._revision += self._reviewer is None or _places(self._reviewer) != _places(fresh)
        self.close()
        self._reviewer = fresh
        return fresh


def _places(reviewer: "Reviewer") -> object:
    return reviewer.overview.value.files, reviewer.overview.value.prompts
