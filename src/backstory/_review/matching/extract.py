"""Extract the fingerprints of a session's edits and commits from its log."""

import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import PureWindowsPath

from backstory._graph.body import Body, text_of
from backstory._graph.model import FileEdit, FileRead, Run, ToolCall
from backstory._index.extractors import OpenedSession, digest
from backstory._review.matching.commit_calls import subject_fingerprint
from backstory._review.matching.fingerprints import (
    CommitCall,
    Edit,
    EditFingerprints,
    PromptExcerpt,
    branch_fingerprint,
    file_of,
    packed,
    path_fingerprint,
)
from backstory._review.matching.lines import Side, blocks, fingerprints_of, normalised, side_of, swap
from backstory._review.matching.masked import find_masked_lines
from backstory._shell.calls import Ran, Step, start_of_output, steps_of
from backstory._shell.commits import shell_commits
from backstory._shell.edits import DELETION, is_whole_file
from backstory._story.models import Excerpt

_CREATED = re.compile(r"(?i).{0,60}\bcreated\b")
_LINE_NUMBER = re.compile(r"(?m)^ *\d+(?:[\t→|]|: )")
_MOST_LINES_SEARCHED = 2000
_TELLING_SUBJECT = 20  # characters


def extract_fingerprints(opened: OpenedSession) -> EditFingerprints:
    outline = opened.outline
    collector, shaper = _Collector(outline.run), opened.sealer.shaper(outline)
    prompts = {}
    for step in steps_of(outline):
        collector.enter(step)
        if step.edits and (work := step.work).ordinal not in prompts:
            text, truncated = shaper.cut(work.prompt.text, shaper.limits.prompt)
            sealed = opened.sealer.seal(Excerpt(text, len(work.prompt.text), truncated))
            prompts[work.ordinal] = PromptExcerpt(_seconds(work.prompt.at), sealed.value)
    folder, packing = outline.run.working_dir, outline.run.packing
    return EditFingerprints(
        folders=(path_fingerprint(folder), *file_of(folder).roots) if folder else (),
        files=list(map(file_of, collector.files)),
        edits=collector.edits,
        commits=collector.commits,
        prompts=prompts,
        prompt_times=[_seconds(work.prompt.at) or 0 for work in outline.prompts],
        packed_for=list(map(digest, packing.root_commits)) if packing else [],
    )


class _Collector:
    def __init__(self, run: Run) -> None:
        self.edits: list[Edit] = []
        self.commits: list[CommitCall] = []
        self.files: dict[str, int] = {}  # each path, with its position
        self._run = run
        self._written: dict[str, dict[int, str]] = {}  # the lines that the session has put in each file
        self._read: dict[str, Body] = {}  # what it last saw of each
        self._deleted: set[str] = set()

    def enter(self, step: Step) -> None:
        work, call = step.work, step.call
        if call:
            for path in (touch.path for touch in call.touches if isinstance(touch, FileRead)):
                self._file(path)
                self._read[path] = call.output or ""
        may_commit = call and (step.ran.commands or call.commits or call.shell_commits)
        if not (step.edits or may_commit):
            return
        identity, at = digest(work.prompt.text) ^ (digest(call.id) if call else 0), _time_of(step)
        for edit in step.edits:
            entry = Edit(identity=identity, ordinal=work.ordinal, step=step.position, at=at, file=self._file(edit.path))
            self._add(entry, edit, call)
        if call and may_commit:
            following = work.steps[step.position + 1][1].at if step.position + 1 < len(work.steps) else None
            self.commits += _commits_of(call, step.ran, identity, _seconds(call.at), _seconds(following))

    def _file(self, path: str) -> int:
        return self.files.setdefault(path, len(self.files))

    def _branch(self, path: str, at: float | None) -> str:
        """Return the branch that the log names at that time, if the file lay in the folder that was on it."""
        folder, branch = self._run.working_dir, self._run.branch
        for count, checkout in enumerate(self._run.checkouts):
            if not count or (_seconds(checkout.at) or 0) <= (at or 0):
                folder, branch = checkout.folder, checkout.branch
        return branch if branch and PureWindowsPath(path).is_relative_to(folder) else ""

    def _add(self, entry: Edit, edit: FileEdit, call: ToolCall | None) -> None:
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
        written.update((fingerprint, new.texts[position]) for position, fingerprint in new.changed())
        entry.lines, entry.weights, entry.removed = packed(new.fingerprints), bytes(new.weights), packed(removed)
        entry.statements = packed(statement.fingerprint for statement in new.statements)
        entry.trivia = packed(map(digest, new.trivia))
        entry.masked, entry.branch = list(find_masked_lines(new)), branch_fingerprint(self._branch(edit.path, entry.at))
        entry.deletes = diff in ("", DELETION) or " +0,0 @@" in diff[:40]
        if entry.deletes:
            self._deleted.add(edit.path)
        else:
            self._deleted.discard(edit.path)
        entry.identity ^= digest(f"{edit.path}\n{diff}")
        self.edits.append(entry)


def _commits_of(call: ToolCall, ran: Ran, identity: int, at: float | None, until: float | None) -> Iterator[CommitCall]:
    for made in shell_commits(call, ran):
        yield CommitCall(
            identity=identity,
            at=at,
            until=until,
            subject=subject_fingerprint(made.subject) if made.subject or made.hash else None,
            is_telling=len(made.subject) >= _TELLING_SUBJECT,
            abbreviation=digest(made.hash) if made.hash else 0,
            digits=len(made.hash),
            by_git=made.by_git,
            is_away=made.is_away,
        )


def _discount_restated(new: Side, had: set[int]) -> None:
    """When a file is written anew, count the lines that it is known to have had as unwritten."""
    new.weights = [
        0 if fingerprint in had else weight for fingerprint, weight in zip(new.fingerprints, new.weights, strict=True)
    ]
    fresh = {new.numbers[position] for position, _ in new.changed()}
    new.statements = [each for each in new.statements if not fresh.isdisjoint(range(each.first, each.last + 1))]


def _swaps(diff: str) -> set[int]:
    """Fingerprint the words exchanged in each block's first and last line, since only those can be parts of lines."""
    ends = (swap(block.removed[end], block.added[end][1]) for block in blocks(diff) for end in (0, -1))
    return {fingerprint for fingerprint in ends if fingerprint is not None}


def _whole_lines(diff: str, written: dict[int, str]) -> Iterator[str]:
    """Yield more hunks, for replaced parts that lie within lines that the session itself wrote."""
    if len(written) > _MOST_LINES_SEARCHED:
        return
    for block in blocks(diff):
        old, new = block.removed[0].strip(), block.added[0][1].strip()
        if len(block.removed) == len(block.added) == 1 and len(old) > 2 and digest(normalised(old)) not in written:
            holding = (line for line in written.values() if old in line and len(line) * len(new) < 10**6)
            yield from (f"\n@@\n-{line}\n+{line.replace(old, new)}" for line in holding)


def _time_of(step: Step) -> float | None:
    """Return the time of a step or, if the log gives none, that of the nearest one before it or of its prompt."""
    earlier = (step.work.steps[position][1].at for position in range(step.position, -1, -1))
    return _seconds(next(filter(None, earlier), step.work.prompt.at))


def _seconds(at: datetime | None) -> float | None:
    return at.timestamp() if at else None
