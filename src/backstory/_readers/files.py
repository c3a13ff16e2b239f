"""Open logs, and notice that they have changed."""

import os
import stat
import time
from codecs import BOM_UTF8
from collections.abc import Container, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, cast

from backstory._errors import UnreadableLog

MIB = 2**20
RECORD_LIMIT = 128 * MIB
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_GZIP_MAGIC = b"\x1f\x8b"
_LINE_LOG_SUFFIXES = (".jsonl", ".jsonl.zst", ".jsonl.gz")


@contextmanager
def opened(path: Path) -> Iterator[BinaryIO]:
    """Give the bytes of a log, decompressed if need be. Any failure to read them is an `UnreadableLog`."""
    with opened_as_it_is(path) as file:
        magic = file.read(4)
        file.seek(0)
        if magic == ZSTD_MAGIC:
            yield from _from_zstd(path, file)
        elif magic.startswith(_GZIP_MAGIC):
            yield from _from_gzip(path, file)
        else:
            yield file


@contextmanager
def opened_as_it_is(path: Path) -> Iterator[BinaryIO]:
    """Give the bytes of a file. Any failure to read them is an `UnreadableLog`."""
    try:
        mode = path.stat().st_mode
        if not stat.S_ISREG(mode):  # opening a pipe would wait for ever
            kind = "a folder" if stat.S_ISDIR(mode) else "not a regular file"
            raise UnreadableLog(f"{path} is {kind}; give the path of one session's log")
        with path.open("rb") as file:
            yield file
    except FileNotFoundError:
        raise UnreadableLog(f"{path} does not exist") from None
    except OSError as error:
        raise UnreadableLog(f"cannot read {path}: {error.strerror or error}") from None


def _from_zstd(path: Path, file: BinaryIO) -> Iterator[BinaryIO]:
    from backstory._readers.zstandard import zstd

    try:
        with zstd.ZstdFile(file) as stream:
            yield cast(BinaryIO, stream)
    except (zstd.ZstdError, EOFError) as error:
        raise DamagedArchive(f"{path} is damaged or cut short: {error}") from None


def _from_gzip(path: Path, file: BinaryIO) -> Iterator[BinaryIO]:
    import gzip
    import zlib

    try:
        with gzip.GzipFile(fileobj=file) as stream:
            yield cast(BinaryIO, stream)
    except (gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise DamagedArchive(f"{path} is damaged or cut short: {error}") from None


class DamagedArchive(UnreadableLog):
    """A compressed log is damaged, though what came before the damage could be read."""


def log_stem(name: str) -> str:
    """Return the name of a file of JSON lines without its suffixes, compressed or not. Any other file's is empty."""
    return name[: name.rindex(".jsonl")] if name.endswith(_LINE_LOG_SUFFIXES) else ""


def is_current_log(name: str, beside: Container[str]) -> bool:
    """Return whether a file is one of JSON lines, and not the compressed copy of another in its folder."""
    return name.endswith(".jsonl") or (name.endswith(_LINE_LOG_SUFFIXES) and f"{log_stem(name)}.jsonl" not in beside)


def read_document(path: Path) -> bytes:
    """Return the whole of a file that is one record."""
    with opened(path) as file:
        data = b"".join(file.read(MIB) for _ in range(RECORD_LIMIT // MIB))  # one read would reserve it all
        if file.read(1):
            raise UnreadableLog(f"{path} is one document of over {RECORD_LIMIT // MIB} MiB, which is the limit")
    return data.removeprefix(BOM_UTF8)


def stamp(*paths: Path) -> str:
    """Return a text that changes whenever one of the files does."""
    return " ".join(map(stamp_of, statuses(*paths)))


def stamp_of(status: os.stat_result) -> str:
    return f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def modified_at(path: Path) -> float:
    """Return when a file was last changed, or 0 if there is no such file."""
    return next((status.st_mtime for status in statuses(path)), 0)


def size_of(path: Path | str) -> int:
    """Return a file's size in bytes, or 0 if there is no such file."""
    return sum(status.st_size for status in statuses(path))


def has_settled(modified: float) -> bool:
    """Return whether a folder's next change is sure to show in its time, which may be as coarse as two seconds."""
    return abs(time.time() - modified) > 2


def statuses(*paths: Path | str) -> list[os.stat_result]:
    """Return the status of each file that exists."""
    found = []
    for path in paths:
        try:  # noqa: SIM105 (`suppress` would take as long as the call)
            found.append(os.stat(path))  # noqa: PTH116 (it may be a string)
        except OSError:
            pass
    return found
