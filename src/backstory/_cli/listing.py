import click
from msgspec.structs import replace

from backstory._cli.app import App
from backstory._cli.filters import filters
from backstory._cli.options import cost_option, from_option, json_option, team_option, user_option
from backstory._index.filters import Filter

_SCREENFUL = 50


@click.command("list")
@filters
@click.option(
    "--limit", type=click.IntRange(1), metavar="N", help=f"Only the latest N. [default: {_SCREENFUL} on a terminal]"
)
@cost_option
@from_option
@team_option
@user_option
@json_option
@click.pass_obj
def command(app: App, filter: Filter, limit: int | None, cost: bool, user: str, as_data: bool) -> None:
    """List the sessions of all agents, the latest first."""
    filter = replace(filter, user=user)
    if as_data:
        app.print_json(sessions := app.library.list(filter, limit=limit, cost=cost))
        if not sessions:
            app.say_none_found("no session matches")
        return
    from backstory._views.terminal.library import draw_listing

    limit = limit or (_SCREENFUL if app.terminal.is_terminal else None)
    listing = app.library.listing(filter, limit=limit, priced=cost, summed=True)
    if listing.value.rows:
        draw_listing(app.terminal, listing)
    else:
        app.say_none_found("no session matches")
