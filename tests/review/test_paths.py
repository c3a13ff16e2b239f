"""A review of some files only."""

import json

import pytest

from backstory import BackstoryError, Library
from support.command import backstory, json_of, output_of
from support.repository import code


@pytest.fixture
def logs(repo):
    """A session and a commit for each of three files."""
    logs = {}
    for file in ("lib/tax.py", "lib/fee.js", "tip.py"):
        logs[file] = repo.session(f"Write {file}")
        repo.write(logs[file], file, code(file[-6:-3]))
        repo.commit(file)
    return logs


@pytest.mark.parametrize(
    ("folder", "paths", "expected"),
    [
        ("", ["lib/"], ["lib/tax.py", "lib/fee.js"]),
        ("", ["*.py"], ["lib/tax.py", "tip.py"]),
        ("", [":!lib"], ["tip.py"]),
        ("", [".", ":(exclude)*.js"], ["lib/tax.py", "tip.py"]),
        ("", ["cart.py"], []),
        ("lib", ["."], ["lib/tax.py", "lib/fee.js"]),
        ("lib", ["tax.py", "../tip.py"], ["lib/tax.py", "tip.py"]),
        ("lib", [".."], ["lib/tax.py", "lib/fee.js", "tip.py"]),
    ],
)
def test_only_their_files_commits_prompts_and_sessions_remain(repo, logs, folder, paths, expected):
    repo.path /= folder

    review = repo.review(paths=tuple(paths))

    assert (review.paths(), review.subjects()) == (sorted(expected), expected)
    assert [prompt["text"] for prompt in review["prompts"]] == [f"Write {file}" for file in expected]
    assert [session["run_id"] for session in review["sessions"]] == [logs[file].id for file in expected]
    assert review.overview.range == f"main..work -- {' '.join(paths)}"


def test_lines_keep_their_prompts_when_they_came_from_other_paths(repo, logs):
    repo.git("mv", "tip.py", "gift.py")
    repo.commit("Rename")
    repo.append(None, "cart.py", repo.text("lib/tax.py"))
    repo.put("lib/tax.py", "")
    repo.commit("Move")

    renamed, moved = repo.review(paths=("gift.py",)), repo.review(paths=("cart.py",))

    assert (renamed.subjects(), renamed.spans("gift.py")) == (["tip.py", "Rename"], [(1, 3, logs["tip.py"].id, 1)])
    assert (moved.subjects(), moved.spans("cart.py")) == (["Move"], [(4, 6, logs["lib/tax.py"].id, 1)])
    assert [session["run_id"] for session in moved["sessions"]] == [logs["lib/tax.py"].id]


def test_uncommitted_work_and_a_deleted_file(repo, logs):
    repo.append(logs["tip.py"], "tip.py", code("more"))
    (repo.path / "cart.py").unlink()

    assert repo.review(uncommitted=True, paths=(str(repo.path / "tip.py"),)).paths() == ["tip.py"]
    assert repo.review(uncommitted=True, paths=("cart.py",)).paths() == ["cart.py"]


def test_the_command_takes_them_after_the_dashes(repo, logs):
    printed = output_of("review", "main..work", "--", "tax.py", cwd=repo.path / "lib")

    assert printed.startswith("main..work -- tax.py · 1 commit · 1 file · +3\n")
    assert b"nothing has changed in main..work -- cart.py" in backstory("review", "--", "cart.py", cwd=repo.path).stderr
    assert b"put paths after `--`" in backstory("review", "lib", cwd=repo.path).stderr


def test_the_library_takes_a_list_of_them(repo, logs):
    review = Library().review(repository=repo.path, paths=[repo.path / "tip.py", "lib/fee.js"])

    assert [file.path for file in review.files] == ["lib/fee.js", "tip.py"]
    for paths, message in (("tip.py", "must be a list"), (["main"], "main matches no file")):
        with pytest.raises(BackstoryError, match=message):
            Library().review(repository=repo.path, paths=paths)


def test_a_lone_range_may_follow_the_dashes(repo, logs):
    assert json_of("review", "HEAD~1..HEAD", cwd=repo.path) == json.loads(
        output_of("review", "--json", "--", "HEAD~1..HEAD", cwd=repo.path)
    )


@pytest.mark.parametrize(
    ("path", "message"), [("lib/tx.py", "lib/tx.py matches no file of main..work"), ("..", "outside the repository")]
)
def test_a_wrong_path_is_named(repo, logs, path, message):
    with pytest.raises(BackstoryError, match=message):
        repo.review(paths=("tip.py", path))
