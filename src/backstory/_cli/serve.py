import os
import sys
import threading
from pathlib import Path
from typing import TYPE_CHECKING

import click

from backstory._cli.app import App
from backstory._cli.options import DEFAULT_PORT, from_option, no_open_option, port_option
from backstory._library.full import FullLibrary

if TYPE_CHECKING:
    from backstory._review.git.ranges import Request


@click.command("serve")
@port_option
@no_open_option
@from_option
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
    from backstory._cli import auto_archive
    from backstory._web.start import start_viewer

    def announce(address: str) -> None:
        print(address, flush=True)
        app.say("the viewer is at that address; Ctrl-C ends it")
        if library.archives_by_itself:
            auto_archive.repeat()
        if open_browser:
            threading.Thread(target=open_in_browser, args=[address], daemon=True).start()

    wanted = DEFAULT_PORT if port is None else port
    start_viewer(library, folder, request, port=wanted, or_next=port is None, announce=announce)


def open_in_browser(address: str) -> None:
    import webbrowser

    # With no display, Python would pick a text browser, which takes over the terminal and runs no script.
    if sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER"))):
        webbrowser.open(address)
