"""Gather what a push holds. All of it is masked before anything is sent, so that it can be shown first."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct, json

from backstory._client.connection import Connection
from backstory._client.review import review_to_push
from backstory._client.sending import Frame, send_sessions
from backstory._errors import BackstoryError
from backstory._library.handle import SessionHandle
from backstory._library.packs import PackContents
from backstory._packs import format, reviews
from backstory._packs.limits import in_mib
from backstory._packs.protocol import SavedReview
from backstory._packs.writer import Label
from backstory._render import Sealer
from backstory._review.git.repository import Repository
from backstory._sealed import Sealed
from backstory._story.models import PackedRow, PackReport, PushReport, ReviewToPush

if TYPE_CHECKING:
    from backstory._review.queries.reviewer import Reviewer


class PushResult(Struct, kw_only=True):
    """This is what `push --json` prints. The attributes are the JSON names, which are public and frozen."""

    sessions: list[PackedRow]
    masked: int
    sent: int = 0  # the sessions that the server lacked, wholly or in part
    link: str | None = None  # to the review


class Push:
    """A push holds masked sessions, by the repository that they are pushed from, and perhaps a review."""

    def __init__(self, sealer: Sealer) -> None:
        self._sealer, self._report = sealer, PackReport("", [], 0)
        self._frames: dict[bytes, tuple[Sealed[Label], list[Frame]]] = {}  # by the label's JSON
        self._review: Sealed[reviews.PushedReview] | None = None

    @classmethod
    def of_range(cls, reviewer: "Reviewer", sealer: Sealer, *, whole: bool = False) -> "Push":
        push, contents = cls(sealer), PackContents.of_range(reviewer, sealer, whole=whole)
        push._add(contents, contents.label())
        push._review = review_to_push(reviewer, contents.sealer)
        push._report.masked = push._review.masked
        return push

    @classmethod
    def of_sessions(cls, sessions: Iterable[SessionHandle], sealer: Sealer, folder: Path | None = None) -> "Push":
        """Take whole sessions, one at a time. One whose own folder is gone is taken to be of `folder`'s repository."""
        push, seen = cls(sealer), set[tuple[str, str]]()
        usual = sealer.seal(Label(repository=Repository(folder).name if folder else None))
        for session in sessions:
            if (key := (session.run.source, session.run.id)) not in seen:
                seen.add(key)
                contents = PackContents.of_sessions([session], sealer)
                label = contents.label()
                push._add(contents, label if label.value.repository else usual)
        return push

    def report(self) -> Sealed[PushReport]:
        summary = None
        if self._review:
            overview = self._review.value.overview
            summary = ReviewToPush(self._review.value.branch, len(overview.commits), len(overview.files))
        return Sealed(PushReport(self._report, summary), self._report.masked)

    def result(self) -> PushResult:
        return PushResult(sessions=self._report.sessions, masked=self._report.masked)

    def send(self, connection: Connection) -> PushResult:
        """Send the sessions, and then the review that names them. After any failure it can be sent again."""
        result, limits = self.result(), connection.version
        review = self._review and reviews.write_review(self._review)
        if review and len(review) > limits.most_sent:
            raise BackstoryError(f"the review is too large, at over {in_mib(limits.most_sent)}; push a shorter range")
        for label, frames in self._frames.values():
            sent = send_sessions(connection, label, frames)
            result.sent += sent.sessions
            result.masked += sent.masked
        if review:
            result.link = self._sealer.mask(connection.upload("/api/v1/reviews", review, SavedReview).link)
        return result

    def _add(self, contents: PackContents, label: Sealed[Label]) -> None:
        _, frames = self._frames.setdefault(json.encode(label.value), (label, []))
        frames += (Frame.of(session.value) for session in contents.sessions())
        report = contents.report().value
        self._report.range = report.range
        self._report.sessions += report.sessions
        self._report.masked += report.masked


def check_may_push(connection: Connection) -> None:
    """Raise now whatever would stop a push, before the work of gathering it."""
    version = connection.version
    if version.role == "read-only":
        raise BackstoryError(f"your token for {connection.server} is read-only; log in with one that may push")
    if version.pack < format.VERSION:
        raise BackstoryError(f"{connection.server} is older than this client; ask its operator to upgrade backstory")
