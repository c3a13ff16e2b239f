from pathlib import Path

import click

from backstory._cli.app import App
from backstory._cli.options import from_option, json_option
from backstory._cli.output import write_file
from backstory._errors import BackstoryError


@click.command("pack")
@click.argument("revisions", metavar="[RANGE]", required=False)
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(path_type=Path, readable=False),
    metavar="FILE",
    help="The file to write, such as reasons.pack.",
)
@click.option("--pr", type=click.IntRange(1), metavar="N", help="Pack the reasons for this pull request.")
@click.option("--whole", is_flag=True, help="Pack the range's sessions entire, not only its reasons.")
@click.option("--session", "sessions", multiple=True, metavar="ID", help="Pack this whole session; may be repeated.")
@click.option("--author", default="", metavar="NAME", help="Put your name in the pack.")
@from_option
@json_option
@click.pass_obj
def command(
    app: App,
    revisions: str | None,
    output: Path,
    pr: int | None,
    whole: bool,
    sessions: tuple[str, ...],
    author: str,
    as_data: bool,
) -> None:
    """Write a branch's reasons, masked, for someone else.

    RANGE is as for `backstory review`. Whoever gets the file adds `--from FILE` to `why`, `review` or any other
    command, and needs no log of yours.
    """
    if (revisions is not None) + (pr is not None) + bool(sessions) > 1:
        raise click.UsageError("Give only one of RANGE, --pr and --session.")
    from backstory._library.packs import PackContents, may_be_replaced
    from backstory._review.git.ranges import Request
    from backstory._views.pack_wording import contents, rows

    if not may_be_replaced(output):
        raise BackstoryError(f"{output} exists and is not a pack; give the pack another name")
    if sessions:
        handles = [app.library.open(session) for session in sessions]
        pack = PackContents.of_sessions(handles, app.sealer, author=author).pack()
    else:
        with app.library.reviewer(Path.cwd(), Request(revisions, pr)) as reviewer:
            pack = PackContents.of_range(reviewer, app.sealer, whole=whole, author=author).pack()
    write_file(output, pack.data)
    if as_data:
        app.print_json(pack.report.value)
    else:
        print(*rows(pack.report), sep="\n", flush=True)
    app.say(f"wrote {output}. {contents(pack.report)}")
