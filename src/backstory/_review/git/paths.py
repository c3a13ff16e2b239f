"""Narrow a review to the files that the user named."""

import os
import re
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from backstory._errors import NotFound
from backstory._review.git.changes import Change, changes_between
from backstory._review.git.commits import Commit, tree_of
from backstory._review.git.ranges import Range, Request, choose
from backstory._review.git.repository import Repository, ScratchRepo

_EXCLUSION = re.compile(r":[!^]|:\(exclude\)")


class PathFilter:
    """Knows which changes and commits of a range concern some paths. With no paths, all of them do."""

    def __init__(self, repository: Repository, scratch: ScratchRepo, commit_range: Range) -> None:
        """To follow renames, the range's commits must have their changes already."""
        self._paths = _matching_paths(repository, scratch, commit_range) if commit_range.paths else None

    def keeps(self, change: Change) -> bool:
        return self._paths is None or change.path in self._paths or change.old_path in self._paths

    def touches(self, commit: Commit) -> bool:
        """Tell whether the commit itself changed such a file, as a merge that took one side's did not."""
        return self._paths is None or all(any(map(self.keeps, changes)) for changes in commit.against)


def check_request(folder: Path, request: Request) -> None:
    """Raise an error if the request names commits or paths that the repository lacks."""
    repository = Repository(folder)
    with closing(ScratchRepo(repository)) as scratch:
        PathFilter(repository, scratch, choose(repository, scratch, request))


def _matching_paths(repository: Repository, scratch: ScratchRepo, commit_range: Range) -> set[str]:
    """Return the paths that match before or after any commit, with the other names that those files had."""
    pathspecs = {typed: _pathspec(repository, typed) for typed in commit_range.paths}
    if not commit_range.commits:
        return set()
    trees = [tree_of(scratch, commit_range.base), *(commit.tree for commit in commit_range.commits)]
    paths = _listed(scratch, trees, pathspecs.values())
    for typed, pathspec in pathspecs.items():
        is_doubtful = not _EXCLUSION.match(typed) and not os.path.lexists(repository.start / typed)
        if is_doubtful and not _listed(scratch, trees, [pathspec]):
            raise NotFound(f"{typed} matches no file of {commit_range.name}")
    for commit in reversed(commit_range.commits):
        paths |= {change.old_path for change in commit.changes if change.path in paths}
    return paths


def _pathspec(repository: Repository, typed: str) -> str:
    """Spell a path as git would read it at the top of the repository."""
    exclusion = _EXCLUSION.match(typed)
    path = repository.path_of(repository.start / typed[exclusion.end() if exclusion else 0 :])
    return f":({'top,exclude' if exclusion else 'top'}){'' if path == '.' else path}"


def _listed(scratch: ScratchRepo, trees: list[str], pathspecs: Iterable[str]) -> set[str]:
    """List the matching paths of all these trees, from what each changes in the one before it."""
    steps = zip([scratch.empty_tree, *trees], trees, strict=False)
    found = changes_between(scratch, steps, names_only=True, pathspecs=pathspecs)
    return {change.path for changes in found.values() for change in changes}
