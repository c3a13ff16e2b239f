"""Send sessions to a team server: only those that it lacks, in packs that fit its limits."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import count

from msgspec import Struct
from msgspec.structs import replace

from backstory._client.connection import Connection
from backstory._errors import BackstoryError
from backstory._packs.format import Call, Item, Listed, Message, PackedSession, PackedTurn
from backstory._packs.limits import in_mib
from backstory._packs.protocol import MOST_LISTED, Needed, Offer, Offered, Pushed, Version, digest_of
from backstory._packs.reader import read_frame
from backstory._packs.writer import Label, frame_of, pack_of_frames
from backstory._sealed import Sealed

_MOST_IN_A_PACK = 100  # sessions; each pack is one transaction, which should not keep other members waiting
_HEADER_SHARE = 0.02  # of a limit


class Frame(Struct, frozen=True):
    """A frame is one masked session, or a part of one, compressed so that many can wait in memory."""

    listed: Listed
    data: bytes
    digest: str

    @classmethod
    def of(cls, session: PackedSession) -> "Frame":
        return cls(*frame_of(session), digest_of(session))


class Sent(Struct):
    sessions: int = 0  # those of which anything was sent
    masked: int = 0  # secrets that the server found still standing


def send_sessions(connection: Connection, label: Sealed[Label], frames: Sequence[Frame]) -> Sent:
    limits = connection.version
    parts = [part for frame in frames for part in _fitting(frame, limits)]
    needed, masked = list(_needed(connection, label.value, parts)), 0
    for batch in _batches(needed, limits):
        pack = pack_of_frames(label, [(frame.listed, frame.data) for frame in batch])
        masked += connection.upload("/api/packs", pack, Pushed).masked
    return Sent(len(set(map(_name, needed))), masked)


def _needed(connection: Connection, label: Label, frames: list[Frame]) -> Iterator[Frame]:
    for start in range(0, len(frames), MOST_LISTED):
        offered = frames[start : start + MOST_LISTED]
        offer = Offer([Offered(*_name(frame), frame.digest) for frame in offered], label.repository)
        positions = set(connection.ask("/api/v1/changes", offer, Needed).needed)
        yield from (frame for position, frame in enumerate(offered) if position in positions)


def _batches(frames: Iterable[Frame], limits: Version) -> Iterator[list[Frame]]:
    """Group frames into packs. A pack lists a session only once, so its parts go one after another."""
    batch: list[Frame] = []
    for frame in frames:
        if len(batch) == _MOST_IN_A_PACK or _name(frame) in map(_name, batch) or not _fits([*batch, frame], limits):
            yield batch
            batch = []
        batch.append(frame)
    if batch:
        yield batch


def _fitting(frame: Frame, limits: Version) -> list[Frame]:
    """Return a session in parts that each fit a request. The server merges them, as it does any two pushes."""
    if _fits([frame], limits):
        return [frame]
    session = read_frame(frame.data, f"session {frame.listed.id}", frame.listed)
    return list(_halves(session, range(sum(len(turn.items) for turn in session.turns)), limits))


def _halves(session: PackedSession, items: range, limits: Version) -> Iterator[Frame]:
    if len(items) < 2:
        most = f"{in_mib(limits.most_sent)} as sent and {in_mib(limits.most_unpacked)} unpacked"
        raise BackstoryError(
            f"session {session.facts.id} is too large even in parts, as a request holds {most}; push only its reasons"
        )
    for half in items[: len(items) // 2], items[len(items) // 2 :]:
        part = Frame.of(_with_texts_of(session, half))
        if _fits([part], limits):
            yield part
        else:
            yield from _halves(session, half, limits)


def _with_texts_of(session: PackedSession, items: range) -> PackedSession:
    """Return all of a session's records, with the texts of only those messages and calls that have these positions."""
    positions = count()
    turns = [
        PackedTurn(each.turn, [item if next(positions) in items else _without_texts(item) for item in each.items])
        for each in session.turns
    ]
    return PackedSession(session.facts, turns)


def _without_texts(item: Item) -> Item:
    if isinstance(item, Call):
        files = [replace(file, diff=None) if file.diff else file for file in item.files]
        return replace(item, input=None, output=None, whole_output=None, files=files)
    return replace(item, text=None) if isinstance(item, Message) else item


def _fits(frames: list[Frame], limits: Version) -> bool:
    sent, unpacked = sum(len(frame.data) for frame in frames), sum(frame.listed.size for frame in frames)
    return sent <= limits.most_sent * (1 - _HEADER_SHARE) and unpacked <= limits.most_unpacked * (1 - _HEADER_SHARE)


def _name(frame: Frame) -> tuple[str, str]:
    return frame.listed.agent, frame.listed.id
