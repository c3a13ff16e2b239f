"""Hold one session open for reading and following."""

from pathlib import Path
from typing import TYPE_CHECKING

from backstory._graph.model import FileEdit, Message, Run, ToolCall
from backstory._readers.driver import Log
from backstory._readers.stored import Held, Packed
from backstory._render import Sealer
from backstory._sources.source import Copy
from backstory._transcript.options import DEFAULT_LIMITS, Limits

if TYPE_CHECKING:
    from backstory._story.presenter import SessionPresenter

_RECORD_WEIGHT = 600  # bytes of memory


class SessionHandle:
    """A handle keeps a session's raw text to itself, and gives out presenters. It serves one thread at a time."""

    def __init__(self, log: Log, log_path: Path | None, sealer: Sealer, *, is_archived: bool = False) -> None:
        self.log_path, self._is_archived = log_path, is_archived
        self._log, self._sealer = log, sealer
        self._page_sealer = sealer.for_sessions()

    @classmethod
    def of(cls, copy: Copy, sealer: Sealer) -> "SessionHandle":
        return cls(copy.open(), copy.log_path, sealer, is_archived=copy.ref.is_archived)

    @property
    def run(self) -> Run:
        """The run holds raw text, and is for the library alone."""
        return self._log.run

    def refresh(self) -> bool:
        """Catch up with the log, and say whether it had changed. Earlier presenters are then out of date."""
        return self._log.refresh()

    def presenter(
        self, limits: Limits = DEFAULT_LIMITS, *, cost: bool = False, for_page: bool = False
    ) -> "SessionPresenter":
        """Make a presenter. Those `for_page` share what they learn of secrets, as a page outlasts each of them."""
        # A list or a search starts sooner without these.
        from backstory._story.presenter import SessionPresenter
        from backstory._transcript.prices import list_price

        price = list_price if cost else None
        sealer = self._page_sealer if for_page else self._sealer
        return SessionPresenter(
            self._log.run, self.log_path, sealer, limits=limits, price=price, is_archived=self._is_archived
        )

    def weight(self) -> int:
        """Estimate the bytes of memory that it takes."""
        run = self._log.run
        turns = run.all_turns()
        records = sum(1 + len(turn.events) + len(turn.usage) for turn in turns)
        return records * _RECORD_WEIGHT + sum(len(turn.text) + sum(map(_held, turn.events)) for turn in turns)


def _held(event: Message | ToolCall) -> int:
    """Count the bytes of text that are in memory, rather than left on disk."""
    if isinstance(event, Message):
        return len(event.text)
    held = len(event.subject)
    for body in (event.input, event.output, *(touch.diff for touch in event.touches if isinstance(touch, FileEdit))):
        if isinstance(body, str):
            held += len(body)
        elif isinstance(body, Held | Packed):
            held += len(body.data)
    return held
