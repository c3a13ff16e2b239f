"""Build and seal the view models of one session."""

import os
import shlex
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from backstory._errors import NotFound
from backstory._graph.body import Body, text_of
from backstory._graph.model import FileEdit, Message, Run, ToolCall
from backstory._readers.registry import agent_for
from backstory._render import Sealer
from backstory._sealed import Sealed
from backstory._story.chart import bars
from backstory._story.etags import call_key, step_etag, undrawn, work_etag
from backstory._story.matches import find_match
from backstory._story.models import (
    Bar,
    Diff,
    Excerpt,
    Export,
    Match,
    MessageStep,
    Part,
    SteeringNote,
    Story,
    Timeline,
    ToolStep,
)
from backstory._story.problems import NESTING_LIMIT, provenance, warnings
from backstory._story.steering import brief_of, steering_of
from backstory._terms import LEFT_OUT
from backstory._transcript.listing import list_activity, list_transcript
from backstory._transcript.options import DEFAULT_LIMITS, NO_META, Limits, Price
from backstory._transcript.ownership import UNATTRIBUTED, Outline, Work
from backstory._transcript.records import Activity, Session, Transcript
from backstory._transcript.shaping import given_title

_OF_A_PROMPT = ("prompt", "reply", "answer", "correction", "plan")


class SessionPresenter:
    """A presenter builds masked view models from a snapshot of one session. Make another once its log has grown."""

    def __init__(
        self,
        run: Run | Outline,
        path: Path | None,
        sealer: Sealer,
        *,
        limits: Limits = DEFAULT_LIMITS,
        price: Price | None = None,
        is_archived: bool = False,
        chart: list[Bar] | None = None,
    ) -> None:
        """A session without a `path` is not one of this machine's, and cannot be resumed.

        An outline that loads each prompt on demand comes with its `chart`, since drawing that would load them all.
        """
        self.outline = run if isinstance(run, Outline) else Outline(run)
        self._path, self._is_archived, self._chart = path, is_archived, chart
        self._sealer = sealer.for_sessions(self.outline.run)
        self._shaper = self._sealer.shaper(self.outline, limits, price)

    def warnings(self) -> list[str]:
        """Say what is missing from the session, in words that are not masked yet."""
        return warnings(self.outline)

    def provenance(self) -> str:
        """Say that the session comes from a pack, in words that are not masked yet."""
        return provenance(self.outline.run)

    def transcript(self, after: int = 0, count: int | None = None) -> Sealed[Transcript]:
        return self._sealer.seal(list_transcript(self._shaper, NO_META, after, count))

    def activity(self, ordinal: int) -> Sealed[Activity]:
        return self._sealer.seal(list_activity(self._shaper, self.outline.work(ordinal)))

    def story(
        self,
        after: int = 0,
        count: int | None = None,
        drawn: Iterable[int] = (),
        replies_from: Mapping[int, int] = {},
        *,
        is_growing: bool = False,
    ) -> Sealed[Story]:
        """Leave out the prompts whose etags are `drawn` already. `replies_from` holds replies to keep, by ordinal."""
        story = self._story(self.outline.prompts[after:][:count], self._bars, drawn, replies_from)
        story.warnings = warnings(self.outline, is_growing=is_growing)
        # A reply may quote a password that only the output of a call gives away.
        self._sealer.skim(call for prompt in story.session.prompts for call in self.outline.work(prompt.ordinal).calls)
        return self._sealer.seal(story)

    def timeline(
        self, ordinal: int, start: int = 0, count: int | None = None, drawn: Iterable[int] = ()
    ) -> Sealed[Timeline]:
        return self._sealer.seal(self._timeline(self.outline.work(ordinal), start, count, drawn))

    def text(self, ordinal: int, part: Part, limit: int, step: int = 0, item: int = 0) -> Sealed[Excerpt]:
        """Return more of a text that was cut. `item` picks among a prompt's replies or steering, or a step's diffs."""
        try:
            body = _body(self.outline.run, work := self.outline.work(ordinal), part, step, item)
        except LookupError:
            raise NotFound("that text is no longer in the log") from None
        if part not in _OF_A_PROMPT and isinstance(call := work.steps[step][1], ToolCall):
            self._sealer.learn_call(call)
        return self._sealer.seal(self._excerpt(body, limit))

    def match(self, ordinal: int, phrases: list[str]) -> Match | None:
        """Find where in a prompt's work these phrases stand, as it is shown."""
        work = self.outline.work(ordinal)
        self._sealer.skim(work.calls)
        return find_match(work, phrases, self._sealer.mask)

    def export(
        self,
        ordinals: Collection[int],
        most_steps: int | None,
        *,
        only_essentials: bool = False,
    ) -> Sealed[Export]:
        """Build an export of these prompts, which share `most_steps` fairly.

        Whoever picks some prompts does not mean to share the rest, so a title quotes nothing but those.
        """
        run, works = self.outline.run, [self.outline.work(ordinal) for ordinal in sorted(ordinals) if ordinal]
        self._sealer.learn_session(run)
        story = replace(self._story(works, bars(works)), log_path="", resume="", restore="")
        # An agent's title retells the first prompt.
        has_title = given_title(run) if 1 in ordinals else run.title.strip()
        if len(works) < len(self.outline.prompts) and not has_title:
            story.session.title = self._shaper.opening(works, alone=True)
        if story.unattributed and UNATTRIBUTED in ordinals:
            works.append(self.outline.unattributed)
        else:
            story.unattributed = None
            story.steering.pop(UNATTRIBUTED, None)
        share = None if most_steps is None else _fair_share([len(work.steps) for work in works], most_steps)
        timelines = {work.ordinal: self._timeline(work, 0, share) for work in works}
        if only_essentials:
            for timeline in timelines.values():
                timeline.steps = [_essentials(step) if isinstance(step, ToolStep) else step for step in timeline.steps]
        return self._sealer.seal(Export(story, timelines, only_essentials))

    @cached_property
    def _session(self) -> Session:
        return self._shaper.session(NO_META)

    @cached_property
    def _bars(self) -> list[Bar]:
        return self._chart or bars(self.outline.prompts)

    def _story(
        self, works: Sequence[Work], chart: list[Bar], drawn: Iterable[int] = (), replies_from: Mapping[int, int] = {}
    ) -> Story:
        outline, run, shaper = self.outline, self.outline.run, self._shaper
        agent, rest = agent_for(run.source), outline.unattributed
        etags = {work.ordinal: work_etag(work, run) for work in (*works, rest)}
        fresh = [outline.work(ordinal) for ordinal in undrawn(etags, drawn) if ordinal]
        session = replace(
            self._session,
            prompts=[shaper.prompt(work, replies_from.get(work.ordinal)) for work in fresh],
            prompts_truncated=works[-1].ordinal < len(outline.prompts) if works else bool(outline.prompts),
        )
        has_rest = rest.steps or rest.usage or rest.touches
        can_resume = self._path and run.id and not run.parent_id
        return Story(
            session=session,
            agent=agent.name,
            log_path=os.path.abspath(self._path) if self._path else "",  # noqa: PTH100 (it also drops `..`)
            resume=agent.resume.format(id=shlex.quote(session.run_id)) if can_resume else "",
            restore=f"backstory archive restore {shlex.quote(session.run_id)}" if self._is_archived else "",
            provenance=self.provenance(),
            parent_id=shaper.field(run.parent_id),
            warnings=warnings(outline),
            unattributed=shaper.prompt(rest, replies_from.get(UNATTRIBUTED)) if has_rest else None,
            interrupted=[work.ordinal for work in works if work.interrupted],
            bars=chart,
            etags=etags,
            step_counts={work.ordinal: len(work.steps) for work in (*works, rest)},
            plans={work.ordinal: plan for work in fresh if (plan := self._plan(work))},
            steering={work.ordinal: notes for work in (*fresh, rest) if (notes := self._steering(work))},
        )

    def _timeline(self, work: Work, start: int, count: int | None, drawn: Iterable[int] = ()) -> Timeline:
        etags = {index: step_etag(*step) for index, step in enumerate(work.steps[start:][:count], start)}
        steps = [self._step(work, index) for index in undrawn(etags, drawn)]
        replies = (n for n, (depth, event) in enumerate(work.steps) if not depth and isinstance(event, Message))
        return Timeline(
            prompt=self._shaper.prompt(work),
            plan=self._plan(work),
            steps=steps,
            steps_total=len(work.steps),
            last_reply=max(replies, default=None),
            etags=etags,
        )

    def _plan(self, work: Work) -> Excerpt | None:
        return self._excerpt(work.prompt.plan, self._shaper.limits.prompt) if work.prompt.plan else None

    def _steering(self, work: Work, only: ToolCall | None = None) -> list[SteeringNote]:
        limits = self._shaper.limits
        return [
            SteeringNote(
                item=item,
                kind=said.kind,
                question=self._excerpt(said.question, limits.message),
                text=self._excerpt(said.text, limits.prompt),
            )
            for item, (call, said) in enumerate(steering_of(work), 1)
            if only is None or call is only
        ]

    def _step(self, work: Work, index: int) -> MessageStep | ToolStep:
        depth, event = work.steps[index]
        limits, depth = self._shaper.limits, min(depth, NESTING_LIMIT)
        if isinstance(event, Message):
            return MessageStep(index=index, depth=depth, at=event.at, text=self._excerpt(event.text, limits.message))
        self._sealer.learn_call(event)
        output = event.whole_output or event.output
        brief = brief_of(event, self.outline.run) if event.verb == "spawn_subagent" else ""
        return ToolStep(
            index=index,
            depth=depth,
            at=event.at,
            key=call_key(event),
            name=self._shaper.field(event.name),
            verb=event.verb,
            status=event.status,
            subject=self._excerpt(event.subject, limits.tool),
            input=self._excerpt(event.input, limits.tool),
            output=None if output is None else self._excerpt(output, limits.tool),
            diffs=list(map(self._diff, _edits(event))),
            brief=self._excerpt(brief, limits.message) if brief else None,
            steering=self._steering(work, event) if event.steering else [],
        )

    def _diff(self, edit: FileEdit) -> Diff:
        hunks = self._excerpt(edit.diff, self._shaper.limits.tool)
        return Diff(path=self._shaper.field(edit.path), added=edit.added, removed=edit.removed, hunks=hunks)

    def _excerpt(self, body: Body, limit: int) -> Excerpt:
        whole = text_of(body)
        text, truncated = self._shaper.cut(whole, limit)
        return Excerpt(text, len(whole), truncated)


def _essentials(step: ToolStep) -> ToolStep:
    """Keep what a reviewer wants of a call: what it was, what it changed, and what a command or a failure printed."""
    keeps_output = step.verb == "execute" or step.status == "error"
    is_described = step.subject.text or step.diffs or step.steering or step.brief
    input = Excerpt("", 0, False) if is_described else step.input
    return replace(step, input=input, output=step.output if keeps_output else None)


def _edits(call: ToolCall) -> list[FileEdit]:
    made = (touch for touch in (*call.touches, *call.shell_edits) if isinstance(touch, FileEdit))
    return [edit for edit in made if edit.diff != LEFT_OUT]


def _body(run: Run, work: Work, part: Part, step: int, item: int) -> Body:
    """Return the text that `SessionPresenter.text` names, or raise `LookupError`."""
    if part == "prompt":
        return work.prompt.text
    if part == "reply":
        return work.messages[item].text
    if part in _OF_A_PROMPT:
        return [work.prompt.plan, *(said.text for _, said in steering_of(work))][item]
    _, event = work.steps[step]
    if isinstance(event, Message):
        return {"text": event.text}[part]
    if part == "diff":
        return _edits(event)[item].diff
    if part == "brief":
        return brief_of(event, run)
    return {"subject": event.subject, "input": event.input, "output": event.whole_output or event.output or ""}[part]


def _fair_share(sizes: list[int], total: int) -> int | None:
    """Return the highest cap under which `sizes` add up to no more than `total`, or None if they do without one."""
    for served, size in enumerate(sorted(sizes)):
        if size > (share := total // (len(sizes) - served)):
            return share
        total -= size
    return None
