"""Refer to large texts, so that the graph need not hold them."""

import zlib
from collections.abc import Callable
from contextlib import suppress
from io import FileIO
from pathlib import Path

from msgspec import Raw, Struct

from backstory._graph.body import Body, text_of
from backstory._graph.model import FileEdit, Run

INLINE = 256  # a reference takes about as much memory as a text of this size
GONE = "[No longer in the log: the file has changed since it was read]"

ToText = Callable[[bytes], str]
# Given a JSON value of the record being read, and the function that makes text of it, answers with that text
# or with a reference to it.
Keep = Callable[[Raw, ToText], Body]


class Held(Struct, gc=False):
    """This text is in memory, but not yet decoded."""

    data: bytes
    to_text: ToText

    def load(self) -> str:
        return self.to_text(self.data)


class FileSpan(Struct, gc=False):
    path: Path
    offset: int
    length: int
    fingerprint: int  # the file may be replaced, and other bytes must not pass for these
    to_text: ToText

    def load(self) -> str:
        return GONE if (data := self.read()) is None else self.to_text(data)

    def read(self) -> bytes | None:
        try:
            with FileIO(self.path) as file:
                file.seek(self.offset)
                data = file.read(self.length)
        except OSError:
            return None
        return data if fingerprint(data) == self.fingerprint else None


def fingerprint(data: bytes) -> int:
    """Sum both ends only: other text differs there too, and summing all of it would slow reading by a tenth."""
    return zlib.crc32(data[:128] + data[-128:])


class Packed(Struct, gc=False):
    """This text is held compressed, because its source cannot be read at an offset."""

    data: bytes
    to_text: ToText

    def load(self) -> str:
        from backstory._readers.zstandard import zstd

        return self.to_text(zstd.decompress(self.data))


class SavedOutput(Struct, gc=False):
    """This is a tool's whole output, which the agent saved to a file in `folder`."""

    folder: Path
    name: str
    preview: Body

    def load(self) -> str:
        with suppress(OSError):
            if path := self.file():
                return path.read_text("utf-8", "replace")
        return text_of(self.preview)

    def file(self) -> Path | None:
        path = self.folder / self.name
        with suppress(OSError, ValueError):
            # The name comes from the log, so it must not lead out of the folder, by a link either.
            if path.resolve().parent == self.folder.parent.resolve() / self.folder.name and path.is_file():
                return path
        return None


def pack(value: Raw | bytes, to_text: ToText) -> Body:
    """Keep a value in memory, compressed if it is large."""
    if len(value) <= 2048:
        return to_text(bytes(value))
    from backstory._readers.zstandard import zstd

    return Packed(zstd.compress(value, 1), to_text)


def discard(value: Raw, to_text: ToText) -> Body:
    """Keep nothing of a value, for when only totals, prompts and replies are wanted."""
    return ""


def load_into_memory(run: Run) -> None:
    """Have a run hold the texts that it left on disk, so that it outlasts its files."""
    touches = [touch for turn in run.all_turns() for touch in turn.touches]
    for call in run.all_calls():
        call.input = _in_memory(call.input)
        call.output = call.output and _in_memory(call.output)
        call.whole_output = call.whole_output and _in_memory(call.whole_output)
        touches += call.touches
    for touch in touches:
        if isinstance(touch, FileEdit):
            touch.diff = _in_memory(touch.diff)


def _in_memory(body: Body) -> Body:
    if isinstance(body, FileSpan):
        return GONE if (data := body.read()) is None else pack(data, body.to_text)
    if isinstance(body, SavedOutput):
        return pack(body.load().encode(), bytes.decode) if body.file() else _in_memory(body.preview)
    return body
