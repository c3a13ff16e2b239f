"""Ranges, unusual repositories, and that nothing of a repository's is run or written."""

import os
import shutil

import pytest

from backstory._errors import BackstoryError
from backstory._review.git import ranges
from support.command import backstory
from support.repository import Repo, code

posix_only = pytest.mark.skipif(os.name != "posix", reason="it puts a shell script in git's place")


@pytest.mark.parametrize("range", [None, "main..work", "main..", "main...HEAD", "work", "main", "HEAD~2..HEAD"])
def test_a_branch_is_compared_with_where_it_left(branch, range):
    review = branch.review(range)

    assert review.subjects() == ["one", "two"]
    assert review.paths() == ["one.py", "two.py"]


def test_one_commit_even_the_first(branch):
    assert branch.review("HEAD~1").subjects() == ["one"]
    assert branch.review("HEAD~2^!").spans("cart.py") == [(1, 3, None, None)]


def test_on_the_default_branch_it_is_what_is_not_pushed(branch):
    branch.git("checkout", "main")
    with pytest.raises(BackstoryError, match="main is the default branch; give a range"):
        branch.review()
    copy = branch.clone()
    copy.commit("Unpushed")

    assert copy.review().subjects() == ["Unpushed"]


@pytest.mark.parametrize("range", ["nope", "main..nope", "--output=x", "--all..HEAD", "HEAD:cart.py", "", "a\nb"])
def test_an_unknown_range(repo, range):
    with pytest.raises(BackstoryError, match="names no commit"):
        repo.review(range)
    assert not (repo.path / "x").exists()


@pytest.mark.parametrize("range", [":/Wait", ":/Wait...then", ":/^two..:/Wait", "HEAD^{/Wait}"])
def test_a_commit_is_found_by_its_subject(branch, range):
    branch.commit("Wait...then retry")
    branch.commit("Later")

    assert branch.review(range).subjects() == ["Wait...then retry"]


@pytest.mark.parametrize("default", ["main", "stable"])
def test_a_remote_of_another_name(branch, default):
    branch.git("checkout", "main")
    branch.git("branch", "-M", default)
    copy = branch.clone("--origin", "company")
    copy.git("checkout", "work")
    copy.git("branch", "-D", default)
    copy.git("remote", "add", "deploy", "nowhere")
    copy.git("update-ref", f"refs/remotes/deploy/{default}", "HEAD")

    review = copy.review()

    assert (review.overview.range, review.subjects()) == (f"company/{default}..work", ["one", "two"])
    with pytest.raises(BackstoryError, match="git fetch company pull/7/head"):
        copy.review(pull_request=7)


def test_past_the_limit_the_latest_commits_are_still_reviewed(branch, monkeypatch):
    monkeypatch.setattr(ranges, "MOST_COMMITS", 1)

    review = branch.review()

    assert (review.subjects(), review.paths()) == (["two"], ["two.py"])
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

    assert review.paths() == ["cart.py", "gone.py", "staged.py", "untracked.py"]
    assert review.spans("cart.py") == [(4, 6, log.id, 1)]
    assert (review["commits"], [session["commit_count"] for session in review["sessions"]]) == ([], [0])


def test_a_shallow_clone(branch):
    copy = branch.clone("--depth=2", "--no-single-branch")

    assert copy.review("HEAD").subjects() == ["two"]
    assert [line["session"] for line in copy.blame("cart.py")["lines"]] == [None] * 3
    assert b"history of 3 lines; run `git fetch --unshallow`" in backstory("blame", "cart.py", cwd=copy.path).stderr
    assert b"shallow" not in backstory("blame", "two.py", cwd=copy.path).stderr
    with pytest.raises(BackstoryError, match="git fetch --unshallow"):
        copy.review()


@pytest.mark.parametrize("left_out", ["blob:none", "tree:0"])
def test_a_partial_clone_fetches_nothing_and_is_told_what_to_fetch(branch, left_out):
    log = branch.session()
    for name in ("tax", "fee", "tip"):
        branch.append(log, "cart.py", code(name))
        branch.commit(name)
    copy = branch.clone(f"--filter={left_out}", "--origin", "company")
    before = sorted(copy.path.rglob("*"))
    questions = [
        lambda repo: repo.review("HEAD~3..HEAD")["files"],
        lambda repo: repo.blame("cart.py")["lines"],
        lambda repo: repo.blame("cart.py", rev="HEAD~1")["lines"],
    ]

    for ask in questions:
        with pytest.raises(BackstoryError, match=r"partial clone.*`git fetch --refetch --no-filter company`"):
            ask(copy)
    assert sorted(copy.path.rglob("*")) == before
    copy.git("fetch", "--refetch", "--no-filter", "company")
    assert [ask(copy) for ask in questions] == [ask(branch) for ask in questions]


def put_git(folder, script):
    """Write a program named git, whose script may run the real one as `$GIT`."""
    (folder / "git").write_text(f"#!/bin/sh\nGIT={shutil.which('git')}\n{script}\n")
    (folder / "git").chmod(0o755)


@posix_only
def test_a_repositorys_own_git_is_not_run(branch, monkeypatch):
    put_git(branch.path, "exit 1")
    monkeypatch.chdir(branch.path)
    monkeypatch.setenv("PATH", ".", prepend=os.pathsep)  # as Windows has it

    assert branch.review().subjects() == ["one", "two"]
    monkeypatch.setenv("PATH", ".")
    with pytest.raises(BackstoryError, match="needs the git program"):
        branch.review()


@posix_only
def test_a_git_from_before_sha256_will_do(branch, tmp_path, monkeypatch):
    put_git(tmp_path, 'grep -qsi objectFormat "$GIT_DIR/config" && exit 128\nexec $GIT "$@"')
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)

    assert branch.review().subjects() == ["one", "two"]


@posix_only
@pytest.mark.parametrize(
    ("script", "message"),
    [
        # Git's own switch for its tests, since only root can give a folder away.
        ('GIT_TEST_ASSUME_DIFFERENT_OWNER=1 exec $GIT "$@"', r"`git config --global --add safe\.directory /.*shop`"),
        (
            'case "$*" in *version) echo git version 2.20.1;; *) printf "%s\\n" "$4" . .;; esac',
            "2.20.1 is too old; install 2.25",
        ),
    ],
)
def test_a_git_that_refuses_is_given_its_remedy(repo, tmp_path, monkeypatch, script, message):
    put_git(tmp_path, script)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)

    with pytest.raises(BackstoryError, match=message) as caught:
        repo.review()
    assert "\n" not in str(caught.value)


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
        "vendor": ("submodule", 1),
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
