"""Turn the parts of a stored review into the models that the review page draws."""

from collections.abc import Iterator

from msgspec.structs import replace

from backstory._index.models import Row
from backstory._packs import reviews as pushed
from backstory._reasons.models import Chain, EditExcerpt, EditRow, Hunk, Quotation
from backstory._review.models import (
    Cause,
    DiffLine,
    Link,
    LinkedSession,
    Reason,
    Review,
    ReviewedCommit,
    ReviewedFile,
    Span,
    Writing,
    divide_lines,
)
from backstory._story.models import Excerpt

_EDIT_ROWS_AT_ONCE = 220


class ReviewViews:
    """A page numbers only the prompts whose sessions the server holds. Nothing that this returns is sealed."""

    def __init__(self, overview: pushed.Overview, sessions: list[Row], diff_rows: list[int]) -> None:
        self._overview, self._diff_rows = overview, diff_rows
        rows = {(row.session.source, row.session.run_id): row for row in sessions}
        self._linked = {
            session.link.session: _linked(session, row)
            for session in overview.sessions
            if (row := rows.get((session.agent, session.link.session)))
        }
        # This gives each prompt of the page its position in the stored review.
        self.stored_positions = [n for n, prompt in enumerate(overview.prompts) if prompt.session in self._linked]
        self._positions: dict[int | None, int] = {
            stored: position for position, stored in enumerate(self.stored_positions)
        }

    def review(self) -> Review:
        overview = self._overview
        files = list(map(self._file, overview.files, self._diff_rows))
        prompts = [_cause(overview.prompts[stored]) for stored in self.stored_positions]
        unexplained = divide_lines(files, list(map(self._removals, overview.files)), prompts)
        return Review(
            range=overview.range,
            commits=list(map(self._commit, overview.commits)),
            sessions=list(self._linked.values()),
            prompts=prompts,
            files=files,
            unexplained=unexplained,
            notes=overview.notes,
        )

    def rows(self, diff: pushed.Diff) -> Iterator[tuple[int, DiffLine]]:
        """Yield the rows of a diff, each with the number of its hunk."""
        for number, hunk in enumerate(diff):
            for row in hunk:
                line = DiffLine(row.old, row.new, row.text, row.truncated, mover=self._positions.get(row.moved_by))
                line.is_crlf, line.lacks_newline = row.crlf, row.no_newline
                line.is_disguised = row.differs_where_hidden
                if not (row.old and row.new):
                    line.prompt, line.reason = self._cause_of(row.prompt, row.reason if row.new else "removed")
                    line.step = None if line.prompt is None else row.step
                yield number, line

    def _cause_of(self, stored: int | None, reason: Reason) -> tuple[int | None, Reason | None]:
        if stored in self._positions:
            return self._positions[stored], None
        return None, reason if stored is None else "unpushed"

    def _commit(self, commit: pushed.Commit) -> ReviewedCommit:
        links = [_link(link) for link in commit.links if link.session in self._linked]
        return ReviewedCommit(commit.hash, commit.subject, commit.body, commit.at, links)

    def _file(self, file: pushed.File, rows: int) -> ReviewedFile:
        spans = [
            Span(span.start, span.end, *self._cause_of(span.prompt, span.reason), self._positions.get(span.moved_by))
            for span in file.spans
        ]
        return ReviewedFile(
            path=file.path,
            old_path=file.old_path,
            status=file.status,
            kind=file.kind,
            modes=(file.old_mode, file.mode),
            line_ends=file.line_ends,
            final_newline=file.final_newline,
            added=sum(span.end - span.start + 1 for span in spans),
            removed=file.removed,
            rows=rows,
            explained=sum(span.end - span.start + 1 for span in spans if span.prompt is not None),
            spans=spans,
        )

    def _removals(self, file: pushed.File) -> dict[int | Reason, int]:
        counts: dict[int | Reason, int] = {}
        for removal in file.removals:
            cause: int | Reason = self._positions.get(removal.prompt, "unpushed")
            counts[cause] = counts.get(cause, 0) + removal.lines
        return counts


def writing_of(step: pushed.Step, file: int | None, line: int) -> Writing:
    """Return what a step did to one file around a line, or else the start of what it did to each."""
    edits = {edit.file: _excerpt(edit, line) for edit in step.edits if file in (None, edit.file)}
    return Writing(step.step, list(map(_quotation, step.said)), edits)


def _excerpt(edit: pushed.Edit, line: int) -> EditExcerpt:
    rows = [row for hunk in edit.hunks for row in hunk.rows]
    middle = next((position for position, row in enumerate(rows) if line and row.line == line), 0)
    start = max(min(middle - _EDIT_ROWS_AT_ONCE // 2, len(rows) - _EDIT_ROWS_AT_ONCE), 0)
    hunks, before = [], 0
    for hunk in edit.hunks:
        if kept := hunk.rows[max(start - before, 0) : max(start + _EDIT_ROWS_AT_ONCE - before, 0)]:
            hunks.append(Hunk(hunk.header, [EditRow(r.sign, r.text, r.truncated, r.line or None) for r in kept]))
        before += len(hunk.rows)
    left_out = edit.rows_left_out + len(rows) - sum(len(hunk.rows) for hunk in hunks)
    return EditExcerpt(
        call_id="", tool=edit.tool, path=edit.path, by_subagent=edit.by_subagent, hunks=hunks, rows_left_out=left_out
    )


def _linked(session: pushed.Session, row: Row) -> LinkedSession:
    facts = replace(row.session, commit_count=session.commits, confidence=session.link.confidence)
    return LinkedSession(replace(row, session=facts), _link(session.link), is_checkpoint=False)


def _link(link: pushed.Link) -> Link:
    return Link(link.session, link.method, link.confidence, link.evidence)


def _cause(prompt: pushed.Prompt) -> Cause:
    text = Excerpt(prompt.text, prompt.length, prompt.truncated)
    chain = Chain(prompt.headline, list(map(_quotation, prompt.chain)))
    return Cause(prompt.session, prompt.ordinal, prompt.at, text, chain=chain)


def _quotation(said: pushed.Quotation) -> Quotation:
    return Quotation(
        kind=said.kind,
        text=said.text,
        truncated=said.truncated,
        session=said.session,
        ordinal=said.ordinal or None,
        at=said.at,
    )
