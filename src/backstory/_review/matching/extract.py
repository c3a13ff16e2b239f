"""Extract the fingerprints of a session's edits and commits from its log."""

import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import PureWindowsPath

from backstory._graph.body import Body, text_of
from backstory._graph.model import FileEdit, FileRead, Run, ToolCall
from backstory._index.extractors import Extractor, OpenedSession, digest
from backstory._review.matching.commit_calls import commits_of
from backstory._review.matching.fingerprints import (
    Edit,
    EditFingerprints,
    PromptExcerpt,
    branch_fingerprint,
    file_of,
    packed,
    path_fingerprint,
)
from backstory._review.matching.lines import Side, blocks, fingerprints_of, normalised, side_of, swap
from backstory._review.matching.masked import masked_lines
from backstory._shell.calls import ShellCalls, start_of_output
from backstory._shell.edits import DELETION, is_whole_file
from backstory._story.models import Excerpt
from backstory._transcript.ownership import Work

_CREATED = re.compile(r"(?i).{0,60}\bcreated\b")
_LINE_NUMBER = re.compile(r"(?m)^ *\d+(?:[\t→|]|: )")
_MOST_LINES_SEARCHED = 2000


def _extract(opened: OpenedSession) -> EditFingerprints:
    outline = opened.outline
    collector, shaper = _Collector(outline.run), opened.sealer.shaper(outline)
    prompts = {}
    for work in outline.works:
        before = len(collector.edits)
        collector.enter(work)
        if len(collector.edits) > before:
            text, truncated = shaper.cut(work.prompt.text, shaper.limits.prompt)
            sealed = opened.sealer.seal(Excerpt(text, len(work.prompt.text), truncated))
            prompts[work.ordinal] = PromptExcerpt(_seconds(work.prompt.at), sealed.value)
    fingerprints = collector.close()
    fingerprints.prompts = prompts
    fingerprints.prompt_times = [_seconds(work.prompt.at) or 0 for work in outline.prompts]
    return fingerprints


FINGERPRINTS = Extractor("fingerprints", EditFingerprints, _extract)


class _Collector:
    def __init__(self, run: Run) -> None:
        self.edits: list[Edit] = []
        self._run, self._shell_calls = run, ShellCalls(run.working_dir, run.source)
        self._fingerprints = EditFingerprints()
        self._files: dict[str, int] = {}
        self._written: dict[str, dict[int, str]] = {}  # the lines that the session has put in each file
        self._read: dict[str, Body] = {}  # what it last saw of each
        self._deleted: set[str] = set()

    def enter(self, work: Work) -> None:
        asked, at, of_calls = digest(work.prompt.text), _seconds(work.prompt.at), set[int]()
        for step, (_, event) in enumerate(work.steps):
            at = _seconds(event.at) or at
            if not isinstance(event, ToolCall):
                continue
            of_calls.update(map(id, event.touches))
            identity, edits = asked ^ digest(event.id), list(self._touched(event))
            ran = self._shell_calls.follow(event)
            for edit in edits + ran.edits:
                entry = Edit(identity=identity, ordinal=work.ordinal, step=step, at=at, file=self._file(edit.path))
                self._add(entry, edit, event)
            if ran.commands or event.commits:
                following = work.steps[step + 1][1].at if step + 1 < len(work.steps) else None
                self._fingerprints.commits += commits_of(event, ran, identity, _seconds(event.at), _seconds(following))
        at = _seconds(work.prompt.at)
        for touch in work.touches:
            if isinstance(touch, FileEdit) and id(touch) not in of_calls:
                entry = Edit(identity=asked, ordinal=work.ordinal, step=-1, at=at, file=self._file(touch.path))
                self._add(entry, touch)

    def close(self) -> EditFingerprints:
        fingerprints, folder = self._fingerprints, self._run.working_dir
        fingerprints.folders = (path_fingerprint(folder), *file_of(folder).roots) if folder else ()
        fingerprints.files, fingerprints.edits = list(map(file_of, self._files)), self.edits
        return fingerprints

    def _file(self, path: str) -> int:
        return self._files.setdefault(path, len(self._files))

    def _branch(self, path: str, at: float | None) -> str:
        """Return the branch that the log names at that time, if the file lay in the folder that it speaks of."""
        folder, branch = self._run.working_dir, self._run.branch
        for count, checkout in enumerate(self._run.checkouts):
            if not count or (_seconds(checkout.at) or 0) <= (at or 0):
                folder, branch = checkout.folder, checkout.branch
        return branch if branch and PureWindowsPath(path).is_relative_to(folder) else ""

    def _touched(self, call: ToolCall) -> Iterator[FileEdit]:
        for touch in call.touches:
            if isinstance(touch, FileRead):
                self._file(touch.path)
                self._read[touch.path] = call.output or ""
            else:
                self._shell_calls.shell.remember(touch)
                yield touch

    def _add(self, entry: Edit, edit: FileEdit, call: ToolCall | None = None) -> None:
        diff, written = text_of(edit.diff), self._written.setdefault(edit.path, {})
        if diff.startswith("@@\n"):  # drawn from the call's arguments, which may quote mere parts of lines
            entry.swaps = packed(_swaps(diff))
            diff += "".join(_whole_lines(diff, written))
        new, old = side_of(diff, "+"), side_of(diff, "-")
        removed = {fingerprint for _, fingerprint in old.changed()}
        if is_whole_file(diff):
            removed = written.keys() - set(new.fingerprints)
            if edit.path not in self._deleted and not (call and _CREATED.match(start_of_output(call))):
                entry.overwrites = True
                had = fingerprints_of(_LINE_NUMBER.sub("", text_of(self._read.get(edit.path, ""))))
                removed |= had - set(new.fingerprints)
                _discount_restated(new, written.keys() | had)
        for fingerprint in removed & written.keys():
            del written[fingerprint]
        written.update((fingerprint, new.texts[place]) for place, fingerprint in new.changed())
        entry.lines, entry.weights, entry.removed = packed(new.fingerprints), bytes(new.weights), packed(removed)
        entry.statements = packed(statement.fingerprint for statement in new.statements)
        entry.trivia = packed(map(digest, new.trivia))
        entry.masked, entry.branch = list(masked_lines(new)), branch_fingerprint(self._branch(edit.path, entry.at))
        entry.deletes = diff in ("", DELETION) or " +0,0 @@" in diff[:40]
        if entry.deletes:
            self._deleted.add(edit.path)
        else:
            self._deleted.discard(edit.path)
        entry.identity ^= digest(f"{edit.path}\n{diff}")
        self.edits.append(entry)


def _discount_restated(new: Side, had: set[int]) -> None:
    """Count as unwritten the lines that a file which is written anew is known to have had."""
    new.weights = [
        0 if fingerprint in had else weight for fingerprint, weight in zip(new.fingerprints, new.weights, strict=True)
    ]
    fresh = {new.numbers[place] for place, _ in new.changed()}
    new.statements = [each for each in new.statements if not fresh.isdisjoint(range(each.first, each.last + 1))]


def _swaps(diff: str) -> set[int]:
    """Fingerprint the words exchanged in each block's first and last line, since only those can be parts of lines."""
    ends = (swap(block.removed[end], block.added[end][1]) for block in blocks(diff) for end in (0, -1))
    return {fingerprint for fingerprint in ends if fingerprint is not None}


def _whole_lines(diff: str, written: dict[int, str]) -> Iterator[str]:
    """Yield more hunks, for replaced parts that lie within lines that the session itself wrote."""
    for block in blocks(diff) if len(written) <= _MOST_LINES_SEARCHED else ():
        old, new = block.removed[0].strip(), block.added[0][1].strip()
        if len(block.removed) == len(block.added) == 1 and len(old) > 2 and digest(normalised(old)) not in written:
            holding = (line for line in written.values() if old in line and len(line) * len(new) < 10**6)
            yield from (f"\n@@\n-{line}\n+{line.replace(old, new)}" for line in holding)


def _seconds(at: datetime | None) -> float | None:
    return at.timestamp() if at else None
