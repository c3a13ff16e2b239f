"""Store or remove a review, or take one session's words out of all. A review quotes only its member's sessions."""

from collections.abc import Container, Iterable, Sequence
from datetime import UTC, datetime
from hashlib import sha256
from itertools import accumulate, pairwise

from msgspec import json
from msgspec.structs import replace
from sqlalchemy import Connection, Table, select

from backstory._errors import NotFound
from backstory._packs.format import Repository
from backstory._packs.reviews import EditRow, OversizedReview, Overview, Prompt, PushedReview, Row, read_review
from backstory._render import LearningSealer, Sealer
from backstory._sources.source import SessionKey
from backstory._team.accounts import events
from backstory._team.accounts.members import Member
from backstory._team.errors import Forbidden, TooLarge
from backstory._team.reviews.tables import diffs, quoted, reviews, steps
from backstory._team.store import selection
from backstory._team.store.source import Store, lock_store
from backstory._team.store.tables import from_blob, sessions, to_blob, to_name, to_time

_SHORT_HASH = 7
_IDS_AT_ONCE = 5000  # in one statement


def save(store: Store, member: Member, data: bytes) -> str:
    """Replace a member's review of a branch, all or nothing, and return its id."""
    with store.pushing:
        try:
            review = _masked(read_review(data), store.sealer)
        except OversizedReview as error:
            raise TooLarge(str(error)) from None
        diff_rows = [
            {"file": n, "rows": sum(map(len, diff)), "data": to_blob(diff)} for n, diff in enumerate(review.diffs)
        ]
        step_blobs = {(step.prompt, step.step): to_blob(step) for step in review.steps}
        pushed_digest = sha256(json.encode(review)).digest()
    repository, branch = review.repository, to_name(review.branch)
    name = json.encode((member.email, repository.remote or repository.root_commit, review.branch))
    id = f"review-{sha256(name).hexdigest()[:16]}"
    with store.database.write() as connection:
        lock_store(connection)  # so that no session is removed meanwhile
        held = _held(connection, member, _named_in(review.overview))
        overview = _only_of(set(held.values()), review.overview)
        digest = sha256(pushed_digest + json.encode(sorted(held))).hexdigest()
        if connection.scalar(select(reviews.c.digest).where(reviews.c.id == id)) == digest:
            return id
        was_there = connection.execute(reviews.delete().where(reviews.c.id == id)).rowcount
        owner = {"id": id, "member_id": member.id, "project": to_name(_project(repository)), "branch": branch}
        facts = {"pushed": to_time(datetime.now(UTC)), "version": review.version, "digest": digest}
        connection.execute(reviews.insert().values(**owner, **facts, **_columns(overview)))
        step_rows = [
            {"prompt": prompt, "step": step, "data": data}
            for (prompt, step), data in step_blobs.items()
            if overview.prompts[prompt].session
        ]
        _insert(connection, diffs, id, diff_rows)
        _insert(connection, steps, id, step_rows)
        _insert(connection, quoted, id, [{"session_id": session_id} for session_id in held])
        events.record(connection, member.id, "pushed", id)
    if was_there:  # it may have been pushed again to mend a leak
        store.database.drop_deleted()
    return id


def remove(store: Store, member: Member, id: str) -> None:
    with store.database.write() as connection:
        lock_store(connection)
        owner = connection.scalar(select(reviews.c.member_id).where(reviews.c.id == to_name(id)))
        if owner is None:
            raise NotFound("no pushed review has this id")
        if not member.may_remove(owner):
            raise Forbidden("only the member who pushed a review, or an admin, may remove it")
        connection.execute(reviews.delete().where(reviews.c.id == id))
        events.record(connection, member.id, "removed", id)
    store.database.drop_deleted()


def remove_session(connection: Connection, key: SessionKey) -> None:
    """Take a session's words out of every review, wherever they are quoted. Its lines stay, unexplained."""
    quoting = select(quoted.c.review_id).join_from(quoted, sessions).where(selection.of_key(key))
    for id in connection.scalars(quoting).all():
        data = connection.execute(select(reviews.c.overview).where(reviews.c.id == id)).scalar_one()
        before = from_blob(data, Overview)
        after = _only_of(_named_in(before) - {key.run_id}, before)
        connection.execute(reviews.update().where(reviews.c.id == id).values(digest="", **_columns(after)))
        for position, prompt in enumerate(before.prompts):
            if prompt.session == key.run_id:
                connection.execute(steps.delete().where(steps.c.review_id == id, steps.c.prompt == position))


def _masked(review: PushedReview, sealer: Sealer) -> PushedReview:
    """Mask a review again. Rows are masked as the files that they are, since one line of a key looks like no secret."""
    sealer, files = sealer.for_sessions(), review.overview.files
    for file, diff in zip(files, review.diffs, strict=True):
        rows = [row for hunk in diff for row in hunk]
        _mask_rows(file.path, [[row for row in rows if row.old], [row for row in rows if row.new]], sealer)
    for edit in (edit for step in review.steps for edit in step.edits):
        edited = [row for hunk in edit.hunks for row in hunk.rows]
        _mask_rows(edit.path, [[row for row in edited if row.sign != other] for other in "+-"], sealer)
    return sealer.seal(review).value


def _mask_rows(path: str, sides: Iterable[Sequence[Row | EditRow]], sealer: LearningSealer) -> None:
    """Mask the old and the new side of a diff. They share rows, so both are read before either is changed."""
    for rows, texts in [(rows, [row.text for row in rows]) for rows in sides if rows]:
        masked = sealer.mask_file(path, "\n".join(texts))
        starts = accumulate((len(text) + 1 for text in texts), initial=0)
        for row, text, (start, end) in zip(rows, texts, pairwise(starts), strict=True):
            if masked[start : end - 1] != text:
                row.text = masked[start : end - 1]


def _named_in(overview: Overview) -> set[str]:
    named = {session.link.session for session in overview.sessions}
    named |= {said.session for prompt in overview.prompts for said in prompt.chain}
    return named - {""}


def _held(connection: Connection, member: Member, ids: set[str]) -> dict[int, str]:
    """Return those of these ids that a member has pushed a session of, by the session's row."""
    names, held = [id for id in ids if id == to_name(id)], dict[int, str]()
    own = select(sessions.c.id, sessions.c.run_id).where(sessions.c.member_id == member.id)
    for start in range(0, len(names), _IDS_AT_ONCE):
        rows = connection.execute(own.where(sessions.c.run_id.in_(names[start : start + _IDS_AT_ONCE])))
        held |= {row.id: row.run_id for row in rows}
    return held


def _only_of(ids: Container[str], overview: Overview) -> Overview:
    """Return an overview of only these sessions. Other prompts are emptied, so that no position changes."""
    linked = [session for session in overview.sessions if session.link.session in ids]
    linked_ids = {session.link.session for session in linked}
    prompts = [
        replace(prompt, chain=[said for said in prompt.chain if said.session in ids])
        if prompt.session in linked_ids
        else Prompt(session="", ordinal=0)
        for prompt in overview.prompts
    ]
    commits = [replace(c, links=[link for link in c.links if link.session in linked_ids]) for c in overview.commits]
    notes = overview.notes
    if any(new.session and new.chain != old.chain for new, old in zip(prompts, overview.prompts, strict=True)):
        notes = list(dict.fromkeys([*notes, "a session that made a plan was removed, so its request is not quoted"]))
    return replace(overview, sessions=linked, prompts=prompts, commits=commits, notes=notes)


def _columns(overview: Overview) -> dict[str, object]:
    prompts = sum(bool(prompt.session) for prompt in overview.prompts)
    return {"commits": len(overview.commits), "prompts": prompts, "overview": to_blob(overview)}


def _project(repository: Repository) -> str:
    """Name a repository that has no remote by the commit that it starts from."""
    root = repository.root_commit[:_SHORT_HASH]
    return repository.project or (f"repository {root}" if root else "unnamed repository")


def _insert(connection: Connection, table: Table, id: str, rows: Sequence[dict[str, object]]) -> None:
    if rows:
        connection.execute(table.insert().values(review_id=id), rows)
