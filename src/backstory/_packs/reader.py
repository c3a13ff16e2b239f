"""Read a pack that someone else made, within bounds, and refuse whatever is not as the format says."""

import io
import re
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from typing import BinaryIO, get_args

from msgspec import MsgspecError, Struct, ValidationError, json

from backstory._errors import UnreadableLog
from backstory._packs.format import (
    VERSION,
    End,
    Header,
    Listed,
    PackedSession,
    PackedTurn,
    Record,
    Session,
    Turn,
)
from backstory._packs.limits import LIMITS, PackLimits, in_mib
from backstory._readers.zstandard import zstd
from backstory._terms import PACK_FORMAT

_TYPES = {record.__struct_config__.tag for record in get_args(Record)}
_MALFORMED = (MsgspecError, RecursionError, UnicodeError)
_MOST_IGNORED = 100_000  # lines in a row


class BadPack(UnreadableLog):
    """A pack is damaged or cut short. Each other reason to refuse one is a subclass."""


class NotAPack(BadPack):
    """A file does not start as a pack does."""


class LaterPack(BadPack):
    """A pack is of a later version than this release reads."""


class OversizedPack(BadPack):
    """A pack is past one of its limits."""


class _Start(Struct):
    """Every version's header has these fields."""

    format: str
    version: int


class _Typed(Struct):
    type: str


_decode_record = json.Decoder(Record).decode


class _Lines:
    """This decompresses and decodes records, within the limits. Its errors start with `name`."""

    def __init__(self, source: BinaryIO, name: str, limits: PackLimits) -> None:
        self._stream, self._name, self._limits = zstd.ZstdFile(source), name, limits
        self._size = self._lines = 0

    def frame(self, listed: Listed) -> PackedSession:
        session = self._session(listed)
        self._decompressed(self._stream.read, 1)  # a frame's checksum is checked on leaving it
        return session

    def _session(self, listed: Listed) -> PackedSession:
        limits, size_before, lines_before = self._limits, self._size, self._lines
        facts = self._record()
        if facts is None:
            raise self._cut()
        if not isinstance(facts, Session) or (facts.agent, facts.id) != (listed.agent, listed.id):
            raise self._damaged(f"line {self._lines:,} is not the session that its header lists")
        session = PackedSession(facts)
        while not isinstance(record := self._record(), End):
            if record is None:
                raise self._cut()
            if self._size - size_before > limits.session or self._lines - lines_before > limits.lines:
                raise self._oversized(f"a session has over {in_mib(limits.session)} or {limits.lines:,} records")
            if isinstance(record, Turn):
                session.turns.append(PackedTurn(record))
            elif isinstance(record, Session) or not session.turns:
                raise self._damaged(f"line {self._lines:,} is out of place")
            else:
                session.turns[-1].items.append(record)
        return session

    def _record(self) -> Record | None:
        """Return the next record of a known type, or None at the end."""
        for _ in range(_MOST_IGNORED):
            if not (line := self._line()):
                return None
            try:
                record: Record = _decode_record(line)
            except _MALFORMED as error:
                if not _may_be_ignored(line):
                    raise self._damaged(f"line {self._lines:,} {_fault(error)}") from None
            else:
                return record
        raise self._oversized(f"it has over {_MOST_IGNORED:,} lines in a row that are blank or of unknown types")

    def _line(self) -> bytes:
        line = self._decompressed(self._stream.readline, self._limits.record + 1)
        self._size, self._lines = self._size + len(line), self._lines + 1
        if len(line) > self._limits.record:
            raise self._oversized(f"a record has over {in_mib(self._limits.record)}")
        if self._size > self._limits.pack:
            raise self._oversized(f"it holds over {in_mib(self._limits.pack)}")
        return line

    def _decompressed(self, read: Callable[[int], bytes], most: int) -> bytes:
        try:
            return read(most)
        except EOFError:
            raise self._cut() from None
        except zstd.ZstdError:
            raise self._damaged("it cannot be decompressed") from None

    def _cut(self) -> BadPack:
        return BadPack(f"{self._name} is cut short; ask for the pack again")

    def _damaged(self, cause: str) -> BadPack:
        return BadPack(f"{self._name} is a damaged pack: {cause}")

    def _oversized(self, cause: str) -> BadPack:
        return OversizedPack(f"{self._name} is past the limit for a pack: {cause}")


class PackReader(_Lines):
    """A reader goes once through a pack, which need not be a file. It raises `BadPack`, with `name` in the message."""

    def __init__(self, source: BinaryIO | bytes, name: str, limits: PackLimits = LIMITS) -> None:
        super().__init__(io.BytesIO(source) if isinstance(source, bytes) else source, name, limits)
        self.header = self._header()

    def sessions(self) -> Iterator[PackedSession]:
        """Yield the sessions one at a time. The pack is known to be sound only once all have been taken."""
        for listed in self.header.sessions:
            yield self._session(listed)
        if self._record() is not None:
            raise self._damaged("it holds more than its header lists")

    def _header(self) -> Header:
        not_a_pack = NotAPack(f"{self._name} is not a pack; `backstory pack` makes one")
        try:
            if not self._stream.peek(1).removeprefix(BOM_UTF8).startswith(b"{"):
                raise not_a_pack
        except zstd.ZstdError:
            raise not_a_pack from None
        except EOFError:
            raise self._cut() from None
        line = self._line().removeprefix(BOM_UTF8)
        try:
            start = json.decode(line, type=_Start)
        except _MALFORMED:
            raise not_a_pack from None
        if start.format != PACK_FORMAT or start.version < 1:
            raise not_a_pack
        if start.version > VERSION:
            raise LaterPack(f"{self._name} is a pack of a later version than {VERSION}; upgrade backstory to read it")
        try:
            header = json.decode(line, type=Header)
        except _MALFORMED as error:
            raise self._damaged(f"its header {_fault(error)}") from None
        if len(header.sessions) > self._limits.sessions:
            raise self._oversized(f"it lists over {self._limits.sessions:,} sessions")
        if sum(listed.size for listed in header.sessions) > self._limits.pack:
            raise self._oversized(f"it holds over {in_mib(self._limits.pack)}")
        if len({(listed.agent, listed.id) for listed in header.sessions}) < len(header.sessions):
            raise self._damaged("its header lists a session twice")
        return header


def read_frame(frame: bytes, name: str, listed: Listed) -> PackedSession:
    """Read one session's frame. It may be no larger than listed, so the pack's limit still holds."""
    return _Lines(io.BytesIO(frame), name, PackLimits(pack=listed.size)).frame(listed)


def _may_be_ignored(line: bytes) -> bool:
    try:
        return line.isspace() or json.decode(line, type=_Typed).type not in _TYPES
    except _MALFORMED:
        return False


def _fault(error: Exception) -> str:
    """Say what is wrong with a line, without quoting it."""
    if isinstance(error, RecursionError):
        return "is nested too deeply"
    return faulty_field(error) if isinstance(error, ValidationError) else "is not valid JSON"


def faulty_field(error: ValidationError) -> str:
    """Say which field is missing or invalid. The decoder's own message may quote a value, so only names are taken."""
    message = str(error)
    path = found[1] if (found := re.search(r" - at `\$\.([\w.\[\]]+)`$", message)) else ""
    if missing := re.match(r"Object missing required field `(\w+)`", message):
        return f"lacks the field `{path}.{missing[1]}`" if path else f"lacks the field `{missing[1]}`"
    return f"has an invalid value in `{path}`" if path else "is not a JSON object"
