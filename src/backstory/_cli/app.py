"""What every command shares: the user's config, the sealer, the library and the two output streams."""

import sys
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from backstory._config import Config, config_path, load_config
from backstory._errors import BackstoryError
from backstory._render import Sealer

if TYPE_CHECKING:
    from rich.console import Console

    from backstory._library.library import Library

T = TypeVar("T")

_MOST_WARNINGS = 10


class App:
    def __init__(self) -> None:
        self._warned: set[str] = set()

    @cached_property
    def config(self) -> Config:
        return load_config(config_path())

    @cached_property
    def sealer(self) -> Sealer:
        return Sealer(rules=self.config.rules)

    @cached_property
    def library(self) -> "Library":
        return self.open_library(self.warn)

    @cached_property
    def terminal(self) -> "Console":
        from backstory._views.terminal.parts import terminal

        return terminal()

    def open_library(self, warn: Callable[[str], None], *, show_progress: bool = True) -> "Library":
        from platformdirs import user_cache_path

        from backstory._library.library import Library
        from backstory._sources.discovery import this_machine

        cache = user_cache_path("backstory", appauthor=False)
        progress = _progress if show_progress else lambda results, _: results
        return Library(this_machine(), self.sealer, cache, folders=self.config.folders, warn=warn, progress=progress)

    def print_json(self, data: bytes) -> None:
        sys.stdout.buffer.write(data + b"\n")

    def say(self, message: str) -> None:
        """To standard error, masked."""
        from backstory._views.wording import printable

        try:
            sealer = self.sealer
        except BackstoryError:  # the message is about the config file itself
            sealer = Sealer()
        print(f"backstory: {printable(sealer.mask(message))}", file=sys.stderr, flush=True)

    def warn(self, message: str) -> None:
        if message not in self._warned and len(self._warned) <= _MOST_WARNINGS:
            self._warned.add(message)
            more = "there are more warnings; `backstory doctor` lists them"
            self.say(f"warning: {message}" if len(self._warned) <= _MOST_WARNINGS else more)

    def say_none_found(self, otherwise: str) -> None:
        """Explain an empty answer, which on a machine with no sessions at all has another cause."""
        from backstory._library.doctor import nothing_found

        self.say(otherwise if self.library.discover() else nothing_found(self.library, config_path()))


def _progress(results: Iterable[T], total: int) -> Iterable[T]:
    if total < 5 or not sys.stderr.isatty():
        yield from results
        return
    from rich.console import Console
    from rich.progress import track

    # Without its refreshing thread, which would rule out forking the workers.
    yield from track(results, "Reading logs", total, auto_refresh=False, console=Console(stderr=True), transient=True)
