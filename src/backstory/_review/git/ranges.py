"""Choose the commits that are up for review."""

import re

from msgspec import Struct

from backstory._errors import BackstoryError, NotFound
from backstory._review.git.commits import Commit, list_commits, work_in_progress
from backstory._review.git.repository import REMOTE_URL, Repository, ScratchRepo

MOST_COMMITS = 2000

_USUAL_BRANCHES = ("main", "master", "trunk", "develop")
_DEEPEN = "this clone is shallow, and lacks the start of that range; run `git fetch --unshallow`"


class Request(Struct, frozen=True):
    """Says what to review, by at most one of its fields. With none, the current branch is meant."""

    range: str | None = None
    pull_request: int | None = None
    uncommitted: bool = False


class Range(Struct):
    name: str
    base: str  # what the last commit is compared with: a commit, or the empty tree
    commits: list[Commit]  # parents before their children
    notes: list[str] = []


def choose(repository: Repository, scratch: ScratchRepo, request: Request) -> Range:
    if request.uncommitted:
        commit, too_large = work_in_progress(repository, scratch)
        notes = [f"{path} is too large, and is left out" for path in too_large]
        return Range("uncommitted work", next(iter(commit.parents), scratch.empty_tree), [commit], notes)
    if request.pull_request is not None:
        head = _pull_request(repository, request.pull_request)
        return _between(scratch, f"pull request {request.pull_request}", _default_branch(repository, "")[1], head)
    if request.range is None:
        head = _commit(repository, "HEAD")
        return _branch(repository, scratch, _current_branch(repository) or "HEAD", head)
    return _typed(repository, scratch, request.range.strip())


def _typed(repository: Repository, scratch: ScratchRepo, typed: str) -> Range:
    if len(ends := re.split(r"\.\.\.?", typed, maxsplit=1)) == 2:
        base, head = (_commit(repository, end or "HEAD") for end in ends)
        return _between(scratch, typed, [base], head)
    head = _commit(repository, typed.removesuffix("^!"))
    if typed == "HEAD" or not repository.refs(f"refs/heads/{typed}", f"refs/remotes/{typed}"):
        return _between(scratch, typed, list_commits(scratch, [head], "--no-walk")[0].parents[:1], head)
    default = _default_name(repository, _branches(repository), "")
    if default not in (typed, typed.partition("/")[2]):
        return _branch(repository, scratch, typed, head)
    if typed == _current_branch(repository):
        return _between(scratch, typed, [], head)
    return _between(scratch, f"{typed}..HEAD", [head], _commit(repository, "HEAD"))


def _branch(repository: Repository, scratch: ScratchRepo, name: str, head: str) -> Range:
    default, bases = _default_branch(repository, name)
    return _between(scratch, f"{default}..{name}", bases, head)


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
    if found := repository.commit(name):
        return found
    if not repository.commit("HEAD") and name.startswith("HEAD"):
        raise NotFound("this branch has no commits yet; try `backstory review --uncommitted`")
    if (repository.shared / "shallow").exists():
        raise NotFound(f"{name} names no commit in this shallow clone; check it, or run `git fetch --unshallow`")
    raise NotFound(f"{name or 'an empty range'} names no commit here; give a range such as main..HEAD")


def _current_branch(repository: Repository) -> str:
    return repository.ask("symbolic-ref", "--quiet", "HEAD", may_fail=True).removeprefix("refs/heads/")


def _branches(repository: Repository) -> dict[str, str]:
    """Return the tips of the local branches and of the usual remotes' branches, by their short names."""
    refs = repository.refs("refs/heads", "refs/remotes/origin", "refs/remotes/upstream")
    return {ref.split("/", 2)[2]: oid for ref, oid in refs.items()}


def _copies(name: str) -> tuple[str, ...]:
    return name, f"origin/{name}", f"upstream/{name}"


def _default_name(repository: Repository, branches: dict[str, str], reviewed: str) -> str:
    stated = repository.ask("symbolic-ref", "--quiet", "refs/remotes/origin/HEAD", may_fail=True)
    stated = stated.removeprefix("refs/remotes/origin/")
    # A clone of one branch calls that its default, though it was made to be reviewed against another.
    is_doubtful = reviewed in _copies(stated) and stated not in _USUAL_BRANCHES
    names = [*_USUAL_BRANCHES, stated] if is_doubtful else [stated, *_USUAL_BRANCHES]
    return next((name for name in names if any(copy in branches for copy in _copies(name))), "")


def _default_branch(repository: Repository, reviewed: str) -> tuple[str, list[str]]:
    """Return the default branch's name and the tip of each copy, since the local one may be behind or ahead."""
    branches = _branches(repository)
    name = _default_name(repository, branches, reviewed)
    copies = [copy for copy in _copies(name) if copy in branches and copy != reviewed]
    if not copies:
        why = f"{reviewed} is the default branch" if name else "there is no default branch to compare with"
        raise NotFound(f"{why}; give a range such as HEAD~3..HEAD, or --uncommitted")
    return copies[0], [branches[copy] for copy in copies]


def _pull_request(repository: Repository, number: int) -> str:
    ends = (f"pull/{number}/head", f"pull/{number}", f"pr/{number}", f"pr-{number}", f"merge-requests/{number}/head")
    for start in ("refs", "refs/remotes/*", "refs/heads"):
        for ref, oid in repository.refs(*(f"{start}/{end}" for end in ends)).items():
            if ref.endswith((*ends, "/head")):
                return oid
    remotes = [name.removeprefix("remote.").removesuffix(".url") for name in repository.settings(REMOTE_URL)]
    remote = next((name for name in ("upstream", "origin", *remotes) if name in remotes), "origin")
    fetch = f"git fetch {remote} pull/{number}/head:refs/pull/{number}/head"
    raise NotFound(f"pull request {number} has not been fetched; run `{fetch}`")
