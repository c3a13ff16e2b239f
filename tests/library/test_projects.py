"""A project is a repository with all of its work trees."""

import shutil

import pytest

from backstory import Filter
from support.claude import ClaudeLog
from support.command import backstory, json_of
from support.repository import Repo


@pytest.fixture
def repo(home):
    return Repo(home)


def projects(library, filter=Filter()):  # noqa: B008
    return sorted(row.project for row in library.listing(filter).value.rows)


@pytest.mark.parametrize("fate", ["kept", "deleted", "removed"])
@pytest.mark.parametrize("place", ["elsewhere", "trees/shop-fix", "shop/.claude/worktrees/1", "shop.worktrees/2"])
def test_a_work_tree_belongs_to_its_repository(repo, library, home, place, fate):
    repo.git("worktree", "add", "-b", "fix", home / place)
    repo.session("Mend the rounding", home / place, branch="fix")
    ClaudeLog(home, home / "blog", branch="drafts").prompt("Write a post")
    if fate == "deleted":
        shutil.rmtree(home / place)
    elif fate == "removed":
        repo.git("worktree", "remove", home / place)
    assert projects(library, Filter(repository=repo.path)) == ["shop"]
    repo.session("Add the tax")
    assert projects(library) == ["blog", "shop", "shop"]
    assert projects(library, Filter(project="shop")) == projects(library, Filter(project=repo.path)) == ["shop"] * 2


def test_here_in_one_work_tree_covers_the_others_and_show_prefers_its_own(repo, home):
    repo.git("worktree", "add", "-b", "fix", home / "elsewhere")
    (below := home / "elsewhere/docs").mkdir()
    repo.session("Mend the rounding", home / "elsewhere")
    repo.session("Add the tax")
    assert [each["title"] for each in json_of("list", "--here", cwd=below)] == ["Add the tax", "Mend the rounding"]
    assert json_of("show", cwd=below)["session"]["title"] == "Mend the rounding"


@pytest.mark.parametrize(
    "folder",
    [
        "/Users/ada/src/shop/.worktrees/3",
        "/Users/ada/src/shop-worktrees/4/api",
        "/Users/ada/.codex/worktrees/ab12/shop",
        "/Users/ada/.cursor/worktrees/shop/xyz",
        "/Users/ada/conductor/workspaces/shop/lima",
        "C:\\src\\shop\\.claude\\worktrees\\1",
    ],
)
def test_another_machines_work_tree_is_known_by_its_layout(library, home, folder):
    ClaudeLog(home, folder).prompt("Mend the rounding")
    assert projects(library) == ["shop"]


def test_another_repository_that_is_gone_stays_apart(repo, library, home):
    repo.session("Add the tax")
    ClaudeLog(home, home / "shop-api", branch="main").prompt("Serve the cart")
    assert projects(library) == ["shop", "shop-api"]
    assert projects(library, Filter(repository=repo.path)) == ["shop"]


def test_each_choice_of_project_picks_that_project_alone(repo, library, home):
    repo.session("Add the tax")
    for folder in (home / "shopping", "/Users/ada/src/blog", "/home/ben/blog/.worktrees/1"):
        ClaudeLog(home, folder).prompt("Look around")
    picked = {choice: projects(library, Filter(project=choice)) for choice in library.choices(Filter()).value.projects}
    assert picked == {"~/shop": ["shop"], "shopping": ["shopping"], "blog": ["blog", "blog"]}


def test_a_project_under_an_unknown_users_home_matches_nothing(repo):
    repo.session("Add the tax")
    done = backstory("list", "--project", "~shop/x")
    assert (done.returncode, done.stderr) == (0, b"backstory: no session matches\n")
