"""Finds what a prompt such as "yes" leans on: the request, the proposal and the plan before it."""

from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from backstory._graph.model import Message, ToolCall
from backstory._transcript import phrasing
from backstory._transcript.ownership import Outline, Work

# Lengths of prompts, in words.
_TERSE, _SHORT, _LONG = 6, 14, 60
_FURTHEST = 100  # prompts to go back through
_OPTIONS_LAST = 3  # replies for which a list of options stays on offer


class Context(Struct):
    """A context holds the earlier parts of a session that a reader needs in order to understand a prompt."""

    request: Work | None = None
    plan: Work | None = None  # hands over or approves a plan that is still being carried out
    proposal: tuple[Work, Message] | None = None


def context_of(outline: Outline, work: Work) -> Context:
    text = work.prompt.text
    if work.ordinal <= 1 or work.prompt.planned_in:
        return Context()
    if work.prompt.plan:
        return Context(request=origin(outline, work.ordinal - 1).request)
    before = _message_before(outline, work)
    leans = (
        _is_terse(text, before[1].text if before else "")
        or _interjects(outline, work)
        or not _states_need(outline, work)
    )
    context = origin(outline, work.ordinal - 1) if leans else Context()
    if before and not phrasing.is_bare_command(text) and (leans or _may_answer(text, before[1].text)):
        # A request that was interrupted has no reply, and the message before it is about something else.
        is_stale = context.request and context.request.ordinal > before[0].ordinal
        if not is_stale:
            context.proposal = before
        elif phrasing.chosen(text, before[1].text):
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
            if _states_need(outline, work):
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
        last = [pair for pair in last if phrasing.chosen(work.prompt.text, pair[1].text)] or last
    return last[0] if last else None


def _is_terse(text: str, message: str) -> bool:
    """Tell whether a prompt is too short to stand alone. One of five or six words needs a further sign of it."""
    length = len(phrasing.words(text))
    if length > _TERSE or phrasing.is_order(text):
        return False
    return length < _TERSE - 1 or phrasing.is_question(text) or _may_answer(text, message)


def _interjects(outline: Outline, work: Work) -> bool:
    """Tell whether a short prompt broke into the work on the one before it, which usually goes on afterwards."""
    earlier, is_short = outline.prompts[work.ordinal - 2], len(phrasing.words(work.prompt.text)) <= 2 * _SHORT
    return is_short and earlier.interrupted and bool(earlier.calls)


def _states_need(outline: Outline, work: Work) -> bool:
    text = work.prompt.text
    before = _message_before(outline, work)
    message, length = before[1].text if before else "", len(phrasing.words(text))
    if phrasing.is_bare_command(text) or (length < _TERSE and phrasing.asks(message)):
        return False
    if phrasing.chosen(text, message):
        return phrasing.substance(text) >= 10
    if phrasing.is_order(text):
        return True
    return phrasing.substance(text) >= (6 if phrasing.agrees(text) or phrasing.refers_back(text) else 3)


def _may_answer(text: str, message: str) -> bool:
    """Tell whether a prompt that states a need may still be a reply to the message before it."""
    length = len(phrasing.words(text))
    if length > _LONG:
        return False
    if phrasing.agrees(text) or phrasing.chosen(text, message):
        return True
    invites = phrasing.asks(message) or bool(phrasing.options(message))
    shared = len(phrasing.topics(text) & phrasing.topics(message))
    if length <= _SHORT:
        return invites or shared > 0 or phrasing.refers_back(text)
    return shared >= (2 if invites else 4)
