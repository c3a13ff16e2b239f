import pytest

from backstory._errors import BackstoryError
from support.repository import code


@pytest.fixture
def open_request(branch):
    branch.git("checkout", "main")
    branch.commit("Merge pull request #70 from dev/other")
    return branch


def merge(repo, message, *options):
    repo.git("merge", "--no-commit", *(options or ["--no-ff"]), "work")
    repo.commit(message)
    repo.put("later.py", code("later"))
    repo.commit("Later (#17)\n\nIt follows #7 and !7.")


def fetch(repo, commit="work"):
    repo.git("update-ref", "refs/pull/7/head", commit)


def reviewed(repo):
    review = repo.review(pull_request=7)
    return review.subjects(), review.paths()


def test_an_open_one_once_it_is_fetched(open_request):
    with pytest.raises(BackstoryError, match="git fetch origin pull/7/head:refs/pull/7/head"):
        reviewed(open_request)
    open_request.git("remote", "add", "origin", "https://gitlab.example.com/dev/shop.git")
    with pytest.raises(BackstoryError, match="git fetch origin merge-requests/7/head:refs/merge-requests/7/head"):
        reviewed(open_request)
    fetch(open_request, "work~1")

    assert reviewed(open_request) == (["one"], ["one.py"])


@pytest.mark.parametrize(
    "message",
    [
        "Merge pull request #7 from dev/work\n\nAdd two files",
        "Add two files (#7)",
        "Merge branch 'work' into 'main'\n\nAdd two files\n\nSee merge request dev/shop!7",
        "Merge branch 'work' into 'main'\n\nSee merge request https://example.com/dev/shop/-/merge_requests/7",
        "Merge pull request 'Add two files' (#7) from work into main",
        "Merged in work (pull request #7)",
        "Merged PR 7: Add two files",
    ],
)
def test_a_merged_one_by_its_merge_commit(open_request, message):
    merge(open_request, message)
    open_request.git("branch", "-D", "work")

    assert reviewed(open_request) == (["one", "two"], ["one.py", "two.py"])


@pytest.mark.parametrize("subject", ["Add two files (#7)", "Add two files (dev/shop!7)"])
def test_a_squashed_one_is_its_commit_until_its_ref_is_fetched(open_request, subject):
    merge(open_request, subject, "--squash")
    open_request.commit(f'Revert "{subject}" (#8)')
    open_request.git("checkout", "-b", "release", "work~2")
    open_request.commit(subject)  # a backport

    assert reviewed(open_request) == ([subject], ["one.py", "two.py"])
    fetch(open_request)
    assert reviewed(open_request) == (["one", "two"], ["one.py", "two.py"])


def test_a_fetched_one_is_found_whatever_its_merge_says(open_request):
    fetch(open_request)
    merge(open_request, "Take it")

    assert reviewed(open_request) == (["one", "two"], ["one.py", "two.py"])


def test_one_that_went_into_another_branch_leaves_that_branchs_commits_out(open_request):
    open_request.git("checkout", "-b", "release", "work~1")
    merge(open_request, "Merge pull request #7 from dev/work")

    assert reviewed(open_request) == (["two"], ["two.py"])
    fetch(open_request)
    assert reviewed(open_request) == (["two"], ["two.py"])


def test_a_fetched_ref_beats_an_older_merge_of_the_same_number(open_request):
    open_request.commit("Merge pull request #7 from upstream/long-ago")
    fetch(open_request)

    assert reviewed(open_request)[0] == ["one", "two"]


def test_a_merge_beats_commits_that_name_an_issue_and_those_alone_are_not_guessed_at(open_request):
    open_request.commit("Mend the crash (#7)")
    open_request.commit("Test the crash (#7)")
    with pytest.raises(BackstoryError, match="2 commits name pull request 7"):
        reviewed(open_request)
    merge(open_request, "Merge pull request #7 from dev/work")

    assert reviewed(open_request)[0] == ["one", "two"]


def test_after_a_fast_forward_its_start_is_unknown(open_request):
    open_request.git("reset", "--hard", "work")
    fetch(open_request)

    with pytest.raises(BackstoryError, match="no merge commit says where it began; give a range"):
        reviewed(open_request)
