"""Finds what a prompt such as "yes" leans on: the request, the proposal and the plan before it.

What is found here gets shared with the prompt. So an earlier prompt counts only on evidence that this one leans on it,
and in doubt only the agent's last message does.
"""

from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from backstory._graph.model import FileEdit, Message, ToolCall
from backstory._terms import LEFT_OUT
from backstory._transcript import phrasing
from backstory._transcript.ownership import Outline, Work

# Lengths of prompts, in words.
_TERSE, _SHORT, _BRIEF, _LONG = 6, 14, 30, 60
_FURTHEST = 100  # prompts to go back through
_OPTIONS_LAST = 3  # replies for which a list of options stays on offer
_DISCUSSION = 3  # prompts
_REPLY_OPENING = 600  # characters


class Context(Struct):
    """A context holds the earlier parts of a session that a reader needs in order to understand a prompt."""

    request: Work | None = None
    plan: Work | None = None  # hands over or approves a plan that is still being carried out
    proposal: tuple[Work, Message] | None = None
    is_interjection: bool = False  # the prompt broke into the request's work, which then went on
    ends_discussion: bool = False  # several prompts have passed since the request, and nothing was edited


def context_of(outline: Outline, work: Work) -> Context:
    text = work.prompt.text
    if work.ordinal <= 1 or work.prompt.planned_in:
        return Context()
    if work.prompt.plan:
        return Context(request=origin(outline, work.ordinal - 1).request)
    before = _message_before(outline, work)
    message = before[1].text if before else ""
    interjects = _interjects(outline, work, message)
    leans = interjects or _leans(outline, work, message)
    context = origin(outline, work.ordinal - 1) if leans else Context()
    context.is_interjection = interjects
    since = outline.prompts[context.request.ordinal - 1 : work.ordinal - 1] if context.request else ()
    context.ends_discussion = len(since) >= _DISCUSSION and not any(map(_edited, since))
    if before and message != LEFT_OUT and not phrasing.is_bare_command(text) and (leans or _may_answer(work, message)):
        # A request that was interrupted has no reply, and the message before it is about something else.
        is_stale = context.request and context.request.ordinal > before[0].ordinal
        if not is_stale:
            context.proposal = before
        elif phrasing.picked_options(text, before[1].text):
            context = replace(origin(outline, before[0].ordinal), proposal=before)
    return context


def origin(outline: Outline, ordinal: int) -> Context:
    """Go back from the prompt at `ordinal` to the one that states the need, and note the plan on the way.

    If none states a need, the earliest that says anything stands in.
    """
    context = Context()
    for work in reversed(outline.prompts[max(ordinal - _FURTHEST, 0) : ordinal]):
        if context.plan is None and (work.prompt.plan or approvals(work)):
            context = Context(plan=work)  # what was said since then is part of carrying it out
        if work.prompt.planned_in:  # the need was stated in that session
            return Context(plan=context.plan, request=None if context.plan is work else work)
        if not work.prompt.plan and not phrasing.says_nothing(work.prompt.text):
            context.request = work
            before = _message_before(outline, work)
            message = before[1].text if before else ""
            if not _needs_context(outline, work, message) and not _comments_on(work, message):
                break
    return context


def approvals(work: Work, before: int | None = None) -> list[tuple[ToolCall, str]]:
    """Return the plans that the person approved in a prompt's steps, or in those before step `before`."""
    calls = (event for _, event in work.steps[:before] if isinstance(event, ToolCall))
    return [(call, said.text) for call in calls for said in call.steering if said.kind == "plan"]


def _message_before(outline: Outline, work: Work) -> tuple[Work, Message] | None:
    """Return the agent's last message before a prompt, unless the prompt picks an option from a slightly older one."""
    earlier = outline.prompts[max(work.ordinal - 1 - _FURTHEST, 0) : work.ordinal - 1]
    last = list(islice(((each, each.messages[-1]) for each in reversed(earlier) if each.messages), _OPTIONS_LAST))
    if len(phrasing.words(work.prompt.text)) <= _TERSE:
        last = [pair for pair in last if phrasing.picked_options(work.prompt.text, pair[1].text)] or last
    return last[0] if last else None


def _leans(outline: Outline, work: Work, message: str) -> bool:
    """Tell whether a prompt needs the request before it. A terse one does at any sign that it is a reply."""
    text = work.prompt.text
    if _needs_context(outline, work, message):
        return True
    if len(phrasing.words(text)) > _TERSE or phrasing.is_order(text):
        return False
    return phrasing.agrees(text) or phrasing.follows_up(text) or _goes_on_from(outline, work, message)


def _needs_context(outline: Outline, work: Work, message: str) -> bool:
    """Tell whether a prompt states no need of its own."""
    text = work.prompt.text
    length, substance = len(phrasing.words(text)), phrasing.substance(text)
    if phrasing.is_bare_command(text) or not substance or (length <= _BRIEF and phrasing.goes_along(text, message)):
        return True
    if phrasing.picked_options(text, message):
        return substance < 10
    if phrasing.is_order(text):
        return False
    if phrasing.agrees(text) or phrasing.refers_back(text):
        return substance < 6
    if substance == 1 or (phrasing.asks(message) and (length < _TERSE - 1 or substance < 3)):
        return True
    if substance < 3:
        return not phrasing.subject(text) or phrasing.follows_up(text) or _goes_on_from(outline, work, message)
    return length < _TERSE and phrasing.asks(message) and _goes_on_from(outline, work, message)


def _comments_on(work: Work, message: str) -> bool:
    """Tell whether a long prompt only discusses the message before it, as a pasted opinion of a plan does."""
    text = work.prompt.text
    if len(phrasing.words(text)) <= _LONG or not phrasing.is_prose(text) or _edited(work):
        return False
    named = phrasing.subject(text)
    return len(named & phrasing.topics(message)) * 3 > len(named)


def _goes_on_from(outline: Outline, work: Work, message: str) -> bool:
    """Tell whether a prompt shares a topic with the exchange before it. Three letters may be just an article."""
    earlier = outline.prompts[work.ordinal - 2].prompt.text if work.ordinal > 1 else ""
    named = {topic for topic in phrasing.subject(work.prompt.text) if len(topic) > 3 or not topic.isascii()}
    return bool(named & phrasing.subject(earlier) or named & phrasing.topics(message))


def _interjects(outline: Outline, work: Work, message: str) -> bool:
    """Tell whether a brief prompt broke into the work on the one before it, and did not just change the subject."""
    earlier, text = outline.prompts[work.ordinal - 2], work.prompt.text
    if not earlier.interrupted or not earlier.calls or len(phrasing.words(text)) > _BRIEF:
        return False
    if phrasing.agrees(text) or phrasing.refers_back(text):
        return True
    return bool(_edited(work) & _edited(earlier)) or _goes_on_from(outline, work, message)


def _may_answer(work: Work, message: str) -> bool:
    """Tell whether a prompt that seems to state a need may still be a reply to the message before it."""
    text = work.prompt.text
    length = len(phrasing.words(text))
    if length > _LONG:
        return False
    if phrasing.agrees(text) or phrasing.picked_options(text, message):
        return True
    invites = phrasing.asks(message) or bool(phrasing.options(message))
    shared = len(phrasing.topics(text) & phrasing.topics(message))
    if length > _SHORT:
        return shared >= (2 if invites else 4)
    if shared or phrasing.refers_back(text):
        return True
    return (invites or length < _TERSE - 1) and not phrasing.is_order(text) and not _names_its_work(work)


def _names_its_work(work: Work) -> bool:
    """Tell whether a prompt's words come back in the names of the files edited for it, or as the reply opens."""
    names = [path.replace("\\", "/").rpartition("/")[2] for path in _edited(work)]
    done = " ".join([*names, *(reply.text[:_REPLY_OPENING] for reply in work.messages[-1:])])
    return bool(phrasing.subject(work.prompt.text) & phrasing.topics(done))


def _edited(work: Work) -> set[str]:
    return {touch.path for touch in work.touches if isinstance(touch, FileEdit)}
