"""Open the sessions that an answer names, and quote their chains of reasons and their edits."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

from msgspec.structs import replace

from backstory._errors import BackstoryError
from backstory._graph.body import text_of
from backstory._graph.model import FileEdit, Run, ToolCall
from backstory._index.filters import EVERYTHING
from backstory._index.index import Index, copies_for
from backstory._readers.driver import Log
from backstory._reasons.chains import CHAIN_SIZE, Chains, FindSession
from backstory._reasons.edits import StepKey, comparable, edits_by_step
from backstory._reasons.hunks import ParsedEdit
from backstory._reasons.models import Chain, EditExcerpt
from backstory._render import LearningSealer
from backstory._review.models import Cause
from backstory._review.queries.authorship import masked_lines
from backstory._sources.source import Copy
from backstory._terms import NO_STEP
from backstory._text import first_line
from backstory._transcript.ownership import Outline

_CALLS_SCANNED = 8


class SessionReasons:
    """This quotes the chains and the edits of one session. What it returns is masked, but has yet to be sealed."""

    def __init__(self, run: Run, find_session: FindSession) -> None:
        self.outline = Outline(run)
        self._chains = Chains(self.outline, find_session)

    def learn(self, step_keys: Iterable[tuple[int, int | None]], sealer: LearningSealer) -> None:
        """Teach a sealer the secrets that the agent may have repeated in these chains.

        Scanning a whole session would take too long, so it learns from files such as `.env`, and from the last few
        calls before each quotation.
        """
        run = self.outline.run
        quoted = {id(source.item) for step_key in step_keys for source in self._chains.sources(*step_key)}
        sealer.for_sessions(run)
        recent: deque[ToolCall] = deque(maxlen=_CALLS_SCANNED)
        scanned: list[ToolCall] = []
        for _, event in (step for work in self.outline.works for step in work.steps):
            if isinstance(event, ToolCall):
                recent.append(event)
                sealer.find_by_path(event)
            if id(event) in quoted:
                scanned += recent
                recent.clear()
        sealer.skim(scanned)

    def chain(
        self, step_key: tuple[int, int | None], sealer: LearningSealer, about: str = "", size: int | None = CHAIN_SIZE
    ) -> Chain:
        """Return the chain of the edit at `step_key`, or that of the whole prompt if the step is None."""
        ordinal, step = step_key
        return self._chains.chain(ordinal, sealer.mask, step=None if step == NO_STEP else step, about=about, size=size)

    def edit(
        self,
        step_key: StepKey,
        path: str,
        file: Sequence[str],
        numbers: Sequence[int],
        context: int | None,
        sealer: LearningSealer,
        removed: dict[int, str] | None = None,
    ) -> EditExcerpt | None:
        """Return the part of the edit at `step_key` that wrote the lines `numbers` of a file, with rows of `context`.

        `removed` holds the texts of lines that it took out, by the numbers that their rows are to be given.
        """
        ordinal, step = step_key
        depth, event = (0, None) if step == NO_STEP else self.outline.work(ordinal).steps[step]
        call = event if isinstance(event, ToolCall) else None
        made = self._edits_at(step_key, call)
        made = [edit for edit in made if f"/{comparable(edit.path)}".endswith(f"/{comparable(path)}")] or made
        if not made:
            return None
        parsed = [ParsedEdit(text_of(edit.diff)) for edit in made]
        located = [each.locate(file, numbers) | each.locate_removed(removed or {}) for each in parsed]
        best = max(range(len(made)), key=lambda index: len(located[index]))
        if call:
            sealer.learn_call(call)
        shown = masked_lines(made[best].path, text_of(made[best].diff), sealer)
        hunks = parsed[best].hunks(located[best], context, shown)
        return EditExcerpt(
            call_id=call.id if call else "",
            tool=call.name if call else "",
            path=made[best].path.removeprefix(f"{self.outline.run.working_dir}/"),
            by_subagent=depth > 0,
            hunks=hunks,
            rows_left_out=len(parsed[best]) - sum(len(hunk.rows) for hunk in hunks),
        )

    def _edits_at(self, step_key: StepKey, call: ToolCall | None) -> list[FileEdit]:
        """Return a step's edits. To know what a shell command wrote, every call before it has to be followed."""
        if call and call.verb == "edit" and not self.outline.run.is_reduced:
            return [touch for touch in call.touches if isinstance(touch, FileEdit)] or self._edits.get(step_key, [])
        return self._edits.get(step_key, [])

    @cached_property
    def _edits(self) -> dict[StepKey, list[FileEdit]]:
        return edits_by_step(self.outline)


class Sessions:
    """Each session is opened once, when it is first needed."""

    def __init__(self, index: Index, copies: dict[str, Copy], open_log: Callable[[Copy], Log] = Copy.open) -> None:
        """`copies` are those that the answer names, by their masked ids. Any other is looked for in the index."""
        self._index, self.copies, self._open_log = index, copies, open_log
        self._opened: dict[Copy, SessionReasons] = {}
        self._planning: dict[str, Outline | None] = {}

    def open(self, id: str) -> SessionReasons:
        return self._open(self.copies[id])

    def find(self, id: str) -> Outline | None:
        """Return the session that made a plan, by its id as logged; None if it is gone."""
        if id not in self._planning:
            copies = [copy for copy in self.copies.values() if copy.ref.run_id == id]
            copies = copies or [copy for copy in copies_for(self._index, id) if copy.ref.run_id == id]
            if len(copies) > 1:
                copies = [entry.copy for entry in self._index.pinned(copies).entries(EVERYTHING)]
            try:
                self._planning[id] = self._open(copies[0]).outline if copies else None
            except BackstoryError:
                self._planning[id] = None
        return self._planning[id]

    def planning(self) -> list[Run]:
        """Return the sessions that have been found so far to have made a plan."""
        return [outline.run for outline in self._planning.values() if outline]

    def with_chains(self, causes: list[Cause], sealer: LearningSealer, size: int | None = CHAIN_SIZE) -> list[Cause]:
        """Return the causes, each with its prompt's chain."""
        chains: dict[tuple[str, int], Chain] = {}
        for id in dict.fromkeys(cause.session for cause in causes):
            step_keys = [(cause.ordinal, None) for cause in causes if cause.session == id]
            try:
                session = self.open(id)
                session.learn(step_keys, sealer)
                chains |= {(id, step_key[0]): session.chain(step_key, sealer, size=size) for step_key in step_keys}
            except BackstoryError as error:  # its log has gone or changed since it was indexed
                headlines = ((cause, first_line(cause.text.text)) for cause in causes if cause.session == id)
                chains |= {(id, cause.ordinal): Chain(line, [], str(error)) for cause, line in headlines}
        return [replace(cause, chain=chains[cause.session, cause.ordinal]) for cause in causes]

    def _open(self, copy: Copy) -> SessionReasons:
        if copy not in self._opened:
            self._opened[copy] = SessionReasons(self._open_log(copy).run, self.find)
        return self._opened[copy]


def notes_on(chains: Iterable[Chain]) -> list[str]:
    return list(dict.fromkeys(chain.note for chain in chains if chain.note))
