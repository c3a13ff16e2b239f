import click

from backstory._cli.app import App
from backstory._cli.filters import filters
from backstory._cli.options import cost_option, json_option
from backstory._index.filters import Filter
from backstory._views.data import listing_json

_SCREENFUL = 50


@click.command("list")
@filters
@click.option(
    "--limit", type=click.IntRange(1), metavar="N", help=f"Only the latest N. [default: {_SCREENFUL} on a terminal]"
)
@cost_option
@json_option
@click.pass_obj
def command(app: App, chosen: Filter, limit: int | None, cost: bool, as_data: bool) -> None:
    """List the sessions of all agents, the latest first."""
    listing = app.library.listing(chosen, priced=cost, summed=not as_data)
    if as_data:
        app.print_json(listing_json(listing, limit))
    elif listing.value.rows:
        from backstory._views.terminal.library import draw_listing

        draw_listing(app.terminal, listing, limit or (_SCREENFUL if app.terminal.is_terminal else None))
    if not listing.value.rows:
        app.say_none_found("no session matches")
