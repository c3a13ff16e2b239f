"""Edits from another time, branch or folder, and when they still count."""

from datetime import timedelta

import pytest

from support.repository import code

LOGGING = "import logging\nlogger = logging.getLogger(__name__)\n"


def test_a_work_tree_of_another_branch_is_known_though_the_log_names_no_branch(repo, home):
    repo.git("worktree", "add", "-b", "spike", home / "spike")
    repo.session(cwd=home / "spike", branch="").edit("cart.py", "", LOGGING)
    repo.append(None, "cart.py", LOGGING + code("by_hand"))
    repo.commit("By hand")

    assert repo.review().links() == {"By hand": {}}


@pytest.mark.parametrize("is_committed", [False, True])
def test_each_edit_has_the_branch_that_the_log_named_at_its_time(repo, is_committed):
    repo.git("branch", "spike")
    log = repo.session(branch="spike")
    log.edit("cart.py", "", LOGGING)
    log.branch = "work"
    log.prompt("Back to work")
    repo.write(log, "tax.py", code("tax"))
    repo.append(None, "cart.py", LOGGING + code("by_hand"))
    if is_committed:
        repo.commit("Both")

    review = repo.review(uncommitted=not is_committed)

    assert review.spans("cart.py") == [(4, 8, None, None)]
    assert review.spans("tax.py") == [(1, 3, log.id, 2)]


def test_work_begun_on_the_default_branch_counts_on_a_new_one(repo):
    log = repo.session(branch="main")
    repo.append(log, "cart.py", LOGGING)
    repo.append(None, "cart.py", code("by_hand"))
    repo.commit("Both")

    assert repo.review().spans("cart.py") == [(4, 5, log.id, 1), (6, 8, None, None)]


def test_a_one_line_branch_keeps_its_prompt_when_it_is_squashed(repo):
    log = repo.session(branch="work")
    repo.edit(log, "cart.py", "def total(basket):\n", "def total(basket, tax):\n")
    repo.commit("Tax")
    repo.wait(days=9)
    repo.git("checkout", "main")
    repo.git("merge", "--squash", "work")
    repo.commit("Squashed")

    assert repo.review("HEAD").spans("cart.py") == [(1, 1, log.id, 1)]


def test_lines_that_were_taken_out_and_restored_by_git_keep_their_prompt(repo):
    log = repo.session()
    repo.append(log, "cart.py", code("tax"))
    log.prompt("Does the test fail without it?")
    log.edit("cart.py", code("tax"), "")
    repo.commit("Tax")

    assert repo.review().spans("cart.py") == [(4, 6, log.id, 1)]


@pytest.mark.parametrize(
    ("seconds", "is_announced", "is_explained"),
    [(20, True, True), (7200, True, True), (300, False, True), (7200, False, False)],
)
def test_a_slow_clock_is_measured_or_allowed_for(repo, seconds, is_announced, is_explained):
    log = repo.session()
    repo.append(log, "cart.py", code("tax"))
    repo.now = log.now - timedelta(seconds=seconds)
    printed = repo.git("commit", "-am", "Tax")
    if is_announced:
        log.run("git commit -am Tax", printed)

    assert repo.review().spans("cart.py") == [(4, 6, log.id, 1) if is_explained else (4, 6, None, None)]
    assert repo.blame("cart.py", 4, 4)["lines"][0]["session"] == (log.id if is_explained else None)


def test_a_replacement_that_its_session_committed_elsewhere_explains_no_other_file(repo):
    repo.put("build.py", "module = 'shop.pricing.oldname'\n")
    repo.commit("Build")
    log = repo.session(cwd="/home/someone/shop", branch="naming")
    log.run("grep -rl oldname . | xargs sed -i 's/oldname/newname/g'")
    log.run("git commit -am 'Rename the module'", "[naming 1234567] Rename the module")
    repo.wait(minutes=20)
    repo.put("build.py", "module = 'shop.pricing.newname'\n")
    repo.commit("By hand")

    assert repo.review("HEAD").links() == {"By hand": {}}


def test_a_squash_is_judged_by_the_work_between_two_of_a_long_prompts_commits(repo):
    log = repo.session(branch="gone")
    log.edit("cart.py", "", code("another_pull_request", 60))
    log.run("git commit -am One", "[gone 1234567] One")
    log.edit("cart.py", "", code("tax"))
    log.run("git commit -am Two", "[gone 7654321] Two")
    repo.wait(days=1)
    repo.append(None, "cart.py", code("tax"))
    repo.commit("Squashed")

    assert repo.review().spans("cart.py") == [(4, 6, log.id, 1)]


def test_a_sessions_old_set_up_does_not_ride_on_its_squashed_work(repo):
    log = repo.session()
    repo.append(log, "cart.py", code("set_up"))
    repo.commit("Set up")
    log.prompt("Add tax")
    repo.write(log, "tax.py", code("tax", 12))
    repo.wait(days=9)
    repo.append(None, "cart.py", code("set_up"))
    repo.commit("Squashed")

    review = repo.review("HEAD")

    assert (review.spans("tax.py"), review.spans("cart.py")) == ([(1, 12, log.id, 2)], [(7, 9, None, None)])
