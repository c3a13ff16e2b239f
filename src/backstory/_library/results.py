"""Define what the `Library` answers and `--json` prints.

The attributes are the JSON names, which are public and frozen.
"""

from datetime import datetime
from typing import TypedDict

from msgspec import Struct

from backstory._index.models import Exposed, Hit, without_brackets
from backstory._reasons.models import EditExcerpt, Quotation
from backstory._review.models import Blame, Cause, Method, Review, ReviewCost, ReviewedCommit, ReviewedFile, Why
from backstory._sealed import Sealed
from backstory._terms import Category
from backstory._transcript.records import Session, turn_id


class SearchHit(Struct, kw_only=True):
    """A hit is a prompt that matches a search, with enough of its session to tell which that is."""

    run_id: str
    turn_id: str
    ordinal: int
    snippet: str
    title: str
    source: str
    project: str
    at: datetime  # when the prompt was given, or else when its session was last active
    user_email: str = ""  # set if it is from a team server
    among_latest: int = 0  # unless it is 0, a team server ranked only so many matches for this answer, the latest


class AuditFinding(Struct, kw_only=True):
    """A finding is one secret, as often as it came up under one prompt."""

    run_id: str
    turn_id: str | None
    ordinal: int | None
    kind: str
    label: str
    count: int
    secret: int  # the findings of one secret share this number, which holds within one answer
    category: Category


class CommitLink(Struct, kw_only=True):
    session: str
    method: Method
    confidence: float


class LinkedCommit(Struct, kw_only=True):
    oid: str
    subject: str
    body: str
    links: list[CommitLink]


class ContributingPrompt(Struct, kw_only=True):
    session: str
    turn_id: str
    ordinal: int
    text: str
    truncated: bool
    headline: str
    chain: list[Quotation]


class LineSpan(Struct, kw_only=True):
    """A span is a run of added lines with one author. An unexplained one has no session."""

    start: int
    end: int
    session: str | None
    turn_id: str | None
    ordinal: int | None


class ChangedFile(Struct, kw_only=True):
    path: str
    lines: list[LineSpan]


class ReviewResult(Struct, kw_only=True):
    """A review names the sessions behind a range's commits, and the prompt behind each line that it adds."""

    commits: list[LinkedCommit]
    sessions: list[Session]
    prompts: list[ContributingPrompt]
    files: list[ChangedFile]
    notes: list[str]
    cost: ReviewCost | None = None


class BlameLine(Struct, kw_only=True):
    line: int
    text: str
    truncated: bool
    oid: str | None
    session: str | None
    turn_id: str | None
    ordinal: int | None


class BlameResult(Struct, kw_only=True):
    """A blame names the commit and the prompt behind each line of a file."""

    path: str
    commits: list[LinkedCommit]
    sessions: list[Session]
    prompts: list[ContributingPrompt]
    lines: list[BlameLine]
    notes: list[str]


class WritingEdit(Struct, kw_only=True):
    """This is the part of an edit around some lines, as unified hunks. `truncated` says that the edit has more."""

    call_id: str | None
    diff: str
    truncated: bool


class LineReason(Struct, kw_only=True):
    """A reason tells why a run of lines is there. An unexplained one has no session and no chain."""

    start: int
    end: int
    oid: str | None
    session: str | None
    turn_id: str | None
    ordinal: int | None
    user_email: str
    headline: str
    chain: list[Quotation]
    edit: WritingEdit | None
    unexplained: str | None


class WhyResult(Struct, kw_only=True):
    """This answers why some lines of a file are there, with one reason for each run of lines that one edit wrote."""

    path: str
    reasons: list[LineReason]
    notes: list[str]


class _Author(TypedDict):
    session: str | None
    turn_id: str | None
    ordinal: int | None


def search_hits(hits: Sealed[list[Hit]]) -> list[SearchHit]:
    return [
        SearchHit(
            run_id=hit.row.session.run_id,
            turn_id=turn_id(hit.ordinal),
            ordinal=hit.ordinal,
            snippet=" ".join(without_brackets(hit.snippet).split()),
            title=hit.row.session.title,
            source=hit.row.session.source,
            project=hit.row.project,
            at=hit.at or hit.row.active_at,
            user_email=hit.row.session.user_email,
            among_latest=hit.among_latest,
        )
        for hit in hits.value
    ]


def audit_findings(audit: Sealed[list[Exposed]]) -> list[AuditFinding]:
    return [
        AuditFinding(
            run_id=exposed.row.session.run_id,
            turn_id=turn_id(exposure.ordinal) if exposure.ordinal else None,
            ordinal=exposure.ordinal,
            kind=exposure.kind,
            label=exposure.label,
            count=exposure.count,
            secret=exposure.secret,
            category=exposure.category,
        )
        for exposed in audit.value
        for exposure in exposed.exposures
    ]


def review_result(sealed: Sealed[Review]) -> ReviewResult:
    review = sealed.value
    return ReviewResult(
        commits=list(map(_commit, review.commits)),
        sessions=[linked.row.session for linked in review.sessions],
        prompts=_prompts(review.prompts),
        files=[ChangedFile(path=file.path, lines=_spans(file, review.prompts)) for file in review.files],
        notes=review.notes,
        cost=review.cost,
    )


def blame_result(sealed: Sealed[Blame]) -> BlameResult:
    blame = sealed.value
    lines = [
        BlameLine(
            line=line.number,
            text=line.text,
            truncated=line.truncated,
            oid=None if line.commit is None else blame.commits[line.commit].oid,
            **_author(blame.prompts, line.prompt),
        )
        for line in blame.lines
    ]
    return BlameResult(
        path=blame.path,
        commits=list(map(_commit, blame.commits)),
        sessions=[linked.row.session for linked in blame.sessions],
        prompts=_prompts(blame.prompts),
        lines=lines,
        notes=blame.notes,
    )


def why_result(sealed: Sealed[Why]) -> WhyResult:
    why = sealed.value
    emails = {linked.row.session.run_id: linked.row.session.user_email for linked in why.sessions}
    reasons = [
        LineReason(
            start=each.lines[0].number,
            end=each.lines[-1].number,
            oid=each.commit.oid if each.commit else None,
            **_author_of(each.cause),
            user_email=emails[each.cause.session] if each.cause else "",
            headline=each.chain.headline,
            chain=each.chain.quotations,
            edit=_edit(each.edit) if each.edit else None,
            unexplained=each.unexplained,
        )
        for each in why.reasons
    ]
    return WhyResult(path=why.path, reasons=reasons, notes=why.notes)


def _edit(edit: EditExcerpt) -> WritingEdit:
    lines = (line for hunk in edit.hunks for line in (hunk.header, *(row.sign + row.text for row in hunk.rows)))
    is_cut = edit.rows_left_out > 0 or any(row.truncated for hunk in edit.hunks for row in hunk.rows)
    return WritingEdit(call_id=edit.call_id or None, diff="\n".join(lines), truncated=is_cut)


def _commit(commit: ReviewedCommit) -> LinkedCommit:
    links = [CommitLink(session=link.session, method=link.method, confidence=link.confidence) for link in commit.links]
    return LinkedCommit(oid=commit.oid, subject=commit.subject, body=commit.body, links=links)


def _prompts(causes: list[Cause]) -> list[ContributingPrompt]:
    return [
        ContributingPrompt(
            session=cause.session,
            turn_id=turn_id(cause.ordinal),
            ordinal=cause.ordinal,
            text=cause.text.text,
            truncated=cause.text.truncated,
            headline=cause.chain.headline,
            chain=cause.chain.quotations,
        )
        for cause in causes
        if cause.ordinal
    ]


def _author(prompts: list[Cause], position: int | None) -> _Author:
    return _author_of(None if position is None else prompts[position])


def _author_of(cause: Cause | None) -> _Author:
    session, ordinal = (cause.session, cause.ordinal) if cause else (None, 0)
    return {"session": session, "turn_id": turn_id(ordinal) if ordinal else None, "ordinal": ordinal or None}


def _spans(file: ReviewedFile, prompts: list[Cause]) -> list[LineSpan]:
    """Return a file's spans. Neighbouring lines that are unexplained for different reasons make one here."""
    joined: list[tuple[int, int, int | None]] = []
    for span in file.spans:
        start = span.start
        if joined and joined[-1][1:] == (start - 1, span.prompt):
            start, _, _ = joined.pop()
        joined.append((start, span.end, span.prompt))
    return [LineSpan(start=start, end=end, **_author(prompts, prompt)) for start, end, prompt in joined]
