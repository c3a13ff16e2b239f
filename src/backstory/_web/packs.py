"""Serve packs for the export buttons. Few visitors ask for one, so what makes them is imported late."""

from typing import TYPE_CHECKING
from urllib.parse import quote

from msgspec import Struct
from starlette.responses import Response

from backstory._errors import BackstoryError
from backstory._views.pack_wording import contents
from backstory._web.routing import route
from backstory._web.viewer import Viewer

if TYPE_CHECKING:
    from backstory._library.packs import Pack


class _Session(Struct):
    id: str


class _Review(Struct):
    revision: str


def _session(viewer: Viewer, asked: _Session) -> Response:
    from backstory._library.packs import PackContents

    with viewer.session(asked.id) as session:
        return _download(PackContents.of_sessions([session.handle], viewer.sealer).pack())


def _review(viewer: Viewer, asked: _Review) -> Response:
    from backstory._library.packs import PackContents
    from backstory._review.queries.reviewer import Reviewer

    with viewer.reviews.use(asked.revision) as reviewer:
        if not isinstance(reviewer, Reviewer):
            raise BackstoryError("a review can be packed only where its repository is")
        return _download(PackContents.of_range(reviewer, viewer.sealer).pack())


def _download(pack: "Pack") -> Response:
    return Response(pack.data, media_type="application/zstd", headers={"Backstory-Note": quote(contents(pack.report))})


SESSION_PACK = route("/fragments/pack", _Session, _session)
REVIEW_PACK = route("/fragments/review/pack", _Review, _review)
