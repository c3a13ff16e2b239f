"""Split text into words and make snippets, in a throwaway FTS5 table.

Both databases are given these words and never the text, so they find what the local index finds.
"""

import sqlite3
from collections.abc import Sequence
from contextlib import closing

from msgspec.structs import replace

from backstory._index.fulltext import SNIPPET_WORDS, TOKENIZER, unspaced
from backstory._index.models import MATCH_END, MATCH_START
from backstory._index.query import Term

_LONGEST_WORD = 100  # characters that are indexed. PostgreSQL refuses a word of 2 KB.


def words_of(texts: Sequence[str]) -> list[str]:
    """Return the words of each text, folded as a search folds them, with a space between them."""
    found: list[list[str]] = [[] for _ in texts]
    with closing(sqlite3.connect(":memory:")) as scratch:
        scratch.execute(f"CREATE VIRTUAL TABLE texts USING fts5(text, content = '', tokenize = '{TOKENIZER}')")
        scratch.execute("CREATE VIRTUAL TABLE words USING fts5vocab(texts, instance)")
        scratch.executemany("INSERT INTO texts (rowid, text) VALUES (?, ?)", enumerate(texts))
        in_order = "SELECT doc, substr(term, 1, ?) FROM words WHERE length(term) ORDER BY doc, offset"
        for position, word in scratch.execute(in_order, [_LONGEST_WORD]):
            found[position].append(word)
    return [" ".join(words) for words in found]


def folded(terms: Sequence[Term]) -> list[Term]:
    """Return the terms in the words that the databases hold."""
    each = zip(terms, words_of([" ".join(term.words) for term in terms]), strict=True)
    return [replace(term, words=tuple(words.split(" "))) for term, words in each if words]


def snippets(expressions: Sequence[str], passages: Sequence[Sequence[str]]) -> dict[int, str]:
    """Return a snippet of each passage that matches its own expression, by position. A passage is its four columns."""
    with closing(sqlite3.connect(":memory:")) as scratch:
        columns = "title, prompt, replies, actions"
        scratch.execute(f"CREATE VIRTUAL TABLE passages USING fts5({columns}, tokenize = '{TOKENIZER}')")
        rows = ((position, *texts) for position, texts in enumerate(passages))
        scratch.executemany(f"INSERT INTO passages (rowid, {columns}) VALUES (?, ?, ?, ?, ?)", rows)
        query = "SELECT rowid, snippet(passages, -1, ?, ?, '…', ?) FROM passages WHERE passages MATCH ? AND rowid = ?"
        return {
            position: unspaced(snippet)
            for row, expression in enumerate(expressions)
            for position, snippet in scratch.execute(query, [MATCH_START, MATCH_END, SNIPPET_WORDS, expression, row])
        }
