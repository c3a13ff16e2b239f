import click

from backstory._cli.app import App
from backstory._cli.options import json_option
from backstory._config import config_path
from backstory._library.doctor import check_up
from backstory._views.data import as_json


@click.command("doctor")
@json_option
@click.pass_obj
def command(app: App, as_data: bool) -> None:
    """Say where logs were sought, and what could not be read."""
    complaints: list[str] = []
    checkup = check_up(app.open_library(complaints.append), config_path(), complaints)
    if as_data:
        app.print_json(as_json(checkup))
    else:
        from backstory._views.terminal.library import draw_checkup

        draw_checkup(app.terminal, checkup)
