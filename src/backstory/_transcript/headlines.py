"""Picks the one line that tells a stranger what was asked. A session's title is such a line."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from backstory._terms import LEFT_OUT
from backstory._transcript import phrasing
from backstory._transcript.context import Context, approvals, context_of
from backstory._transcript.ownership import Outline, Work

Mask = Callable[[str], str]

_HEADING = re.compile(r"(?m)^#{1,3} +(\S.*)")
_MARKS = re.compile(r"^(?:#{1,6} |[-*>•] )+|\*\*(?=\S)(.+?)\*\*")
_LINK = re.compile(r"\[([^\[\]\n]{1,200})\]\([^()\s]{1,500}\)")
_CODE_BLOCK = re.compile(r"(?ms)^ *```.*?^ *```")
_BULLET = re.compile(r" *(?:[-*•]|\d{1,2}[.)]) ")
_VAGUE = re.compile(r"^(?:That|This|It|So)\b|:$|\b(?:to|can) \w+ (?:it|that|this|them)\b")
_TELLING = 4  # words of substance that let a line stand alone
_LONGEST_REPLY = 60  # characters of a prompt that is quoted before what it replies to


def opening(outline: Outline, works: Iterable[Work], mask: Mask) -> str:
    """Return the headline of the first of `works` that says something, or else of the first that is no command."""
    typed = [work for work in works if work.prompt.text != LEFT_OUT]
    telling = (work for work in typed if work.prompt.plan or not phrasing.says_nothing(work.prompt.text))
    others = (work for work in typed if not phrasing.is_bare_command(work.prompt.text))
    work = next(chain(telling, others), None)
    if work is None:
        return ""
    if work.prompt.plan:
        return _heading(mask(work.prompt.plan))
    return headline(work, context_of(outline, work), mask, least=0)


def headline(work: Work, context: Context, mask: Mask, step: int | None = None, least: int = _TELLING) -> str:
    """Return the line that stands for a prompt, or for its edit at `step`. It has yet to be masked as a whole.

    A prompt's first line is joined by the next ones until it has `least` words of substance.
    """
    if plan := plan_of(work, step):
        return _heading(mask(plan))
    text = mask(work.prompt.text) if "\n" in work.prompt.text else work.prompt.text  # one line is not cut
    said = _first_line(text, least)
    is_pick = context.proposal and phrasing.chosen(text, context.proposal[1].text)
    if phrasing.substance(text) >= (2 * _TELLING if is_pick else _TELLING - 1) and not _only_points(text, context):
        return said
    if len(said) > _LONGEST_REPLY:
        return said
    if gist := _gist(mask(context.proposal[1].text), text) if context.proposal else "":
        return f'"{said}" to: {gist}'
    if context.plan:
        return f'"{said}" after: {_heading(mask(plan_of(context.plan)))}'
    return f'"{said}" after: {_first_line(mask(context.request.prompt.text), least)}' if context.request else said


def plan_of(work: Work, step: int | None = None) -> str:
    """Return the plan that a prompt carries out, at its end or at `step`; empty if it has none of its own."""
    approved = approvals(work, step)
    return approved[-1][1] if approved else work.prompt.plan


def _only_points(text: str, context: Context) -> bool:
    """Tell whether a prompt is too terse to be more than an answer to the question before it, whatever its words."""
    return bool(context.proposal and len(phrasing.words(text)) <= _TELLING and phrasing.asks(context.proposal[1].text))


def _heading(plan: str) -> str:
    """Return a plan's title. One that opens with a section such as "Context" has none, so its first sentence serves."""
    heading = _HEADING.search(_CODE_BLOCK.sub("", plan[:500]))
    if heading and len(phrasing.words(heading[1])) > 1:
        return _plain(heading[1])
    return next((line for line in _statements(plan) if len(phrasing.words(line)) > 1), _plain(_first_line(plan)))


def _first_line(text: str, least: int = 0) -> str:
    """Return the first line, and with it the next few for as long as it only introduces them."""
    line, *following = [line.strip() for line in text.lstrip().split("\n", 8)[:8] if line.strip()] or [""]
    for more in following:
        if not line.endswith(":") and (not least or phrasing.substance(line) >= least):
            break
        line += f" {more}"
    return line


def _gist(message: str, prompt: str) -> str:
    """Return the options of a message that the prompt picks, or else the last thing that the message proposes."""
    if starts := phrasing.chosen(prompt, message):
        return "; ".join(_option(message[start:]) for start in starts[:3])
    said = list(_statements(message))
    asked = [place for place, sentence in enumerate(said) if phrasing.is_question(sentence)]
    said = said[: asked[-1] + 1] if asked and phrasing.asks(message) else said
    enough = min(_TELLING, max(map(phrasing.substance, said), default=0))
    telling = [sentence for sentence in said if phrasing.substance(sentence) >= enough]
    # A prompt that names its subject picks the sentence about that. Otherwise the last plain one counts.
    named = phrasing.topics(prompt)
    plain = [sentence for sentence in telling[-3:] if not _VAGUE.search(sentence)]
    choices = [*reversed(plain), *reversed(telling)]
    best = max(choices, key=lambda sentence: len(named & phrasing.topics(sentence)), default="")
    return best.removesuffix(".")


def _option(text: str) -> str:
    first, _, rest = text.partition("\n")
    line = _plain(first)
    return line if phrasing.substance(line) > 1 else f"{line} {next(_statements(rest), '')}".rstrip()


def _statements(text: str) -> Iterator[str]:
    """Yield the sentences outside code and tables. A list counts as part of the line that introduces it."""
    lines: list[str] = []
    is_listing = False
    for line in _CODE_BLOCK.sub("", text).split("\n"):
        if is_listing and _BULLET.match(line):
            lines[-1] += f"{'' if lines[-1].endswith(':') else ';'} {_plain(line).removesuffix('.')}"
        elif line.strip() and not line.startswith("|"):
            lines.append(_plain(line))
            is_listing = lines[-1].endswith(":")
    return (sentence for line in lines for sentence in phrasing.sentences(line))


def _plain(line: str) -> str:
    """Drop the Markdown that only styles a line."""
    return _LINK.sub(r"\1", _MARKS.sub(r"\1", line.strip()[:2000]))
