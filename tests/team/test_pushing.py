"""What a push stores, what it refuses, and what a removal leaves."""

import copy
import signal
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest
from msgspec import to_builtins

from backstory import Rules
from backstory._packs import format
from backstory._packs.limits import MIB, PackLimits
from backstory._packs.protocol import digest_of
from backstory._render import Sealer
from backstory._team.accounts import events, members
from backstory._team.store import pushing
from backstory._team.store.renewal import renew
from backstory._team.store.source import Store
from support import secrets
from support.packs import compressed, records_in, sessions_in
from support.pushes import SHOP, answer, everything_stored, made_session, pack_of, push
from support.team import ADMIN, AUTHOR, REVIEWER, ROBOT, team_process, team_thread


@pytest.fixture
def author(team):
    return team.member(AUTHOR)


def prompts_of(client, id, **parameters):
    return [prompt["text"] for prompt in answer(client, f"/api/sessions/{id}", **parameters)["session"]["prompts"]]


def needed(client, *sessions, repository=None):
    offered = [{"agent": s.facts.agent, "id": s.facts.id, "digest": digest_of(s)} for s in sessions]
    return answer(client, "/api/v1/changes", {"sessions": offered, "repository": to_builtins(repository)})["needed"]


def keeping(session, *numbers):
    """Leave out the texts of all prompts but these, as the reasons for a range do."""
    reduced = copy.deepcopy(session)
    for number, each in enumerate(reduced.turns):
        if number not in numbers:
            each.turn.text = each.items[0].text = None
    return reduced


def test_a_repeated_push_is_not_needed_and_changes_nothing(team, author):
    one, two = made_session("one"), made_session("two")
    assert needed(author, one, two) == [0, 1]
    assert push(author, one) == {"added": 1}
    before = answer(author, "/api/v1/sessions", {})

    assert needed(author, one, two) == [1]
    assert push(author, one) == {"unchanged": 1}
    assert answer(author, "/api/v1/sessions", {}) == before
    assert needed(team.member(REVIEWER), one) == needed(author, one, repository=SHOP) == [0]
    with team.database.read() as connection:
        assert [e.subject for e in events.latest(connection, 99) if e.action == "pushed"] == ["session one"]


def test_pushes_of_one_session_merge(author):
    whole = made_session("one", "Add the tax", "Round the tax", "Print the tax")
    first, last = keeping(whole, 0), keeping(whole, 2)
    push(author, first)

    assert push(author, last) == {"changed": 1}
    assert prompts_of(author, "one") == ["Add the tax", "[…]", "Print the tax"]
    assert needed(author, first, last, whole) == [2]
    push(author, made_session("one", "Add the tax"))  # from when the log was shorter
    assert prompts_of(author, "one") == ["Add the tax", "[…]", "Print the tax"]


def test_pushing_again_mends_a_leak_however_often_it_comes_back(team, author):
    leaky, mended = made_session("one", "Ask about bluefinch"), made_session("one", "Ask about xxxxxxxxx")
    for session in leaky, mended, leaky, mended:
        assert needed(author, session) == [0]
        push(author, session)

    assert b"bluefinch" not in everything_stored(team.database)


def test_a_hand_made_pack_is_masked_and_belongs_to_its_token(team, author):
    token, address = secrets.github_token(), secrets.email()
    planted = f"see {token} {address} /home/pat/shop"
    session = made_session("one", planted, edits=[token], title=planted, branch=token, working_dir="/home/pat/shop")
    records = records_in(pack_of(session, repository=format.Repository(f"git.example/{token}")))
    records[0]["author"] = records[1]["user_email"] = ADMIN

    assert author.post("/api/packs", content=compressed(records)).json()["masked"] == 1
    assert [each["user_email"] for each in answer(author, "/api/sessions")] == [AUTHOR]
    stored = everything_stored(team.database).lower()
    assert b"~/shop" in stored
    assert [word for word in (token[4:], address, "/home/pat") if word.lower().encode() in stored] == []


def test_a_pack_that_is_damaged_at_its_end_stores_nothing(author):
    pack = pack_of(made_session("one"), made_session("two"))
    later = records_in(pack)
    later[0]["version"] = 99
    refused = {pack[:-9]: "cut short", b"no pack": "not a pack", b"": "cut short", compressed(later): "upgrade"}
    refused[pack_of(made_session("one"), made_session("t\0o"))] = "no NUL"
    refused[pack_of(made_session("one"), made_session("long " * 2000))] = "1 to 256 characters"
    refused[compressed([*records_in(pack)[:2], rb'{"type":"turn","kind":"prompt","number":0,"text":"\ud800"}'])] = (
        "line 3"
    )
    for data, cause in refused.items():
        response = author.post("/api/packs", content=data)
        assert (response.status_code, cause in response.text) == (400, True), response.text
    assert answer(author, "/api/sessions") == []


def test_a_push_is_bounded_as_sent_and_as_it_is_decompressed(author, monkeypatch):
    monkeypatch.setattr(pushing, "_LIMITS", PackLimits(pack=MIB))
    bomb = pack_of(made_session("one", "a " * MIB))
    assert len(bomb) < 1000
    assert author.post("/api/packs", content=bomb).status_code == 413
    assert author.post("/api/packs", content=bytes(64 * MIB + 1)).status_code == 413


def test_odd_text_breaks_neither_database(author):
    odd = "nul\0byte 'quote\\ " + "é" * 40_000 + " " + "w" * 3000 + " 𝔘 \u0301 after"
    session = made_session("one", odd, edits=[odd], title=odd, branch=odd, working_dir=odd)
    session.facts.started_at = session.facts.ended_at = None
    session.turns[0].items.append(format.Usage(odd, input_tokens=format.LARGEST_COUNT))
    push(author, session, repository=format.Repository(odd, odd))

    assert prompts_of(author, "one")[0].startswith("nul\0byte")
    for words in "nul byte", "w" * 3000, "after":
        assert len(answer(author, "/api/search", q=words)) == 1
    assert answer(author, "/api/search", q="w" * 2999 + "v") == []
    for name in "id", "user", "project", "branch", "file":
        assert answer(author, "/api/v1/sessions", {name: odd + "?"})["total"] == (name == "branch")
    for path in "/api/search?q=%00%ED%A0%80", "/fragments/rail?q=a%00/b&user=%00&branch=%00&project=%00&seek=%00":
        assert author.get(path).status_code == 200
    assert author.get("/api/sessions/%00").status_code == author.delete("/api/sessions/%00").status_code == 404


def test_two_members_may_push_one_id(team, author):
    reviewer = team.member(REVIEWER)
    push(author, made_session("one", "The author's"))
    push(reviewer, made_session("one", "The reviewer's"))

    for path in "/api/sessions/one", "/api/sessions/one/activity/t1", "/api/v1/pack?id=one":
        assert author.get(path).status_code == 409
    assert prompts_of(reviewer, "one", user=AUTHOR.upper()) == ["The author's"]
    assert team.member(ADMIN, "admin").delete("/api/sessions/one").status_code == 409
    assert reviewer.delete("/api/sessions/one").status_code == 204
    assert prompts_of(reviewer, "one") == ["The author's"]


def test_sessions_whose_ids_are_masked_alike_are_not_merged(author):
    first, second = (made_session(secrets.github_token()[:-1] + end, minute=n) for n, end in enumerate("AB"))
    assert author.post("/api/packs", content=pack_of(first, second)).status_code == 400
    push(author, first)
    assert author.post("/api/packs", content=pack_of(second)).status_code == 409


def test_only_the_owner_or_an_admin_removes(team, author):
    push(author, made_session("one"))
    for other in team.member(REVIEWER), team.member(ROBOT, "read-only"):
        assert other.delete("/api/sessions/one", params={"user": AUTHOR}).status_code == 403
    assert author.delete("/api/sessions/on").status_code == 404

    assert team.member(ADMIN, "admin").delete("/api/sessions/one").status_code == 204
    assert author.delete("/api/sessions/one").status_code == 404


def test_a_removal_leaves_none_of_the_text(team, author):
    followed = []
    team.app.state.team.store.on_removal.append(lambda _, key: followed.append(key))
    doomed = made_session("one", "Feed the zebrafish", branch="zebrafish", edits=["zebrafish.py"])
    push(author, doomed, repository=format.Repository("git.example/zebrafish"))
    push(author, made_session("two", "Feed the cat"))
    assert b"zebrafish" in everything_stored(team.database)

    assert author.delete("/api/sessions/one").status_code == 204
    assert followed == [("codex", "one", AUTHOR)]
    assert b"ebrafish" not in everything_stored(team.database)
    assert [hit["run_id"] for hit in answer(author, "/api/search", q="feed")] == ["two"]
    assert answer(author, "/api/v1/sessions", {})["total"] == 1
    assert needed(author, doomed) == [0]


def test_a_session_comes_back_as_the_pack_that_went_in(author):
    session = made_session("one", "Add the tax", "Round it", edits=["tax.py"])
    push(author, session, repository=SHOP)
    response = author.get("/api/v1/pack", params={"id": "one", "agent": "codex", "user": AUTHOR})

    assert sessions_in(response.content) == [session]
    assert records_in(response.content)[0]["repository"] == to_builtins(SHOP)
    assert response.headers["ETag"].strip('"') == answer(author, "/api/v1/sessions", {})["sessions"][0]["version"]


def test_a_new_rule_reaches_what_was_stored_before_it(team, author):
    push(author, made_session("one", "Ask about bluefinch today"))
    store = Store(team.database, Sealer("/", Rules(patterns=["bluefinch"])))
    renew(store, pytest.fail)

    assert b"bluefinch" not in everything_stored(team.database)
    assert answer(author, "/api/search", q="today")[0]["snippet"] == "Ask about xxxxxxxxx today"
    assert store.revision() == 2


def test_no_hash_is_kept_of_what_a_new_rule_masks(team, author):
    before, after = (made_session("one", f"Ask about {word} today") for word in ("bluefinch", "xxxxxxxxx"))
    offer = {"sessions": [{"agent": "codex", "id": "one", "digest": digest_of(each)} for each in (before, after)]}
    push(author, before)
    assert answer(author, "/api/v1/changes", offer) == {"needed": [1]}

    renew(Store(team.database, Sealer("/", Rules(patterns=["bluefinch"]))), pytest.fail)

    assert answer(author, "/api/v1/changes", offer) == {"needed": [0]}


def test_a_push_that_another_overtakes_is_merged_with_it(team, author, monkeypatch):
    whole = made_session("one", "Add the tax", "Round the tax")
    store, write = Store(team.database, Sealer("/")), team.database.write
    with team.database.read() as connection:
        member = members.find(connection, AUTHOR)

    def write_after_another():
        monkeypatch.undo()
        push(author, keeping(whole, 1))
        return write()

    monkeypatch.setattr(team.database, "write", write_after_another)
    assert pushing.push(store, member, pack_of(keeping(whole, 0))).changed == 1
    assert prompts_of(author, "one") == ["Add the tax", "Round the tax"]


def test_pushes_to_two_processes_lose_and_double_nothing(database_url):
    prompts = [f"Step number{n}" for n in range(12)]
    whole = made_session("one", *prompts)
    with team_process(database_url) as first, team_process(database_url) as second, ThreadPoolExecutor(6) as pool:
        token = first.token(AUTHOR)
        clients = [server.client(token) for server in (first, second) * 6]
        counts = list(pool.map(lambda n: push(clients[n], keeping(whole, n), made_session(f"own{n}")), range(12)))

        assert sum(count["added"] for count in counts) == 13
        assert prompts_of(clients[0], "one") == prompts
        assert len(answer(clients[1], "/api/search", q="step")) == 12
        page = answer(clients[1], "/api/v1/sessions", {})
        assert page["total"] == len(page["sessions"]) == 13


def test_a_push_under_which_postgresql_stops_can_be_run_again(postgres, monkeypatch):
    def stop_at_the_second(connection, by, action, subject, record=events.record):
        if subject == "session two":
            postgres.stop()
        record(connection, by, action, subject)

    sessions = made_session("one"), made_session("two")
    with postgres.database() as url, team_thread(url) as team:
        author = team.member(AUTHOR)
        with monkeypatch.context() as patch:
            patch.setattr(events, "record", stop_at_the_second)
            status = author.post("/api/packs", content=pack_of(*sessions)).status_code
            reading = author.get("/fragments/rail").status_code
        postgres.start()

        assert (status, reading) == (503, 503)
        assert push(author, *sessions) == {"added": 2}


# The server kills itself once the first of a pack's sessions has been written.
_DYING = """
import os, signal
from backstory._team.accounts import events
record = events.record
events.record = lambda c, by, action, subject: (
    os.kill(os.getpid(), signal.SIGKILL) if subject == "session two" else record(c, by, action, subject)
)
"""


def test_a_kill_in_the_middle_of_a_push_leaves_nothing_half_done(team, author, database_url, tmp_path, monkeypatch):
    push(author, made_session("one", "Add the tax"))
    sessions = made_session("one", "Add the tax", "Round the tax"), made_session("two", "Print the tax")
    (tmp_path / "sitecustomize.py").write_text(_DYING)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with team_process(database_url) as dying:
        with pytest.raises(httpx2.TransportError):
            push(dying.member(AUTHOR), *sessions)
        assert dying.process.wait() == -signal.SIGKILL

    assert prompts_of(author, "one") == ["Add the tax"]
    assert len(answer(author, "/api/search", q="tax")) == answer(author, "/api/v1/sessions", {})["total"] == 1
    assert push(author, *sessions) == {"added": 1, "changed": 1}
