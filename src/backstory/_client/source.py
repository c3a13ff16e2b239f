"""Offer a team server's sessions as a source. Nothing that it sends is trusted to be masked."""

from collections.abc import Iterator
from functools import lru_cache

from msgspec.structs import replace

from backstory._client.connection import Connection, ServerError
from backstory._errors import NotFound
from backstory._graph.model import Packing
from backstory._packs.convert import to_run
from backstory._packs.protocol import MOST_LISTED, MOST_UNPACKED, Found, Held, Page, Query, Search
from backstory._packs.reader import BadPack, PackReader
from backstory._readers.agent import Ref, Warn
from backstory._readers.driver import Log, Snapshot
from backstory._render import Sealer
from backstory._sources.source import Copy

_PACKS_KEPT = 64  # in memory, since a session is opened once to be matched and again to be quoted


class TeamSource:
    """This names sessions only in answer to a query, since all that a team has pushed is too much to list."""

    is_original = False

    def __init__(self, connection: Connection, sealer: Sealer) -> None:
        self.connection, self.name, self._sealer = connection, connection.server, sealer
        self.failures: dict[Ref, ServerError] = {}  # of the sessions that could not be fetched when last tried
        self._pack = lru_cache(_PACKS_KEPT)(self._fetch)

    def refs(self, warn: Warn) -> list[Ref]:
        return []

    def held(self, query: Query, most: int | None = None) -> tuple[list[Held], int]:
        """Return the latest sessions that pass a query, and how many do."""
        found: list[Held] = []
        query = self._masked(query)
        while True:
            limit = MOST_LISTED if most is None else min(max(most - len(found), 1), MOST_LISTED)
            page = self.connection.ask("/api/v1/sessions", replace(query, limit=limit), Page)
            found += map(self._checked, page.sessions)
            if not (page.next and page.sessions) or len(found) >= (page.total if most is None else most):
                return found[:most], page.total
            query = replace(query, after=page.next)

    def found(self, text: str, query: Query, any_word: bool) -> Iterator[Found]:
        search = Search(self._sealer.mask(text), self._masked(query), any_word)
        for found in self.connection.ask("/api/v1/search", search, list[Found])[: query.limit]:
            self._checked(found.held)
            yield found

    def copy_of(self, held: Held) -> Copy:
        session = held.session
        version = f"{self.name} {session.user_email} {held.version}"
        ref = Ref(session.source, session.run_id, None, held.active_at.timestamp(), version, user=session.user_email)
        return Copy(self, ref)

    def open(self, ref: Ref, *, may_skim: bool = False) -> Log:
        self.failures.pop(ref, None)
        try:
            reader = PackReader(self._pack(ref), f"session {ref.run_id} on {self.name}")
        except ServerError as error:
            self.failures[ref] = error
            raise
        if [(each.agent, each.id) for each in reader.header.sessions] != [(ref.source, ref.run_id)]:
            raise BadPack(f"{self.name} sent another session than {ref.run_id}")
        (run,) = map(to_run, reader.sessions())
        root_commit = reader.header.root_commit
        run.user_email, run.packing = ref.user, Packing(root_commits=[root_commit] if root_commit else [])
        return Snapshot(lambda: run, lambda: ref.version)

    def _fetch(self, ref: Ref) -> bytes:
        query = {"id": ref.run_id, "agent": ref.source, "user": ref.user}
        try:
            return self.connection.request("GET", "/api/v1/pack", query=query, most=MOST_UNPACKED)
        except NotFound:
            raise NotFound(f"session {ref.run_id} has been removed from {self.name}") from None

    def _masked(self, query: Query) -> Query:
        """Mask a question, which also makes its paths and names the same as those that were pushed."""
        return replace(self._sealer.seal(query).value, user=query.user)

    def _checked(self, held: Held) -> Held:
        self.connection.check_member(held.session.user_email)
        return held
