"""Order a search's hits. Every index uses this, and has only to find the passages that have all of some terms."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import TypeVar

from msgspec.structs import replace

from backstory._index.english import FILLERS, other_forms
from backstory._index.query import Term, expression

K = TypeVar("K")

# It returns the keys of at most that many passages that have all of the terms, the best first.
Find = Callable[[Sequence[Term], int], list[K]]

_MOST_WEIGHED_TERMS = 24  # each is a search of its own
_MOST_WEIGHED_PASSAGES = 1000  # of one term. A term that has more says little.


def best_passages(terms: Sequence[Term], find: Find[K], limit: int, *, any_word: bool) -> dict[K, str]:
    """Return the best passages in order, each with the FTS5 expression that finds its matches."""
    if not terms:
        return {}
    if not any_word:
        return _with_all(terms, find, limit)
    significant = list(dict.fromkeys(term for term in terms if not is_filler(term))) or terms
    found = _with_all(significant, find, limit)
    if len(found) < limit and len(significant) > 1:
        _extend(found, _with_any(significant, find, limit), limit)
    return found


def with_forms(terms: Sequence[Term]) -> list[Term]:
    """Let each bare word match its other forms. A phrase, a path or an identifier is meant as it is spelled."""
    return [
        term if term.is_quoted or len(term.words) > 1 else replace(term, forms=other_forms(term.words[0]))
        for term in terms
    ]


def _with_all(terms: Sequence[Term], find: Find[K], limit: int) -> dict[K, str]:
    """Find the words as typed, or else words that begin so. Those that have them in other forms follow."""
    found = dict.fromkeys(find(terms, limit), expression(terms))
    begun = [replace(term, is_prefix=_may_be_prefix(term)) for term in terms]
    if not found and begun != list(terms):
        terms = begun
        found = dict.fromkeys(find(terms, limit), expression(terms))
    if len(found) < limit and (inflected := with_forms(terms)) != list(terms):
        _extend(found, dict.fromkeys(find(inflected, limit), expression(inflected)), limit)
    return found


def _with_any(terms: Sequence[Term], find: Find[K], limit: int) -> dict[K, str]:
    """Score a passage by the terms that it has. A rare term counts for more, and up to double in its best passages."""
    longest = sorted(terms, key=lambda term: -sum(map(len, term.words)))[:_MOST_WEIGHED_TERMS]
    by_term = [_with_all([term], find, max(limit, _MOST_WEIGHED_PASSAGES)) for term in longest]
    total = len({key for found in by_term for key in found})
    scores: dict[K, float] = defaultdict(float)
    for found in by_term:
        for position, key in enumerate(found):
            scores[key] += math.log(1 + total / len(found)) * (2 - position / len(found))
    best = sorted(scores, key=lambda key: -scores[key])[:limit]
    return {key: " OR ".join(found[key] for found in by_term if key in found) for key in best}


def _extend(found: dict[K, str], more: dict[K, str], limit: int) -> None:
    for key, match_expression in more.items():
        if len(found) < limit:
            found.setdefault(key, match_expression)


def is_filler(term: Term) -> bool:
    return not term.is_quoted and all(word.lower() in FILLERS for word in term.words)


def _may_be_prefix(term: Term) -> bool:
    return not term.is_quoted and len(term.words[-1]) >= 3 and bool(term.words[-1].strip("xX"))
