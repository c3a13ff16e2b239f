import json
import re
import time

import pytest

from support.command import backstory, json_of, output_of
from support.team import ADMIN, AUTHOR, team_process


def status_with(team, token):
    """A path with no route is 404 to a member, and 401 to anyone else."""
    return team.client(token).get("/nowhere").status_code


def test_an_operator_goes_from_nothing_to_a_member_and_back(database_url, monkeypatch):
    monkeypatch.setenv("BACKSTORY_DATABASE_URL", database_url)
    with team_process(database_url, "--url", "HTTPS://Backstory.team.example:443/") as team:
        assert re.fullmatch(r"http://127\.0\.0\.1:\d+", team.url)
        assert team.client().get("/healthz").json() == {"status": "ok"}

        added = backstory("team", "add", f" {ADMIN.upper()} ", "--admin", "--name", "laptop", "--expires", "2w")
        (token,) = added.stdout.decode().splitlines()
        assert re.search(rb"^https://backstory\.team\.example/sign-in#\w+$", added.stderr, re.MULTILINE)
        assert status_with(team, token) == 404

        team.token(AUTHOR)
        output_of("team", "remove", ADMIN)
        assert status_with(team, token) == 401
        assert output_of("team", "list").splitlines() == [f"{AUTHOR}  member     1 token", f"{ADMIN}   removed"]

        team.process.terminate()
        assert "backstory team add EMAIL --admin" in team.process.communicate()[1]
        assert team.process.returncode == 0


def test_another_token_never_lowers_a_role(team, database_url):
    team.token(ADMIN)
    team.token(ADMIN, "admin", name="a")
    team.token(ADMIN, "member", name="b")
    team.token(ADMIN, "read-only", name="c")

    (admin,) = json_of("team", "list", "--database", database_url)

    assert admin["role"] == "admin"
    assert {token["name"] for token in admin["tokens"] if token["read_only"]} == {"c"}
    assert "bst_" not in json.dumps(admin)


def test_a_token_expires(team, database_url, monkeypatch):
    token = output_of("team", "add", AUTHOR, "--expires", "12h", "--database", database_url).strip()
    started = time.time()

    for hours, status in (11.9, 404), (12.1, 401):
        monkeypatch.setattr(time, "time", lambda hours=hours: started + hours * 3600)
        assert status_with(team, token) == status


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["add", "Admin <admin@team.example>"], 1, "not an e-mail address"),
        (["add", ADMIN, "--admin", "--read-only"], 2, "not both"),
        (["add", ADMIN, "--expires", "2001-01-01"], 2, "has passed"),
        (["add", ADMIN, "--expires", "soon"], 2, "90d"),
        (["remove", ADMIN], 1, "no member has that address"),
        (["serve", "--port", "0", "--url", "https://team.example/backstory"], 1, "no path"),
        (["serve", "--port", "0", "--proxy", "nginx"], 1, "an address or a network"),
        (["serve", "--port", "0", "--allow-domain", "team.example"], 2, "--oidc-issuer"),
    ],
)
def test_a_mistake_is_explained(arguments, status, words):
    done = backstory("team", *arguments)

    assert (done.returncode, done.stdout) == (status, b"")
    assert words in done.stderr.decode()
