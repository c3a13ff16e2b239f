"""Find a pull request's commits: from its fetched ref, or from the commit that merged it."""

import re

from backstory._errors import NotFound
from backstory._review.git.branches import default_branch
from backstory._review.git.commits import Commit, list_commits
from backstory._review.git.repository import Repository, ScratchRepo

# How each forge names the pull request in the subject of the commit that merges it.
_MERGE_SUBJECTS = (
    r"Merge pull request #{number} ",  # GitHub
    r"Merge pull request '.*' \(#{number}\) from ",  # Gitea and Forgejo
    r"Merged in \S+ \(pull request #{number}\)",  # Bitbucket
    r"Merged PR {number}: ",  # Azure DevOps
)
_GITLAB_BODY = r"^See merge request (\S*!|\S+/merge_requests/){number}\s*$"
# GitHub and GitLab end a squashed commit's subject so. People also name an issue in the first way.
_SQUASH_SUBJECT = r"\((#|\S*!){number}\)$"


def find_pull_request(repository: Repository, scratch: ScratchRepo, number: int) -> tuple[list[str], str]:
    """Return the commits that the pull request is compared with, and its last commit."""
    default, copies = default_branch(repository)
    tips = list(copies.values())
    head = _fetched(repository, number)
    named = _commits_naming(repository, scratch, number)
    if head:
        # A fork's history holds another project's numbers too, so the ref has the last word.
        later = list_commits(scratch, [*tips, f"^{head}"], "--first-parent", "--merges")
        if merge := next((commit for commit in [*named, *later] if head in commit.parents[1:]), None):
            return merge.parents[:1], head
        if tips and not _is_reachable(scratch, head, tips):
            return tips, head
    if named:
        merged = _likeliest(scratch, named, number, tips)
        return merged.parents[:1], merged.parents[1] if merged.parents[1:] else merged.oid
    if not head:
        raise NotFound(_not_fetched(repository, number))
    why = f"is in {default}, and no merge commit says where it began" if tips else "has no default branch to go into"
    raise NotFound(f"pull request {number} {why}; give a range such as {head[:7]}~3..{head[:7]}")


def _fetched(repository: Repository, number: int) -> str | None:
    ends = (f"pull/{number}/head", f"pull/{number}", f"pr/{number}", f"pr-{number}", f"merge-requests/{number}/head")
    for start in ("refs", "refs/remotes/*", "refs/heads"):
        for ref, oid in repository.refs(*(f"{start}/{end}" for end in ends)).items():
            if ref.endswith((*ends, "/head")):
                return oid
    return None


def _commits_naming(repository: Repository, scratch: ScratchRepo, number: int) -> list[Commit]:
    """List the commits of every branch whose message says that they brought this pull request in."""
    tips = {*repository.refs("refs/heads", "refs/remotes").values(), *filter(None, [repository.commit("HEAD")])}
    mentions = list_commits(scratch, tips, "--extended-regexp", f"--grep=(#|!|PR |requests/){number}([^0-9]|$)")
    squash = re.compile(_SQUASH_SUBJECT.format(number=number))
    return [commit for commit in mentions if _says_it_merged(commit, number) or squash.search(commit.subject)]


def _says_it_merged(commit: Commit, number: int) -> bool:
    if any(re.match(form.format(number=number), commit.subject) for form in _MERGE_SUBJECTS):
        return True
    return bool(re.search(_GITLAB_BODY.format(number=number), commit.body, re.MULTILINE))


def _likeliest(scratch: ScratchRepo, commits: list[Commit], number: int, tips: list[str]) -> Commit:
    """Prefer a merge to a subject that only ends in the number, and the default branch to a backport."""
    commits = [commit for commit in commits if commit.parents[1:] or _says_it_merged(commit, number)] or commits
    commits = [commit for commit in commits if _is_reachable(scratch, commit.oid, tips)] or commits
    if len(commits) > 1:
        some = ", ".join(commit.oid[:7] for commit in commits[:5])
        raise NotFound(f"{len(commits)} commits name pull request {number}, among them {some}; give one as the range")
    return commits[0]


def _is_reachable(scratch: ScratchRepo, oid: str, tips: list[str]) -> bool:
    return not scratch.read("rev-list", "--max-count=1", "--stdin", feed=[oid, *(f"^{tip}" for tip in tips)])


def _not_fetched(repository: Repository, number: int) -> str:
    remote = "upstream" if "upstream" in repository.remotes else repository.main_remote
    kind = "merge-requests" if "gitlab" in repository.remotes.get(remote, "") else "pull"
    fetch = f"git fetch {remote} {kind}/{number}/head:refs/{kind}/{number}/head"
    return f"pull request {number} has not been fetched, and no commit here merged it; run `{fetch}`"
