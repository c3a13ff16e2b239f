"""Runs the detectors over many texts at once."""

import bisect
import functools
import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import re2

from backstory._meanwhile import Meanwhile
from backstory._redact import (
    assignments,
    by_path,
    calls,
    commands,
    emails,
    files,
    private_keys,
    records,
    shell,
    tables,
    tokens,
    web,
)
from backstory._redact.detector import Detector, Secret, Span

# No UTF-8 holds 0xFF, so no trigger reaches from one text into the next.
_SEPARATOR = b"\n\xff\n"
_WORTH_A_THREAD = 64 * 1024  # bytes

# Each group costs one pass over the bytes. Within a pass triggers cannot overlap, so those that often would are apart.
_PASSES = (
    (tokens.PREFIXED,),
    (assignments.DETECTOR,),
    # Most of these count characters, which multiplies the states that RE2 must build for any words in the same pass.
    (*tokens.MARKED, *tokens.PAIRED, calls.CLIENT, commands.SHORT_FLAG),
    (
        *private_keys.DETECTORS,
        *web.DETECTORS,
        *commands.DETECTORS,
        calls.DETECTOR,
        *shell.DETECTORS,
        *files.DETECTORS,
        records.DETECTOR,
        tables.DETECTOR,
        emails.DETECTOR,
        by_path.DETECTOR,
    ),
)


def scan(texts: Sequence[bytes]) -> Iterator[tuple[int, Secret]]:
    """Yield each secret with the index of its text. Secrets come in no order, and may overlap."""
    joined = _SEPARATOR.join([*texts, b""])
    starts = list(itertools.accumulate((len(text) + len(_SEPARATOR) for text in texts), initial=0))
    for number, spans in enumerate(_find_triggers(joined)):
        detectors = _PASSES[number]
        reported_to: dict[Detector, int] = {}
        for start, end in spans:
            index = bisect.bisect_right(starts, start) - 1
            text, base = texts[index], starts[index]
            for detector in detectors if len(detectors) == 1 else _triggered(number, joined[start:end]):
                if end <= reported_to.get(detector, 0):
                    continue
                for found in detector.check(text, start - base, end - base):
                    if not found.is_distant:
                        reported_to[detector] = base + found.end
                    yield index, found


def _find_triggers(text: bytes) -> list[list[Span]]:
    """Return the triggers that each pass finds. RE2 lets other threads run, so a long text gets a second core."""

    def search(numbers: Iterable[int]) -> list[list[Span]]:
        return [[match.span() for match in _compile(_triggers(number)).finditer(text)] for number in numbers]

    numbers, half = range(len(_PASSES)), len(_PASSES) // 2
    if len(text) < _WORTH_A_THREAD:
        return search(numbers)
    with Meanwhile(lambda: search(numbers[half:])) as rest:
        first = search(numbers[:half])
    return first + rest.result()


@functools.cache
def _triggers(number: int) -> str:
    """Return one expression for a pass. RE2 builds its states far sooner if the words share a single `\\b`."""
    triggers = [detector.trigger for detector in _PASSES[number] if not detector.starts_word]
    if words := [detector.trigger for detector in _PASSES[number] if detector.starts_word]:
        triggers.append(rf"\b(?:{'|'.join(words)})")
    return "|".join(triggers)


@functools.lru_cache(maxsize=4096)
def _triggered(number: int, matched: bytes) -> list[Detector]:
    """Return the detectors whose trigger this was. Capture groups could tell too, but would slow the pass down."""
    return [_PASSES[number][index] for index in _trigger_set(number).Match(matched) or ()]


@functools.cache
def _trigger_set(number: int) -> Any:
    triggers = re2.Set.FullMatchSet(_options())
    for detector in _PASSES[number]:
        triggers.Add(detector.trigger.encode())
    triggers.Compile()
    return triggers


@functools.cache
def _compile(expression: str) -> Any:
    return re2.compile(expression.encode(), _options())


def _options() -> Any:
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    options.never_capture = True
    options.log_errors = False
    return options
