"""Say who in the made-up team has pushed which part of the made-up history."""

from pathlib import Path

from backstory._index.filters import Filter
from backstory._library.full import FullLibrary
from backstory._library.pushing import Push
from backstory._review.git.ranges import Request

VISITOR, ROBOT = "lead@team.example", "ci@team.example"


def pushes(library: FullLibrary, repository: Path) -> dict[str, Push]:
    """Return what each member pushes: one the branch that is up for review, and the others their work on main."""

    def on_main(project: str) -> Push:
        sessions = map(library.open, library.copies_passing(Filter(project=project, branch="main")))
        return Push.of_sessions(sessions, library.sealer)

    with library.reviewer(repository, Request()) as reviewer:
        branch = Push.of_range(reviewer, library.sealer, whole=True)
    return {
        "frontend@team.example": on_main("storefront"),
        "platform@team.example": on_main("courier"),
        "backend@team.example": branch,
    }
