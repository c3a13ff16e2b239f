"""Search tool output too. There is too much of it to index, so the logs are read."""

import re
from collections.abc import Iterator
from datetime import datetime
from functools import partial

from backstory._graph.body import text_of
from backstory._index.extractors import Extractor, OpenedSession
from backstory._index.fulltext import passage_texts
from backstory._index.models import MATCH_END, MATCH_START
from backstory._index.query import Term
from backstory._index.ranking import with_forms
from backstory._render import LearningSealer
from backstory._transcript.ownership import Work
from backstory._transcript.shaping import utc

_AROUND = 70


Matches = list[tuple[int, datetime | None, str]]


def deep_search(terms: list[Term]) -> Extractor[Matches]:
    """Make an extractor of the ordinal, the time and a snippet of each prompt that has all the terms."""
    return Extractor("deep", Matches, partial(_scan, with_forms(terms)))


def _scan(terms: list[Term], opened: OpenedSession) -> Matches:
    sought = [(_clues(term), term.pattern()) for term in terms]
    snippets = ((work, _snippet(work, sought, opened.sealer)) for work in opened.outline.prompts)
    return [(work.ordinal, utc(work.prompt.at), snippet) for work, snippet in snippets if snippet]


def _clues(term: Term) -> list[str]:
    """Return a few strings, one of which is in any lower-case text that has the term."""
    spellings = {max(term.words, key=len).lower(), *term.forms}
    return [each for each in spellings if not any(other in each for other in spellings - {each})]


def _snippet(work: Work, sought: list[tuple[list[str], re.Pattern[str]]], sealer: LearningSealer) -> str:
    has_skimmed = False
    for text in _texts(work):
        lowered = text.lower()
        # Only a text that may match is worth masking, but only the masked text may count.
        if not any(clue in lowered for clues, _ in sought for clue in clues):
            continue
        if not has_skimmed:  # a neighbouring text may give away a secret that stands bare in this one
            sealer.learn([work.prompt.text, *(message.text for message in work.messages)])
            sealer.skim(work.calls)
            has_skimmed = True
        masked = sealer.mask(text)
        matches = [pattern.search(masked) for _, pattern in sought]
        sought = [term for term, match in zip(sought, matches, strict=True) if not match]
        if not sought and (match := matches[0]):
            start, end = match.span()
            before, after = masked[max(start - _AROUND, 0) : start], masked[end : end + _AROUND]
            before, found, after = (re.sub("[\x02\x03]", " ", part) for part in (before, match[0], after))
            opening, closing = "…" * (start > _AROUND), "…" * (end + _AROUND < len(masked))
            return f"{opening}{before}{MATCH_START}{found}{MATCH_END}{after}{closing}"
    return ""


def _texts(work: Work) -> Iterator[str]:
    prompt, replies, actions = passage_texts(work)
    yield from (prompt, *replies, *actions)
    for call in work.calls:
        yield text_of(call.whole_output or call.output or "")
