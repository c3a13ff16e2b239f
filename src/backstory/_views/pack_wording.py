"""Describe a pack that was just made, or a push."""

from collections.abc import Iterator

from backstory._sealed import Sealed
from backstory._story.models import PackReport, PushReport
from backstory._text import plural
from backstory._views.wording import one_line

_TITLE_WIDTH = 60


def rows(report: Sealed[PackReport]) -> Iterator[str]:
    for row in report.value.sessions:
        total, title = plural(row.prompts_total, "prompt"), one_line(row.title)
        held = f"whole, {total}" if row.whole else f"{row.prompts:,} of {total}"
        yield f"{one_line(row.run_id)}  {held:<18}  {title[:_TITLE_WIDTH]}{'…' * (len(title) > _TITLE_WIDTH)}".rstrip()


def contents(report: Sealed[PackReport]) -> str:
    return f"{_holdings(report.value)} Masking can miss some; `backstory show` reads it."


def _holdings(report: PackReport) -> str:
    sessions, range = report.sessions, one_line(report.range)
    if all(row.whole for row in sessions):
        held = f"It holds {plural(len(sessions), 'whole session')}, with all that the agent read and ran."
    else:
        prompts, source = plural(sum(row.prompts for row in sessions), "prompt"), plural(len(sessions), "session")
        held = f"It holds only {f'the reasons for {range}' if range else 'reasons'}: {prompts} of {source}."
    return f"{held} Masked {plural(report.masked, 'secret')}."


def to_push(report: Sealed[PushReport]) -> Iterator[str]:
    pack, review = Sealed(report.value.pack, report.masked), report.value.review
    yield from rows(pack)
    yield f"{_holdings(pack.value)} Masking can miss some."
    if review:
        commits, files = plural(review.commits, "commit"), plural(review.files, "file")
        yield f"Also the review of {one_line(review.branch)}: the messages of {commits}, and the diff of {files}."


def pushed(sent: int, total: int, server: str, *, has_review: bool) -> str:
    what = plural(sent, "session") if sent else "no session"
    if has_review:
        what += " and the review" if sent else " but the review"
    had = f"; it already had {plural(total - sent, 'session')}" if total > sent else ""
    return f"sent {what} to {server}{had}"
