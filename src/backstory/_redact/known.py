"""Remembers the values that were recognised as secrets, to find them where nothing gives them away."""

import binascii
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from backstory._redact import values
from backstory._redact.detector import Secret, lazy

# It gives each occurrence in a text: which value it is of, where it starts and where it ends.
_Search = Callable[[bytes], list[tuple[int, int, int]]]

LONGEST_PIECE = 512  # a longer value is remembered in pieces
_MOST_BYTES = 4 * 1024 * 1024  # so that an endless stream takes bounded memory
_SHORTEST = 6
# A shorter value could be part of a hash or a name by chance, so it counts only as a word of its own.
_FOUND_INSIDE_WORDS = 10

_NUMBER_OR_HOST = lazy(r"[\d\s.,:/+-]*(?:[eE][+-]?\d+)?|[a-z.-]+:\d{2,5}")
_PLAINLY_RANDOM = lazy(r"(?=.*[a-z])(?=.*[A-Z])(?=.*\d[A-Za-z])[A-Za-z0-9]{20,}")
_NAME_SIGNS = b"_-./:"
_BASE64 = lazy(r"(?:[A-Za-z0-9+/]{4})+(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?")
_PRINTABLE = lazy(r"[ -~]+\n?")


class _Known(NamedTuple):
    kind: str
    secret: bytes  # all of the secret that this is a piece or a spelling of
    lead: int  # how many bytes at the start are only its name
    is_whole_word: bool


class KnownValues:
    """Holds a growing set of values. Searching a text takes about as long for thousands of them as for one."""

    def __init__(self) -> None:
        self._known: dict[bytes, _Known] = {}
        self._size = 0
        self._new: list[bytes] = []
        self._searchers: list[tuple[list[bytes], _Search]] = []
        self.secret_entries: set[bytes] = set()  # the `key: value` lines seen in Kubernetes Secrets

    def __len__(self) -> int:
        return len(self._known)

    def learn(self, view: bytes, found: Secret) -> None:
        """Remember the value of a secret, unless hiding it everywhere would spoil ordinary text."""
        whole = hidden_part(view, found)
        for start, end in found.hidden:
            value = view[start:end]
            if value in self._known:
                continue
            if is_unusual(value, found.kind) or (found.by_shape and len(value) >= 16 and b"x" * 8 not in value):
                for spelling in (value, *_other_spellings(value, found.kind)):
                    known = _Known(found.kind, whole, 0, len(spelling) < _FOUND_INSIDE_WORDS)
                    for piece in _pieces(spelling):
                        self._add(piece, known)

    def learn_with_name(self, view: bytes, found: Secret) -> None:
        """Remember a secret that starts with its name, so that even a common word is hidden behind that name."""
        self.learn(view, found)
        start, end = found.hidden[0]
        if view[start:end] not in self._known and 0 < end - found.start <= LONGEST_PIECE:
            self._add(view[found.start : end], _Known(found.kind, view[start:end], start - found.start, True))

    def find(self, views: Sequence[bytes]) -> Iterator[tuple[int, Secret]]:
        """Yield each occurrence with the index of its text. They come in no order, and may overlap."""
        self._build()
        for sought, search in self._searchers:
            for index, view in enumerate(views):
                for number, start, end in search(view):
                    known = self._known[sought[number]]
                    if not (
                        known.is_whole_word and (view[start - 1 : start].isalnum() or view[end : end + 1].isalnum())
                    ):
                        yield index, Secret(known.kind, start + known.lead, ((start + known.lead, end),))

    def identity(self, view: bytes, found: Secret) -> bytes:
        """Return a value that is the same for one secret in all its pieces and spellings."""
        value = hidden_part(view, found)
        return self._known[value].secret if value in self._known else value

    def _add(self, sought: bytes, known: _Known) -> None:
        if sought not in self._known and self._size < _MOST_BYTES:
            self._known[sought] = known
            self._new.append(sought)
            self._size += len(sought)

    def _build(self) -> None:
        """Make the new values searchable. An automaton cannot grow, so it is merged with those of like size."""
        if self._new:
            sought, self._new = self._new, []
            while self._searchers and len(self._searchers[-1][0]) <= 2 * len(sought):
                sought = self._searchers.pop()[0] + sought
            self._searchers.append((sought, _search_for(sought)))


def _search_for(sought: list[bytes]) -> _Search:
    """Build an automaton, with the library that has wheels for this Python."""
    if sys.version_info >= (3, 15):
        from daachorse import DoubleArrayAhoCorasick

        find = DoubleArrayAhoCorasick(sought).find_overlapping
        return lambda view: [(number, start, end) for start, end, number in find(view)]
    from ahocorasick_rs import BytesAhoCorasick, Implementation

    automaton = BytesAhoCorasick(sought, implementation=Implementation.ContiguousNFA)
    return lambda view: automaton.find_matches_as_indexes(view, True)


def hidden_part(view: bytes, found: Secret) -> bytes:
    return b"".join(view[start:end] for start, end in found.hidden)


def is_unusual(value: bytes, kind: str) -> bool:
    """Tell whether a value is so unlike a word, a name or a number that it is the same secret wherever it stands."""
    head = value[: values.JUDGED]
    if len(head) < _SHORTEST or b"x" * _SHORTEST in head or _NUMBER_OR_HOST().fullmatch(head):
        return False
    if _PLAINLY_RANDOM().fullmatch(head):  # most are, and the checks below cost as much as finding it did
        return True
    if values.is_placeholder(head):
        return False
    if values.is_unmistakable(head):
        # `us-east-1` and `python3.12` also stand in Kubernetes Secrets and cookies.
        is_name = head.islower() and len(head) < 16 and head.translate(None, _NAME_SIGNS).isalnum()
        return kind == "password" or not is_name or values.is_generated(head, 8) or values.is_typical_password(head)
    is_passphrase = kind == "password" and len(head) >= 20 and len(values.words(head)) >= 4
    return is_passphrase and b"_" not in head and values.is_chosen(head)


def decoded_text(value: bytes) -> bytes | None:
    """Return the line of text that a value holds in base 64, if it holds one."""
    text = _PRINTABLE().fullmatch(binascii.a2b_base64(value)) if is_base64(value) else None
    return text[0].rstrip() if text else None


def is_base64(value: bytes) -> bool:
    return bool(_BASE64().fullmatch(value))


def _other_spellings(value: bytes, kind: str) -> Iterator[bytes]:
    """Yield the value as URLs and JSON strings write it, and as `base64 -d` prints it."""
    if len(value) > LONGEST_PIECE:
        return
    if (text := decoded_text(value)) and is_unusual(text, kind):
        yield text
    if not value.translate(None, b"_-.").isalnum():
        from urllib.parse import quote_from_bytes, unquote_to_bytes

        yield quote_from_bytes(value, safe="").encode()
        yield value.replace(b"\\", b"\\\\").replace(b'"', b'\\"')
        spellings = (unquote_to_bytes(value), value.replace(b'\\"', b'"').replace(b"\\\\", b"\\"))
        yield from (spelling for spelling in spellings if spelling.isascii() and is_unusual(spelling, kind))


def _pieces(value: bytes) -> list[bytes]:
    """Split a long value into pieces of one length, so that none is short enough to occur by chance."""
    starts = range(0, len(value) - LONGEST_PIECE, LONGEST_PIECE)
    return [*(value[start : start + LONGEST_PIECE] for start in starts), value[-LONGEST_PIECE:]]
