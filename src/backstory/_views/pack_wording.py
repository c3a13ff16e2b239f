"""How a pack that was just made is described."""

from collections.abc import Iterator

from backstory._sealed import Sealed
from backstory._story.models import PackReport
from backstory._text import plural
from backstory._views.wording import one_line

_TITLE_WIDTH = 60


def rows(report: Sealed[PackReport]) -> Iterator[str]:
    for row in report.value.sessions:
        total, title = plural(row.prompts_total, "prompt"), one_line(row.title)
        held = f"whole, {total}" if row.whole else f"{row.prompts:,} of {total}"
        yield f"{one_line(row.run_id)}  {held:<18}  {title[:_TITLE_WIDTH]}{'…' * (len(title) > _TITLE_WIDTH)}".rstrip()


def contents(report: Sealed[PackReport]) -> str:
    sessions, range = report.value.sessions, one_line(report.value.range)
    if all(row.whole for row in sessions):
        held = f"It holds {plural(len(sessions), 'whole session')}, with all that the agent read and ran."
    else:
        prompts, source = plural(sum(row.prompts for row in sessions), "prompt"), plural(len(sessions), "session")
        held = f"It holds only {f'the reasons for {range}' if range else 'reasons'}: {prompts} of {source}."
    return f"{held} Masked {plural(report.value.masked, 'secret')}. Masking can miss some; `backstory show` reads it."
