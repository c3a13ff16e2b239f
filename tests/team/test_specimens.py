"""Each specimen is a dump of a database at one migration. Every later version must open it, and lose nothing."""

import sqlite3
from contextlib import closing
from pathlib import Path

import psycopg
import pytest

from backstory._team import commands
from backstory._team.store.renewal import renew
from support.pushes import answer, made_session, push
from support.reviews import revision_of
from support.team import AUTHOR, REVIEWER, team_thread
from support.ways_out import decompressed

SPECIMENS = Path(__file__).with_name("specimens")


def restore(revision, url):
    kind = url.partition(":")[0]
    dump = (SPECIMENS / f"{revision}.{kind}.sql").read_text("utf-8")
    if kind == "sqlite":
        with closing(sqlite3.connect(url.removeprefix("sqlite:///"))) as connection:
            connection.executescript(dump)
    else:
        with psycopg.connect(url) as connection:
            connection.execute(dump)


@pytest.mark.parametrize("revision", ["0003"])
def test_an_old_database_is_served_and_can_be_added_to(database_url, revision):
    restore(revision, database_url)

    with team_thread(database_url) as team:
        renew(team.app.state.team.store, team.warnings.append)
        author = team.client("bst_" + "0" * 48)

        roster = [(member.email, bool(member.removed_at)) for member, _ in commands.roster(team.database)]
        assert (roster, team.warnings) == ([(AUTHOR, False), (REVIEWER, True)], [])
        (session,) = answer(author, "/api/sessions")
        (hit,) = answer(author, "/api/search", q="basket")
        assert (session["user_email"], hit["run_id"]) == (AUTHOR, session["run_id"])
        assert "The tax is in." in str(answer(author, f"/api/sessions/{session['run_id']}/activity/t1"))
        assert b"compute_tax" in decompressed(author.get("/api/v1/pack", params={"id": session["run_id"]}).content)

        (review,) = answer(author, "/api/v1/reviews")
        assert "the tax for each basket" in author.get("/fragments/review", params={"range": review["id"]}).text
        diff = author.get("/fragments/review/diff", params={"revision": revision_of(author, review["id"]), "file": 0})
        assert "compute_tax" in diff.text

        assert push(team.member("new@team.example"), made_session("new")) == {"added": 1}
        assert author.delete(f"/api/sessions/{session['run_id']}").status_code == 204
        assert answer(author, "/api/search", q="basket") == []
