"""Work out what the work behind a review cost."""

from msgspec.structs import replace

from backstory._errors import BackstoryError
from backstory._index.models import Row
from backstory._index.usage.extract import Item, usage_of
from backstory._index.usage.models import UsageRow
from backstory._index.usage.sums import Part, row_of
from backstory._render import Sealer
from backstory._review.models import Review, ReviewCost
from backstory._review.queries.reasons import Sessions
from backstory._transcript.ownership import UNATTRIBUTED


def with_cost(review: Review, sessions: Sessions, sealer: Sealer) -> Review:
    """Price each linked session, and sum the prompts that contributed and the whole of their sessions."""
    of_prompts, of_sessions, priced = _Sum(), _Sum(), []
    for linked in review.sessions:
        row, session = linked.row, linked.row.session
        ordinals = {cause.ordinal for cause in review.prompts if cause.session == session.run_id}
        try:
            outline = sessions.open(session.run_id).outline
        except BackstoryError:  # its log has gone since it was indexed
            of_prompts.is_floor |= bool(ordinals)
            of_sessions.is_floor |= bool(ordinals)
            priced.append(linked)
            continue
        usage = usage_of(outline, sealer.for_sessions(outline.run))
        items = list(zip(usage.ids(), usage.items(), strict=True))
        if ordinals:
            of_sessions.add(row, items)
            # What was reported only for the whole session lies under no prompt, and cannot be divided.
            own = ordinals if session.cost_per_prompt else ordinals - {UNATTRIBUTED}
            of_prompts.add(row, [(id, item) for id, item in items if item.ordinal in own])
            of_prompts.is_floor |= not session.cost_per_prompt
        whole = row_of("", [Part(row, usage.hours)])
        session = replace(session, cost_usd=whole.cost_usd, cost_is_floor=whole.cost_is_floor)
        priced.append(replace(linked, row=replace(row, session=session)))
    cost = ReviewCost(prompts=of_prompts.row("prompts"), sessions=of_sessions.row("sessions"))
    return replace(review, sessions=priced, cost=cost)


class _Sum:
    """A sum gathers sessions' items, and takes what a fork copied only once."""

    def __init__(self) -> None:
        self.is_floor = False
        self._parts: list[Part] = []
        self._seen: set[int] = set()

    def add(self, row: Row, items: list[tuple[int, Item]]) -> None:
        self._parts.append(Part(row, [item for id, item in items if id not in self._seen]))
        self._seen.update(id for id, _ in items)

    def row(self, key: str) -> UsageRow:
        row = row_of(key, self._parts)
        return replace(row, cost_is_floor=row.cost_is_floor or self.is_floor)
