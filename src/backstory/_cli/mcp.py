from importlib.util import find_spec
from pathlib import Path

import click

from backstory._cli import auto_archive
from backstory._cli.app import App
from backstory._cli.options import from_option, team_option
from backstory._errors import BackstoryError
from backstory._library.full import FullLibrary


@click.command("mcp")
@click.option("--all", "all_projects", is_flag=True, help="Let it read every project's sessions.")
@click.option(
    "--repository",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    default=".",
    metavar="PATH",
    help="Serve the repository around this folder, and not the current one.",
)
@from_option
@team_option
@click.pass_obj
def command(app: App, all_projects: bool, repository: Path) -> None:
    """Let a coding agent ask why code is there, over MCP.

    The agent starts this command, and talks to it on standard input and output. It can only read, and only this
    repository's sessions unless an option adds more.
    """
    if not find_spec("mcp"):
        raise BackstoryError(
            "the MCP server needs the extra backstory[mcp]; install '.[mcp]' from a clone of backstory"
        )
    from backstory._mcp.scope import Scope
    from backstory._mcp.server import serve

    library = FullLibrary(app.setup)  # without a progress bar
    if library.archives_by_itself:
        auto_archive.repeat()
    serve(Scope(library, repository, all_projects))
