"""What a caller may tell `build`."""

from collections.abc import Callable

from msgspec import Struct

from backstory._errors import BackstoryError
from backstory._graph.model import ModelCall

KIB = 1024

Clean = Callable[[str], str]
Price = Callable[[ModelCall], float | None]


class Floor(float):
    """A price is a floor if it leaves out a surcharge that the table has no figure for."""


class Limits(Struct, frozen=True):
    """Limits bound a transcript. Those on text are in bytes of UTF-8."""

    bytes: int = 4 * KIB * KIB
    prompt: int = 32 * KIB
    message: int = 16 * KIB
    tool: int = 4 * KIB
    messages: int = 100
    tool_calls: int = 200
    reply: int = 4 * KIB
    replies: int = 10
    field: int = KIB
    models: int = 50

    def __post_init__(self) -> None:
        for name in self.__struct_fields__:
            check_count(f"Limits.{name}", getattr(self, name))


class Meta(Struct, frozen=True):
    """Meta supplies what a graph does not know. `id` and `vendor` default to what the reader found."""

    id: str = ""
    vendor: str = ""
    branch: str = ""
    commits: int = 0
    confidence: float = 0.0


def check_count(name: str, value: object) -> None:
    if not isinstance(value, int) or value < 0:
        raise BackstoryError(f"{name} must be a whole number, zero or more, not {value!r}")


DEFAULT_LIMITS = Limits()
NO_META = Meta()
_ENDLESS = 2**60
LIFTED_LIMITS = Limits(
    bytes=_ENDLESS, prompt=_ENDLESS, message=_ENDLESS, tool=_ENDLESS, messages=_ENDLESS, tool_calls=_ENDLESS
)
