"""Each removed line has one prompt or none, so that the prompts' counts add up to git's."""

from support.repository import code

OLD = [f"legacy_{name} = compute_legacy(basket, '{name}')\n" for name in ("tax", "tip", "fee")]


def start_from(repo, content):
    repo.put("old.py", content)
    repo.commit("Old")
    repo.git("branch", "-f", "main")


def removers(repo):
    """Return each removed line's number with its prompt's ordinal, having checked the counts against the rows."""
    with repo.reviewer() as reviewer:
        review = reviewer.overview.value
        diffs = reviewer.diffs(range(len(review.files))).value
    gone = [line for diff in diffs for hunk in diff.hunks for line in hunk if not line.new]
    for cause, each in [*enumerate(review.prompts), *((gap.reason, gap) for gap in review.unexplained)]:
        assert sum(share.removed for share in each.shares) == sum(cause in (g.prompt, g.reason) for g in gone)
    return {line.old: line.reason or review.prompts[line.prompt].ordinal for line in gone}


def test_replaced_lines_go_to_their_edits_across_commits(repo):
    start_from(repo, "".join(OLD) + code("kept"))
    log = repo.session("Tax")
    repo.edit(log, "old.py", OLD[0], code("tax"))
    repo.commit("Tax", by=log)
    log.prompt("Tip")
    repo.edit(log, "old.py", OLD[1], code("tip"))
    repo.put("old.py", repo.text("old.py").replace(OLD[2], ""))
    repo.commit("Tip", by=log)

    assert removers(repo) == {1: 1, 2: 2, 3: "removed"}


def test_taking_out_what_the_branch_added_is_no_removal(repo):
    start_from(repo, "".join(OLD))
    log = repo.session("Tax")
    repo.edit(log, "old.py", OLD[0], code("tax") + code("trial", 6))
    repo.commit("Tax", by=log)
    log.prompt("Drop the trial")
    repo.edit(log, "old.py", code("trial", 6), "")
    repo.commit("Drop", by=log)

    assert removers(repo) == {1: 1}
    assert [prompt["ordinal"] for prompt in repo.review()["prompts"]] == [1]


def test_equal_lines_that_different_prompts_removed_are_not_guessed_at(repo):
    start_from(repo, "".join(code(name, 9) + OLD[0] for name in ("first", "second", "third")))
    log = repo.session("First")
    for name in ("first", "second", "third"):
        last = code(name, 9).splitlines(keepends=True)[-1]
        repo.edit(log, "old.py", last + OLD[0], last + code(f"new_{name}"))
        repo.commit(name, by=log)
        log.prompt("The next")

    assert removers(repo) == {10: 1, 20: "removed", 30: "removed"}


def test_a_deleted_files_lines_go_to_the_prompt_that_deleted_it(repo):
    start_from(repo, f"{OLD[0]}\n{OLD[1]}")
    log = repo.session("Delete it")
    repo.wait()
    log.run("rm old.py")
    (repo.path / "old.py").unlink()
    repo.commit("Delete", by=log)

    assert removers(repo) == {1: 1, 2: 1, 3: 1}
