"""Show how steps wrote a review's lines: what was said just before each, and the parts of its edits that hold them."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable

from backstory._errors import NotFound
from backstory._graph.model import Run
from backstory._reasons.chains import CHAIN_SIZE
from backstory._render import LearningSealer
from backstory._review.git.changes import Change
from backstory._review.git.repository import ScratchRepo, text_of_blob
from backstory._review.models import Cause, FileDiff, Writing
from backstory._review.queries.authorship import Credits, Line
from backstory._review.queries.reasons import SessionReasons, Sessions

_CONTEXT = 6  # rows of an edit on each side of the lines
_LINES_AT_ONCE = 200  # of one edit, on a served page

_Step = tuple[int, int]  # a prompt's place in the review, and a place in its steps
_Numbers = dict[int, list[int]]  # of lines, by their file's place in the review


class Writings:
    """Knows which step wrote each added line of a review. What it returns is masked, but has yet to be sealed."""

    def __init__(self, scratch: ScratchRepo, changes: list[Change], lines: list[list[Line]], credits: Credits) -> None:
        self._scratch, self._changes, self._causes = scratch, changes, credits.causes()
        self._written: dict[_Step, _Numbers] = {}
        for file, added in enumerate(lines):
            for line in added:
                if line.author and (prompt := credits.place(line.author)) is not None:
                    numbers = self._written.setdefault((prompt, line.author.edit.step), {})
                    numbers.setdefault(file, []).append(line.number)

    def around(self, step: _Step, file: int | None, line: int, sessions: Sessions, sealer: LearningSealer) -> Writing:
        """Show how a step wrote the lines around one line of a file, or else its first lines in each file."""
        numbers: _Numbers = {}
        for place, written in self._written.get(step, {}).items():
            if file in (None, place):
                start = max(bisect_left(written, line) - _LINES_AT_ONCE // 2, 0)
                numbers[place] = written[start : start + _LINES_AT_ONCE]
        if not numbers:
            raise NotFound("that step wrote none of these lines")
        cause, texts = self._causes[step[0]], self._texts(numbers)
        for place, text in texts.items():
            sealer.learn_file(self._changes[place].path, "\n".join(text))
        session = sessions.open(cause.session)
        session.learn([(cause.ordinal, step[1])], sealer)
        return self._writing(session, cause, step[1], numbers, texts, sealer, CHAIN_SIZE)

    def of_diffs(
        self, diffs: Iterable[FileDiff], runs: dict[str, Run], sealer: LearningSealer, size: int | None
    ) -> dict[int, list[Writing]]:
        """Show, by prompt, how the lines of diffs that start at their first row were written, quoting only `runs`."""
        ends = {diff.file: max((line.new or 0 for hunk in diff.hunks for line in hunk), default=0) for diff in diffs}
        sessions = {id: SessionReasons(run, lambda _: None) for id, run in runs.items()}
        texts = self._texts({file for written in self._written.values() for file in written if file in ends})
        writings: dict[int, list[Writing]] = {}
        for (prompt, step), written in sorted(self._written.items()):
            shown = {file: numbers[: bisect_right(numbers, ends.get(file, 0))] for file, numbers in written.items()}
            if shown := {file: numbers for file, numbers in shown.items() if numbers}:
                cause = self._causes[prompt]
                writing = self._writing(sessions[cause.session], cause, step, shown, texts, sealer, size)
                writings.setdefault(prompt, []).append(writing)
        return writings

    def _texts(self, files: Iterable[int]) -> dict[int, list[str]]:
        names = {file: self._changes[file].new_blob for file in files}
        blobs = self._scratch.blobs(names.values())
        return {file: text_of_blob(blobs[name]).split("\n") for file, name in names.items()}

    def _writing(
        self,
        session: SessionReasons,
        cause: Cause,
        step: int,
        numbers: _Numbers,
        texts: dict[int, list[str]],
        sealer: LearningSealer,
        size: int | None,
    ) -> Writing:
        place, edits = (cause.ordinal, step), {}
        for file, lines in numbers.items():
            if edit := session.edit(place, self._changes[file].path, texts[file], lines, _CONTEXT, sealer):
                edits[file] = edit
        chain = session.chain(place, sealer, size=size).quotations if edits else []
        return Writing(step, [said for said in chain if said.kind in ("brief", "remark")], edits)
