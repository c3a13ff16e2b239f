import os
import sys
import threading
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import click

from backstory._cli.app import App
from backstory._cli.options import DEFAULT_PORT, no_open_option, port_option
from backstory._library.full import FullLibrary

if TYPE_CHECKING:
    from backstory._review.git.ranges import Request


@click.command("serve")
@port_option
@no_open_option
@click.pass_obj
def command(app: App, port: int | None, no_open: bool) -> None:
    """Open the viewer on this machine's sessions.

    It prints its address, which holds a token: only whoever has that can read the sessions.
    """
    run_viewer(app, FullLibrary(app.setup), Path.cwd(), port=port, open_browser=not no_open)


def run_viewer(
    app: App,
    library: FullLibrary,
    folder: Path,
    *,
    port: int | None,
    open_browser: bool,
    request: "Request | None" = None,
) -> None:
    """Serve until Ctrl-C. The review page is of the repository at `folder`; with a `request`, it is opened first."""
    from secrets import token_urlsafe

    from backstory._web.app import application
    from backstory._web.fragments import warm_up
    from backstory._web.reviews import Subject
    from backstory._web.routing import Viewer
    from backstory._web.server import HOST, listen, serve

    viewer, token = Viewer(library, Subject(folder, request)), token_urlsafe(24)
    with closing(viewer.reviews), listen(DEFAULT_PORT if port is None else port, or_next=port is None) as listener:
        if request:
            viewer.reviews.prepare()  # so that a wrong range is reported here, and not on a page
        page = "/review" if request else "/"
        address = f"http://{HOST}:{listener.getsockname()[1]}{page}?token={token}"

        def announce() -> None:
            print(address, flush=True)
            app.say("the viewer is at that address; Ctrl-C ends it")
            if not request:
                threading.Thread(target=warm_up, args=[viewer], daemon=True).start()
            if open_browser:
                threading.Thread(target=_open, args=[address], daemon=True).start()

        serve(application(viewer, token), listener, announce)


def _open(address: str) -> None:
    import webbrowser

    # With no display, Python would pick a text browser, which takes over the terminal and runs no script.
    if sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER"))):
        webbrowser.open(address)
