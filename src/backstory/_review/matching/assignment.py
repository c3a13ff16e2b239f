"""Share a file's added lines among the edits that wrote such lines."""

from collections.abc import Callable, Hashable
from itertools import chain

from msgspec import Struct

from backstory._review.matching.commit_fingerprints import FileFingerprints
from backstory._review.matching.edit_index import EditMatch
from backstory._review.matching.fingerprints import unpacked
from backstory._review.matching.lines import GAP, neighbours


class _Writing(Struct, eq=False, gc=False):
    """Stands for one line of one edit, which can explain one line of the commit."""

    match: EditMatch
    fingerprint: int
    before: int
    after: int


# From the most agreement among neighbours to none.
_LIKENESSES: tuple[Callable[[int, int, int], Hashable], ...] = (
    lambda before, fingerprint, after: (before, fingerprint, after),
    lambda before, fingerprint, _: before != GAP and (before, fingerprint),
    lambda _, fingerprint, after: after != GAP and (fingerprint, after),
    lambda _, fingerprint, __: fingerprint,
)


def assign(file: FileFingerprints, matches: list[EditMatch]) -> dict[int, EditMatch]:
    """Give each added position to the later of its edits, or by its neighbours if the file gained several alike."""
    matches = sorted(matches, key=lambda match: match.rank)
    writings = [writing for match in matches if not match.swaps for writing in _writings(match)]
    won = _single_lines(file, [writing for writing in writings if len(file.added[writing.fingerprint]) == 1])
    won |= _repeated_lines(file, [writing for writing in writings if len(file.added[writing.fingerprint]) > 1])
    as_lines = {(writing.match, writing.fingerprint) for writing in writings if _is_a_line(file, writing.fingerprint)}
    for match in reversed(matches):  # what is left: exchanged words, and statements that were wrapped or joined
        statements = (
            file.added[fingerprint] for fingerprint in match.fingerprints if (match, fingerprint) not in as_lines
        )
        for position in match.positions if match.swaps else chain.from_iterable(chain.from_iterable(statements)):
            won.setdefault(position, match)
    return won


def _is_a_line(file: FileFingerprints, fingerprint: int) -> bool:
    return file.new.fingerprints[file.added[fingerprint][0][0]] == fingerprint


def _writings(match: EditMatch) -> list[_Writing]:
    fingerprints, weights = unpacked(match.placed.edit.lines), match.placed.edit.weights
    return [
        _Writing(match, fingerprint, *neighbours(fingerprints, position))
        for position, fingerprint in enumerate(fingerprints)
        if weights[position] and fingerprint in match.fingerprints
    ]


def _single_lines(file: FileFingerprints, writings: list[_Writing]) -> dict[int, EditMatch]:
    won: dict[int, EditMatch] = {}
    doubtful: dict[int, EditMatch] = {}  # in other company, and of an edit that is mostly not here
    for writing in writings:
        positions = file.added[writing.fingerprint][0]
        before, after = neighbours(file.new.fingerprints, positions[0])
        is_at_home = writing.before == before != GAP or writing.after == after != GAP
        for position in positions:
            (won if is_at_home or writing.match.coverage >= 0.5 else doubtful)[position] = writing.match
    return doubtful | won


def _repeated_lines(file: FileFingerprints, writings: list[_Writing]) -> dict[int, EditMatch]:
    won: dict[int, EditMatch] = {}
    used: set[_Writing] = set()
    repeated = {writing.fingerprint for writing in writings}
    positions = [(position, fingerprint) for position, fingerprint in file.new.changed() if fingerprint in repeated]
    for likeness in _LIKENESSES if writings else ():
        offers: dict[Hashable, list[_Writing]] = {}
        for writing in writings:
            if writing not in used and (key := likeness(writing.before, writing.fingerprint, writing.after)):
                offers.setdefault(key, []).append(writing)
        for position, fingerprint in reversed(positions):
            before, after = neighbours(file.new.fingerprints, position)
            if position not in won and (offered := offers.get(likeness(before, fingerprint, after))):
                used.add(writing := offered.pop())
                won[position] = writing.match
    return won
