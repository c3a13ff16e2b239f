"""Choose the sessions that belong to one repository, for a reader who must not see other projects'."""

import os
from collections.abc import Iterator
from contextlib import closing
from functools import cache
from pathlib import Path

from backstory._index.extractors import digest
from backstory._index.filters import EVERYTHING, Filter
from backstory._index.index import Index
from backstory._index.projects import local_path
from backstory._review.git.commits import tree_of
from backstory._review.git.repository import Repository, ScratchRepo
from backstory._review.matching.candidates import Candidate
from backstory._review.matching.fingerprints import path_fingerprint
from backstory._review.matching.shortlist import FINGERPRINTS
from backstory._sources.source import Copy

# Unrelated projects share a few names, such as README.md and package.json.
_FEWEST_SHARED_FILES, _LEAST_SHARE = 10, 0.6


def own_sessions(index: Index, folder: Path) -> set[Copy]:
    """Return the sessions that ran in the repository around `folder`, or in a clone that is not on this machine.

    A review would also weigh a session that merely wrote the same lines, since it only has to be right about those.
    """

    @cache
    def is_on_disk(working_dir: str) -> bool:
        path = local_path(working_dir, index.sealer.home)
        return bool(path and os.path.lexists(path))

    own = set(index.working_dirs(Filter(repository=folder)))
    distant = [
        copy
        for copy, working_dir in index.working_dirs(EVERYTHING).items()
        if copy not in own and not (copy.source.is_original and is_on_disk(working_dir))
    ]
    if distant:
        extracts = index.pinned(distant).extracts(FINGERPRINTS, EVERYTHING)
        own.update(_of_clones([Candidate(entry.row, each, entry.copy) for entry, each in extracts], Repository(folder)))
    return own


def _of_clones(candidates: list[Candidate], repository: Repository) -> Iterator[Copy]:
    if not (head := repository.commit("HEAD")):
        return
    with closing(ScratchRepo(repository)) as scratch:
        paths = set(map(path_fingerprint, scratch.paths(tree_of(scratch, head))))
    by_folder: dict[tuple[int, ...], list[Candidate]] = {}
    for candidate in candidates:
        if not (packed_for := candidate.fingerprints.packed_for):
            by_folder.setdefault(candidate.fingerprints.folders, []).append(candidate)
        elif any(digest(root) in packed_for for root in repository.root_commits):
            yield candidate.copy
    for folders, neighbours in by_folder.items():
        if folders and _is_clone(folders[0], neighbours, paths):
            yield from (candidate.copy for candidate in neighbours)


def _is_clone(folder: int, candidates: list[Candidate], paths: set[int]) -> bool:
    """Say whether most of the files that a folder's sessions touched in it are among these paths."""
    files = (file for candidate in candidates for file in candidate.fingerprints.files)
    touched = {file.endings[file.roots.index(folder)] for file in files if folder in file.roots}
    return len(touched & paths) >= max(_FEWEST_SHARED_FILES, _LEAST_SHARE * len(touched))
