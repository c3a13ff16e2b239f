"""The only way out for text from a log or a repository."""

import re
from collections.abc import Iterable, Iterator
from datetime import date, datetime
from functools import lru_cache
from itertools import chain
from typing import TYPE_CHECKING, Any, BinaryIO, TypeVar, get_args

from msgspec import Struct
from msgspec.structs import astuple

from backstory._errors import Cancelled
from backstory._graph.builder import Graph, unwrap
from backstory._redact import EMAIL, Finding, Home, Redactor, Rules, user_home
from backstory._redact.seams import outside_home
from backstory._sealed import Sealed
from backstory._terms import Outcome, Status, Verb
from backstory._text import wellformed
from backstory._transcript.cutting import Cutter
from backstory._transcript.listing import list_transcript
from backstory._transcript.options import DEFAULT_LIMITS, NO_META, Limits, Meta, Price
from backstory._transcript.ownership import Outline
from backstory._transcript.records import encode
from backstory._transcript.shaping import Shaper

if TYPE_CHECKING:
    from threading import Event

T = TypeVar("T")
Secrets = list[tuple[str, Finding]]  # each with the text that it is in

# Our own words. A user's pattern could match them, and masking them would merge prompts or break the contract.
_OWN_WORDS = {*get_args(Verb), *get_args(Status), *get_args(Outcome)}
_TURN_ID = re.compile(r"t\d{1,7}")
_TEXTLESS = {int, float, bool, type(None), date, datetime}
_REMEMBERED_TEXTS = 512
_LONGEST_REMEMBERED = 16 * 1024
# What differs between one secret's spellings in a JSON string, a command and a diff.
_SPELLING = re.compile(r"\\+[nrt]|[\W_]")


class Renderer:
    """Makes transcripts and texts safe to show. One instance serves many threads.

    `home` is the directory to write as `~`, by default `user_home()`. `rules` adds patterns and exceptions.
    """

    def __init__(self, home: str = "", *, rules: Rules | None = None) -> None:
        self._sealer = Sealer(home, rules)

    def render(
        self,
        graph: Graph,
        meta: Meta = NO_META,
        *,
        after: int = 0,
        count: int | None = None,
        price: Price | None = None,
        cancel: "Event | None" = None,
    ) -> bytes:
        """The masked transcript as JSON, within the default limits. Raises once `cancel` is set."""

        def check() -> None:
            if cancel is not None and cancel.is_set():
                raise Cancelled("rendering was cancelled")

        check()
        shaper = self._sealer.shaper(Outline(unwrap(graph)), price=price)
        sealed = self._sealer.seal(list_transcript(shaper, meta, after, count, check))
        check()
        return encode(sealed.value)

    def mask(self, text: str, *, cancel: "Event | None" = None) -> str:
        """`text` with its secrets hidden and the home directory as `~`. Empty if cancelled, or if masking fails."""
        masked = "" if cancel is not None and cancel.is_set() else self._sealer.mask(text)
        return "" if cancel is not None and cancel.is_set() else masked


class Sealer:
    """The `Renderer`'s works, which the commands use on their own view models."""

    def __init__(self, home: str = "", rules: Rules | None = None) -> None:
        self.home, self.rules = str(home or user_home()), rules or Rules()
        self._home, self._redactor = Home(self.home), Redactor(self.rules)
        self._remembered = lru_cache(_REMEMBERED_TEXTS)(self._mask)

    def shaper(
        self,
        outline: Outline,
        limits: Limits = DEFAULT_LIMITS,
        price: Price | None = None,
        hidden: set[int] | None = None,
    ) -> Shaper:
        """Makes records for `seal`. A text that it cuts is masked first, while what follows the cut can be seen.

        `seal` cannot count the secrets in such a text, unless both are given the same set as `hidden`.
        """
        cutter = _MaskingCutter(self._redactor, self._home, set() if hidden is None else hidden)
        return Shaper(outline, limits, cutter, price)

    def seal(self, value: T, hidden: Iterable[int] = ()) -> Sealed[T]:
        """Mask every string in Structs, lists, tuples and dicts, keys included. `value` is left as it was."""
        found: dict[str, None] = {}
        _collect([value], found)
        texts = list(found)
        secrets: Secrets = []
        redacted = self._redactor.mask_many(map(wellformed, texts), secrets)
        changes = {
            text: new
            for text, new in zip(texts, map(self._home.abbreviate, redacted), strict=True)
            if new != text and text not in _OWN_WORDS and not _TURN_ID.fullmatch(text)
        }
        masked = _rewrite([value], changes)[0] if changes else value
        return Sealed(masked, frozenset((*hidden, *_fingerprints(secrets))))

    def assume_masked(self, value: T) -> Sealed[T]:
        """For a value whose text was all sealed on its way into the cache, which is kept for one set of rules."""
        return Sealed(value)

    def mask(self, text: str) -> str:
        try:
            return self._remembered(text) if len(text) <= _LONGEST_REMEMBERED else self._mask(text)
        except Exception:  # whatever went wrong, the text itself must not be the answer
            return ""

    def mask_stream(self, stream: BinaryIO) -> Iterator[bytes]:
        from backstory._redact.stream import mask_stream

        return mask_stream(stream, self._redactor, self._home)

    def find(self, text: str) -> list[Finding]:
        return self._redactor.find(text)

    def mask_secrets(self, text: str) -> str:
        """Mask secrets alone, so that every character stays where it was."""
        return self._redactor.mask(text)

    def abbreviate(self, text: str) -> str:
        return self._home.abbreviate(text)

    def _mask(self, text: str) -> str:
        return self._home.abbreviate(self._redactor.mask(wellformed(text)))


class _MaskingCutter(Cutter):
    def __init__(self, redactor: Redactor, home: Home, hidden: set[int]) -> None:
        self._home, self._hidden, self._secrets = home, hidden, Secrets()
        super().__init__(lambda text: redactor.mask_many([text], self._secrets)[0], cleans_whole_texts=False)

    def cut(self, text: str, limit: int) -> tuple[str, bool]:
        kept, truncated = super().cut(text, limit)
        if self._secrets:
            self._hidden.update(_fingerprints([secret for secret in self._secrets if secret[1].start < len(kept)]))
            self._secrets.clear()
        return kept[: outside_home(text, len(kept), self._home)] if truncated else kept, truncated


def _fingerprints(secrets: Secrets) -> set[int]:
    """They are equal for one secret, wherever it is repeated."""
    return {hash(_SPELLING.sub("", text[found.start : found.end])) for text, found in secrets if found.kind != EMAIL}


def _collect(value: Any, found: dict[str, None]) -> None:
    for part in _parts(value):
        if type(part) not in _TEXTLESS:
            if isinstance(part, str):
                found[part] = None
            else:
                _collect(part, found)


def _parts(value: Any) -> Iterable[Any]:
    if isinstance(value, Struct):
        return astuple(value)
    if isinstance(value, dict):
        return chain.from_iterable(value.items())
    if isinstance(value, (list, tuple)):
        return value
    raise TypeError(f"cannot seal a {type(value).__name__}, which may hold text")


def _rewrite(value: Any, changes: dict[str, str]) -> Any:
    old = list(_parts(value))
    new = [
        part
        if type(part) in _TEXTLESS
        else changes.get(part, part)
        if isinstance(part, str)
        else _rewrite(part, changes)
        for part in old
    ]
    if new == old:
        return value
    if isinstance(value, Struct):
        return type(value)(**dict(zip(value.__struct_fields__, new, strict=True)))
    return dict(zip(new[::2], new[1::2], strict=True)) if isinstance(value, dict) else type(value)(new)
