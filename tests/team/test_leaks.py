"""Pushes what a client that masks nothing would, and searches the answer of every route, and the database.

A new route fails the tests here until `REQUESTS` has a line for it, or `EXEMPT` says why none need.
"""

import json
from fnmatch import fnmatchcase
from types import SimpleNamespace
from urllib.parse import quote

from support import secrets
from support.packs import compressed, records_in
from support.pushes import SHOP, everything_stored, pack_of, session_of
from support.reviews import made_review, push_review, revision_of
from support.story import LOG_WRITERS, Story
from support.team import ADMIN, AUTHOR
from support.ways_out import decompressed, filled, in_every_string, routes_not_in

TOKEN, PASSWORD, ADDRESS, KEY = secrets.github_token(), secrets.password(), secrets.email(), secrets.private_key()
PLANTED = f"{TOKEN} DB_PASSWORD={PASSWORD} {ADDRESS} <script>alert(1)</script>"
STRUCTURE = {"format", "type", "kind", "verb", "status", "action", "at", "packed_at", "started_at", "ended_at"}

REQUESTS = [
    "GET /",
    "GET /api/version",
    "GET /api/sessions",
    "GET /api/sessions/{id}",
    "GET /api/sessions/{id}/activity/t1",
    "GET /api/search?q=notes",
    "GET /api/v1/pack?id={id}",
    "POST /api/v1/sessions {}",
    'POST /api/v1/search {"text": "notes", "query": {}}',
    'POST /api/v1/changes {"sessions": []}',
    "GET /usage",
    "GET /fragments/usage?days=0",
    "GET /fragments/usage?period={planted}&user={planted}&model={token}",
    "GET /fragments/rail",
    "GET /fragments/rail?q=notes&deep=1",
    'POST /fragments/card {"id": "{id}"}',
    'POST /fragments/steps {"id": "{id}", "prompt": 1}',
    "GET /fragments/text?id={id}&prompt=1&part=output&limit=99999",
    'POST /fragments/match {"id": "{id}", "prompt": 1, "words": ["notes"]}',
    "GET /fragments/export?id={id}&format={format}",
    "GET /fragments/pack?id={id}",
    "GET /reviews",
    "GET /reviews/{review}",
    "GET /api/v1/reviews",
    "GET /fragments/review?range={review}",
    "GET /fragments/review/batch?revision={revision}&part={part}&start=0",
    "GET /fragments/review/diff?revision={revision}&file=0",
    "GET /fragments/review/edit?revision={revision}&prompt=0&step=0",
    'POST /fragments/account/token {"name": "{token}"}',
    "GET /account",
    "GET /members",
]
MISTAKES = [
    "GET /api/sessions/{token}",
    "GET /api/sessions?after={planted}&limit={token}",
    "GET /api/sessions/x?user={planted}",
    "DELETE /api/sessions/{token}",
    "DELETE /api/v1/reviews/{token}",
    'POST /api/v1/reviews {"version": "{planted}"}',
    'POST /api/packs {"format": "{planted}"}',
    'POST /fragments/members/add {"email": "{planted}", "role": "{planted}"}',
    'POST /fragments/sign-in {"code": "{token}"}',
]
# The keys are patterns, as a shell reads them.
EXEMPT = {
    "GET /static/*": "These are files of the package.",
    "GET /healthz": "It says our own words alone.",
    "GET /sign-in": "It says our own words alone.",
    "POST /fragments/sign-out": "It has no body.",
    "POST /fragments/account/*": "Each answers with the page of `GET /account`.",
    "POST /fragments/members/*": "Each answers with the page of `GET /members`.",
    "GET /fragments/live": "It never ends, and says only `rail` and `session`.",
}


def test_no_route_is_left_out(team):
    unswept = routes_not_in(team.app.routes, [*REQUESTS, *MISTAKES])

    assert [way for way in unswept if not any(fnmatchcase(way, pattern) for pattern in EXEMPT)] == []
    assert [pattern for pattern in EXEMPT if not any(fnmatchcase(way, pattern) for way in unswept)] == []


def answers(client, requests, values, *, fails=False):
    """Send requests of the form `METHOD PATH [JSON]`, and return each answer with its headers."""
    found = {}
    for template in requests:
        escape = (lambda text: json.dumps(text)[1:-1]) if template.startswith("POST") else quote
        for request in filled(template, values, escape):
            method, path, *body = request.split(" ", 2)
            answer = client.request(method, path, content="".join(body))
            assert answer.is_client_error if fails else answer.is_success, (request, answer.text)
            found[request] = repr(answer.headers.raw).encode() + decompressed(answer.content)
    return found


def test_nothing_that_was_planted_comes_out(team, home):
    log = LOG_WRITERS["claude"](home, Story(prompts=("Take notes", f"Use this\n{KEY}"), content=f"{KEY}\n"))
    records = records_in(pack_of(session_of(SimpleNamespace(path=log)), repository=SHOP))
    pack = compressed([in_every_string(record, f" {PLANTED}", STRUCTURE) for record in records])
    admin = team.signed_in(ADMIN, "admin")
    team.member(AUTHOR).post("/api/packs", content=pack).raise_for_status()
    (session,) = admin.get("/api/sessions").json()
    values = {"id": session["run_id"], "planted": PLANTED, "token": TOKEN, "format": ["html", "md"]}
    review = made_review(session["run_id"], agent=session["source"])
    review = in_every_string(review, f" {PLANTED}", STRUCTURE | {"session", "agent", "method", "sign"})
    id = push_review(team.member(AUTHOR), review)["id"]
    values |= {"review": id, "revision": revision_of(admin, id), "part": ["prompts", "commits"]}

    outputs = answers(admin, REQUESTS, values)
    pages = [output for output in outputs.values() if b"text/html" in output[:200]]
    assert sum(b"ghp_xxxx" in output for output in outputs.values()) > 0.7 * len(outputs)
    outputs |= answers(admin, MISTAKES, values, fails=True)
    outputs |= {"the database": everything_stored(team.database), "the warnings": str(team.warnings).encode()}

    # In lower case and in parts, as a full-text index would hold them.
    parts = [TOKEN[4:], PASSWORD[-7:], ADDRESS.partition("@")[0], *KEY.split("\n")[1:-1]]
    assert [
        (name, part) for name, data in outputs.items() for part in parts if part.lower().encode() in data.lower()
    ] == []
    assert len(pages) > 6 and not any(b"<script>alert" in page for page in pages)
