"""Find the text of a prompt's work in which a search's words stand."""

import re
from collections.abc import Callable, Iterator

from backstory._graph.body import Body, text_of
from backstory._graph.model import Message, ToolCall
from backstory._story.models import Match
from backstory._transcript.ownership import Work

_BYTES_AFTER = 4096  # so that a lifted text does not end at its match


def find_match(work: Work, phrases: list[str], mask: Callable[[str], str]) -> Match | None:
    """Return the first of the texts that hold the most of these phrases. Only masked text counts."""
    sought = [(_longest_word(phrase), _pattern(phrase)) for phrase in phrases if phrase.strip()]
    best, most = None, 0
    for match, body in _texts(work):
        text = text_of(body)
        lowered = text.lower()
        if sum(word in lowered for word, _ in sought) <= most:  # masking costs more than this look
            continue
        masked = mask(text)
        ends = [found.end() for _, pattern in sought if (found := pattern.search(masked))]
        if len(ends) > most:
            match.limit = len(masked[: max(ends)].encode()) + max(len(text) - len(masked), 0) + _BYTES_AFTER
            best, most = match, len(ends)
        if most == len(sought):
            break
    return best


def _texts(work: Work) -> Iterator[tuple[Match, Body]]:
    """Yield the texts in the order in which a search weighs them."""
    calls = [(step, event) for step, (_, event) in enumerate(work.steps) if isinstance(event, ToolCall)]
    yield Match(part="plan" if work.prompt.plan else "prompt"), work.prompt.plan or work.prompt.text
    steering = ((step, said) for step, call in calls for said in call.steering)
    for item, (step, said) in enumerate(steering, 1):
        yield Match(part=said.kind, item=item, step=step), f"{said.question}\n{said.text}"
    replies = ((n, event) for n, (depth, event) in enumerate(work.steps) if not depth and isinstance(event, Message))
    for item, (step, message) in enumerate(replies):
        yield Match(part="reply", item=item, step=step), message.text
    for step, call in calls:
        yield Match(part="subject", step=step), "\n".join([call.subject, *(touch.path for touch in call.touches)])
    for step, call in calls:
        yield Match(part="output", step=step), call.whole_output or call.output or ""


def _longest_word(phrase: str) -> str:
    return str(max(re.findall(r"\w+", phrase.lower()), key=len, default=""))


def _pattern(phrase: str) -> re.Pattern[str]:
    """Match the phrase as whole words. Only ASCII has edges here, since some scripts put no space between words."""
    words = r"\s+".join(map(re.escape, phrase.split()))
    return re.compile(rf"(?<![a-z0-9]){words}(?![a-z0-9])", re.IGNORECASE)
