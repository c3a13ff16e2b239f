"""Decide what goes into a file to share, for the viewer's buttons and for `-o` alike."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from msgspec.structs import replace

from backstory._library.handle import SessionHandle
from backstory._reasons.chains import CHAIN_SIZE
from backstory._render import LearningSealer, Sealer
from backstory._review.models import FileDiff, Review, ReviewExport
from backstory._sealed import Sealed
from backstory._story.models import Export
from backstory._story.presenter import SessionPresenter
from backstory._terms import Format
from backstory._transcript.options import KIB, LIFTED_LIMITS, Limits

if TYPE_CHECKING:
    from backstory._review.queries.reviewer import Reviewer

_MOST_PROMPTS = 1000
_PAGE_LIMITS, _PAGE_STEPS = Limits(reply=16 * KIB, replies=3), 4000
# A pull request's description holds 65,536 characters.
_MARKDOWN_LIMITS, _MARKDOWN_STEPS = Limits(prompt=8 * KIB, reply=8 * KIB, replies=1, message=2 * KIB, tool=KIB), 200
_MOST_ROWS, _MOST_ROWS_OF_A_FILE = 20_000, 2000


def export_session(
    session: SessionHandle,
    format: Format,
    *,
    after: int = 0,
    count: int | None = None,
    full: bool = False,
    cost: bool = False,
) -> Sealed[Export]:
    """Export a window of prompts. With a negative `after`, it starts that far from the end."""
    limits, steps = _bounds(format, full)
    presenter = session.presenter(limits, cost=cost)
    total = len(presenter.outline.prompts)
    first = presenter.outline.work(after if after < 0 else after + 1).ordinal if after or count else 1
    asked = range(first, total + 1)[:count]
    kept = asked if full else asked[:_MOST_PROMPTS]
    ordinals = range(total + 1) if len(kept) == total else kept  # a whole session has its work under no prompt too
    export = presenter.export(ordinals, steps, only_essentials=format == "md" and not full)
    export.value.prompts_left_out = len(asked) - len(kept)
    return export


def export_review(
    reviewer: "Reviewer",
    sealer: Sealer,
    format: Format,
    *,
    all_prompts: bool = False,
    whole: bool = False,
    full: bool = False,
) -> Sealed[ReviewExport]:
    """Export a review with the reasons for its changes, or with its `whole` sessions. `full` lifts every cut."""
    sealer, size = sealer.for_sessions(), None if full else CHAIN_SIZE
    runs = reviewer.whole_runs()
    for run in runs.values():  # what is left out may give away a secret in what is not
        sealer.learn_session(run)
    review = reviewer.overview_to_share(sealer, size).value
    export = ReviewExport(
        review=review, has_all_prompts=all_prompts or whole, is_full=full, is_whole=whole, sessions={}
    )
    limits, steps = _bounds(format, full)
    if not whole:
        runs, limits = reviewer.reasons(all_prompts=all_prompts), replace(limits, replies=1)
    if format == "html":
        export.diffs = {diff.file: diff for diff in _diffs(reviewer, full, sealer).value}
        export.writings = reviewer.writings.of_diffs(export.diffs.values(), runs, sealer, size)
    elif not whole:  # it quotes prompts alone
        limits, steps = replace(limits, replies=0), 0
    shared = _shared_prompts(review, export.has_all_prompts)
    for id, ordinals in shared.items():
        presenter = SessionPresenter(runs[id], None, sealer, limits=limits)
        drawn = range(len(presenter.outline.prompts) + 1) if export.has_all_prompts else ordinals
        export.sessions[id] = presenter.export(drawn, steps and steps // len(shared)).value
    return sealer.seal(export)


def _shared_prompts(review: Review, has_all_prompts: bool) -> dict[str, list[int]]:
    """Return the sessions that an export draws, each with its contributing prompts. A mere guess is never drawn."""
    shared: dict[str, list[int]] = {}
    for linked in review.sessions:
        id = linked.row.session.run_id
        ordinals = [prompt.ordinal for prompt in review.prompts if prompt.session == id]
        if ordinals or (has_all_prompts and not linked.best.is_guess):
            shared[id] = ordinals
    return shared


def _bounds(format: Format, full: bool) -> tuple[Limits, int | None]:
    """Give the limits on single texts, and on the number of steps."""
    limits, steps = (_MARKDOWN_LIMITS, _MARKDOWN_STEPS) if format == "md" else (_PAGE_LIMITS, _PAGE_STEPS)
    if full:
        return replace(LIFTED_LIMITS, reply=LIFTED_LIMITS.message, replies=limits.replies), None
    return limits, steps


def _diffs(reviewer: "Reviewer", full: bool, sealer: LearningSealer) -> Sealed[list[FileDiff]]:
    review = reviewer.overview.value
    if full:
        return reviewer.diffs(range(len(review.files)), sealer=sealer)
    return reviewer.diffs(_affordable(review), count=_MOST_ROWS_OF_A_FILE, sealer=sealer)


def _affordable(review: Review) -> Iterator[int]:
    """Yield the positions of the files that fit.

    Those with explained lines come first, so that a lock file does not crowd them out.
    """
    room = _MOST_ROWS
    for position, file in sorted(enumerate(review.files), key=lambda item: not item[1].explained):
        if (rows := min(file.rows, _MOST_ROWS_OF_A_FILE)) <= room:
            room -= rows
            yield position
