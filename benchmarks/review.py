"""Times `backstory review`, its pages in Chromium and `blame` with a warm cache: `python benchmarks/review.py`."""

import json
import random
import shutil
import subprocess
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import median

from generate import MB, Session, busy_session, code
from measure import BACKSTORY, environment
from playwright.sync_api import Browser, sync_playwright
from viewer import first_paint, new_page, rest, server

SESSIONS, AT_WORK, COMMITS, FILES = 300, 100, 1000, 60
BRANCH_COMMITS, BRANCH_EDITS = 20, 1000
RUNS = 5
ANSWERED = "performance.getEntriesByType('resource').find(({ name }) => name.includes('/review?')).responseEnd / 1000"
LOADED = "performance.getEntriesByType('navigation')[0].domComplete / 1000"


def build(home: Path, repository: Path, rng: random.Random) -> None:
    """A third of the sessions write the commits, three edits to each. The rest, of 1 MB each, do not."""
    for _ in range(SESSIONS - AT_WORK):
        busy_session(home, MB, rng)
    files = {f"lib/part_{number}.py": code(rng, 300).split("\n") for number in range(FILES)}
    now = datetime(2026, 9, 1, tzinfo=UTC)
    script = [commit(now, files)]
    for _ in range(AT_WORK):
        session = Session(home, rng)
        session.cwd, session.now = str(repository), now + timedelta(minutes=1)
        with session.file:
            for _ in range(COMMITS // AT_WORK):
                session.prompt(f"Add this feature, and mind the rest:\n{code(rng, 2)}")
                changed = {path: edit(session, path, files[path], rng) for path in rng.sample(sorted(files), 3)}
                session.now = now = session.now + timedelta(minutes=1)
                script.append(commit(now, changed))
    import_commits(home, repository, script)


def build_branch(home: Path, repository: Path, prompts: int) -> None:
    """Each session writes one commit. The edits are the same however many prompts ask for them."""
    rng = random.Random(1)
    files = {f"lib/part_{number}.py": code(rng, 300).split("\n") for number in range(FILES)}
    now = datetime(2026, 9, 1, tzinfo=UTC)
    script = [commit(now, files)]
    for number in range(BRANCH_COMMITS):
        session, changed = Session(home, random.Random(number)), {}
        session.cwd, session.now = str(repository), now + timedelta(minutes=1)
        with session.file:
            for step in range(BRANCH_EDITS // BRANCH_COMMITS):
                if step % (BRANCH_EDITS // prompts) == 0:
                    session.prompt(f"Add part {step} of feature {number}, and mind the rest")
                path = rng.choice(sorted(files))
                changed[path] = edit(session, path, files[path], rng)
        now = session.now + timedelta(minutes=1)
        script.append(commit(now, changed))
    import_commits(home, repository, script)


def import_commits(home: Path, repository: Path, script: list[bytes]) -> None:
    subprocess.run(["git", "init", "--quiet", "-b", "main", repository], env=environment(home), check=True)
    for command, feed in ((["fast-import", "--quiet"], b"".join(script)), (["reset", "--quiet", "--hard"], b"")):
        subprocess.run(["git", *command], input=feed, cwd=repository, env=environment(home), check=True)


def edit(session: Session, path: str, lines: list[str], rng: random.Random) -> list[str]:
    at, new = rng.randrange(len(lines) - 4), code(rng, 15).split("\n")
    quoted = {"old_string": "\n".join(lines[at : at + 4]), "new_string": "\n".join([lines[at], *new])}
    session.tool("Edit", {"file_path": f"{session.cwd}/{path}", **quoted}, "Updated.")
    lines[at + 1 : at + 4] = new
    return lines


def commit(at: datetime, files: dict[str, list[str]]) -> bytes:
    parts = [f"commit refs/heads/main\ncommitter Dev <dev@example.com> {at.timestamp():.0f} +0000\n".encode()]
    parts.append(b"data 6\nChange\n")
    for path, lines in files.items():
        data = "\n".join(lines).encode() + b"\n"
        parts.append(f"M 100644 inline {path}\ndata {len(data)}\n".encode() + data)
    return b"".join(parts)


def timed(home: Path, repository: Path, *arguments: str) -> tuple[float, bytes]:
    start = time.perf_counter()
    command = [*BACKSTORY, *arguments]
    done = subprocess.run(command, cwd=repository, env=environment(home), capture_output=True, check=True)
    return time.perf_counter() - start, done.stdout


def report_pages(browser: Browser, home: Path, repository: Path, commits: int) -> None:
    """Time the served page, which waits for its review to be worked out, and then the export, which holds its own."""
    revisions, export = f"HEAD~{commits}..HEAD", home / "review.html"
    timed(home, repository, "review", revisions, "-o", str(export))
    served, drawing, exported, loaded = [], [], [], []
    with server(home, "review", revisions, folder=repository) as (address, _), new_page(browser) as page:
        for _ in range(RUNS):
            served.append(first_paint(page, address, ".rows .page"))
            drawing.append(served[-1] - page.evaluate(ANSWERED))
            rest(page)
            exported.append(first_paint(page, export.as_uri(), ".scripted"))
            loaded.append(page.evaluate(LOADED))
            prompts = int(page.get_attribute(".causes", "data-prompts"))
            rest(page)
    megabytes = export.stat().st_size / MB
    print(f"First paint of {prompts:,} prompts in {commits:,} commits, the median of {RUNS}")
    print(f"{median(served):6.2f} s  served, of which {median(drawing):.2f} s follow the answer")
    print(f"{median(exported):6.2f} s  exported, and all {megabytes:.1f} MB are loaded after {median(loaded):.2f} s")


def report_history(browser: Browser) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        home, repository = Path(scratch), Path(scratch) / "shop"
        build(home, repository, random.Random(1))
        seconds, output = timed(home, repository, "review", f"HEAD~{COMMITS}..HEAD", "--json")
        linked = sum(any(link["confidence"] >= 0.7 for link in c["links"]) for c in json.loads(output)["commits"])
        print(f"{seconds:6.2f} s  the first review, which reads every log; it links {linked} of {COMMITS} commits")
        for arguments in (("review", "HEAD~20..HEAD"), ("review", f"HEAD~{COMMITS}..HEAD"), ("blame", "lib/part_0.py")):
            seconds = median(timed(home, repository, *arguments)[0] for _ in range(RUNS))
            print(f"{seconds:6.2f} s  {' '.join(arguments)}, the median of {RUNS}")
        for commits in (20, COMMITS):
            report_pages(browser, home, repository, commits)


def main() -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        report_history(browser)
        for prompts in (20, 1000):
            with tempfile.TemporaryDirectory() as scratch:
                home, repository = Path(scratch), Path(scratch) / "shop"
                build_branch(home, repository, prompts)
                report_pages(browser, home, repository, BRANCH_COMMITS)


if __name__ == "__main__":
    main()
