"""A session as one file to share, for the viewer's button and for `show -o` alike."""

from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from backstory._graph.model import Run
from backstory._render import Sealer
from backstory._story.presenter import SessionPresenter
from backstory._transcript.options import KIB, LIFTED_LIMITS, Limits, Price

Format = Literal["html", "md"]

_MOST_PROMPTS = 1000
_PAGE_LIMITS, _PAGE_STEPS = Limits(reply=16 * KIB, replies=3), 4000
# A pull request's description holds 65,536 characters.
_MARKDOWN_LIMITS, _MARKDOWN_STEPS = Limits(prompt=8 * KIB, reply=8 * KIB, replies=1, message=2 * KIB, tool=KIB), 200


class Exported(Struct):
    text: str
    masked: int


def bounds(format: Format, full: bool) -> tuple[Limits, int | None]:
    """On single texts, and on the number of steps."""
    limits, steps = (_MARKDOWN_LIMITS, _MARKDOWN_STEPS) if format == "md" else (_PAGE_LIMITS, _PAGE_STEPS)
    if full:
        return replace(LIFTED_LIMITS, reply=LIFTED_LIMITS.message, replies=limits.replies), None
    return limits, steps


def export(
    run: Run,
    path: Path,
    sealer: Sealer,
    format: Format,
    *,
    after: int = 0,
    count: int | None = None,
    full: bool = False,
    price: Price | None = None,
) -> Exported:
    limits, steps = bounds(format, full)
    presenter = SessionPresenter(run, path, sealer, limits=limits, price=price)
    if after:
        presenter.outline.work(after + 1)
    total = len(presenter.outline.prompts)
    chosen = range(after + 1, total + 1)[:count][: None if full else _MOST_PROMPTS]
    ordinals = range(total + 1) if len(chosen) == total else chosen  # a whole session has its work under no prompt too
    if format == "md":
        from backstory._views.markdown import essentials, session_markdown

        sealed = presenter.export(ordinals, steps, keep=(lambda step: step) if full else essentials)
        return Exported(session_markdown(sealed, only_essentials=not full), sealed.masked)
    from backstory._views.html.export import session_page

    sealed = presenter.export(ordinals, steps)
    return Exported(session_page(sealed), sealed.masked)
