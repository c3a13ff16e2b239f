"""Define the view models of review and blame. They name a session by `run_id`, and a prompt by its position."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Literal, get_args

from msgspec import Struct, field

from backstory._index.models import Row
from backstory._index.usage.models import UsageRow
from backstory._reasons.models import Chain, EditExcerpt, Quotation
from backstory._story.models import Excerpt, Export

SURE = 0.7  # the confidence from which a link is more than a guess

Method = Literal["entire_checkpoint", "commit_ref", "content", "files_overlap"]
# Why a line has no prompt.
Reason = Literal["no_edit", "before_logs", "checkpoint_missing", "moved", "shallow", "removed", "unpushed"]
UNEXPLAINED = {
    "no_edit": "No logged edit wrote these: a person or a program did, or the log is elsewhere",
    "before_logs": "Older than the oldest log on this machine",
    "checkpoint_missing": "From commits whose Entire checkpoints are not in this clone",
    "moved": "Older lines that were only moved or reformatted",
    "shallow": "From before this shallow clone's first commit",
    "removed": "Removed lines that no prompt is known to account for",
    "unpushed": "From a session that has since been removed from this server",
}
# The same causes, as the end of a sentence about particular lines.
_NO_PROMPT_BECAUSE = {
    "no_edit": "no logged edit wrote this: a person or a program did, or the log is elsewhere",
    "before_logs": "this is older than the oldest log on this machine",
    "checkpoint_missing": "its commit names an Entire checkpoint that is not in this clone",
    "moved": "this is older code that was only moved or reformatted",
    "shallow": "this dates from before this shallow clone's first commit",
}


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
    packs: list[str] = []  # the paths of those that it is read from


class Share(Struct):
    """A share is what one prompt, or one reason, accounts for in one file."""

    file: int  # its position in `Review.files`
    ranges: list[tuple[int, int]] = []  # of added lines, inclusive
    removed: int = 0
    moved: list[tuple[int, int]] = []  # added lines that it only moved or re-indented, which others wrote

    @property
    def added(self) -> int:
        return sum(end - start + 1 for start, end in self.ranges)


class Cause(Struct):
    """A cause is a prompt that contributed."""

    session: str
    ordinal: int  # 0 for a session's work under no prompt
    at: datetime | None
    text: Excerpt
    shares: list[Share] = []
    chain: Chain = field(default_factory=Chain)  # without the links that belong to one edit


class Unexplained(Struct):
    reason: Reason
    shares: list[Share]


class Span(Struct, gc=False):
    """A span is consecutive added lines that have the same prompt, or lack one for the same reason."""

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
    modes: tuple[str, str]  # git's, before and after; empty where the file is missing
    line_ends: Literal["CRLF", "LF"] | None  # what they were changed to
    final_newline: Literal["added", "removed"] | None
    added: int
    removed: int
    rows: int  # of its diff
    explained: int
    spans: list[Span]


def divide_lines(
    files: Sequence[ReviewedFile], removals: Sequence[Mapping[int | Reason, int]], prompts: Sequence[Cause]
) -> list[Unexplained]:
    """Give each prompt its shares, and return the rest, so that the counts add up.

    `removals` has, for each file, the number of lines that each prompt removed, or that a reason accounts for.
    """
    shares: dict[int | Reason | None, dict[int, Share]] = {}

    def share(cause: int | Reason | None, file: int) -> Share:
        return shares.setdefault(cause, {}).setdefault(file, Share(file))

    for position, (file, removed) in enumerate(zip(files, removals, strict=True)):
        for span in file.spans:
            add_range(share(span.reason or span.prompt, position).ranges, span.start, span.end)
            if span.mover is not None:
                add_range(share(span.mover, position).moved, span.start, span.end)
        for cause, count in removed.items():
            share(cause, position).removed = count
        if (rest := file.removed - sum(removed.values())) > 0:
            share("removed", position).removed = rest
    for position, prompt in enumerate(prompts):
        prompt.shares = list(shares.get(position, {}).values())
    return [Unexplained(reason, list(shares[reason].values())) for reason in get_args(Reason) if reason in shares]


def add_range(ranges: list[tuple[int, int]], start: int, end: int) -> None:
    """Append a range of lines, and join it to the last one if they touch."""
    if ranges and ranges[-1][1] + 1 == start:
        start, _ = ranges.pop()
    ranges.append((start, end))


class ReviewCost(Struct, kw_only=True):
    """A change's cost is measured in two ways. The attributes are the JSON names, which are public and frozen."""

    prompts: UsageRow  # all the work under the prompts that contributed
    sessions: UsageRow  # the whole of the sessions that those are in


class Review(Struct, kw_only=True):
    range: str
    commits: list[ReviewedCommit]  # the oldest first; none for uncommitted work
    sessions: list[LinkedSession]
    prompts: list[Cause]  # in the order in which they were given
    files: list[ReviewedFile]
    unexplained: list[Unexplained]
    notes: list[str]  # what limits the answer
    head: str = ""  # the commit whose line numbers these are; empty for uncommitted work
    remote: str = ""  # its host and path
    cost: ReviewCost | None = None  # only if it was asked for

    @property
    def added(self) -> int:
        return sum(file.added for file in self.files)

    @property
    def explained(self) -> int:
        return sum(file.explained for file in self.files)


class DiffLine(Struct, gc=False):
    old: int | None  # an added line has no old number, and a removed line no new one
    new: int | None
    text: str
    truncated: bool = False
    prompt: int | None = None
    step: int | None = None  # the call that wrote or removed it, by its position in the prompt's steps
    reason: Reason | None = None
    mover: int | None = None  # the prompt that moved it here
    is_crlf: bool = False  # said only of a changed line, and only where others end otherwise
    lacks_newline: bool = False  # likewise said only of a changed line
    is_disguised: bool = False  # it differs from a line that it replaces only in what is masked or cut

    @property
    def number(self) -> int:
        """This is its number in the new file or, for a removed line, minus its number in the old one."""
        return self.new or -(self.old or 0)


class FileDiff(Struct):
    file: int
    start: int  # the rows that are left out before these
    hunks: list[list[DiffLine]]

    @property
    def end(self) -> int:
        return self.start + sum(map(len, self.hunks))


class Writing(Struct):
    """A writing shows how one step wrote lines of a review."""

    step: int
    quotations: list[Quotation]  # the links of its chain that belong to this edit alone
    edits: dict[int, EditExcerpt]  # by file


class ReviewExport(Struct, kw_only=True):
    review: Review
    has_all_prompts: bool
    is_full: bool  # nothing is cut
    is_whole: bool  # or else its sessions hold only the reasons
    sessions: dict[str, Export]  # by id; only those with a prompt to show
    diffs: dict[int, FileDiff] = {}  # by file
    writings: dict[int, list[Writing]] = {}  # by prompt: the steps that wrote the lines of `diffs`


class BlamedLine(Struct, gc=False):
    number: int
    text: str
    truncated: bool
    commit: int | None  # the last to change it, by its position in `commits`; None if it is not committed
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


class LineReasons(Struct, kw_only=True):
    """These reasons tell why a run of lines is there. One edit wrote them, and one commit last changed them."""

    lines: list[BlamedLine]
    within: str  # the line that opens the definition in which they stand, if any
    commit: ReviewedCommit | None
    cause: Cause | None
    chain: Chain
    mover: Cause | None  # the prompt that later moved them here
    edit: EditExcerpt | None

    @property
    def unexplained(self) -> str | None:
        """This sentence says why no prompt is known; it is None if one is."""
        because = _NO_PROMPT_BECAUSE.get(self.lines[0].reason or "", _NO_PROMPT_BECAUSE["no_edit"])
        return None if self.cause else f"No prompt is known, because {because}."


class Why(Struct, kw_only=True):
    path: str
    reasons: list[LineReasons]
    sessions: list[LinkedSession]
    notes: list[str]
