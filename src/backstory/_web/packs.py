"""Packs for the export buttons. These routes are private: only our own script knows them."""

from urllib.parse import quote

from msgspec import Struct
from starlette.responses import Response

from backstory._errors import BackstoryError
from backstory._library.packs import Pack, PackContents
from backstory._review.queries.reviewer import Reviewer
from backstory._views.pack_wording import contents
from backstory._web.routing import Viewer, route


class _Session(Struct):
    id: str


class _Review(Struct):
    revision: str


def _session(viewer: Viewer, asked: _Session) -> Response:
    with viewer.session(asked.id) as session:
        return _download(PackContents.of_sessions([session.handle], viewer.sealer).pack())


def _review(viewer: Viewer, asked: _Review) -> Response:
    with viewer.reviews.use(asked.revision) as reviewer:
        if not isinstance(reviewer, Reviewer):
            raise BackstoryError("a review can be packed only where its repository is")
        return _download(PackContents.of_range(reviewer, viewer.sealer).pack())


def _download(pack: Pack) -> Response:
    return Response(pack.data, media_type="application/zstd", headers={"Backstory-Note": quote(contents(pack.report))})


ROUTES = [route("/fragments/pack", _Session, _session), route("/fragments/review/pack", _Review, _review)]
