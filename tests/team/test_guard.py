"""Walks every route of the team server. A new one is refused to strangers unless `OPEN` lists it, and one that is no
GET fails here until `CHANGES` or `QUESTIONS` has an example of it."""

import re
import time
from fnmatch import fnmatchcase

import pytest
from msgspec.structs import replace
from sqlalchemy import select

from backstory._team import commands
from backstory._team.accounts import credentials, events, limits, members
from backstory._team.accounts.cookies import cookie_name
from backstory._team.errors import TooMany
from backstory._team.settings import ProviderSettings
from backstory._team.tables import metadata
from support.postgres import free_port
from support.pushes import made_session, pack_of, push
from support.reviews import made_review, push_review, review_body
from support.team import ADMIN, AUTHOR, REVIEWER, ROBOT, team_thread
from support.ways_out import routes_not_in

OPEN = ["GET /healthz", "GET /static/*", "GET /sign-in*", "POST /fragments/sign-in"]
# These only read, though they are POSTs.
QUESTIONS = ["POST /fragments/sign-in"]
QUESTIONS += [f"POST /fragments/{name}" for name in ("card", "steps", "match")]
QUESTIONS += [f"POST /api/v1/{name}" for name in ("changes", "sessions", "search")]
GUEST = "guest@team.example"


@pytest.fixture
def team(database_url):
    with team_thread(database_url, ProviderSettings(f"http://127.0.0.1:{free_port()}", "backstory")) as team:
        yield team


@pytest.fixture
def changes(team):
    """Each is a request, who may make it, and its body. All but those of `anyone` concern the author's things."""
    push(team.member(AUTHOR), made_session("1"))
    review = push_review(team.client(team.token(AUTHOR)), made_review("1"))["id"]
    with team.database.read() as connection:
        token, _ = credentials.tokens(connection, members.find(connection, AUTHOR))
    return [
        ("POST /api/packs", "anyone", {"content": pack_of(made_session("2"))}),
        ("POST /api/v1/reviews", "anyone", {"content": review_body(made_review("1", "tip"))}),
        (f"DELETE /api/v1/reviews/{review}", "author", {}),
        ("DELETE /api/sessions/1", "author", {}),
        ("POST /fragments/account/token", "anyone", {"json": {"name": "laptop"}}),
        ("POST /fragments/account/link", "anyone", {}),
        ("POST /fragments/sign-out", "anyone", {}),
        ("POST /fragments/account/revoke", "author", {"json": {"hash": token.hash}}),
        ("POST /fragments/members/add", "admin", {"json": {"email": GUEST, "role": "admin"}}),
        ("POST /fragments/members/link", "admin", {"json": {"email": AUTHOR}}),
        ("POST /fragments/members/role", "admin", {"json": {"email": AUTHOR, "role": "admin"}}),
        ("POST /fragments/members/remove", "admin", {"json": {"email": AUTHOR}}),
    ]


def every_request(team):
    """List a request for each route, with a 1 for each parameter of its path."""
    paths = ((method, re.sub(r"{.*?}", "1", route.path)) for route in team.app.routes for method in route.methods)
    return [f"{method} {path}" for method, path in paths if method != "HEAD"]


def is_open(request):
    return any(fnmatchcase(request, pattern) for pattern in OPEN)


def contents(team):
    """Return all that the database holds, but for the counting of use."""
    with team.database.read() as connection:
        tables = [table for table in metadata.tables.values() if table.name != "rate_limits"]
        queries = {table.name: select(*(each for each in table.c if each.name != "used_at")) for table in tables}
        return {name: sorted(map(repr, connection.execute(query))) for name, query in queries.items()}


def test_no_route_gives_a_stranger_anything(team, changes):
    removed = [team.member(REVIEWER), team.signed_in(REVIEWER)]
    commands.remove(team.database, REVIEWER)
    misplaced = [team.client(team.cookie(AUTHOR)), team.client(Cookie=f"{cookie_name(team.url)}={team.token(AUTHOR)}")]
    strangers = [team.client(), team.client(Accept="text/html"), *removed, *misplaced]
    before = contents(team)

    for request in [*every_request(team), "GET /nowhere", "PUT /healthz"]:
        for stranger in strangers[:2] if is_open(request) else strangers:
            answer = stranger.request(*request.split())
            assert is_open(request) or answer.status_code in (401, 429), request
            assert AUTHOR not in answer.text and "default-src 'none'" in answer.headers["content-security-policy"]
    assert contents(team) == before


def test_only_those_who_may_can_change_anything(team, changes):
    unsafe = [route for route in team.app.routes if "GET" not in route.methods]
    assert routes_not_in(unsafe, [*QUESTIONS, *(request for request, _, _ in changes)]) == []
    team.token(ADMIN, "admin")
    read_only = [team.member(ROBOT, "read-only"), team.member(ADMIN, "read-only"), team.member(AUTHOR, "read-only")]
    others = [team.member(REVIEWER), team.signed_in(REVIEWER), team.signed_in(ROBOT)]
    admins_token = team.member(ADMIN)

    for request, who, body in changes:
        email = ADMIN if who == "admin" else AUTHOR
        entitled, cookie = team.signed_in(email), f"{cookie_name(team.url)}={team.cookie(email)}"
        forged = [
            team.client(Cookie=cookie),
            team.client(Cookie=cookie, Origin="null"),
            team.client(Cookie=cookie, Origin="http://127.0.0.1:1"),
            team.client(Cookie=cookie, Origin=team.url, **{"Sec-Fetch-Site": "same-site"}),
        ]
        refused = [*read_only, *forged, *(others if who != "anyone" else ())]
        refused += [admins_token] if request.startswith("POST /fragments/") else []
        before = contents(team)

        statuses = {client.request(*request.split(), **body).status_code for client in refused}
        assert statuses <= {403, 404} and contents(team) == before, request
        assert entitled.request(*request.split(), **body).is_success and contents(team) != before, request


def test_another_site_cannot_post_with_a_members_browser(team, page):
    team.sign_in(page, ADMIN, "admin")
    before, sibling = contents(team), f"http://127.0.0.1:{free_port()}/"  # another port is the same site to a cookie
    form = f'<form method=post action="{team.url}/fragments/members/add?email={GUEST}&role=admin"><button>Go'
    page.route(sibling, lambda route: route.fulfill(body=form, content_type="text/html"))
    page.goto(sibling)

    with page.expect_response(lambda response: "/members/add" in response.url) as answer:
        page.click("button")

    assert (answer.value.status, contents(team)) == (403, before)


def test_no_secret_is_stored(team):
    secrets = [team.token(AUTHOR), team.link(AUTHOR), team.cookie(AUTHOR)]

    assert [secret for secret in secrets if secret[-20:] in str(contents(team))] == []


def test_a_body_is_bounded_whether_or_not_it_declares_its_length(team):
    stranger, body = team.client(Origin=team.url), b" " * (2**20 + 1)

    assert stranger.post("/fragments/sign-in", content=body).status_code == 413
    assert stranger.post("/fragments/sign-in", content=iter([body])).status_code == 413


def test_a_member_who_pushes_too_often_or_too_badly_waits_alone(team, monkeypatch):
    monkeypatch.setattr(limits, "FAILED_CHANGES", replace(limits.FAILED_CHANGES, most=2))
    monkeypatch.setattr(limits, "CHANGES", replace(limits.CHANGES, most=4))
    author, reviewer, good = team.member(AUTHOR), team.member(REVIEWER), pack_of(made_session("1"))

    def statuses(member, *packs):
        return [member.post("/api/packs", content=pack).status_code for pack in packs]

    assert statuses(author, b"no pack", good, b"no pack", good) == [400, 200, 400, 429]
    assert statuses(reviewer, *[good] * 5) == [200] * 4 + [429]
    assert 0 < int(reviewer.post("/api/packs").headers["retry-after"]) <= 60
    assert author.get("/api/sessions").status_code == 200


def test_the_log_names_pushes_and_removals_and_holds_no_content(team):
    push(team.member(AUTHOR), made_session("1", "Feed the okapi", title="The okapi"))
    team.member(ADMIN, "admin").delete("/api/sessions/1")

    with team.database.read() as connection:
        log = events.latest(connection, 99)

    assert [(each.email, each.action) for each in log if "session 1" in each.subject] == [
        (ADMIN, "removed"),
        (AUTHOR, "pushed"),
    ]
    assert "okapi" not in str(log)


def test_a_limit_ends_with_its_period_and_is_each_callers_own(database, monkeypatch):
    limit, started = limits.Limit("tries", most=2, seconds=60), time.time()

    def is_allowed(caller, at):
        monkeypatch.setattr(time, "time", lambda: started + at)
        try:
            limit.count(database, caller)
        except TooMany as error:
            assert error.seconds_left == 60 - at % 60
            return False
        return True

    assert [is_allowed("a", at) for at in (0, 1, 2, 59)] == [True, True, False, False]
    assert is_allowed("b", 59)
    assert [is_allowed("a", at) for at in (60, 61, 62)] == [True, True, False]
    assert is_allowed("a", 200)
    with database.read() as connection:
        assert connection.scalars(select(metadata.tables["rate_limits"].c.name)).all() == ["tries by a"]


def test_the_server_outlasts_its_database(postgres):
    with postgres.database() as url, team_thread(url) as team:
        member, browser = team.member(AUTHOR), team.signed_in(AUTHOR)
        closed = [request for request in every_request(team) if not is_open(request)]
        assert browser.get("/account").status_code == 200

        postgres.stop()
        try:
            answers = [member.request(*request.split()) for request in ["GET /healthz", *closed]]
            page = browser.get("/account", headers={"Accept": "text/html"})
        finally:
            postgres.start()

        assert {(answer.status_code, answer.headers["retry-after"]) for answer in [*answers, page]} == {(503, "5")}
        assert "<h1" in page.text and str(postgres.port) not in page.text
        assert len(team.warnings) == 1 and postgres.password not in team.warnings[0]
        assert browser.get("/account").status_code == member.get("/healthz").status_code == 200


def test_a_restart_of_the_database_between_requests_goes_unnoticed(postgres):
    with postgres.database() as url, team_thread(url) as team:
        browser = team.signed_in(AUTHOR)

        postgres.stop()
        postgres.start()

        assert browser.get("/account").status_code == 200


def test_a_sqlite_file_that_has_gone_is_not_replaced_by_an_empty_one(tmp_path):
    with team_thread(f"sqlite:///{tmp_path}/team.db") as team:
        browser = team.signed_in(AUTHOR)
        team.database.close()

        (tmp_path / "team.db").rename(tmp_path / "away")
        assert browser.get("/account").status_code == 503
        (tmp_path / "away").rename(tmp_path / "team.db")
        assert browser.get("/account").status_code == 200
