"""Picks the one line that tells a stranger what was asked. A session's title is such a line."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from backstory._terms import LEFT_OUT
from backstory._text import shortened, unstyled
from backstory._transcript import phrasing
from backstory._transcript.context import Context, approvals, context_of
from backstory._transcript.ownership import Outline, Work

Mask = Callable[[str], str]

_HEADING = r"(?m)^#{1,3} +(\S.*)"
_OPENING_MARKS = r"^(?:#{1,6} |[-*>•] )+"
_BULLET = re.compile(r" *(?:[-*•]|\d{1,2}[.)]) ")
_VAGUE = r"^(?:That|This|It|So|After that|Afterwards)\b|:$|\b(?:to|can) \w+ (?:it|that|this|them)\b"
_TELLING = 4  # words of substance that let a line stand alone
_LONGEST_REPLY, _START_OF_REPLY = 60, 40  # characters of a prompt that is quoted before what it replies to
_LAST_LINES = 8


def opening(outline: Outline, works: Iterable[Work], mask: Mask, *, alone: bool = False) -> str:
    """Return the headline of the first of `works` that says something, or else of the first that is no command.

    With `alone`, it quotes nothing that came before that prompt.
    """
    typed = [work for work in works if work.prompt.text != LEFT_OUT]
    telling = (work for work in typed if work.prompt.plan or not phrasing.says_nothing(work.prompt.text))
    others = (work for work in typed if not phrasing.is_bare_command(work.prompt.text))
    work = next(chain(telling, others), None)
    if work is None:
        return ""
    if work.prompt.plan:
        return _heading(mask(work.prompt.plan))
    return headline(work, Context() if alone else context_of(outline, work), mask, is_title=True)


def headline(work: Work, context: Context, mask: Mask, step: int | None = None, *, is_title: bool = False) -> str:
    """Return the line that stands for a prompt, or for its edit at `step`. It has yet to be masked as a whole.

    A title keeps to a prompt's first line, by which the person knows the session.
    """
    if plan := plan_of(work, step):
        return _heading(mask(plan))
    line_of = _first_line if is_title else _telling_line
    text = mask(work.prompt.text) if "\n" in work.prompt.text else work.prompt.text  # one line is not cut
    said = line_of(text)
    if not (context.proposal or context.request or context.plan):
        return said
    message = context.proposal[1].text if context.proposal else ""
    has_need = context.request or context.plan
    goes_along = has_need and phrasing.goes_along(text, message)
    if not goes_along and not context.is_interjection and (len(said) > _LONGEST_REPLY or _stands_alone(text, message)):
        return said
    quoted = f'"{said if len(said) <= _LONGEST_REPLY else shortened(mask(said), _START_OF_REPLY)}"'
    need = _need(context, mask, line_of)
    picks = phrasing.picked_options(text, message)
    if context.is_interjection and need and not picks:
        return f"{quoted} during: {need}"
    is_report = context.plan and not phrasing.asks(message)  # of progress
    # After a long discussion, the last message is about its last details.
    is_detail = context.ends_discussion and not need.endswith("?")
    is_reply = picks or not (is_report or is_detail or phrasing.asks_for_other(text, message))
    if message and is_reply and (gist := _gist(mask(message), text)):
        return f"{quoted} to: {gist}"
    return f"{quoted} after: {need}" if need else said


def _need(context: Context, mask: Mask, line_of: Callable[[str], str]) -> str:
    """Return the line that stands for the plan or the request that a prompt leans on; empty if there is none."""
    if context.plan:
        return _heading(mask(plan_of(context.plan)))
    return line_of(mask(context.request.prompt.text)) if context.request else ""


def plan_of(work: Work, step: int | None = None) -> str:
    """Return the plan that a prompt carries out, at its end or at `step`; empty if it has none of its own."""
    approved = approvals(work, step)
    return approved[-1][1] if approved else work.prompt.plan


def _stands_alone(prompt: str, message: str) -> bool:
    if len(phrasing.words(prompt)) <= _TELLING and phrasing.asks(message):  # it is an answer, whatever its words
        return False
    return phrasing.substance(prompt) >= (2 * _TELLING if phrasing.picked_options(prompt, message) else _TELLING - 1)


def _heading(plan: str) -> str:
    """Return a plan's title. One that opens with a section such as "Context" has none, so its first sentence serves."""
    heading = re.search(_HEADING, phrasing.CODE_BLOCK.sub("", plan[:500]))
    if heading and len(phrasing.words(heading[1])) > 1:
        return _plain(heading[1])
    return next((line for line in _statements(plan) if len(phrasing.words(line)) > 1), _plain(_first_line(plan)))


def _first_line(text: str, least: int = 0) -> str:
    """Return the first line, and with it the next few for as long as it only introduces them."""
    line, *following = [line.strip() for line in text.lstrip().split("\n", 8)[:8] if line.strip()] or [""]
    for more in following:
        goes_on = line.endswith(":") or (line[-1].isalnum() and _BULLET.match(more))
        if not goes_on and (not least or phrasing.substance(line) >= least):
            break
        line += f" {more}"
    return line


def _telling_line(text: str) -> str:
    """Return a prompt's first words or, if it opens with pasted output, the plain words that follow that."""
    first, _, rest = text.strip().partition("\n")
    if not rest:
        return first
    if len(first.split()) >= _TELLING and not phrasing.is_prose(_plain(first)):
        last = [line.strip() for line in rest.rsplit("\n", _LAST_LINES)[-_LAST_LINES:] if not _BULLET.match(line)]
        plain = [line for line in last if len(phrasing.words(line)) >= _TELLING and phrasing.is_prose(line)]
        if plain:
            return plain[-1]
    return unstyled(_first_line(text, _TELLING)[:2000].replace("```", "")).lstrip("# ")


def _gist(message: str, prompt: str) -> str:
    """Return the options of a message that the prompt picks, or else the last thing that the message proposes.

    It is empty if the prompt names a subject of its own, which the message neither has nor asks about.
    """
    if starts := phrasing.picked_options(prompt, message):
        return "; ".join(_option(message[start:]) for start in starts[:3])
    said = list(_statements(message))
    asked = [position for position, sentence in enumerate(said) if phrasing.is_question(sentence)]
    said = said[: asked[-1] + 1] if asked and phrasing.asks(message) else said
    enough = min(_TELLING, max(map(phrasing.substance, said), default=0))
    telling = [sentence for sentence in said if phrasing.substance(sentence) >= enough]
    plain = [sentence for sentence in telling[-5:] if not re.search(_VAGUE, sentence)]
    choices = [*reversed(plain), *reversed(telling)]
    goes_along = phrasing.goes_along(prompt, message)
    # A prompt that names its subject picks the sentence about that. Otherwise the last plain one counts.
    named = phrasing.subject(phrasing.first_clause(prompt) if goes_along else prompt)
    best = max(choices, key=lambda sentence: len(named & phrasing.topics(sentence)), default="")
    is_about_other = phrasing.substance(prompt) > 1 and not named & phrasing.topics(best)
    return "" if is_about_other and not goes_along and not phrasing.asks(message) else best.removesuffix(".")


def _option(text: str) -> str:
    first, _, rest = text.partition("\n")
    line = _plain(first)
    return line if phrasing.substance(line) > 1 else f"{line} {next(_statements(rest), '')}".rstrip()


def _statements(text: str) -> Iterator[str]:
    """Yield the sentences outside code and tables. A list counts as part of the line that introduces it."""
    lines: list[str] = []
    is_listing = False
    for line in phrasing.CODE_BLOCK.sub("", text).split("\n"):
        if is_listing and _BULLET.match(line):
            lines[-1] += f"{'' if lines[-1].endswith(':') else ';'} {_plain(line).removesuffix('.')}"
        elif line.strip() and not line.startswith("|"):
            lines.append(_plain(line))
            is_listing = lines[-1].endswith(":")
    return (sentence for line in lines for sentence in phrasing.sentences(line))


def _plain(line: str) -> str:
    """Drop the Markdown that only styles a line."""
    return unstyled(re.sub(_OPENING_MARKS, "", line.strip()[:2000]))
