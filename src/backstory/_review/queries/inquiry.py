"""Find the sessions that may explain some lines: all of this machine's, and those of a team that edited their files."""

from collections.abc import Iterable

from backstory._index.index import Index, WithTeam
from backstory._review.git.repository import Repository, ScratchRepo
from backstory._review.matching.commit_fingerprints import CommitFingerprints
from backstory._review.matching.evidence import Evidence, candidates_in
from backstory._review.queries.history import History, reach_of
from backstory._review.queries.line_history import LineHistories


class Inquiry:
    """An inquiry follows lines through its `history`, and then weighs the evidence on the commits that it met."""

    def __init__(self, index: Index, repository: Repository, scratch: ScratchRepo, *, has_lines: bool = True) -> None:
        self._index, self._repository, self._scratch = index, repository, scratch
        self._local = candidates_in(index) if has_lines else []
        # Which of a team's sessions matter is known only once the lines have been followed, however far back.
        self.history = History(scratch, float("-inf") if isinstance(index, WithTeam) else reach_of(self._local))

    def evidence(
        self, commits: list[CommitFingerprints], paths: Iterable[str], histories: Iterable[LineHistories]
    ) -> Evidence:
        """Weigh the evidence. A team is asked about `paths`, and about every file that the lines have been in."""
        index, candidates = self._index, self._local
        if isinstance(index, WithTeam) and commits:
            origins = (origin for each in histories for line in each.values() for origin in line)
            named, times = {*paths, *(origin.path for origin in origins)}, [each.commit.authored for each in commits]
            index = index.with_editors(self._repository.name, named, times)
            candidates = candidates_in(index)
        return Evidence(self._repository, self._scratch, index, candidates, commits)
