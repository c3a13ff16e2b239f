"""Finds the chain of reasons for a prompt's work, or for one edit, and quotes it."""

from collections.abc import Callable, Iterator
from datetime import datetime
from functools import cached_property

from msgspec import Struct

from backstory._graph.model import Message, ToolCall, Turn
from backstory._reasons.excerpts import excerpt, room_for
from backstory._reasons.models import Chain, Quotation, QuotationKind
from backstory._terms import LEFT_OUT
from backstory._text import shortened
from backstory._transcript import phrasing
from backstory._transcript.context import approvals, context_of, origin
from backstory._transcript.headlines import Mask, headline
from backstory._transcript.ownership import Outline, Work
from backstory._transcript.shaping import utc

FindSession = Callable[[str], Outline | None]
Item = Turn | Message | ToolCall

CHAIN_SIZE = 2000  # characters

_HEADLINE_LENGTH = 160
# When not all fits, the texts share the room in these proportions.
_WEIGHTS = {"plan": 5, "prompt": 4, "proposal": 4, "brief": 3, "answer": 3, "correction": 3}
_USUAL_WEIGHT = 2
# Even where there is room, more of a proposal than this only buries the rest. One that was added in doubt gets less.
_PROPOSAL_SIZE, _DOUBTFUL_PROPOSAL_SIZE = 1200, 700
_MOST_ANSWERS, _MOST_CORRECTIONS = 4, 3
_REMARK_REACH = 6  # calls between a remark and its edit
_SHORT_REMARK = 100  # characters


class Source(Struct):
    """A text that a chain quotes, whole and raw, and the item of the graph that holds it."""

    kind: QuotationKind
    text: str
    at: datetime | None
    item: Item
    session: str
    ordinal: int


class Chains:
    """Gives the chains of one session. `find_session` opens another by its id, to follow a plan to its request."""

    def __init__(self, outline: Outline, find_session: FindSession = lambda _: None) -> None:
        self.outline, self._find_session = outline, find_session

    def chain(
        self, ordinal: int, mask: Mask, *, step: int | None = None, about: str = "", size: int | None = CHAIN_SIZE
    ) -> Chain:
        """Quote the reasons for a prompt's work, or for its edit at `step`. Each text is masked before it is cut.

        Of a long text, the passages that share words with `about`, the lines being explained, are preferred.
        Without a `size` for the whole chain, nothing is cut.
        """
        work = self.outline.work(ordinal)
        sources = self.sources(ordinal, step)
        texts = [mask(source.text).strip() for source in sources]
        remarks = [text for source, text in zip(sources, texts, strict=True) if source.kind == "remark"]
        subject, reply = frozenset(phrasing.topics(" ".join([about, *remarks]))), mask(work.prompt.text)
        quotations = []
        for source, text, room in zip(sources, texts, _rooms(sources, texts, size or 0), strict=True):
            kept = excerpt(text, source.kind, room, reply, subject) if size else text
            quotations.append(
                Quotation(
                    kind=source.kind,
                    text=kept,
                    truncated=kept != text,
                    session=source.session,
                    ordinal=source.ordinal or None,
                    at=utc(source.at),
                )
            )
        line = mask(headline(work, context_of(self.outline, work), mask, step))
        return Chain(shortened(" ".join(line.split()), _HEADLINE_LENGTH), quotations, self._note(sources))

    def sources(self, ordinal: int, step: int | None = None) -> list[Source]:
        """Return what the chain quotes, in time order. Some of it may lie in the session that made a plan."""
        work = self.outline.work(ordinal)
        context, approved = context_of(self.outline, work), approvals(work, step)
        sources: list[Source] = []
        if context.request:
            sources.append(_asked("request", self.outline, context.request))
        if context.plan:
            sources += self._plan(context.plan, approvals(context.plan))
        if context.proposal:
            under, message = context.proposal
            sources.append(self._source("proposal", message.text, message, under))
        if work.prompt.plan:
            sources += self._plan(work, [])
        elif ordinal:
            sources.append(_asked("prompt", self.outline, work))
        within = [*self._steering(work, step), *(self._plan(work, approved) if approved else ())]
        within += self._around_edit(work, step) if step is not None else ()
        positions = {id(event): position for position, (_, event) in enumerate(work.steps)}
        return sources + sorted(within, key=lambda source: positions[id(source.item)])

    def _plan(self, work: Work, approved: list[tuple[ToolCall, str]]) -> Iterator[Source]:
        """Yield the last of the approved plans, or else the one that the prompt hands over, after its request."""
        if approved:
            call, plan = approved[-1]
            yield self._source("plan", plan, call, work)
            return
        if planning := work.prompt.planned_in and self._find_session(work.prompt.planned_in):
            context = origin(planning, _prompts_until(planning, work.prompt.at))
            if request := context.request or context.plan:
                yield _asked("request", planning, request)
        yield _asked("plan", self.outline, work)

    def _steering(self, work: Work, step: int | None) -> list[Source]:
        """Return the last few answers, each after its question, and the last few corrections."""
        calls = [event for _, event in work.steps[:step] if isinstance(event, ToolCall)]
        answers = [(call, said) for call in calls for said in call.steering if said.kind == "answer"]
        corrections = [(call, said) for call in calls for said in call.steering if said.kind == "correction"]
        sources = []
        for call, said in answers[-_MOST_ANSWERS:] + corrections[-_MOST_CORRECTIONS:]:
            if said.question:
                sources.append(self._source("question", said.question, call, work))
            sources.append(self._source(said.kind, said.text, call, work))
        return sources

    def _around_edit(self, work: Work, step: int) -> Iterator[Source]:
        """Yield the task of the subagent that made an edit, and what the agent said just before it."""
        depth, call = work.steps[step]
        turn, position = self._turns[id(call)]
        spawn = next((event for level, event in reversed(work.steps[:step]) if level < depth), None)
        if isinstance(spawn, ToolCall) and (brief := turn.text or spawn.subject):
            yield self._source("brief", brief, spawn, work)
        near = turn.events[max(position - _REMARK_REACH - 1, 0) : position]
        remarks = [event for event in near if isinstance(event, Message) and event.text.strip()]
        # "Now the tests:" only announces an edit. A longer remark just before it tends to say why.
        if len(remarks) > 1 and len(remarks[-1].text) < _SHORT_REMARK < len(remarks[-2].text):
            yield self._source("remark", remarks[-2].text, remarks[-2], work)
        yield from (
            self._source("remark", remark.text, remark, work) for remark in remarks[-1:] if remark.text != LEFT_OUT
        )

    def _note(self, sources: list[Source]) -> str:
        for source in sources:
            planned_in = source.item.planned_in if source.kind == "plan" and isinstance(source.item, Turn) else ""
            if planned_in and self._find_session(planned_in) is None:
                return f"the session that made the plan ({planned_in}) is gone, so its request is not known"
        return ""

    def _source(self, kind: QuotationKind, text: str, event: Message | ToolCall, work: Work) -> Source:
        return Source(kind, text, event.at, event, self.outline.run.id, work.ordinal)

    @cached_property
    def _turns(self) -> dict[int, tuple[Turn, int]]:
        """Map each event, by its `id()`, to its turn and its position there."""
        run = self.outline.run
        turns = run.all_turns()
        return {id(event): (turn, position) for turn in turns for position, event in enumerate(turn.events)}


def _asked(kind: QuotationKind, outline: Outline, work: Work) -> Source:
    turn = work.prompt
    return Source(kind, turn.plan or turn.text, turn.at, turn, outline.run.id, work.ordinal)


def _prompts_until(outline: Outline, at: datetime | None) -> int:
    """Count the prompts given by then. A session can go on after it has handed over a plan."""
    return sum(at is None or work.prompt.at is None or work.prompt.at <= at for work in outline.prompts)


def _rooms(sources: list[Source], texts: list[str], size: int) -> list[int]:
    """Share a chain's size among its texts. What a short one does not need goes to the others."""
    weights = [_WEIGHTS.get(source.kind, _USUAL_WEIGHT) for source in sources]
    leans = any(source.kind in ("request", "plan") for source in sources)
    most = {"proposal": _PROPOSAL_SIZE if leans else _DOUBTFUL_PROPOSAL_SIZE}
    sizes = [min(room_for(text), most.get(source.kind, size)) for source, text in zip(sources, texts, strict=True)]
    rooms, left, unserved = [0] * len(texts), size, sum(weights)
    for position in sorted(range(len(texts)), key=lambda position: sizes[position] / weights[position]):
        rooms[position] = min(sizes[position], left * weights[position] // unserved)
        left, unserved = left - rooms[position], unserved - weights[position]
    return rooms
