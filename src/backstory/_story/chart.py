"""Sum tokens and changed lines by prompt, in few enough bars to draw."""

import math
from collections.abc import Sequence

from backstory._graph.model import FileEdit
from backstory._story.models import Bar
from backstory._transcript import totals
from backstory._transcript.ownership import Work

_MOST_BARS = 48


def bars(works: Sequence[Work]) -> list[Bar]:
    size = max(1, math.ceil(len(works) / _MOST_BARS))
    return [_bar(works[start : start + size]) for start in range(0, len(works), size)]


def _bar(works: Sequence[Work]) -> Bar:
    edits = [touch for work in works for touch in work.touches if isinstance(touch, FileEdit)]
    return Bar(
        first=works[0].ordinal,
        last=works[-1].ordinal,
        tokens=sum(totals.tokens(work.usage) for work in works),
        added=sum(edit.added for edit in edits),
        removed=sum(edit.removed for edit in edits),
    )
