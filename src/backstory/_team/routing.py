"""What every route of the team server shares: who may use it, checked parameters, and a thread to work on."""

from collections.abc import Awaitable, Callable, Iterable
from enum import Enum, auto
from functools import cache
from typing import TypeVar
from zoneinfo import ZoneInfo, available_timezones

import msgspec
from msgspec import Struct
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from backstory._errors import BackstoryError
from backstory._library.library import Setup
from backstory._render import Sealer
from backstory._team.accounts.members import Member
from backstory._team.database import Database
from backstory._team.reviews.storing import remove_session
from backstory._team.settings import ProviderSettings
from backstory._team.store.source import Store
from backstory._team.viewer import TeamViewer
from backstory._views.wording import READERS_ZONE
from backstory._web.routing import off_loop

T = TypeVar("T")
Endpoint = Callable[[Request], Awaitable[Response]]

SMALL_BODY = 2**20


class Team:
    """A team holds what the routes of one server work on. All state that matters is in its database."""

    def __init__(self, database: Database, url: str, setup: Setup, provider: ProviderSettings | None = None) -> None:
        self.database, self.provider = database, provider
        self.url = url  # the public address, with no slash at its end
        self.setup = setup  # for the operator's masking rules, and `warn`, which tells the operator
        # The server's own home directory means nothing in text from other machines, and "/" is no one's.
        self.sealer = Sealer("/", setup.config.rules)
        self.store = Store(database, self.sealer)
        self.store.on_removal.append(remove_session)
        self.viewer = TeamViewer(self.store, setup)


class Access(Enum):
    """The guard lets a request through to a route only if it has this access."""

    ANYONE = auto()
    READ = auto()  # any member
    WRITE = auto()  # a member whose role and token are not read-only; it is rate-limited
    # A token is not enough for the last two, or one that leaked could be turned into others that outlive it.
    OWN_ACCOUNT = auto()
    ADMIN = auto()


class TeamRoute(Route):
    """A team route says who may use it. The guard takes any other for READ if it is a GET, and else for WRITE."""

    def __init__(
        self,
        path: str,
        endpoint: Endpoint,
        method: str,
        access: Access,
        max_body: int = SMALL_BODY,
    ) -> None:
        super().__init__(path, endpoint, methods=[method])
        self.access, self.max_body = access, max_body


class Call(Struct, frozen=True):
    """A call is one request that the guard has let through."""

    team: Team
    request: Request
    body: bytes

    @property
    def member(self) -> Member:
        """Give the member who asks, in the role that their token grants. A route that is open to anyone has none."""
        member: Member = self.request.state.member
        return member


class NoParameters(Struct):
    pass


def route(
    path: str,
    asked: type[T],
    answer: Callable[[Call, T], Response],
    method: str = "GET",
    *,
    access: Access | None = None,
    max_upload: int | None = None,
) -> TeamRoute:
    """Make a route whose `answer` runs on a thread, and may raise any of our errors.

    `asked` is a Struct of the parameters: those of the address, and a POST's or PUT's JSON. With `max_upload`, the
    body is not parsed, and may have that many bytes.
    """

    async def endpoint(request: Request) -> Response:
        body = await request.body()
        try:
            has_json = method in ("POST", "PUT") and max_upload is None
            given = msgspec.json.decode(body or b"{}", type=dict[str, object]) if has_json else {}
            parameters = msgspec.convert({**request.query_params, **given, **request.path_params}, asked, strict=False)
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            raise BackstoryError(f"bad parameter: {error}") from None
        return await off_loop(lambda: answer(Call(request.app.state.team, request, body), parameters))

    return TeamRoute(path, endpoint, method, access or usual_access(method), max_upload or SMALL_BODY)


def reading_routes(routes: Iterable[Route]) -> list[TeamRoute]:
    """Open some of the viewer's routes to every member. Those that take a POST only read as well."""
    return [
        TeamRoute(
            each.path, _in_readers_zone(each.endpoint), "POST" if each.methods == {"POST"} else "GET", Access.READ
        )
        for each in routes
    ]


def _in_readers_zone(endpoint: Endpoint) -> Endpoint:
    async def with_zone(request: Request) -> Response:
        name = request.headers.get("backstory-time-zone", "")
        READERS_ZONE.set(ZoneInfo(name) if name in _zones() else None)
        return await endpoint(request)

    return with_zone


@cache
def _zones() -> set[str]:
    return available_timezones()


def usual_access(method: str) -> Access:
    return Access.READ if method in ("GET", "HEAD") else Access.WRITE


def network_address(request: Request) -> str:
    """Return the address that a request came from, as far as a trusted proxy has said."""
    return request.client.host[:64] if request.client else ""
