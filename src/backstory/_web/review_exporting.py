"""A review as one file to share, for the page's buttons and for `review -o` alike."""

from collections.abc import Iterator

from msgspec.structs import replace

from backstory._render import LearningSealer, Sealer
from backstory._review.models import FileDiff, Review, ReviewExport
from backstory._review.queries.reviewer import Reviewer
from backstory._sealed import Sealed
from backstory._story.presenter import SessionPresenter
from backstory._web.exporting import Exported, Format, bounds

_MOST_ROWS, _MOST_ROWS_OF_A_FILE = 20_000, 2000


def export_review(
    reviewer: Reviewer, sealer: Sealer, format: Format, *, all_prompts: bool = False, full: bool = False
) -> Exported:
    sealer = sealer.for_sessions()
    runs = {id: candidate.open().run for id, candidate in reviewer.sessions().items()}
    for run in runs.values():
        sealer.learn_session(run)
    review = reviewer.overview_to_share(sealer).value
    export = ReviewExport(review=review, has_all_prompts=all_prompts, sessions={})
    limits, steps = bounds(format, full)
    if format == "md":  # it quotes prompts alone
        limits, steps = replace(limits, replies=0), 0
    else:
        diffs = _diffs(reviewer, full, sealer)
        export.diffs = {diff.file: diff for diff in diffs.value}
    wrote, sure = (
        _steps_that_wrote(export.diffs),
        {s.row.session.run_id for s in review.sessions if not s.best.is_guess},
    )
    for id, run in runs.items():
        places = {prompt.ordinal: place for place, prompt in enumerate(review.prompts) if prompt.session == id}
        if not places and not (all_prompts and id in sure):
            continue
        presenter = SessionPresenter(run, None, sealer, limits=limits)
        ordinals = range(len(presenter.outline.prompts) + 1) if all_prompts else places
        told = presenter.export(ordinals, steps and steps // max(len(sure), 1), own_title=False)
        export.sessions[id] = told.value
        for ordinal, place in places.items():
            edits = presenter.steps(ordinal, sorted(wrote.get(place, ())))
            export.edits[place] = edits.value
    return _drawn(sealer.seal(export), format)


def _diffs(reviewer: Reviewer, full: bool, sealer: LearningSealer) -> Sealed[list[FileDiff]]:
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


def _steps_that_wrote(diffs: dict[int, FileDiff]) -> dict[int, set[int]]:
    steps: dict[int, set[int]] = {}
    for line in (line for diff in diffs.values() for hunk in diff.hunks for line in hunk):
        if line.prompt is not None and line.step is not None:
            steps.setdefault(line.prompt, set()).add(line.step)
    return steps


def _drawn(sealed: Sealed[ReviewExport], format: Format) -> Exported:
    if format == "md":
        from backstory._views.review_markdown import review_markdown

        return Exported(review_markdown(sealed), sealed.masked)
    from backstory._views.html.review import review_page

    return Exported(review_page(sealed), sealed.masked)
