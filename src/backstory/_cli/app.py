"""Hold what every command shares: the library and the two output streams."""

import sys
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from msgspec.structs import replace

from backstory._errors import BackstoryError, OnlySlower
from backstory._library.full import FullLibrary
from backstory._library.library import Setup
from backstory._render import Sealer
from backstory._transcript.records import to_json

if TYPE_CHECKING:
    from rich.console import Console

T = TypeVar("T")

_MOST_WARNINGS = 10


class App:
    def __init__(self) -> None:
        self.from_paths: Sequence[Path] = ()
        self.with_team = False
        self._warned: set[str] = set()
        self.has_missed = False  # whether a warning has said that something could not be read

    @cached_property
    def setup(self) -> Setup:
        return replace(Setup.of_user(self.warn).with_paths(self.from_paths), with_team=self.with_team)

    @cached_property
    def library(self) -> FullLibrary:
        return FullLibrary(replace(self.setup, progress=with_progress))

    @property
    def sealer(self) -> Sealer:
        return self.library.sealer

    @cached_property
    def terminal(self) -> "Console":
        from backstory._views.terminal.parts import terminal

        return terminal()

    def archive_if_asked_to(self) -> None:
        """Start archiving, if the config file says so. A command that never got as far as reading that does not."""
        if "setup" in vars(self) and self.setup.config.auto_archive:
            from backstory._cli import auto_archive

            auto_archive.start()

    def print_json(self, result: object) -> None:
        """Print one of the library's results."""
        sys.stdout.buffer.writelines([to_json(result), b"\n"])

    def say(self, message: str) -> None:
        """Write a masked message to standard error."""
        from backstory._views.wording import printable

        try:
            sealer = self.sealer
        except BackstoryError:  # the message is about the config file itself
            sealer = Sealer()
        print(f"backstory: {printable(sealer.mask(message))}", file=sys.stderr, flush=True)

    def warn(self, message: str) -> None:
        self.has_missed |= not isinstance(message, OnlySlower)
        if message not in self._warned and len(self._warned) <= _MOST_WARNINGS:
            self._warned.add(message)
            more = "there are more warnings; `backstory doctor` lists them"
            self.say(f"warning: {message}" if len(self._warned) <= _MOST_WARNINGS else more)

    def say_none_found(self, otherwise: str) -> None:
        """Explain an empty answer, which on a machine with no sessions at all has another cause."""
        if self.with_team or self.library.copies():
            self.say(otherwise)
            return
        places, config = self.library.places().value
        looked = "".join(f"\n  {place.agent:<13}{place.path}" for place in places)
        self.say(
            f"no sessions found. Looked in:{looked}\n"
            "Try `backstory demo` for an example, `backstory show PATH` for one log, or name more folders\n"
            f'in {config}, as `folders = ["~/old-logs"]` under `[logs]`.'
        )


def with_progress(results: Iterable[T], total: int, task: str = "Reading logs") -> Iterable[T]:
    if total < 5 or not sys.stderr.isatty():
        yield from results
        return
    from rich.console import Console
    from rich.progress import track

    # Without its refreshing thread, which would rule out forking the workers.
    yield from track(results, task, total, auto_refresh=False, console=Console(stderr=True), transient=True)
