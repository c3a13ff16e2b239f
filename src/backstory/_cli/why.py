import re
from pathlib import Path

import click

from backstory._cli.app import App
from backstory._cli.options import from_option, json_option, team_option

Lines = tuple[Path, int, int]


def _lines(_: click.Context, __: click.Parameter, typed: str) -> Lines:
    """Read FILE:LINE or FILE:A-B, also as editors and compilers write it, with a column or a last colon."""
    place = re.fullmatch(r"(?s)(.+?)(?::|#L)(\d{1,9})(?:(?:-L?|–|,|\.\.)(\d{1,9})|:\d{1,9})?:?", typed.strip())
    if not place:
        raise click.BadParameter(f"{typed} names no line; give one such as cart.py:12 or cart.py:12-20")
    first, last = int(place[2]), int(place[3] or place[2])
    if not 1 <= first <= last:
        raise click.BadParameter(f"{typed} is not a range of lines, which count from 1")
    return Path(place[1]), first, last


@click.command("why")
@click.argument("lines", metavar="FILE:LINE", callback=_lines)
@click.option("--rev", metavar="REV", help="Take the file as it was at this commit.")
@click.option("--full", is_flag=True, help="Cut neither the quotations nor the edit. Secrets stay masked.")
@from_option
@team_option
@json_option
@click.pass_obj
def command(app: App, lines: Lines, rev: str | None, full: bool, as_data: bool) -> None:
    """Tell why a line is there, in the words that led to it.

    It quotes the request, the proposal, the plan and the corrections behind the line, and shows the edit that wrote
    it. FILE:A-B asks about several lines.
    """
    if as_data:
        app.print_json(result := app.library.why(*lines, rev=rev, full=full))
        notes = result.notes
    else:
        from backstory._views.terminal.why import draw_why, share_of_screen

        sealed = app.library.explained(*lines, rev=rev, share=None if full else share_of_screen(app.terminal))
        draw_why(app.terminal, sealed, full)
        notes = sealed.value.notes
    for note in notes:
        app.say(note)
