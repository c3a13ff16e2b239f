"""Write a pack: a zstd frame for the header, and one for each session."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime

from msgspec import Struct, json
from msgspec.structs import replace

from backstory._errors import BackstoryError
from backstory._packs.format import VERSION, End, Header, Listed, PackedSession, Record, Repository
from backstory._packs.limits import LIMITS, PackLimits, in_mib
from backstory._readers.zstandard import zstd
from backstory._sealed import Sealed
from backstory._terms import PACK_FORMAT

_OPTIONS: dict[int, int] = {
    zstd.CompressionParameter.compression_level: 6,
    zstd.CompressionParameter.checksum_flag: True,
}
_encode = json.Encoder().encode


class Label(Struct, frozen=True):
    """A label is what a pack says about itself."""

    author: str = ""
    repository: Repository | None = None
    range: str = ""


def write_pack(
    label: Sealed[Label],
    sessions: Iterable[Sealed[PackedSession]],
    *,
    packed_at: datetime | None = None,
    limits: PackLimits = LIMITS,
) -> bytes:
    """Return a pack of these sessions, each of which is compressed before the next is asked for."""
    framed = [frame_of(sealed.value, limits) for sealed in sessions]
    return pack_of_frames(label, framed, packed_at=packed_at, limits=limits)


def pack_of_frames(
    label: Sealed[Label],
    framed: Sequence[tuple[Listed, bytes]],
    *,
    packed_at: datetime | None = None,
    limits: PackLimits = LIMITS,
) -> bytes:
    """Return a pack of masked sessions, as `frame_of` has compressed them."""
    listed, from_end = [], sum(len(frame) for _, frame in framed)
    for entry, frame in framed:
        listed.append(replace(entry, from_end=from_end))
        from_end -= len(frame)
    header = Header(
        format=PACK_FORMAT,
        version=VERSION,
        packed_at=packed_at or datetime.now(UTC),
        author=label.value.author,
        repository=label.value.repository,
        range=label.value.range,
        sessions=listed,
    )
    first_line = _encode(header) + b"\n"
    if len(first_line) + sum(entry.size for entry in listed) > limits.pack or len(listed) > limits.sessions:
        most = f"{in_mib(limits.pack)} and {limits.sessions:,} sessions"
        raise BackstoryError(f"a pack holds at most {most}; pack fewer sessions at a time")
    return b"".join([zstd.compress(first_line, options=_OPTIONS), *(frame for _, frame in framed)])


def lines_of(session: PackedSession) -> Iterator[bytes]:
    """Yield a session's lines. The same session always gives the same bytes."""
    return (_encode(record) + b"\n" for record in _records(session))


def _records(session: PackedSession) -> Iterator[Record]:
    yield session.facts
    for each in session.turns:
        yield each.turn
        yield from each.items
    yield End()


def frame_of(session: PackedSession, limits: PackLimits = LIMITS) -> tuple[Listed, bytes]:
    """Return how a header lists a session, and its frame."""
    compressor, pieces, size = zstd.ZstdCompressor(options=_OPTIONS), [], 0
    for count, line in enumerate(lines_of(session), 1):
        size += len(line)
        if len(line) > limits.record or size > limits.session or count > limits.lines:
            most = f"{in_mib(limits.session)} in {limits.lines:,} records, and {in_mib(limits.record)} in one"
            raise BackstoryError(
                f"session {session.facts.id} is too large for a pack, which holds {most}; pack a range's reasons alone"
            )
        pieces.append(compressor.compress(line))
    return Listed(agent=session.facts.agent, id=session.facts.id, size=size), b"".join([*pieces, compressor.flush()])
