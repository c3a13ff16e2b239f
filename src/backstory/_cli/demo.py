from pathlib import Path

import click

from backstory._cli.app import App
from backstory._cli.options import no_open_option, port_option
from backstory._cli.serve import run_viewer
from backstory._library.full import FullLibrary
from backstory._library.library import Setup


@click.command("demo")
@port_option
@no_open_option
@click.pass_obj
def command(app: App, port: int | None, no_open: bool) -> None:
    """Open the viewer on a made-up history, with a branch to review.

    It lives in a temporary folder. Your own logs and cache are left alone.
    """
    from tempfile import TemporaryDirectory

    from backstory._demo.play import play
    from backstory._readers.agent import Machine

    with TemporaryDirectory(prefix="backstory-demo-", ignore_cleanup_errors=True) as folder:
        home = Path(folder).resolve()
        repository = play(home)
        # With no cache, nothing can be writing to the folder while it is removed.
        library = FullLibrary(Setup(machine=Machine(home), warn=app.warn))
        run_viewer(app, library, repository, port=port, open_browser=not no_open)
