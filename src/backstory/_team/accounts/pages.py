"""The pages for one's own tokens and, for admins, the members. A change answers with its page's content, drawn anew."""

from collections import Counter
from datetime import timedelta
from typing import Annotated

from msgspec import Meta, Struct
from starlette.responses import HTMLResponse, Response

from backstory._team.accounts import credentials, events, members
from backstory._team.accounts.members import ROLES, Role
from backstory._team.database import as_time
from backstory._team.errors import Conflict
from backstory._team.routing import Access, Call, NoParameters, route
from backstory._views.html.engine import render

_EVENTS_PER_PAGE = 50


class _Shown(Struct):
    """This is a secret that was just made, and is shown this once."""

    kind: credentials.Kind
    secret: str
    email: str


class _NewToken(Struct):
    name: str = ""
    days: Annotated[int, Meta(ge=0, le=36500)] = 0  # 0 is for ever
    read_only: bool = False


class _OldToken(Struct):
    hash: Annotated[str, Meta(pattern=r"^[0-9a-f]{64}\Z")]


class _Members(Struct):
    before: Annotated[int, Meta(ge=0, le=2**53)] | None = None  # an event's id


class _Member(Struct):
    email: str


class _MemberAndRole(_Member):
    role: Role


def _account(call: Call, _: object = None, shown: _Shown | None = None) -> Response:
    with call.team.database.read() as connection:
        tokens = credentials.tokens(connection, call.member)
    return _page(call, "account.html", tokens=tokens, shown=shown, longest_name=credentials.LONGEST_NAME)


def _add_token(call: Call, asked: _NewToken) -> Response:
    me, name = call.member, credentials.token_name(asked.name, call.team.sealer)
    with call.team.database.write() as connection:
        members.current(connection, me.email)
        life = timedelta(days=asked.days) or None
        token = credentials.new_token(connection, me, name, life=life, is_read_only=asked.read_only, by=me.id)
    return _account(call, shown=_Shown("token", token, me.email))


def _revoke_token(call: Call, asked: _OldToken) -> Response:
    with call.team.database.write() as connection:
        credentials.revoke(connection, call.member, asked.hash)
    return _account(call)


def _own_link(call: Call, _: NoParameters) -> Response:
    return _account(call, shown=_link(call, call.member.email))


def _members(call: Call, asked: _Members | None = None, shown: _Shown | None = None) -> Response:
    with call.team.database.read() as connection:
        everyone, tokens = members.everyone(connection), credentials.tokens(connection)
        log = events.latest(connection, _EVENTS_PER_PAGE + 1, before=asked.before if asked else None)
    return _page(
        call,
        "members.html",
        members=everyone,
        token_counts=Counter(token.member_id for token in tokens),
        roles=ROLES,
        domains=sorted(call.team.provider.domains) if call.team.provider else [],
        events=log[:_EVENTS_PER_PAGE],
        has_older=len(log) > _EVENTS_PER_PAGE,
        shown=shown,
    )


def _add_member(call: Call, asked: _MemberAndRole) -> Response:
    with call.team.database.write() as connection:
        if (found := members.find(connection, asked.email)) and not found.removed_at:
            raise Conflict("that address is a member's already")
        members.add(connection, asked.email, asked.role, by=call.member.id)
    return _members(call, shown=_link(call, asked.email))


def _set_role(call: Call, asked: _MemberAndRole) -> Response:
    with call.team.database.write() as connection:
        members.set_role(connection, _someone_else(call, asked), asked.role, by=call.member.id)
    return _members(call)


def _remove_member(call: Call, asked: _Member) -> Response:
    with call.team.database.write() as connection:
        members.remove(connection, _someone_else(call, asked), by=call.member.id)
    return _members(call)


def _member_link(call: Call, asked: _Member) -> Response:
    return _members(call, shown=_link(call, asked.email))


def _someone_else(call: Call, asked: _Member) -> str:
    """Refuse admins a change to themselves, by which the last one would lock everyone out of this page."""
    if members.address(asked.email) == call.member.email:
        raise Conflict("only another admin can remove you, or change your role")
    return asked.email


def _link(call: Call, email: str) -> _Shown:
    with call.team.database.write() as connection:
        member = members.current(connection, email)
        return _Shown("link", credentials.new_link(connection, member, call.team.url, by=call.member.id), member.email)


def _page(call: Call, template: str, **values: object) -> Response:
    shared = {"me": call.member, "server_url": call.team.url, "link_days": credentials.LINK_LIFE.days}
    return HTMLResponse(render(template, **shared, as_time=as_time, **values))


ROUTES = [
    route("/account", NoParameters, _account, access=Access.OWN_ACCOUNT),
    route("/fragments/account/token", _NewToken, _add_token, "POST", access=Access.OWN_ACCOUNT),
    route("/fragments/account/revoke", _OldToken, _revoke_token, "POST", access=Access.OWN_ACCOUNT),
    route("/fragments/account/link", NoParameters, _own_link, "POST", access=Access.OWN_ACCOUNT),
    route("/members", _Members, _members, access=Access.ADMIN),
    route("/fragments/members/add", _MemberAndRole, _add_member, "POST", access=Access.ADMIN),
    route("/fragments/members/role", _MemberAndRole, _set_role, "POST", access=Access.ADMIN),
    route("/fragments/members/remove", _Member, _remove_member, "POST", access=Access.ADMIN),
    route("/fragments/members/link", _Member, _member_link, "POST", access=Access.ADMIN),
]
