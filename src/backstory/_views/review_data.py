"""What `review --json` and `blame --json` print. These shapes are public."""

from backstory._review.models import Blame, Cause, Review, ReviewedCommit
from backstory._sealed import Sealed
from backstory._transcript.records import to_json, turn_id


def review_json(sealed: Sealed[Review]) -> bytes:
    review = sealed.value
    files = [
        {
            "path": file.path,
            "lines": [
                {"start": start, "end": end, **_author(review.prompts, prompt)}
                for start, end, prompt in _joined([(span.start, span.end, span.prompt) for span in file.spans])
            ],
        }
        for file in review.files
    ]
    return to_json({**_shared(review), "files": files})


def blame_json(sealed: Sealed[Blame]) -> bytes:
    blame = sealed.value
    lines = [
        {
            "line": line.number,
            "text": line.text,
            "truncated": line.truncated,
            "oid": None if line.commit is None else blame.commits[line.commit].oid,
            **_author(blame.prompts, line.prompt),
        }
        for line in blame.lines
    ]
    return to_json({"path": blame.path, **_shared(blame), "lines": lines})


def _shared(answer: Review | Blame) -> dict[str, object]:
    prompts = [
        {**_author(answer.prompts, place), "text": prompt.text.text, "truncated": prompt.text.truncated}
        for place, prompt in enumerate(answer.prompts)
        if prompt.ordinal
    ]
    sessions = [linked.row.session for linked in answer.sessions]
    return {"commits": list(map(_commit, answer.commits)), "sessions": sessions, "prompts": prompts}


def _commit(commit: ReviewedCommit) -> dict[str, object]:
    links = [{"session": link.session, "method": link.method, "confidence": link.confidence} for link in commit.links]
    return {"oid": commit.oid, "subject": commit.subject, "body": commit.body, "links": links}


def _author(prompts: list[Cause], place: int | None) -> dict[str, object]:
    session, ordinal = (None, 0) if place is None else (prompts[place].session, prompts[place].ordinal)
    return {"session": session, "turn_id": turn_id(ordinal) if ordinal else None, "ordinal": ordinal or None}


def _joined(spans: list[tuple[int, int, int | None]]) -> list[tuple[int, int, int | None]]:
    """Lines that are unexplained for different reasons are alike here."""
    joined = spans[:1]
    for start, end, prompt in spans[1:]:
        if joined[-1][1:] == (start - 1, prompt):
            start = joined.pop()[0]
        joined.append((start, end, prompt))
    return joined
