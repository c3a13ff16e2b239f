import sys

import click
from msgspec.structs import replace

from backstory._cli.app import App
from backstory._cli.filters import filters
from backstory._cli.options import from_option, json_option, team_option, user_option
from backstory._index.filters import Filter
from backstory._index.usage.models import GROUPINGS, PERIODS, Grouping


@click.command("usage")
@click.option(
    "--by", type=click.Choice(GROUPINGS, case_sensitive=False), default="day", help="What a row is. [default: day]"
)
@filters
@from_option
@team_option
@user_option
@json_option
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV, for a spreadsheet.")
@click.pass_obj
def command(app: App, by: Grouping, filter: Filter, user: str, as_data: bool, as_csv: bool) -> None:
    """Sum tokens, prices, prompts and changed lines.

    Each model call counts once, on its own day in local time. Here --since and --until pick calls, not sessions.
    Prices are the vendors' list prices, whatever your plan.
    """
    from backstory._views import usage_wording

    if as_data and as_csv:
        raise click.UsageError("Give only one of --json and --csv.")
    if filter.since and filter.until and filter.since >= filter.until:
        raise click.UsageError("--since must be earlier than --until.")
    table = app.library.usage_table(replace(filter, user=user), by)
    if as_data:
        app.print_json(table.value.rows)
    elif as_csv:
        sys.stdout.buffer.write(usage_wording.as_csv(table).encode())
    elif table.value.rows:
        from backstory._views.terminal.usage import draw_usage

        draw_usage(app.terminal, table)
    sys.stdout.flush()
    if not table.value.rows:
        app.say_none_found("no usage matches")
    for note in usage_wording.notes(table.value.summed, is_by_time=by in PERIODS or bool(filter.since or filter.until)):
        app.say(note)
    for note in app.library.notes_on_orphans(filter):
        app.say(note)
