"""The team server answers as the local viewer does, and reads no more than it shows."""

import re

import pytest
from msgspec import to_builtins

from backstory import Filter
from backstory._index.summaries import SUMMARIES
from backstory._packs import format
from backstory._packs.masking import seal_run
from backstory._packs.protocol import digest_of
from backstory._packs.reader import PackReader
from backstory._readers.registry import open_log
from backstory._render import Sealer
from backstory._team.store import index, reading, search
from support.claude import ClaudeLog
from support.library import library_in
from support.pushes import SHOP, START, answer, made_session, push, session_of
from support.team import AUTHOR, REVIEWER, ROBOT


@pytest.fixture
def author(team):
    return team.member(AUTHOR)


@pytest.fixture
def log(home):
    log = ClaudeLog(home, branch="feature/discounts")
    log.say("Before any prompt.")
    log.prompt("Add a discount to the cart")
    log.edit("cart.py", "return total", "return total * 0.9")
    log.run("pytest -q tests/test_rounding.py", "1 failed: kumquat", failed=True)
    helper = log.spawn("Find every caller")
    helper.run("grep -rn total", "checkout.py:7")
    log.say("The discount is applied, as the café wanted.")
    log.prompt("日本語のメッセージを追加")
    log.run("cat > /home/dev/shop/notes.txt <<'E'\nhello\nE")
    log.say("It rounds half up, so the cart has a discount.")
    return log


def ids(client, **query):
    return [held["session"]["run_id"] for held in answer(client, "/api/v1/sessions", query)["sessions"]]


def test_a_session_is_served_as_its_log_is_read(team, author, home, log):
    masked = seal_run(open_log(log.path, None).run, Sealer(str(home)).for_sessions()).value
    push(author, masked)
    robot, library = team.member(ROBOT, "read-only"), library_in(home)

    for after in 0, 1, 5:
        expected = to_builtins(library.read(log.id, after=after, cost=True))
        expected["session"]["user_email"] = AUTHOR
        served = answer(robot, f"/api/sessions/{log.id[:8]}", after=after)
        for activity in [*served["activity"].values(), *expected["activity"].values()]:
            activity["tool_calls"] = [call["output"] for call in activity["tool_calls"]]  # their inputs lose the home
        assert served == expected
    assert served["session"]["cost_usd"] > 0
    assert answer(robot, "/api/sessions") == [served["session"] | {"prompts_truncated": True}]
    assert answer(robot, f"/api/sessions/{log.id}/activity/t0")["messages"][0]["text"] == "Before any prompt."
    assert robot.get(f"/api/sessions/{log.id}/activity/t3").status_code == 404
    offer = {"sessions": [{"agent": "claude_code", "id": log.id, "digest": digest_of(masked)}]}
    assert answer(author, "/api/v1/changes", offer) == {"needed": []}


def test_only_the_prompts_that_are_shown_are_loaded(author, monkeypatch):
    push(author, made_session("one", *(f"Task number{n}" for n in range(1, 201))))
    loaded, load = [], reading._StoredOutline._load
    monkeypatch.setattr(reading._StoredOutline, "_load", lambda self, n: loaded.append(n) or load(self, n))

    assert answer(author, "/api/sessions/one/activity/t150")["messages"][0]["text"] == "Reply 150."
    assert loaded == [0, 150]
    loaded.clear()
    card = author.post("/fragments/card", json={"id": f"{AUTHOR}/one", "first": 101}).text
    assert re.findall(r"number(\d+)", card)[1:] == [str(n) for n in range(101, 121)]
    assert loaded == [0, *range(101, 121)]


def test_pages_follow_one_another_while_sessions_come_and_go(author):
    push(author, *(made_session(f"s{n}", minute=n // 2) for n in range(7)))
    response = author.get("/api/sessions", params={"limit": 3, "user": AUTHOR})
    listed = [session["run_id"] for session in response.json()]
    push(author, made_session("newer", minute=99))
    author.delete("/api/sessions/s4")
    while "next" in response.links:
        response = author.get(response.links["next"]["url"])
        listed += [session["run_id"] for session in response.json()]

    assert listed == [f"s{n}" for n in reversed(range(7))]
    for wrong in {"limit": 0}, {"limit": 1001}, {"after": "9" * 30 + "_1"}:
        assert author.get("/api/sessions", params=wrong).status_code == 400


def test_the_filters(team, author):
    push(author, made_session("ab-1", edits=["src/cart.py"], branch="tax"), repository=SHOP)
    push(author, made_session("ab-2", minute=10, reads=["src/cart.py"], working_dir="~/shop-api/.worktrees/a"))
    push(team.member(REVIEWER), made_session("cd-3", minute=20, agent="claude_code", working_dir="~/shop-api"))

    assert ids(author) == ["cd-3", "ab-2", "ab-1"]
    assert ids(author, id="AB") == ids(author, user=AUTHOR) == ids(author, file="cart.py") == ["ab-2", "ab-1"]
    assert ids(author, project="acme/shop") == ids(author, branch="tax") == ["ab-1"]
    assert ids(author, repository=to_builtins(SHOP)) == ["ab-1"]
    assert ids(author, project="API") == ids(author, since="2026-03-02T09:05:00Z") == ["cd-3", "ab-2"]
    assert ids(author, agents=["Claude"]) == ["cd-3"]
    assert ids(author, until="2026-03-02T09:10:00Z") == ["ab-1"]
    assert ids(author, file="art.py") == ids(author, user="nobody@team.example") == ids(author, file="/") == []


def test_the_sessions_that_edited_some_paths_of_a_repository(author, log):
    fork, shallow = format.Repository("git.example/pat/shop", SHOP.root_commit), format.Repository(SHOP.remote)
    for name, repository in {
        "fork": fork,
        "shallow": shallow,
        "other": format.Repository("a/b", "1"),
        "no": None,
    }.items():
        push(author, made_session(name, edits=["src/cart.py"]), repository=repository)
    push(author, made_session("reader", reads=["src/cart.py"], edits=["lib/cart.py"]), repository=SHOP)
    push(author, session_of(log), repository=SHOP)
    shop = to_builtins(SHOP)

    assert ids(author, repository=shop, edited=["src/cart.py", "README.md"]) == ["no", "shallow", "fork"]
    assert ids(author, repository=shop, edited=["notes.txt"]) == [log.id]  # through the shell
    assert ids(author, repository=shop, edited=[]) == []
    push(author, made_session("other", edits=["src/cart.py"]), repository=SHOP)
    assert "other" in ids(author, repository=shop, edited=["src/cart.py"])


def test_a_search_finds_what_the_local_one_does(author, home, log):
    push(author, session_of(log))
    library, found = library_in(home), 0
    queries = ["discount", "CAFE", "cart discount", '"a discount to"', '"discount a"', "disc", '"disc"', "メッセージ"]
    queries += [
        "test_rounding.py",
        "/home/dev/shop/notes",
        "kumquat",
        "half -up",
        "\"( & ! '",
        "a:* | b",
        "ジメ",
        "the " * 300,
    ]
    for query in queries:
        local = {(hit.ordinal, hit.snippet, AUTHOR) for hit in library.search(query)}
        hits = answer(author, "/api/search", q=query)
        assert {(hit["ordinal"], hit["snippet"], hit["user_email"]) for hit in hits} == local, query
        found += len(local)
    assert found > 12
    assert [hit["ordinal"] for hit in answer(author, "/api/search", q="discount")] == [1, 2]
    assert answer(author, "/api/search", q="discount", user=REVIEWER) == []
    (hit,) = answer(author, "/api/v1/search", {"text": "cafe", "query": {"branch": "feature/discounts"}})
    assert "\x02café\x03" in hit["snippet"]


@pytest.mark.parametrize("any_word", [False, True])
def test_word_forms_and_questions_rank_as_they_do_locally(author, home, any_word):
    log = ClaudeLog(home)
    log.prompt("Hooks, hooks: stop overwriting hooks")
    log.prompt("Some day, when there is time for it, overwrite the hook that the installer left behind")
    log.prompt("Who wrote the hook?")
    log.prompt("The lockfile was overwritten")
    log.prompt("Why do we do that?")
    push(author, session_of(log))
    expected = {
        "overwrite hook": [2, 1, 3, 4] if any_word else [2, 1],
        "overwriting hooks": [1, 2, 4, 3] if any_word else [1, 2],
        '"hooks"': [1],
        "instal overwrites": [2, 4, 1] if any_word else [2],
        "why do we overwrite lockfiles at night?": [4, 2, 1] if any_word else [],
    }
    library = library_in(home)
    for query, ordinals in expected.items():
        local = [(hit.ordinal, hit.snippet) for hit in library.hits(query, any_word=any_word).value]
        served = answer(author, "/api/v1/search", {"text": query, "query": {}, "any_word": any_word})
        assert [(hit["ordinal"], hit["snippet"]) for hit in served] == local, query
        assert [ordinal for ordinal, _ in local] == ordinals, query


def test_a_search_reaches_the_end_of_a_passage_that_no_vector_holds(author):
    many = " ".join(f"word{n}" for n in range(70_000))
    push(author, made_session("one", f"{many} plum kettle"), made_session("two", "kettle plum"))

    assert [hit["run_id"] for hit in answer(author, "/api/search", q='"plum kettle" word7')] == ["one"]
    assert answer(author, "/api/search", q="word7 absent") == []


def test_a_filter_applies_before_the_latest_matches_are_ranked(team, author, monkeypatch):
    monkeypatch.setattr(search, "MOST_RANKED", 1)
    push(author, made_session("old", "Add the tax"))
    push(team.member(REVIEWER), made_session("new", "Add the tax"))

    (hit,) = answer(author, "/api/v1/search", {"text": "tax", "query": {"user": AUTHOR, "limit": 1}})
    assert hit["held"]["session"]["run_id"] == "old"


def test_a_pack_names_the_root_commit_that_any_push_knew(author):
    for repository in format.Repository(SHOP.remote), SHOP:
        push(author, made_session("one"), repository=repository)

    assert PackReader(author.get("/api/v1/pack?id=one").content, "the pack").header.repository == SHOP


def test_tool_output_is_searched_in_a_few_sessions_at_a_time(author, log, monkeypatch):
    push(author, session_of(log), made_session("two"))
    deep = {"q": "kumquat", "deep": 1}
    assert "<mark>kumquat</mark>" in author.get("/fragments/rail", params=deep).text

    monkeypatch.setattr(index, "_MOST_SEARCHED_DEEPLY", 1)
    assert "choose a person" in author.get("/fragments/rail", params=deep).json()["error"]


def test_the_library_answers_from_the_database(team, author, log):
    push(author, made_session("one", branch="feature/tax"), made_session("two", minute=1), repository=SHOP)
    push(team.member(REVIEWER), made_session("one", minute=2))
    library, everything = team.app.state.team.viewer.library, Filter()

    choices = library.choices(Filter(project="acme/shop")).value
    assert (choices.users, choices.projects) == ([AUTHOR, REVIEWER], ["shop", "acme/shop"])
    assert (choices.agents, choices.branches) == ({"codex": "Codex"}, ["feature/tax"])
    assert [library.position(f"{user}/one", everything) for user in (REVIEWER, AUTHOR, ROBOT)] == [0, 2, None]
    assert [library.named(text, everything, limit=9).value.total for text in ("TAX", "ture/t", "ta", "%/%")] == [
        1,
        1,
        0,
        0,
    ]
    assert [session.user_email for session in library.list(Filter(until=START.replace(minute=1)))] == [AUTHOR]
    assert library.read("two").session.user_email == AUTHOR


def test_an_extract_is_kept_until_its_session_changes(team, author, monkeypatch):
    push(author, made_session("one", "Add the tax"), made_session("two"))
    viewer, opened = team.app.state.team.viewer, []
    store = team.app.state.team.store
    monkeypatch.setattr(store, "open", lambda ref, open=store.open, **_: opened.append(ref.run_id) or open(ref))

    def prompts():
        return [summary.session.prompts_total for _, summary in viewer.index.extracts(SUMMARIES, Filter())]

    assert prompts() == prompts() == [1, 1]
    push(author, made_session("one", "Add the tax", "Round it"))
    assert prompts() == [1, 2]
    assert opened == ["two", "one", "one"]
    assert viewer.library.listing(summed=True).value.sums.run_ids == ["two", "one"]
