"""Name the commit that last changed each line of a file, and the prompt that wrote it."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from msgspec import Struct

from backstory._errors import NotFound
from backstory._index.index import Index
from backstory._meanwhile import Meanwhile
from backstory._render import LearningSealer
from backstory._review.git.commits import Commit
from backstory._review.git.files import read_version, repository_of
from backstory._review.git.repository import ScratchRepo, text_of_blob
from backstory._review.matching.evidence import Evidence
from backstory._review.matching.lines import is_trivial
from backstory._review.models import Blame, BlamedLine
from backstory._review.queries.authorship import (
    REACH,
    Credits,
    Line,
    attributed,
    fill_trivial,
    linked_sessions,
    reviewed,
    shown_lines,
)
from backstory._review.queries.history import History
from backstory._review.queries.inquiry import Inquiry
from backstory._review.queries.reasons import Sessions, notes_on
from backstory._sealed import Sealed
from backstory._sources.source import Copy
from backstory._text import plural


class Traced(Struct):
    """These are some lines of a file with their authors. Nothing here is sealed yet."""

    blame: Blame
    lines: list[Line]  # those of `blame`
    texts: list[str]  # all the file's lines
    shown: list[tuple[str, bool]]  # the same masked, each with whether it was cut
    sessions: Sessions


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
    sealer = index.sealer.for_sessions()
    with tracing(index, file, first, last, sealer, rev=rev, contents=contents) as traced:
        answer = traced.blame
        answer.prompts = traced.sessions.with_chains(answer.prompts, sealer)
    answer.notes += notes_on(prompt.chain for prompt in answer.prompts)
    return sealer.seal(answer)


@contextmanager
def tracing(
    index: Index,
    file: Path,
    first: int,
    last: int | None,
    sealer: LearningSealer,
    *,
    rev: str | None = None,
    contents: bytes | None = None,
) -> Iterator[Traced]:
    """Trace some lines, examining only the commits behind them. Their sessions can be read only within the block."""
    repository = repository_of(file)
    with closing(ScratchRepo(repository)) as scratch, ExitStack() as borrowed:
        path = repository.path_of(file)
        work, blob = read_version(repository, scratch, file, rev, contents)
        texts = text_of_blob(blob).removesuffix("\n").split("\n") if blob else []
        if first > len(texts) and (first, last) != (1, None):
            raise NotFound(f"{file} has only {plural(len(texts), 'line')}{f' in {rev}' if rev else ''}")
        asked = range(first, min(last or len(texts), len(texts)) + 1)
        margin = REACH if any(is_trivial(texts[number - 1]) for number in asked) else 0
        around = range(max(asked.start - margin, 1), min(asked.stop + margin, len(texts) + 1))
        inquiry = Inquiry(index, repository, scratch)
        history = inquiry.history
        with Meanwhile(lambda: shown_lines(path, blob, sealer)) as masking:
            histories = history.of_lines(work, path, asked, around)
            evidence = inquiry.evidence(history.examined(), [path], [histories])
        lines = [attributed(n, texts[n - 1], histories[n][0].commit, histories[n], evidence) for n in sorted(histories)]
        fill_trivial(lines)
        lines = [line for line in lines if line.number in asked]
        shown = masking.result()
        answer, copies = _answer(path, lines, shown, history, evidence)
        sessions = Sessions(inquiry.index, copies, lambda copy: borrowed.enter_context(index.borrow(copy)))
        yield Traced(answer, lines, texts, shown, sessions)


def _answer(
    path: str, lines: list[Line], shown: list[tuple[str, bool]], history: History, evidence: Evidence
) -> tuple[Blame, dict[str, Copy]]:
    """Return the answer without its chains, and its sessions by their masked ids."""
    latest = {line.commit for line in lines if line.commit and line.commit.oid}
    commits = sorted(latest, key=lambda commit: (commit.committed, commit.oid))
    positions: dict[Commit | None, int] = {commit: position for position, commit in enumerate(commits)}
    edits = [placed for line in lines for placed in line.edits]
    credits, authors = Credits(edits), {placed.candidate for placed in edits}
    examined = {hashed.commit: evidence.links(hashed) for hashed in history.examined()}
    links = {commit: each for commit, each in examined.items() if commit in latest or not authors.isdisjoint(each)}
    sessions = linked_sessions(links)
    with_gaps = {line.commit for line in lines if not line.author}  # a note on any other commit would be noise
    answer = Blame(
        path=path,
        commits=[reviewed(commit, links.get(commit, {})) for commit in commits],
        sessions=list(sessions.values()),
        prompts=credits.causes(),
        lines=[
            BlamedLine(
                line.number,
                *shown[line.number - 1],
                positions.get(line.commit),
                credits.position(line.author),
                line.reason,
                credits.position(line.mover),
            )
            for line in lines
        ],
        notes=[*history.notes, *_shallow_notes(lines), *evidence.notes([c for c in commits if c in with_gaps])],
    )
    return answer, {candidate.row.session.run_id: candidate.copy for candidate in sessions}


def _shallow_notes(lines: list[Line]) -> list[str]:
    count = sum(line.reason == "shallow" for line in lines)
    note = f"this shallow clone lacks the history of {plural(count, 'line')}; run `git fetch --unshallow`"
    return [note] if count else []
