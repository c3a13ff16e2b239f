"""What the tools answer, and how it is kept small. The attributes are the JSON names, which are public and frozen.

All of it is made from sealed values, so a text can be cut here without uncovering a secret.
"""

from collections.abc import Iterable
from datetime import datetime
from typing import Literal, TypeVar

import msgspec
from msgspec import Struct

from backstory._library.results import LineReason

T = TypeVar("T")

ROOM = 20_000  # bytes of JSON for a result's items, or about 5,000 tokens


class Result(Struct, kw_only=True, omit_defaults=True):
    cuts: list[str] = []  # what is left out, and how to get it
    notes: list[str] = []  # what limits the answer


class Reasons(Result, kw_only=True):
    path: str
    reasons: list[LineReason]


class Hit(Struct, kw_only=True, omit_defaults=True):
    session: str
    ordinal: int
    snippet: str
    title: str
    project: str
    at: datetime
    user_email: str = ""


class Hits(Result, kw_only=True):
    hits: list[Hit]


class ListedSession(Struct, kw_only=True, omit_defaults=True):
    session: str
    title: str
    agent: str
    project: str
    branch: str
    active_at: datetime
    prompts: int
    user_email: str = ""


class Sessions(Result, kw_only=True):
    total: int
    sessions: list[ListedSession]


class Entry(Struct, omit_defaults=True):
    """An entry is one text of a prompt's work, or a piece of a long one."""

    kind: Literal["prompt", "plan", "question", "answer", "correction", "reply", "call"]
    text: str
    continues: bool = False  # in the next entry
    by_subagent: bool = False


class PromptWork(Result, kw_only=True):
    session: str
    ordinal: int
    prompts: int  # in the session
    at: datetime | None
    entries: list[Entry]


class Lines(Struct, omit_defaults=True):
    path: str
    added: str = ""  # such as "3–9, 14"
    removed: int = 0


class Contribution(Struct, kw_only=True, omit_defaults=True):
    """A contribution is the lines of one prompt, or those that are unexplained for one reason."""

    session: str | None = None
    ordinal: int | None = None
    headline: str = ""
    unexplained: str = ""
    files: list[Lines]
    more_files: int = 0


class Contributions(Result, kw_only=True):
    range: str
    head: str
    summary: str
    contributions: list[Contribution]


def fitting(items: Iterable[T]) -> list[T]:
    """Return as many of the first items as there is room for, and at least one."""
    kept: list[T] = []
    size = 0
    for item in items:
        size += len(msgspec.json.encode(item))
        if kept and size > ROOM:
            break
        kept.append(item)
    return kept
