"""Reviews on the server, from clients that are not trusted."""

import json
from pathlib import Path

import msgspec
import pytest

from backstory._packs import reviews as format
from backstory._packs.reviews import OversizedReview, read_review
from support import secrets
from support.packs import compressed
from support.pushes import answer, everything_stored, made_session, push
from support.reviews import made_review, push_review, review_body, revision_of
from support.team import ADMIN, AUTHOR, REVIEWER

SPECIMEN = Path(__file__).with_name("review-1.json")


@pytest.fixture
def author(team):
    push(author := team.member(AUTHOR), made_session("s1"))
    return author


def parts(client, id):
    """Return the overview, the first diff and the first edit, as a page is given them."""
    asked = {"revision": revision_of(client, id), "range": id, "file": 0, "prompt": 0, "step": 0}
    return [client.get(f"/fragments/review{part}", params=asked) for part in ("", "/diff", "/edit")]


def test_a_review_of_the_first_version_is_served_for_ever(author):
    """`review-1.json` has every key that the first release had, so never write it anew."""
    review = json.loads(SPECIMEN.read_bytes())
    assert json.loads(msgspec.json.encode(read_review(review_body(review)))) == review

    overview, diff, edit = (part.text for part in parts(author, push_review(author, review)["id"]))

    assert "1 of 2 added lines" in overview and "renamed from vat.py" in overview and "Tax is due" in overview
    assert diff.count("<code data-line") == 4 and "moved by 1" in diff
    assert "subagent&#39;s edit" in edit and "+rate = 20" in edit and "2 more lines" in edit


def test_every_key_of_the_format_is_documented():
    documented = (Path(__file__).parents[2] / "docs/team-api.md").read_text("utf-8").partition("## Reviews")[2]
    objects = [each for each in vars(format).values() if getattr(each, "__module__", "") == format.__name__]
    keys = {key for each in objects for key in getattr(each, "__struct_fields__", ())}

    assert len(keys) > 50 and [key for key in keys if f"`{key}`" not in documented] == []


def test_a_review_belongs_to_its_member_repository_and_branch(team, author):
    first = push_review(author, made_review("s1"))
    elsewhere = made_review("s1") | {"repository": {"remote": "git.example/acme/till"}}
    others = [push_review(author, review) for review in (made_review("s1", "tip"), elsewhere)]
    others.append(push_review(team.member(REVIEWER), made_review("s1")))

    assert push_review(author, made_review("s1")) == first
    assert len({saved["id"] for saved in [first, *others]}) == 4
    assert first["link"] == f"{team.url}/reviews/{first['id']}"
    assert answer(author, "/api/v1/reviews", project="acme/shop", branch="tax") == [others[-1], first]
    page = author.get("/api/v1/reviews?limit=3")
    assert page.json() == others[::-1] and answer(author, page.links["next"]["url"]) == [first]


def test_a_page_that_was_left_open_is_told_of_the_next_push(author):
    id = push_review(author, review := made_review("s1"))["id"]
    revision = revision_of(author, id)
    review["overview"]["files"][0]["spans"].pop()

    assert push_review(author, review)["id"] == id
    assert "reload" in author.get("/fragments/review/diff", params={"revision": revision, "file": 0}).json()["error"]
    assert "Every added line" in parts(author, id)[0].text


def test_a_review_cannot_put_words_in_another_members_session(team, author):
    review = made_review("s1")
    review["overview"]["prompts"][0]["text"] = review["steps"][0]["said"][0]["text"] = "Forged words"

    id = push_review(team.member(REVIEWER), review)["id"]

    overview, diff, edit = parts(author, id)
    assert "No prompt explains the 2 added lines" in overview.text and "rate" in diff.text and edit.status_code == 404
    assert b"Forged" not in everything_stored(team.database)


def test_only_its_member_or_an_admin_removes_a_review(team, author):
    ids = [push_review(author, made_review("s1", branch))["id"] for branch in ("tax", "tip")]
    clients = [team.member(REVIEWER), author, author]

    assert [client.delete(f"/api/v1/reviews/{ids[0]}").status_code for client in clients] == [403, 204, 404]
    assert team.member(ADMIN, "admin").delete(f"/api/v1/reviews/{ids[1]}").status_code == 204
    assert author.get(f"/reviews/{ids[0]}").status_code == 404
    assert b"by_hand" not in everything_stored(team.database) and len(answer(author, "/api/sessions")) == 1


def test_rows_are_masked_as_the_file_that_they_are(team, author):
    review, key = made_review("s1"), secrets.private_key().split("\n")
    review["diffs"][0][0] += [{"text": text, "old": number} for number, text in enumerate(key, 1)]
    review["steps"][0]["edits"][0]["hunks"][0]["rows"] += [{"sign": "+", "text": text} for text in key]

    shown = "".join(part.text for part in parts(author, push_review(author, review)["id"]))

    assert shown.count("PRIVATE") == 4 and key[1] not in shown
    assert key[1].encode() not in everything_stored(team.database)


def test_odd_names_and_numbers_break_nothing(author):
    review = made_review("s1", f"a\0{'é' * 9000}") | {"repository": {"remote": "\0" * 9000}}
    review["overview"]["commits"][0]["at"] = review["overview"]["prompts"][0]["at"] = "0001-01-01T00:00:00+23:00"
    review["overview"]["files"][0]["spans"][1]["end"] = 2**31 - 1
    review["overview"]["prompts"][0]["chain"][0]["session"] = "\0"

    id = push_review(author, review)["id"]

    assert [part.status_code for part in (*parts(author, id), author.get("/reviews"))] == [200] * 4
    asked = {"revision": revision_of(author, id), "prompt": 0, "step": 2**53, "file": 2**53}
    assert [author.get(f"/fragments/review/{part}", params=asked).status_code for part in ("edit", "diff")] == [404] * 2


def test_a_review_whose_parts_do_not_fit_is_refused_with_the_cause(author):
    def changed(change):
        change(review := made_review("s1"))
        return review_body(review)

    bodies = {
        "not a review": b"no review",
        "JSON compressed": changed(lambda review: review.update(branch="\ud800")),
        "upgrade backstory": compressed([{"version": 2}]),
        "invalid value in `version`": changed(lambda review: review.update(version=-(2**40))),
        "lacks the field `overview.range`": changed(lambda review: review["overview"].pop("range")),
        "in `overview.files[0].status`": changed(lambda review: review["overview"]["files"][0].update(status="x")),
        "prompt that it does not list": changed(lambda review: review["diffs"][0][0][0].update(prompt=1)),
        "one diff for each file": changed(lambda review: review["diffs"].clear()),
        "file that it does not list": changed(lambda review: review["steps"][0]["edits"][0].update(file=1)),
        "wrongly numbered": changed(lambda review: review["diffs"][0][0][0].pop("new")),
        "a step twice": changed(lambda review: review["steps"].extend(review["steps"])),
        "another session than its own": changed(lambda review: review["steps"][0]["said"][0].update(session="s2")),
    }

    for cause, body in bodies.items():
        refused = author.post("/api/v1/reviews", content=body)
        assert refused.status_code == 400 and cause in refused.json()["error"], cause
    assert answer(author, "/api/v1/reviews") == []


def test_a_review_is_bounded_as_it_is_unpacked():
    with pytest.raises(OversizedReview):
        read_review(review_body(made_review("s1") | {"padding": " " * 10**6}), most=10**5)
