"""Read a stored session: whole, or each prompt only when it is asked for."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property
from typing import overload

from msgspec import Struct
from sqlalchemy import Connection, select

from backstory._graph.model import Run
from backstory._library.handle import SessionHandle
from backstory._packs import format
from backstory._packs.convert import to_run
from backstory._packs.format import PackedSession, PackedTurn
from backstory._packs.prompts import joined
from backstory._render import Sealer
from backstory._story.models import Bar
from backstory._story.presenter import SessionPresenter
from backstory._team.store.tables import from_blob, sessions, turns
from backstory._transcript.options import DEFAULT_LIMITS, Limits
from backstory._transcript.ownership import UNATTRIBUTED, Outline, Work
from backstory._transcript.prices import list_price
from backstory._transcript.records import Session


class Overview(Struct, kw_only=True):
    """An overview holds what is shown of a session as a whole, so that showing it needs none of its prompts.

    After an upgrade, older overviews are read until they are derived again, so a new field needs a default.
    """

    session: Session  # priced, and with no prompts listed
    is_cut: bool  # one of its fields was too long
    bars: list[Bar]
    warnings: list[str]
    deepest: int
    is_reduced: bool


def load_session(connection: Connection, id: int) -> PackedSession:
    facts = connection.execute(select(sessions.c.facts).where(sessions.c.id == id)).scalar_one()
    parts = connection.scalars(select(turns.c.data).where(turns.c.session_id == id).order_by(turns.c.ordinal))
    return joined(from_blob(facts, format.Session), (from_blob(data, list[PackedTurn]) for data in parts))


def load_run(connection: Connection, id: int, user: str) -> Run:
    run = to_run(load_session(connection, id))
    run.user_email = user
    return run


class _WholeLog:
    """This loads the whole of a session only for what needs it, such as making a pack."""

    def __init__(self, load: Callable[[], Run]) -> None:
        self._load = load

    @cached_property
    def run(self) -> Run:
        return self._load()

    def refresh(self) -> bool:
        return False


class StoredHandle(SessionHandle):
    """A stored handle loads the prompts that its presenters show. It lasts as long as its connection's transaction."""

    def __init__(self, connection: Connection, id: int, sealer: Sealer) -> None:
        row = connection.execute(select(sessions.c.facts, sessions.c.overview).where(sessions.c.id == id)).one()

        def load_turns(ordinal: int) -> list[PackedTurn]:
            data = connection.scalar(select(turns.c.data).where(turns.c.session_id == id, turns.c.ordinal == ordinal))
            return from_blob(data, list[PackedTurn]) if data else []

        self._overview = from_blob(row.overview, Overview)
        self._outline = _StoredOutline(from_blob(row.facts, format.Session), self._overview, load_turns)
        super().__init__(_WholeLog(lambda: load_run(connection, id, self._outline.run.user_email)), None, sealer)

    def presenter(
        self, limits: Limits = DEFAULT_LIMITS, *, cost: bool = False, for_page: bool = False
    ) -> SessionPresenter:
        """Make a presenter. It always gives costs, as the overview does, and the text was masked as a whole."""
        return SessionPresenter(
            self._outline, None, self._sealer, limits=limits, price=list_price, chart=self._overview.bars
        )


class _StoredOutline(Outline):
    """The run of a stored outline has the session's own facts, and the subagents of the prompts loaded so far."""

    def __init__(
        self, facts: format.Session, overview: Overview, load_turns: Callable[[int], list[PackedTurn]]
    ) -> None:
        super().__init__(to_run(PackedSession(facts)))
        self._facts, self._load_turns = facts, load_turns
        self.run.user_email, self.run.is_reduced = overview.session.user_email, overview.is_reduced
        self.summary, self.is_summary_cut, self.deepest = overview.session, overview.is_cut, overview.deepest
        self.prompts = _Prompts(range(1, overview.session.prompts_total + 1), cache(self._load))
        self.unattributed = self._load(UNATTRIBUTED)

    def _load(self, ordinal: int) -> Work:
        alone = Outline(to_run(PackedSession(self._facts, self._load_turns(ordinal))))
        self.run.subagents |= alone.run.subagents
        self.run.spawns |= alone.run.spawns
        work = alone.unattributed if ordinal == UNATTRIBUTED else alone.prompts[0]
        work.ordinal = ordinal
        return work


class _Prompts(Sequence[Work]):
    """This is a sequence of prompts' work that can be counted and sliced without loading any."""

    def __init__(self, ordinals: range, load: Callable[[int], Work]) -> None:
        self._ordinals, self._load = ordinals, load

    def __len__(self) -> int:
        return len(self._ordinals)

    @overload
    def __getitem__(self, index: int) -> Work: ...
    @overload
    def __getitem__(self, index: slice) -> "_Prompts": ...
    def __getitem__(self, index: int | slice) -> "Work | _Prompts":
        if isinstance(index, slice):
            return _Prompts(self._ordinals[index], self._load)
        return self._load(self._ordinals[index])
