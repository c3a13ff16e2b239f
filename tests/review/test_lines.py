"""Which prompt wrote each line."""

import json
import os

import pytest

from backstory._transcript.ownership import Outline
from support.claude import ClaudeLog
from support.codex import CodexLog
from support.cursor import CursorTranscript
from support.repository import code


def test_each_prompt_has_its_lines_and_a_person_has_none(repo):
    log = repo.session("Add tax")
    repo.append(log, "cart.py", code("tax"))
    repo.append(None, "cart.py", code("by_hand"))
    log.prompt("What does it do?")
    log.read("cart.py", repo.text("cart.py"))
    log.prompt("Add a discount")
    repo.append(log, "cart.py", code("discount"))
    repo.commit("Extend")

    review = repo.review()

    assert review.spans("cart.py") == [(4, 6, log.id, 1), (7, 9, None, None), (10, 12, log.id, 3)]
    assert [(p["turn_id"], p["text"]) for p in review["prompts"]] == [("t1", "Add tax"), ("t3", "Add a discount")]
    assert review.links() == {"Extend": {log.id: "content"}}


def test_a_failed_edit_and_an_edit_after_the_commit_wrote_nothing(repo):
    log = repo.session()
    log.write("tax.py", code("tax"), failed=True)
    repo.put("tax.py", code("tax"))
    repo.commit("By hand")
    repo.write(log, "tax.py", code("tax"))

    review = repo.review()

    assert review.spans("tax.py") == [(1, 3, None, None)]
    assert review.links(0) == {"By hand": {}}


def test_a_subagent_works_for_the_prompt_that_spawned_it(repo):
    log = repo.session("First")
    log.prompt("Delegate")
    helper = log.spawn("Write it")
    log.prompt("Meanwhile")
    repo.write(helper, "tax.py", code("tax"))
    repo.commit("Tax")

    assert repo.review().spans("tax.py") == [(1, 3, log.id, 2)]


def test_of_two_that_wrote_a_line_the_later_wins(repo):
    first = repo.session()
    repo.write(first, "tax.py", code("tax"))
    second = repo.session()
    repo.write(second, "tax.py", code("tax"))
    repo.commit("Tax")

    assert repo.review().spans("tax.py") == [(1, 3, second.id, 1)]


def test_a_line_that_two_prompts_each_added_goes_by_its_neighbours(repo):
    log = repo.session()
    repo.append(log, "cart.py", code("tax") + "    return basket.total\n")
    log.prompt("Another, above")
    repo.edit(log, "cart.py", "def tax(", code("fee") + "    return basket.total\ndef tax(")
    repo.commit("Both")

    assert repo.review().spans("cart.py") == [(4, 7, log.id, 2), (8, 11, log.id, 1)]


def test_writing_a_file_anew_does_not_write_what_it_had(repo):
    log = repo.session()
    repo.write(log, "tax.py", code("tax"))
    repo.append(None, "tax.py", code("by_hand"))
    log.prompt("Add a fee")
    log.read("tax.py", "".join(f"{n:6}→{line}\n" for n, line in enumerate(repo.text("tax.py").splitlines(), 1)))
    repo.write(log, "tax.py", repo.text("tax.py") + code("fee"))
    repo.commit("Tax")

    assert repo.review().spans("tax.py") == [(1, 3, log.id, 1), (4, 6, None, None), (7, 9, log.id, 2)]


def test_trivial_lines_go_with_their_neighbours_and_link_nothing(repo):
    log = repo.session()
    repo.write(log, "a.js", "function tax(basket) {\n  return basket.rate;\n}\n")
    log.prompt("More")
    repo.append(log, "a.js", "\n/**\n * The fee.\n */\nfunction fee(basket) {\n  return basket.fee;\n}\n")
    repo.commit("Functions")
    repo.append(log, "cart.py", "}\n\nelse:\n")
    repo.commit("Braces")

    review = repo.review()

    assert review.spans("a.js") == [(1, 4, log.id, 1), (5, 10, log.id, 2)]
    assert review.spans("cart.py") == [(4, 6, None, None)]
    assert review.links()["Braces"] == {}


def test_a_brace_around_older_code_goes_with_its_opening(repo):
    log = repo.session()
    repo.edit(log, "cart.py", code("total"), "if (is_open) {\n" + code("total") + "}\n")
    repo.commit("Guard")

    assert repo.review().spans("cart.py") == [(1, 1, log.id, 1), (5, 5, log.id, 1)]


WRITTEN = """\
const label = describe(basket, 'short', { currency: 'EUR', locale: 'de' })
import {
  tax,
  fee
} from './money'
const sum = items
  .map(item => item.price)
  .reduce(add)
"""
FORMATTED = """\
const label = describe(basket, "short", {
\tcurrency: "EUR",
\tlocale: "de",
});
import { tax, fee } from "./money";
const sum = items.map((item) => item.price).reduce(add);
"""


@pytest.mark.parametrize("in_own_commit", [False, True])
def test_a_formatter_changes_nothing(repo, in_own_commit):
    log = repo.session()
    repo.write(log, "a.js", WRITTEN)
    if in_own_commit:
        repo.commit("Write")
    repo.put("a.js", FORMATTED)
    repo.commit("Format")

    review = repo.review()

    assert review.spans("a.js") == [(1, 6, log.id, 1)]
    assert review.links()["Format"] == ({} if in_own_commit else {log.id: "content"})


@pytest.mark.parametrize("in_own_commit", [False, True])
def test_lines_keep_their_prompt_when_renamed_and_moved(repo, in_own_commit):
    log = repo.session()
    repo.write(log, "tax.py", code("tax", 6))
    log.prompt("Fee")
    repo.append(log, "cart.py", code("fee"))
    if in_own_commit:
        repo.commit("Write")
    (repo.path / "tax.py").rename(repo.path / "duty.py")
    repo.put("cart.py", code("total"))
    repo.put("fees.py", code("by_hand") + code("fee"))
    repo.commit("Move")

    review = repo.review()

    assert review.spans("duty.py") == [(1, 6, log.id, 1)]
    assert review.spans("fees.py") == [(1, 3, None, None), (4, 6, log.id, 2)]


def test_code_in_a_plan_is_not_the_code(repo):
    repo.session().write("plan.md", code("tax", 6))
    repo.put("tax.py", code("tax", 6))
    repo.commit("By hand")

    assert repo.review().links() == {"By hand": {}}


def test_old_lines_that_were_only_reformatted_are_said_to_be(repo):
    repo.session()
    repo.put("cart.py", code("total").replace("    ", "\t"))
    repo.commit("Tabs")

    assert [gap.reason for gap in repo.review().overview.unexplained] == ["moved", "removed"]


def test_a_squash_keeps_every_author(repo):
    first, second = repo.session(), repo.session(cwd=repo.home / "shop-fees")
    repo.append(first, "cart.py", code("tax"))
    repo.commit("Tax")
    repo.append(second, "cart.py", code("fee"))
    repo.commit("Fee")
    repo.wait(days=9)
    repo.git("reset", "--soft", "main")
    repo.commit("Both")

    review = repo.review()

    assert review.spans("cart.py") == [(4, 6, first.id, 1), (7, 9, second.id, 1)]
    assert review.links() == {"Both": {first.id: "content", second.id: "content"}}


def test_lines_are_followed_through_merges(repo):
    log = repo.session()
    repo.append(log, "cart.py", code("tax"))
    repo.commit("Tax")
    repo.git("checkout", "main")
    repo.put("cart.py", code("upstream") + code("total"))
    repo.commit("Upstream")
    repo.git("checkout", "-b", "side")
    log.prompt("Fee")
    repo.write(log, "fee.py", code("fee"))
    repo.commit("Fee")
    repo.git("checkout", "work")
    repo.git("merge", "--no-commit", "side")
    log.prompt("Mend the merge")
    repo.append(log, "fee.py", code("mend"))
    repo.commit("Merge")

    review = repo.review()

    assert review.spans("cart.py") == [(7, 9, log.id, 1)]
    assert review.spans("fee.py") == [(1, 3, log.id, 2), (4, 6, log.id, 3)]


@pytest.mark.parametrize("fork_goes_on", [False, True])
def test_an_edit_that_a_fork_copied_is_the_originals(repo, fork_goes_on):
    original = repo.session(id="b" * 8)
    repo.write(original, "tax.py", code("tax"))
    fork = ClaudeLog(repo.home, repo.path, id="a" * 8, start=original.now)
    for line in original.path.read_text().splitlines():
        fork.raw(json.loads(line) | {"sessionId": fork.id})
    fork.say("A fork.")
    if fork_goes_on:
        fork.prompt("Add a fee")
        repo.write(fork, "fee.py", code("fee"))
    repo.commit("Tax")

    review = repo.review()

    assert review.spans("tax.py") == [(1, 3, original.id, 1)]
    assert set(review.links()["Tax"]) == {original.id, *[fork.id] * fork_goes_on}


def test_an_edit_that_quotes_part_of_a_line_wrote_the_line(repo):
    log = repo.session()
    repo.edit(log, "cart.py", "compute_total(basket, 1", "cached_total(basket, 1")
    log.prompt("New file")
    repo.write(log, "tax.py", code("tax"))
    log.prompt("Rename")
    repo.edit(log, "tax.py", "tax_part_0", "duty")
    repo.commit("Parts")

    review = repo.review()

    assert review.spans("cart.py") == [(3, 3, log.id, 1)]
    assert review.spans("tax.py") == [(1, 1, log.id, 2), (2, 2, log.id, 3), (3, 3, log.id, 2)]


@pytest.mark.parametrize("writer", [CodexLog, CursorTranscript])
def test_other_agents(repo, writer):
    log = repo.session(writer=writer)
    repo.append(log, "cart.py", code("tax"))
    repo.commit("Tax")

    assert repo.review().spans("cart.py") == [(4, 6, log.id, 1)]
    assert [line["session"] for line in repo.blame("cart.py", 3, 4)["lines"]] == [None, log.id]


def test_a_log_without_any_time_is_dated_by_its_file_and_still_counts(repo):
    log = CursorTranscript(repo.home, repo.path)
    log.add("user", {"type": "text", "text": "<user_query>Add tax</user_query>"})
    repo.append(log, "cart.py", code("tax"))
    repo.commit("Tax", by=log)
    written_at = repo.now.timestamp() + 3600
    os.utime(log.path, (written_at, written_at))

    review = repo.review()

    assert (review.links(), review.overview.notes) == ({"Tax": {log.id: "commit_ref"}}, [])
    assert review.spans("cart.py") == [(4, 6, log.id, 1)]
    assert repo.blame("cart.py", 4, 4)["lines"][0]["session"] == log.id


def test_work_under_no_prompt_has_a_session_but_no_ordinal(repo):
    log = ClaudeLog(repo.home, repo.path, start=repo.now)
    repo.write(log, "tax.py", code("tax"))
    repo.commit("Tax")

    review = repo.review()

    assert review.spans("tax.py") == [(1, 3, log.id, None)]
    assert review["prompts"] == []


def test_a_diff_names_the_step_that_wrote_each_line(repo):
    log = repo.session()
    log.say("Looking.")
    repo.edit(log, "cart.py", "def total(basket):\n", "def total(basket, tax):\n")
    repo.commit("Tax")

    with repo.reviewer() as reviewer:
        ((removed, added, *context),) = reviewer.diffs([0]).value[0].hunks
        prompt = reviewer.overview.value.prompts[added.prompt]
        work = Outline(reviewer.sessions()[prompt.session].open().run).work(prompt.ordinal)

    assert (removed.old, removed.new, removed.text) == (1, None, "def total(basket):")
    assert (added.old, added.new, added.text) == (None, 1, "def total(basket, tax):")
    assert [(line.old, line.new) for line in context] == [(2, 2), (3, 3)]
    assert work.steps[added.step][1].name == "Edit"


def test_replacing_a_line_does_not_write_the_trivial_lines_after_it(repo):
    log = repo.session()
    repo.write(log, "tax.go", "func tax() int {\n\treturn oldRate\n}\n\nfunc fee() int {\n\treturn flatFee\n}\n")
    log.prompt("Use the new rate")
    repo.edit(log, "tax.go", "\treturn oldRate", "\treturn newRate")
    repo.commit("Tax")

    assert repo.review().spans("tax.go") == [(1, 1, log.id, 1), (2, 2, log.id, 2), (3, 7, log.id, 1)]


def test_a_file_that_was_deleted_is_written_afresh(repo):
    log = repo.session()
    log.write("tax.py", code("tax"))
    log.run("rm tax.py")
    log.prompt("Bring it back")
    repo.write(log, "tax.py", code("tax"))
    repo.commit("Tax")

    assert repo.review().spans("tax.py") == [(1, 3, log.id, 2)]


@pytest.mark.parametrize(("name", "length"), [("levy.js", 2), ("tax.ts", 6)])
def test_a_file_renamed_before_its_first_commit(repo, name, length):
    log = repo.session()
    log.write("tax.js", code("tax", length))
    repo.put(name, code("tax", length))
    repo.commit("Tax")

    assert repo.review().spans(name) == [(1, length, log.id, 1)]


def test_a_stranger_who_wrote_part_of_a_commit_is_followed_past_a_rename(repo):
    log = repo.session(cwd="/Users/someone/checkout")
    repo.append(log, "cart.py", code("fee"))
    log.write("tax.py", code("tax"))
    repo.put("levy.py", code("tax"))
    repo.commit("Both")

    assert repo.review().spans("levy.py") == [(1, 3, log.id, 1)]
