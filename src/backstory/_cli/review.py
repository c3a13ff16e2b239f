import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from backstory._cli.app import App
from backstory._cli.options import from_option, json_option, no_open_option, port_option, team_option
from backstory._cli.output import format_of, output_option, write_export, write_file
from backstory._errors import BackstoryError
from backstory._library.full import FullLibrary
from backstory._terms import Format
from backstory._transcript.records import to_json

if TYPE_CHECKING:
    from backstory._review.models import Review
    from backstory._sealed import Sealed


_EXPORTS: dict[str, Format] = {"markdown": "md", "html": "html"}


def _percentage(_: click.Context, __: click.Parameter, typed: str | None) -> float | None:
    if typed is None:
        return None
    if not re.fullmatch(r"[0-9]*\.?[0-9]+%?", typed) or (share := float(typed.removesuffix("%"))) > 100:
        raise click.BadParameter(f"{typed} is not a number from 0 to 100")
    return share


class _WithPaths(click.Command):
    """This command takes the words after `--` as paths, as git does. Click would not tell them from the range."""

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
@click.option(
    "--format",
    type=click.Choice([*_EXPORTS, "json", "agent-trace"], case_sensitive=False),
    is_eager=True,
    help="Print this, or with -o write it to a file of any name.",
)
@output_option
@click.option(
    "--min-explained",
    callback=_percentage,
    metavar="PERCENT",
    help="Exit 1 if prompts explain a smaller share of the added lines.",
)
@click.option("--all-prompts", is_flag=True, help="In an export: also the sessions' prompts that contributed nothing.")
@click.option("--whole", is_flag=True, help="In an export: the whole sessions, not only the reasons for the change.")
@click.option("--full", is_flag=True, help="In an export: cut nothing. Secrets stay masked.")
@click.option("--cost", is_flag=True, help="Add what its prompts and their sessions cost at list prices.")
@from_option
@team_option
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
    format: str | None,
    output: Path | None,
    min_explained: float | None,
    all_prompts: bool,
    whole: bool,
    full: bool,
    cost: bool,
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
    if format and (in_viewer or as_data):
        raise click.UsageError("Give only one of --open, --format and --json.")
    if in_viewer and min_explained is not None:
        raise click.UsageError("Give only one of --open and --min-explained.")
    if cost and (in_viewer or format == "agent-trace"):
        raise click.UsageError("--cost cannot go with --open or --format agent-trace, which show no prices.")
    export_format = _export_format(format, output)
    if (all_prompts or whole or full) and not export_format:
        raise click.UsageError(
            "--all-prompts, --whole and --full say what an export holds, so they need -o, or --format markdown or html."
        )
    from backstory._review.git.ranges import Request

    request = Request(revisions, pr, uncommitted, paths, path_may_be_range=not ranges_given)
    if in_viewer:
        from backstory._cli.serve import run_viewer

        run_viewer(app, FullLibrary(app.setup), Path.cwd(), port=port, open_browser=not no_open, request=request)
        return
    with app.library.reviewer(Path.cwd(), request) as reviewer:
        if cost:
            reviewer.add_cost()
        if export_format:
            from backstory._library.exports import export_review
            from backstory._views.exports import review_file

            export = export_review(reviewer, app.sealer, export_format, all_prompts=all_prompts, whole=whole, full=full)
            if output:
                write_export(app, output, review_file(export, export_format), export.masked)
            else:
                sys.stdout.buffer.write(review_file(export, export_format).encode())
        elif format or as_data:
            _write_data(app, reviewer.overview, format or "json", output)
        else:
            _draw(app, reviewer.overview)
    _remark(app, reviewer.overview.value, uncommitted, paths)
    _require_explained(reviewer.overview.value, min_explained or 0)


def _export_format(format: str | None, output: Path | None) -> Format | None:
    """Return the format of the export that was asked for, if any. `--format` overrules the file's name."""
    if format:
        return _EXPORTS.get(format)
    return format_of(output) if output else None


def _write_data(app: App, sealed: "Sealed[Review]", format: str, output: Path | None) -> None:
    from backstory._library.results import review_result
    from backstory._views.agent_trace import agent_trace

    data = review_result(sealed) if format == "json" else agent_trace(sealed)
    if output:
        write_file(output, to_json(data) + b"\n")
        app.say(f"wrote {output}.")
    else:
        app.print_json(data)


def _require_explained(review: "Review", percent: float) -> None:
    if review.added and 100 * review.explained / review.added < percent:
        share = f"{review.explained:,} of {review.added:,} added lines"
        raise BackstoryError(f"prompts explain {share}, which is less than the {percent:g}% of --min-explained")


def _draw(app: App, sealed: "Sealed[Review]") -> None:
    if sealed.value.commits or sealed.value.files:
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
