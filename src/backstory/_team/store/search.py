"""Full-text search, by SQLite's FTS5 or by PostgreSQL's own. Both find the same, and each ranks it in its way."""

from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, cast, column, func, literal_column, select, table
from sqlalchemy.dialects.postgresql import TSQUERY, TSVECTOR

from backstory._index.fulltext import WEIGHTS
from backstory._index.query import Term, expression
from backstory._team.store.tables import WORDS_TABLE, passages, sessions

# Ranking every use of a common word would take ever longer as the team pushes, so only the latest pushed are ranked.
MOST_RANKED = 1000

_COLUMNS = ("title", "prompt", "replies", "actions")
_fts5 = table(WORDS_TABLE, column("rowid"), *map(column, _COLUMNS))
_vectors = table(WORDS_TABLE, column("passage_id"), column("vector", TSVECTOR), column("words"))

_CLASSES = "BACD"  # PostgreSQL's names for the weights of the four columns; A is the highest
_LARGEST_VECTOR = 900_000  # bytes, of the 1 MiB that PostgreSQL allows
_LAST_POSITION, _MOST_POSITIONS = 16_383, 16
_OVERFLOW = "'#'"  # stands for the words that a vector has no room for
_MOST_INDEXED_WORDS = 32


def add_words(connection: Connection, words: dict[int, list[str]]) -> None:
    """Index the words in the four columns of each passage, by its id."""
    if connection.dialect.name == "sqlite":
        rows = [{"rowid": id, **dict(zip(_COLUMNS, texts, strict=True))} for id, texts in words.items()]
        connection.execute(_fts5.insert(), rows)
    else:
        rows = [
            {"passage_id": id, "vector": " ".join(_lexemes(texts)), "words": f" {' | '.join(texts)} "}
            for id, texts in words.items()
        ]
        connection.execute(_vectors.insert(), rows)


def drop_deleted_words(connection: Connection) -> None:
    """Write FTS5's index anew, since it would otherwise keep the words of deleted rows for a long time."""
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql(f"INSERT INTO {WORDS_TABLE} ({WORDS_TABLE}) VALUES ('optimize')")


def best_matches(
    connection: Connection, terms: Sequence[Term], conditions: Sequence[ColumnElement[bool]], limit: int
) -> tuple[list[int], int]:
    """Return the ids of the passages that have all of these folded terms, in the sessions that meet the conditions.

    With them comes the number of matches that were ranked if older ones may have been passed over, and else 0.
    """
    matches = _fts5_matches(terms) if connection.dialect.name == "sqlite" else _vector_matches(terms)
    if conditions:
        matches = matches.where(passages.c.session_id.in_(select(sessions.c.id).where(*conditions)))
    most = max(limit, MOST_RANKED)
    latest = matches.limit(most).subquery()
    ranked = list(connection.scalars(select(latest.c.id).order_by(latest.c.score, latest.c.id.desc())))
    return ranked[:limit], most if len(ranked) == most else 0


def _fts5_matches(terms: Sequence[Term]) -> Select[Any]:
    whole: ColumnElement[str] = literal_column(WORDS_TABLE)
    # The sum keeps SQLite from starting at the passages, and then running the search once for each of them.
    joined = _fts5.join(passages, passages.c.id == _fts5.c.rowid + 0)
    found = select(passages.c.id, func.bm25(whole, *WEIGHTS).label("score")).select_from(joined)
    return found.where(whole.op("MATCH")(expression(terms))).order_by(_fts5.c.rowid.desc())


def _vector_matches(terms: Sequence[Term]) -> Select[Any]:
    """Narrow the search by the vectors, and decide it by the words: a long vector loses the order of its words."""
    sought = [f"'{word}'" for term in terms for word in term.words[:-1]]
    sought += [_last_word(term) for term in terms]
    rarest = sorted(dict.fromkeys(sought), key=len, reverse=True)[:_MOST_INDEXED_WORDS]
    has_all = _vectors.c.vector.bool_op("@@")(cast(f"({' & '.join(rarest)}) | {_OVERFLOW}", TSQUERY))
    places = (func.greatest(*(func.strpos(_vectors.c.words, phrase) for phrase in _phrases(term))) for term in terms)
    # To the planner, each test of its own would make matches look rarer, and it would then fetch them all.
    has_phrases = func.least(*places).is_distinct_from(0)
    rank = func.ts_rank(_vectors.c.vector, cast(" | ".join(rarest), TSQUERY), 1)
    joined = _vectors.join(passages, passages.c.id == _vectors.c.passage_id)
    found = select(passages.c.id, (-rank).label("score")).select_from(joined)
    return found.where(has_all, has_phrases).order_by(_vectors.c.passage_id.desc())


def _last_word(term: Term) -> str:
    spellings = [f"'{term.words[-1]}'{':*' * term.is_prefix}", *(f"'{form}'" for form in term.forms)]
    return f"({' | '.join(spellings)})"


def _phrases(term: Term) -> list[str]:
    return [f" {' '.join(term.words)}{'' if term.is_prefix else ' '}", *(f" {form} " for form in term.forms)]


def _lexemes(texts: list[str]) -> Iterator[str]:
    """Yield the entries of a passage's vector. A word has only letters and digits, so it needs no escaping."""
    places: dict[str, list[str]] = {}
    weighted = ((word, weight) for text, weight in zip(texts, _CLASSES, strict=True) for word in text.split(" "))
    for position, (word, weight) in enumerate(weighted, 1):
        if word and len(known := places.setdefault(word, [])) < _MOST_POSITIONS:
            known.append(f"{min(position, _LAST_POSITION)}{weight}")
    room = _LARGEST_VECTOR
    for word, known in places.items():
        entry = f"'{word}':{','.join(known)}"
        room -= len(entry.encode()) + 8
        if room < 0:
            yield _OVERFLOW
            return
        yield entry
