"""Find the edit that took out each line that a review shows as removed."""

from collections.abc import Container, Iterable, Iterator

from msgspec import Struct

from backstory._review.git.changes import Change, blocks_of, rows
from backstory._review.matching.candidates import PlacedEdit, PromptKey
from backstory._review.matching.commit_fingerprints import CommitFingerprints, FileFingerprints
from backstory._review.matching.evidence import Evidence
from backstory._review.matching.fingerprints import unpacked
from backstory._review.matching.lines import is_trivial
from backstory._review.matching.matcher import WHOLE_FILE
from backstory._review.queries.authorship import Line

Removers = dict[int, PlacedEdit]  # by the number that the line had


class _Removal(Struct, gc=False):
    """A removal says where one commit took a line from, and which edit is known to have done it."""

    blob: str
    number: int
    edit: PlacedEdit | None


def find_removers(
    changes: list[Change], added: list[list[Line]], commits: Iterable[CommitFingerprints], evidence: Evidence
) -> list[Removers]:
    """Return the removers of each change. An edit that replaced lines counts if its prompt wrote any that remain."""
    writers = {placed.prompt for lines in added for line in lines for placed in line.edits}
    positions = {path: position for position, change in enumerate(changes) for path in (change.old_path, change.path)}
    by_text: list[dict[str, list[_Removal]]] = [{} for _ in changes]
    found: list[Removers] = [{} for _ in changes]
    for hashed in (each for each in commits if len(each.commit.parents) == 1):  # a merge repeats its parents' removals
        for file in hashed.files:
            if (position := positions.get(file.change.path, positions.get(file.change.old_path))) is None:
                continue
            removers = _commit_removers(hashed, file, evidence, writers)
            if WHOLE_FILE in removers and changes[position].leaves_its_path:
                found[position][WHOLE_FILE] = removers[WHOLE_FILE]
            deleter = removers.get(WHOLE_FILE) if file.change.is_gone else None
            for _, number, _, text in (row for row in rows(file.change.diff) if row[0] == "-"):
                removal = _Removal(file.change.old_blob, number, removers.get(number, deleter))
                by_text[position].setdefault(text.strip(), []).append(removal)
    for change, lines, removals, removers in zip(changes, added, by_text, found, strict=True):
        if removals:
            removers.update(_overall_removers(change, lines, removals))
    return found


def _commit_removers(
    hashed: CommitFingerprints, file: FileFingerprints, evidence: Evidence, writers: Container[PromptKey]
) -> Removers:
    """Return the edits that only removed lines of a commit's file, and those that replaced the others."""
    attribution, path = evidence.attributions[hashed.commit.oid], file.change.path
    authors, removers = attribution.authors.get(path, {}), dict(attribution.removers.get(path, {}))
    if not file.removed:
        return removers
    replacers: dict[int, list[PlacedEdit]] = {}
    for placed in evidence.editors(hashed, file):
        if placed.prompt in writers:
            for fingerprint in unpacked(placed.edit.removed):
                replacers.setdefault(fingerprint, []).append(placed)
    if not replacers:
        return removers
    fingerprints = dict(zip(file.old.numbers, file.old.fingerprints, strict=True))
    for gone, come in blocks_of(file.change.diff):
        beside = {authors.get(number) for _, _, number, _ in come}
        for _, number, _, _ in gone:
            edits = replacers.get(fingerprints[number], []) if number in fingerprints else []
            if edit := _agreed([each for each in edits if each in beside] or edits):
                removers.setdefault(number, edit)
    return removers


def _overall_removers(
    change: Change, added: list[Line], removals: dict[str, list[_Removal]]
) -> Iterator[tuple[int, PlacedEdit]]:
    """Yield the remover of each line. A trivial one that has none goes with its neighbours."""
    authors = {line.number: line.author for line in added}
    exact = {each.number: each.edit for alike in removals.values() for each in alike if each.blob == change.old_blob}
    # Once an earlier commit has changed the file, only the text tells which removal is which.
    by_text = {text: _agreed(each.edit for each in alike) for text, alike in removals.items()}
    for gone, come in blocks_of(change.diff):
        edits = [exact.get(number, by_text.get(text.strip())) for _, number, _, text in gone]
        weighty = (edit for row, edit in zip(gone, edits, strict=True) if not is_trivial(row[3]))
        neighbour = next(weighty, authors[come[0][2]] if come else None)
        for row, edit in zip(gone, edits, strict=True):
            if not is_trivial(row[3]):
                neighbour = edit
            if found := edit or neighbour:
                yield row[1], found


def _agreed(edits: Iterable[PlacedEdit | None]) -> PlacedEdit | None:
    """Return the first of some edits if they all belong to one prompt."""
    each = list(edits)
    return each[0] if len({edit and edit.prompt for edit in each}) == 1 else None
