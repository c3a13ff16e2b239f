"""Parse what a user typed to search for. No query is a syntax error."""

import re
from collections.abc import Iterable

from msgspec import Struct

from backstory._index.fulltext import UNSPACED
from backstory._text import wellformed

_MOST_WORDS = 200


class Term(Struct, frozen=True):
    """A term is words that must follow one another: a quoted phrase, a path, an identifier, or just one word."""

    words: tuple[str, ...]
    is_quoted: bool
    is_prefix: bool = False  # its last word may go on
    forms: tuple[str, ...] = ()  # other forms of its only word, which match too

    def pattern(self) -> re.Pattern[str]:
        """Make a pattern that finds the term in plain text, much as the index would."""
        letter = rf"[^\W_{UNSPACED}]"
        before = "" if _is_unspaced(self.words[0]) else f"(?<!{letter})"
        after = "" if _is_unspaced(self.words[-1]) else f"(?!{letter})"
        spellings = "|".join([r"[\W_]{0,40}".join(map(re.escape, self.words)), *self.forms])
        return re.compile(f"{before}(?:{spellings}){after}", re.IGNORECASE)


def parse(query: str) -> list[Term]:
    terms = []
    for quoted, bare in re.findall(r'["“”]([^"“”]*)["“”]|([^\s"“”]+)', wellformed(query)):
        if words := _words(quoted or bare):
            terms.append(Term(tuple(words[:_MOST_WORDS]), bool(quoted)))
    # A run of x is what a mask looks like, and a masked secret is never a hit.
    if any(re.fullmatch("x{4,}", word, re.IGNORECASE) for term in terms for word in term.words):
        return []
    return terms[:_MOST_WORDS]


def expression(terms: Iterable[Term]) -> str:
    """Return the FTS5 expression that requires all of these terms."""
    return " AND ".join(f"({' OR '.join(_phrases(term))})" for term in terms)


def _phrases(term: Term) -> list[str]:
    return [f'"{" ".join(term.words)}"{"*" * term.is_prefix}', *(f'"{form}"' for form in term.forms)]


def _words(text: str) -> list[str]:
    if text.isascii():  # the pattern for other text takes milliseconds to compile
        return re.findall("[A-Za-z0-9]+", text)
    return re.findall(rf"[{UNSPACED}]|(?:[^\W_{UNSPACED}]|[\u0300-\u036f])+", text)


def _is_unspaced(word: str) -> bool:
    return re.match(f"[{UNSPACED}]", word) is not None
