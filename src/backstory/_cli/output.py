"""Write an export to a file."""

import os
import stat
from contextlib import suppress
from pathlib import Path

import click

from backstory._cli.app import App
from backstory._errors import BackstoryError
from backstory._terms import Format


def _checked(context: click.Context, _: click.Parameter, path: Path | None) -> Path | None:
    """A command's `--format` is eager, and frees the file's name."""
    if (
        path
        and context.get_parameter_source("format") != click.core.ParameterSource.COMMANDLINE
        and path.suffix.lower() not in (".html", ".htm", ".md")
    ):
        raise click.BadParameter(f"{path} must end in .html or .md, which chooses the format")
    return path


output_option = click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path, readable=False),
    callback=_checked,
    metavar="FILE",
    help="Write one masked file to share: FILE.html or FILE.md.",
)


def format_of(path: Path) -> Format:
    return "md" if path.suffix.lower() == ".md" else "html"


def write_export(app: App, path: Path, text: str, masked: int, cuts: str = "") -> None:
    """Write an export, and tell the user."""
    from backstory._views.wording import masking_note

    write_file(path, text.encode())
    app.say(" ".join(filter(None, (f"wrote {path}.", cuts, masking_note(masked)))))


def write_file(path: Path, data: bytes) -> None:
    """Write all of `data`, or leave `path` as it was."""
    try:
        _replace(Path(os.path.realpath(path)), data)
    except OSError as error:
        raise BackstoryError(f"cannot write {path}: {error.strerror or error}; nothing was changed") from None


def _replace(path: Path, data: bytes) -> None:
    draft = path.with_name(f".backstory-{os.urandom(6).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            with suppress(FileNotFoundError):
                draft.chmod(stat.S_IMODE(path.stat().st_mode))
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        with suppress(OSError):
            draft.unlink()
