"""Which edits were committed before the commits under review began, as the files of that time tell."""

from collections.abc import Mapping

from backstory._review.git.commits import Commit
from backstory._review.git.repository import ScratchRepo, text_of_blob
from backstory._review.matching.candidates import PlacedEdit
from backstory._review.matching.commit_fingerprints import FileFingerprints
from backstory._review.matching.edit_index import SLACK
from backstory._review.matching.fingerprints import unpacked
from backstory._review.matching.lines import fingerprints_of


class Earlier:
    def __init__(
        self, scratch: ScratchRepo, files: list[FileFingerprints], edited: set[int], paths: Mapping[int, str]
    ) -> None:
        """`edited` holds the marks of the paths that are worth reading, and `paths` gives each mark's path."""
        made = {file.change.new_blob for file in files}
        inherited = (file.change.old_blob for file in files if file.added and not file.paths.isdisjoint(edited))
        self._scratch, self._paths = scratch, paths
        self._blobs = scratch.blobs(blob for blob in inherited if blob and blob not in made)
        self._fingerprints: dict[str, set[int]] = {}
        self._starts: dict[int, tuple[str, float]] = {}  # by path: its inherited blob, and when that was committed

    def rewind(self) -> None:
        self._starts.clear()

    def reach(self, file: FileFingerprints, commit: Commit) -> None:
        """Call it for each change in turn, the oldest first."""
        if file.change.old_blob in self._blobs:
            self._starts |= dict.fromkeys(file.paths, (file.change.old_blob, commit.parent_committed))

    def committed(self, placed: PlacedEdit) -> dict[int, int]:
        """The edit's lines that its file had already, if that is most of them, with their weights."""
        blob, moment = self._starts.get(placed.path, ("", 0))
        return self._within(blob, placed) if blob and (placed.edit.at or 0) <= moment + SLACK else {}

    def is_in_parent(self, placed: PlacedEdit, commit: Commit) -> bool:
        """The like for a file that the commit need not touch. It costs a run of git, and is seldom asked."""
        path = self._paths.get(placed.path)
        if path is None or not commit.parents:
            return False
        name = f"{commit.parents[0]}:{path}"
        if name not in self._blobs:
            self._blobs[name] = self._scratch.read("cat-file", "blob", name, may_fail=True)
        return bool(self._within(name, placed))

    def _within(self, blob: str, placed: PlacedEdit) -> dict[int, int]:
        if blob not in self._fingerprints:
            self._fingerprints[blob] = fingerprints_of(text_of_blob(self._blobs[blob]))
        lines = placed.edit.written()
        there = {
            fingerprint: lines[fingerprint]
            for fingerprint in (self._fingerprints[blob] & lines.keys()).difference(unpacked(placed.edit.removed))
        }
        return there if 2 * sum(there.values()) > placed.edit.lasting else {}
