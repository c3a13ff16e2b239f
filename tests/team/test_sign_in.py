import base64
import hashlib
import re
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from joserfc import jwt
from playwright.sync_api import expect

from backstory._render import Sealer
from backstory._team import commands
from backstory._team.accounts import limits
from backstory._team.accounts.cookies import cookie_name
from backstory._team.settings import ProviderSettings
from support.browser import serious_findings
from support.postgres import free_port
from support.provider import running_provider
from support.team import AUTHOR, REVIEWER, team_process, team_thread

pytestmark = pytest.mark.filterwarnings("ignore::authlib.deprecate.AuthlibDeprecationWarning")  # the provider's

DAY = 24 * 3600


def use(team, link, client=None):
    client = client or team.client()
    return client.post("/fragments/sign-in", json={"code": link.partition("#")[2]}, headers={"Origin": team.url})


def after(monkeypatch, seconds):
    then = time.time() + seconds
    monkeypatch.setattr(time, "time", lambda: then)


def test_a_link_signs_one_browser_in(team):
    link, browsers = team.link(AUTHOR), [team.client() for _ in range(4)]
    assert "set-cookie" not in team.client().get(link).headers  # as a preview would ask

    with ThreadPoolExecutor() as pool:
        answers = list(pool.map(lambda browser: use(team, link, browser), browsers))

    assert sorted(answer.status_code for answer in answers) == [204, 401, 401, 401]
    assert sorted(browser.get("/account").status_code for browser in browsers) == [200, 401, 401, 401]


def test_links_and_cookies_expire(team, monkeypatch):
    first, second, browser = team.link(AUTHOR), team.link(AUTHOR), team.signed_in(AUTHOR)

    after(monkeypatch, 2.9 * DAY)
    assert use(team, first).status_code == 204
    after(monkeypatch, 0.2 * DAY)
    assert use(team, second).status_code == 401
    assert browser.get("/account").status_code == 200
    after(monkeypatch, 27 * DAY)
    assert browser.get("/account").status_code == 401


def test_only_a_current_members_link_to_this_server_is_a_link(team, tmp_path):
    with commands.open_database(f"sqlite:///{tmp_path}/other.db") as other:
        foreign = commands.add(other, AUTHOR, "member").link
    removed = team.link(REVIEWER)
    commands.remove(team.database, REVIEWER)

    for link in foreign, removed, f"#{team.token(AUTHOR)}", f"#{team.cookie(AUTHOR)}", "#\0":
        assert use(team, link).status_code == 401
    assert team.client(team.link(AUTHOR).partition("#")[2]).get("/nowhere").status_code == 401


def test_a_token_that_only_reads_comes_with_no_link_that_could_do_more(team):
    team.token(AUTHOR)

    assert team.link(AUTHOR, "read-only") is None
    assert use(team, team.link(REVIEWER, "read-only")).status_code == 204


def test_our_own_secrets_are_masked_in_a_log(team):
    for secret in team.token(AUTHOR), team.link(AUTHOR), team.cookie(AUTHOR):
        assert secret[-20:] not in Sealer().mask(f"try {secret} now")


def test_a_local_viewers_old_token_does_not_outweigh_the_cookie(team):
    browser = team.signed_in(AUTHOR)

    assert browser.get("/fragments/rail", headers={"Authorization": "Bearer of-a-viewer"}).status_code == 200


def test_signing_out_ends_this_browser_or_all(team):
    here, there, elsewhere = (team.signed_in(AUTHOR) for _ in range(3))
    token = team.member(AUTHOR)

    here.post("/fragments/sign-out")
    assert [browser.get("/account").status_code for browser in (here, there, elsewhere)] == [401, 200, 200]
    there.post("/fragments/sign-out", json={"everywhere": True})
    assert [browser.get("/account").status_code for browser in (there, elsewhere)] == [401, 401]
    assert token.get("/nowhere").status_code == 404


def test_a_link_leads_back_to_the_page_that_was_asked_for(team, page):
    wanted, link = f"{team.url}/account?from=a%20review#line-7", team.link(AUTHOR)
    page.goto(wanted)
    expect(page.locator("h1")).to_have_text("Sign in")
    assert serious_findings(page) == []

    tab = page.context.new_page()
    tab.goto(link)
    tab.click("#use-link")
    expect(tab).to_have_url(wanted)
    expect(tab.locator("main")).to_contain_text(AUTHOR)
    assert tab.evaluate("document.cookie") == ""

    tab.goto(link)
    tab.click("#use-link")
    expect(tab.get_by_role("alert")).to_contain_text("has been used")


def test_behind_a_proxy_cookies_are_secure_and_each_visitor_has_a_limit_of_their_own(database_url):
    with team_process(database_url, "--url", "https://backstory.team.example") as team:
        code, token = team.link(AUTHOR).partition("#")[2], team.token(AUTHOR)
        answer = team.client(Origin="https://backstory.team.example").post("/fragments/sign-in", json={"code": code})
        flags = r"HttpOnly; Max-Age=2592000; Path=/; SameSite=lax; Secure"
        assert re.fullmatch(rf"__Host-backstory=\w+; {flags}", answer.headers["set-cookie"])

        def ask(client, address):
            return client.get("/nowhere", headers={"X-Forwarded-For": address}).status_code

        # A proxy appends the address that it sees to whatever the visitor has claimed.
        stranger, most = team.client("wrong"), limits.WRONG_SECRETS.most
        assert [ask(stranger, f"198.51.100.{each}, 192.0.2.1") for each in range(most + 1)] == [401] * most + [429]
        assert ask(stranger, "192.0.2.2") == 401
        assert ask(team.client(token), "192.0.2.1") == 404


@pytest.fixture(scope="module")
def provider():
    with running_provider() as provider:
        yield provider


@pytest.fixture
def open_team(database_url, provider, monkeypatch):
    """It lets in anyone at team.example."""
    monkeypatch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")  # for the provider, which has no TLS
    settings = ProviderSettings(provider.issuer, "backstory", "a-secret", frozenset(["team.example"]))
    with team_thread(database_url, settings) as team:
        yield team


def way_back(browser, provider, next="/", **form):
    return provider.approve(browser.get("/sign-in/oidc", params={"next": next}).headers["location"], **form)


def emails(team):
    return [member.email for member, _ in commands.roster(team.database) if not member.removed_at]


def test_the_provider_leads_back_to_the_page_that_was_asked_for(open_team, provider, browser):
    provider.knows(REVIEWER.title())
    wanted = f"{open_team.url}/account?from=a%20review#line-7"
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(wanted)
        page.get_by_role("link", name="Continue with localhost").click()
        page.fill("[name=sub]", "someone")
        page.get_by_role("button", name="Authorize").click()

        expect(page).to_have_url(wanted)
        expect(page.locator("main")).to_contain_text(f"{REVIEWER} member")
        assert [cookie["name"] for cookie in context.cookies(open_team.url)] == [cookie_name(open_team.url)]

    asked, verifier = provider.requests["/oauth2/authorize"], provider.requests["/oauth2/token"]["code_verifier"]
    challenge = base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest()).decode().rstrip("=")
    assert (asked["code_challenge_method"], asked["code_challenge"]) == ("S256", challenge)


def test_the_provider_lets_in_only_verified_members_and_the_allowed_domain(open_team, provider):
    open_team.token("guest@elsewhere.example", "read-only")
    open_team.token(REVIEWER)
    commands.remove(open_team.database, REVIEWER)

    def status(email, **claims):
        provider.knows(email, **claims)
        browser = open_team.client()
        answer = browser.get(way_back(browser, provider))
        assert (answer.status_code == 303) == (browser.get("/account").status_code == 200)
        return answer.status_code

    assert [status(AUTHOR, email_verified=said) for said in (False, "false", None)] == [403] * 3
    outsiders = (
        "a@elsewhere.example",
        "a@sub.team.example",
        "a@myteam.example",
        "a@b@team.example",
        "\u212a@team.example",
    )
    assert [status(email) for email in (*outsiders, REVIEWER)] == [403] * 6
    assert [status(email) for email in (AUTHOR, "guest@elsewhere.example")] == [303] * 2
    assert emails(open_team) == [AUTHOR, "guest@elsewhere.example"]


@pytest.mark.parametrize(
    ("in_token", "status"),
    [
        ({}, 303),  # the address is then asked for separately
        ({"aud": "another-program"}, 403),
        ({"iss": "https://elsewhere.example"}, 403),
        ({"nonce": "another-sign-in"}, 403),
        ({"exp": 1}, 403),
        ({"sub": "someone-else"}, 403),
    ],
)
def test_an_id_token_must_be_for_this_sign_in(open_team, provider, monkeypatch, in_token, status):
    def sign_altered(header, claims, *rest, sign=jwt.encode, **options):
        del claims["email"]
        return sign(header, claims | in_token, *rest, **options)

    monkeypatch.setattr(jwt, "encode", sign_altered)
    provider.knows(AUTHOR)
    browser = open_team.client()

    assert browser.get(way_back(browser, provider)).status_code == status


def test_the_way_back_works_once_and_only_in_the_browser_that_set_out(open_team, provider):
    provider.knows(AUTHOR)
    mine, theirs = open_team.client(), open_team.client()
    back, their_back = way_back(mine, provider, next="//elsewhere.example/x"), way_back(theirs, provider)
    my_code = re.search(r"code=[^&]+", way_back(mine, provider))[0]

    assert theirs.get(back).status_code == 400
    assert theirs.get(re.sub(r"code=[^&]+", my_code, their_back)).status_code == 403
    assert mine.get(way_back(mine, provider, action="deny")).status_code in (400, 403)
    assert emails(open_team) == []
    assert mine.get(back).headers["location"] == f"{open_team.url}/elsewhere.example/x"
    assert mine.get(back).status_code == 400


def test_a_provider_that_is_away_stops_nothing_else(database_url):
    with team_thread(database_url, ProviderSettings(f"http://127.0.0.1:{free_port()}", "backstory")) as team:
        answer = team.client(Accept="text/html").get("/sign-in/oidc")

        assert (answer.status_code, "cannot reach the sign-in provider" in answer.text) == (503, True)
        assert "cannot use the sign-in provider" in team.warnings[0]
        assert use(team, team.link(AUTHOR)).status_code == 204
