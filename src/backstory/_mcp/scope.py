"""What an agent may ask about."""

import os
from pathlib import Path

from backstory._errors import BackstoryError
from backstory._library.full import FullLibrary
from backstory._render import Sealer


class Scope:
    """A scope is the tools' only way to the library and to files, so none of them can reach another project."""

    def __init__(self, library: FullLibrary, folder: Path, all_projects: bool) -> None:
        self._library, self._folder, self._all_projects = library, folder, all_projects

    @property
    def sealer(self) -> Sealer:
        return self._library.sealer

    @property
    def limits(self) -> list[str]:
        """These notes tell an agent that found nothing where it was not allowed to look."""
        return [] if self._all_projects else ["Only this repository's sessions are read, unless the user adds --all."]

    def library(self) -> FullLibrary:
        """Return a library of the sessions that may be read, as they are now."""
        return self._library if self._all_projects else self._library.of_repository(self.work_tree())

    def work_tree(self) -> Path:
        if tree := self._library.work_tree_of(self._folder):
            return tree
        raise BackstoryError(
            f"the server runs in {self._folder}, which is not in a git repository; the user can start"
            " `backstory mcp` with --repository PATH, or with --all to search every project"
        )

    def file(self, path: str) -> Path:
        """Return the file at a path that is absolute, or relative to the top of the work tree."""
        tree = self.work_tree()
        file = Path(os.path.realpath(tree / os.path.expanduser(path)))  # noqa: PTH111 (it does not raise)
        if not file.is_relative_to(tree):
            raise BackstoryError(f"{path} is outside the repository {tree}")
        return file
