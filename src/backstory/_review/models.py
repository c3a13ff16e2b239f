"""These are the view models of review and blame. They name a session by `run_id`, and a prompt by its place."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from backstory._index.models import Row
from backstory._story.models import Excerpt, Export, MessageStep, ToolStep

SURE = 0.7  # the confidence from which a link is more than a guess

Method = Literal["entire_checkpoint", "commit_ref", "content", "files_overlap"]
# Why a line has no prompt.
Reason = Literal["no_edit", "before_logs", "checkpoint_missing", "moved", "shallow"]


class Link(Struct):
    session: str
    method: Method
    confidence: float
    evidence: str  # goes on from "This session …"

    @property
    def is_guess(self) -> bool:
        return self.confidence < SURE


class ReviewedCommit(Struct):
    oid: str
    subject: str
    body: str  # the rest of its message
    at: datetime | None
    links: list[Link]  # the surest first


class LinkedSession(Struct):
    row: Row  # its title may quote a prompt that contributed nothing
    best: Link
    is_checkpoint: bool  # read from the repository, not from this machine's logs


class Share(Struct):
    """Holds what one prompt, or one reason, accounts for in one file."""

    file: int  # its place in `Review.files`
    ranges: list[tuple[int, int]] = []  # of added lines, inclusive
    removed: int = 0  # counted only for edits that did nothing else
    moved: list[tuple[int, int]] = []  # added lines that it only moved or re-indented, which others wrote

    @property
    def added(self) -> int:
        return sum(end - start + 1 for start, end in self.ranges)


def add_range(ranges: list[tuple[int, int]], start: int, end: int) -> None:
    """Append a range of lines, and join it to the last one if they touch."""
    ranges.append((ranges.pop()[0] if ranges and ranges[-1][1] + 1 == start else start, end))


class Cause(Struct):
    """Describes a prompt that contributed."""

    session: str
    ordinal: int  # 0 for a session's work under no prompt
    at: datetime | None
    text: Excerpt
    shares: list[Share] = []


class Unexplained(Struct):
    reason: Reason
    shares: list[Share]


class Span(Struct, gc=False):
    """Covers consecutive added lines that have one cause: either a prompt or a reason."""

    start: int
    end: int  # inclusive
    prompt: int | None
    reason: Reason | None
    mover: int | None = None  # the prompt that moved them here


class ReviewedFile(Struct, kw_only=True):
    path: str
    old_path: str
    status: Literal["added", "deleted", "renamed", "modified"]
    kind: Literal["text", "binary", "submodule"]
    added: int
    removed: int
    rows: int  # of its diff
    explained: int
    spans: list[Span]


class Review(Struct, kw_only=True):
    range: str
    commits: list[ReviewedCommit]  # the oldest first; none for uncommitted work
    sessions: list[LinkedSession]
    prompts: list[Cause]  # in the order in which they were given
    files: list[ReviewedFile]
    unexplained: list[Unexplained]
    notes: list[str]  # what limits the answer


class DiffLine(Struct, gc=False):
    old: int | None  # an added line has no old number, and a removed line no new one
    new: int | None
    text: str
    truncated: bool = False
    prompt: int | None = None
    step: int | None = None  # the call that wrote it, by its place in the prompt's steps
    reason: Reason | None = None


class FileDiff(Struct):
    file: int
    start: int  # the rows that are left out before these
    hunks: list[list[DiffLine]]

    @property
    def end(self) -> int:
        return self.start + sum(map(len, self.hunks))


class ReviewExport(Struct, kw_only=True):
    review: Review
    has_all_prompts: bool
    sessions: dict[str, Export]  # by id; only those with a prompt to show
    diffs: dict[int, FileDiff] = {}  # by file
    edits: dict[int, list[MessageStep | ToolStep]] = {}  # by prompt: the steps that wrote the lines of `diffs`


class BlamedLine(Struct, gc=False):
    number: int
    text: str
    truncated: bool
    commit: int | None  # the last to change it, by its place in `commits`; None if it is not committed
    prompt: int | None
    reason: Reason | None
    mover: int | None = None  # the prompt that moved it here


class Blame(Struct, kw_only=True):
    path: str
    commits: list[ReviewedCommit]
    sessions: list[LinkedSession]
    prompts: list[Cause]
    lines: list[BlamedLine]
    notes: list[str]
