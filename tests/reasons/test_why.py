"""`backstory why`, and the chains in reviews, blames and their exports."""

import json

import pytest

from backstory import Library
from backstory._library.exports import export_review
from backstory._reasons.hunks import ParsedEdit
from backstory._views.exports import review_file
from support.claude import ClaudeLog
from support.command import backstory, output_of
from support.packs import records_in
from support.repository import Repo, code
from support.secrets import password

NEED = "Parcels to the islands are charged the mainland rate"
PLAN = "# Weigh each parcel\n\nThe carrier bills by the gram."


@pytest.fixture
def repo(home):
    """An assent that wrote zones.py, a plan that wrote scales.py in a new session, and one line by hand."""
    repo = Repo(home)
    repo.log = log = repo.session("Draft my PRIVATE letter to the landlord")
    log.prompt(NEED)
    log.say("I would keep the zones in a table. Shall I?")
    log.prompt("yes")
    log.read("notes/pay.csv", "PRIVATE salaries")
    log.correct("leave Skye out")
    log.say("Each zone gets a function.")
    repo.write(log, "zones.py", "\n".join(code(f"zone{number}") for number in range(200)))
    log.prompt("Work out how heavy parcels should be charged")
    repo.later = repo.session("/clear")
    repo.later.carry_out(PLAN, log)
    repo.later.run(f"cat > scales.py <<E\n{code('weigh')}E\necho PRIVATE")
    repo.put("scales.py", code("weigh"))
    repo.append(None, "scales.py", "by_hand = weigh(everything)\n")
    repo.commit("Zones and scales", by=repo.later)
    return repo


def links(chain):
    return [(said.kind, said.text) for said in chain]


def test_a_line_has_its_chain_and_the_part_of_the_edit_around_it(repo):
    (reason,) = Library().why(repo.path / "zones.py", 602).reasons
    assert [kind for kind, _ in links(reason.chain)] == ["request", "proposal", "prompt", "correction", "remark"]
    assert reason.headline == '"yes" to: I would keep the zones in a table'
    assert (reason.start, reason.end, reason.session, reason.turn_id) == (602, 602, repo.log.id, "t3")
    assert reason.oid == repo.git("rev-parse", "HEAD")
    header, *rows = reason.edit.diff.split("\n")
    assert header == "@@ -0,0 +599,7 @@" and rows == [f"+{line}" for line in repo.text("zones.py").split("\n")[598:605]]
    assert reason.edit.truncated and not Library().why(repo.path / "zones.py", 602, full=True).reasons[0].edit.truncated


def test_a_range_has_one_reason_for_each_edit_and_one_for_what_is_unexplained(repo):
    answer = json.loads(output_of("why", "scales.py:1-9", "--json", cwd=repo.path))
    planned, by_hand = answer["reasons"]
    assert [(said["kind"], said["session"]) for said in planned["chain"]] == [
        ("request", repo.log.id),
        ("plan", repo.later.id),
    ]
    assert (planned["start"], planned["end"], planned["headline"]) == (1, 3, "Weigh each parcel")
    assert "+def weigh(basket):" in planned["edit"]["diff"]
    assert (by_hand["start"], by_hand["session"], by_hand["chain"], by_hand["edit"]) == (4, None, [], None)
    assert by_hand["unexplained"].startswith("No prompt is known, because no logged edit wrote this")


def test_a_chain_whose_planning_session_is_gone_says_so(repo):
    repo.log.path.unlink()
    answer = Library().why(repo.path / "scales.py", 1)
    assert links(answer.reasons[0].chain) == [("plan", PLAN)]
    assert any(repo.log.id in note and "gone" in note for note in answer.notes)


def test_an_older_version_needs_no_file(repo):
    repo.git("rm", "zones.py")
    repo.commit("No zones")
    assert Library().why(repo.path / "zones.py", 1, rev="HEAD~1").reasons[0].ordinal == 3


def test_a_blank_line_has_its_neighbours_reason(repo):
    assert Library().why(repo.path / "zones.py", 4).reasons[0].ordinal == 3


def test_a_blank_line_is_traced_without_its_neighbours_commits(repo):
    repo.append(None, "scales.py", "\nlater = weigh(the_rest)\n")
    repo.commit("Later")
    answer = Library().blame(repo.path / "scales.py", 5, 5)
    assert ([commit.subject for commit in answer.commits], answer.lines[0].session) == (["Later"], None)


def test_the_terminal_marks_the_line_and_fits_one_screen(home):
    repo = Repo(home)
    log = repo.session("\n".join(f"Need number {number} for the islands" for number in range(300)))
    log.say("\n".join(f"- Idea number {number}, {'at some length ' * 7}" for number in range(300)) + "\nShall I?")
    log.prompt("yes")
    repo.write(log, "zones.py", code("zone", 500))
    shown = output_of("why", "zones.py:300:5", cwd=repo.path).splitlines()
    assert len(shown) <= 40 and shown[-1].strip() == f"backstory show {log.id} --prompt 2"
    assert [row.split() for row in shown if "▶" in row] == [
        ["300", "▶", "+", *code("zone", 500).split("\n")[299].split()]
    ]
    assert any(row.split() == ["In", "def", "zone(basket):"] for row in shown)
    assert any("not committed yet" in row for row in shown)


def test_a_password_that_only_a_tool_gave_away_is_masked_in_a_proposal(home):
    repo, secret = Repo(home), password()
    log = repo.session(NEED)
    log.read(".env", f"DB_PASSWORD={secret}\n")
    log.say(f"I would log in with {secret} and read the zones. Shall I?")
    log.prompt("yes")
    repo.write(log, "zones.py", code("zone"))
    assert secret not in repr((Library().why(repo.path / "zones.py", 1), Library().blame(repo.path / "zones.py")))


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["cart.py:4"], 1, "has only 3 lines"),
        (["empty.py:1"], 1, "has only 0 lines"),
        (["../outside.py:1"], 1, "not in a git repository"),
        (["logo.png:1"], 1, "binary"),
        (["cart.py:1", "--rev", "nowhere"], 1, "nowhere"),
        (["cart.py"], 2, "names no line"),
        (["cart.py:3-2"], 2, "not a range"),
    ],
)
def test_bad_input_names_its_cause(home, arguments, status, cause):
    repo = Repo(home)
    for file, content in {"empty.py": "", "../outside.py": "x\n", "logo.png": b"\0"}.items():
        repo.put(file, content)
    done = backstory("why", *arguments, cwd=repo.path)
    assert (done.returncode, done.stdout) == (status, b"") and cause in done.stderr.decode().splitlines()[0]


def test_reviews_and_blames_give_each_prompt_its_chain(repo):
    assent, plan = Library().review(repository=repo.path).prompts
    assert [kind for kind, _ in links(assent.chain)] == ["request", "proposal", "prompt", "correction"]
    assert plan.headline == "Weigh each parcel"
    assert Library().blame(repo.path / "zones.py", 5, 6).prompts == [assent]


@pytest.mark.parametrize("format", ["html", "md"])
def test_an_export_holds_the_reasons_unless_it_is_whole_and_says_which(repo, format):
    def exported(**options):
        with repo.reviewer() as reviewer:
            return review_file(export_review(reviewer, repo.library().sealer, format, **options), format)

    for reasons in exported(), exported(full=True):
        assert all(words in reasons for words in (NEED, "leave Skye out", "by the gram", "how heavy parcels"))
        assert "PRIVATE" not in reasons and "holds only the reasons" in reasons
    assert ("+def weigh(basket):" in reasons) == (format == "html")
    prompts = exported(all_prompts=True)
    assert "PRIVATE letter" in prompts and "PRIVATE salaries" not in prompts
    whole = exported(whole=True)
    assert "PRIVATE salaries" in whole and "holds the whole sessions" in whole


def test_no_title_in_a_review_or_its_pack_tells_what_is_left_out(repo, tmp_path):
    repo.log.raw({"type": "ai-title", "aiTitle": "A PRIVATE letter"})
    output_of("review", "-o", page := tmp_path / "review.html", cwd=repo.path)
    told = backstory("pack", "-o", pack := tmp_path / "reasons.backstory", cwd=repo.path)
    packed = json.dumps(records_in(pack.read_bytes()))
    assert NEED in packed
    assert "PRIVATE" not in page.read_text("utf-8") + packed + (told.stdout + told.stderr).decode()


def test_the_title_of_some_exported_prompts_tells_nothing_of_the_others(home, tmp_path):
    log = ClaudeLog(home)
    log.prompt("Draft my PRIVATE letter to the landlord")
    log.say("I would send the PRIVATE letter by post. Shall I?")
    log.prompt("ok, post it")
    log.raw({"type": "ai-title", "aiTitle": "A PRIVATE letter"})
    output_of("show", log.id, "--prompts", "2", "-o", file := tmp_path / "part.md")
    assert "# ok, post it" in file.read_text("utf-8") and "PRIVATE" not in file.read_text("utf-8")


def test_the_terminal_gives_the_end_of_a_proposal_that_the_headline_lacks(home):
    repo = Repo(home)
    log = repo.session(NEED)
    log.say(f"{'The rate ignores the postcode. ' * 20}I would keep the zones in a table.")
    log.prompt("yes, keep the zones in a sorted table")
    repo.write(log, "zones.py", code("zone"))
    repo.commit("Zones", by=log)
    shown = " ".join(backstory("review", cwd=repo.path).stdout.decode().split())
    assert "Proposal: …" in shown and "I would keep the zones in a table." in shown


@pytest.mark.parametrize(
    ("diff", "file", "number", "place"),
    [
        ("@@\n+a()\n+end\n+b()\n+end", ["top", "b()", "end"], 3, 4),  # its neighbour tells equal rows apart
        ("@@\n-end\n end\n@@\n+end", ["end"], 1, 4),
        ("@@\n+f(a,b)", ["    f(a, b)"], 1, 1),
        ("@@\n+x\n+call(first, second)", ["call(", "    first,", "    second", ")"], 2, 2),
        ("@@\n-old_name\n+new_name", ["total = new_name + 1"], 1, 2),
        ("@@\n+say('hello there')", ['say("hello there")'], 1, 1),
        ("@@\n+something else", ["unrelated"], 1, None),
    ],
)
def test_a_line_is_found_in_its_edit(diff, file, number, place):
    assert ParsedEdit(diff).locate(file, [number]) == ({place: number} if place else {})
