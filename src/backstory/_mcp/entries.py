"""One prompt's work as a list of texts, none of them too long for a page."""

from collections.abc import Iterator

from msgspec.structs import replace

from backstory._mcp.results import Entry
from backstory._story.models import Excerpt, MessageStep, Timeline, ToolStep
from backstory._transcript.options import LIFTED_LIMITS

# What people and agents said is never cut, only paged.
LIMITS = replace(LIFTED_LIMITS, tool=400)
_PIECE = 4000  # characters


def entries_of(timeline: Timeline, *, with_steps: bool) -> Iterator[Entry]:
    for whole in _whole_entries(timeline, with_steps):
        for start in range(0, len(whole.text), _PIECE):
            yield replace(whole, text=whole.text[start : start + _PIECE], continues=start + _PIECE < len(whole.text))


def _whole_entries(timeline: Timeline, with_steps: bool) -> Iterator[Entry]:
    yield Entry("plan", timeline.plan.text) if timeline.plan else Entry("prompt", timeline.prompt.text)
    for step in timeline.steps:
        if isinstance(step, MessageStep):
            if with_steps or step.index == timeline.last_reply:
                yield Entry("reply", step.text.text, by_subagent=step.depth > 0)
            continue
        if with_steps:
            yield Entry("call", _call(step), by_subagent=step.depth > 0)
        for note in step.steering:
            yield Entry("question", note.question.text)
            yield Entry(note.kind, note.text.text)


def _call(step: ToolStep) -> str:
    subject = step.subject if step.subject.text else step.input
    return f"{step.name} ({step.status}): {_shown(subject)}\n{_shown(step.output) if step.output else ''}".rstrip()


def _shown(excerpt: Excerpt) -> str:
    return excerpt.text + "…" * excerpt.truncated
