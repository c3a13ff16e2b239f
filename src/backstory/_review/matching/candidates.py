"""Find where the candidate sessions' files lie in this repository, and how sure it is that they worked on it."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from enum import IntEnum
from functools import cache, cached_property

from msgspec import Struct

from backstory._index.extractors import digest
from backstory._index.models import Row
from backstory._index.projects import local_path
from backstory._review.git.repository import Repository
from backstory._review.matching.fingerprints import Edit, EditFingerprints, File, path_fingerprint, unpacked
from backstory._sources.source import Copy
from backstory._terms import ANY_FILE

UNPLACED = 0  # stands for a path that is none of the repository's
ANYWHERE = path_fingerprint(ANY_FILE)


class RepoMatch(IntEnum):
    OTHER = 0  # most of what it touched is not in this repository
    UNSURE = 1
    SAME = 2


_Locations = list[list[tuple[int, int, RepoMatch]]]  # for each of a session's files, the paths and roots it may have


class Candidate(Struct, eq=False):
    """A candidate is a session that may have worked on the commits."""

    row: Row
    fingerprints: EditFingerprints
    copy: Copy
    is_vouched_for: bool = False  # by a commit of this repository, by its pack, or by the other sessions in its folder
    repo_match: RepoMatch = RepoMatch.UNSURE


PromptKey = tuple[Candidate, int]  # a session, and the ordinal of one of its prompts


class PlacedEdit(Struct, eq=False, dict=True):
    """An edit is placed once it is known which path of this repository it was made to."""

    candidate: Candidate
    edit: Edit
    path: int
    root: int  # the folder in which the session had the repository; 0 if that is unknown
    repo_match: RepoMatch
    order: int  # among the edits of all candidates
    spent: set[int] = set()  # the fingerprints that a commit has taken

    @cached_property
    def written(self) -> dict[int, int]:
        """Map the fingerprints of the lines that the edit wrote to their weights."""
        lines = zip(unpacked(self.edit.lines), self.edit.weights, strict=True)
        return {line: weight for line, weight in lines if weight}

    @cached_property
    def removed(self) -> set[int]:
        return set(unpacked(self.edit.removed))

    @property
    def file(self) -> File:
        return self.candidate.fingerprints.files[self.edit.file]

    @property
    def prompt(self) -> PromptKey:
        return self.candidate, self.edit.ordinal

    @cached_property
    def batch(self) -> tuple[Candidate, int, int]:
        """Identify the work that belongs with this edit: its prompt's, between two of the session's own commits."""
        return *self.prompt, sum((call.at or 0) < self.time for call in self.candidate.fingerprints.commits)

    @property
    def time(self) -> float:
        return self.edit.at or self.candidate.row.active_at.timestamp()

    @property
    def rank(self) -> tuple[int, float, int]:
        """Order the edits that wrote one line, so that the highest has it."""
        return self.repo_match, self.time, self.order

    def may_share_a_checkout(self, other: "PlacedEdit") -> bool:
        """Tell whether nothing shows the two edits to have been made in different folders, or on different branches."""
        pairs = ((self.root, other.root), (self.edit.branch, other.edit.branch))
        return all(ours == theirs or not ours or not theirs for ours, theirs in pairs)


class RepoMatcher:
    """This repository is told from others by its files, its folders on this machine, and its names."""

    def __init__(self, repository: Repository, paths: Iterable[str], home: str) -> None:
        self._repository = repository
        self.paths = {path_fingerprint(path): path for path in paths}
        trees = {path for tree in repository.work_trees for path in (tree, tree.resolve())}
        self._trees, self.home = {path_fingerprint(str(tree)) for tree in trees}, home
        self._names = _project_names([str(repository.work_trees[0]), *repository.remote_urls()])
        self._remote_urls = cache(repository.remote_urls)
        either = "|".join(map(re.escape, self._names)) or "(?!)"
        self._name = re.compile(rf"(?<![a-z0-9])(?:{either})(?![a-z])", re.IGNORECASE)

    def edits(
        self, candidates: Iterable[Candidate], others_in: Callable[[set[int]], list[Candidate]]
    ) -> list[PlacedEdit]:
        """Place the candidates' edits, and set each one's `repo_match`. What a fork copied is left to the original.

        `others_in` gives the other sessions that ran in some folders, which may speak for a candidate in doubt.
        """
        edits: list[PlacedEdit] = []
        owners: dict[int, Candidate] = {}
        located = {candidate: self._locate(candidate) for candidate in originals_first(candidates)}
        in_doubt = [each for each in located if each.repo_match < RepoMatch.SAME and each.fingerprints.folders]
        others = others_in({candidate.fingerprints.folders[0] for candidate in in_doubt})
        for candidate in _vouched_for_by_folder(in_doubt, located | {other: self._locate(other) for other in others}):
            candidate.is_vouched_for = True
            located[candidate] = self._locate(candidate)
        for candidate, locations in located.items():
            if not _is_related(candidate, locations):
                continue
            for edit in candidate.fingerprints.edits:
                if owners.setdefault(edit.identity, candidate) is candidate:
                    for path, root, repo_match in locations[edit.file]:
                        edits.append(PlacedEdit(candidate, edit, path, root, repo_match, len(edits)))
        return edits

    def _locate(self, candidate: Candidate) -> _Locations:
        """Find each file's path here. The root under which most of a session's files exist here is taken for ours."""
        fingerprints = candidate.fingerprints
        if packed_for := fingerprints.packed_for:
            candidate.is_vouched_for |= any(digest(root) in packed_for for root in self._repository.root_commits)
        cuts = [self._cuts(file) for file in fingerprints.files]
        known = Counter(root for each in cuts for root, _ in each)
        roots = (root for file in fingerprints.files for root in file.roots if root in known)
        touched = Counter(roots) if known else Counter[int]()  # most sessions have no file here
        repo_matches = {
            root: self._repo_match(candidate, root, count, touched[root] - count) for root, count in known.items()
        }
        runs_here = candidate.is_vouched_for or not self._trees.isdisjoint(fingerprints.folders)
        unplaced = RepoMatch.SAME if runs_here or self._is_named(candidate) else RepoMatch.UNSURE
        candidate.repo_match = RepoMatch.SAME if runs_here else max(repo_matches.values(), default=unplaced)
        locations, likelihood = [], {root: (root in self._trees, count) for root, count in known.items()}
        for file, each in zip(fingerprints.files, cuts, strict=True):
            likeliest = max((likelihood[root] for root, _ in each), default=None)
            likely = [(path, root, repo_matches[root]) for root, path in each if likelihood[root] == likeliest]
            no_path = ANYWHERE if file.endings[0] == ANYWHERE else UNPLACED
            locations.append(likely or [(no_path, 0, candidate.repo_match)])
        return locations

    def _cuts(self, file: File) -> list[tuple[int, int]]:
        """Return each way to cut a file's path into a root and a path that this repository has."""
        if self.paths.keys().isdisjoint(file.endings):
            return []
        return [(root, ending) for root, ending in zip(file.roots, file.endings, strict=True) if ending in self.paths]

    def _repo_match(self, candidate: Candidate, root: int, known: int, unknown: int) -> RepoMatch:
        if root in self._trees:
            return RepoMatch.SAME
        ran_there = root in candidate.fingerprints.folders or not candidate.fingerprints.folders
        if ran_there and (candidate.is_vouched_for or (self._is_named(candidate) and unknown <= 3 * known)):
            return RepoMatch.SAME
        if known >= max(3, 3 * unknown):
            return RepoMatch.SAME
        is_other = unknown >= known or (ran_there and self._is_neighbour(candidate))
        return RepoMatch.OTHER if is_other else RepoMatch.UNSURE

    def _is_named(self, candidate: Candidate) -> bool:
        return bool(self._name.search(candidate.row.session.working_dir))

    def _is_neighbour(self, candidate: Candidate) -> bool:
        """Tell whether a session ran in a repository that is still on this machine, and is no clone of this one."""
        folder = local_path(candidate.row.session.working_dir, self.home)
        # A folder that someone else's session names is not looked at.
        if not folder or not candidate.copy.source.is_original or candidate.fingerprints.folders[0] in self._trees:
            return False
        try:
            return (folder / ".git").is_dir() and self._names.isdisjoint(_project_names(self._remote_urls(folder)))
        except OSError:
            return False


def _is_related(candidate: Candidate, locations: _Locations) -> bool:
    return candidate.repo_match is RepoMatch.SAME or any(each[0][0] != UNPLACED for each in locations)


def _vouched_for_by_folder(in_doubt: list[Candidate], located: dict[Candidate, _Locations]) -> list[Candidate]:
    """Return the sessions in doubt that ran in a folder where most sessions plainly worked on this project."""
    votes: Counter[tuple[int, ...]] = Counter()
    for candidate, locations in located.items():
        if candidate.repo_match is RepoMatch.SAME:
            votes[candidate.fingerprints.folders] += 1
        elif candidate.repo_match is RepoMatch.OTHER or (locations and not _is_related(candidate, locations)):
            votes[candidate.fingerprints.folders] -= 2
    return [candidate for candidate in in_doubt if votes[candidate.fingerprints.folders] > 0]


def _project_names(addresses: Iterable[str]) -> set[str]:
    """Return the last part of each path or address."""
    return {re.split(r"[/\\:]", each.rstrip("/.").removesuffix(".git").rstrip("/"))[-1] for each in addresses} - {""}


def originals_first(candidates: Iterable[Candidate]) -> list[Candidate]:
    """Sort originals before their forks. No fork names its original, so that is the one to stop or go on first."""
    return sorted(candidates, key=lambda candidate: (candidate.fingerprints.prompt_times, candidate.row.active_at))
