"""What views are given of a chain of reasons."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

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
