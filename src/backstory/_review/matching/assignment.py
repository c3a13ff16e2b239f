"""Share a file's added lines among the edits that wrote such lines."""

from collections.abc import Callable, Hashable

from msgspec import Struct

from backstory._review.matching.commit_fingerprints import FileFingerprints
from backstory._review.matching.edit_index import EditMatch
from backstory._review.matching.fingerprints import unpacked
from backstory._review.matching.lines import GAP, neighbours


class _WrittenLine(Struct, eq=False, gc=False):
    """Each line that an edit wrote can explain one line of the commit."""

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
    written = [line for match in matches if not match.swaps for line in _written_lines(match)]
    won = _single_lines(file, [line for line in written if len(file.added[line.fingerprint]) == 1])
    won |= _repeated_lines(file, [line for line in written if len(file.added[line.fingerprint]) > 1])
    as_lines = {(line.match, line.fingerprint) for line in written if _is_a_line(file, line.fingerprint)}
    for match in reversed(matches):  # what is left: exchanged words, and statements that were wrapped or joined
        if match.swaps:
            positions = match.positions
        else:
            statements = (each for each in match.fingerprints if (match, each) not in as_lines)
            positions = {position for each in statements for cover in file.added[each] for position in cover}
        for position in positions:
            won.setdefault(position, match)
    return won


def _is_a_line(file: FileFingerprints, fingerprint: int) -> bool:
    return file.new.fingerprints[file.added[fingerprint][0][0]] == fingerprint


def _written_lines(match: EditMatch) -> list[_WrittenLine]:
    fingerprints, weights = unpacked(match.placed.edit.lines), match.placed.edit.weights
    return [
        _WrittenLine(match, fingerprint, *neighbours(fingerprints, position))
        for position, fingerprint in enumerate(fingerprints)
        if weights[position] and fingerprint in match.fingerprints
    ]


def _single_lines(file: FileFingerprints, written: list[_WrittenLine]) -> dict[int, EditMatch]:
    won: dict[int, EditMatch] = {}
    doubtful: dict[int, EditMatch] = {}  # among other neighbours, and of an edit that is mostly not here
    for line in written:
        positions = file.added[line.fingerprint][0]
        before, after = neighbours(file.new.fingerprints, positions[0])
        shares_a_neighbour = line.before == before != GAP or line.after == after != GAP
        awards = won if shares_a_neighbour or line.match.coverage >= 0.5 else doubtful
        for position in positions:
            awards[position] = line.match
    return doubtful | won


def _repeated_lines(file: FileFingerprints, written: list[_WrittenLine]) -> dict[int, EditMatch]:
    if not written:
        return {}
    won: dict[int, EditMatch] = {}
    used: set[_WrittenLine] = set()
    repeated = {line.fingerprint for line in written}
    positions = [(position, fingerprint) for position, fingerprint in file.new.changed() if fingerprint in repeated]
    for likeness in _LIKENESSES:
        offers: dict[Hashable, list[_WrittenLine]] = {}
        for line in written:
            if line not in used and (key := likeness(line.before, line.fingerprint, line.after)):
                offers.setdefault(key, []).append(line)
        for position, fingerprint in reversed(positions):
            before, after = neighbours(file.new.fingerprints, position)
            if position not in won and (offered := offers.get(likeness(before, fingerprint, after))):
                used.add(line := offered.pop())
                won[position] = line.match
    return won
