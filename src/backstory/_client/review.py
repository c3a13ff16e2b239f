"""Turn a review into the format in which it is pushed. Each field is named here, so none leaves by accident."""

from collections.abc import Container, Iterator

from backstory._packs import reviews as pushed
from backstory._reasons.chains import CHAIN_SIZE
from backstory._reasons.models import EditExcerpt, Quotation
from backstory._render import LearningSealer
from backstory._review.git.branches import branch_of
from backstory._review.models import Cause, DiffLine, FileDiff, Link, Reason, Review, ReviewedFile, Writing
from backstory._review.queries.reviewer import Reviewer
from backstory._sealed import Sealed
from backstory._terms import NO_STEP
from backstory._text import plural

# Every file keeps its first rows. More are given to files until all together have the most.
_FIRST_ROWS, _MOST_ROWS_OF_A_FILE, _MOST_ROWS = 100, 20_000, 200_000


def review_to_push(reviewer: Reviewer, sealer: LearningSealer) -> Sealed[pushed.PushedReview]:
    """Return a review that names only the sessions that hold its reasons. The sealer must have learned those."""
    review, runs = reviewer.overview_to_share(sealer).value, reviewer.reasons()
    diffs = sorted(_diffs(reviewer, review, sealer), key=lambda diff: diff.file)
    overview = _overview(review, runs)
    if cut := sum(diff.end < review.files[diff.file].rows for diff in diffs):
        overview.notes.append(f"the diff is cut short in {plural(cut, 'file')}, whose lines are all counted")
    writings = reviewer.writings.of_diffs(diffs, runs, sealer, CHAIN_SIZE)
    return sealer.seal(
        pushed.PushedReview(
            version=pushed.VERSION,
            repository=reviewer.repository.name,
            branch=branch_of(reviewer.repository, reviewer.range_name),
            overview=overview,
            diffs=[[list(map(_row, hunk)) for hunk in diff.hunks] for diff in diffs],
            steps=[
                _step(prompt, writing)
                for prompt, each in writings.items()
                for writing in each
                if writing.step != NO_STEP
            ],
        )
    )


def _diffs(reviewer: Reviewer, review: Review, sealer: LearningSealer) -> Iterator[FileDiff]:
    """Yield every file's diff. Files with explained lines have the first claim, so a lock file crowds none out."""
    room, by_rows = _MOST_ROWS, dict[int, list[int]]()
    for position, file in sorted(enumerate(review.files), key=lambda item: not item[1].explained):
        most = _MOST_ROWS_OF_A_FILE if min(file.rows, _MOST_ROWS_OF_A_FILE) <= room else _FIRST_ROWS
        room -= min(file.rows, most)
        by_rows.setdefault(most, []).append(position)
    for most, positions in by_rows.items():
        yield from reviewer.diffs(positions, count=most, sealer=sealer).value


def _overview(review: Review, sessions: Container[str]) -> pushed.Overview:
    removals: dict[int, list[pushed.Removal]] = {}
    for position, prompt in enumerate(review.prompts):
        for share in prompt.shares:
            if share.removed or not (share.ranges or share.moved):  # it may have deleted an empty or a binary file
                removals.setdefault(share.file, []).append(pushed.Removal(position, share.removed))
    return pushed.Overview(
        range=review.range,
        commits=[
            pushed.Commit(c.oid, c.subject, c.body, c.at, [_link(link) for link in c.links if link.session in sessions])
            for c in review.commits
        ],
        sessions=[
            pushed.Session(linked.row.session.source, _link(linked.best), linked.row.session.commit_count)
            for linked in review.sessions
            if linked.best.session in sessions
        ],
        prompts=list(map(_prompt, review.prompts)),
        files=[_file(file, removals.get(position, [])) for position, file in enumerate(review.files)],
        # What follows a note's semicolon is advice to its author.
        notes=[note.partition("; ")[0].replace("this machine", "its author's machine") for note in review.notes],
    )


def _link(link: Link) -> pushed.Link:
    return pushed.Link(link.session, link.method, link.confidence, link.evidence)


def _prompt(cause: Cause) -> pushed.Prompt:
    return pushed.Prompt(
        session=cause.session,
        ordinal=cause.ordinal,
        at=cause.at,
        text=cause.text.text,
        length=cause.text.length,
        truncated=cause.text.truncated,
        headline=cause.chain.headline,
        chain=list(map(_quotation, cause.chain.quotations)),
    )


def _quotation(said: Quotation) -> pushed.Quotation:
    return pushed.Quotation(said.kind, said.text, said.session, said.ordinal or 0, said.at, said.truncated)


def _file(file: ReviewedFile, removals: list[pushed.Removal]) -> pushed.File:
    return pushed.File(
        path=file.path,
        old_path=file.old_path,
        status=file.status,
        kind=file.kind,
        old_mode=file.modes[0],
        mode=file.modes[1],
        line_ends=file.line_ends,
        final_newline=file.final_newline,
        removed=file.removed,
        spans=[pushed.Span(span.start, span.end, span.prompt, _reason(span.reason), span.mover) for span in file.spans],
        removals=removals,
    )


def _row(line: DiffLine) -> pushed.Row:
    return pushed.Row(
        text=line.text,
        old=line.old or None,
        new=line.new or None,
        prompt=line.prompt,
        step=line.step,
        reason=_reason(line.reason),
        moved_by=line.mover,
        truncated=line.truncated,
        crlf=line.is_crlf,
        no_newline=line.lacks_newline,
        differs_where_hidden=line.is_disguised,
    )


def _reason(reason: Reason | None) -> pushed.Reason:
    """Return the reason that a reader on another machine is given."""
    return reason if reason in ("checkpoint_missing", "moved", "shallow") else "no_edit"


def _step(prompt: int, writing: Writing) -> pushed.Step:
    edits = [_edit(file, edit) for file, edit in writing.edits.items()]
    return pushed.Step(prompt, writing.step, list(map(_quotation, writing.quotations)), edits)


def _edit(file: int, edit: EditExcerpt) -> pushed.Edit:
    hunks = [
        pushed.EditHunk(hunk.header, [pushed.EditRow(r.sign, r.text, r.line or 0, r.truncated) for r in hunk.rows])
        for hunk in edit.hunks
    ]
    return pushed.Edit(file, edit.tool, edit.path, hunks, edit.rows_left_out, edit.by_subagent)
