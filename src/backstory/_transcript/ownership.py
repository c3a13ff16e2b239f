"""Which prompt caused what. Every view of a session starts from this one answer."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from backstory._errors import NotFound
from backstory._graph.model import Input, Message, ModelCall, Run, Thread, ToolCall, Touch, Turn
from backstory._text import plural
from backstory._transcript.records import Session

UNATTRIBUTED = 0  # the ordinal of the work that no prompt caused


class Work(Struct):
    """Work is everything under one prompt, its subagents' work included."""

    ordinal: int
    prompt: Turn
    # Each with its depth of nesting, in order. A subagent's follow the call that spawned it.
    steps: list[tuple[int, Message | ToolCall]] = []
    messages: list[Message] = []  # the top-level agent's alone
    calls: list[ToolCall] = []
    usage: list[ModelCall] = []
    touches: list[Touch] = []
    turns: list[Turn] = []
    interrupted: bool = False


class Outline:
    """An outline divides a run's work among its prompts."""

    # An outline that loads each prompt on demand knows the session's totals beforehand, and whether they were cut.
    summary: Session | None = None
    is_summary_cut = False

    def __init__(self, run: Run) -> None:
        self.run = run
        self._prompts: list[Work] = []
        self.prompts: Sequence[Work] = self._prompts
        self.unattributed = Work(UNATTRIBUTED, Turn(Input.OTHER))
        self.turn_count = 0
        self.deepest = 0
        self._continued = self.unattributed  # the owner of the work that follows a system input
        self._unclaimed: dict[str, list[Thread]] = {}
        for thread in run.subagents.values():
            self._unclaimed.setdefault(run.spawner_of(thread), []).append(thread)
        orphans = self._unclaimed.pop("", [])
        for turn in run.top_turns():
            work = self._owner(turn)
            self._gather(work, [turn], depth=0)
            if turn.kind is not Input.SYSTEM or turn.events or turn.interrupted:
                work.interrupted = turn.interrupted
        # What is left was spawned by a call that the log lacks, or in a cycle.
        while orphans or self._unclaimed:
            threads, orphans = orphans or self._unclaimed.pop(next(iter(self._unclaimed))), []
            self._gather(self.unattributed, _turns(threads), depth=1)

    @property
    def works(self) -> list[Work]:
        return [*self.prompts, self.unattributed]

    def work(self, ordinal: int) -> Work:
        """Return a prompt's work by its ordinal, counting from 1, or from -1 for the latest."""
        if ordinal == UNATTRIBUTED:
            return self.unattributed
        if abs(ordinal) > len(self.prompts):
            raise NotFound(f"there is no prompt {ordinal}: this session has {plural(len(self.prompts), 'prompt')}")
        return self.prompts[ordinal - 1 if ordinal > 0 else ordinal]

    def _owner(self, turn: Turn) -> Work:
        if turn.kind is Input.SYSTEM:
            return self._continued
        if turn.kind is not Input.OTHER:
            self.turn_count += 1
            if turn.text:
                self._prompts.append(work := Work(len(self._prompts) + 1, turn))
                self._continued = self._continued if turn.kind is Input.ASIDE else work
                return work
        return self.unattributed

    def _gather(self, work: Work, turns: list[Turn], depth: int) -> None:
        """Walk the subagents depth first, on a stack of our own, since nesting has no bound."""
        stack, steps, calls, touches = [_enter(work, turns)], work.steps, work.calls, work.touches
        while stack:
            level = depth + len(stack) - 1
            self.deepest = max(self.deepest, level)
            for event in stack[-1]:
                if isinstance(event, ToolCall):
                    steps.append((level, event))
                    calls.append(event)
                    touches += event.touches
                    if event.id in self._unclaimed:
                        stack.append(_enter(work, _turns(self._unclaimed.pop(event.id))))
                        break
                elif event.text and not event.text.isspace():
                    steps.append((level, event))
                    if level == 0:
                        work.messages.append(event)
            else:
                stack.pop()


def _turns(threads: list[Thread]) -> list[Turn]:
    return [turn for thread in threads for turn in thread.turns]


def _enter(work: Work, turns: list[Turn]) -> Iterator[Message | ToolCall]:
    work.turns.extend(turns)
    for turn in turns:
        work.usage.extend(turn.usage)
        work.touches.extend(turn.touches)
        yield from turn.events
