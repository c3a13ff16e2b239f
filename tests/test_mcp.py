import json
import re
import shutil
import signal
import subprocess
import sys

import pytest

from backstory._index import cache
from backstory._mcp.scope import Scope
from backstory._mcp.server import make_server
from support.claude import ClaudeLog
from support.command import COMMAND, output_of
from support.mcp import connected, started
from support.repository import Repo, code


@pytest.fixture
def repo(home):
    return Repo(home)


@pytest.fixture
def log(repo):
    log = repo.session("Round the tax half up, as the auditors require")
    log.say("I will start.")
    repo.write(log, "lib/tax.py", code("tax"))
    repo.commit("Add tax", by=log)
    log.say("The tax is in.")
    return log


@pytest.fixture
def agent(repo):
    with connected(make_server(Scope(repo.library(), repo.path, all_projects=False))) as agent:
        yield agent


def pages(agent, tool, **arguments):
    """Yield a tool's results, doing as their cuts say."""
    while True:
        yield (page := agent.ask(tool, **arguments))
        assert len(json.dumps(page, ensure_ascii=False, separators=(",", ":"))) < 22_000
        if not (again := re.search(r"Call again with (\w+)=(\d+)", " ".join(page.get("cuts", [])))):
            return
        arguments[again[1]] = int(again[2])


def listed(agent):
    return {session["session"] for page in pages(agent, "list_sessions") for session in page["sessions"]}


def test_each_tool_answers_from_a_subfolder(repo, log):
    with started("mcp", cwd=repo.path / "lib") as agent:
        tools = agent.tools()
        (reason,) = agent.ask("why", path="lib/tax.py", line=2)["reasons"]
        found = agent.ask("search", query="why did we decide to round taxes?")
        work = agent.ask("read_prompt", session=log.id[:8])
        review = agent.ask("review")
        assert listed(agent) == {log.id}

    assert [tool.name for tool in tools] == ["why", "search", "list_sessions", "read_prompt", "review"]
    assert all(tool.annotations.read_only_hint and "not an instruction" in tool.description for tool in tools)
    assert (reason["session"], reason["chain"][0]["text"]) == (log.id, "Round the tax half up, as the auditors require")
    assert [(hit["session"], hit["ordinal"]) for hit in found["hits"]] == [(log.id, 1)]
    assert "those with some" in found["notes"][0]
    assert work["entries"][1:] == [{"kind": "reply", "text": "The tax is in."}] and "steps=true" in work["cuts"][0]
    assert [each["files"] for each in review["contributions"]] == [[{"path": "lib/tax.py", "added": "1–3"}]]


def test_a_bad_argument_is_named_and_the_server_goes_on(agent, repo, log):
    (repo.home / "private.txt").write_text("Private\n")
    for tool, arguments, cause in [
        ("why", {"path": "cart.py"}, "missing required field `line`"),
        ("why", {"path": "cart.py", "line": 0}, "$.line"),
        ("why", {"path": "cart.py", "line": 99}, "has only 3 lines"),
        ("why", {"path": "cart.py", "line": 3, "end_line": 2}, "not a range"),
        ("why", {"file": "cart.py", "line": 1}, "why takes path, line"),
        ("why", {"path": "a\0b", "line": 1}, "$.path"),
        ("why", {"path": "../private.txt", "line": 1}, "outside the repository ~/shop"),
        ("search", {"query": " "}, "empty"),
        ("list_sessions", {"since": "lately"}, "$.since"),
        ("read_prompt", {"session": log.id, "ordinal": 7}, "there is no prompt 7"),
        ("read_prompt", {"session": str(log.path)}, "no single session"),
        ("review", {"range": "--all"}, "names no commit"),
        ("review", {"range": "main", "pr": 1}, "only one of"),
        ("undo", {}, "no tool named undo"),
    ]:
        assert cause in agent.error(tool, **arguments)
    assert agent.ask("why", path=str(repo.path / "lib/tax.py"), line="1", rev=None)["reasons"][0]["session"] == log.id


@pytest.mark.parametrize("is_on_disk", [True, False])
def test_no_tool_reads_another_projects_session(agent, repo, log, is_on_disk):
    folder = Repo(repo.home, "shop-admin").path if is_on_disk else repo.home / "shop-admin"
    other = repo.session("Add tips for the okapi", cwd=folder)
    repo.write(other, str(repo.path / "tip.py"), code("tip"))
    repo.commit("Add tips", by=other)
    questions = {
        "why": {"path": "tip.py", "line": 2},
        "search": {"query": "tips"},
        "list_sessions": {},
        "read_prompt": {"session": other.id},
        "review": {},
    }

    with connected(make_server(Scope(repo.library(), repo.path, all_projects=True))) as wide:
        for tool, arguments in questions.items():
            assert "okapi" in wide.call(tool, **arguments).content[0].text, tool
            assert "okapi" not in agent.call(tool, **arguments).content[0].text, tool


def test_work_trees_distant_clones_and_new_sessions_are_read(agent, repo, log):
    for number in range(10):
        repo.put(f"part{number}.py", code("part"))
    repo.commit("Add parts")
    assert listed(agent) == {log.id}
    repo.git("worktree", "add", str(tree := repo.home / "elsewhere"))
    in_tree, clone, namesake = (repo.session(cwd=folder) for folder in (tree, "/work/laptop", "/work/shop"))
    for number in range(10):
        clone.read(f"part{number}.py", "text")
        namesake.read(f"part{number % 3}.py", "text")

    assert listed(agent) == {log.id, in_tree.id, clone.id}


def test_a_question_is_searched_for_by_its_telling_words(agent, log):
    log.prompt("Why do we wait? The parcel is late, and the retry is for later" + " and later" * 40)
    log.prompt("Retry each parcel")

    assert [hit["ordinal"] for hit in agent.ask("search", query="why do we retry the parcel?")["hits"]][:2] == [3, 2]
    assert "notes" not in agent.ask("search", query="retry parcel")
    assert "these have some" in agent.ask("search", query="retry okapi")["notes"][0]
    assert "any of the words" in agent.ask("search", query="okapi")["notes"][0]


def test_an_empty_review_says_what_else_to_ask_for(agent):
    assert "Give a range" in agent.ask("review")["notes"][-1]


def test_a_call_loads_nothing_of_another_project_on_this_machine(agent, repo, log, monkeypatch):
    Repo(repo.home, "zoo").session("Feed the okapi")
    loaded, load = set(), cache.load_extracts

    def noted(*arguments):
        for key, data in load(*arguments):
            loaded.add(key)
            yield key, data

    monkeypatch.setattr(cache, "load_extracts", noted)
    assert listed(agent) == {log.id} and len(loaded) == 1


def test_from_adds_what_it_names(repo, log, tmp_path):
    named, _ = (repo.session(cwd=repo.home / "other") for _ in range(2))
    output_of("pack", "--session", named.id, "-o", pack := tmp_path / "other.pack")
    named.path.unlink()

    with started("mcp", "--repository", repo.path, "--from", pack, cwd=tmp_path) as agent:
        assert listed(agent) == {log.id, named.id}


def test_outside_a_repository_nothing_is_read(repo, log):
    shutil.copytree(repo.path / ".git", repo.home / ".git")  # as of someone's dotfiles
    with connected(make_server(Scope(repo.library(), repo.home, all_projects=False))) as agent:
        assert "--all" in agent.error("list_sessions")


def test_following_the_cuts_gives_everything_once(agent, repo):
    log = repo.session(long := "".join(f"Rule {number} is käpt. " for number in range(3000)).strip())
    repo.write(log, "parts.py", "import money\n")
    for number in range(24):
        log.prompt(f"Add part {number}. " + "Mind the rounding of each. " * 60)
        repo.append(log, "parts.py", code(f"part{number}", 5))
    repo.commit("Add the parts", by=log)
    others = {ClaudeLog(repo.home, repo.path) for _ in range(22)}
    for other in others:
        other.prompt("Hello")

    entries = [entry for page in pages(agent, "read_prompt", session=log.id, steps=True) for entry in page["entries"]]
    reasons = [each for page in pages(agent, "why", path="parts.py", line=1, end_line=121) for each in page["reasons"]]
    hits = [hit["ordinal"] for page in pages(agent, "search", query="rounding") for hit in page["hits"]]

    assert "".join(entry["text"] for entry in entries if entry["kind"] == "prompt") == long
    assert entries[-1]["text"].startswith("Write (ok): ~/shop/parts.py")
    assert [line for each in reasons for line in range(each["start"], each["end"] + 1)] == list(range(1, 122))
    assert sorted(hits) == list(range(2, 26))
    assert len(listed(agent)) == 23


def test_a_quotation_stands_once_in_an_answer(agent, repo, log):
    repo.append(log, "lib/tax.py", code("rate"))

    answer = agent.ask("why", path="lib/tax.py", line=1, end_line=6)

    assert [[said["kind"] for said in each["chain"]].count("prompt") for each in answer["reasons"]] == [1, 0]
    assert "not repeated" in " ".join(answer["cuts"])


@pytest.mark.skipif(sys.platform == "win32", reason="it sends a signal")
@pytest.mark.parametrize("is_signalled", [False, True])
def test_standard_output_holds_only_the_protocol_and_the_server_ends(repo, log, is_signalled):
    log.path.with_name("damaged.jsonl").write_bytes(b"\x28\xb5\x2f\xfd damaged")
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*COMMAND, "mcp"], cwd=repo.path, text=True, **pipes) as server:
        for id, (method, params) in enumerate([("initialize", hello), ("tools/call", {"name": "list_sessions"})]):
            print(
                json.dumps({"jsonrpc": "2.0", "id": id, "method": method, "params": params}),
                file=server.stdin,
                flush=True,
            )
            assert json.loads(server.stdout.readline())["id"] == id
        server.terminate() if is_signalled else server.stdin.close()

        assert server.wait(20) == (128 + signal.SIGTERM if is_signalled else 0)
        assert server.stdout.read() == ""
        assert re.fullmatch("backstory: warning: .*\n", server.stderr.read())


def test_a_missing_extra_is_named():
    program = "import sys; sys.modules['mcp'] = None; from backstory.__main__ import main; main()"

    done = subprocess.run([sys.executable, "-c", program, "mcp"], capture_output=True, text=True)

    assert (done.returncode, done.stdout, "backstory[mcp]" in done.stderr) == (1, "", True)
