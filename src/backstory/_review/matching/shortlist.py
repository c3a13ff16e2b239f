"""Ask the index for the sessions that can bear on some commits, so that the others are never loaded.

`_keys_of` says what a session is found by. Whatever the matcher compares between a session and a commit needs a key
here, or that session is missed.
"""

from collections.abc import Collection, Iterable, Iterator
from datetime import datetime
from functools import cached_property
from itertools import compress

from backstory._index.extractors import OpenedSession, digest
from backstory._index.holders import keyed_extractor
from backstory._index.index import Index
from backstory._review.git.commits import Commit
from backstory._review.matching.candidates import Candidate
from backstory._review.matching.commit_calls import subject_fingerprint
from backstory._review.matching.commit_fingerprints import CommitFingerprints
from backstory._review.matching.edit_index import DAY, paths_changed
from backstory._review.matching.fingerprints import EditFingerprints, unpacked

_BOILERPLATE = 250  # sessions; a line that more of them wrote is no reason to load one
_UNDATED = digest("\0undated")
_HASH_LENGTHS = range(1, 65)


def _extract(opened: OpenedSession) -> EditFingerprints:
    from backstory._review.matching.extract import extract_fingerprints  # an answer from the cache never needs it

    return extract_fingerprints(opened)


def _keys_of(fingerprints: EditFingerprints) -> set[int]:
    """Return the keys of a session's folder, of the paths and lines that it edited, and of the commits that it made."""
    keys = set(fingerprints.folders[:1])
    for edit in fingerprints.edits:
        written = compress(unpacked(edit.lines), edit.weights)
        keys.update(fingerprints.files[edit.file].endings, written, unpacked(edit.statements))
    if fingerprints.edits and fingerprints.edits[0].at is None:
        keys.add(_UNDATED)
    for call in fingerprints.commits:
        keys.add(_day_key(call.at or 0) if call.subject is None else call.subject)
        if call.digits:
            keys.update((call.abbreviation, _length_key(call.digits)))
    return keys


FINGERPRINTS = keyed_extractor("fingerprints", EditFingerprints, _extract, _keys_of)


class Shortlist:
    """A shortlist draws candidates from the sessions that an index holds now. Each session is drawn at most once."""

    def __init__(self, index: Index) -> None:
        self._lookup = index.lookup(FINGERPRINTS)
        self.index = self._lookup.index  # which does not ask the sources again
        self.boilerplate: set[int] = set()  # the commits' lines of which not every writer was drawn

    @cached_property
    def oldest_log(self) -> datetime | None:
        return self._lookup.earliest()

    def reach(self) -> float:
        """Return the time of the earliest commit that a log could explain. A log without times is dated by its end."""
        if self.oldest_log is None:
            return float("inf")
        return self.oldest_log.timestamp() - (30 * DAY if self._lookup.held([_UNDATED]) else DAY)

    def for_commits(self, commits: list[CommitFingerprints], run_ids: Collection[str]) -> list[Candidate]:
        """Draw the sessions that share a path or a line with the commits, may have made one, or have these ids."""
        files = [file for hashed in commits for file in hashed.files]
        paths, lines = paths_changed(files), {line for file in files for line in file.added}
        self.boilerplate = self._lookup.held(lines, by_more_than=_BOILERPLATE)
        lines -= self.boilerplate
        made = (key for hashed in commits if hashed.commit.oid for key in self._commit_keys(hashed.commit))
        candidates = self._take([*paths, *lines, *made], run_ids)
        # Lines that were written to another file count only until a later edit to that file takes them out.
        candidates += self._take(_other_files(candidates, paths, lines))
        return sorted(candidates, key=lambda each: (each.row.active_at, each.row.session.run_id), reverse=True)

    def in_folders(self, folders: Iterable[int]) -> list[Candidate]:
        """Draw the sessions that ran in these folders."""
        return self._take(folders)

    def _take(self, keys: Iterable[int], run_ids: Collection[str] = ()) -> list[Candidate]:
        return [Candidate(entry.row, each, entry.copy) for entry, each in self._lookup.take(keys, run_ids)]

    def _commit_keys(self, commit: Commit) -> Iterator[int]:
        yield subject_fingerprint(commit.subject)
        yield from (digest(commit.oid[:digits]) for digits in self._hash_lengths)
        for moment in {commit.authored, commit.committed}:  # a call without a subject is known by its time alone
            yield from (_day_key(moment + shift) for shift in (-DAY, 0, DAY))

    @cached_property
    def _hash_lengths(self) -> list[int]:
        """The logs have cut commits' hashes to these numbers of digits."""
        lengths = {_length_key(digits): digits for digits in _HASH_LENGTHS}
        return [lengths[key] for key in self._lookup.held(lengths)]


def _other_files(candidates: list[Candidate], paths: set[int], lines: set[int]) -> set[int]:
    """Return the full paths, other than `paths`, of the candidates' edits that hold any of the lines."""
    found: set[int] = set()
    for fingerprints in (candidate.fingerprints for candidate in candidates):
        is_other = [paths.isdisjoint(file.endings) for file in fingerprints.files]
        for edit in fingerprints.edits:
            if is_other[edit.file] and not lines.isdisjoint(unpacked(edit.lines + edit.statements)):
                found.add(fingerprints.files[edit.file].endings[-1])
    return found


def _length_key(digits: int) -> int:
    return digest(f"\0{digits} digits")


def _day_key(moment: float) -> int:
    return digest(f"\0day {int(moment // DAY)}")
