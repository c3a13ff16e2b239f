"""Find the sessions that may explain some lines: those of this machine, and those of a team that edited their files."""

from collections.abc import Iterable

from backstory._index.index import Index, WithTeam
from backstory._review.git.repository import Repository, ScratchRepo
from backstory._review.matching.commit_fingerprints import CommitFingerprints
from backstory._review.matching.evidence import Evidence
from backstory._review.matching.shortlist import Shortlist
from backstory._review.queries.history import History
from backstory._review.queries.line_history import LineHistories


class Inquiry:
    """An inquiry follows lines through its `history`, and then weighs the evidence on the commits that it met."""

    def __init__(self, index: Index, repository: Repository, scratch: ScratchRepo, *, has_lines: bool = True) -> None:
        self._repository, self._scratch = repository, scratch
        self._shortlist = Shortlist(index if has_lines else index.pinned([]))
        self.index = self._shortlist.index  # which does not ask the sources again
        # Which of a team's sessions matter is known only once the lines have been followed, however far back.
        self.history = History(scratch, float("-inf") if isinstance(index, WithTeam) else self._shortlist.reach())

    def evidence(
        self, commits: list[CommitFingerprints], paths: Iterable[str], histories: Iterable[LineHistories]
    ) -> Evidence:
        """Weigh the evidence. A team is asked about `paths`, and about every file that the lines have been in."""
        index, shortlist = self.index, self._shortlist
        if isinstance(index, WithTeam) and commits:
            origins = (origin for each in histories for line in each.values() for origin in line)
            named, times = {*paths, *(origin.path for origin in origins)}, [each.commit.authored for each in commits]
            shortlist = Shortlist(index.with_editors(self._repository.name, named, times))
        return Evidence(self._repository, self._scratch, shortlist, commits)
