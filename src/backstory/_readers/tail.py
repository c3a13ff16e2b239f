"""Go through a file of JSON lines that may still be growing."""

import os
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from functools import partial
from io import BufferedIOBase, BytesIO
from pathlib import Path
from typing import BinaryIO, Generic, TypeVar, cast

from msgspec import Raw

from backstory._errors import UnreadableLog
from backstory._graph.body import Body
from backstory._graph.model import Problems
from backstory._readers.decoding import Decoder
from backstory._readers.files import MIB, RECORD_LIMIT, DamagedArchive, opened, size_of, stamp, stamp_of, statuses
from backstory._readers.stored import INLINE, FileSpan, Held, Keep, ToText, fingerprint, pack

T = TypeVar("T")
Batch = tuple[bytes, int]  # what was read, and how much of it is to be fed

LOG_LIMIT = 8192 * MIB
_BATCH = MIB // 8  # lines are decoded this many bytes at a time, which the processor's cache holds
_LONG_LINE = 16 * MIB  # a longer line is measured before it is read
_NEEDLE = 100  # from this length on, CPython searches with a table that lets it skip
_EDGE = 256


class Tail(Generic[T]):
    """A tail keeps a place in one file. Each `advance` feeds the records that were written since the last."""

    def __init__(
        self,
        path: Path,
        shape: type[T],
        feed: Callable[[T, Keep], None],
        problems: Problems,
        may_hold: int = 0,
        keep: Keep | None = None,
    ) -> None:
        """Large values stay on disk once `may_hold` bytes of them are in memory, unless they are left to `keep`."""
        self.path, self._may_hold, self._given_keep = path, may_hold, keep
        self._decode, self._feed, self._problems = Decoder(shape, problems), feed, problems
        self._stamp = ""
        self._edges = b""
        self._unfinished = False
        self._offset = 0
        self._lines = b""  # those being fed, which start at the offset
        self._kept_at = 0  # where in them the last large value was

    def is_behind(self) -> bool:
        return stamp(self.path) != self._stamp

    def was_replaced(self) -> bool:
        """Return whether a file that has changed did anything but grow."""
        try:
            with opened(self.path) as file:
                status = os.fstat(file.fileno())
                is_same_file = self._stamp.startswith(f"{status.st_ino}:")
                is_same_size = self._stamp.startswith(f"{status.st_ino}:{status.st_size}:")
                return not is_same_file or is_same_size or self._read_edges(file) != self._edges
        except UnreadableLog:
            return True

    def advance(self) -> None:
        status = next(iter(statuses(self.path)), None)
        self._stamp, size = (stamp_of(status), status.st_size) if status else ("", 0)
        self._problems.unfinished -= self._unfinished
        self._unfinished = False
        try:
            with opened(self.path) as file:
                file.seek(self._offset)
                if hasattr(file, "raw"):
                    self._read_plain(file)
                else:  # `read` would lose what it had decompressed when it met damage
                    batches = _decompressed_batches(cast(BufferedIOBase, file))
                    self._read(file, partial(next, batches), self._given_keep or pack)
                    self._edges = b"an archive is always read again"
        except DamagedArchive as error:
            self._problems.is_damaged = True
            self._problems.note(str(error))
            if size_of(self.path) < size:
                self._problems.note_cut_short(self.path.name)
        self._lines = b""
        self._problems.unfinished += self._unfinished

    def _read_plain(self, file: BinaryIO) -> None:
        size = os.fstat(file.fileno()).st_size
        self._read(file, partial(_whole_lines, file), self._given_keep or self._keep)
        self._edges = self._read_edges(file)
        if os.fstat(file.fileno()).st_size < max(size, self._offset):
            self._problems.note_cut_short(self.path.name)
            self._edges = b"it must be read again"

    def _read(self, file: BinaryIO, next_batch: Callable[[], Batch], keep: Keep) -> None:
        while not self._unfinished:
            data, size = next_batch()
            if (room := LOG_LIMIT - self._offset) < size:
                self._feed_lines(data, data.rfind(b"\n", 0, max(room, 0)) + 1, keep)
                self._problems.note(f"only the first {LOG_LIMIT // MIB:,} MiB of {self.path.name} were read")
                return
            self._feed_lines(data, size, keep)
            if len(data) - size >= _LONG_LINE:
                self._read_long_line(file, keep)
            elif not data.endswith(b"\n", 0, size):
                return  # the end; what is written from now on would continue this line

    def _read_long_line(self, file: BinaryIO, keep: Keep) -> None:
        while file.tell() <= LOG_LIMIT and (piece := file.readline(MIB)) and not piece.endswith(b"\n"):
            pass
        if (size := file.tell() - self._offset) <= RECORD_LIMIT:
            file.seek(self._offset)
            self._feed_lines(file.read(size), size, keep)
        else:
            self._offset += size
            self._problems.skipped += 1
            self._problems.note(f"{self.path.name} has a record of over {RECORD_LIMIT // MIB} MiB, which is the limit")

    def _feed_lines(self, data: bytes, size: int, keep: Keep) -> None:
        self._lines, self._kept_at, feed, lines = data, 0, self._feed, memoryview(data)[:size]
        if (records := self._decode.lines(lines)) is not None:
            for record in records:
                feed(record, keep)
            self._problems.records += len(records)
            self._offset += size
            return
        done = 0
        for line in BytesIO(lines):
            if content := line.removeprefix(BOM_UTF8).strip():
                if b"{" in content and (decoded := self._decode(content)) is not None:
                    feed(decoded, keep)
                    self._problems.records += 1
                elif line.endswith(b"\n"):
                    self._salvage(content, keep)
                else:
                    self._unfinished = True
                    break
            done += len(line)
        self._offset += done

    def _salvage(self, line: bytes, keep: Keep) -> None:
        """Feed what a damaged line holds: after a crash, the next record is appended to the last, whole or torn."""
        records, start = self._decode.lines(line) if b"{" in line else None, 0
        self._problems.skipped += records is None
        for _ in range(min(64, _LONG_LINE // len(line))):
            if records or (start := line.find(b'{"', start + 1)) < 0:
                break
            records = None if line[start - 1] in b":,[" else self._decode.lines(line[start:])
        for record in records or ():
            self._feed(record, keep)

    def _keep(self, value: Raw, to_text: ToText) -> Body:
        data, lines = bytes(value), self._lines
        if (size := len(data)) <= INLINE:
            return to_text(data)
        if size <= self._may_hold:
            self._may_hold -= size
            return Held(data, to_text)
        at = lines.find(data[:_NEEDLE], self._kept_at)
        if not lines.startswith(data, at) and (at := lines.find(data)) < 0:
            return pack(data, to_text)  # the record was repaired, so these bytes are not the file's
        self._kept_at = at + size
        return FileSpan(self.path, self._offset + at, size, fingerprint(data), to_text)

    def _read_edges(self, file: BinaryIO) -> bytes:
        """Return the first and the last bytes read so far."""
        size = min(_EDGE, self._offset)
        file.seek(0)
        head = file.read(size)
        file.seek(self._offset - size)
        return head + file.read(size)


def _whole_lines(file: BinaryIO) -> Batch:
    """Read a batch and go back to its last line's start, since joining that line's rest on would copy the batch."""
    data = file.read(_BATCH)
    if size := data.rfind(b"\n") + 1:
        file.seek(size - len(data), os.SEEK_CUR)
        return data, size
    return _to_end_of_line(file, data)


def _decompressed_batches(stream: BufferedIOBase) -> Iterator[Batch]:
    """Yield the whole lines of each piece before completing its last, since that may meet damage."""
    while True:
        data = stream.read1(_BATCH)
        if size := data.rfind(b"\n") + 1:
            yield data, size
        if not data.endswith(b"\n"):
            yield _to_end_of_line(stream, data[size:])


def _to_end_of_line(file: BinaryIO | BufferedIOBase, data: bytes) -> Batch:
    """Complete a batch's last line. Of a long line only the start is read, and it is not to be fed."""
    rest = file.readline(_LONG_LINE) if data and not data.endswith(b"\n") else b""
    is_long = len(rest) == _LONG_LINE and not rest.endswith(b"\n")
    return data + rest, data.rfind(b"\n") + 1 if is_long else len(data) + len(rest)
