"""Find the default branch, of which a repository may hold several copies."""

from backstory._review.git.repository import Repository

_USUAL_NAMES = ("main", "master", "trunk", "develop")


def current_branch(repository: Repository) -> str:
    return repository.ask("symbolic-ref", "--quiet", "HEAD", may_fail=True).removeprefix("refs/heads/")


def branch_of(repository: Repository, range_name: str) -> str:
    """Return the branch in which a range ends, without its remote. A range that ends in none stands for itself."""
    end = range_name.rpartition("..")[2] or "HEAD"
    if end in ("HEAD", "@"):
        # A CI job checks out a commit, which is still the tip of its branch.
        pointing = ("for-each-ref", "--points-at=HEAD", "--format=%(refname)", "refs/heads", "refs/remotes")
        tips = [ref for ref in repository.ask(*pointing).split() if not ref.endswith("/HEAD")]
        return current_branch(repository) or (_short_name(tips[0]) if tips else repository.commit("HEAD") or end)
    known = repository.refs("refs/heads", "refs/remotes")
    ref = next((ref for ref in (end, f"refs/heads/{end}", f"refs/remotes/{end}") if ref in known), None)
    return _short_name(ref) if ref else range_name


def _short_name(ref: str) -> str:
    return ref.split("/", 3 if ref.startswith("refs/remotes/") else 2)[-1]


def default_branch(repository: Repository, reviewed: str = "") -> tuple[str, dict[str, str]]:
    """Return the default branch's name and the tip of each copy, since the local one may be behind or ahead.

    Both are empty if there is none. `reviewed` names the branch that is to be compared with it.
    """
    remotes = repository.project_remotes
    refs = repository.refs("refs/heads", *(f"refs/remotes/{remote}" for remote in remotes))
    tips = {ref.split("/", 2)[2]: oid for ref, oid in refs.items()}

    def copies(name: str) -> list[str]:
        return [name, *(f"{remote}/{name}" for remote in remotes)]

    stated = _stated_default(repository)
    # A clone of one branch calls that its default, though it was made to be reviewed against another.
    is_doubtful = reviewed in copies(stated) and stated not in _USUAL_NAMES
    for name in [*_USUAL_NAMES, stated] if is_doubtful else [stated, *_USUAL_NAMES]:
        if found := {copy: tips[copy] for copy in copies(name) if copy in tips}:
            return name, found
    return "", {}


def _stated_default(repository: Repository) -> str:
    for remote in repository.project_remotes:
        if ref := repository.ask("symbolic-ref", "--quiet", f"refs/remotes/{remote}/HEAD", may_fail=True):
            return ref.removeprefix(f"refs/remotes/{remote}/")
    return ""
