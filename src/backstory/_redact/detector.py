"""Defines what a detector is, and what it reports."""

import functools
import re
from collections.abc import Callable, Iterable

import msgspec

Span = tuple[int, int]


class Secret(msgspec.Struct, frozen=True):
    """A secret runs from `start` to `end`. What lies outside `hidden`, such as a vendor's prefix, stays readable."""

    kind: str
    start: int
    hidden: tuple[Span, ...]
    by_shape: bool = False
    """It was recognised by its own form, which says more about its kind than the name beside it."""
    is_distant: bool = False
    """Other text lies between this secret and its trigger, so the triggers in that text still need their checks."""

    @property
    def end(self) -> int:
        return self.hidden[-1][1]


class Detector(msgspec.Struct, frozen=True, eq=False):
    """A detector pairs a cheap sign that a secret may be near with the check that decides.

    `trigger` is an RE2 expression over bytes that never matches 0xFF, which parts the texts of one scan.
    `check` gets one text and the trigger's span in it. To keep a scan linear, it reads only a bounded
    stretch beyond the secrets that it reports.
    """

    trigger: str
    check: Callable[[bytes, int, int], Iterable[Secret]]
    starts_word: bool = False
    """The trigger counts only at the start of a word, which makes it much cheaper to look for."""


def secret(kind: str, *hidden: Span) -> Secret:
    """Return a secret that starts where its first hidden stretch does."""
    return Secret(kind, hidden[0][0], hidden)


def distant_secret(kind: str, hidden: Span) -> Secret:
    """Return a secret that stands some way from its trigger."""
    return Secret(kind, hidden[0], (hidden,), is_distant=True)


def lazy(expression: str) -> Callable[[], re.Pattern[bytes]]:
    """Return a function that compiles the expression on first use: compiling them all would outlast most scans."""
    return functools.partial(_compile, expression)


@functools.cache
def _compile(expression: str) -> re.Pattern[bytes]:
    return re.compile(expression.encode())
