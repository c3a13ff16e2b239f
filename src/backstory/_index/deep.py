"""Search tool output too. There is too much of it to index, so the logs are read."""

import re
from collections.abc import Iterator
from datetime import datetime
from functools import partial
from typing import NamedTuple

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


class _Sought(NamedTuple):
    clues: list[str]
    as_typed: re.Pattern[str]
    in_any_form: re.Pattern[str]


def deep_search(terms: list[Term]) -> Extractor[Matches]:
    """Make an extractor of the ordinal, the time and a snippet of each prompt that has all the terms."""
    pairs = zip(terms, with_forms(terms), strict=True)
    sought = [_Sought(_clues(inflected), term.pattern(), inflected.pattern()) for term, inflected in pairs]
    return Extractor("deep", Matches, partial(_scan, sought))


def _scan(sought: list[_Sought], opened: OpenedSession) -> Matches:
    snippets = ((work, _snippet(work, sought, opened.sealer)) for work in opened.outline.prompts)
    return [(work.ordinal, utc(work.prompt.at), snippet) for work, snippet in snippets if snippet]


def _clues(term: Term) -> list[str]:
    """Return a few strings, one of which is in any lower-case text that has the term."""
    spellings = {max(term.words, key=len).lower(), *term.forms}
    return [each for each in spellings if not any(other in each for other in spellings - {each})]


def _snippet(work: Work, sought: list[_Sought], sealer: LearningSealer) -> str:
    """Quote one of the terms that are found last, as it was typed if any text has it so. Give "" if one is missing."""
    has_skimmed, other_form = False, None
    for text in _texts(work):
        lowered = text.lower()
        # Only a text that may match is worth masking, but only the masked text may count.
        if not any(clue in lowered for term in sought for clue in term.clues):
            continue
        if not has_skimmed:  # a neighbouring text may give away a secret that stands bare in this one
            sealer.learn([work.prompt.text, *(message.text for message in work.messages)])
            sealer.skim(work.calls)
            has_skimmed = True
        masked = sealer.mask(text)
        if not other_form:
            matches = [term.in_any_form.search(masked) for term in sought]
            if not all(matches):
                sought = [term for term, match in zip(sought, matches, strict=True) if not match]
                continue
            other_form = matches[0]
        for term in sought:
            if match := term.as_typed.search(masked):
                return _quoted(match)
    return _quoted(other_form) if other_form else ""


def _quoted(match: re.Match[str]) -> str:
    text, (start, end) = match.string, match.span()
    parts = text[max(start - _AROUND, 0) : start], match[0], text[end : end + _AROUND]
    before, found, after = (re.sub(f"[{MATCH_START}{MATCH_END}]", " ", part) for part in parts)
    opening, closing = "…" * (start > _AROUND), "…" * (end + _AROUND < len(text))
    return f"{opening}{before}{MATCH_START}{found}{MATCH_END}{after}{closing}"


def _texts(work: Work) -> Iterator[str]:
    prompt, replies, actions = passage_texts(work)
    yield from (prompt, *replies, *actions)
    for call in work.calls:
        yield text_of(call.whole_output or call.output or "")
