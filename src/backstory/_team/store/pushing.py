"""Take in a pack: mask it again, merge it with its owner's earlier pushes, and store all of it or nothing."""

from datetime import UTC, datetime
from hashlib import sha256

from msgspec import Struct, json
from msgspec.structs import replace
from sqlalchemy import Connection, select

from backstory._errors import BackstoryError
from backstory._packs.convert import to_records, to_run
from backstory._packs.format import PackedSession, Repository
from backstory._packs.limits import PackLimits
from backstory._packs.masking import seal_again
from backstory._packs.merge import merge
from backstory._packs.protocol import MOST_LISTED, MOST_UNPACKED, Offer, Pushed, digest_of
from backstory._packs.reader import OversizedPack, PackReader
from backstory._sources.source import SessionKey
from backstory._team.accounts import events
from backstory._team.accounts.members import Member
from backstory._team.errors import Conflict, TooLarge
from backstory._team.store import search
from backstory._team.store.prepared import Prepared, masked_repository, prepare
from backstory._team.store.reading import load_session
from backstory._team.store.source import Store, lock_store, note_change, repositories_of
from backstory._team.store.tables import LONGEST_NAME, receipts, sessions, to_name
from backstory._team.store.writing import add_sessions, replace_receipts, replace_sessions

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
        if not _still_hold(connection, member, changes):
            changes, masked = _plan(store, connection, member, pack)
        pushed = _apply(store, connection, member, changes)
        if replaces_text := any(change.replaces_text for change in changes):
            search.drop_deleted_words(connection)
    if replaces_text:
        store.database.drop_deleted()
    return replace(pushed, masked=masked)


def needed(store: Store, member: Member, offer: Offer) -> list[int]:
    """Return the positions of the offered sessions that a push might add something to."""
    with store.database.read() as connection:
        held = _as_they_are(connection, member, [each.id for each in offer.sessions])
    known = {(key.agent, key.run_id, receipt) for key, change in held.items() for receipt in change.receipts}
    repository = masked_repository(offer.repository, store.sealer)
    offered = ((each.agent, each.id, receipt_for(each.digest, repository)) for each in offer.sessions)
    return [position for position, each in enumerate(offered) if each not in known]


def _plan(store: Store, connection: Connection, member: Member, pack: bytes) -> tuple[list[_Change], int]:
    """Work out the change to each session of a pack, and count the secrets that it still held."""
    changes: dict[SessionKey, _Change] = {}
    masked = 0
    try:
        reader = PackReader(pack, "what was pushed", _LIMITS)
        repository = masked_repository(reader.header.repository, store.sealer)
        held = _as_they_are(connection, member, [each.id for each in reader.header.sessions])
        for session in reader.sessions():
            sealed = seal_again(session, store.sealer)
            masked += sealed.masked
            key = _key_of(sealed.value, member)
            if key.run_id != session.facts.id:
                held |= _as_they_are(connection, member, [key.run_id])
            if key in changes:
                raise BackstoryError("two sessions of this pack have the same id once it is masked")
            change = changes[key] = held.get(key) or _Change(key=key)
            # The client will offer the digest of what it sent, but none is kept of anything that had to be masked.
            was_clean = sealed.value == session or sealed.value == to_records(to_run(session))
            receipt = receipt_for(digest_of(session if was_clean else sealed.value), repository)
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


def _as_they_are(connection: Connection, member: Member, run_ids: list[str]) -> dict[SessionKey, _Change]:
    """Return a change that does nothing for each of the member's sessions with one of these ids."""
    found: dict[SessionKey, _Change] = {}
    columns = select(*sessions.c["id", "agent", "run_id", "version"], receipts.c.digest)
    own = columns.select_from(sessions.join(receipts)).where(sessions.c.member_id == member.id)
    for start in range(0, len(run_ids), MOST_LISTED):
        names = list(map(to_name, run_ids[start : start + MOST_LISTED]))
        for row in connection.execute(own.where(sessions.c.run_id.in_(names))):
            key = SessionKey(row.agent, row.run_id, member.email)
            found.setdefault(key, _Change(key=key, id=row.id, was=row.version)).receipts.add(row.digest)
    return found


def _still_hold(connection: Connection, member: Member, changes: list[_Change]) -> bool:
    now = _as_they_are(connection, member, [change.key.run_id for change in changes])
    planned_on = {change.key: (change.id, change.was) for change in changes}
    current = {key: (now[key].id, now[key].was) if key in now else (None, None) for key in planned_on}
    return current == planned_on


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
            # A copy that was pushed before would bring back the text that this one replaces, so none is known any more.
            change.receipts, change.replaces_text = set(), True
    if repository and repository not in repositories:
        repositories.append(repository)
    prepared = prepare(change.key, session, repositories, store.sealer, datetime.now(UTC))
    change.prepared = None if prepared.version == change.was else prepared


def _apply(store: Store, connection: Connection, member: Member, changes: list[_Change]) -> Pushed:
    new = [change for change in changes if change.id is None]
    replaced = {change.id: change.prepared for change in changes if change.id is not None and change.prepared}
    ids = add_sessions(connection, member.id, [change.prepared for change in new if change.prepared], store.derived_by)
    replace_sessions(connection, replaced, store.derived_by)
    known = {change.id: change.receipts for change in changes if change.id is not None}
    replace_receipts(connection, known | {id: change.receipts for id, change in zip(ids, new, strict=True)})
    for change in changes:
        if change.prepared:
            events.record(connection, member.id, "pushed", f"session {change.key.run_id}")
    if new or replaced:
        note_change(connection, added=len(new))
    return Pushed(added=len(new), changed=len(replaced), unchanged=len(known) - len(replaced))


def receipt_for(digest: str, repository: Repository | None) -> str:
    """Return the hash of a copy and the repository that it was pushed from, since another repository adds to it."""
    return sha256(json.encode((digest, repository))).hexdigest()[:32]
