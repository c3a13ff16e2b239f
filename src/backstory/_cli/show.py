import atexit
import gc
import re
from pathlib import Path

import click
from msgspec import Struct

from backstory._cli.app import App
from backstory._cli.options import cost_option, from_option, json_option, team_option, user_option
from backstory._cli.output import format_of, output_option, write_export
from backstory._errors import BackstoryError, NotFound
from backstory._library.handle import SessionHandle
from backstory._story.presenter import SessionPresenter
from backstory._transcript.options import DEFAULT_LIMITS, LIFTED_LIMITS

_PROMPTS_DRAWN = 100
_STEPS_DRAWN = 300


class Window(Struct):
    after: int = 0
    count: int | None = None


def _window(_: click.Context, __: click.Parameter, typed: str | None) -> Window | None:
    if typed is None:
        return None
    if span := re.fullmatch(r"(\d{0,9})(?:(-|–|\.\.|:|,)(\d{0,9}))?", typed.replace(" ", "")):
        first, last = int(span[1] or 1), span[3] if span[2] else span[1]
        if first >= 1 and (span[1] or last) and (not last or int(last) >= first):
            return Window(first - 1, int(last) - first + 1 if last else None)
    raise click.BadParameter(f"{typed} is not a range of prompts such as 3-7, 3- or 3")


@click.command("show")
@click.argument("target", metavar="[SESSION]", required=False)
@click.option("--prompt", "ordinal", type=int, metavar="N", help="Open one prompt's steps; -1 is the latest.")
@click.option("--full", is_flag=True, help="With --prompt or -o: cut nothing. Secrets stay masked.")
@click.option("--prompts", "window", callback=_window, metavar="A-B", help="Only these prompts: 3-7, 3- or 3.")
@click.option("--session", metavar="ID", help="Which session to read from a database or a pack of many.")
@cost_option
@output_option
@from_option
@team_option
@user_option
@json_option
@click.pass_obj
def command(
    app: App,
    target: str | None,
    ordinal: int | None,
    full: bool,
    window: Window | None,
    session: str | None,
    cost: bool,
    output: Path | None,
    user: str,
    as_data: bool,
) -> None:
    """Show one session as a conversation.

    SESSION is the path of a log or a pack, or the start of an id from `backstory list`. The default is the latest
    session of this directory.
    """
    if full and ordinal is None and not output:
        raise click.UsageError("--full lifts the cuts of one prompt or of an export, so it needs --prompt N or -o.")
    if output and as_data:
        raise click.UsageError("Give either -o or --json.")
    if output and ordinal == 0:
        raise click.UsageError("Work under no prompt is exported only with the whole session; drop --prompt 0.")
    if window and ordinal is not None:
        raise click.UsageError("Give either --prompt or --prompts.")
    if user and not (target or session):
        raise click.UsageError("--user says whose copy of a session to show, so it needs the session's id.")
    if as_data and target:
        gc.disable()  # one session is read and needed to the end, so a collection would only take time
    handle = _open(app, target, session, user)
    if output:
        if ordinal:
            window = Window(ordinal if ordinal < 0 else ordinal - 1, 1)
        warnings = _export(app, handle, output, window or Window(), full, cost)
    else:
        presenter = handle.presenter(LIFTED_LIMITS if full else DEFAULT_LIMITS, cost=cost)
        atexit.register(lambda: (handle, presenter))  # the process ends sooner than a large graph is freed
        if window:
            presenter.outline.work(window.after + 1)  # which raises an error if there is no such prompt
        if ordinal is not None:
            _show_prompt(app, presenter, ordinal, full, as_data)
        else:
            _show_conversation(app, presenter, window or Window(), as_data)
        if as_data and (provenance := presenter.provenance()):
            app.say(provenance)
        warnings = presenter.warnings()
    for warning in warnings:
        app.warn(warning)


def _open(app: App, target: str | None, session: str | None, user: str) -> SessionHandle:
    if user:
        return app.library.open(app.library.find(target or session or "", user))
    if target:
        return app.library.open(target, session)
    try:
        return app.library.open(app.library.find(session) if session else app.library.latest_in(Path.cwd()))
    except NotFound:
        if app.with_team or app.library.copies():
            raise
        app.say_none_found("")
        raise click.exceptions.Exit(1) from None


def _export(app: App, session: SessionHandle, output: Path, window: Window, full: bool, cost: bool) -> list[str]:
    """Write the file, and give the session's warnings."""
    from backstory._library.exports import export_session
    from backstory._views.exports import session_file
    from backstory._views.wording import cuts_note

    if session.log_path and output.exists() and output.samefile(session.log_path):
        raise BackstoryError(f"{output} is the log itself; give the export another name")
    format = format_of(output)
    export = export_session(session, format, after=window.after, count=window.count, full=full, cost=cost)
    write_export(app, output, session_file(export, format), export.masked, cuts_note(export.value, "add --full"))
    return export.value.story.warnings


def _show_conversation(app: App, presenter: SessionPresenter, window: Window, as_data: bool) -> None:
    if as_data:
        app.print_json(presenter.transcript(window.after, window.count).value)
        return
    from backstory._views.terminal.story import draw_story

    draw_story(app.terminal, presenter.story(window.after, window.count or _PROMPTS_DRAWN))


def _show_prompt(app: App, presenter: SessionPresenter, ordinal: int, full: bool, as_data: bool) -> None:
    if as_data:
        app.print_json(presenter.activity(ordinal).value)
        return
    from backstory._views.terminal.story import draw_timeline

    steps = len(presenter.outline.work(ordinal).steps)
    starts = range(0, max(steps, 1) if full else 1, _STEPS_DRAWN)
    pages = (presenter.timeline(ordinal, start, _STEPS_DRAWN) for start in starts)
    draw_timeline(app.terminal, presenter.story(count=0), pages, full)
