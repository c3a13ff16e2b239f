"""Measures how much of a review a range's pack gives a colleague: `python benchmarks/packs.py [HOME REPOSITORY]`.

With a home that holds logs and the repository that they wrote, it packs each merged pull request. Without, it packs
ranges of a generated history. The colleague has the repository and that one pack.
"""

import random
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from review import build

from backstory._library.full import FullLibrary
from backstory._library.library import Setup
from backstory._library.packs import PackContents
from backstory._library.results import review_result
from backstory._readers.agent import Machine
from backstory._review.git.ranges import Request


def pull_requests(repository: Path) -> list[str]:
    command = ["git", "log", "--merges", "--first-parent", "--grep=^Merge pull request", "--format=%H^1..%H^2"]
    return subprocess.run(command, cwd=repository, capture_output=True, check=True, text=True).stdout.split()


def authors(review) -> dict[tuple[str, int], tuple[str, int]]:
    """Return the session and the prompt behind each explained line."""
    return {
        (file.path, line): (span.session, span.ordinal)
        for file in review.files
        for span in file.lines
        if span.session
        for line in range(span.start, span.end + 1)
    }


def compare(home: Path, repository: Path, ranges: list[str], scratch: Path) -> Counter[str]:
    author = FullLibrary(Setup(machine=Machine(home), cache_folder=scratch / "cache"))
    count, pack = Counter[str](), scratch / "reasons.pack"
    for range in ranges:
        with author.reviewer(repository, Request(range)) as reviewer:
            mine = review_result(reviewer.overview)
            if not authors(mine):
                continue
            count["bytes"] += pack.write_bytes(PackContents.of_range(reviewer, author.sealer).pack().data)
        colleague = FullLibrary(Setup(machine=Machine(scratch / "colleague"), from_paths=[pack]))
        theirs = colleague.review(range, repository=repository)
        ours, from_pack = authors(mine), authors(theirs)
        count["ranges"] += 1
        count["explained"] += len(ours)
        count["same"] += len(ours.items() & from_pack.items())
        count["other"] += len(from_pack.items() - ours.items())
        count["prompts"] += len(mine.prompts)
        count["chains"] += sum(prompt in theirs.prompts for prompt in mine.prompts)
        count["commits"] += len(mine.commits)
        count["links"] += sum(sure(a) == sure(b) for a, b in zip(mine.commits, theirs.commits, strict=True))
    return count


def sure(commit) -> set[tuple[str, str]]:
    return {(link.session, link.method) for link in commit.links if link.confidence >= 0.7}


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        if sys.argv[1:]:
            home, repository = (Path(path).resolve() for path in sys.argv[1:])
            ranges = pull_requests(repository)
        else:
            build(home := scratch, repository := scratch / "shop", random.Random(1))
            ranges = [f"HEAD~{end + 20}..HEAD~{end}" for end in range(0, 1000 - 20, 100)]
        count = compare(home, repository, ranges, scratch)
    print(f"{count['ranges']} ranges, whose packs average {count['bytes'] / count['ranges'] / 1000:.0f} kB")
    for part, whole, words in (
        ("same", "explained", "lines that the logs explain get the same prompt"),
        ("chains", "prompts", "prompts have the same text, headline and chain"),
        ("links", "commits", "commits have the same sure links"),
    ):
        print(f"{count[part] / count[whole]:7.2%} of {count[whole]:,} {words}")
    print(f"{count['other']:7,} lines get a prompt that the logs do not give them")


if __name__ == "__main__":
    main()
