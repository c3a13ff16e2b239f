"""Plants secrets, an address and the home directory in every field of every source, and searches every way out.

A new command, option or route fails the tests here until a line in one of the tables uses it, or `EXEMPT` says why
none need. A line may name the values that its test passes to `printed` or `served`; one whose value is a list is run
for each item. Whatever is written below `{out}` is searched. A feature that needs a scene of its own gets a table and
a test of its own, and adds that table to `COMMANDS` or `REQUESTS`. The team server's routes are in team/test_leaks.py.
"""

import json
import shutil
from fnmatch import fnmatchcase
from urllib.parse import unquote

import pytest

from backstory._team.guard import Guard
from support import secrets
from support.claude import ClaudeLog
from support.command import json_of, output_of
from support.mcp import started
from support.packs import compressed, records_in
from support.repository import Repo, code
from support.server import Server
from support.story import LOG_WRITERS, Story
from support.team import AUTHOR, team_thread
from support.ways_out import (
    ZSTD_MAGIC,
    commands_not_in,
    decompressed,
    filled,
    in_every_string,
    printed,
    routes_not_in,
    routes_of,
    served,
    written,
)

FILTERS = "--agent claude --here --project {planted} --branch {planted} --file {planted} --since 3d --until 1d"
SESSION_COMMANDS = [
    "list --cost",
    "list --cost --json --limit 99",
    f"list {FILTERS}",
    "audit",
    "audit --json",
    f"audit {FILTERS}",
    "usage --by model",
    "usage --by project --json",
    "usage --by branch --csv --from {last_log}",
    f"usage {FILTERS}",
    "doctor",
    "doctor --json",
    "search notes",
    "search notes --json --limit 99",
    "search --any notes {planted}",
    "search --deep output",
    "search --deep output --json",
    f"search {{planted}} {FILTERS}",
    "show {log}",
    "show {log} --prompt 1 --full",
    "show {last_log} --prompts 1-2 --cost --json",
    "show {last_log} -o {out}/{token}.{format}",
    "pack --session {last_log} --author {planted} -o {out}/{token}.pack --json",
    "mask < {planted} {key}",
]
SESSION_MISTAKES = [
    "audit --check",
    "show {damaged}",
    "show {missing}",
    "show {token}",
    "show --session {planted}",
    "list --since {planted}",
    "usage --by {planted}",
    "{planted}",
]
SESSION_REQUESTS = [
    "GET /",
    "GET /api/sessions",
    "GET /api/sessions/{id}",
    "GET /api/sessions/{id}/activity/t2",
    "GET /api/search?q=notes",
    "GET /usage",
    "GET /fragments/usage?days=0",
    "GET /fragments/usage?period={planted}&user={planted}&model={token}",
    "GET /fragments/rail",
    "GET /fragments/rail?q=notes&deep=1",
    "GET /fragments/rail?q=notes+unheard&any=1",
    'POST /fragments/card {"id": "{id}"}',
    'POST /fragments/steps {"id": "{id}", "prompt": 1}',
    "GET /fragments/text?id={id}&prompt=1&part=output&limit=20",
    "GET /fragments/text?id={id}&prompt=1&part=output&limit=99999",
    'POST /fragments/match {"id": "{id}", "prompt": 1, "words": ["notes"]}',
    "GET /fragments/export?id={id}&format={format}",
    "GET /fragments/pack?id={id}",
]
SESSION_BAD_REQUESTS = ["GET /api/sessions/{token}", "GET /api/sessions/x?after={planted}"]

# Each is run by itself, in this order, and the sessions' logs are deleted after the first.
ARCHIVE_COMMANDS = [
    "archive",
    f"archive --verify --json {FILTERS}",
    "list",
    "doctor",
    "show {id}",
    "archive restore {id}",
    "archive restore {id} --json",
    "archive forget {id}",
    "archive forget {id} --json",
    "audit",
]

REPOSITORY_COMMANDS = [
    "review",
    "review --json",
    "review --cost",
    "review --cost --json",
    "review --uncommitted",
    "review --uncommitted --json",
    "review --pr 7 -- {file}",
    "review -o {out}/a.{format} --all-prompts",
    "review -o {out}/full.html --full",
    "review --format markdown --min-explained 0",
    "review --format html",
    "review --format json -o {out}/review",
    "review --format agent-trace",
    "review -o {out}/whole.{format} --whole",
    "why {file}:1-99",
    "why {file}:1-99 --json --full --rev HEAD",
    "pack -o {out}/reasons.pack",
    "pack --pr 7 --whole -o {out}/whole.pack",
    "blame {file}",
    "blame {file} --json",
    "blame {file} --rev HEAD --contents - < {planted} {key}",
    "blame key.pem -L 3,5",
    "blame key.pem -L 3,5 --json",
]
REPOSITORY_MISTAKES = ["review main..no/{token}", "review -- {token}.py", "blame {missing}", "blame a --rev {planted}"]
REPOSITORY_REQUESTS = [
    "GET /review",
    "GET /fragments/review",
    "GET /fragments/review?range=--uncommitted",
    "GET /fragments/review/batch?revision={revision}&part=prompts&start=0",
    "GET /fragments/review/batch?revision={revision}&part=commits&start=0",
    "GET /fragments/review/diff?revision={revision}&file=0",
    "GET /fragments/review/diff?revision={revision}&file=1",
    "GET /fragments/review/edit?revision={revision}&prompt=0&step=0",
    "GET /fragments/review/pack?revision={revision}",
    "GET /fragments/review/export?revision={revision}&format={format}",
]
SERVE, SERVE_REVIEW = "serve --port 0 --no-open", "review --open --port 0 --no-open"

SERVE_MCP, SERVE_TEAMS_MCP = "mcp --all --repository . --from .", "mcp --team"
MCP_CALLS = [
    ("why", {"path": "{file}", "line": 1, "end_line": 99}),
    ("why", {"path": "../{token}", "line": 1}),
    ("search", {"query": "notes unheard"}),
    ("list_sessions", {}),
    ("list_sessions", {"{planted}": 1}),
    ("read_prompt", {"session": "{id}", "steps": True}),
    ("review", {}),
    ("review", {"range": "no/{token}"}),
    ("{token}", {}),
]

OPERATOR_COMMANDS = [
    "team add admin@team.example --admin --name {planted} --database {database}",
    "team add ci@team.example --read-only --expires 1d --database {database}",
    "team list --database {database}",
    "team list --json --database {database}",
]
OPERATOR_MISTAKES = [
    "team add {planted}",
    "team remove {planted} --database {database}",
    "team serve --port 0 --host 127.0.0.1 --proxy 127.0.0.2 --url {planted} --database {database}",
    "team serve --oidc-issuer {planted} --oidc-client-id {planted} --allow-domain {planted}",
]

# Each is run by itself, in this order. Before the last two, the log is deleted and the next tables are run.
AUTHOR_COMMANDS = [
    "login {server} < {own_token}",
    "push --dry-run",
    "push --yes",
    "push --pr 7 --whole --yes --json --from {log}",
    "push --session {id} --yes",
    "push --all --yes",
    "unpush {masked_id} --user {member}",
    "logout",
]
COLLEAGUE_COMMANDS = [
    "list --team",
    "list --team --user {member} --json",
    "search Use --team --user {member}",
    "show {masked_id} --team --user {member} --prompt 1 --full",
    "usage --team --by project",
    "usage --team --user {member} --by branch --csv",
    "review --team",
    "blame {file} --team",
    "why {file}:1-9 --team",
]
COLLEAGUE_QUESTIONS = [f"list --team {FILTERS}", f"search {{planted}} --team {FILTERS}"]
CLIENT_MISTAKES = [f"push --all --yes {FILTERS}", "login {planted}", "unpush {planted}", "show {token}x --team"]

# `{pack}` was written by hand: it has secrets, markup and control characters in every field.
PACK_COMMANDS = [
    "list --from {pack}",
    "list --from {pack} --cost --json",
    "search --from {pack} --deep notes",
    "search --from {pack} notes --json",
    "audit --from {pack}",
    "doctor --from {pack}",
    "show {pack}",
    "show {pack} --json",
    "show {pack} --prompt 1 --full",
    "show --from {pack} {id} -o {out}/session.{format}",
    "pack --from {pack} --session {id} -o {out}/again.pack",
    "review --from {pack}",
    "review --from {pack} --whole -o {out}/review.{format}",
    "blame --from {pack} tax.py",
    "why --from {pack} tax.py:1",
    "why --from {pack} tax.py:1 --json",
]
SERVE_PACK = "serve --port 0 --no-open --from {pack}"

COMMANDS = [*SESSION_COMMANDS, *SESSION_MISTAKES, SERVE, *REPOSITORY_COMMANDS, *REPOSITORY_MISTAKES, SERVE_REVIEW]
COMMANDS += [*OPERATOR_COMMANDS, *OPERATOR_MISTAKES]
COMMANDS += [*AUTHOR_COMMANDS, *COLLEAGUE_COMMANDS, *CLIENT_MISTAKES]
COMMANDS += [*ARCHIVE_COMMANDS, SERVE_MCP, SERVE_TEAMS_MCP]
COMMANDS += [*PACK_COMMANDS, SERVE_PACK]
REQUESTS = [*SESSION_REQUESTS, *REPOSITORY_REQUESTS]
# The keys are patterns, as a shell reads them.
EXEMPT = {
    "*--help": "It prints our own words alone.",
    "--version": "It prints our own words alone.",
    "demo*": "It reads no log of the user's.",
    "GET /static/*": "These are files of the package.",
    "GET /fragments/live": "It never ends, and says only `rail` and `session`.",
}

TOKEN, PASSWORD, ADDRESS, KEY = secrets.github_token(), secrets.password(), secrets.email(), secrets.private_key()
# What tells a reader how to read a record. A secret there would only make it skip the record.
STRUCTURE = {"type", "role", "kind", "status", "source", "timestamp", "startTime", "lastUpdated", "projectHash"}
STRUCTURE |= {"name", "tool", "toolName", "arguments", "input", "output", "text", "content", "message"}


@pytest.fixture
def planted(home):
    return f"{TOKEN} DB_PASSWORD={PASSWORD} {ADDRESS} {home}/notes"


@pytest.fixture
def values(home, planted, tmp_path):
    """What the lines of every table may name."""
    words = {"planted": planted, "token": TOKEN, "key": KEY, "format": ["html", "md"]}
    return words | {"out": tmp_path, "missing": home / ADDRESS}


def assert_clean(home, outputs, *, has_cache=True):
    """`outputs` holds bytes by where they came from. The cache is searched too."""
    outputs = outputs | {path.name: path.read_bytes() for path in home.rglob("cache-*.sqlite*")}
    assert any(name.startswith("cache-") for name in outputs) == has_cache
    # In lower case and in parts, as a full-text index would hold them.
    parts = [TOKEN[4:], PASSWORD[-7:], ADDRESS.partition("@")[0], f"{home}/", *KEY.split("\n")[1:-1]]
    assert [
        (name, part) for name, data in outputs.items() for part in parts if part.lower().encode() in data.lower()
    ] == []


def called(values, cwd, line=SERVE_MCP):
    """Return the answer to each of `MCP_CALLS`, which must name every tool."""
    answers = {}
    with started(*line.split(), cwd=cwd) as agent:
        assert {tool.name for tool in agent.tools()} <= {name for name, _ in MCP_CALLS}
        for template in map(json.dumps, MCP_CALLS):
            for call in filled(template, values, lambda value: json.dumps(value)[1:-1]):
                name, arguments = json.loads(call)
                answers[call] = agent.call(name, **arguments).model_dump_json().encode()
    return answers


def test_no_way_out_is_left_out(monkeypatch):
    routes = routes_of(monkeypatch, *SERVE.split())
    unswept = [*commands_not_in(COMMANDS), *routes_not_in(routes, REQUESTS)]

    assert [way for way in unswept if not any(fnmatchcase(way, pattern) for pattern in EXEMPT)] == []
    assert [pattern for pattern in EXEMPT if not any(fnmatchcase(way, pattern) for way in unswept)] == []


def tell_everywhere(home, planted):
    """The story's own fields in every format; then ids and all other strings, in a copy of each log of lines."""
    words = {name: f"{name} {planted}" for name in ("title", "branch", "model", "command", "output", "task")}
    story = Story(
        directory=f"{home}/{TOKEN}",
        file=f"{ADDRESS}/{TOKEN}.py",
        prompts=(f"First {planted}\n{KEY}", f"Second {'long ' * 6550}{planted}"),
        replies=(f"One {planted}", f"Two\n```\n{KEY}\n```"),
        content=f"{planted}\n{'filler ' * 570}{planted}\n{KEY}\n",
        **words,
    )
    paths = [write(home, story) for write in LOG_WRITERS.values()]
    for path in [path for path in paths if path.suffix == ".jsonl"]:
        records = [
            in_every_string(json.loads(line), f" {planted}", STRUCTURE) for line in path.read_bytes().splitlines()
        ]
        copy = path.with_name(f"{path.stem}-{TOKEN}.jsonl")
        copy.write_text("".join(f"{json.dumps(record)}\n" for record in [*records, {"type": planted}]) + planted)
        paths.append(copy)
    return paths


def test_sessions(home, planted, values):
    logs = tell_everywhere(home, planted)
    (damaged := logs[0].with_name(f"{TOKEN}.jsonl")).write_bytes(ZSTD_MAGIC + planted.encode())
    ids = [session["run_id"] for session in json_of("list")]
    values |= {"log": logs, "last_log": logs[-1], "damaged": damaged, "id": ids}

    outputs = printed(SESSION_COMMANDS, values) | printed(SESSION_MISTAKES, values, fails=True) | written(values["out"])
    outputs |= called(values, values["out"])
    server = Server(*SERVE.split())
    try:
        outputs |= served(server, SESSION_REQUESTS, values) | served(server, SESSION_BAD_REQUESTS, values, fails=True)
    finally:
        outputs["the server's errors"] = server.stop().encode()

    assert len(ids) > len(LOG_WRITERS)
    assert sum(b"ghp_xxxx" in output for output in outputs.values()) > 0.8 * len(outputs)
    assert_clean(home, outputs)


def test_the_archive(home, planted, values):
    log = ClaudeLog(home, f"{home}/{TOKEN}", id=TOKEN)
    log.prompt(planted)
    log.raw(planted.encode())

    outputs = printed(ARCHIVE_COMMANDS[:1], values)
    log.path.unlink()
    for line in ARCHIVE_COMMANDS[1:]:
        outputs |= printed([line], values | {"id": TOKEN})

    assert sum(b"ghp_xxxx" in output for output in outputs.values()) > 0.6 * len(outputs)
    assert_clean(home, outputs)


def test_a_repository(home, planted, values):
    repo, file = Repo(home), f"{ADDRESS}/{TOKEN}.py"
    repo.put("key.pem", f"{KEY}\nold {planted}\n")
    repo.commit("Key")
    repo.git("branch", "-f", "main")
    repo.git("checkout", "-b", TOKEN)
    log = repo.session(f"Use {planted}")
    repo.write(log, file, f"# {planted}\n{'#' * 1980} {planted}\n{code('confidential')}")
    repo.edit(log, "key.pem", f"{KEY.splitlines()[-1]}\nold {planted}", KEY.splitlines()[-1])
    repo.commit(f"Add {planted}\n\nSince {planted}\n\n{KEY}", by=log)
    repo.append(log, file, f"# more {planted}\n")
    repo.git("update-ref", "refs/pull/7/head", "HEAD")
    values |= {"file": file, "id": log.id}

    outputs = printed(REPOSITORY_COMMANDS, values, cwd=repo.path) | written(values["out"])
    outputs |= printed(REPOSITORY_MISTAKES, values, fails=True, cwd=repo.path) | called(values, repo.path)
    server = Server(*SERVE_REVIEW.split(), cwd=repo.path)
    try:
        values["revision"] = server.get("/fragments/review").decode().partition('data-revision="')[2].partition('"')[0]
        outputs |= served(server, REPOSITORY_REQUESTS, values)
        outputs |= served(server, ["GET /fragments/review?range=no/{token}"], values, fails=True)
    finally:
        outputs["the server's errors"] = server.stop().encode()

    assert sum(b"ghp_xxxx" in output for output in outputs.values()) > 0.6 * len(outputs)
    assert_clean(home, outputs)
    assert not any(b"confidential" in path.read_bytes() for path in home.rglob("cache-*.sqlite*"))


def test_a_team_servers_client_and_all_that_it_sends(home, planted, values, monkeypatch, tmp_path_factory):
    repo, file = Repo(home), f"{ADDRESS}/{TOKEN}.py"
    repo.git("remote", "add", "origin", f"https://dev:{PASSWORD}@git.example/acme/shop.git")
    repo.git("checkout", "-b", TOKEN)
    log = repo.session(f"Use {planted}", id=TOKEN)
    log.say(f"Writing {planted}")
    repo.write(log, file, f"# {planted}\n{code('tax')}{KEY}\n")
    repo.commit(f"Add {planted}\n\n{KEY}", by=log)
    repo.git("update-ref", "refs/pull/7/head", "HEAD")
    values |= {"file": file, "id": log.id, "log": log.path, "member": AUTHOR}
    sent, outputs, guard = [], {}, Guard.__call__

    async def overheard(self, scope, receive, send):
        async def receiving():
            message = await receive()
            sent[-1][1] += message.get("body", b"")
            return message

        sent.append([unquote(f"{scope['path']}?{scope['query_string'].decode()}"), b""])
        await guard(self, scope, receiving, send)

    monkeypatch.setattr(Guard, "__call__", overheard)
    with team_thread(f"sqlite:///{tmp_path_factory.mktemp('server')}/team.db") as team:
        values |= {"server": team.url, "own_token": team.token(AUTHOR), "masked_id": json_of("list")[0]["run_id"]}
        for line in AUTHOR_COMMANDS[:-2]:
            outputs |= printed([line], values, cwd=repo.path)
        log.path.unlink()
        for line in [*COLLEAGUE_COMMANDS, *COLLEAGUE_QUESTIONS]:
            outputs |= printed([line], values, cwd=repo.path)
        outputs |= called(values | {"id": values["masked_id"]}, repo.path, SERVE_TEAMS_MCP)
        for line in CLIENT_MISTAKES:
            outputs |= printed([line], values, fails=True, cwd=repo.path)
        for line in AUTHOR_COMMANDS[-2:]:
            outputs |= printed([line], values)

    assert sum(b"ghp_xxxx" in output for output in outputs.values()) > 0.6 * len(outputs)
    assert not any(values["own_token"].encode() in output for output in outputs.values())
    requests = {f"request {n}": path.encode() + decompressed(body) for n, (path, body) in enumerate(sent)}
    assert sum(b"compute_tax" in request for request in requests.values()) >= 4
    assert_clean(home, outputs | requests)


def test_an_operators_commands(home, values):
    values |= {"database": f"sqlite:///{values['out']}/team.db"}

    outputs = printed(OPERATOR_COMMANDS, values) | printed(OPERATOR_MISTAKES, values, fails=True)

    assert b"ghp_xxxx" in written(values["out"])[f"{values['out']}/team.db"]
    assert_clean(home, outputs | written(values["out"]), has_cache=False)


def test_a_ranges_pack_leaves_out_all_but_the_reasons(home, tmp_path):
    repo = Repo(home)
    log = repo.session("Draft my letter to the landlord about the okapi")
    log.raw({"type": "custom-title", "customTitle": "The okapi letter"})
    log.spawn("Look up the okapi").say("An okapi is shy.")
    log.say("Here is the okapi letter.")
    log.prompt("Add a module that works out the tax for each basket in the shop, with the usual rates")
    log.read("okapi/pay.csv", "okapi,182000")
    log.write("okapi/draft.md", "Ask the okapi keeper\n")
    log.run("cat okapi.txt", "[main 1a2b3c4] Feed the okapi", failed=True)
    repo.write(log, "tax.py", code("tax"))
    repo.put("rate.py", code("rate"))
    log.run(f"cat > rate.py <<'END'\n{code('rate')}END\necho okapi > okapi.log", "okapi")
    repo.commit("Add tax", by=log, command="echo okapi; git add -A && git commit -m 'Add tax'")
    log.say("The tax is in.")
    log.prompt("Now find out what an okapi eats in the winter, and where to buy that")

    said = output_of("pack", "-o", tmp_path / "tax.pack", cwd=repo.path)

    (held,) = written(tmp_path).values()
    assert all(text in held for text in (b"works out the tax", b"compute_tax", b"compute_rate", b"is in."))
    assert b"okapi" not in held + said.encode()


def test_a_pack_made_by_hand(home, planted, values, tmp_path_factory):
    repo, pack = Repo(home), tmp_path_factory.mktemp("given") / "given.pack"
    log = repo.session("Add the notes on tax")
    log.spawn("Check the rate").say("It is fine.")
    repo.write(log, "tax.py", code("tax"))
    repo.commit("Add tax", by=log)
    log.say("Done.")
    log.prompt("Thanks")
    log.raw({"type": "custom-title", "customTitle": "Tax"})
    output_of("pack", "--whole", "--author", "Ada", "-o", pack, cwd=repo.path)
    shutil.rmtree(home / ".claude")
    hostile = f"\n{planted} <script>alert(1)</script> [a](javascript:b) \x1b]0;title\x07 \x00\x9b\u202e"
    spared = {"format", "type", "kind", "verb", "status", "action", "at", "packed_at", "started_at", "ended_at"}
    header, *records = (in_every_string(record, hostile, spared) for record in records_in(pack.read_bytes()))
    header["author"] = f"<script>alert(1)</script>\x1b[2J\x07 {TOKEN}"
    for call in (record for record in records if record.get("verb") == "edit"):
        call["files"].append(call["files"][0] | {"path": "~/shop/tax.py"})  # so that it still explains the lines
    pack.write_bytes(compressed([header, *records]))
    values |= {"pack": pack, "id": log.id}

    outputs = printed(PACK_COMMANDS, values, cwd=repo.path)
    terminal = b"".join(output for line, output in outputs.items() if "--json" not in line).decode()
    outputs |= written(values["out"])
    server = Server(*SERVE_PACK.format(pack=pack).split(), cwd=repo.path)
    try:
        outputs |= served(server, [*SESSION_REQUESTS, "GET /fragments/review"], values)
    finally:
        outputs["the server's errors"] = server.stop().encode()

    assert sum(b"ghp_xxxx" in output for output in outputs.values()) > 0.6 * len(outputs)
    assert_clean(home, outputs)
    assert set(terminal).isdisjoint("\x1b\x07\x00\x9b\u202e")
    pages = {name: page for name, page in outputs.items() if name.endswith(".html") or b"text/html" in page[:500]}
    assert len(pages) > 6
    assert [name for name, page in pages.items() if b"<script>alert" in page or b'="javascript:' in page] == []
