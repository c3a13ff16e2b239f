"""Show how steps wrote a review's lines: what was said just before each, and the parts of its edits that hold them."""

from bisect import bisect_left
from collections.abc import Iterable
from typing import NamedTuple

from backstory._errors import NotFound
from backstory._graph.model import Run
from backstory._reasons.chains import CHAIN_SIZE
from backstory._render import LearningSealer
from backstory._review.git.repository import ScratchRepo, text_of_blob
from backstory._review.matching.matcher import WHOLE_FILE
from backstory._review.models import Cause, FileDiff, Writing
from backstory._review.queries.authorship import Credits
from backstory._review.queries.diffs import TracedFile
from backstory._review.queries.reasons import SessionReasons, Sessions

_CONTEXT = 6  # rows of an edit on each side of the lines
_LINES_AT_ONCE = 200  # of one edit, on a served page

_Step = tuple[int, int]  # a prompt's position in the review, and a position in its steps
_Numbers = dict[int, list[int]]  # of lines, as in `DiffLine.number`, by their file's position in the review


class _Versions(NamedTuple):
    before: list[str]
    after: list[str]


class Writings:
    """This knows which step made each changed line of a review. What it returns is masked, but has yet to be sealed."""

    def __init__(self, scratch: ScratchRepo, files: list[TracedFile], credits: Credits) -> None:
        self._scratch, self._changes, self._causes = scratch, [file.change for file in files], credits.causes()
        self._written: dict[_Step, _Numbers] = {}
        for position, file in enumerate(files):
            removed = sorted((-number, placed) for number, placed in file.removers.items() if number != WHOLE_FILE)
            for number, placed in [*removed, *((line.number, line.author) for line in file.added)]:
                if placed:
                    step = credits.positions[placed.prompt], placed.edit.step
                    self._written.setdefault(step, {}).setdefault(position, []).append(number)

    def around(self, step: _Step, file: int | None, line: int, sessions: Sessions, sealer: LearningSealer) -> Writing:
        """Show how a step wrote the lines around one line of a file, or else its first lines in each file."""
        numbers: _Numbers = {}
        for position, written in self._written.get(step, {}).items():
            if file in (None, position):
                start = max(bisect_left(written, line) - _LINES_AT_ONCE // 2, 0)
                numbers[position] = written[start : start + _LINES_AT_ONCE]
        if not numbers:
            raise NotFound("that step wrote none of these lines")
        cause, texts = self._causes[step[0]], self._texts(numbers)
        for position, text in texts.items():
            sealer.learn_file(self._changes[position].old_path, "\n".join(text.before))
            sealer.learn_file(self._changes[position].path, "\n".join(text.after))
        session = sessions.open(cause.session)
        session.learn([(cause.ordinal, step[1])], sealer)
        return self._writing(session, cause, step[1], numbers, texts, sealer, CHAIN_SIZE)

    def of_diffs(
        self, diffs: Iterable[FileDiff], runs: dict[str, Run], sealer: LearningSealer, size: int | None
    ) -> dict[int, list[Writing]]:
        """Show, by prompt, how the lines of diffs that start at their first row were written, quoting only `runs`."""
        drawn = {diff.file: {line.number for hunk in diff.hunks for line in hunk} for diff in diffs}
        sessions = {id: SessionReasons(run, lambda _: None) for id, run in runs.items()}
        texts = self._texts({file for written in self._written.values() for file in written if file in drawn})
        writings: dict[int, list[Writing]] = {}
        for (prompt, step), written in sorted(self._written.items()):
            shown = {file: [n for n in numbers if n in drawn.get(file, ())] for file, numbers in written.items()}
            if shown := {file: numbers for file, numbers in shown.items() if numbers}:
                cause = self._causes[prompt]
                writing = self._writing(sessions[cause.session], cause, step, shown, texts, sealer, size)
                writings.setdefault(prompt, []).append(writing)
        return writings

    def _texts(self, files: Iterable[int]) -> dict[int, _Versions]:
        names = {file: (self._changes[file].old_blob, self._changes[file].new_blob) for file in files}
        blobs = self._scratch.blobs(name for pair in names.values() for name in pair if name)
        return {
            file: _Versions(*(text_of_blob(blobs.get(name, b"")).split("\n") for name in pair))
            for file, pair in names.items()
        }

    def _writing(
        self,
        session: SessionReasons,
        cause: Cause,
        step: int,
        numbers: _Numbers,
        texts: dict[int, _Versions],
        sealer: LearningSealer,
        size: int | None,
    ) -> Writing:
        step_key, edits = (cause.ordinal, step), {}
        for file, lines in numbers.items():
            (before, after), added = texts[file], [number for number in lines if number > 0]
            removed = {number: before[-number - 1] for number in reversed(lines) if number < 0}
            if edit := session.edit(step_key, self._changes[file].path, after, added, _CONTEXT, sealer, removed):
                edits[file] = edit
        chain = session.chain(step_key, sealer, size=size).quotations if edits else []
        return Writing(step, [said for said in chain if said.kind in ("brief", "remark")], edits)
