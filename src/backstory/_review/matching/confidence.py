"""Judge how much a session's matches with one commit prove. A wrong link is worse than none."""

from collections.abc import Callable

from msgspec import Struct

from backstory._review.matching.candidates import ANYWHERE, Candidate, RepoMatch
from backstory._review.matching.commit_fingerprints import FileFingerprints
from backstory._review.matching.edit_index import Doubt, EditMatch
from backstory._review.matching.lines import AMPLE, FAIR, SLIGHT
from backstory._review.models import SURE

_GUESS = 0.4
_SPREAD = 0.2  # from the weakest guess to the strongest, and likewise among sure links

_Line = tuple[FileFingerprints, bool, int]  # its file, whether it was removed, and its position


class Case(Struct):
    """A case is those of a session's matches that stand or fall together."""

    candidate: Candidate
    matches: list[EditMatch]
    work: list[EditMatch]  # all that the same batches did to the commit's files, whether the commit has it or not
    is_doubted: bool

    @property
    def fit(self) -> float:
        return _fit(self.work)


class _Summary(Struct):
    """A summary holds the figures that decide a case."""

    weight: int
    lines: int
    share: float  # of the commit that the case explains
    coverage: float  # the case's fit, or that of its best edit of some length
    is_in_place: bool  # an edit was made among the same lines as the change
    is_anchored: bool  # an edit was made to this very file, and not just to one of the same name

    def convinces(self, repo_match: RepoMatch) -> bool:
        """Tell whether this is enough. The less sure it is that the session worked here, the more it takes."""
        if repo_match is RepoMatch.SAME:
            return (
                self.weight >= AMPLE
                or (self.coverage >= 0.5 and (self.is_in_place or self.weight >= FAIR))
                or (self.coverage >= 0.2 and self.weight >= FAIR and self.lines >= 3)
                or (self.share >= 0.5 and (self.coverage >= 0.2 or self.weight >= FAIR or self.is_anchored))
            )
        if self.coverage < 0.5:
            return False
        if repo_match is RepoMatch.OTHER:
            return self.is_anchored and self.weight >= FAIR
        if self.is_anchored:
            return self.share >= 0.5 or self.weight >= SLIGHT
        return self.weight >= (SLIGHT if self.share >= 0.9 else FAIR)  # any project may have created such a file


def cases_of(matches: list[EditMatch], work: list[EditMatch]) -> list[Case]:
    """Make one case of each session's matches that are in strong doubt, and another of the rest."""
    batches: dict[object, list[EditMatch]] = {}
    for match in work:
        batches.setdefault(match.placed.batch, []).append(match)
    groups: dict[tuple[Candidate, bool], list[EditMatch]] = {}
    for match in matches:
        if not match.doubt or _came_with(match, batches[match.placed.batch]):
            groups.setdefault((match.placed.candidate, match.doubt is Doubt.STRONG), []).append(match)
    cases = []
    for (candidate, is_doubted), group in groups.items():
        its_work = (each for batch in dict.fromkeys(match.placed.batch for match in group) for each in batches[batch])
        # Work in doubt is expected whole. Of other work, only the edits that were still uncommitted are.
        expected = [each for each in its_work if is_doubted or each.positions or not each.doubt]
        cases.append(Case(candidate, group, expected, is_doubted))
    return cases


def _came_with(match: EditMatch, batch: list[EditMatch]) -> bool:
    """Tell whether a doubted match has support in its own batch, so that old boilerplate does not ride on new work."""
    weight = sum(each.weight for each in batch)
    is_supported = match.doubt is Doubt.SOME or weight >= AMPLE or _fit(batch) >= 0.5
    return is_supported and (match.weight > 0 or weight >= FAIR)


def _fit(work: list[EditMatch]) -> float:
    """Return how much of some edits a commit has. One edit may have ended up in several files."""
    due = {match.placed: match.due for match in work}
    return min(1, sum(match.weight for match in work) / max(sum(due.values()), 1))


def confidence(case: Case, files: list[FileFingerprints], logged: Callable[[FileFingerprints], int]) -> float:
    """Score a case against a commit's `files`. `logged` gives the weight in a file that any session's edits match."""
    found = [match for match in case.work if match.weight]
    repo_match, weight = max(match.placed.repo_match for match in found), sum(match.weight for match in found)
    summary = _Summary(
        weight=weight,
        lines=len(_lines(found)),
        share=min(1, weight / max(sum(file.weight for file in files), 1)),
        coverage=max([case.fit, *(match.coverage for match in found if match.weight >= FAIR)]),
        is_in_place=any(match.swaps or not match.is_out_of_place for match in found),
        is_anchored=any(match.is_anchored for match in found),
    )
    is_sure = summary.convinces(repo_match) and (not case.is_doubted or _outweighs_doubt(case, summary, files, logged))
    strength = (max(summary.share, min(1, weight / AMPLE)) + summary.coverage) / 2
    is_plain = repo_match is RepoMatch.SAME and not case.is_doubted
    return round((SURE if is_sure else _GUESS) + _SPREAD * strength * (1 if is_plain else 0.5), 2)


def _outweighs_doubt(
    case: Case, summary: _Summary, files: list[FileFingerprints], logged: Callable[[FileFingerprints], int]
) -> bool:
    """Tell whether work from another time or place was brought here, as by a squash, a pick or a stash.

    Such work comes whole. A few lines among others that no log explains were typed again by whoever wrote those.
    """
    if summary.weight >= AMPLE and case.fit >= 0.5:
        return True
    if all(match.placed.path == ANYWHERE for match in case.matches):  # it is unknown what the whole of it was
        return False
    is_short = summary.weight < FAIR or summary.lines < 3
    if case.fit < 0.8 or not summary.is_in_place or (is_short and all(match.removes for match in case.matches)):
        return False
    around = files if is_short else {match.file for match in case.matches}
    return sum(map(logged, around)) >= 0.8 * sum(file.weight for file in around)


def doubt_other_checkouts(matches: list[EditMatch], maker: Candidate | None) -> None:
    """Doubt the edits from another folder or branch than the session that made the commit, or wrote most of it."""
    trusted = [match for match in matches if match.doubt < Doubt.STRONG]
    weights: dict[Candidate, int] = {}
    for match in sorted(trusted, key=lambda match: match.rank, reverse=True):
        weights[match.placed.candidate] = weights.get(match.placed.candidate, 0) + match.weight
    leader = max(weights, key=lambda each: (each is maker, each.repo_match, weights[each]), default=None)
    homes = {(m.placed.root, m.placed.edit.branch): m.placed for m in trusted if m.placed.candidate is leader}
    for match in trusted:
        if not any(match.placed.may_share_a_checkout(home) for home in homes.values()):
            match.doubt = Doubt.STRONG


def without_rivals(cases: list[Case]) -> list[Case]:
    """Drop a session that only came close to what another wrote in full, like an attempt in another work tree."""
    kept: list[Case] = []
    best: dict[_Line, float] = {}
    for case in sorted(cases, key=lambda case: case.fit, reverse=True):
        lines, fit = _lines(case.matches), case.fit
        bettered = sum(best.get(line, 0) > fit + 0.1 for line in lines)
        if not lines or bettered < 0.9 * len(lines):
            kept.append(case)
            best |= dict.fromkeys(lines - best.keys(), fit)
    return kept


def _lines(matches: list[EditMatch]) -> set[_Line]:
    return {(match.file, match.removes, position) for match in matches for position in match.positions}
