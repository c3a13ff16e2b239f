"""Offer the stored sessions as a source, and remove them."""

import threading
from collections.abc import Callable, Iterable
from functools import cached_property
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path

from sqlalchemy import Connection, select

from backstory._packs.format import Repository
from backstory._packs.writer import Label, write_pack
from backstory._readers.agent import Ref, Warn
from backstory._readers.driver import Log, Snapshot
from backstory._render import Sealer
from backstory._sources.source import SessionKey
from backstory._team.accounts import events
from backstory._team.accounts.members import Member
from backstory._team.database import Database, lock
from backstory._team.errors import Forbidden
from backstory._team.store import search, selection
from backstory._team.store.reading import load_run, load_session
from backstory._team.store.tables import repositories, sessions, store_state, to_name

_PUSHES_AT_ONCE = 2  # in one process, since each holds a whole session in memory


class Store:
    """A store holds the sessions that members have pushed. One instance serves many threads."""

    name, is_original = "team", False

    def __init__(self, database: Database, sealer: Sealer) -> None:
        self.database, self.sealer = database, sealer
        self.pushing = threading.Semaphore(_PUSHES_AT_ONCE)
        # Each is called in the transaction that removes a session, to remove whatever else quotes it.
        self.on_removal: list[Callable[[Connection, SessionKey], None]] = []

    @cached_property
    def derived_by(self) -> str:
        """This checksum changes with the program, the prices and the masking rules, so no one has to raise it."""
        digest = sha256(ascii((self.sealer.rules, version("genai-prices"))).encode())
        for file in sorted(Path(__file__).parents[2].rglob("*.py")):
            digest.update(file.read_bytes())
        return digest.hexdigest()[:12]

    def refs(self, warn: Warn) -> Iterable[Ref]:
        with self.database.read() as connection:
            return [stored.ref for stored in selection.listed(connection, [])]

    def open(self, ref: Ref, *, may_skim: bool = False) -> Log:
        with self.database.read() as connection:
            key = SessionKey(ref.source, ref.run_id, ref.user)
            stored = selection.only(selection.listed(connection, [selection.of_key(key)]))
            run = load_run(connection, stored.id, ref.user)
        return Snapshot(lambda: run, lambda: stored.version)

    def revision(self) -> int:
        """Return a number that grows whenever any process changes the store."""
        with self.database.read() as connection:
            return int(connection.execute(select(store_state.c.revision)).scalar_one())

    def pack(self, address: str, agent: str = "") -> tuple[bytes, str]:
        """Return one session as a pack, and its version."""
        with self.database.read() as connection:
            stored = selection.find(connection, address, agent)
            session, known = load_session(connection, stored.id), repositories_of(connection, stored.id)
        # A clone knows its sessions by the root commit, which a push from a shallow clone lacks.
        repository = max(known, key=lambda each: bool(each.root_commit), default=None)
        label, masked = Label(stored.key.user, repository), self.sealer.assume_masked
        return write_pack(masked(label), [masked(session)]), stored.version

    def remove(self, member: Member, id: str, user: str = "", agent: str = "") -> None:
        """Remove the session of exactly this id. Without a `user`, it is the member's own copy if they have one."""
        conditions = [sessions.c.run_id == to_name(id)]
        if user:
            conditions.append(selection.of_member(user))
        if agent:
            conditions.append(sessions.c.agent == to_name(agent))
        with self.database.write() as connection:
            lock_store(connection)
            found = selection.listed(connection, conditions)
            if found and not any(member.may_remove(each.member_id) for each in found):
                raise Forbidden("only the member who pushed a session, or an admin, may remove it")
            stored = selection.only([each for each in found if each.member_id == member.id] or found)
            for follow in self.on_removal:
                follow(connection, stored.key)
            connection.execute(sessions.delete().where(sessions.c.id == stored.id))
            search.drop_deleted_words(connection)
            note_change(connection, added=-1)
            events.record(connection, member.id, "removed", f"session {stored.key.run_id} of {stored.key.user}")
        self.database.drop_deleted()


def lock_store(connection: Connection) -> None:
    """Wait for any other writer. They take turns, which costs little since each prepares its rows beforehand."""
    lock(connection, "store")


def note_change(connection: Connection, *, added: int = 0) -> None:
    state = store_state.c
    connection.execute(store_state.update().values(revision=state.revision + 1, sessions=state.sessions + added))


def repositories_of(connection: Connection, id: int) -> list[Repository]:
    """Return the repositories that a session was pushed from, the earliest first."""
    names = select(repositories.c.remote, repositories.c.root_commit).where(repositories.c.session_id == id)
    return [Repository(*row) for row in connection.execute(names.order_by(repositories.c.id))]
