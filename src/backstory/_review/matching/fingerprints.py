"""Define what the cache keeps of a session for review: edits and commits as hashes, and the masked prompts."""

import unicodedata
from array import array
from collections.abc import Iterable
from functools import lru_cache

from msgspec import Struct

from backstory._index.extractors import digest
from backstory._index.summaries import path_parts
from backstory._story.models import Excerpt

_DEEPEST_PATH = 64
# Work begun on one of these is often committed on a new branch, so their names tell nothing.
_STARTING_BRANCHES = ("", "HEAD", "main", "master", "trunk", "develop")


class File(Struct, array_like=True, gc=False, frozen=True):
    """A path is cut in two at each slash, shortest ending first, since it is unknown where the repository began."""

    roots: tuple[int, ...]
    endings: tuple[int, ...]
    kind: int  # the fingerprint of its extension


class MaskedLine(Struct, array_like=True, gc=False):
    """Some characters of this written line look hidden by masking."""

    position: int  # in `Edit.lines`
    length: int
    hidden: list[tuple[int, int]]  # the start and end of each run
    is_telling: bool  # enough of it shows to know it by


class Edit(Struct, array_like=True, gc=False, kw_only=True):
    identity: int  # the same in a fork's copy
    ordinal: int
    step: int  # its position in `Work.steps`; `NO_STEP` if no call accounts for it
    at: float | None
    file: int  # its position in `EditFingerprints.files`
    branch: int = 0  # the one that the log names at that time; see `branch_fingerprint`
    lines: bytes = b""  # packed fingerprints of its new side, context included
    weights: bytes = b""  # a byte for each of those: 0 unless the edit wrote the line
    statements: bytes = b""  # packed fingerprints, like the next three
    swaps: bytes = b""
    removed: bytes = b""
    trivia: bytes = b""  # the kinds of trivial line that it wrote
    masked: list[MaskedLine] = []
    deletes: bool = False  # the file as a whole
    overwrites: bool = False  # it wrote the whole file, which may have been there before


class CommitCall(Struct, array_like=True, gc=False, kw_only=True):
    """A commit call is a commit that a tool call may have made."""

    identity: int
    at: float | None
    until: float | None  # when the session's next step began
    subject: int | None
    is_telling: bool  # the subject is too long to be another project's by chance
    abbreviation: int = 0  # the fingerprint of the announced hash, and how many digits that had
    digits: int = 0
    by_git: bool = True  # or else by some script or alias, which may only have printed the announcement
    is_away: bool = False  # it ran outside the session's folder, and so perhaps in another repository


class PromptExcerpt(Struct, array_like=True, gc=False):
    at: float | None
    text: Excerpt


class EditFingerprints(Struct, array_like=True):
    folders: tuple[int, ...] = ()  # the working directory, then those above it
    files: list[File] = []  # read or edited
    edits: list[Edit] = []
    commits: list[CommitCall] = []
    prompts: dict[int, PromptExcerpt] = {}  # by ordinal; only those that edited
    prompt_times: list[float] = []
    packed_for: list[int] = []  # the root commits of the repositories that its packs name


def packed(fingerprints: Iterable[int]) -> bytes:
    return array("q", fingerprints).tobytes()


def unpacked(data: bytes) -> list[int]:
    return memoryview(data).cast("q").tolist()


def path_fingerprint(path: str) -> int:
    """Return a fingerprint that is the same however a system spells the path."""
    return digest("/".join(_parts(path)))


def branch_fingerprint(name: str) -> int:
    """Return 0 for a name that does not tell where work will be committed."""
    return 0 if name in _STARTING_BRANCHES else digest(name)


@lru_cache(maxsize=16384)
def file_of(path: str) -> File:
    parts = _parts(path)[-_DEEPEST_PATH:] or [""]
    cuts = range(len(parts) - 1, -1, -1)
    return File(
        tuple(digest("/".join(parts[:cut])) for cut in cuts),
        tuple(digest("/".join(parts[cut:])) for cut in cuts),
        kind_of(parts[-1]),
    )


def kind_of(path: str) -> int:
    return digest(path.rpartition("/")[2].rpartition(".")[2].lower())


def _parts(path: str) -> list[str]:
    return path_parts(unicodedata.normalize("NFC", path).lower())
