"""Pushed reviews that are made by hand, as a client that masks and checks nothing would."""

import json

from backstory._readers.zstandard import zstd
from support.pushes import SHOP


def made_review(session, branch="tax", agent="codex"):
    """Return the JSON of a review in which the first prompt of a session wrote one line, and a person another."""
    link = {"session": session, "method": "content", "confidence": 0.9, "evidence": "wrote its lines"}
    said = {"text": "Add tax", "session": session, "ordinal": 1}
    prompt = said | {"headline": "Tax", "chain": [said | {"kind": "prompt"}]}
    spans = [{"start": 1, "end": 1, "prompt": 0}, {"start": 2, "end": 2}]
    hunk = {"header": "@@", "rows": [{"sign": "+", "text": "rate = 20", "line": 1}]}
    edit = {"file": 0, "tool": "Write", "path": "tax.py", "hunks": [hunk]}
    return {
        "version": 1,
        "repository": {"remote": SHOP.remote, "root_commit": SHOP.root_commit},
        "branch": branch,
        "overview": {
            "range": f"main..{branch}",
            "commits": [{"hash": "1" * 40, "subject": "Add tax", "body": "It is due.", "links": [link]}],
            "sessions": [{"agent": agent, "link": link, "commits": 1}],
            "prompts": [prompt],
            "files": [{"path": "tax.py", "old_path": "tax.py", "status": "added", "spans": spans}],
            "notes": ["A note"],
        },
        "diffs": [[[{"text": "rate = 20", "new": 1, "prompt": 0, "step": 0}, {"text": "by_hand = True", "new": 2}]]],
        "steps": [{"prompt": 0, "step": 0, "said": [said | {"kind": "remark"}], "edits": [edit]}],
    }


def review_body(review):
    return zstd.compress(json.dumps(review).encode())


def push_review(client, review):
    """Push a review, and return what the server says of it."""
    response = client.post("/api/v1/reviews", content=review_body(review))
    assert response.status_code == 200, response.text
    return response.json()


def revision_of(client, id):
    return client.get("/fragments/review", params={"range": id}).text.split('data-revision="')[1].partition('"')[0]
