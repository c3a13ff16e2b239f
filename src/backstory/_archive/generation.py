"""One generation of a session: a compressed tar file that holds a manifest and then the session's files.

This is a stored format, which every later release must open. A generation never changes once it has its name.
"""

import json
import os
import tarfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from hashlib import sha256
from io import BytesIO
from pathlib import Path, PurePosixPath
from typing import IO, Annotated, Any, cast

import msgspec
from msgspec import Meta, Struct

from backstory._archive.versions import VERSION, check_version
from backstory._errors import UnreadableLog
from backstory._readers.files import MIB
from backstory._readers.zstandard import zstd

_MANIFEST, _FILES = "manifest.json", "files"
_LARGEST_MANIFEST = 128 * MIB
# Level 3 saves a tenth of the size, and takes twice the time. The wide window finds a file that was quoted before.
_COMPRESSION: dict[int, int] = {
    zstd.CompressionParameter.compression_level: 1,
    zstd.CompressionParameter.window_log: 22,
    zstd.CompressionParameter.checksum_flag: 1,
}


class File(Struct, frozen=True):
    path: str  # where it lay, as `stored_path` spells it
    size: int
    sha256: str
    modified_ns: Annotated[int, Meta(ge=0, le=2**63 - 1)]  # which dates a log that has no times
    is_excerpt: bool = False  # it is this session's part of a file that holds others too


class Manifest(Struct, frozen=True, kw_only=True):
    version: int = VERSION
    agent: str
    id: str
    modified: float  # when the session was last written to, in seconds since 1970
    log: str  # the file by which the session is opened
    root: str  # the agent's folder in which the log lay, or empty if it lay in none
    files: list[File]


class Damaged(UnreadableLog):
    def __init__(self, path: Path, cause: object) -> None:
        super().__init__(f"{path} in the archive is damaged: {cause}")


class Changed(Exception):
    """A file was cut short or rewritten while it was being copied."""


def stored_path(path: Path) -> str:
    """Spell a whole path so that it can be laid out below any folder: `home/dev/a`, or `C/Users/dev/a`."""
    anchor, *parts = Path(os.path.abspath(path)).parts  # noqa: PTH100 (it also drops `..`)
    return "/".join([*filter(None, anchor.replace(":", "").replace("?", "").replace("\\", "/").split("/")), *parts])


def write(target: IO[bytes], manifest: Manifest, contents: Mapping[str, Path]) -> None:
    """Write a generation, taking each file from its place in `contents`. Raise `Changed` if one is not as stated."""
    stated = json.dumps(msgspec.to_builtins(manifest), indent=1).encode()  # which can spell any file's name
    with (
        zstd.ZstdFile(target, "w", options=_COMPRESSION) as stream,
        tarfile.TarFile(fileobj=stream, mode="w", format=tarfile.PAX_FORMAT, copybufsize=MIB) as tar,
    ):
        tar.addfile(_header(_MANIFEST, len(stated), max(manifest.modified, 0)), BytesIO(stated))
        stream.flush(zstd.ZstdCompressor.FLUSH_FRAME)  # so that its checksum can be verified without reading the rest
        for file in manifest.files:
            with _Source(contents[file.path]) as source:
                tar.addfile(_header(f"{_FILES}/{file.path}", file.size, file.modified_ns / 1e9), source)
                if source.hash.hexdigest() != file.sha256:
                    raise Changed


def _header(name: str, size: int, modified: float) -> tarfile.TarInfo:
    header = tarfile.TarInfo(name)
    header.size, header.mtime, header.mode = size, int(modified), 0o600
    return header


class _Source:
    """This hashes a file as it is read. Any failure is a `Changed`, which tells it from a failure to write."""

    def __init__(self, path: Path) -> None:
        self.hash = sha256()
        try:
            self._file = path.open("rb")
        except OSError:
            raise Changed from None

    def __enter__(self) -> "_Source":
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def read(self, size: int = -1) -> bytes:
        try:
            data = self._file.read(size)
        except OSError:
            raise Changed from None
        if len(data) < size:
            raise Changed
        self.hash.update(data)
        return data


def read_manifest(path: Path) -> Manifest:
    with _opened(path) as (manifest, tar):
        with _reading(path):
            tar.next()  # which leads past the manifest's checksum
        return manifest


def verify(path: Path) -> Manifest:
    """Read a whole generation, and raise `Damaged` unless each of its files is as the manifest says."""
    return unpack(path, Path(), lambda _: False)


def unpack(path: Path, folder: Path, is_wanted: Callable[[File], bool] = lambda _: True) -> Manifest:
    """Verify a generation, and lay out the wanted files below `folder`. Only a failure to write is an `OSError`."""
    with _opened(path) as (manifest, tar):
        for file in manifest.files:
            target = folder / file.path if is_wanted(file) else None
            if target:
                target.parent.mkdir(parents=True, exist_ok=True)
            with target.open("xb") if target else nullcontext() as output:
                for piece in _pieces(path, tar, file):
                    if output:
                        output.write(piece)
            if target:
                os.utime(target, ns=(file.modified_ns, file.modified_ns))
        with _reading(path):
            while cast(IO[bytes], tar.fileobj).read(MIB):  # the last checksum is at the very end
                pass
        return manifest


def _pieces(path: Path, tar: tarfile.TarFile, file: File) -> Iterator[bytes]:
    with _reading(path):
        content, hash = _next_member(tar, f"{_FILES}/{file.path}", file.size), sha256()
        while piece := content.read(MIB):
            hash.update(piece)
            yield piece
        if hash.hexdigest() != file.sha256:
            raise ValueError(f"{PurePosixPath(file.path).name} does not match its checksum")


@contextmanager
def _opened(path: Path) -> Iterator[tuple[Manifest, tarfile.TarFile]]:
    with _reading(path):
        stream = zstd.ZstdFile(path)
    with stream:
        with _reading(path):
            tar = tarfile.TarFile(fileobj=stream)
            manifest = _checked(path, json.load(_next_member(tar, _MANIFEST, _LARGEST_MANIFEST)))
        yield manifest, tar


def _next_member(tar: tarfile.TarFile, name: str, most_bytes: int) -> IO[bytes]:
    member = tar.next()
    if not (member and member.name == name and member.isreg() and member.size <= most_bytes):
        raise ValueError(f"it lacks {PurePosixPath(name).name}")
    return cast(IO[bytes], tar.extractfile(member))


def _checked(path: Path, stated: Any) -> Manifest:
    check_version(path, stated)
    manifest = msgspec.convert(stated, Manifest)
    for name in (manifest.log, *(file.path for file in manifest.files)):
        if Path(name).anchor or ".." in Path(name).parts or not Path(name).parts or b"\0" in os.fsencode(name):
            raise ValueError("a file's name leads out of its folder")
    return manifest


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (zstd.ZstdError, tarfile.TarError, EOFError, ValueError, msgspec.MsgspecError, RecursionError) as error:
        raise Damaged(path, error) from None
    except OSError as error:
        raise UnreadableLog(f"cannot read {path} in the archive: {error.strerror or error}") from None
