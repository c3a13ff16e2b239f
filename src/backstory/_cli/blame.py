import re
from pathlib import Path
from typing import BinaryIO

import click

from backstory._cli.app import App
from backstory._cli.options import from_option, json_option, team_option

Lines = tuple[int, int | None]


def _lines(_: click.Context, __: click.Parameter, typed: str | None) -> Lines:
    """Read a range of lines. As in git, a lone number runs to the end of the file."""
    if typed is None:
        return 1, None
    span = re.fullmatch(r"(\d{0,9})(?:(?:,|-|–|:|\.\.)(\+?)(\d{0,9}))?", typed.replace(" ", ""))
    if span and (span[1] or span[3]):
        first = int(span[1] or 1)
        last = int(span[3]) if span[3] else None
        if span[2] and last is not None:  # it is a count of lines
            last += first - 1
        if first >= 1 and (last is None or last >= first):
            return first, last
    raise click.BadParameter(f"{typed} is not a range of lines such as 10,25 or 10,+5")


@click.command("blame")
@click.argument("file", type=click.Path(path_type=Path, readable=False))
@click.option("-L", "lines", callback=_lines, metavar="A,B", help="Only lines A to B; or A,+N for N lines.")
@click.option("--rev", metavar="REV", help="The file as it was at this commit.")
@click.option(
    "--contents", type=click.File("rb"), metavar="FILE", help="Take the text from FILE, or with - from standard input."
)
@from_option
@team_option
@json_option
@click.pass_obj
def command(app: App, file: Path, lines: Lines, rev: str | None, contents: BinaryIO | None, as_data: bool) -> None:
    """Show a file with the prompt that wrote each line.

    Like `git blame`, it takes the file as it is now, uncommitted lines included.
    """
    text = contents.read() if contents else None
    if as_data:
        app.print_json(result := app.library.blame(file, *lines, rev=rev, contents=text))
        notes = result.notes
    else:
        from backstory._views.terminal.blame import draw_blame

        draw_blame(app.terminal, blame := app.library.blamed(file, *lines, rev=rev, contents=text))
        notes = blame.value.notes
    for note in notes:
        app.say(note)
