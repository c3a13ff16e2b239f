"""Tell why some lines of a file are there."""

from itertools import groupby
from pathlib import Path

from backstory._index.index import Index
from backstory._reasons.chains import CHAIN_SIZE
from backstory._reasons.models import Chain
from backstory._render import LearningSealer
from backstory._review.models import BlamedLine, LineReasons, Why
from backstory._review.queries.authorship import Line
from backstory._review.queries.blame import Traced, tracing
from backstory._review.queries.reasons import notes_on
from backstory._sealed import Sealed

_CONTEXT = 3  # rows of an edit on each side of the lines
_NEARBY = 4  # lines on each side, whose words also say what the lines are about
_FURTHEST_OPENING = 1000  # lines
_MOST_LINES = 200  # of one run, that are looked up in its edit


def why(
    index: Index, file: Path, first: int, last: int, *, rev: str | None = None, share: float | None = 1
) -> Sealed[Why]:
    """Give the chain of each run of lines that one edit wrote.

    A chain takes up this `share` of its usual size. With None, nothing is cut.
    """
    sealer, size = index.sealer.for_sessions(), None if share is None else int(CHAIN_SIZE * share)
    with tracing(index, file, first, last, sealer, rev=rev) as traced:
        blame = traced.blame
        pairs = zip(traced.lines, blame.lines, strict=True)
        runs = [list(run) for _, run in groupby(pairs, lambda pair: _origin(*pair))]
        reasons = [_reasons(traced, run[0][0], [line for _, line in run], sealer, size) for run in runs]
    notes = [*blame.notes, *notes_on(each.chain for each in reasons)]
    return sealer.seal(Why(path=blame.path, reasons=reasons, sessions=blame.sessions, notes=notes))


def _origin(line: Line, blamed: BlamedLine) -> object:
    return blamed.commit, blamed.prompt, blamed.mover, blamed.reason, line.author and line.author.edit.step


def _reasons(
    traced: Traced, first: Line, lines: list[BlamedLine], sealer: LearningSealer, size: int | None
) -> LineReasons:
    blame = traced.blame
    commit, prompt, mover = lines[0].commit, lines[0].prompt, lines[0].mover
    reasons = LineReasons(
        lines=lines,
        within=_within(traced.shown, lines[0].number),
        commit=None if commit is None else blame.commits[commit],
        cause=None if prompt is None else blame.prompts[prompt],
        chain=Chain(),
        mover=None if mover is None else traced.sessions.with_chains([blame.prompts[mover]], sealer)[0],
        edit=None,
    )
    if reasons.cause and first.author:
        session = traced.sessions.open(reasons.cause.session)
        step_key = (first.author.edit.ordinal, first.author.edit.step)
        numbers = [line.number for line in lines][: _MOST_LINES if size else None]
        nearby = traced.texts[max(numbers[0] - 1 - _NEARBY, 0) : numbers[-1] + _NEARBY]
        session.learn([step_key], sealer)
        reasons.chain = session.chain(
            step_key, sealer, "\n".join([Path(blame.path).stem, reasons.within, *nearby]), size
        )
        reasons.edit = session.edit(step_key, blame.path, traced.texts, numbers, _CONTEXT if size else None, sealer)
    return reasons


def _within(shown: list[tuple[str, bool]], number: int) -> str:
    """Return the unindented line that opens the block around a line, much as git heads a hunk with it."""
    if shown[number - 1][0][:1].isalpha():
        return ""
    above = (text for text, _ in reversed(shown[max(number - 1 - _FURTHEST_OPENING, 0) : number - 1]))
    opening = next((text for text in above if text[:1].strip()), "")
    return opening if opening[:1].isalpha() and opening.rstrip().endswith(("{", ":", "(")) else ""
