import click

from backstory._cli.app import App
from backstory._cli.options import from_option, json_option


@click.command("doctor")
@from_option
@json_option
@click.pass_obj
def command(app: App, as_data: bool) -> None:
    """Say where logs were sought, and what could not be read."""
    report = app.library.doctor_report()
    if as_data:
        app.print_json(report.value)
    else:
        from backstory._views.terminal.library import draw_doctor_report

        draw_doctor_report(app.terminal, report)
