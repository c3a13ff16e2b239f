from pathlib import Path
from typing import TYPE_CHECKING

import click

from backstory._cli.app import App
from backstory._cli.options import from_option, json_option, no_open_option, port_option
from backstory._cli.output import format_of, output_option, write_export
from backstory._library.full import FullLibrary

if TYPE_CHECKING:
    from backstory._review.models import Review
    from backstory._sealed import Sealed


class _WithPaths(click.Command):
    """Takes the words after `--` as paths, as git does. Click would not tell them from the range."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        dashes = args.index("--") if "--" in args else len(args)
        ctx.params["paths"] = tuple(args[dashes + 1 :])
        return super().parse_args(ctx, args[:dashes])


@click.command("review", cls=_WithPaths)
@click.argument("revisions", metavar="[RANGE] [-- PATH...]", required=False)
@click.option("--uncommitted", is_flag=True, help="Review work in progress: all that differs from HEAD.")
@click.option("--pr", type=click.IntRange(1), metavar="N", help="Review a pull request that is merged or fetched.")
@click.option("--open", "in_viewer", is_flag=True, help="Open the review in the viewer.")
@port_option
@no_open_option
@output_option
@click.option("--all-prompts", is_flag=True, help="With -o: also the sessions' prompts that contributed nothing.")
@click.option("--whole", is_flag=True, help="With -o: the whole sessions, not only the reasons for the change.")
@click.option("--full", is_flag=True, help="With -o: cut nothing. Secrets stay masked.")
@from_option
@json_option
@click.pass_obj
def command(
    app: App,
    revisions: str | None,
    paths: tuple[str, ...],
    uncommitted: bool,
    pr: int | None,
    in_viewer: bool,
    port: int | None,
    no_open: bool,
    output: Path | None,
    all_prompts: bool,
    whole: bool,
    full: bool,
    as_data: bool,
) -> None:
    """Trace a branch's lines to the prompts that caused them.

    RANGE is A..B, a branch, or one commit. The default is this branch since it left the default branch.
    With paths, only those files are reviewed.
    """
    in_viewer = in_viewer or no_open or port is not None
    ranges_given = (revisions is not None) + uncommitted + (pr is not None)
    if ranges_given > 1:
        raise click.UsageError("Give only one of RANGE, --uncommitted and --pr.")
    if in_viewer + bool(output) + as_data > 1:
        raise click.UsageError("Give only one of --open, -o and --json.")
    if (all_prompts or whole or full) and not output:
        raise click.UsageError("--all-prompts, --whole and --full say what an export holds, so they need -o.")
    from backstory._review.git.ranges import Request

    request = Request(revisions, pr, uncommitted, paths, path_may_be_range=not ranges_given)
    if in_viewer:
        from backstory._cli.serve import run_viewer

        run_viewer(app, FullLibrary(app.setup), Path.cwd(), port=port, open_browser=not no_open, request=request)
        return
    with app.library.reviewer(Path.cwd(), request) as reviewer:
        if output:
            from backstory._library.exports import export_review
            from backstory._views.exports import review_file

            export = export_review(
                reviewer, app.sealer, format_of(output), all_prompts=all_prompts, whole=whole, full=full
            )
            write_export(app, output, review_file(export, format_of(output)), export.masked)
        else:
            _print(app, reviewer.overview, as_data)
    _remark(app, reviewer.overview.value, uncommitted, paths)


def _print(app: App, sealed: "Sealed[Review]", as_data: bool) -> None:
    if as_data:
        from backstory._library.results import review_result

        app.print_json(review_result(sealed))
    elif sealed.value.commits or sealed.value.files:
        from backstory._views.terminal.review import draw_review

        draw_review(app.terminal, sealed)


def _remark(app: App, review: "Review", uncommitted: bool, paths: tuple[str, ...]) -> None:
    if review.commits or review.files:
        for note in review.notes:
            app.say(note)
    elif paths:
        app.say(f"nothing has changed in {review.range}")
    elif uncommitted:
        app.say("nothing has changed since HEAD")
    else:
        app.say(f"{review.range} has no commits; give a range such as HEAD~3..HEAD, or --uncommitted")
