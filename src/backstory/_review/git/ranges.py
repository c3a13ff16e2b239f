"""Choose the commits that are up for review."""

import os
import re
import shlex

from msgspec import Struct

from backstory._errors import BackstoryError, NotFound
from backstory._review.git.branches import current_branch, default_branch
from backstory._review.git.commits import MOST_COMMITS, Commit, list_commits, work_in_progress
from backstory._review.git.pull_requests import find_pull_request
from backstory._review.git.repository import Repository, ScratchRepo

_PULL_REQUEST = re.compile(r"(?:--pr[ =]+|#)([1-9][0-9]{0,8})")
_DEEPEN = "this clone is shallow, and lacks the start of that range; run `git fetch --unshallow`"


class Request(Struct, frozen=True):
    """Says what to review, by at most one of its first three fields. With none, the current branch is meant."""

    range: str | None = None
    pull_request: int | None = None
    uncommitted: bool = False
    paths: tuple[str, ...] = ()  # the only files of interest, as typed
    path_may_be_range: bool = False  # for `review -- RANGE`, as a careful script writes it


class Range(Struct):
    name: str
    base: str  # what the last commit is compared with: a commit, or the empty tree
    commits: list[Commit]  # parents before their children
    notes: list[str] = []
    paths: tuple[str, ...] = ()

    @property
    def title(self) -> str:
        return " ".join([self.name, "--", *self.paths]) if self.paths else self.name


def parse_request(typed: str) -> Request:
    """Read what would follow `backstory review`, as one text. Only paths need quotes around their spaces."""
    if not typed.isprintable():
        raise BackstoryError("a range cannot hold control characters or unusual spaces")
    words, _, after = f" {typed} ".partition(" -- ")
    try:
        paths, words = tuple(shlex.split(after)), words.strip()
    except ValueError:
        raise BackstoryError("a quote or a backslash among the paths is left open") from None
    if words == "--uncommitted":
        return Request(uncommitted=True, paths=paths)
    if number := _PULL_REQUEST.fullmatch(words):
        return Request(pull_request=int(number[1]), paths=paths)
    if words.startswith("-"):
        raise BackstoryError(f"{words} is no range; give one such as main..HEAD, or --uncommitted, or --pr N")
    return Request(words or None, paths=paths)


def choose(repository: Repository, scratch: ScratchRepo, request: Request) -> Range:
    if _is_range_after_dashes(repository, request):
        request = Request(request.paths[0])
    commit_range = _commits_of(repository, scratch, request)
    commit_range.paths = request.paths
    return commit_range


def _is_range_after_dashes(repository: Repository, request: Request) -> bool:
    """Tell whether the only word after `--` names commits and no file."""
    if len(request.paths) != 1 or not request.path_may_be_range:
        return False
    (word,) = request.paths
    return not os.path.lexists(repository.start / word) and all(map(repository.commit, _ends(repository, word)))


def _commits_of(repository: Repository, scratch: ScratchRepo, request: Request) -> Range:
    if request.uncommitted:
        commit, too_large = work_in_progress(repository, scratch)
        notes = [f"{path} is too large, and is left out" for path in too_large]
        return Range("uncommitted work", next(iter(commit.parents), scratch.empty_tree), [commit], notes)
    if request.pull_request is not None:
        bases, head = find_pull_request(repository, scratch, request.pull_request)
        return _between(scratch, f"pull request {request.pull_request}", bases, head)
    if request.range is None:
        head = _commit(repository, "HEAD")
        return _branch(repository, scratch, current_branch(repository) or "HEAD", head)
    return _typed(repository, scratch, request.range.strip())


def _typed(repository: Repository, scratch: ScratchRepo, typed: str) -> Range:
    *bases, head = (_commit(repository, end) for end in _ends(repository, typed))
    if bases:
        return _between(scratch, typed, bases, head)
    if typed == "HEAD" or not repository.refs(f"refs/heads/{typed}", f"refs/remotes/{typed}"):
        return _between(scratch, typed, list_commits(scratch, [head], "--no-walk")[0].parents[:1], head)
    default, _ = default_branch(repository)
    if default not in (typed, typed.partition("/")[2]):
        return _branch(repository, scratch, typed, head)
    if typed == current_branch(repository):
        return _between(scratch, typed, [], head)
    return _between(scratch, f"{typed}..HEAD", [head], _commit(repository, "HEAD"))


def _ends(repository: Repository, typed: str) -> list[str]:
    """Split a range into the names of its two ends, or return the name of its one commit."""
    ends = [end or "HEAD" for end in re.split(r"\.\.\.?", typed, maxsplit=1)]
    # The dots may also be part of a search, such as `:/Wait...then retry`.
    if len(ends) == 1 or (typed.startswith(":/") and not repository.commit(ends[1])):
        return [typed.removesuffix("^!")]
    return ends


def _branch(repository: Repository, scratch: ScratchRepo, name: str, head: str) -> Range:
    default, copies = default_branch(repository, name)
    copies.pop(name, None)
    if not copies:
        why = f"{name} is the default branch" if default else "there is no default branch to compare with"
        raise NotFound(f"{why}; give a range such as HEAD~3..HEAD, or --uncommitted")
    return _between(scratch, f"{next(iter(copies))}..{name}", list(copies.values()), head)


def _between(scratch: ScratchRepo, name: str, bases: list[str], head: str) -> Range:
    revisions = [head, *(f"^{base}" for base in bases)]
    commits = list_commits(scratch, revisions, "--topo-order", f"--max-count={MOST_COMMITS + 1}")
    if any(commit.oid in scratch.shallow for commit in commits):
        raise BackstoryError(_DEEPEN)
    if len(commits) <= MOST_COMMITS:
        fork = scratch.read("merge-base", head, *bases, may_fail=True).decode().strip() if bases else ""
        return Range(name, fork or scratch.empty_tree, commits[::-1])
    kept, base = {commit.oid: commit for commit in commits[:MOST_COMMITS]}, head
    while base in kept:
        base = next(iter(kept[base].parents), scratch.empty_tree)
    note = f"{name} has over {MOST_COMMITS:,} commits, so only the latest are reviewed; give a shorter range"
    return Range(name, base, list(kept.values())[::-1], [note])


def _commit(repository: Repository, name: str) -> str:
    is_path = name and os.path.lexists(repository.start / name)
    return repository.require_commit(name, "put paths after `--`" if is_path else "give a range such as main..HEAD")
