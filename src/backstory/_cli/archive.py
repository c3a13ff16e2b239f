from functools import partial

import click

from backstory._cli.app import App, with_progress
from backstory._cli.filters import filters
from backstory._cli.options import json_option
from backstory._index.filters import EVERYTHING, Filter
from backstory._text import plural
from backstory._views.wording import one_line, size

_WAITING = "waiting for another backstory to finish with the archive"


@click.group("archive", invoke_without_command=True, subcommand_metavar="[restore|forget ID]")
@filters
@click.option("--verify", is_flag=True, help="Read all of it first, and copy again what is damaged.")
@json_option
@click.pass_context
def command(context: click.Context, filter: Filter, verify: bool, as_data: bool) -> None:
    """Keep sessions after their agents have deleted them.

    It copies the logs that are new or have changed. Every command then reads them as it reads live ones. Like the
    logs, the archive is not masked, and only you can open its folder.
    """
    app: App = context.obj
    if context.invoked_subcommand:
        if filter != EVERYTHING or verify or as_data:
            raise click.UsageError(f"These options are not those of `archive {context.invoked_subcommand}`.")
        return
    report = app.library.archivist.update(
        filter,
        lambda: app.say(_WAITING),
        verifies_all=verify,
        track=partial(with_progress, task="Archiving"),
    ).value
    if as_data:
        app.print_json(report)
    else:
        counts = {"new": report.added, "changed": report.updated}
        copied = " and ".join(plural(count, f"{kind} session") for kind, count in counts.items() if count)
        if copied:
            click.echo(f"Archived {copied}.")
        else:
            click.echo("Nothing was archived." if report.failed else "Nothing is new.")
        held = f"{plural(report.sessions, 'session')}: {size(report.log_bytes)} of logs in {size(report.bytes)}"
        click.echo(f"{one_line(report.path)} holds {held}.")
    if report.failed:
        app.say(f"{plural(report.failed, 'session')} could not be archived whole")
        context.exit(1)


@command.command("restore")
@click.argument("id")
@json_option
@click.pass_obj
def restore(app: App, id: str, as_data: bool) -> None:
    """Put a session's files back, so that its agent can resume it.

    It overwrites nothing, and writes only into the agent's folders. A session that was rows of a shared database
    cannot be put back.
    """
    restored = app.library.archivist.restore(id).value
    if as_data:
        app.print_json(restored)
    else:
        lines = [f"Restored {path}" for path in restored.written]
        if restored.present:
            lines.append(f"In place already: {plural(len(restored.present), 'file')}")
        if restored.left_out:
            lines.append(f"Left out, as not this session's alone: {', '.join(restored.left_out)}")
        if restored.resume and not restored.different:
            lines.append(f"Resume it with: {restored.resume}")
        for line in lines:
            click.echo(one_line(line))
    for path in restored.different:
        app.say(f"{path} differs from the archived file, and was left as it is; move it away to restore that")
    if restored.different:
        raise click.exceptions.Exit(1)


@command.command("forget")
@click.argument("id")
@json_option
@click.pass_obj
def forget(app: App, id: str, as_data: bool) -> None:
    """Remove a session from the archive for good, and never take it again.

    The agent's own log is left alone.
    """
    forgotten = app.library.archivist.forget(id, lambda: app.say(_WAITING)).value
    if as_data:
        app.print_json(forgotten)
        return
    click.echo(one_line(f"Forgot session {forgotten.run_id}. It will not be archived again."))
    for log in forgotten.logs:
        click.echo(one_line(f"It is still listed, since its agent has it in {log}"))
