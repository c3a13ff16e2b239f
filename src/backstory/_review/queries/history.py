"""Follow lines into a repository's whole history with `git blame`, and read the commits that added them."""

import codecs
import os
import re
from itertools import islice

from backstory._review.git.checkpoints import named_by
from backstory._review.git.commits import MOST_COMMITS, Commit, add_changes, commits_named
from backstory._review.git.repository import ScratchRepo
from backstory._review.matching.commit_fingerprints import CommitFingerprints
from backstory._review.queries.line_history import (
    Followed,
    LineHistories,
    LineRange,
    follow,
    line_ranges,
    overlaps,
    record_origin,
)

_ENTRY = re.compile(rb"^([0-9a-f]{40,64}) (\d+) (\d+) \d+\n(?>(?!filename ).*\n)*+filename (.*)", re.MULTILINE)
_MOST_BLAMES = 100  # each commit that moved or reformatted lines costs another


class History:
    """A history finds the commits behind some lines, and examines those that a log could explain."""

    def __init__(self, scratch: ScratchRepo, since: float) -> None:
        self._scratch, self._since = scratch, since
        self._hashed: dict[str, CommitFingerprints] = {}
        self.notes: list[str] = []

    def examined(self) -> list[CommitFingerprints]:
        found = (hashed for hashed in self._hashed.values() if hashed.commit.against)
        return sorted(
            found, key=lambda hashed: (not hashed.commit.oid, hashed.commit.committed, hashed.commit.authored)
        )

    def of_lines(self, work: Commit, path: str, asked: range, around: range) -> LineHistories:
        """Return the histories of the lines `asked`, and of those `around` them that came with the same commits."""
        if not work.against:
            add_changes(self._scratch, [work])
        self._hashed[work.oid] = CommitFingerprints(work)
        histories: LineHistories = {}
        self.follow(follow([self._hashed[work.oid]], {path: line_ranges(around, histories)}), asked)
        return histories

    def follow(self, older: dict[str, Followed], asked: range | None = None) -> None:
        """Extend the histories of lines, which are given by the commit that they have been followed to.

        With `asked`, a line is dropped unless it came with the same commit as one of those.
        """
        waiting = [(oid, *item) for oid, lines in older.items() for item in lines.items()]
        waiting.sort(key=lambda item: -sum(line_range.end - line_range.start for line_range in item[2]))
        given = len(waiting)
        for count, (oid, old_path, lines) in enumerate(islice(waiting, _MOST_BLAMES)):  # it grows meanwhile
            for hashed, added in self._blame(oid, old_path, lines, asked if count < given else None):
                waiting += [(hashed.commit.parents[0], *item) for item in record_origin(hashed, added).items()]

    def _blame(
        self, oid: str, path: str, lines: list[LineRange], asked: range | None
    ) -> list[tuple[CommitFingerprints, Followed]]:
        span = f"-L{min(each.start for each in lines)},{max(each.end for each in lines) - 1}"
        entries = _ENTRY.findall(self._scratch.read("blame", "--incremental", span, oid, "--", path))
        runs = sorted((int(start), int(source), commit.decode(), name) for commit, source, start, name in entries)
        if not runs:
            return []
        starts, found = [run[0] for run in runs], dict[str, Followed]()
        for line_range in lines:
            for position, start, end in overlaps(line_range, starts):
                run_start, source, commit, name = runs[position]
                part = line_range.part(start, end, source - run_start)
                found.setdefault(commit, {}).setdefault(_unquoted(name), []).append(part)
        found = {commit: added for commit, added in found.items() if asked is None or _has_any(added, asked)}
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


def _has_any(lines: Followed, numbers: range) -> bool:
    parts = (part for each in lines.values() for part in each)
    return any(part.first < numbers.stop and numbers.start < part.first + part.end - part.start for part in parts)


def _unquoted(name: bytes) -> str:
    """Decode a file's name, which git quotes as C would if it is unusual."""
    return os.fsdecode(codecs.escape_decode(name[1:-1])[0] if name.startswith(b'"') else name)
