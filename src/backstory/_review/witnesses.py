"""Sessions as witnesses: where their files lie in this repository, and how sure it is that they worked on it."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from enum import IntEnum
from functools import cache
from pathlib import Path

from msgspec import Struct

from backstory._index.models import Row
from backstory._readers.driver import Log
from backstory._review.git import Repository
from backstory._review.ledger import Edit, File, Ledger, path_mark
from backstory._review.shell_edits import ANY_FILE

UNPLACED = 0  # the mark of a path that is none of the repository's
ANYWHERE = path_mark(ANY_FILE)


class Standing(IntEnum):
    ALIEN = 0  # most of what it touched is not in this repository
    UNSURE = 1
    OURS = 2


_Places = list[list[tuple[int, Standing]]]  # for each file of a ledger, the paths that it may have here


class Witness(Struct, eq=False):
    row: Row
    ledger: Ledger
    path: Path
    open: Callable[[], Log]
    is_checkpoint: bool = False
    is_vouched_for: bool = False  # by a commit of this repository, or by the other sessions in its folder
    standing: Standing = Standing.UNSURE


class Act(Struct, eq=False):
    """An edit, placed in the repository."""

    witness: Witness
    edit: Edit
    path: int
    standing: Standing
    order: int  # among the acts of all witnesses
    spent: set[int] = set()  # the marks that a commit has taken, which no other can
    spent_weight: int = 0

    @property
    def kind(self) -> int:
        return self.witness.ledger.files[self.edit.file].kind

    @property
    def time(self) -> float:
        return self.edit.at or self.witness.row.active_at.timestamp()

    @property
    def rank(self) -> tuple[int, float, int]:
        """Of two that wrote a line, the higher has it."""
        return self.standing, self.time, self.order


class Ground:
    """What tells this repository from others: its files, its folders on this machine, and its names."""

    def __init__(self, repository: Repository, paths: Iterable[str], home: str) -> None:
        self.paths = {path_mark(path): path for path in paths}
        trees = {path for tree in repository.work_trees for path in (tree, tree.resolve())}
        self._trees, self._home = {path_mark(str(tree)) for tree in trees}, home
        self._names = _project_names([str(repository.work_trees[0]), *repository.remote_urls()])
        self._remote_urls = cache(repository.remote_urls)
        either = "|".join(map(re.escape, self._names)) or "(?!)"
        self._name = re.compile(rf"(?<![a-z0-9])(?:{either})(?![a-z])", re.IGNORECASE)

    def acts(self, witnesses: Iterable[Witness]) -> list[Act]:
        """Also gives each witness its standing. What a fork copied is left to the original."""
        acts: list[Act] = []
        owners: dict[int, Witness] = {}
        placed = {witness: self._place(witness) for witness in originals_first(witnesses)}
        for witness in _in_good_company(placed):
            witness.is_vouched_for = True
            placed[witness] = self._place(witness)
        for witness, places in placed.items():
            for edit in witness.ledger.edits if _is_related(witness, places) else ():
                if owners.setdefault(edit.identity, witness) is witness:
                    for path, standing in places[edit.file]:
                        acts.append(Act(witness, edit, path, standing, len(acts)))
        return acts

    def _place(self, witness: Witness) -> _Places:
        """Each file's path here. The root under which most of a session's files exist here is taken for ours."""
        ledger = witness.ledger
        cuts = [self._cuts(file) for file in ledger.files]
        known = Counter(root for each in cuts for root, _ in each)
        touched = Counter(root for file in ledger.files for root in file.roots if root in known) if known else known
        standings = {root: self._standing(witness, root, count, touched[root] - count) for root, count in known.items()}
        runs_here = witness.is_vouched_for or not self._trees.isdisjoint(ledger.folders)
        unplaced = Standing.OURS if runs_here or self._is_named(witness) else Standing.UNSURE
        witness.standing = Standing.OURS if runs_here else max(standings.values(), default=unplaced)
        places = []
        for file, each in zip(ledger.files, cuts, strict=True):
            likeliest = max(((root in self._trees, known[root]) for root, _ in each), default=None)
            chosen = [(path, standings[root]) for root, path in each if (root in self._trees, known[root]) == likeliest]
            places.append(chosen or [(ANYWHERE if file.endings[0] == ANYWHERE else UNPLACED, witness.standing)])
        return places

    def _cuts(self, file: File) -> list[tuple[int, int]]:
        if self.paths.keys().isdisjoint(file.endings):
            return []
        return [(root, ending) for root, ending in zip(file.roots, file.endings, strict=True) if ending in self.paths]

    def _standing(self, witness: Witness, root: int, known: int, unknown: int) -> Standing:
        if root in self._trees:
            return Standing.OURS
        ran_there = root in witness.ledger.folders or not witness.ledger.folders
        if ran_there and (witness.is_vouched_for or (self._is_named(witness) and unknown <= 3 * known)):
            return Standing.OURS
        if known >= max(3, 3 * unknown):
            return Standing.OURS
        return Standing.ALIEN if unknown >= known or (ran_there and self._is_neighbour(witness)) else Standing.UNSURE

    def _is_named(self, witness: Witness) -> bool:
        return bool(self._name.search(witness.row.session.working_dir))

    def _is_neighbour(self, witness: Witness) -> bool:
        """Whether it ran in a repository that is still on this machine, and is no clone of this project."""
        shown = witness.row.session.working_dir
        folder = Path(self._home + shown[1:] if shown.startswith("~") else shown)
        # A share on the network is not looked at.
        if not folder.is_absolute() or shown.startswith(("//", "\\\\")) or witness.ledger.folders[0] in self._trees:
            return False
        try:
            return (folder / ".git").is_dir() and self._names.isdisjoint(_project_names(self._remote_urls(folder)))
        except OSError:
            return False


def _is_related(witness: Witness, places: _Places) -> bool:
    return witness.standing is Standing.OURS or any(each[0][0] != UNPLACED for each in places)


def _in_good_company(placed: dict[Witness, _Places]) -> list[Witness]:
    """Those that touched too little to be known, in a folder where most sessions plainly worked on this project."""
    votes: Counter[tuple[int, ...]] = Counter()
    for witness, places in placed.items():
        if witness.standing is Standing.OURS:
            votes[witness.ledger.folders] += 1
        elif witness.standing is Standing.ALIEN or (places and not _is_related(witness, places)):
            votes[witness.ledger.folders] -= 2
    return [w for w in placed if w.standing < Standing.OURS and w.ledger.folders and votes[w.ledger.folders] > 0]


def _project_names(places: Iterable[str]) -> set[str]:
    """The last part of each path or address."""
    return {re.split(r"[/\\:]", place.rstrip("/.").removesuffix(".git").rstrip("/"))[-1] for place in places} - {""}


def originals_first(witnesses: Iterable[Witness]) -> list[Witness]:
    """A fork's log does not name its original, so that is taken to be the one that stopped, or went on, first."""
    return sorted(witnesses, key=lambda witness: (witness.ledger.prompt_times, witness.row.active_at))
