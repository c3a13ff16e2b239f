"""Start the viewer, which is all that the command line knows of this package."""

import threading
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from secrets import token_urlsafe

from backstory._library.full import FullLibrary
from backstory._review.git.ranges import Request
from backstory._web.app import application
from backstory._web.fragments import warm_up
from backstory._web.local import LocalViewer
from backstory._web.repository_reviews import RepositoryReviews
from backstory._web.server import HOST, listen, serve


def start_viewer(
    library: FullLibrary,
    folder: Path,
    request: Request | None,
    *,
    port: int,
    or_next: bool,
    announce: Callable[[str], None],
) -> None:
    """Serve until Ctrl-C, and `announce` the address once it answers.

    The review page is of the repository at `folder`. With a `request`, the address leads to that page.
    """
    if request:  # a wrong range is reported here; the review itself is made for each visit
        library.check_range(folder, request)
    reviews = RepositoryReviews(library, folder, request)
    viewer, token = LocalViewer(library, reviews), token_urlsafe(24)
    with closing(reviews), listen(port, or_next=or_next) as listener:

        def on_ready() -> None:
            announce(f"http://{HOST}:{listener.getsockname()[1]}{'/review' if request else '/'}?token={token}")
            if not request:
                threading.Thread(target=warm_up, args=[viewer], daemon=True).start()

        serve(application(viewer, token), listener, on_ready)
