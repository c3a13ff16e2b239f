"""Define what every place that holds sessions has in common."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple, Protocol

from msgspec import Struct

from backstory._readers.agent import Ref, Warn
from backstory._readers.driver import Log


class SessionKey(NamedTuple):
    """A key identifies a session, wherever copies of it lie."""

    agent: str  # as in `Session.source`
    run_id: str
    user: str = ""  # on a team server, the address of the member who pushed it

    @property
    def address(self) -> str:
        """This names the session in a page's address, as `wording.session_address` does."""
        return f"{self.user}/{self.run_id}" if self.user else self.run_id


class SessionSource(Protocol):
    """A source names the sessions that it holds, and opens them.

    If its refs have paths, it may be pickled and opened in another process.
    """

    @property
    def name(self) -> str:
        """The name stays the same from run to run, so that the index can drop what the source no longer holds."""

    @property
    def is_original(self) -> bool:
        """An agent's own log is an original, and beats any other kind of copy."""

    def refs(self, warn: Warn) -> Iterable[Ref]:
        """Name each top-level session without reading it whole, and `warn` of whatever cannot be looked into."""

    def open(self, ref: Ref, *, may_skim: bool = False) -> Log:
        """Read a session. With `may_skim`, its tools' inputs and outputs can be left out."""


class Copy(Struct, frozen=True, eq=False):
    """A copy is one session as one source holds it."""

    source: SessionSource
    ref: Ref

    @property
    def key(self) -> SessionKey:
        return SessionKey(self.ref.source, self.ref.run_id, self.ref.user)

    @property
    def is_log(self) -> bool:
        """Only an original that its agent still has can be followed and resumed."""
        return self.ref.file is not None and self.source.is_original and not self.ref.is_archived

    @property
    def log_path(self) -> Path | None:
        return self.ref.path if self.is_log else None

    def open(self, *, may_skim: bool = False) -> Log:
        return self.source.open(self.ref, may_skim=may_skim)
