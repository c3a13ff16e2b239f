"""Decides what a reviewer is given of a session: the reasons for a range of commits, and no more.

A reduced run has the same shape as the whole, so ordinals, steps and counts stay, and it gives the same chains.
`LEFT_OUT` stands in for each prompt, message and path that it lacks.
"""

from collections.abc import Collection, Iterable, Iterator

from msgspec import Struct
from msgspec.structs import replace

from backstory._graph.model import FileEdit, FileRead, Input, Message, Run, Thread, ToolCall, Touch, Turn
from backstory._reasons.chains import Chains, FindSession, Source
from backstory._reasons.edits import StepKey, comparable, edits_by_step
from backstory._shell.calls import steps_of
from backstory._shell.commits import shell_commits
from backstory._terms import ANY_FILE, LEFT_OUT, NO_STEP
from backstory._transcript.ownership import Outline, Work


class Contribution(Struct):
    """A session's part in a range: the steps whose edits wrote or removed its lines."""

    outline: Outline
    steps: Collection[StepKey]


class Scope(Struct):
    """What a range of commits covers."""

    paths: Collection[str]  # of the files that its commits touch, from the repository's root
    subjects: Collection[str]  # of its commits


def reduce_to_reasons(
    contributions: Iterable[Contribution],
    scope: Scope,
    find_session: FindSession = lambda _: None,
    *,
    all_prompts: bool = False,
) -> dict[str, Run]:
    """Return, by id, the reduced runs of the contributing sessions and of those that made their plans.

    They hold the contributing prompts with their chains and last replies, and those prompts' edits to the range's
    files. Of any other call they hold the name and the outcome. `all_prompts` adds the contributing sessions' other
    prompts and last replies.
    """
    contributions = list(contributions)
    reducers = {each.outline.run.id: _Reducer(each.outline, scope) for each in contributions}

    def find(id: str) -> Outline | None:
        if id not in reducers and (outline := find_session(id)):
            reducers[id] = _Reducer(outline, scope)
        return reducers[id].outline if id in reducers else None

    for contribution in contributions:
        outline = contribution.outline
        reducer, chains = reducers[outline.run.id], Chains(outline, find)
        ordinals = {ordinal for ordinal, _ in contribution.steps}
        for work in outline.works if all_prompts else map(outline.work, ordinals):
            reducer.keep_prompt(work)
        edited = [(ordinal, step) for ordinal, step in reducer.keep_edits(contribution.steps) if step != NO_STEP]
        for ordinal, step in [*((ordinal, None) for ordinal in ordinals), *edited]:
            for source in chains.sources(ordinal, step):
                reducers[source.session].keep_source(source)
    return {id: reducer.run() for id, reducer in reducers.items()}


class _Reducer:
    """Collects what is to be kept of one run, and then copies the run without the rest."""

    def __init__(self, outline: Outline, scope: Scope) -> None:
        self.outline, self._scope = outline, scope
        self._subjects = set(scope.subjects)
        self._kept: set[int] = set()  # the `id()` of each turn, message and edit to keep
        self._steering: set[tuple[int, str]] = set()  # the `id()` of a call, and a text typed or approved in it
        self._briefs: set[str] = set()
        self._edits: dict[int, list[FileEdit]] = {}  # by the `id()` of their call
        self._commits = {id(step.call): shell_commits(step.call, step.ran) for step in steps_of(outline) if step.call}
        self._paths: dict[str, str] = {}  # what stands for each path

    def keep_prompt(self, work: Work) -> None:
        self._kept.update(map(id, [work.prompt, *work.messages[-1:]]))
        self._steering.update((id(call), said.text) for call in work.calls for said in call.steering)

    def keep_source(self, source: Source) -> None:
        if source.kind == "brief":
            self._briefs.add(source.text)
        elif isinstance(source.item, ToolCall):
            self._steering.add((id(source.item), source.text))
        else:
            self._kept.add(id(source.item))

    def keep_edits(self, steps: Collection[StepKey]) -> list[StepKey]:
        """Keep the edits to the range's files that these steps' prompts made, and return the steps of those edits."""
        edits, paths = edits_by_step(self.outline), set(map(comparable, self._scope.paths))
        roots = {root for key in steps for edit in edits.get(key, ()) for root in _root(edit.path, paths)}
        in_range = {root + path for root in roots for path in paths}
        ordinals, step_keys = {ordinal for ordinal, _ in steps}, []
        for (ordinal, step), made in edits.items():
            kept = [
                edit
                for edit in made
                if comparable(edit.path) in in_range or (edit.path.endswith(ANY_FILE) and (ordinal, step) in steps)
            ]
            if kept and ordinal in ordinals:
                step_keys.append((ordinal, step))
                self._kept.update(map(id, kept))
                self._paths.update((edit.path, edit.path) for edit in kept)
                if step != NO_STEP:
                    self._edits[id(self.outline.work(ordinal).steps[step][1])] = kept
        return step_keys

    def run(self) -> Run:
        whole = self.outline.run
        root = whole.root and self._thread(whole.root, is_root=True)
        subagents = {id: self._thread(thread, is_root=False) for id, thread in whole.subagents.items()}
        return replace(whole, title="", agent_title="", root=root, subagents=subagents, is_reduced=True)

    def _thread(self, thread: Thread, is_root: bool) -> Thread:
        return Thread(thread.aliases, [self._turn(turn, is_root) for turn in thread.turns])

    def _turn(self, turn: Turn, is_root: bool) -> Turn:
        events = [self._call(event) if isinstance(event, ToolCall) else self._message(event) for event in turn.events]
        copy = replace(turn, events=events, touches=list(map(self._touch, turn.touches)))
        if id(turn) in self._kept or (not is_root and turn.text in self._briefs):
            return copy
        is_prompt = turn.text and turn.kind not in (Input.SYSTEM, Input.OTHER)
        return replace(copy, text=LEFT_OUT if is_prompt else "", plan="", planned_in="")

    def _message(self, message: Message) -> Message:
        return message if id(message) in self._kept or not message.text.strip() else replace(message, text=LEFT_OUT)

    def _call(self, call: ToolCall) -> ToolCall:
        """Build the call anew, so that a field that is added to calls is left out until it is named here."""
        touched = set(map(id, call.touches))
        committed = tuple(replace(made, subject=self._subject(made.subject)) for made in self._commits[id(call)])
        return ToolCall(
            id=call.id,
            name=call.name,
            verb=call.verb,
            input="",
            subject=call.subject if call.verb == "spawn_subagent" and call.subject in self._briefs else "",
            at=call.at,
            status=call.status,
            touches=tuple(map(self._touch, call.touches)),
            commits=tuple((oid, self._subject(text)) for oid, text in call.commits),
            steering=tuple(said for said in call.steering if (id(call), said.text) in self._steering),
            shell_edits=tuple(edit for edit in self._edits.get(id(call), ()) if id(edit) not in touched),
            shell_commits=committed if committed or call.commits else None,
        )

    def _subject(self, subject: str) -> str:
        """Keep the subject of one of the range's commits. Git joins its lines, which a command may not have."""
        return subject if not subject or {subject, " ".join(subject.split())} & self._subjects else LEFT_OUT

    def _touch(self, touch: Touch) -> Touch:
        """Different files keep different names, so that they are still counted."""
        if id(touch) in self._kept:
            return touch
        path = self._paths.setdefault(touch.path, f"{LEFT_OUT}{len(self._paths)}")
        return FileRead(path) if isinstance(touch, FileRead) else replace(touch, path=path, diff=LEFT_OUT)


def _root(path: str, paths: set[str]) -> Iterator[str]:
    """Yield where the repository lay, if `path` ends with one of its `paths`. The longest of those counts."""
    path = comparable(path)
    starts = [0, *(position + 1 for position, character in enumerate(path) if character == "/")]
    yield from [path[:start] for start in starts if path[start:] in paths][:1]
