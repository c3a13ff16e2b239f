"""Mask and index the stored sessions again, after an upgrade or a change of the masking rules."""

import time

from sqlalchemy import select

from backstory._packs.masking import seal_again
from backstory._packs.protocol import digest_of
from backstory._readers.agent import Warn
from backstory._team.errors import DatabaseAway
from backstory._team.store import search, selection
from backstory._team.store.prepared import masked_repository, prepare
from backstory._team.store.pushing import receipt_for
from backstory._team.store.reading import load_session
from backstory._team.store.source import Store, lock_store, note_change, repositories_of
from backstory._team.store.tables import sessions
from backstory._team.store.writing import replace_receipts, replace_sessions

_RETRY_SECONDS = 10


def renew(store: Store, warn: Warn) -> None:
    """Renew what was stored by another release, or under other rules. Any number of processes may do so at once."""
    while True:
        try:
            return _renew_sessions(store, warn)
        except DatabaseAway:
            time.sleep(_RETRY_SECONDS)


def _renew_sessions(store: Store, warn: Warn) -> None:
    with store.database.read() as connection:
        stale = select(sessions.c.id).where(sessions.c.derived_by != store.derived_by).order_by(sessions.c.active)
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
    is_stale, sealer = [sessions.c.id == id, sessions.c.derived_by != store.derived_by], store.sealer
    with store.database.read() as connection:
        if not (found := selection.listed(connection, is_stale)):
            return
        stored, session = found[0], load_session(connection, id)
        repositories = [masked_repository(each, sealer) or each for each in repositories_of(connection, id)]
    masked = seal_again(session, sealer).value
    prepared = prepare(stored.key, masked, repositories, sealer, stored.active_at)
    with store.database.write() as connection:
        lock_store(connection)
        if selection.listed(connection, [*is_stale, sessions.c.version == stored.version]):
            replace_sessions(connection, {id: prepared}, store.derived_by)
            if prepared.version != stored.version:
                # The old receipts are hashes of text that is masked from here on, which a guess could be tried against.
                digest = digest_of(masked)
                receipts = {receipt_for(digest, each) for each in repositories} or {receipt_for(digest, None)}
                replace_receipts(connection, {id: receipts})
                note_change(connection)
