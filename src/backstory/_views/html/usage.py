"""Lay out the usage page: its chart, its words for periods, and the addresses that its links lead to."""

import math
from datetime import date
from urllib.parse import urlencode

from backstory._index.usage.models import DEFAULT_DAYS, Bar, Period, UsageOverview, UsageRow
from backstory._sealed import Sealed
from backstory._views import usage_wording, wording
from backstory._views.html.engine import render

SESSIONS_AT_FIRST = 20
_COLOURS = 5  # the dearest models each have one, and the rest share another
_MOST_TICKS = 6


def overview(sealed: Sealed[UsageOverview], sessions: int) -> str:
    """Draw the page's content, with at most so many sessions."""
    page = _Page(sealed.value)
    return render("usage_overview.html", usage=sealed.value, page=page, room=sessions, usage_wording=usage_wording)


class _Page:
    def __init__(self, usage: UsageOverview) -> None:
        self._usage, self._size = usage, usage.choice.size
        self.top = _rounded_up(max((self._size(bar.total) for bar in usage.bars if bar.total), default=0))
        self.tick_every = math.ceil(len(usage.bars) / _MOST_TICKS)

    def link(self, **changes: object) -> str:
        """Return the address of this page with some parameters changed. An empty value removes one."""
        choice, selected = self._usage.choice, self._usage.selected
        now = {"days": choice.days, "step": choice.step, "measure": choice.measure, "period": selected and selected.key}
        defaults = {"days": DEFAULT_DAYS, "measure": "cost"}
        values = dict([*now.items(), *choice.only.items(), *changes.items()])
        kept = {name: value for name, value in values.items() if value not in (None, "", defaults.get(name))}
        return f"?{urlencode(kept)}"

    def figure(self, row: UsageRow) -> str:
        return usage_wording.price(row) if self._usage.choice.measure == "cost" else usage_wording.tokens(row)

    def axis(self) -> list[str]:
        """Label the top and the middle of the chart."""
        is_cost, marks = self._usage.choice.measure == "cost", (self.top, self.top / 2)
        return [wording.dollars(mark).removesuffix(".00") if is_cost else wording.amount(int(mark)) for mark in marks]

    def colour(self, model: str) -> int:
        dearest = self._usage.models[:_COLOURS]
        return dearest.index(model) if model in dearest else _COLOURS

    def stack(self, bar: Bar) -> list[tuple[int, float, float]]:
        """Return the colour, the top and the height of each layer of a bar, in hundredths of the chart's height."""
        layers, top = [], 100.0
        for row in sorted(bar.models, key=lambda row: self.colour(row.key)):
            if height := 100 * self._size(row) / self.top:
                top -= height
                layers.append((self.colour(row.key), round(top, 2), round(height, 2)))
        return layers

    def share(self, row: UsageRow) -> float:
        return round(100 * self._size(row) / (self._size(self._usage.summed.total) or 1), 1)

    def name(self, bar: Bar) -> str:
        day = _day(bar.start)
        names: dict[Period, str] = {"day": f"{bar.start:%A} {day}", "week": f"Week of {day}"}
        return names.get(self._usage.step, f"{bar.start:%B %Y}")

    def tick(self, bar: Bar) -> str:
        return f"{bar.start:%b %Y}" if self._usage.step == "month" else f"{bar.start.day} {bar.start:%b}"

    def heading(self) -> str:
        if self._usage.selected:
            return self.name(self._usage.selected)
        return " to ".join(map(_day, dict.fromkeys(self._usage.span))) if self._usage.span else "All time"


def _day(day: date) -> str:
    return f"{day.day} {day:%B %Y}"


def _rounded_up(size: float) -> float:
    """Return the least round number that is no smaller, and whose half is round too."""
    if size <= 0:
        return 2
    magnitude = 10.0 ** math.floor(math.log10(size))
    return next(factor * magnitude for factor in (1, 1.2, 1.6, 2, 3, 4, 6, 8, 10) if factor * magnitude >= size)
