"""Name the commit that last changed each line of a file, and the prompt that wrote it."""

from contextlib import closing
from pathlib import Path

from backstory._errors import NotFound
from backstory._index.index import Index
from backstory._review.git.commits import Commit
from backstory._review.git.files import read_version, repository_of
from backstory._review.git.repository import ScratchRepo, text_of_blob
from backstory._review.matching.evidence import Evidence, candidates_in
from backstory._review.models import Blame, BlamedLine
from backstory._review.queries.authorship import (
    Credits,
    Line,
    attributed,
    fill_trivial,
    linked_sessions,
    reviewed,
    shown_lines,
)
from backstory._review.queries.history import History
from backstory._sealed import Sealed
from backstory._text import plural


def blame(
    index: Index,
    file: Path,
    first: int = 1,
    last: int | None = None,
    *,
    rev: str | None = None,
    contents: bytes | None = None,
) -> Sealed[Blame]:
    """Trace the file as it is on the disk, or as it was at `rev`. `contents` takes the place of either."""
    repository = repository_of(file)
    with closing(ScratchRepo(repository)) as scratch:
        path = repository.path_of(file)
        work, blob = read_version(repository, scratch, file, rev, contents)
        texts = text_of_blob(blob).removesuffix("\n").split("\n") if blob else []
        if first > max(len(texts), 1):
            raise NotFound(f"{file} has only {plural(len(texts), 'line')}{f' in {rev}' if rev else ''}")
        local = candidates_in(index)
        history = History(scratch, local)
        histories = history.of_lines(work, path, len(texts))
        evidence = Evidence(repository, scratch, index, local, history.examined())
    lines = [attributed(n, text, histories[n][0].commit, histories[n], evidence) for n, text in enumerate(texts, 1)]
    fill_trivial(lines)
    sealer = index.sealer.for_sessions()
    return sealer.seal(_answer(path, lines[first - 1 : last], shown_lines(path, blob, sealer), history, evidence))


def _answer(path: str, lines: list[Line], shown: list[tuple[str, bool]], history: History, evidence: Evidence) -> Blame:
    latest = {line.commit for line in lines if line.commit and line.commit.oid}
    commits = sorted(latest, key=lambda commit: (commit.committed, commit.oid))
    places: dict[Commit | None, int] = {commit: place for place, commit in enumerate(commits)}
    edits = [placed for line in lines for placed in line.edits]
    credits, authors = Credits(edits), {placed.candidate for placed in edits}
    examined = {hashed.commit: evidence.links(hashed) for hashed in history.examined()}
    links = {commit: each for commit, each in examined.items() if commit in latest or not authors.isdisjoint(each)}
    return Blame(
        path=path,
        commits=[reviewed(commit, links.get(commit, {})) for commit in commits],
        sessions=list(linked_sessions(links).values()),
        prompts=credits.causes(),
        lines=[
            BlamedLine(
                line.number,
                *shown[line.number - 1],
                places.get(line.commit),
                credits.place(line.author),
                line.reason,
                credits.place(line.mover),
            )
            for line in lines
        ],
        notes=[*history.notes, *_shallow_notes(lines), *evidence.notes(commits)],
    )


def _shallow_notes(lines: list[Line]) -> list[str]:
    count = sum(line.reason == "shallow" for line in lines)
    note = f"this shallow clone lacks the history of {plural(count, 'line')}; run `git fetch --unshallow`"
    return [note] if count else []
