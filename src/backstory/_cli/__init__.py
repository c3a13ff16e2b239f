"""Run the command line. Each command parses its request, calls one query, and hands the answer to a view."""

import io
import os
import sys
from importlib import import_module

import click

from backstory._cli.app import App
from backstory._cli.signals import ending_cleanly
from backstory._errors import BackstoryError

# The commands, under the headings of `--help`. Each is the function `command` of a module here, which is imported
# only if it is run.
_JOBS = {
    "Trace code to its prompts": {"why": "why", "review": "review", "blame": "blame", "mcp": "mcp"},
    "Read sessions": {"serve": "serve", "list": "listing", "search": "search", "show": "show", "usage": "usage"},
    "Keep and share sessions": {"archive": "archive", "pack": "pack"},
    "Guard secrets": {"audit": "audit", "mask": "mask"},
    "Share with a team": {name: name for name in ("push", "unpush", "login", "logout", "team")},
    "Get started": {"demo": "demo", "doctor": "doctor"},
}
_MODULES = {name: module for commands in _JOBS.values() for name, module in commands.items()}
_INTERRUPTED = 130


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        is_for_viewer = not args or args[0].startswith(("--port", "--no-open", "--from"))
        return super().parse_args(ctx, ["serve", *args] if is_for_viewer else args)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _load(cmd_name) if cmd_name in _MODULES else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, _MODULES))
        for job, names in _JOBS.items():
            with formatter.section(job):
                formatter.write_dl([(name.ljust(width), _load(name).get_short_help_str(100)) for name in names])


def _load(name: str) -> click.Command:
    command: click.Command = import_module(f"backstory._cli.{_MODULES[name]}").command
    return command


@click.group(
    cls=_Commands,
    subcommand_metavar="[COMMAND] [ARGS]...",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="backstory")
@click.pass_context
def backstory(context: click.Context) -> None:
    """Read coding agents' logs as conversations, and trace code back to the prompt that caused it.

    With no command, it opens the viewer. Secrets, e-mail addresses and your home directory are masked in all
    output. Only login, push, unpush and --team send anything, and only to your team's server; what an agent reads
    through mcp goes to its model.
    """
    if context.invoked_subcommand not in ("archive", "demo"):
        context.call_on_close(context.obj.archive_if_asked_to)


def run() -> int:
    """Run the command that was typed, and return the exit status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Windows would write to a file or a pipe in a code page, which lacks most characters.
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
    with ending_cleanly():
        return _run()


def _run() -> int:
    app = App()
    try:
        status = backstory.main(prog_name="backstory", obj=app, standalone_mode=False)
        sys.stdout.flush()
        return int(status or 0)
    except click.UsageError as error:
        app.say(f"{error.format_message()}\nSee `{error.ctx.command_path if error.ctx else 'backstory'} --help`.")
        return error.exit_code
    except click.Abort:
        return _INTERRUPTED
    except BackstoryError as error:
        app.say(str(error))
    except OSError as error:
        # Python would try to flush again on its way out, and warn.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            app.say(f"{error.filename}: {error.strerror}" if error.filename else str(error.strerror or error))
    except Exception as error:
        if os.environ.get("BACKSTORY_DEBUG"):
            raise
        app.say(f"unexpected {type(error).__name__}; set BACKSTORY_DEBUG=1 for the details, which are not masked")
    return 1
