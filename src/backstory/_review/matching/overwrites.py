"""Work out what later edits did to the lines of earlier ones, by replaying the edits to each file."""

from collections.abc import Iterable

from backstory._review.matching.candidates import PlacedEdit, PromptKey
from backstory._review.matching.fingerprints import unpacked


class Overwrites:
    """All sessions' edits to one full path are replayed when one of them is first asked about."""

    def __init__(self, edits: Iterable[PlacedEdit]) -> None:
        self._waiting: dict[int, list[PlacedEdit]] = {}  # by full path
        self._by_prompt: dict[PromptKey, list[PlacedEdit]] = {}
        self._removed_at: dict[PlacedEdit, dict[int, float]] = {}
        self._displaced: dict[PlacedEdit, dict[int, PlacedEdit]] = {}  # the writer of each line that an edit removed
        self._displaced_by_prompt: dict[PromptKey, dict[int, PlacedEdit]] = {}
        for placed in edits:
            self._waiting.setdefault(placed.file.endings[-1], []).append(placed)
            self._by_prompt.setdefault(placed.prompt, []).append(placed)

    def gone(self, placed: PlacedEdit, moment: float) -> set[int]:
        """Return the edit's lines that later edits had taken out by then."""
        self._replay(placed)
        return {line for line, at in self._removed_at.get(placed, {}).items() if at <= moment}

    def first_writer(self, placed: PlacedEdit, line: int) -> PlacedEdit | None:
        """If this edit's prompt only took a line out and put it back, return the earlier edit that wrote it."""
        writer = placed
        while (earlier := self._displaced_by(writer.prompt).get(line)) and earlier.rank[1:] < writer.rank[1:]:
            writer = earlier
        return None if writer is placed else writer

    def _displaced_by(self, prompt: PromptKey) -> dict[int, PlacedEdit]:
        if prompt not in self._displaced_by_prompt:
            writers = self._displaced_by_prompt[prompt] = {}
            for placed in self._by_prompt[prompt]:
                self._replay(placed)
                displaced = self._displaced.get(placed, {})
                writers.update((line, writer) for line, writer in displaced.items() if writer.prompt != prompt)
        return self._displaced_by_prompt[prompt]

    def _replay(self, of: PlacedEdit) -> None:
        writers: dict[int, list[PlacedEdit]] = {}
        for placed in sorted(self._waiting.pop(of.file.endings[-1], ()), key=lambda each: (each.time, each.order)):
            displaced = self._displaced[placed] = {}
            if placed.edit.deletes:  # it may only have been renamed, so its lines are not gone
                displaced.update((line, each[-1]) for line, each in writers.items())
            for line in writers.keys() & unpacked(placed.edit.removed):
                displaced[line] = writers[line][-1]
                for writer in writers.pop(line):
                    self._removed_at.setdefault(writer, {})[line] = placed.time
            for line in placed.written:
                writers.setdefault(line, []).append(placed)
