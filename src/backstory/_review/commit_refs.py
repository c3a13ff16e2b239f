"""Which session's own command made a commit: by its hash or, once that is rewritten, by its subject and time."""

from collections.abc import Callable, Iterator

from backstory._index.extractors import digest
from backstory._review.commit_calls import subject_mark
from backstory._review.commits import Commit
from backstory._review.hits import DAY, SLACK
from backstory._review.ledger import Committing
from backstory._review.witnesses import Standing, Witness, originals_first

_AT_ONCE = 10  # seconds
_USUAL_WAIT = 120  # seconds for which a command may have run, if the log tells of no longer


class CommitRefs:
    def __init__(self, commits: list[Commit], witnesses: list[Witness]) -> None:
        self._commits = [commit for commit in commits if commit.oid]
        self._subjects = {commit: subject_mark(commit.subject) for commit in self._commits}
        self._unmatched: list[tuple[Witness, Committing]] = []
        self.by_hash: dict[str, list[Witness]] = {}
        by_abbreviation: dict[int, dict[int, Commit]] = {}
        for witness, call in _calls(witnesses):
            if call.digits not in by_abbreviation:
                by_abbreviation[call.digits] = {digest(commit.oid[: call.digits]): commit for commit in self._commits}
            commit = by_abbreviation[call.digits].get(call.abbreviation)
            if commit is None:
                self._unmatched.append((witness, call))
            elif self._made(call, commit):
                self.by_hash.setdefault(commit.oid, []).append(witness)

    def by_subject(self, wrote: Callable[[Witness, Commit], bool]) -> dict[str, list[Witness]]:
        """Ask once the witnesses have their standing. A commit goes to the nearest call, and a call to one date."""
        alike: dict[int | None, list[Commit]] = {None: self._commits}
        for commit, subject in self._subjects.items():
            alike.setdefault(subject, []).append(commit)
        offers = [
            (distance, number, commit)
            for number, (witness, call) in enumerate(self._unmatched)
            if call.subject is not None or _ran_here(witness, call)
            for commit in alike.get(call.subject, ())
            if (distance := _distance(witness, call, commit, wrote)) is not None
            if commit.oid not in self.by_hash or commit.authored + SLACK < commit.committed
        ]
        found: dict[str, list[Witness]] = {}
        dates: dict[int, float] = {}
        for _, number, commit in sorted(offers, key=lambda offer: offer[:2]):
            if commit.oid not in found and dates.setdefault(number, commit.authored) == commit.authored:
                found[commit.oid] = [self._unmatched[number][0]]
        return found

    def _made(self, call: Committing, commit: Commit) -> bool:
        if not call.by_git:
            return _during(call, commit.committed)
        # Seven digits do recur among thousands of commits.
        is_near = call.at is not None and abs(call.at - commit.committed) < DAY
        return is_near or call.subject == self._subjects[commit]


def _calls(witnesses: list[Witness]) -> Iterator[tuple[Witness, Committing]]:
    owners: dict[tuple[int, int, int | None], Witness] = {}
    for witness in originals_first(witnesses):
        for call in witness.ledger.commits:
            if owners.setdefault((call.identity, call.abbreviation, call.subject), witness) is witness:
                yield witness, call


def _ran_here(witness: Witness, call: Committing) -> bool:
    return witness.standing is Standing.OURS and not call.is_away


def _during(call: Committing, moment: float, early: float = SLACK, wait: float = _USUAL_WAIT) -> bool:
    if call.at is None:
        return False
    return call.at - early <= moment <= min(max(call.until or 0, call.at + wait) + SLACK, call.at + DAY)


def _distance(
    witness: Witness, call: Committing, commit: Commit, wrote: Callable[[Witness, Commit], bool]
) -> float | None:
    """How far the commit is from the call in time; None unless the call could have made it."""
    gap = DAY if call.at is None else min(abs(moment - call.at) for moment in (commit.authored, commit.committed))
    dates = (commit.authored, commit.committed)
    if call.subject is None:
        is_timely = any(_during(call, moment, _AT_ONCE, _AT_ONCE) for moment in dates)
        return gap if is_timely and (gap <= _AT_ONCE or wrote(witness, commit)) else None
    # Some logs date a call by its end.
    if any(_during(call, moment, _USUAL_WAIT if call.by_git else SLACK) for moment in dates):
        is_credible = _ran_here(witness, call) or (call.is_telling and witness.standing > Standing.ALIEN)
        return gap if is_credible or wrote(witness, commit) else None
    # Out of its time, a commit must hold the session's own lines, and git must not have been seen to fail.
    could_be = call.at is None or (call.digits and call.at < commit.committed)
    return gap if could_be and call.by_git and wrote(witness, commit) else None
