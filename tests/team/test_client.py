"""`push`, `unpush` and `--team`, against a real server on each database."""

import json
import os
import shutil
import subprocess
from functools import partial

import pytest
from msgspec import to_builtins
from msgspec.structs import replace
from playwright.sync_api import expect

from backstory import BackstoryError, Filter, Library
from backstory._client.connection import Connection, ServerError
from backstory._client.login import Login
from backstory._client.sending import Frame, send_sessions
from backstory._library.pushing import Push
from backstory._packs import format
from backstory._packs.masking import seal_again
from backstory._packs.reader import PackReader
from backstory._packs.writer import Label
from backstory._render import Sealer
from backstory._review.git.branches import branch_of
from backstory._review.git.repository import Repository
from backstory._sealed import Sealed
from backstory._team import commands
from backstory._team.store import search
from support.browser import serious_findings
from support.claude import ClaudeLog
from support.command import COMMAND, backstory
from support.mcp import started
from support.pushes import answer, everything_stored, made_session, push, session_of
from support.repository import Repo, code
from support.reviews import revision_of
from support.server import Server
from support.team import ADMIN, AUTHOR, REVIEWER, ROBOT

NEED = "Parcels to the islands are charged the mainland rate"
WEIGHING = "Work out how heavy parcels should be charged"


@pytest.fixture
def repo(tmp_path_factory):
    """On the author's machine: an assent wrote zones.py, and a plan that was made in that session wrote scales.py."""
    repo = Repo(tmp_path_factory.mktemp("author"))
    repo.log = log = repo.session("Draft my PRIVATE letter to the landlord")
    log.prompt(NEED)
    log.say("I would keep the zones in a table. Shall I?")
    log.prompt("yes")
    log.say("Each zone gets a function.")
    repo.write(log, "zones.py", code("zone"))
    log.prompt(WEIGHING)
    repo.later = repo.session("/clear")
    repo.later.carry_out("# Weigh each parcel\n\nThe carrier bills by the gram.", log)
    repo.write(repo.later, "scales.py", code("weigh"))
    repo.edit(repo.later, "cart.py", "    total_part_1 = compute_total(basket, 1)\n", "")
    repo.append(None, "scales.py", "by_hand = weigh(everything)\n")
    repo.commit("Zones and scales", by=repo.later)
    return repo


def run(environment, *arguments, status=0, **options):
    done = backstory(*arguments, env={**os.environ, **environment}, **options)
    assert done.returncode == status, done.stderr.decode()
    return done.stdout.decode(), done.stderr.decode()


@pytest.fixture
def as_author(team, repo):
    return partial(run, team.environment(AUTHOR) | {"HOME": str(repo.home)}, cwd=repo.path)


@pytest.fixture
def colleague(team, monkeypatch):
    """This process is a colleague's, who has no log."""
    for name, value in team.environment(REVIEWER).items():
        monkeypatch.setenv(name, value)
    return Library(team=True)


@pytest.fixture
def requests(monkeypatch):
    """This lists the path, the body and the query of each request that this process makes."""
    made, request = [], Connection.request

    def noted(self, method, path, body=b"", *more, **options):
        made.append((path, body, options.get("query")))
        return request(self, method, path, body, *more, **options)

    monkeypatch.setattr(Connection, "request", noted)
    return made


def fresh_clone(repo, home):
    repo.git("clone", str(repo.path), str(home / "elsewhere"))
    return home / "elsewhere"


def test_the_day_of_a_pull_request(team, repo, as_author, page, home):
    link = as_author("push", "--yes")[0].strip()

    page.goto(link)
    expect(page.locator("h1")).to_have_text("Sign in")
    page.goto(team.link(REVIEWER))
    page.get_by_role("button", name="Sign in").click()
    expect(page.locator(".pushed")).to_contain_text(AUTHOR)
    expect(page.locator(".verdict")).to_have_text("6 of 7 added lines (85%) come from 2 prompts in 2 sessions.")
    page.locator(".rows [data-line]", has_text="zone_part_1").click()
    expect(page.locator(".cause.lit .label")).to_have_text(["Request", "Proposal", "Prompt", "Remark"])
    expect(page.locator(".cause.lit .typed").first).to_have_text(NEED)
    expect(page.locator(".writing:visible .added")).to_contain_text("+def zone(basket):")
    assert serious_findings(page) == []
    page.locator(".cause.lit .onward").click()
    expect(page.locator(".session", has_text=repo.log.id[:8]).locator(".person")).to_have_text(AUTHOR)
    assert "PRIVATE" not in page.content()
    page.locator(".pushed a").click()
    expect(page.get_by_role("link", name="work", exact=True)).to_have_attribute("href", link.removeprefix(team.url))
    assert serious_findings(page) == []

    mine = json.loads(as_author("why", "scales.py:1-4", "--json")[0])["reasons"]
    shutil.rmtree(repo.home / ".claude")
    repo.wait(days=200)
    repo.git("mv", "scales.py", "weights.py")
    repo.commit("Rename")
    as_maintainer = partial(run, team.environment(ADMIN), cwd=fresh_clone(repo, home))
    theirs = json.loads(as_maintainer("why", "weights.py:1-4", "--team", "--json")[0])["reasons"]
    assert theirs == [mine[0] | {"user_email": AUTHOR}, mine[1]]
    shown = as_maintainer("why", "weights.py:2", "--team")[0]
    assert WEIGHING in shown and AUTHOR in shown and f"show {repo.later.id} --prompt 2 --team" in shown


def test_nothing_leaves_unasked_and_a_repeat_sends_no_session(team, repo, as_author):
    reader = team.member(REVIEWER)
    assert "the messages of 1 commit, and the diff of 3 files" in as_author("push", "--dry-run")[0]
    assert "add --yes" in as_author("push", status=1)[1]
    assert answer(reader, "/api/sessions") == []

    first, again = (json.loads(as_author("push", "--yes", "--json")[0]) for _ in range(2))
    repo.append(repo.later, "scales.py", code("round"))
    repo.commit("Round")
    grown = json.loads(as_author("push", "main..HEAD", "--yes", "--json")[0])

    assert [each["sent"] for each in (first, again, grown)] == [2, 0, 1]
    assert first["link"] == again["link"] == grown["link"]
    assert "9 of 10 added lines" in reader.get("/fragments/review", params={"range": first["link"][-23:]}).text
    assert b"PRIVATE" not in everything_stored(team.database)


@pytest.mark.skipif(os.name != "posix", reason="it needs a pseudo-terminal")
def test_a_terminal_is_asked(team, repo):
    environment = os.environ | team.environment(AUTHOR) | {"HOME": str(repo.home)}
    for typed, count in (b"\n", 0), (b"y\n", 2):
        keyboard, terminal = os.openpty()
        with os.fdopen(keyboard, "wb", buffering=0) as keys, os.fdopen(terminal, "rb") as input:
            keys.write(typed)
            done = subprocess.run([*COMMAND, "push"], stdin=input, capture_output=True, cwd=repo.path, env=environment)
        assert b"Weigh each parcel" in done.stderr and b"every member can read it" in done.stderr
        assert len(answer(team.member(REVIEWER), "/api/sessions")) == count


def test_a_pushed_review_is_drawn_as_the_local_one_is(team, repo, as_author):
    id = as_author("push", "--yes")[0].strip().rpartition("/")[2]
    reviews = team.app.state.viewer.reviews

    with repo.reviewer() as local, reviews.use(reviews.visit(id)[1]) as stored:
        mine, theirs = local.overview.value, stored.overview.value
        assert to_builtins(replace(theirs, sessions=[])) == to_builtins(replace(mine, sessions=[], head=""))
        assert stored.diffs(range(3), 1, 3).value == local.diffs(range(3), 1, 3).value
        (step,) = {line.step for line in local.diffs([2]).value[0].hunks[0]}
        expected = local.writing(0, step, 2, 1).value
        expected.edits[2].call_id = ""
        assert stored.writing(0, step, 2, 1).value == expected


def test_a_long_diff_is_cut_and_says_so(team, repo, monkeypatch):
    monkeypatch.setattr("backstory._client.review._MOST_ROWS_OF_A_FILE", 300)
    repo.write(repo.session("List the rates"), "rates.py", code("rate", 400))
    repo.commit("Rates")
    with repo.reviewer() as reviewer:
        link = Push.of_range(reviewer, Sealer()).send(Connection(Login(team.url, token := team.token(AUTHOR)))).link
    id, reader = link.rpartition("/")[2], team.client(token)

    overview = reader.get("/fragments/review", params={"range": id}).text
    asked = {"revision": revision_of(reader, id), "file": 1, "prompt": 2, "step": 0, "line": 290}
    diff, edit = (reader.get(f"/fragments/review/{part}", params=asked).text for part in ("diff", "edit"))
    assert "cut short in 1 file" in overview and "406 of 407 added lines" in overview
    assert diff.count("<code data-line") == 300 and "more line" not in diff
    assert "rate_part_288 " in edit and "rate_part_1 " not in edit and "180 more lines" in edit


def test_a_local_review_page_opens_the_teams_sessions(repo, as_author, colleague, home):
    as_author("push", "--yes")
    server = Server("review", "origin/main..", "--team", "--port", "0", "--no-open", cwd=fresh_clone(repo, home))
    try:
        with server.open("/fragments/review") as overview:
            assert f'data-session="{AUTHOR}/{repo.log.id}"' in overview.read().decode()
        with server.open("/fragments/card", {"id": f"{AUTHOR}/{repo.log.id}"}) as card:
            assert NEED in card.read().decode()
    finally:
        server.stop()


def test_unpush_takes_a_sessions_words_from_reviews_and_from_caches(team, repo, as_author, colleague, home):
    link, reader, clone = as_author("push", "--yes")[0].strip(), team.member(REVIEWER), fresh_clone(repo, home)
    assert WEIGHING in repr(colleague.why(clone / "scales.py", 1)) and NEED in repr(
        colleague.why(clone / "zones.py", 1)
    )
    assert "--user" in run({}, "unpush", repo.log.id, status=1)[1]
    assert "(403)" in run({}, "unpush", repo.log.id, "--user", AUTHOR, status=1)[1]
    assert "give more" in as_author("unpush", repo.log.id[:3], status=1)[1]

    as_author("unpush", repo.log.id[:8])

    id = link.rpartition("/")[2]
    page = reader.get("/fragments/review", params={"range": id}).text
    assert "3 of 7 added lines" in page and "since been removed" in page and "bills by the gram" in page
    asked = {"revision": revision_of(reader, id), "file": 2}
    assert 'data-cause="unpushed"' in reader.get("/fragments/review/diff", params=asked).text
    answers = [colleague.why(clone / file, 1) for file in ("zones.py", "scales.py")]
    answers += [colleague.list(), colleague.search("parcels"), colleague.review("origin/main..", repository=clone)]
    seen = f"{page}{answers}".encode() + everything_stored(team.database)
    assert [words for words in (NEED, WEIGHING, "zones in a table", "Each zone") if words.encode() in seen] == []

    assert as_author("push", "--yes")[0].strip() == link
    assert NEED in reader.get("/fragments/review", params={"range": id}).text
    as_author("unpush", f"{link}?revision=1#p2")
    assert reader.get(link).status_code == 404


def test_why_fetches_only_the_files_candidates_and_names_only_paths(team, repo, as_author, colleague, requests, home):
    as_author("push", "--yes")
    shop, till = Repository(repo.path).name, format.Repository("git.example/acme/till", "7" * 40)
    push(team.member(ADMIN), made_session("reader", reads=["zones.py"], edits=["tax.py"]), repository=shop)
    push(team.member(ADMIN), made_session("namesake", edits=["zones.py"]), repository=till)

    (reason,) = colleague.why(fresh_clone(repo, home) / "zones.py", 2).reasons

    assert (reason.session, reason.user_email) == (repo.log.id, AUTHOR)
    _, (_, question, _), (_, _, fetched) = (each for each in requests if each[0] != "/api/version")
    assert json.loads(question) == {
        "repository": {"root_commit": shop.root_commit},
        "edited": ["zones.py"],
        "limit": 1000,
    }
    assert fetched["id"] == repo.log.id


def test_moved_lines_are_followed_to_the_session_that_wrote_them(repo, as_author, colleague, home):
    as_author("push", "--yes")
    repo.put("regions.py", code("region", 9) + repo.text("zones.py"))
    repo.put("zones.py", "import regions\n")
    repo.commit("Move by hand")

    blamed = colleague.blame(fresh_clone(repo, home) / "regions.py", 10)

    assert [(line.session, line.ordinal) for line in blamed.lines] == [(repo.log.id, 3)] * 3


def test_a_command_that_names_no_file_is_found_by_its_time(repo, as_author, colleague, home):
    log = repo.session("Call a basket a parcel")
    log.run("git ls-files | xargs sed -i 's/compute_zone(basket/compute_zone(parcel/g'")
    repo.put("zones.py", repo.text("zones.py").replace("compute_zone(basket", "compute_zone(parcel"))
    repo.commit("Rename")
    as_author("push", "--yes")

    assert colleague.why(fresh_clone(repo, home) / "zones.py", 2).reasons[0].session == log.id


def test_a_server_that_fails_halfway_gives_no_answer(repo, as_author, colleague, monkeypatch):
    as_author("push", "--yes")
    request = Connection.request

    def failing(self, method, path, *more, **options):
        if path == "/api/v1/pack":
            raise ServerError("it broke")
        return request(self, method, path, *more, **options)

    with monkeypatch.context() as patch, pytest.raises(BackstoryError, match="it broke"):
        patch.setattr(Connection, "request", failing)
        colleague.why(repo.path / "zones.py", 1)
    assert colleague.why(repo.path / "zones.py", 1).reasons[0].user_email == AUTHOR


def test_lists_and_searches_join_both_and_an_original_beats_ones_own_copy(team, colleague, home):
    log = ClaudeLog(home)
    log.prompt("Tidy the cart")
    push(team.member(REVIEWER), session_of(log), made_session("lost", minute=-5))
    log.prompt("Tidy it more")
    push(team.member(AUTHOR), *(made_session(f"theirs-{n}", minute=n, branch=f"b{n}") for n in (-9, 9)))

    def listed(filter=None, **options):
        return [(each.run_id, each.user_email) for each in colleague.list(filter or Filter(), **options)]

    everything = [("theirs-9", AUTHOR), (log.id, ""), ("lost", REVIEWER), ("theirs--9", AUTHOR)]
    assert listed() == everything and listed(limit=2, offset=1) == everything[1:3]
    assert listed(Filter(user=REVIEWER.upper())) == [(log.id, REVIEWER), ("lost", REVIEWER)]
    assert listed(Filter(branch="b9", agents=["codex"], project="shop")) == everything[:1]
    assert {(hit.run_id, hit.user_email) for hit in colleague.search("cart")} == set(everything)
    assert len(colleague.search("cart")) == 4 and len(colleague.search("cart", limit=3)) == 3
    assert colleague.read(log.id[:8]).session.prompts_total == 2
    assert colleague.read("theirs-9").session.user_email == AUTHOR
    assert [each.run_id for each in Library().list()] == [log.id]
    table = run({}, "list", "--team", "--limit", "2")[0]
    assert AUTHOR in table and "this machine" in table and "4 sessions" in table
    copy = json.loads(run({}, "show", log.id, "--team", "--user", REVIEWER, "--json")[0])["session"]
    assert (copy["prompts_total"], copy["user_email"]) == (1, REVIEWER)


def test_a_search_says_when_only_the_latest_matches_are_ranked(team, colleague, home, monkeypatch):
    monkeypatch.setattr(search, "MOST_RANKED", 60)
    push(author := team.member(AUTHOR), made_session("long", *["Add the tax"] * 70, "Round the tax"))

    assert "Only the 60 latest matches" in author.get("/fragments/rail?q=tax").text
    assert "latest matches" not in author.get("/fragments/rail?q=round").text
    assert "only the team's 60 latest matches" in run({}, "search", "tax", "--team")[1]
    for query, ranked in ("tax", 60), ("round", 0):
        assert {hit["among_latest"] for hit in author.get(f"/api/search?q={query}").json()} == {ranked}
        assert {hit.among_latest for hit in colleague.search(query)} == {ranked}
    with started("mcp", "--team", "--all", cwd=home) as agent:
        assert "Only the team's 60 latest matches" in agent.ask("search", query="tax")["cuts"][-1]
        assert "cuts" not in agent.ask("search", query="round")


def test_a_choice_between_two_members_copies_is_told(team, colleague):
    push(team.member(AUTHOR), made_session("shared", "Add the tax"))
    push(team.member(ADMIN), made_session("shared", "Add the tax", "Round the tax"))

    shown, warned = run({}, "show", "shared", "--team")
    assert ADMIN in shown and "2 members have pushed session shared" in warned
    shown, warned = run({}, "show", "shared", "--team", "--user", AUTHOR)
    assert AUTHOR in shown and "members" not in warned


def test_all_means_this_repository_unless_a_filter_says_otherwise(team, repo, as_author):
    ClaudeLog(repo.home, "/srv/diary", id="diary").prompt("Dear diary")

    as_author("push", "--all", "--yes")
    assert {each["run_id"] for each in answer(team.member(REVIEWER), "/api/sessions")} == {repo.log.id, repo.later.id}
    as_author("push", "--all", "--project", "diary", "--yes")
    assert len(answer(team.member(REVIEWER), "/api/sessions")) == 3
    assert "not in a git repository" in as_author("push", "--all", "--yes", cwd=repo.home, status=1)[1]
    assert f"2 projects (diary, {repo.path.name})" in as_author("push", "--all", "--agent", "claude", "--dry-run")[1]


def test_a_push_over_the_limit_goes_in_parts_and_arrives_whole(team, home, requests):
    log = ClaudeLog(home)
    for number in range(6):
        log.prompt(f"Step {number}")
        log.write(f"part{number}.py", code(f"part{number}", 100))
        log.run(f"cat > made{number}.py <<E\n{code('made')}E\ngit commit -am 'Part'", f"[main 1a2b3c{number}] Part")
        log.say(f"Part {number} is done.")
        log.spawn("Check it").say("It is fine.")
    log.use("Bash", {})
    whole = seal_again(session_of(log), Sealer()).value
    connection = Connection(Login(team.url, team.token(AUTHOR)))
    connection.version.most_unpacked = 30_000
    frames = [Frame.of(session) for session in (made_session("small"), whole)]
    push(team.member(REVIEWER), whole)

    assert [send_sessions(connection, Sealed(Label()), frames).sessions for _ in range(2)] == [2, 0]

    packs = [PackReader(body, "sent").header for path, body, _ in requests if path == "/api/packs"]
    assert len(packs) > 2 and all(sum(each.size for each in pack.sessions) <= 30_000 for pack in packs)
    held = (team.member(ADMIN).get("/api/v1/pack", params={"id": log.id, "user": who}) for who in (AUTHOR, REVIEWER))
    in_parts, at_once = (list(PackReader(each.content, "held").sessions()) for each in held)
    assert in_parts == at_once
    connection.version.most_unpacked = 3000
    with pytest.raises(BackstoryError, match="too large even in parts"):
        send_sessions(connection, Sealed(Label()), frames)


def test_login_keeps_a_token_that_works_and_logout_forgets_it(team, home):
    kept, token = home / ".config/backstory/login.json", team.token(ROBOT, "read-only")
    assert "refused the token" in run({}, "login", team.url, stdin=b"wrong", status=1)[1] and not kept.exists()

    said = run({}, "login", f"{team.url}/reviews/1", stdin=f"\ufeff{token}\r\n".encode())[0]

    assert said == f"Logged in to {team.url} as {ROBOT} (read-only)\n" and kept.stat().st_mode & 0o777 == 0o600
    assert Library(team=True).list() == []
    assert "read-only" in run({}, "push", "--yes", status=1)[1]
    commands.remove(team.database, ROBOT)
    with pytest.raises(BackstoryError, match="revoked"):
        Library(team=True).list()
    run({}, "logout")
    assert not kept.exists()


def test_a_review_is_named_after_the_branch_in_which_its_range_ends(home):
    repo = Repo(home)
    repo.commit("One")
    clone = repo.clone()
    names = partial(branch_of, Repository(clone.path))

    assert {names(range) for range in ("origin/main..HEAD", "main..work", "main...origin/work", "HEAD", "main..")} == {
        "work"
    }
    assert [names(range) for range in ("pull request 7", "HEAD~1..HEAD~0")] == ["pull request 7", "HEAD~1..HEAD~0"]
    clone.git("checkout", "--detach")
    assert names("origin/main..HEAD") == "work"


def test_an_agent_reads_the_teams_sessions_of_its_own_repository(team, repo, as_author):
    as_author("push", "--yes")
    other = format.Repository("git.example/acme/zoo", "5" * 40)
    push(team.member(AUTHOR), made_session("okapi", "Ship parcels to the okapi"), repository=other)

    with started("mcp", "--team", cwd=repo.path, env=team.environment(ROBOT)) as agent:
        (reason,) = agent.ask("why", path="zones.py", line=2)["reasons"]
        assert (reason["chain"][0]["text"], reason["user_email"]) == (NEED, AUTHOR)
        assert agent.ask("read_prompt", session=repo.log.id, ordinal=2)["entries"][0]["text"] == NEED
        found = {hit["session"] for hit in agent.ask("search", query="who ships a parcel?")["hits"]}
        assert {repo.log.id} <= found <= {repo.log.id, repo.later.id}
        assert agent.ask("list_sessions")["total"] == 2
        assert "no single session" in agent.error("read_prompt", session="okapi")
    with started("mcp", "--team", "--all", cwd=repo.path, env=team.environment(ROBOT)) as agent:
        assert agent.ask("search", query="who ships a parcel?")["hits"][0]["session"] == "okapi"
