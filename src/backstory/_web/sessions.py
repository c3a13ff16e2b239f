"""The sessions that are open: each is read once and then followed, and the least recently used are let go."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count

from msgspec import Struct

from backstory._errors import BackstoryError
from backstory._graph.model import FileEdit, Message, Run, ToolCall
from backstory._readers.agent import Ref
from backstory._readers.driver import Log
from backstory._readers.registry import open_ref
from backstory._readers.stored import Held, Packed
from backstory._render import Sealer
from backstory._story.presenter import SessionPresenter
from backstory._transcript.options import KIB, Limits
from backstory._transcript.prices import list_price
from backstory._web.catalog import Catalog

MOST_WEIGHT = 256 * KIB * KIB  # estimated bytes of memory
_SESSION_WEIGHT, _RECORD_WEIGHT = 2 * KIB * KIB, 600
# A page can lift any cut, so it starts with less of a pasted log and more of an answer than a transcript does.
_PAGE_LIMITS = Limits(prompt=2 * KIB, reply=8 * KIB, replies=3, message=8 * KIB)
_LATEST_TRIED = 20
_versions = count(1)


class Guest(Struct):
    """A session that is not among this machine's logs, such as a colleague's from a repository."""

    found: Ref
    open: Callable[[], Log]


class OpenSession:
    """Use it only while holding its lock."""

    def __init__(self, found: Ref, sealer: Sealer, guest: Guest | None = None) -> None:
        self.found, self._sealer, self._guest = found, sealer, guest
        self.lock = threading.Lock()
        self.version = self.weight = 0
        self._log: Log | None = None
        self._presenter: SessionPresenter | None = None

    @property
    def run(self) -> Run:
        assert self._log
        return self._log.run

    @property
    def presenter(self) -> SessionPresenter:
        """For pages. It remembers the session's totals until the log changes."""
        if self._presenter is None:
            path = None if self._guest else self.found.path
            self._presenter = SessionPresenter(self.run, path, self._sealer, limits=_PAGE_LIMITS, price=list_price)
        return self._presenter

    def catch_up(self) -> None:
        log, self._log = self._log, None  # after a failure halfway, the next use starts over
        try:
            if log is None:
                log = self._guest.open() if self._guest else open_ref(self.found)
            elif not log.refresh():
                self._log = log
                return
        except Exception:
            self._presenter, self.weight = None, 0
            raise
        self._log, self._presenter = log, None
        self.version, self.weight = next(_versions), _weight(log.run)


class Sessions:
    def __init__(self, catalog: Catalog, sealer: Sealer, most_weight: int = MOST_WEIGHT) -> None:
        self._catalog, self._sealer, self._most_weight = catalog, sealer, most_weight
        self._lock = threading.Lock()
        self._open: OrderedDict[str, OpenSession] = OrderedDict()
        self.guests: dict[str, Guest] = {}  # by id

    @contextmanager
    def use(self, id: str) -> Iterator[OpenSession]:
        """The session, up to date, for this thread alone. Other sessions stay free meanwhile."""
        guest = self.guests.get(id)
        found = guest.found if guest else self._catalog.find(id)
        if not found.path.exists():  # agents move logs, to archive or to compress them
            found = self._catalog.find(id, afresh=True)
        with self._lock:
            session = self._open.pop(found.run_id, None)
            if session is None or session.found.path != found.path:
                session = OpenSession(found, self._sealer, guest)
            self._open[found.run_id] = session
        with session.lock:
            self._catch_up(session)
            yield session

    def latest(self) -> str | None:
        """The id of the latest session with a prompt. The rail would know, but only once every log has been read."""
        for found in self._catalog.latest()[:_LATEST_TRIED]:
            with suppress(BackstoryError), self.use(found.run_id) as session:
                if session.presenter.outline.prompts:
                    return found.run_id
        return None

    def version(self, found: Ref) -> int | None:
        """Changes when the log has. None if the session is not open, or cannot be read."""
        if (session := self._open.get(found.run_id)) is None:
            return None
        with session.lock:
            try:
                self._catch_up(session)
            except BackstoryError:
                return None
            return session.version

    def _catch_up(self, session: OpenSession) -> None:
        try:
            session.catch_up()
        finally:
            self._let_go()

    def _let_go(self) -> None:
        """The latest stays, however heavy it is."""
        with self._lock:
            weight = sum(session.weight + _SESSION_WEIGHT for session in self._open.values())
            while weight > self._most_weight and len(self._open) > 1:
                weight -= self._open.popitem(last=False)[1].weight + _SESSION_WEIGHT


def _weight(run: Run) -> int:
    turns = [turn for thread in (run.root, *run.subagents.values()) if thread for turn in thread.turns]
    records = sum(1 + len(turn.events) + len(turn.usage) for turn in turns)
    return records * _RECORD_WEIGHT + sum(len(turn.text) + sum(map(_held, turn.events)) for turn in turns)


def _held(event: Message | ToolCall) -> int:
    """The bytes of text that are in memory, rather than left on disk."""
    if isinstance(event, Message):
        return len(event.text)
    held = len(event.subject)
    for body in (event.input, event.output, *(touch.diff for touch in event.touches if isinstance(touch, FileEdit))):
        held += len(body) if isinstance(body, str) else len(body.data) if isinstance(body, Held | Packed) else 0
    return held
