"""What views are given of a chain of reasons."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

Sign = Literal["+", "-", " "]
QuotationKind = Literal["request", "proposal", "prompt", "plan", "question", "answer", "correction", "brief", "remark"]


class Quotation(Struct, kw_only=True):
    """One link in a chain of reasons: words from a session. Where some are left out, `…` stands for them."""

    kind: QuotationKind
    text: str
    truncated: bool
    session: str
    ordinal: int | None  # of the prompt under which it was said; None if there is none
    at: datetime | None


class Chain(Struct):
    """The reasons for a prompt's work or for one edit, in time order, and the line that stands for them."""

    headline: str = ""
    quotations: list[Quotation] = []
    note: str = ""  # says what is missing from it


class EditRow(Struct, gc=False):
    sign: Sign
    text: str
    truncated: bool
    line: int | None  # the number that it has in the file, if it is one of the lines asked about


class Hunk(Struct):
    header: str
    rows: list[EditRow]


class EditExcerpt(Struct, kw_only=True):
    """The part of an edit that holds some lines of a file."""

    call_id: str  # empty if no call accounts for the edit
    tool: str
    path: str  # as the log has it, relative to the session's folder if it lies there
    by_subagent: bool
    hunks: list[Hunk]
    rows_left_out: int
