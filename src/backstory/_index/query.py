"""What a user typed to search for. No query is a syntax error."""

import re
from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from backstory._index.fulltext import UNSPACED
from backstory._text import wellformed

_MOST_WORDS = 200


class Term(Struct, frozen=True):
    """A term is words that must follow one another: a quoted phrase, a path, an identifier, or just one word."""

    words: tuple[str, ...]
    is_quoted: bool
    is_prefix: bool = False  # its last word may go on

    def pattern(self) -> re.Pattern[str]:
        """Make a pattern that finds the term in plain text, much as the index would."""
        edges = ["" if _is_unspaced(word) else rf"[^\W_{UNSPACED}]" for word in (self.words[0], self.words[-1])]
        before, after = edges[0] and f"(?<!{edges[0]})", edges[1] and f"(?!{edges[1]})"
        return re.compile(before + r"[\W_]{0,40}".join(map(re.escape, self.words)) + after, re.IGNORECASE)


def parse(query: str) -> list[Term]:
    terms = []
    for quoted, bare in re.findall(r'["“”]([^"“”]*)["“”]|([^\s"“”]+)', wellformed(query)):
        if words := _words(quoted or bare):
            terms.append(Term(tuple(words[:_MOST_WORDS]), bool(quoted)))
    # A run of x is what a mask looks like, and a masked secret is never a hit.
    if any(re.fullmatch("x{4,}", word, re.IGNORECASE) for term in terms for word in term.words):
        return []
    return terms[:_MOST_WORDS]


def attempts(terms: list[Term]) -> list[tuple[Term, ...]]:
    """Return the terms to seek in turn, until some are found: whole words, then words that only begin so."""
    begun = (replace(term, is_prefix=_may_be_prefix(term)) for term in terms)
    return list(dict.fromkeys([tuple(terms), tuple(begun)])) if terms else []


def expression(terms: Iterable[Term]) -> str:
    """Return the FTS5 expression that requires all of these terms."""
    return " ".join(f'"{" ".join(term.words)}"{"*" * term.is_prefix}' for term in terms)


def _may_be_prefix(term: Term) -> bool:
    return not term.is_quoted and len(term.words[-1]) >= 3 and bool(term.words[-1].strip("xX"))


def _words(text: str) -> list[str]:
    if text.isascii():  # the pattern for other text takes milliseconds to compile
        return re.findall("[A-Za-z0-9]+", text)
    return re.findall(rf"[{UNSPACED}]|(?:[^\W_{UNSPACED}]|[\u0300-\u036f])+", text)


def _is_unspaced(word: str) -> bool:
    return re.match(f"[{UNSPACED}]", word) is not None
