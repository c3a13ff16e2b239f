"""How much a session's hits on one commit prove. A wrong link is worse than none."""

from msgspec import Struct

from backstory._review.matching.candidates import Candidate, RepoMatch
from backstory._review.matching.commit_fingerprints import FileFingerprints
from backstory._review.matching.edit_index import DAY, SLACK, EditMatch
from backstory._review.models import SURE

# Weights, in characters that count: about a short line, two or three lines, and a dozen.
SLIGHT, FAIR, AMPLE = 20, 60, 300
RECENT = 3 * DAY

_GUESS = 0.4
_SPREAD = 0.2  # from the weakest guess to the strongest, and likewise among sure links

_Line = tuple[FileFingerprints, bool, int]  # its file, whether it was removed, and its place


class _Case(Struct):
    """One session's hits on one commit, summed up."""

    weight: int
    lines: int
    share: float  # of the commit that its edits explain
    coverage: float  # of its edits that the commit has
    is_at_hand: bool  # an edit was made shortly before, and in the same place
    is_anchored: bool  # an edit was made to this very file, and not just to one of the same name

    def convinces(self, repo_match: RepoMatch) -> bool:
        """The less sure it is that the session worked on this project, the more it takes."""
        if repo_match is RepoMatch.SAME:
            return (
                self.weight >= AMPLE
                or (self.coverage >= 0.5 and (self.is_at_hand or self.weight >= FAIR))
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


def confidence(matches: list[EditMatch], total: int, authored: float) -> float:
    """`total` is the weight of the whole commit."""
    repo_match, weight = max(match.placed.repo_match for match in matches), sum(match.weight for match in matches)
    case = _Case(
        weight=weight,
        lines=len(_lines(matches)),
        share=min(1, weight / max(total, 1)),
        coverage=max([_coverage(matches), *(match.coverage for match in matches if match.weight >= FAIR)]),
        is_at_hand=any(_is_recent(match, authored) and (match.swaps or not match.is_out_of_place) for match in matches),
        is_anchored=any(match.is_anchored for match in matches),
    )
    strength = (max(case.share, min(1, weight / AMPLE)) + case.coverage) / (2 if repo_match is RepoMatch.SAME else 4)
    return round((SURE if case.convinces(repo_match) else _GUESS) + _SPREAD * strength, 2)


def without_rivals(cases: dict[Candidate, list[EditMatch]]) -> list[EditMatch]:
    """Drop a session that only came close to what another wrote in full, like an attempt in another work tree."""
    fits = {candidate: _coverage(matches) for candidate, matches in cases.items()}
    kept: list[EditMatch] = []
    best: dict[_Line, float] = {}
    for candidate in sorted(cases, key=fits.__getitem__, reverse=True):
        lines = _lines(cases[candidate])
        bettered = sum(best.get(line, 0) > fits[candidate] + 0.1 for line in lines)
        if not lines or bettered < 0.9 * len(lines):
            kept += cases[candidate]
            best |= dict.fromkeys(lines - best.keys(), fits[candidate])
    return kept


def _is_recent(match: EditMatch, authored: float) -> bool:
    return -SLACK <= authored - (match.placed.edit.at or authored) < RECENT


def _coverage(matches: list[EditMatch]) -> float:
    """How much of these edits the commit has. One edit may have ended up in several files."""
    due = {match.placed: match.due for match in matches}
    return min(1, sum(match.weight for match in matches) / max(sum(due.values()), 1))


def _lines(matches: list[EditMatch]) -> set[_Line]:
    return {(match.file, match.removes, place) for match in matches for place in match.places}
