"""Define what the viewer's routes need of a server, whether it shows this machine's logs or a team's pushes."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from typing import TypeVar

from msgspec import Struct
from starlette.responses import Response

from backstory._library.full import FullLibrary
from backstory._library.handle import SessionHandle
from backstory._story.presenter import SessionPresenter
from backstory._transcript.options import KIB, Limits
from backstory._transcript.records import Session
from backstory._web.reviews import Reviews

T = TypeVar("T")

# A page can lift any cut, so it starts with less of a pasted log and more of an answer than a transcript does.
PAGE_LIMITS = Limits(prompt=2 * KIB, reply=8 * KIB, replies=3, message=8 * KIB)

# Each call names what has changed since the last: "rail", "session", both or neither. The first names all there is.
Watch = Callable[[], list[str]]


class HeldSession(Struct, frozen=True):
    """A held session serves one request."""

    handle: SessionHandle
    presenter: SessionPresenter  # the one for pages
    is_growing: bool = False  # its log is being written


class Viewer(ABC):
    """A viewer holds what the routes of one server work on. Sessions are named as by `SessionKey.address`."""

    reviews: Reviews

    def __init__(self, library: FullLibrary) -> None:
        self.library, self.sealer = library, library.sealer

    @abstractmethod
    def session(self, id: str) -> AbstractContextManager[HeldSession]:
        """Hold the session of this address, or of one that starts so."""

    @abstractmethod
    def latest(self) -> str | None:
        """Give the address of the rail's first row."""

    @abstractmethod
    def welcome(self) -> str:
        """Draw what stands in for the card while there is no session."""

    @abstractmethod
    def watch(self, id: str) -> Watch:
        """Start watching for one page, which shows this session if `id` is not empty."""

    @abstractmethod
    def refusal(self, error: Exception) -> Response:
        """Answer a request that has failed, or else raise the error for the server's guard to answer."""

    def ask(self, question: Callable[[FullLibrary], T]) -> T:
        """Answer a question about all sessions for the rail."""
        return question(self.library)

    def running(self, sessions: Iterable[Session]) -> set[str]:
        """Give the ids of those sessions whose agents are at work."""
        return set()
