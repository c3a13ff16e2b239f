"""Sessions that Entire saved in the repository."""

import json
import shlex

import pytest

from backstory._transcript.ownership import Outline
from support.claude import ClaudeLog
from support.repository import code, save_checkpoint

HEX, ULID = "a3b2c4d5e6f7", "01ARZ3NDEKTSV4RRFFQ69G5FAV"


@pytest.fixture
def colleague(repo, tmp_path):
    """A session whose log is not on this machine."""
    log = ClaudeLog(tmp_path, "/Users/colleague/checkout", start=repo.now)
    log.prompt("Add tax")
    repo.write(log, "tax.py", code("tax"))
    return log


def compact(agent, *records):
    return b"".join(json.dumps({"v": 1, "agent": agent, **record}).encode() + b"\n" for record in records)


def writing(prompt, file, status="success"):
    call = {
        "type": "tool_use",
        "id": file,
        "name": "Create",
        "input": {"file_path": f"/w/{file}", "content": code(file[:3])},
    }
    return (
        {"type": "user", "content": [{"text": prompt}, {"type": "image"}]},
        {"type": "assistant", "id": file, "input_tokens": 7, "content": [{**call, "result": {"status": status}}]},
    )


@pytest.mark.parametrize("id", [HEX, ULID])
def test_a_colleagues_session_is_linked_and_readable(repo, colleague, id):
    first, _, rest = colleague.path.read_bytes().partition(b"\n")
    save_checkpoint(repo, id, {"0/full.jsonl": first, "0/full.jsonl.001": rest}, colleague.id)
    repo.commit(f"Tax\n\n* A squashed commit\n  Entire-Checkpoint: {id.swapcase()}\n\nMore text")

    review = repo.review()

    assert review["commits"][0]["links"] == [{"session": colleague.id, "method": "entire_checkpoint", "confidence": 1}]
    assert review.spans("tax.py") == [(1, 3, colleague.id, 1)]
    assert repo.blame("tax.py")["prompts"][0]["text"] == "Add tax"
    with repo.reviewer() as reviewer:
        assert [turn.text for turn in reviewer.sessions()[colleague.id].open().run.root.turns] == ["Add tax"]


def test_growing_copies_count_once_and_subagents_come_from_all(repo, colleague):
    helper = colleague.spawn("Add a fee")
    repo.write(helper, "fee.py", code("fee"))
    call = json.loads(colleague.path.read_text().splitlines()[-1])["message"]["content"][0]["tool_use_id"]
    task = {f"tasks/{call}/agent-{helper.agent}.jsonl": helper.path.read_bytes()}
    save_checkpoint(repo, HEX, {"0/full.jsonl": colleague.path.read_bytes(), **task}, colleague.id)
    repo.commit(f"One\n\nEntire-Checkpoint: {HEX}")
    colleague.prompt("Add a tip")
    repo.write(colleague, "tip.py", code("tip"))
    save_checkpoint(repo, ULID, {"0/full.jsonl": colleague.path.read_bytes()}, colleague.id)
    repo.commit(f"Two\n\nEntire-Checkpoint: {ULID}")

    review = repo.review()

    assert [(s["prompts_total"], s["commit_count"], s["tokens"]) for s in review["sessions"]] == [(2, 2, 440)]
    assert (review.spans("fee.py"), review.spans("tip.py")) == ([(1, 3, colleague.id, 1)], [(1, 3, colleague.id, 2)])


def test_the_local_log_of_the_same_session_is_the_one_read(repo):
    log = repo.session()
    repo.write(log, "tax.py", code("tax"))
    save_checkpoint(repo, HEX, {}, log.id)
    repo.commit(f"Tax\n\nEntire-Checkpoint: {HEX}")

    review = repo.review()

    assert review.links() == {"Tax": {log.id: "entire_checkpoint"}}
    assert review.spans("tax.py") == [(1, 3, log.id, 1)]


def test_an_unknown_agent_is_read_from_the_compact_parts(repo):
    looks_like_pi = json.dumps({"type": "message", "message": {"role": "user", "content": "Wrong"}}).encode()
    for id, records in (
        (HEX, writing("Tax", "tax.py")),
        (ULID, (*writing("No", "tip.py", "error"), *writing("Fee", "fee.py"))),
    ):
        save_checkpoint(
            repo, id, {"0/full.jsonl": looks_like_pi, "0/transcript.jsonl": compact("droid", *records)}, "../s", "Droid"
        )
        repo.wait()
    for name in ("tax", "tip", "fee"):
        repo.put(f"{name}.py", code(name))
    repo.commit(f"All\n\nEntire-Checkpoint: {HEX}\nEntire-Checkpoint: {ULID}")

    review = repo.review()

    assert [(s["run_id"], s["source"], s["tokens"]) for s in review["sessions"]] == [("../s", "entire", 21)]
    assert [review.spans(f"{name}.py")[0][3] for name in ("tax", "tip", "fee")] == [1, None, 3]
    with repo.reviewer() as reviewer:
        assert len(Outline(reviewer.sessions()["../s"].open().run).prompts) == 3


@pytest.mark.parametrize(
    "files",
    [None, {"0/full.jsonl": b"\0 not a log"}, {"metadata.json": b'{"sessions": [{"transcript": "/../../x"}, 7]}'}],
)
def test_a_missing_or_broken_checkpoint_is_reported(repo, files):
    if files:
        save_checkpoint(repo, HEX, files, "session")
    repo.put("tax.py", code("tax"))
    repo.commit(f"Tax\n\nEntire-Checkpoint: {HEX}")

    overview = repo.review().overview

    assert [gap.reason for gap in overview.unexplained] == ["checkpoint_missing"]
    assert "git fetch origin 'refs/entire/*" in overview.notes[-1]


def test_a_missing_checkpoint_is_no_news_for_a_line_that_a_log_explains(repo):
    repo.write(repo.session(), "tax.py", code("tax"))
    repo.put("rate.py", code("rate"))
    repo.commit(f"Tax\n\nEntire-Checkpoint: {HEX}")

    assert repo.blame("tax.py")["notes"] == []
    assert "git fetch" in repo.blame("rate.py")["notes"][0]


@pytest.mark.parametrize("options", [[], ["--filter=blob:none"], ["--filter=tree:0"]])
def test_the_advised_command_fetches_them(repo, colleague, options):
    save_checkpoint(repo, ULID, {"0/full.jsonl": colleague.path.read_bytes()}, colleague.id)
    repo.commit(f"Tax\n\nEntire-Checkpoint: {ULID}")
    copy = repo.clone("--origin", "company", *options)
    copy.git("log", "-p")

    command = copy.review("HEAD").overview.notes[-1].split("`")[1]
    copy.git(*shlex.split(command)[1:])

    assert copy.review("HEAD").links() == {"Tax": {colleague.id: "entire_checkpoint"}}
