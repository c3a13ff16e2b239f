"""Weigh a match: how much of it counts as evidence, how much was to be expected, and what speaks against it."""

from collections.abc import Iterable, Mapping

from backstory._review.matching.candidates import PlacedEdit
from backstory._review.matching.commit_calls import has_committed_since
from backstory._review.matching.commit_fingerprints import FileFingerprints
from backstory._review.matching.edit_index import Doubt, EditMatch, Window, recent_since
from backstory._review.matching.lines import FAIR
from backstory._review.matching.overwrites import Overwrites
from backstory._review.matching.surroundings import Surroundings


class Weigher:
    """A weigher fills in the `weight`, the `due` and the `doubt` of matches."""

    def __init__(self, surroundings: Surroundings, overwrites: Overwrites, paths: Mapping[int, str]) -> None:
        """Take `paths`, which gives the repository's path for each path's fingerprint."""
        self._surroundings, self._overwrites, self._paths = surroundings, overwrites, paths

    def weigh(self, match: EditMatch, window: Window) -> EditMatch:
        """Weigh the lines that no later edit took out, against those that were still waiting to be committed."""
        placed, file = match.placed, match.file
        is_old = placed.time < recent_since(window.commit)
        changes = [] if is_old else self._surroundings.changes_since(placed, file, window)
        gone, is_restored = self._gone(match, window)
        if not match.removes:
            unmatched = placed.written.keys() - match.fingerprints
            settled = set() if is_old else _among(unmatched, [file, *changes], placed.spent)
            match.weight, match.due = _weight(file, match.positions, gone), _due(placed, gone | settled)
        is_astray = placed.path not in file.paths and not match.swaps
        is_after = (placed.edit.at or 0) > window.committed
        if is_old or is_after or _is_committed(match, changes) or has_committed_since(placed, window):
            match.doubt = Doubt.STRONG
        elif changes or is_restored or is_astray or placed.edit.at is None:
            match.doubt = Doubt.SOME
        return match

    def doubt_other_branches(self, matches: Iterable[EditMatch], window: Window) -> None:
        """Doubt the edits that were made on another branch, unless their own session made the commit."""
        for match in matches:
            is_makers = window.maker and window.maker.candidate is match.placed.candidate
            if not is_makers and self._surroundings.is_on_another_branch(match.placed, window.commit):
                match.doubt = Doubt.STRONG

    def discount_old_lines(self, matches: Iterable[EditMatch], window: Window) -> None:
        """Count only new lines for the edits in doubt, since anyone could have copied what the files had before."""
        sources = {
            match: {match.file.change.old_path, self._paths.get(match.placed.path, match.file.change.old_path)}
            for match in matches
            if match.doubt and not match.removes
        }
        before = self._surroundings.lines_before(window.commit, set().union(*sources.values())) if sources else {}
        for match, paths in sources.items():
            lines = {*match.placed.written, *(match.file.new.fingerprints[position] for position in match.positions)}
            old = self._gone(match, window)[0].union(*(before[path] & lines for path in paths))
            match.weight, match.due = _weight(match.file, match.positions, old), _due(match.placed, old)

    def still_written(self, match: EditMatch, window: Window) -> int:
        """Return the weight of the edit's lines that no later edit had taken out by the time of the commit."""
        return _due(match.placed, self._gone(match, window)[0])

    def _gone(self, match: EditMatch, window: Window) -> tuple[set[int], bool]:
        """Return the edit's lines that later edits took out, and whether those came back unlogged, as by a checkout."""
        placed = match.placed
        gone = self._overwrites.gone(placed, window.authored if placed.time <= window.authored else window.committed)
        back = set() if match.removes else gone & match.fingerprints
        if len(back) >= max(3, 0.8 * len(gone)) and sum(placed.written[line] for line in back) >= FAIR:
            return set(), True
        return gone, False


def _weight(file: FileFingerprints, positions: set[int], without: set[int]) -> int:
    return sum(file.new.weights[position] for position in positions if file.new.fingerprints[position] not in without)


def _due(placed: PlacedEdit, without: set[int]) -> int:
    return sum(weight for line, weight in placed.written.items() if line not in without)


def _among(lines: set[int], changes: list[FileFingerprints], spent: set[int]) -> set[int]:
    """Return those of the lines that are spent, or that one of the changes added."""
    return (lines & spent).union(*(change.added.keys() & lines for change in changes)) if lines else set()


def _is_committed(match: EditMatch, changes: list[FileFingerprints]) -> bool:
    """Tell whether other commits have had most of the very lines that match."""
    sides = (change.removed if match.removes else change.added for change in changes)
    there = (match.fingerprints & match.placed.spent).union(*(side.keys() & match.fingerprints for side in sides))
    return 2 * len(there) > len(match.fingerprints)
