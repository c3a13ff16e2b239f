"""Times the team server on PostgreSQL at two sizes, and under load: `python benchmarks/team.py [SMALL LARGE]`.

Each size has a database and a server of its own. They are asked in turn, so that a busy machine slows both alike.
"""

import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

import httpx2
import psycopg
from generate import MB, Session, code
from measure import BACKSTORY, environment
from review import commit, edit

from backstory._packs import format
from backstory._packs.format import PackedSession, PackedTurn
from backstory._packs.writer import Label, write_pack
from backstory._sealed import Sealed
from backstory._team import commands

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from support.postgres import running_postgres

MEMBERS, REPOSITORIES = 100, 20
READERS, PUSHERS, LOAD_SECONDS = 50, 5, 60
RUNS = 41
START = datetime(2026, 1, 1, tzinfo=UTC)


class Server:
    def __init__(self, database_url: str, tokens: list[str], home: Path, stack: ExitStack) -> None:
        self.database_url, self.tokens = database_url, tokens
        command = [*BACKSTORY, "team", "serve", "--port", "0", "--database", database_url]
        output = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self.process = stack.enter_context(subprocess.Popen(command, env=environment(home), **output))
        stack.callback(self.process.kill)
        self.url = self.process.stdout.readline().decode().strip()
        unlimited = httpx2.Limits(max_connections=None, max_keepalive_connections=None, keepalive_expiry=2)
        self._client = stack.enter_context(httpx2.Client(timeout=None, limits=unlimited, trust_env=False))

    def ask(self, path: str, member: int = 0, **body: object) -> httpx2.Response:
        headers = {"Authorization": f"Bearer {self.tokens[member]}"}
        response = self._client.request("POST" if body else "GET", self.url + path, headers=headers, **body)
        return response.raise_for_status()

    def push(self, member: int, sessions: list[PackedSession]) -> dict[str, int]:
        label = Label(repository=format.Repository(f"git.example/acme/app{member % REPOSITORIES}"))
        return self.ask("/api/packs", member, content=write_pack(Sealed(label), map(Sealed, sessions))).json()

    def megabytes(self) -> float:
        return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(self.process.pid)])) / 1024


def session(id: str, prompts: int = 2, reads: int = 0) -> PackedSession:
    """Make a session in which each prompt has an edit and a reply, and so many reads of 10 KB."""
    rng = random.Random(id)
    at = started = START + timedelta(minutes=rng.randrange(300_000))
    turns = []
    for number in range(prompts):
        at += timedelta(minutes=1)
        path, new = f"~/app/lib/part_{rng.randrange(2000)}.py", code(rng, 3).replace("\n", "\n+")
        edit = format.File("edit", path, diff=f"@@\n+{new}", hunks=1, added=3)
        items = [format.Call("Read", "read", "ok", "{}", at=at, output=text(rng, 10_000)) for _ in range(reads)]
        items.append(format.Call("Edit", "edit", "ok", "{}", subject=path, at=at, output="Updated.", files=[edit]))
        items += [format.Message(f"It is mended:\n{code(rng, 3)}", at), format.Usage("claude-sonnet-4-5", 900, 90)]
        asked = f"Mend this in ticket{id}, please:\n{code(rng, 2)}"
        turns.append(PackedTurn(format.Turn("prompt", number, text=asked, at=at), items))
    facts = {"branch": f"feature/{id}", "working_dir": "~/app", "started_at": started, "ended_at": at}
    return PackedSession(format.Session("claude_code", id, **facts), turns)


def text(rng: random.Random, length: int) -> str:
    return code(rng, length // 20)[:length]


@contextmanager
def filled(database_url: str, sessions: int, home: Path) -> Iterator[list[Server]]:
    """Start two server processes, and push so many sessions through them."""
    with commands.open_database(database_url) as database:
        tokens = [commands.add(database, f"member{n}@team.example", "member").token for n in range(MEMBERS)]
    with ExitStack() as stack:
        servers = [Server(database_url, tokens, home, stack) for _ in range(2)]

        def push(member: int) -> None:
            servers[member % 2].push(member, [session(f"s{n}") for n in range(member, sessions, MEMBERS)])

        started = time.perf_counter()
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(push, range(MEMBERS)))
        seconds = time.perf_counter() - started
        with psycopg.connect(database_url, autocommit=True) as connection:
            connection.execute("VACUUM ANALYZE")  # as autovacuum soon would
            (size,) = connection.execute("SELECT pg_database_size(current_database())").fetchone()
        print(f"{sessions:,} sessions were pushed in {seconds:.0f} s, and take {size / MB:.0f} MB", flush=True)
        yield servers


def compare(name: str, works: list[Callable[[], object]], runs: int = RUNS) -> None:
    """Print the median time of the small and the large, and their ratio."""
    times: list[list[float]] = [[], []]
    for _ in range(runs):
        for taken, work in zip(times, works, strict=True):
            started = time.perf_counter()
            work()
            taken.append(time.perf_counter() - started)
    small, large = map(statistics.median, times)
    print(f"{small * 1000:8.1f} ms {large * 1000:8.1f} ms {large / small:5.2f}x  {name}", flush=True)


def compare_sizes(small: Server, large: Server) -> None:
    requests = {
        "the rail's first page": ("/fragments/rail", 'class="row"'),
        "one prompt's activity": ("/api/sessions/s7/activity/t2", "It is mended"),
        "a search for a word of one session": ("/api/search?q=tickets77", "tickets77"),
        "a search for two words of some": ("/api/search?q=raise+valueerror", "ValueError"),
        "a search for a word of all": ("/api/search?q=mend", "Mend"),
        "a search that finds nothing": ("/api/search?q=kumquat", "[]"),
        "a search in the rail": ("/fragments/rail?q=mend", "<mark>"),
    }
    for name, (path, expected) in requests.items():
        assert all(expected in server.ask(path).text for server in (small, large)), name
        compare(name, [partial(server.ask, path) for server in (small, large)])


def branch(home: Path) -> Path:
    """Make a clone of one of the team's repositories, in whose last 20 commits five sessions edited four files."""
    rng, clone = random.Random(1), home / "app0"
    files = {f"src/cart_{number}.py": code(rng, 300).split("\n") for number in range(4)}
    now = START + timedelta(days=300)
    script = [commit(now, files)]
    for _ in range(5):
        log = Session(home, rng)
        log.cwd, log.now = str(clone), now + timedelta(minutes=1)
        with log.file:
            for path in files:
                log.prompt(f"Add this feature, and mind the rest:\n{code(rng, 2)}")
                changed = {path: edit(log, path, files[path], log.rng)}
                log.now = now = log.now + timedelta(minutes=1)
                script.append(commit(now, changed))
    clone.mkdir()
    for command in "init -b main", "fast-import", "reset --hard", "remote add origin https://git.example/acme/app0":
        feed = b"".join(script) if command == "fast-import" else b""
        git = ["git", *command.split()]
        subprocess.run(git, input=feed, cwd=clone, env=environment(home), capture_output=True, check=True)
    return clone


def compare_clients(servers: list[Server], home: Path) -> None:
    clone = branch(home)

    def run(server: Server, member: int, home: Path | str, *arguments: str) -> dict[str, Any]:
        login = {"BACKSTORY_SERVER": server.url, "BACKSTORY_TOKEN": server.tokens[member]}
        command, variables = [*BACKSTORY, *arguments, "--json"], environment(Path(home)) | login
        return json.loads(subprocess.run(command, cwd=clone, env=variables, capture_output=True, check=True).stdout)

    def push(server: Server) -> dict[str, Any]:
        return run(server, 0, home, "push", "HEAD~20..HEAD", "--yes")

    def open_review(server: Server) -> None:
        """Make the requests that the page waits for before it shows the first file."""
        server.ask(f"/reviews/{ids[server]}")
        overview = server.ask(f"/fragments/review?range={ids[server]}").text
        revision = overview.partition('data-revision="')[2].partition('"')[0]
        server.ask(f"/fragments/review/diff?revision={quote(revision)}&file=0")

    def why(server: Server) -> None:
        with tempfile.TemporaryDirectory() as empty_home:
            reasons = run(server, 1, empty_home, "why", "src/cart_0.py:1-300", "--team")["reasons"]
        assert len({reason["session"] for reason in reasons if reason["user_email"]}) == 5

    def push_again(server: Server) -> None:
        assert push(server)["sent"] == 0

    ids = {server: push(server)["link"].rpartition("/")[2] for server in servers}
    compare("a pushed review's first paint", [partial(open_review, server) for server in servers])
    compare("why --team, with no cache", [partial(why, server) for server in servers], runs=5)
    compare("a repeated push, which sends no session", [partial(push_again, server) for server in servers], runs=3)


def compare_lengths(server: Server, megabytes: int) -> None:
    """Each prompt has 100 KB of tool output, and the one that is asked for is the same in both sessions."""
    short, long = session("short", 10, reads=10), session("long", 10 * megabytes, reads=10)
    long.turns[-1].items = short.turns[-1].items
    started = time.perf_counter()
    server.push(0, [short, long])
    seconds = time.perf_counter() - started
    print(f"{megabytes} MB were pushed in {seconds:.0f} s, which left the server at {server.megabytes():.0f} MB")
    paths = "/api/sessions/short/activity/t10", f"/api/sessions/long/activity/t{10 * megabytes}"
    compare(f"one prompt's activity, of 1 MB and {megabytes} MB", [partial(server.ask, path) for path in paths])


def load(servers: list[Server], sessions: int) -> None:
    """Read and push without a pause. Each pusher adds a session, and then a prompt to it through the other process."""
    deadline, errors = time.monotonic() + LOAD_SECONDS, Counter[str]()
    before = servers[0].ask("/api/v1/sessions", json={"limit": 1}).json()["total"]

    def repeat(work: Callable[[int], object]) -> list[float]:
        times = []
        while (started := time.monotonic()) < deadline:
            try:
                work(len(times))
            except httpx2.HTTPError as error:
                errors[str(error)] += 1
            times.append(time.monotonic() - started)
        return times

    def read(_: int) -> None:
        server, id = random.choice(servers), f"s{random.randrange(sessions)}"
        paths = ["/fragments/rail", f"/api/sessions/{id}", f"/api/sessions/{id}/activity/t1", "/api/search?q=return"]
        server.ask(random.choice(paths), random.randrange(MEMBERS))

    def push(member: int, number: int) -> None:
        for server, prompts in zip(random.sample(servers, 2), (2, 3), strict=True):
            server.push(member, [session(f"load{member}n{number}", prompts)])

    with ThreadPoolExecutor(READERS + PUSHERS) as pool:
        readers = [pool.submit(repeat, read) for _ in range(READERS)]
        pushers = [pool.submit(repeat, partial(push, member)) for member in range(PUSHERS)]
        memory = []
        for _ in range(6):
            time.sleep(LOAD_SECONDS / 6)
            memory.append(round(sum(server.megabytes() for server in servers)))
    reads, pushed = sorted(t for each in readers for t in each.result()), sum(len(each.result()) for each in pushers)
    page = servers[0].ask("/api/v1/sessions", json={"id": "load", "limit": 1000}).json()
    prompts = Counter(held["session"]["prompts_total"] for held in page["sessions"])
    added = servers[1].ask("/api/v1/sessions", json={"limit": 1}).json()["total"] - before
    print(f"{len(reads):,} reads: median {statistics.median(reads):.2f} s, slowest {reads[-1]:.2f} s")
    print(f"{pushed} sessions pushed twice; {page['total']} listed; both processes' MB, at each sixth: {memory}")
    assert not errors and page["total"] == added == pushed and prompts.keys() == {3}, (errors, added, prompts)


def main(small: int = 2_000, large: int = 20_000) -> None:
    with tempfile.TemporaryDirectory() as scratch, running_postgres() as cluster, ExitStack() as stack:
        home = Path(scratch)
        few, many = (
            stack.enter_context(filled(stack.enter_context(cluster.database()), size, home)) for size in (small, large)
        )
        compare_sizes(few[0], many[0])
        compare_clients([few[0], many[0]], home)
        load(many, large)
        compare_lengths(few[1], megabytes=large // 100)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
