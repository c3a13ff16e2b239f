"""Cuts a long text to its telling part."""

import math
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise, takewhile

from backstory._reasons.models import QuotationKind
from backstory._transcript import phrasing

# A row of the screen holds about 105 characters. However few a line puts in it, they count as 90.
_ROW, _LEAST_OF_A_ROW = 105, 90
_LONGEST_PIECE = 260
_GAP = "…"
# From the coarsest to the finest: paragraphs and list items, lines, sentences.
_BREAKS = (
    re.compile(r"\n\s*\n|\n(?=(?:[-*•]|\d{1,2}[.)]) )"),
    re.compile(r"\n"),
    re.compile(r"(?<=[^\d\s][.!?]) +|(?<=[\u3002\uff01\uff1f])"),
)
_MOST_READ = 32_000  # characters at each end of a text

Span = tuple[int, int]


def room_for(text: str) -> int:
    """Return the room that a text takes up, which is never less than its length."""
    lines = text.split("\n")
    return sum(max(len(line), math.ceil(len(line.rstrip()) / _ROW) * _LEAST_OF_A_ROW) + 1 for line in lines) - 1


def excerpt(text: str, kind: QuotationKind, room: int, reply: str = "", subject: frozenset[str] = frozenset()) -> str:
    """Return the passages of a masked text that tell the most in `room`, in their order, with `…` for the rest.

    `reply` is the prompt that answers a proposal, and `subject` holds the topics of the edit that is being explained.
    """
    if room_for(text) <= room:
        return text
    if len(text) > 2 * _MOST_READ:
        text = f"{text[:_MOST_READ]} {_GAP} {text[-_MOST_READ:]}"
    pieces = list(_pieces(text, 0, len(text)))
    if kind == "proposal":
        wanted = _of_proposal(text, pieces, reply, subject)
    else:
        wanted = _from_the_top(text, pieces, room * (2 if kind == "plan" else 1) // 3, subject, kind != "plan")
    kept: dict[int, Span] = {}
    room -= len(f"{_GAP} ")
    for position in dict.fromkeys(wanted):
        start, end = pieces[position]
        following = pieces[position + 1][0] if position + 1 < len(pieces) else end
        if (cost := room_for(text[start:end]) + max(following - end, len(f" {_GAP}\n"))) > room:
            if room >= _ROW or not kept:
                kept[position] = (start, _end_of_start(text, start, end, room - len(f" {_GAP}\n")))
            break
        kept[position] = pieces[position]
        room -= cost
    return _joined(text, pieces, kept)


def _pieces(text: str, start: int, end: int, level: int = 0) -> Iterator[Span]:
    """Yield the spans of a text's paragraphs, with the long ones divided into lines and then sentences."""
    edges = [start, *(edge for found in _BREAKS[level].finditer(text, start, end) for edge in found.span()), end]
    for first, last in zip(edges[::2], edges[1::2], strict=True):
        if room_for(text[first:last]) > _LONGEST_PIECE and level + 1 < len(_BREAKS):
            yield from _pieces(text, first, last, level + 1)
        elif text[first:last].strip():
            yield first, last


def _of_proposal(text: str, pieces: list[Span], reply: str, subject: frozenset[str]) -> Iterator[int]:
    """Yield the pieces of an agent's message by how much they tell: what was chosen, what was asked, and why."""
    prose = _prose(text, pieces)
    picks = [_piece_at(pieces, start) for start in phrasing.picked_options(reply, text)]
    yield from picks
    asked = [position for position in prose[-4:] if phrasing.is_question(text[slice(*pieces[position])])]
    closing = asked[-1] if asked else prose[-1]
    items = sorted(_piece_at(pieces, start) for start in phrasing.options(text).values())
    for pick in picks:
        following = next((item for item in items if item > pick), len(pieces))
        yield from [position for position in prose if pick < position < following][: 3 if len(picks) == 1 else 1]
    leading_up = [position for position in reversed(prose) if position <= closing]
    yield from leading_up[:1]
    relevant = _by_relevance(text, pieces, prose, subject | phrasing.topics(reply))
    yield from relevant[:1]
    yield from leading_up[1:2]
    yield prose[0]
    yield from relevant[1:3]
    yield from leading_up


def _from_the_top(text: str, pieces: list[Span], head: int, subject: frozenset[str], has_end: bool) -> Iterator[int]:
    """Yield the pieces of a text by how much they tell: its start, what bears on the edit, its end, and the rest."""
    prose = _prose(text, pieces)
    yield prose[0]
    yield from takewhile(lambda position: room_for(text[: pieces[position][1]]) <= head, prose)
    relevant = _by_relevance(text, pieces, prose, subject)
    yield from relevant[:1]
    yield from prose[-1:] if has_end else ()  # after pasted output come the error and the person's own words
    yield from relevant[1:3]
    yield from (position for position in prose if phrasing.is_prose(text[slice(*pieces[position])]))
    yield from range(len(pieces))


def _prose(text: str, pieces: list[Span]) -> list[int]:
    """Return the pieces outside code blocks, or all if there are none."""
    edges = [edge for found in phrasing.CODE_BLOCK.finditer(text) for edge in found.span()]
    outside = [position for position, (start, _) in enumerate(pieces) if bisect_right(edges, start) % 2 == 0]
    return outside or list(range(len(pieces)))


def _by_relevance(text: str, pieces: list[Span], positions: list[int], subject: frozenset[str]) -> list[int]:
    """Return the pieces that share topics with `subject`, the closest first. A topic that few have counts for more."""
    if not subject:
        return []
    shared = {position: phrasing.topics(text[slice(*pieces[position])]) & subject for position in positions}
    spread = Counter(topic for topics in shared.values() for topic in topics)
    scores = {position: math.fsum(spread[topic] ** -0.5 for topic in topics) for position, topics in shared.items()}
    return sorted((position for position in positions if scores[position] >= 1), key=lambda position: -scores[position])


def _piece_at(pieces: list[Span], offset: int) -> int:
    return next(position for position, (_, end) in enumerate(pieces) if end > offset)


def _end_of_start(text: str, start: int, end: int, room: int) -> int:
    """Return where to cut a piece so that it fits in `room`, between two words if that loses little."""
    end = min(end, start + max(room, 1))
    while room_for(text[start:end]) > room and (line_end := text.rfind("\n", start, end)) > start:
        end = line_end
    space = text.rfind(" ", start, end + 1)
    return space if space > max(start, end - 30) and text[end : end + 1] not in ("\n", "") else end


def _joined(text: str, pieces: list[Span], kept: dict[int, Span]) -> str:
    positions = sorted(kept)
    parts = [f"{_GAP} "] if positions[0] else []
    for position, following in pairwise([*positions, len(pieces)]):
        start, end = kept[position]
        is_last = following == len(pieces)
        if following > position + 1 or end < pieces[position][1]:
            parts += [text[start:end].rstrip(), f" {_GAP}" if is_last else f" {_GAP}\n"]
        else:
            parts.append(text[start : end if is_last else pieces[following][0]])
    return "".join(parts)
