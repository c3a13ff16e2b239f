"""Name the commit that last changed each line of a file, and the prompt that wrote it."""

import codecs
import os
import re
from contextlib import closing
from pathlib import Path

from backstory._errors import NotFound
from backstory._index.index import Index
from backstory._review.git.checkpoints import named_by
from backstory._review.git.commits import Commit, add_changes, commits_named
from backstory._review.git.files import read_version, repository_of
from backstory._review.git.ranges import MOST_COMMITS
from backstory._review.git.repository import ScratchRepo, text_of_blob
from backstory._review.matching.candidates import Candidate
from backstory._review.matching.commit_fingerprints import CommitFingerprints
from backstory._review.matching.edit_index import DAY
from backstory._review.matching.evidence import Evidence, candidates_in, oldest_log
from backstory._review.models import Blame, BlamedLine
from backstory._review.queries.authorship import (
    Credits,
    Line,
    attributed,
    fill_trivial,
    linked_sessions,
    reviewed,
    shown_lines,
)
from backstory._review.queries.line_history import Followed, LineHistories, LineRange, follow, overlaps, record_origin
from backstory._sealed import Sealed
from backstory._text import plural

_ENTRY = re.compile(rb"^([0-9a-f]{40,64}) (\d+) (\d+) \d+\n(?:(?!filename ).*\n)*+filename (.*)", re.MULTILINE)
_MOST_BLAMES = 100  # each commit that moved or reformatted lines costs another


def blame(
    index: Index,
    file: Path,
    first: int = 1,
    last: int | None = None,
    *,
    rev: str | None = None,
    contents: bytes | None = None,
) -> Sealed[Blame]:
    """Trace the file as it is on the disk, or as it was at `rev`. `contents` takes the place of either."""
    repository = repository_of(file)
    with closing(ScratchRepo(repository)) as scratch:
        path = repository.path_of(file)
        work, blob = read_version(repository, scratch, file, rev, contents)
        texts = text_of_blob(blob).removesuffix("\n").split("\n") if blob else []
        if first > max(len(texts), 1):
            raise NotFound(f"{file} has only {plural(len(texts), 'line')}{f' in {rev}' if rev else ''}")
        local = candidates_in(index)
        history = _History(scratch, _reach(local))
        histories = history.of_lines(work, path, len(texts))
        evidence = Evidence(repository, scratch, index, local, history.examined())
    lines = [attributed(n, text, histories[n][0].commit, histories[n], evidence) for n, text in enumerate(texts, 1)]
    fill_trivial(lines)
    sealer = index.sealer.for_sessions()
    return sealer.seal(_answer(path, lines[first - 1 : last], shown_lines(path, blob, sealer), history, evidence))


def _reach(candidates: list[Candidate]) -> float:
    """Return the time of the earliest commit that a log could explain. A log without times is dated by its end."""
    oldest = oldest_log(candidates)
    is_undated = any(edit.at is None for candidate in candidates for edit in candidate.fingerprints.edits[:1])
    return oldest.timestamp() - (30 * DAY if is_undated else DAY) if oldest else float("inf")


def _answer(
    path: str, lines: list[Line], shown: list[tuple[str, bool]], history: "_History", evidence: Evidence
) -> Blame:
    latest = {line.commit for line in lines if line.commit and line.commit.oid}
    commits = sorted(latest, key=lambda commit: (commit.committed, commit.oid))
    places: dict[Commit | None, int] = {commit: place for place, commit in enumerate(commits)}
    credits, authors = (
        Credits(line.author for line in lines if line.author),
        {line.author.candidate for line in lines if line.author},
    )
    examined = {hashed.commit: evidence.links(hashed) for hashed in history.examined()}
    links = {commit: each for commit, each in examined.items() if commit in latest or not authors.isdisjoint(each)}
    return Blame(
        path=path,
        commits=[reviewed(commit, links.get(commit, {})) for commit in commits],
        sessions=list(linked_sessions(links).values()),
        prompts=credits.causes(),
        lines=[
            BlamedLine(
                line.number, *shown[line.number - 1], places.get(line.commit), credits.place(line.author), line.reason
            )
            for line in lines
        ],
        notes=[*history.notes, *_shallow_notes(lines), *evidence.notes(commits)],
    )


def _shallow_notes(lines: list[Line]) -> list[str]:
    count = sum(line.reason == "shallow" for line in lines)
    note = f"this shallow clone lacks the history of {plural(count, 'line')}; run `git fetch --unshallow`"
    return [note] if count else []


class _History:
    """Finds the commits behind a file's lines, and examines those that a log could explain."""

    def __init__(self, scratch: ScratchRepo, since: float) -> None:
        self._scratch, self._since = scratch, since
        self._hashed: dict[str, CommitFingerprints] = {}
        self.notes: list[str] = []

    def examined(self) -> list[CommitFingerprints]:
        found = (hashed for hashed in self._hashed.values() if hashed.commit.against)
        return sorted(
            found, key=lambda hashed: (not hashed.commit.oid, hashed.commit.committed, hashed.commit.authored)
        )

    def of_lines(self, work: Commit, path: str, length: int) -> LineHistories:
        add_changes(self._scratch, [work])
        self._hashed[work.oid] = CommitFingerprints(work)
        histories: LineHistories = {}
        older = follow([self._hashed[work.oid]], {path: [LineRange(1, length + 1, histories, 1)]})
        waiting = [(oid, *item) for oid, lines in older.items() for item in lines.items()]
        waiting.sort(key=lambda item: -sum(line_range.end - line_range.start for line_range in item[2]))
        for count, (oid, old_path, lines) in enumerate(waiting):  # it grows meanwhile
            for hashed, added in self._blame(oid, old_path, lines) if count < _MOST_BLAMES else ():
                waiting += [(hashed.commit.parents[0], *item) for item in record_origin(hashed, added).items()]
        return histories

    def _blame(self, oid: str, path: str, lines: list[LineRange]) -> list[tuple[CommitFingerprints, Followed]]:
        entries = _ENTRY.findall(self._scratch.read("blame", "--incremental", oid, "--", path))
        runs = sorted((int(start), int(source), commit.decode(), name) for commit, source, start, name in entries)
        starts, found = [run[0] for run in runs], dict[str, Followed]()
        for line_range in lines if runs else ():
            for place, start, end in overlaps(line_range, starts):
                run_start, source, commit, name = runs[place]
                part = line_range.part(start, end, source - run_start)
                found.setdefault(commit, {}).setdefault(_unquoted(name), []).append(part)
        self._examine(list(commits_named(self._scratch, found.keys() - self._hashed.keys()).values()))
        return [(self._hashed[commit], added) for commit, added in found.items()]

    def _examine(self, commits: list[Commit]) -> None:
        in_reach = [
            c for c in commits if (c.committed >= self._since or named_by(c)) and c.oid not in self._scratch.shallow
        ]
        in_reach.sort(key=lambda commit: -commit.committed)
        if len(in_reach) > MOST_COMMITS:
            self.notes = [f"only the latest {MOST_COMMITS:,} commits of this file were looked into"]
        add_changes(self._scratch, in_reach[:MOST_COMMITS])
        self._hashed |= {commit.oid: CommitFingerprints(commit) for commit in commits}


def _unquoted(name: bytes) -> str:
    """Decode a file's name, which git quotes as C would if it is unusual."""
    return os.fsdecode(codecs.escape_decode(name[1:-1])[0] if name.startswith(b'"') else name)
