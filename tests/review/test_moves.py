"""Code that a prompt only moved is its writer's, and the move is mentioned."""

import pytest

from support.command import output_of
from support.repository import code


def move_tax(repo):
    mover = repo.session("Move it to its own file")
    repo.edit(mover, "cart.py", code("tax"), "")
    repo.write(mover, "tax.py", code("tax") + code("rate", 1))
    repo.commit("Move")
    return mover


def moves(review):
    files = review.overview.files
    return [
        (prompt.text.text, files[share.file].path, share.moved)
        for prompt in review.overview.prompts
        for share in prompt.shares
        if share.moved
    ]


@pytest.mark.parametrize(("is_committed", "range"), [(False, None), (True, None), (True, "HEAD")])
def test_the_writer_is_named_and_the_move_mentioned(repo, is_committed, range):
    repo.append(None, "cart.py", code("padding", 9))
    writer = repo.session("Add tax")
    repo.append(writer, "cart.py", code("tax"))
    if is_committed:
        repo.commit("Tax")
    mover = move_tax(repo)

    review = repo.review(range)

    assert review.spans("tax.py") == [(1, 3, writer.id, 1), (4, 4, mover.id, 1)]
    assert moves(review) == [("Move it to its own file", "tax.py", [(1, 3)])]
    assert {session["run_id"] for session in review["sessions"]} == {writer.id, mover.id}
    assert [line["session"] for line in repo.blame("tax.py")["lines"]] == [writer.id] * 3 + [mover.id]


def test_a_persons_code_is_not_the_prompts_that_moved_it(repo):
    repo.append(None, "cart.py", code("tax"))
    repo.commit("By hand")
    mover = move_tax(repo)

    review = repo.review("HEAD")

    assert review.spans("tax.py") == [(1, 3, None, None), (4, 4, mover.id, 1)]
    assert [gap.reason for gap in review.overview.unexplained] == ["moved"]
    assert moves(review) == [("Move it to its own file", "tax.py", [(1, 3)])]


def test_both_commands_say_which_lines_a_prompt_moved(repo):
    repo.append(repo.session("Add tax"), "cart.py", code("tax"))
    repo.commit("Tax")
    move_tax(repo)

    assert "moved lines 1–3" in output_of("blame", "tax.py", cwd=repo.path)
    assert "line 4 · moved lines 1–3" in output_of("review", cwd=repo.path)


def test_a_changed_bracket_is_no_mere_move(repo):
    log = repo.session()
    repo.append(log, "cart.py", "    due = net + fee * rate\n")
    repo.commit("Due")
    log.prompt("Tax the net too")
    repo.edit(log, "cart.py", "    due = net + fee * rate\n", "    due = (net + fee) * rate\n")
    repo.commit("Mend")

    assert repo.review().spans("cart.py") == [(4, 4, log.id, 2)]


def test_a_stock_phrase_that_went_from_one_place_and_came_in_another_was_not_moved(repo):
    check = "    if problem is not None:\n        return report(problem)\n"
    repo.append(repo.session(), "cart.py", code("tax") + check + code("fee", 9))
    repo.commit("Tax")
    repo.put("cart.py", code("total") + code("fee", 9))
    repo.put("tip.py", code("tip") + check)
    repo.commit("By hand")

    assert repo.review().spans("tip.py") == [(1, 5, None, None)]
