"""Ranges, unusual repositories, and that nothing of a repository's is run or written."""

import os

import pytest

from backstory._errors import BackstoryError
from backstory._review.git import ranges
from support.repository import Repo, code


def subjects(review):
    return [commit["subject"] for commit in review["commits"]]


def clone(repo, *options):
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", *options, repo.path.as_uri(), str(repo.home / "copy"))
    return Repo(repo.home, "copy", start=False)


@pytest.fixture
def branch(repo):
    for name in ("one", "two"):
        repo.put(f"{name}.py", code(name))
        repo.commit(name)
    repo.git("checkout", "main")
    repo.put("upstream.py", code("upstream"))
    repo.commit("upstream")
    repo.git("checkout", "work")
    return repo


@pytest.mark.parametrize("range", [None, "main..work", "main..", "main...HEAD", "work", "main", "HEAD~2..HEAD"])
def test_a_branch_is_compared_with_where_it_left(branch, range):
    review = branch.review(range)

    assert subjects(review) == ["one", "two"]
    assert [file["path"] for file in review["files"]] == ["one.py", "two.py"]


def test_one_commit_even_the_first(branch):
    assert subjects(branch.review("HEAD~1")) == ["one"]
    assert branch.review("HEAD~2^!").spans("cart.py") == [(1, 3, None, None)]


def test_on_the_default_branch_it_is_what_is_not_pushed(branch):
    branch.git("checkout", "main")
    with pytest.raises(BackstoryError, match="main is the default branch; give a range"):
        branch.review()
    copy = clone(branch)
    copy.commit("Unpushed")

    assert subjects(copy.review()) == ["Unpushed"]


@pytest.mark.parametrize("range", ["nope", "main..nope", "--output=x", "--all..HEAD", "HEAD:cart.py", "", "a\nb"])
def test_an_unknown_range(repo, range):
    with pytest.raises(BackstoryError, match="names no commit"):
        repo.review(range)
    assert not (repo.path / "x").exists()


def test_a_pull_request_once_it_is_fetched(branch):
    with pytest.raises(BackstoryError, match="git fetch origin pull/7/head:refs/pull/7/head"):
        branch.review(pull_request=7)
    branch.git("update-ref", "refs/pull/7/head", "HEAD~1")

    assert subjects(branch.review(pull_request=7)) == ["one"]


def test_past_the_limit_the_latest_commits_are_still_reviewed(branch, monkeypatch):
    monkeypatch.setattr(ranges, "MOST_COMMITS", 1)

    review = branch.review()

    assert (subjects(review), [file["path"] for file in review["files"]]) == (["two"], ["two.py"])
    assert "only the latest are reviewed" in review.overview.notes[0]


def test_no_commits_yet(home):
    repo = Repo(home, start=False)
    log = repo.session()
    repo.write(log, "tax.py", code("tax"))

    with pytest.raises(BackstoryError, match="no commits yet"):
        repo.review()
    assert repo.review(uncommitted=True).spans("tax.py") == [(1, 3, log.id, 1)]


def test_uncommitted_work_is_staged_unstaged_and_untracked_but_not_ignored(repo):
    repo.put(".gitignore", "*.log\n")
    repo.put("gone.py", code("gone"))
    repo.put("touched.py", code("touched"))
    repo.commit("Ignore")
    log = repo.session()
    repo.write(log, "staged.py", code("staged"))
    repo.git("add", "staged.py")
    repo.append(log, "cart.py", code("unstaged"))
    for name in ("untracked.py", "ignored.log"):
        repo.write(log, name, code("untracked"))
    (repo.path / "gone.py").unlink()
    os.utime(repo.path / "touched.py", (1, 1))

    review = repo.review(uncommitted=True)

    assert [file["path"] for file in review["files"]] == ["cart.py", "gone.py", "staged.py", "untracked.py"]
    assert review.spans("cart.py") == [(4, 6, log.id, 1)]
    assert (review["commits"], [session["commit_count"] for session in review["sessions"]]) == ([], [0])


def test_a_shallow_clone(branch):
    copy = clone(branch, "--depth=2", "--no-single-branch")

    assert subjects(copy.review("HEAD")) == ["two"]
    assert [line["session"] for line in copy.blame("cart.py")["lines"]] == [None] * 3
    with pytest.raises(BackstoryError, match="git fetch --unshallow"):
        copy.review()


def test_a_partial_clone_fetches_nothing(branch):
    copy = clone(branch, "--filter=blob:none", "--no-checkout")
    before = sorted(copy.path.rglob("*"))

    with pytest.raises(BackstoryError, match="partial clone"):
        copy.review()
    assert sorted(copy.path.rglob("*")) == before


def test_odd_files(repo):
    log, names = repo.session(), ["a b.py", "naïve 日本.py", "-dash.py", ":(top)*.py"]
    names += ['quo"te\n\ttab.py'] * (os.name == "posix")
    for number, name in enumerate(names):
        repo.write(log, name, code(f"odd{number}").rstrip())
    repo.put("logo.png", b"\x89PNG\0\0")
    repo.put("latin.txt", "café au lait\r\n\x0cnext\r\n".encode("latin-1"))
    repo.put("empty", "")
    repo.put("patch.diff", "diff --git a/x b/x\n@@ -1 +1 @@\n-- a\n++ b\n")
    repo.git("add", "--all")
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},vendor")
    repo.wait()
    repo.git("commit", "-m", "Odd")

    review = repo.review()

    for name in names:
        assert review.spans(name) == [(1, 3, log.id, 1)]
        assert {line["session"] for line in repo.blame(name)["lines"]} == {log.id}
    others = {file.path: (file.kind, file.added) for file in review.overview.files if file.path not in names}
    assert others == {
        "logo.png": ("binary", 0),
        "latin.txt": ("text", 2),
        "empty": ("text", 0),
        "patch.diff": ("text", 4),
        "vendor": ("submodule", 0),
    }


def test_a_linked_work_tree_of_a_sha256_repository(home):
    repo = Repo(home, options=["--object-format=sha256"])
    repo.git("worktree", "add", "-b", "side", str(home / "elsewhere"))
    repo.path = home / "elsewhere"
    log = repo.session()
    repo.write(log, "tax.py", code("tax"))
    repo.commit("Tax", by=log)

    assert repo.review().links() == {"Tax": {log.id: "commit_ref"}}


def test_no_setting_matters_and_nothing_is_run_or_written(repo, home, monkeypatch):
    log = repo.session()
    repo.append(log, "cart.py", code("tax"))
    repo.put("unchanged.py", code("unchanged"))
    repo.commit("Tax")
    repo.append(log, "cart.py", code("fee"))
    repo.git("add", "cart.py")
    repo.append(log, "cart.py", code("tip"))

    def answers():
        return repo.review(), repo.review(uncommitted=True), repo.blame("cart.py")

    def files():
        return {path: path.stat().st_mtime_ns for path in repo.path.rglob("*")}

    plain, trap = answers(), f"touch {(home / 'ran').as_posix()}; cat"
    repo.put(".git/info/attributes", "* diff=own filter=own\n*.py -diff\n")
    repo.put(".git/hooks/post-index-change", f"#!/bin/sh\n{trap}\n")
    (repo.path / ".git/hooks/post-index-change").chmod(0o755)
    programs = "diff.external diff.own.command diff.own.textconv filter.own.clean core.fsmonitor core.pager gpg.program"
    settings = dict.fromkeys(programs.split(), trap) | {"color.ui": "always", "i18n.logOutputEncoding": "utf-16"}
    settings |= dict.fromkeys(["diff.noprefix", "log.showSignature", "filter.own.required"], "true")
    for name, value in {**settings, "blame.ignoreRevsFile": "missing", "diff.orderFile": "missing"}.items():
        repo.git("config", name, value)
    (home / ".gitconfig").write_text("[diff]\ncontext = 9\n[core]\nbigFileThreshold = 1\n")
    monkeypatch.setenv("GIT_DIFF_OPTS", "--unified=0")
    os.utime(repo.path / ".git/index", (1, 1))  # older than its entries, which git would then check by reading
    before = files()

    assert answers() == plain
    assert files() == before
    assert not (home / "ran").exists()
