"""What the cache keeps of a session for review: its edits and commits as hashes, and the masked prompts behind them."""

import unicodedata
from array import array
from collections.abc import Iterable
from functools import lru_cache

from msgspec import Struct

from backstory._index.extractors import digest
from backstory._index.summaries import path_parts
from backstory._story.models import Excerpt

_DEEPEST_PATH = 64


class File(Struct, array_like=True, gc=False, frozen=True):
    """A path, cut in two at each slash, since it is not known where the repository began. Shortest ending first."""

    roots: tuple[int, ...]
    endings: tuple[int, ...]
    kind: int  # its extension


class Edit(Struct, array_like=True, gc=False, kw_only=True):
    identity: int  # the same in a fork's copy
    ordinal: int
    step: int  # its place in `Work.steps`; -1 if no call accounts for it
    at: float | None
    file: int  # its place in `Ledger.files`
    lines: bytes = b""  # packed marks of its new side, context included
    weights: bytes = b""  # a byte for each of those: 0 unless the edit wrote the line
    statements: bytes = b""  # packed marks, like the next three
    swaps: bytes = b""
    removed: bytes = b""
    trivia: bytes = b""  # the kinds of trivial line that it wrote
    lasting: int = 0  # the weight of the lines that the session did not take out again
    undone: float | None = None  # when it took out the last of them
    deletes: bool = False  # the file as a whole

    def written(self) -> dict[int, int]:
        """The marks of the lines that it wrote, with their weights."""
        return {
            fingerprint: weight
            for fingerprint, weight in zip(unpacked(self.lines), self.weights, strict=True)
            if weight
        }


class CommitCall(Struct, array_like=True, gc=False, kw_only=True):
    """A commit that a call may have made."""

    identity: int
    at: float | None
    until: float | None  # when the session's next step began
    subject: int | None
    is_telling: bool  # the subject is too long to be another project's by chance
    abbreviation: int = 0  # the mark of the announced hash, and how many digits that had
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


def packed(fingerprints: Iterable[int]) -> bytes:
    return array("q", fingerprints).tobytes()


def unpacked(data: bytes) -> list[int]:
    return memoryview(data).cast("q").tolist()


def path_fingerprint(path: str) -> int:
    """The same however a system spells the path."""
    return digest("/".join(_parts(path)))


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
