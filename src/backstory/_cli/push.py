import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click
from msgspec.structs import replace

from backstory._cli.app import App, with_progress
from backstory._cli.filters import filters
from backstory._cli.options import from_option, json_option
from backstory._errors import BackstoryError, NotFound, UnreadableLog
from backstory._index.filters import EVERYTHING, Filter
from backstory._library.handle import SessionHandle

if TYPE_CHECKING:
    from backstory._library.pushing import Push


@click.command("push")
@click.argument("revisions", metavar="[RANGE]", required=False)
@click.option("--pr", type=click.IntRange(1), metavar="N", help="Push the reasons for this pull request.")
@click.option("--whole", is_flag=True, help="Push the range's sessions entire, not only its reasons.")
@click.option("--session", "sessions", multiple=True, metavar="ID", help="Push this whole session; may be repeated.")
@click.option(
    "--all", "everything", is_flag=True, help="Push this repository's whole sessions, or those of the filters."
)
@filters
@click.option("--dry-run", is_flag=True, help="Only show what would leave; ask no server.")
@click.option("-y", "--yes", is_flag=True, help="Do not ask first.")
@from_option
@json_option
@click.pass_obj
def command(
    app: App,
    revisions: str | None,
    pr: int | None,
    whole: bool,
    sessions: tuple[str, ...],
    everything: bool,
    filter: Filter,
    dry_run: bool,
    yes: bool,
    as_data: bool,
) -> None:
    """Send a branch's reasons to the team server, and print the review's link.

    RANGE is as for `backstory review`. The link stays the same when the branch is pushed again. The filters go with
    --all, and choose among the sessions of every project unless --here is one of them.
    """
    if (revisions is not None) + (pr is not None) + bool(sessions) + everything > 1:
        raise click.UsageError("Give only one of RANGE, --pr, --session and --all.")
    if filter != EVERYTHING and not everything:
        raise click.UsageError("The filters choose among sessions, so they need --all.")
    from backstory._library.pushing import Push, check_may_push
    from backstory._review.git.ranges import Request
    from backstory._views.pack_wording import pushed, to_push

    if not dry_run:
        check_may_push(app.library.team.connection)
    if sessions:
        push = Push.of_sessions(map(app.library.open, sessions), app.sealer)
    elif everything:
        push = _all_sessions(app, filter)
    else:
        with app.library.reviewer(Path.cwd(), Request(revisions, pr)) as reviewer:
            push = Push.of_range(reviewer, app.sealer, whole=whole)
    print(*to_push(push.report()), sep="\n", file=sys.stdout if dry_run and not as_data else sys.stderr, flush=True)
    if dry_run:
        result = push.result()
        app.say("nothing was sent")
    else:
        connection = app.library.team.connection
        if not yes:
            _ask(connection.server)
        result = push.send(connection)
        app.say(pushed(result.sent, len(result.sessions), connection.server, has_review=bool(result.link)))
    if as_data:
        app.print_json(result)
    elif result.link:
        print(result.link)


def _all_sessions(app: App, filter: Filter) -> "Push":
    """Gather the sessions that pass a filter or, without one, those of this repository."""
    from backstory._library.pushing import Push

    folder = Path.cwd() if filter == EVERYTHING or filter.repository else None
    if folder and not app.library.work_tree_of(folder):
        raise NotFound(f"{folder} is not in a git repository; run this inside one, or give a filter such as --project")
    filter = replace(filter, repository=folder)
    copies = app.library.copies_passing(filter)
    if not copies:
        raise NotFound("no session matches, so there is nothing to push; see `backstory list`")
    if not folder and len(projects := sorted({row.project for row in app.library.listing(filter).value.rows})) > 1:
        app.say(f"these sessions are of {len(projects):,} projects ({', '.join(projects)}); --here keeps to this one")

    def opened() -> Iterator[SessionHandle]:
        for copy in with_progress(copies, len(copies), "Masking sessions"):
            try:
                yield app.library.open(copy)
            except UnreadableLog as error:
                app.warn(str(error))

    return Push.of_sessions(opened(), app.sealer, folder)


def _ask(server: str) -> None:
    if not sys.stdin.isatty():
        raise BackstoryError("nothing was sent: there is no terminal to ask in, so add --yes")
    if not click.confirm(f"Send this to {server}, where every member can read it?", err=True):
        raise BackstoryError("nothing was sent")
