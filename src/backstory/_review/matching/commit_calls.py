"""Match the commits that tool calls made to git's."""

from collections.abc import Callable, Iterator

from backstory._index.extractors import digest
from backstory._review.git.commits import Commit
from backstory._review.matching.candidates import Candidate, PlacedEdit, RepoMatch, originals_first
from backstory._review.matching.edit_index import DAY, DRIFT, SLACK, Maker, Window
from backstory._review.matching.fingerprints import CommitCall

_AT_ONCE = 10  # seconds
_USUAL_WAIT = 120  # seconds for which a command may have run, if the log tells of no longer


def subject_fingerprint(subject: str) -> int:
    return digest(" ".join(subject.split()))


class CommitRefs:
    """The session whose command made a commit is known by the hash or, once that changes, by subject and time."""

    def __init__(self, commits: list[Commit], candidates: list[Candidate]) -> None:
        self._commits = [commit for commit in commits if commit.oid]
        self._subjects = {commit: subject_fingerprint(commit.subject) for commit in self._commits}
        self._unmatched: list[tuple[Candidate, CommitCall]] = []
        self.by_hash: dict[str, list[Candidate]] = {}
        self.makers: dict[str, Maker] = {}
        by_abbreviation: dict[int, dict[int, Commit]] = {}
        for candidate, call in _calls(candidates):
            if call.digits not in by_abbreviation:
                by_abbreviation[call.digits] = {digest(commit.oid[: call.digits]): commit for commit in self._commits}
            commit = by_abbreviation[call.digits].get(call.abbreviation)
            if commit is None:
                self._unmatched.append((candidate, call))
            elif self._made(call, commit):
                self.by_hash.setdefault(commit.oid, []).append(candidate)
                self.makers.setdefault(commit.oid, Maker(candidate, max((call.at or 0) - commit.committed, 0)))

    def by_subject(self, wrote: Callable[[Candidate, Commit], bool]) -> dict[str, list[Candidate]]:
        """Match commits to `git commit` calls by subject and nearest time. Each `repo_match` must be set by now."""
        alike: dict[int | None, list[Commit]] = {None: self._commits}
        for commit, subject in self._subjects.items():
            alike.setdefault(subject, []).append(commit)
        offers = [
            (distance, number, commit)
            for number, (candidate, call) in enumerate(self._unmatched)
            if call.subject is not None or _ran_here(candidate, call)
            for commit in alike.get(call.subject, ())
            if (distance := _distance(candidate, call, commit, wrote)) is not None
            if commit.oid not in self.by_hash or commit.authored + SLACK < commit.committed
        ]
        found: dict[str, list[Candidate]] = {}
        dates: dict[int, float] = {}
        for _, number, commit in sorted(offers, key=lambda offer: offer[:2]):
            if commit.oid not in found and dates.setdefault(number, commit.authored) == commit.authored:
                found[commit.oid] = [self._unmatched[number][0]]
        return found

    def _made(self, call: CommitCall, commit: Commit) -> bool:
        if not call.by_git:
            return _during(call, commit.committed)
        # Seven digits do recur among thousands of commits.
        is_near = call.at is not None and abs(call.at - commit.committed) < DAY
        return is_near or call.subject == self._subjects[commit]


def has_committed_since(placed: PlacedEdit, window: Window) -> bool:
    """Tell whether the edit's session made another commit after it, and then left this commit to someone else."""
    calls, subject = placed.candidate.fingerprints.commits, subject_fingerprint(window.commit.subject)
    if not window.commit.oid or any(call.subject == subject for call in calls):
        return False
    ended = ((call.at, call.until or call.at) for call in calls if call.at and call.digits and not call.is_away)
    return any(placed.time <= start and end + _AT_ONCE < window.authored for start, end in ended)


def _calls(candidates: list[Candidate]) -> Iterator[tuple[Candidate, CommitCall]]:
    owners: dict[tuple[int, int, int | None], Candidate] = {}
    for candidate in originals_first(candidates):
        for call in candidate.fingerprints.commits:
            if owners.setdefault((call.identity, call.abbreviation, call.subject), candidate) is candidate:
                yield candidate, call


def _ran_here(candidate: Candidate, call: CommitCall) -> bool:
    return candidate.repo_match is RepoMatch.SAME and not call.is_away


def _during(call: CommitCall, moment: float, early: float = SLACK, wait: float = _USUAL_WAIT) -> bool:
    if call.at is None:
        return False
    return call.at - early <= moment <= min(max(call.until or 0, call.at + wait) + SLACK, call.at + DAY)


def _distance(
    candidate: Candidate, call: CommitCall, commit: Commit, wrote: Callable[[Candidate, Commit], bool]
) -> float | None:
    """Return how far the commit is from the call in time, or None unless the call could have made it."""
    dates = (commit.authored, commit.committed)
    gap = DAY if call.at is None else min(abs(moment - call.at) for moment in dates)
    if call.subject is None:
        is_timely = any(_during(call, moment, _AT_ONCE, _AT_ONCE) for moment in dates)
        return gap if is_timely and (gap <= _AT_ONCE or wrote(candidate, commit)) else None
    # Some logs date a call by its end.
    if any(_during(call, moment, _USUAL_WAIT if call.by_git else SLACK) for moment in dates):
        is_credible = _ran_here(candidate, call) or (call.is_telling and candidate.repo_match > RepoMatch.OTHER)
        return gap if is_credible or wrote(candidate, commit) else None
    # Out of its time, a commit must hold the session's own lines, and git must not have been seen to fail.
    could_be = call.at is None or (call.digits and call.at < commit.committed) or 0 < call.at - commit.committed < DRIFT
    return gap if could_be and call.by_git and wrote(candidate, commit) else None
