"""What goes into a file to share, for the viewer's buttons and for `-o` alike."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from msgspec.structs import replace

from backstory._library.handle import SessionHandle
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
    chosen = asked[: None if full else _MOST_PROMPTS]
    ordinals = range(total + 1) if len(chosen) == total else chosen  # a whole session has its work under no prompt too
    export = presenter.export(ordinals, steps, only_essentials=format == "md" and not full)
    export.value.prompts_left_out = len(asked) - len(chosen)
    return export


def export_review(
    reviewer: "Reviewer", sealer: Sealer, format: Format, *, all_prompts: bool = False, full: bool = False
) -> Sealed[ReviewExport]:
    sealer = sealer.for_sessions()
    runs = {id: copy.open().run for id, copy in reviewer.sessions().items()}
    for run in runs.values():
        sealer.learn_session(run)
    review = reviewer.overview_to_share(sealer).value
    export = ReviewExport(review=review, has_all_prompts=all_prompts, sessions={})
    limits, steps = _bounds(format, full)
    if format == "md":  # it quotes prompts alone
        limits, steps = replace(limits, replies=0), 0
    else:
        export.diffs = {diff.file: diff for diff in _diffs(reviewer, full, sealer).value}
    wrote = _steps_that_wrote(export.diffs.values())
    sure = {linked.row.session.run_id for linked in review.sessions if not linked.best.is_guess}
    for id, run in runs.items():
        places = {prompt.ordinal: place for place, prompt in enumerate(review.prompts) if prompt.session == id}
        if places or (all_prompts and id in sure):
            presenter = SessionPresenter(run, None, sealer, limits=limits)
            ordinals = range(len(presenter.outline.prompts) + 1) if all_prompts else places
            share = steps and steps // max(len(sure), 1)
            export.sessions[id] = presenter.export(ordinals, share, own_title=False).value
            for ordinal, place in places.items():
                export.edits[place] = presenter.steps(ordinal, sorted(wrote.get(place, ()))).value
    return sealer.seal(export)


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
    """Files with explained lines come first, so that a lock file does not crowd them out."""
    room = _MOST_ROWS
    for place, file in sorted(enumerate(review.files), key=lambda item: not item[1].explained):
        if (rows := min(file.rows, _MOST_ROWS_OF_A_FILE)) <= room:
            room -= rows
            yield place


def _steps_that_wrote(diffs: Iterable[FileDiff]) -> dict[int, set[int]]:
    steps: dict[int, set[int]] = {}
    for line in (line for diff in diffs for hunk in diff.hunks for line in hunk):
        if line.prompt is not None and line.step is not None:
            steps.setdefault(line.prompt, set()).add(line.step)
    return steps
