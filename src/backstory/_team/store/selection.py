"""Choose among the stored sessions in SQL, by indexes alone wherever a page of the rail depends on it."""

import os
import re
from collections.abc import Iterable
from datetime import datetime
from typing import Any

from msgspec import Struct
from sqlalchemy import Column, ColumnElement, Connection, Select, and_, exists, false, func, or_, select, tuple_, union

from backstory._errors import BackstoryError, NotFound
from backstory._index.conditions import SHORTEST_ID, is_branch_path
from backstory._index.filters import Filter, has_agent
from backstory._index.models import Row
from backstory._index.projects import guessed_name
from backstory._index.summaries import file_keys
from backstory._packs.format import Repository
from backstory._packs.protocol import Query
from backstory._readers.agent import Ref
from backstory._readers.registry import agent_for
from backstory._sources.source import SessionKey
from backstory._team.errors import Conflict
from backstory._team.store.prepared import branch_part_key, edited_key
from backstory._team.store.reading import Overview
from backstory._team.store.tables import (
    filter_keys,
    from_blob,
    from_time,
    repositories,
    sessions,
    store_state,
    to_name,
    to_time,
)
from backstory._team.tables import members

Condition = ColumnElement[bool]

_ADDRESS = re.compile(r"([^@]{1,64}@[^@/]+)/(.*)", re.DOTALL)
_BOOKMARK = re.compile(r"(-?[0-9]{1,18})_([0-9]{1,18})")
_LAST_CHARACTER = "\U0010ffff"
_LIKE_A_FILTER = ("agents", "project", "branch", "file", "since", "until", "user")
_LATEST_FIRST = (sessions.c.active.desc(), sessions.c.id.desc())


class Stored(Struct, frozen=True):
    """This is a session's row in `sessions`."""

    id: int
    member_id: int
    key: SessionKey
    version: str
    project: str
    active: int
    overview_data: bytes

    @property
    def active_at(self) -> datetime:
        return from_time(self.active)

    @property
    def ref(self) -> Ref:
        key = self.key
        return Ref(key.agent, key.run_id, None, self.active_at.timestamp(), self.version, user=key.user)

    @property
    def bookmark(self) -> str:
        """A bookmark says where it is in the list. Unlike an offset, it holds while others are pushed and removed."""
        return f"{self.active}_{self.id}"

    def overview(self) -> Overview:
        return from_blob(self.overview_data, Overview)

    def row(self) -> Row:
        return Row(self.overview().session, agent_for(self.key.agent).name, self.project, self.active_at)


def listed(
    connection: Connection, conditions: Iterable[Condition], limit: int | None = None, offset: int = 0
) -> list[Stored]:
    """Return the sessions that meet the conditions, the latest first."""
    email = select(members.c.email).where(members.c.id == sessions.c.member_id).scalar_subquery()
    columns = sessions.c["id", "member_id", "agent", "run_id", "version", "project", "active", "overview"]
    query = select(email, *columns).where(*conditions).order_by(*_LATEST_FIRST).limit(limit).offset(offset or None)
    return [
        Stored(id, member_id, SessionKey(agent, run_id, user), *rest)
        for user, id, member_id, agent, run_id, *rest in connection.execute(query)
    ]


def count(connection: Connection, conditions: list[Condition]) -> int:
    query = select(func.count()).select_from(sessions).where(*conditions)
    return int(connection.execute(query if conditions else select(store_state.c.sessions)).scalar_one())


def find(connection: Connection, address: str, agent: str = "") -> Stored:
    """Find the one session at an address: an id or the start of it, perhaps after a member's address and a slash."""
    of_agent = [sessions.c.agent == to_name(agent)] if agent else []
    exact = listed(connection, [*of_agent, *at_address(address)], 2)
    return only(exact or listed(connection, [*of_agent, *at_address(address, or_its_start=True)], 2))


def at_address(address: str, *, or_its_start: bool = False) -> list[Condition]:
    parts = _ADDRESS.fullmatch(address)
    id, conditions = (parts[2], [of_member(parts[1])]) if parts else (address, [])
    return [*conditions, id_starts(id) if or_its_start and id else sessions.c.run_id == to_name(id)]


def only(found: list[Stored]) -> Stored:
    """Return the one session that was found, or else say how to choose."""
    if not found:
        raise NotFound("no pushed session has this id")
    keys = [each.key for each in found]
    if len({key.run_id for key in keys}) > 1:
        raise Conflict("several sessions' ids start so; give more of the id")
    if len({key.user for key in keys}) > 1:
        raise Conflict("several members have pushed this session; choose one with `user`")
    if len(keys) > 1:
        raise Conflict("sessions of several agents have this id; choose one with `agent`")
    return found[0]


def distinct(connection: Connection, column: Column[Any]) -> list[Any]:
    """Return a column's values, those of the latest sessions first, by hopping from each to the next in its index."""
    found = select(func.min(column).label("value")).cte("found", recursive=True)
    following = select(func.min(column)).where(column > found.c.value).scalar_subquery()
    found = found.union_all(select(following).where(found.c.value.is_not(None)))
    latest = select(func.max(sessions.c.active)).where(column == found.c.value).scalar_subquery()
    return list(connection.scalars(select(found.c.value).where(found.c.value.is_not(None)).order_by(latest.desc())))


def latest_branches(connection: Connection, conditions: list[Condition], among: int) -> list[str]:
    """Return the branches of so many of the latest sessions."""
    branches = connection.scalars(select(sessions.c.branch).where(*conditions).order_by(*_LATEST_FIRST).limit(among))
    return list(dict.fromkeys(filter(None, branches)))


def of_filter(connection: Connection, filter: Filter) -> list[Condition]:
    """Return a filter's conditions. A folder stands for the project of its name, since each member has their own."""
    conditions = [of_member(filter.user)] if filter.user else []
    if filter.agents:
        agents = [agent for agent in distinct(connection, sessions.c.agent) if has_agent(filter, agent)]
        conditions.append(sessions.c.agent.in_(agents))
    for project in filter.project, filter.repository:
        if project:
            conditions.append(_of_project(connection, os.fspath(project)))
    if filter.branch:
        conditions.append(sessions.c.branch == to_name(filter.branch))
    if filter.file:
        conditions.append(sessions.c.id.in_(_with_any_key(file_keys(os.fspath(filter.file))[-1:])))
    if filter.since:
        conditions.append(sessions.c.active >= to_time(filter.since))
    if filter.until:
        conditions.append(sessions.c.started < to_time(filter.until))
    return conditions


def of_query(connection: Connection, query: Query) -> list[Condition]:
    """Return a query's conditions, apart from which page it asks for."""
    filter = Filter(**{name: getattr(query, name) for name in _LIKE_A_FILTER})
    conditions = of_filter(connection, filter)
    if query.id:
        conditions.append(id_starts(query.id))
    if query.edited is not None:
        keys = [edited_key(key) for path in query.edited for key in file_keys(path)[-1:]]
        conditions.append(sessions.c.id.in_(_with_any_key(keys)))
    if query.repository:
        conditions.append(_of_repository(query.repository, or_unknown=query.edited is not None))
    return conditions


def of_member(email: str) -> Condition:
    email = to_name(email).strip().lower().replace(" ", "+")  # a `+` that was typed into an address arrives as a space
    return sessions.c.member_id == select(members.c.id).where(members.c.email == email).scalar_subquery()


def of_key(key: SessionKey) -> Condition:
    return and_(sessions.c.run_id == to_name(key.run_id), sessions.c.agent == to_name(key.agent), of_member(key.user))


def id_starts(start: str) -> Condition:
    spellings = dict.fromkeys([to_name(start), to_name(start).lower()])
    return or_(*(and_(sessions.c.run_id >= each, sessions.c.run_id <= each + _LAST_CHARACTER) for each in spellings))


def is_named(text: str) -> Condition:
    """Require an id that starts so, or a branch that holds this. A plain word must be a whole part of a branch."""
    text = text.strip()
    by_id = select(sessions.c.id).where(id_starts(text) if len(text) >= SHORTEST_ID else false())
    if is_branch_path(text):
        by_branch = select(sessions.c.id).where(sessions.c.branch.icontains(to_name(text), autoescape=True))
    else:
        by_branch = _with_any_key([branch_part_key(text)])
    return sessions.c.id.in_(union(by_id, by_branch))


def is_before(stored: Stored) -> Condition:
    return tuple_(sessions.c.active, sessions.c.id) > (stored.active, stored.id)


def is_after(bookmark: str) -> Condition:
    if not (parts := _BOOKMARK.fullmatch(bookmark)):
        raise BackstoryError("bad parameter: `after` is not one that a page gave")
    return tuple_(sessions.c.active, sessions.c.id) < (int(parts[1]), int(parts[2]))


def _of_project(connection: Connection, name: str) -> Condition:
    """Take a project's whole name for that project alone, and any other text for a part of a name."""
    projects = distinct(connection, sessions.c.project)
    if name in projects:
        return sessions.c.project == name
    sought = (guessed_name(name) if name.startswith(("/", "~")) else name).casefold()
    return sessions.c.project.in_([project for project in projects if sought in project.casefold()])


def _of_repository(repository: Repository, *, or_unknown: bool) -> Condition:
    """Take either name for enough: a fork has another remote, and a shallow clone does not know its root."""
    names = {repositories.c.remote: repository.remote, repositories.c.root_commit: repository.root_commit}
    own = repositories.c.session_id == sessions.c.id
    is_same = exists().where(own, or_(false(), *(column == to_name(name) for column, name in names.items() if name)))
    if not or_unknown:
        return is_same
    comparable = exists().where(own, or_(false(), *(column != "" for column, name in names.items() if name)))
    return or_(is_same, ~comparable)


def _with_any_key(keys: Iterable[int]) -> Select[Any]:
    return select(filter_keys.c.session_id).where(filter_keys.c.key.in_(list(keys)))
