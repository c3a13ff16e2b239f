"""Declare the options that several commands take."""

from pathlib import Path

import click

json_option = click.option("--json", "as_data", is_flag=True, help="Print JSON.")
cost_option = click.option("--cost", is_flag=True, help="Add what the tokens cost at the vendors' list prices.")

DEFAULT_PORT = 7411
port_option = click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    help=f"Listen on this port; 0 is any free one. [default: {DEFAULT_PORT}, or the next free one]",
)
no_open_option = click.option("--no-open", is_flag=True, help="Only print the address; open no browser.")


def _add_paths(context: click.Context, _: click.Parameter, paths: tuple[Path, ...]) -> None:
    context.obj.from_paths = paths


from_option = click.option(
    "--from",
    multiple=True,
    type=click.Path(exists=True, readable=False, path_type=Path),
    callback=_add_paths,
    expose_value=False,
    is_eager=True,
    metavar="PATH",
    help="Also read this pack, this log, or a folder of either; may be repeated.",
)


def _join_team(context: click.Context, _: click.Parameter, with_team: bool) -> None:
    context.obj.with_team = with_team


def _needs_team(context: click.Context, _: click.Parameter, user: str) -> str:
    if user and not context.obj.with_team:
        raise click.UsageError("--user chooses among the team's sessions, so it needs --team.", context)
    return user


team_option = click.option(
    "--team",
    is_flag=True,
    callback=_join_team,
    expose_value=False,
    is_eager=True,
    help="Include the sessions on your team's server.",
)
user_option = click.option(
    "--user", default="", callback=_needs_team, metavar="EMAIL", help="With --team: only what this member pushed."
)
