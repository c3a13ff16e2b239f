"""Times a warm `backstory why` against a warm `list`: `python benchmarks/why.py [HOME REPOSITORY]`.

It makes 20,000 small sessions that share some boilerplate. Given a real history, it also asks about the middle line of
each of the five files that were changed most often.
"""

import random
import subprocess
import sys
import tempfile
from collections import Counter
from datetime import timedelta
from pathlib import Path

from generate import Session
from measure import BACKSTORY, best
from review import commit, import_commits

SESSIONS = 20_000


def build(home: Path, repository: Path) -> Path:
    """Each session writes one page, and only the last page is committed. Return that."""
    rng = random.Random(1)
    for number in range(SESSIONS):
        lines = ["from shop import pages", f"page = pages.register({number})", f"page.title = 'Page {number}'"]
        path, session = f"page{number}/view.py", Session(home, rng)
        session.cwd = str(repository)
        with session.file:
            session.prompt(f"Add page {number}")
            session.tool("Write", {"file_path": f"{repository}/{path}", "content": "\n".join(lines)}, "File created.")
    import_commits(home, repository, [commit(session.now + timedelta(minutes=1), {path: lines})])
    return repository / path


def busiest_files(repository: Path) -> list[Path]:
    names = subprocess.check_output(["git", "log", "--format=", "--name-only", "-z"], cwd=repository, text=True)
    files = (repository / name for name, _ in Counter(names.split("\0")).most_common())
    return [file for file in files if file.is_file()][:5]


def report(title: str, home: Path, files: list[Path]) -> None:
    """The best of several runs is a warm one."""
    places = [f"{file}:{file.read_text().count(chr(10)) // 2 + 1}" for file in files]
    slowest = max(best([*BACKSTORY, "why", place, "--json"], home) for place in places)
    listing = best([*BACKSTORY, "list", "--limit", "50", "--json"], home)
    print(f"{slowest:6.2f} s  why, {title}; {slowest / listing:.1f} times a list of {listing:.2f} s")


def main() -> None:
    if sys.argv[1:]:
        home, repository = (Path(path).resolve() for path in sys.argv[1:])
        report("the slowest of five lines", home, busiest_files(repository))
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch).resolve()
        report(f"among {SESSIONS:,} sessions", home, [build(home, home / "shop")])


if __name__ == "__main__":
    main()
