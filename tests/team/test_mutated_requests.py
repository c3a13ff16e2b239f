"""Whatever a member sends, the server answers it, or refuses it and says why."""

import json
import random

from support.mutation import mutated
from support.pushes import SHOP, made_session, push
from support.reviews import made_review, push_review, review_body, revision_of
from support.team import ADMIN, AUTHOR


def sound_parameters(review, revision):
    """Return a value for each parameter of any route. A route ignores those that it does not take."""
    query = {"repository": {"remote": SHOP.remote}, "edited": ["tax.py"], "since": "2026-03-01T00:00:00Z", "limit": 5}
    session = {"id": "s1", "user": AUTHOR, "agent": "codex", "prompt": 0, "first": 1, "format": "html"}
    search = {"q": "tax", "text": "tax", "words": ["tax"], "query": query, "days": 9000, "project": "shop"}
    in_review = {"range": review, "revision": revision, "file": "0", "step": 0, "start": 0, "part": "prompts"}
    return query | session | search | in_review | {"email": "new@team.example", "role": "member", "name": "laptop"}


def test_mutated_parameters_are_answered_or_refused(team):
    author, admin, chance = team.member(AUTHOR), team.signed_in(ADMIN, "admin"), random.Random(1)
    push(author, made_session("s1", "Add tax", edits=["tax.py"]), repository=SHOP)
    review = push_review(author, made_review("s1"))["id"]
    sound, answers = sound_parameters(review, revision_of(author, review)), []
    routes = [route for route in team.app.routes if not route.path.endswith(("/live", "/sign-out"))]
    for route in [route for route in routes if "{" not in route.path and "." not in route.path] * 5:
        asked = {name: mutated(value, chance, 0.15) for name, value in sound.items()}
        if "POST" in route.methods:
            answers.append(admin.post(route.path, content=json.dumps(asked)))
        else:
            typed = {name: str(value).encode(errors="replace").decode() for name, value in asked.items()}
            answers.append(admin.get(route.path, params=typed))

    assert {200, 400} <= {answer.status_code for answer in answers}
    assert all(answer.is_success or (answer.is_client_error and answer.json()["error"]) for answer in answers)


def test_a_mutated_review_is_refused_or_drawn(team):
    push(author := team.member(AUTHOR), made_session("s1"))
    statuses = set()
    for seed in range(40):
        review = mutated(made_review("s1"), random.Random(seed), 0.01)
        sent = author.post("/api/v1/reviews", content=review_body(review))
        statuses.add(sent.status_code)
        if sent.is_success:
            assert revision_of(author, sent.json()["id"])
    assert statuses == {200, 400}
