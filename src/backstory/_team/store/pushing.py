"""Takes in a pack: masks it again, merges it with its owner's earlier pushes, and stores all of it or nothing."""

import time
from collections import Counter
from hashlib import sha256

from msgspec import Struct, json
from sqlalchemy import Connection, Table, select

from backstory._errors import BackstoryError
from backstory._packs.convert import to_records, to_run
from backstory._packs.format import PackedSession, Repository
from backstory._packs.limits import PackLimits
from backstory._packs.masking import seal_again
from backstory._packs.merge import merge
from backstory._packs.protocol import MOST_UNPACKED, Offer, Pushed, digest_of
from backstory._packs.reader import OversizedPack, PackReader
from backstory._readers.agent import Warn
from backstory._sources.source import SessionKey
from backstory._team.accounts import events
from backstory._team.accounts.members import Member
from backstory._team.errors import DatabaseAway, TooLarge
from backstory._team.store import search, selection, tables
from backstory._team.store.prepared import Prepared, prepare
from backstory._team.store.reading import load_session
from backstory._team.store.source import Store, lock_store, note_change, repositories_of
from backstory._team.store.tables import LONGEST_NAME, passages, receipts, sessions, to_name

_LIMITS = PackLimits(pack=MOST_UNPACKED)
_RETRY_SECONDS = 10
_DERIVED = (tables.turns, tables.repositories, tables.filter_keys, passages, tables.extracts)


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
    repository = _as_stored(store, offer.repository)
    offered = ((each.agent, each.id, _receipt(each.digest, repository)) for each in offer.sessions)
    return [place for place, each in enumerate(offered) if each not in known]


def renew(store: Store, warn: Warn) -> None:
    """Mask and index again what another edition stored. Any number of processes may do so at once."""
    while True:
        try:
            return _renew_sessions(store, warn)
        except DatabaseAway:
            time.sleep(_RETRY_SECONDS)


def _renew_sessions(store: Store, warn: Warn) -> None:
    with store.database.read() as connection:
        stale = select(sessions.c.id).where(sessions.c.edition != store.edition).order_by(sessions.c.active)
        ids = list(connection.scalars(stale))
    for id in ids:
        try:
            _renew_session(store, id)
        except DatabaseAway:
            raise
        except Exception as error:  # one session must never stop the rest
            warn(f"cannot index row {id} of the sessions again: an unexpected {type(error).__name__}")
    if ids:
        with store.database.write() as connection:
            search.drop_deleted_words(connection)
        store.database.drop_deleted()


def _renew_session(store: Store, id: int) -> None:
    is_stale = [sessions.c.id == id, sessions.c.edition != store.edition]
    with store.database.read() as connection:
        if not (found := selection.listed(connection, is_stale)):
            return
        session, repositories = load_session(connection, id), repositories_of(connection, id)
    prepared = prepare(found[0].key, seal_again(session, store.sealer).value, repositories, store.sealer)
    if session.facts.ended_at is None:
        prepared.columns |= {"started": found[0].active, "active": found[0].active}
    with store.database.write() as connection:
        lock_store(connection)
        if selection.listed(connection, [*is_stale, sessions.c.version == found[0].version]):
            _write(store, connection, {"id": id}, prepared)
            if prepared.version != found[0].version:
                note_change(connection)


def _plan(store: Store, connection: Connection, member: Member, pack: bytes) -> tuple[list[_Change], int]:
    """Work out the change to each session of a pack, and count the secrets that it still held."""
    changes: dict[SessionKey, _Change] = {}
    masked = 0
    try:
        reader = PackReader(pack, "what was pushed", _LIMITS)
        repository = _as_stored(store, reader.header.repository)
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
        session = merge(earlier, session)
        if merge(session, earlier) != session:
            # A copy that was pushed before would bring back the text that this one replaces, so it is news again.
            change.receipts, change.replaces_text = set(), True
    repositories += [repository] if repository and repository not in repositories else []
    prepared = prepare(change.key, session, repositories, store.sealer)
    change.prepared = None if prepared.version == change.was else prepared


def _apply(store: Store, connection: Connection, member: Member, change: _Change) -> str:
    """Write a change, and return the name of the count that it adds to."""
    id, key = change.id, change.key
    if change.prepared:
        new_row = {"member_id": member.id, "agent": key.agent, "run_id": key.run_id}
        id = _write(store, connection, new_row if id is None else {"id": id}, change.prepared)
        events.record(connection, member.id, "pushed", f"session {key.run_id}")
    connection.execute(receipts.delete().where(receipts.c.session_id == id))
    connection.execute(receipts.insert(), [{"session_id": id, "digest": digest} for digest in change.receipts])
    return "added" if change.id is None else "changed" if change.prepared else "unchanged"


def _write(store: Store, connection: Connection, row: dict[str, object], prepared: Prepared) -> int:
    """Replace the session whose id `row` has, or else add one with those columns. Return its id."""
    values = {**row, **prepared.columns, "version": prepared.version, "edition": store.edition, "facts": prepared.facts}
    if isinstance(id := values.pop("id", None), int):
        connection.execute(sessions.update().where(sessions.c.id == id), values)
        for table in _DERIVED:
            connection.execute(table.delete().where(table.c.session_id == id))
    else:
        id = connection.execute(sessions.insert().returning(sessions.c.id), values).scalar_one()
    rows_by_table: dict[Table, list[dict[str, object]]] = {
        tables.turns: [{"ordinal": ordinal, "data": data} for ordinal, data in prepared.turns.items()],
        tables.repositories: [{"remote": r.remote, "root_commit": r.root_commit} for r in prepared.repositories],
        tables.filter_keys: [{"key": key} for key in prepared.filter_keys],
        passages: [{"ordinal": n, "data": passage.data} for n, passage in enumerate(prepared.passages, 1)],
    }
    for table, rows in rows_by_table.items():
        if rows:
            connection.execute(table.insert().values(session_id=id), rows)
    if prepared.passages:
        ids = connection.scalars(select(passages.c.id).where(passages.c.session_id == id).order_by(passages.c.ordinal))
        search.add_words(connection, {id: passage.words for id, passage in zip(ids, prepared.passages, strict=True)})
    return int(id)


def _as_stored(store: Store, repository: Repository | None) -> Repository | None:
    if repository is None or repository == Repository():
        return None
    masked = store.sealer.seal(repository).value
    return Repository(to_name(masked.remote), to_name(masked.root_commit))


def _receipt(digest: str, repository: Repository | None) -> str:
    """Return what stands for a copy that was pushed from a repository. From another, it would be news."""
    return sha256(json.encode((digest, repository))).hexdigest()[:32]
