"""Takes in a pack: masks it again, merges it with its owner's earlier pushes, and stores all of it or nothing."""

from collections import Counter
from datetime import UTC, datetime
from hashlib import sha256

from msgspec import Struct, json
from sqlalchemy import Connection, select

from backstory._errors import BackstoryError
from backstory._packs.convert import to_records, to_run
from backstory._packs.format import PackedSession, Repository
from backstory._packs.limits import PackLimits
from backstory._packs.masking import seal_again
from backstory._packs.merge import merge
from backstory._packs.protocol import MOST_UNPACKED, Offer, Pushed, digest_of
from backstory._packs.reader import OversizedPack, PackReader
from backstory._sources.source import SessionKey
from backstory._team.accounts import events
from backstory._team.accounts.members import Member
from backstory._team.errors import Conflict, TooLarge
from backstory._team.store import search, selection
from backstory._team.store.prepared import Prepared, masked_repository, prepare
from backstory._team.store.reading import load_session
from backstory._team.store.source import Store, lock_store, note_change, repositories_of
from backstory._team.store.tables import LONGEST_NAME, receipts, sessions, to_name
from backstory._team.store.writing import add_session, replace_session

_MASK = "xxxx"
_LIMITS = PackLimits(pack=MOST_UNPACKED)


class _Change(Struct, kw_only=True):
    """A change is what a push will do to one session, provided that the session is still as it was."""

    key: SessionKey
    id: int | None = None  # of its row, if it has one
    was: str | None = None  # its version
    prepared: Prepared | None = None  # None if it stays as it is
    receipts: set[str] = set()
    replaces_text: bool = False  # as a better masking rule does


def push(store: Store, member: Member, pack: bytes) -> Pushed:
    with store.pushing, store.database.read() as connection:
        changes, masked = _plan(store, connection, member, pack)
    with store.database.write() as connection:
        lock_store(connection)
        if not all(_still_holds(connection, change) for change in changes):
            changes, masked = _plan(store, connection, member, pack)
        outcomes = Counter(_apply(store, connection, member, change) for change in changes)
        if outcomes["added"] or outcomes["changed"]:
            note_change(connection, added=outcomes["added"])
        if replaces_text := any(change.replaces_text for change in changes):
            search.drop_deleted_words(connection)
    if replaces_text:
        store.database.drop_deleted()
    return Pushed(**outcomes, masked=masked)


def needed(store: Store, member: Member, offer: Offer) -> list[int]:
    """Return the places of the offered sessions that a push might add something to."""
    ids = {to_name(each.id) for each in offer.sessions}
    own = select(sessions.c.agent, sessions.c.run_id, receipts.c.digest).select_from(sessions.join(receipts))
    with store.database.read() as connection:
        rows = connection.execute(own.where(sessions.c.member_id == member.id, sessions.c.run_id.in_(ids)))
        known = {tuple(row) for row in rows}
    repository = masked_repository(offer.repository, store.sealer)
    offered = ((each.agent, each.id, _receipt(each.digest, repository)) for each in offer.sessions)
    return [place for place, each in enumerate(offered) if each not in known]


def _plan(store: Store, connection: Connection, member: Member, pack: bytes) -> tuple[list[_Change], int]:
    """Work out the change to each session of a pack, and count the secrets that it still held."""
    changes: dict[SessionKey, _Change] = {}
    masked = 0
    try:
        reader = PackReader(pack, "what was pushed", _LIMITS)
        repository = masked_repository(reader.header.repository, store.sealer)
        for session in reader.sessions():
            sealed = seal_again(session, store.sealer)
            masked += sealed.masked
            key = _key_of(sealed.value, member)
            if key in changes:
                raise BackstoryError("two sessions of this pack have the same id once it is masked")
            change = changes[key] = _unchanged(connection, key)
            # The client will offer the digest of what it sent, but none is kept of anything that had to be masked.
            was_clean = sealed.value == session or sealed.value == to_records(to_run(session))
            receipt = _receipt(digest_of(session if was_clean else sealed.value), repository)
            if receipt not in change.receipts:
                _take_in(store, connection, change, sealed.value, repository)
                change.receipts.add(receipt)
    except OversizedPack as error:
        raise TooLarge(str(error)) from None
    return list(changes.values()), masked


def _key_of(session: PackedSession, member: Member) -> SessionKey:
    facts = session.facts
    if not all(name and name == to_name(name) for name in (facts.agent, facts.id)):
        raise BackstoryError(f"a session's agent and id must each have 1 to {LONGEST_NAME} characters, and no NUL")
    return SessionKey(facts.agent, facts.id, member.email)


def _unchanged(connection: Connection, key: SessionKey) -> _Change:
    row = connection.execute(select(sessions.c.id, sessions.c.version).where(selection.of_key(key))).first()
    if row is None:
        return _Change(key=key)
    known = connection.scalars(select(receipts.c.digest).where(receipts.c.session_id == row.id))
    return _Change(key=key, id=row.id, was=row.version, receipts=set(known))


def _still_holds(connection: Connection, change: _Change) -> bool:
    now = _unchanged(connection, change.key)
    return (now.id, now.was) == (change.id, change.was)


def _take_in(
    store: Store, connection: Connection, change: _Change, session: PackedSession, repository: Repository | None
) -> None:
    """Add one masked copy of a session to its change."""
    repositories = []
    if change.id is not None:
        earlier, repositories = load_session(connection, change.id), repositories_of(connection, change.id)
        if _MASK in session.facts.id and earlier.facts.started_at != session.facts.started_at:
            raise Conflict(f"another session's id is also masked to {session.facts.id}; no rule should hide ids")
        session = merge(earlier, session)
        if merge(session, earlier) != session:
            # A copy that was pushed before would bring back the text that this one replaces, so it is news again.
            change.receipts, change.replaces_text = set(), True
    repositories += [repository] if repository and repository not in repositories else []
    prepared = prepare(change.key, session, repositories, store.sealer, datetime.now(UTC))
    change.prepared = None if prepared.version == change.was else prepared


def _apply(store: Store, connection: Connection, member: Member, change: _Change) -> str:
    """Write a change, and return the name of the count that it adds to."""
    id, key = change.id, change.key
    if change.prepared:
        if id is None:
            id = add_session(connection, member.id, key, change.prepared, store.edition)
        else:
            replace_session(connection, id, change.prepared, store.edition)
        events.record(connection, member.id, "pushed", f"session {key.run_id}")
    connection.execute(receipts.delete().where(receipts.c.session_id == id))
    connection.execute(receipts.insert(), [{"session_id": id, "digest": digest} for digest in change.receipts])
    return "added" if change.id is None else "changed" if change.prepared else "unchanged"


def _receipt(digest: str, repository: Repository | None) -> str:
    """Return what stands for a copy that was pushed from a repository. From another, it would be news."""
    return sha256(json.encode((digest, repository))).hexdigest()[:32]
