"""Define a pushed review, as docs/team-api.md describes it: one JSON document, compressed with zstd.

Servers keep it for years and clients of any age send it, so no name or meaning here may change, and nothing here
refers to the pages' models. A new field needs a default. Anything that an older server would misread needs a new
`VERSION`. Prompts and files are named by their positions, from 0.
"""

import io
from typing import Annotated, Final, Literal

from msgspec import Meta, MsgspecError, Struct, ValidationError, json

from backstory._errors import BackstoryError
from backstory._packs.format import Count, Repository, Time
from backstory._packs.limits import MIB, in_mib
from backstory._packs.reader import faulty_field
from backstory._readers.zstandard import zstd
from backstory._sealed import Sealed

VERSION: Final = 1
MOST_UNPACKED = 128 * MIB

Number = Annotated[int, Meta(ge=1, le=2**31 - 1)]  # of a line
Position = Annotated[int, Meta(ge=0, le=2**31 - 1)]
Reason = Literal["no_edit", "checkpoint_missing", "moved", "shallow"]  # why an added line has no prompt


class BadReview(BackstoryError):
    """What was pushed is not a review of this format."""


class OversizedReview(BadReview):
    """A review is past its limit."""


class _Fields(Struct, omit_defaults=True):
    """A field that has its default is not written."""


class Link(_Fields):
    session: str
    method: Literal["entire_checkpoint", "commit_ref", "content", "files_overlap"]
    confidence: Annotated[float, Meta(ge=0, le=1)]
    evidence: str


class Session(_Fields):
    """This names a session that the same member has pushed. Its texts are not repeated here."""

    agent: str
    link: Link  # its surest
    commits: Count = 0


class Commit(_Fields):
    hash: str
    subject: str
    body: str = ""
    at: Time | None = None
    links: list[Link] = []


class Quotation(_Fields):
    kind: Literal["request", "proposal", "prompt", "plan", "question", "answer", "correction", "brief", "remark"]
    text: str
    session: str
    ordinal: Count = 0
    at: Time | None = None
    truncated: bool = False


class Prompt(_Fields):
    session: str
    ordinal: Count
    at: Time | None = None
    text: str = ""
    length: Count = 0  # of the whole text
    truncated: bool = False
    headline: str = ""
    chain: list[Quotation] = []


class Span(_Fields):
    """A span is a run of added lines with one cause."""

    start: Number
    end: Number
    prompt: Position | None = None
    reason: Reason = "no_edit"  # if it has no prompt
    moved_by: Position | None = None


class Removal(_Fields):
    prompt: Position
    lines: Count


class File(_Fields, kw_only=True):
    path: str
    old_path: str
    status: Literal["added", "deleted", "renamed", "modified"]
    kind: Literal["text", "binary", "submodule"] = "text"
    old_mode: str = ""
    mode: str = ""
    line_ends: Literal["CRLF", "LF"] | None = None  # what they were changed to
    final_newline: Literal["added", "removed"] | None = None
    removed: Count = 0
    spans: list[Span] = []
    removals: list[Removal] = []


class Row(_Fields, gc=False):
    """This is a row of a file's diff. An added one has no `old` number, and a removed one no `new`."""

    text: str
    old: Number | None = None
    new: Number | None = None
    prompt: Position | None = None
    step: Position | None = None
    reason: Reason = "no_edit"
    moved_by: Position | None = None
    truncated: bool = False
    crlf: bool = False
    no_newline: bool = False
    differs_where_hidden: bool = False


class EditRow(_Fields, gc=False):
    sign: Literal["+", "-", " "]
    text: str
    line: int = 0  # the number that it has in the new file, or minus that which it had in the old
    truncated: bool = False


class EditHunk(_Fields):
    header: str
    rows: list[EditRow]


class Edit(_Fields):
    """This is the part of a step's edit that changed one file."""

    file: Position
    tool: str
    path: str
    hunks: list[EditHunk]
    rows_left_out: Count = 0
    by_subagent: bool = False


class Step(_Fields):
    """This is a step that changed lines, with what its own session said just before it."""

    prompt: Position
    step: Position
    said: list[Quotation] = []
    edits: list[Edit] = []


class Overview(_Fields, kw_only=True):
    """The overview is all that a page draws at first."""

    range: str
    commits: list[Commit] = []
    sessions: list[Session] = []
    prompts: list[Prompt] = []
    files: list[File] = []
    notes: list[str] = []


Diff = list[list[Row]]  # by hunk


class PushedReview(Struct, kw_only=True):
    version: Annotated[int, Meta(ge=1)]
    repository: Repository
    branch: Annotated[str, Meta(min_length=1)]
    overview: Overview
    diffs: list[Diff]  # one for each file
    steps: list[Step]


class _Start(Struct):
    version: int


def write_review(review: Sealed[PushedReview]) -> bytes:
    return zstd.compress(json.encode(review.value))


def read_review(data: bytes, most: int = MOST_UNPACKED) -> PushedReview:
    """Decode a review from someone else, within a bound, and check that its parts fit together."""
    try:
        with zstd.ZstdFile(io.BytesIO(data)) as stream:
            text = stream.read(most + 1)
        if len(text) > most:
            raise OversizedReview(f"a review holds at most {in_mib(most)}; push a shorter range")
        if json.decode(text, type=_Start).version > VERSION:
            raise BadReview(f"this review is of a later version than {VERSION}; upgrade backstory on the server")
        review = json.decode(text, type=PushedReview)
    except ValidationError as error:
        raise BadReview(f"this review {faulty_field(error)}") from None
    except (zstd.ZstdError, EOFError, MsgspecError, RecursionError, UnicodeError):
        raise BadReview("this is not a review, which is JSON compressed with zstd") from None
    if fault := _fault(review):
        raise BadReview(f"this review {fault}")
    return review


def _fault(review: PushedReview) -> str:
    overview = review.overview
    spans = [span for file in overview.files for span in file.spans]
    rows = [row for diff in review.diffs for hunk in diff for row in hunk]
    prompts = {position for each in spans for position in (each.prompt, each.moved_by)}
    prompts |= {position for row in rows for position in (row.prompt, row.moved_by)}
    prompts |= {removal.prompt for file in overview.files for removal in file.removals}
    prompts |= {step.prompt for step in review.steps}
    if any(position is not None and position >= len(overview.prompts) for position in prompts):
        return "names a prompt that it does not list"
    if len(review.diffs) != len(overview.files):
        return "does not have one diff for each file"
    if any(edit.file >= len(overview.files) for step in review.steps for edit in step.edits):
        return "names a file that it does not list"
    if any(span.end < span.start for span in spans) or not all(row.old or row.new for row in rows):
        return "has lines that are wrongly numbered"
    if len({(step.prompt, step.step) for step in review.steps}) < len(review.steps):
        return "lists a step twice"
    if len({session.link.session for session in overview.sessions}) < len(overview.sessions):
        return "lists a session twice"
    if any(said.session != overview.prompts[step.prompt].session for step in review.steps for said in step.said):
        return "has a step that quotes another session than its own"
    return ""
