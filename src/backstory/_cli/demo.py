import threading
from pathlib import Path

import click

from backstory._cli.app import App
from backstory._cli.options import no_open_option, port_option
from backstory._cli.serve import open_in_browser, run_viewer
from backstory._errors import BackstoryError
from backstory._library.full import FullLibrary
from backstory._library.library import Setup


@click.command("demo")
@click.option("--team", is_flag=True, help="Show a team server, to which made-up members have pushed that history.")
@port_option
@no_open_option
@click.pass_obj
def command(app: App, team: bool, port: int | None, no_open: bool) -> None:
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
        if team:
            _run_team(app, library, repository, home, port=port, open_browser=not no_open)
        else:
            run_viewer(app, library, repository, port=port, open_browser=not no_open)


def _run_team(
    app: App, library: FullLibrary, repository: Path, home: Path, *, port: int | None, open_browser: bool
) -> None:
    """Serve until Ctrl-C. The members push as any client does, and then the visitor gets a sign-in link."""
    from backstory._cli.team import TEAM_PORT, team_database
    from backstory._client.connection import Connection
    from backstory._client.login import Login
    from backstory._demo.team import ROBOT, VISITOR, pushes
    from backstory._readers.agent import Machine

    with team_database(home / "team.db") as database:
        from backstory._team import commands
        from backstory._team.settings import Settings

        prepared = pushes(library, repository)

        def populate(address: str) -> None:
            try:
                for email, push in prepared.items():
                    token = commands.add(database, email, "member", name="laptop").token
                    push.send(Connection(Login(address, token)))
                commands.add(database, ROBOT, "read-only", name="pull requests")
                link = str(commands.add(database, VISITOR, "admin", name="laptop").link)
            except BackstoryError as error:
                app.say(f"the demo's members could not push: {error}; Ctrl-C ends it")
                return
            print(link, flush=True)
            app.say("that link signs one browser in as the team's admin; Ctrl-C ends it")
            if open_browser:
                open_in_browser(link)

        def on_ready(address: str) -> None:
            threading.Thread(target=populate, args=[address], daemon=True).start()

        settings = Settings(port=TEAM_PORT if port is None else port, or_next_port=port is None)
        commands.serve(database, settings, Setup(machine=Machine(home), warn=app.warn), on_ready)
