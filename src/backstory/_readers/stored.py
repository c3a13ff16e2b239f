"""Refers to large texts, so that the graph need not hold them."""

import zlib
from collections.abc import Callable
from io import FileIO
from pathlib import Path

from msgspec import Raw, Struct

from backstory._graph.body import Body, text_of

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
        try:
            with FileIO(self.path) as file:
                file.seek(self.offset)
                data = file.read(self.length)
        except OSError:
            return GONE
        return self.to_text(data) if fingerprint(data) == self.fingerprint else GONE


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
        path = self.folder / self.name
        try:
            # The name comes from the log, so it must not lead out of the folder, by a link either.
            if path.resolve().parent == self.folder.parent.resolve() / self.folder.name and path.is_file():
                return path.read_text("utf-8", "replace")
        except (OSError, ValueError):
            pass
        return text_of(self.preview)


def pack(value: Raw | bytes, to_text: ToText) -> Body:
    """Keep a value in memory, compressed if it is large."""
    if len(value) <= 2048:
        return to_text(bytes(value))
    from backstory._readers.zstandard import zstd

    return Packed(zstd.compress(value, 1), to_text)


def discard(value: Raw, to_text: ToText) -> Body:
    """Keep nothing of a value, for when only totals, prompts and replies are wanted."""
    return ""
