"""Put usage into words and into CSV."""

import csv
import io

from msgspec.structs import astuple

from backstory._index.usage.models import PERIODS, Grouping, Summed, UsageRow, UsageTable
from backstory._sealed import Sealed
from backstory._views import wording

_WITHOUT_KEY = {"model": "unnamed model", "project": "no project", "branch": "no branch", "user": "this machine"}
_MOST_MODELS_NAMED = 5
# A spreadsheet takes a cell that starts with one of these for a formula. The last four are their full-width forms.
_FORMULA_STARTS = ("=", "+", "-", "@", "\uff1d", "\uff0b", "\uff0d", "\uff20")


def label(by: Grouping, key: str, summed: Summed) -> str:
    if not key:
        return "undated" if by in PERIODS else _WITHOUT_KEY.get(by, "unknown")
    return wording.one_line(summed.agents.get(key, key) if by == "agent" else key)


def tokens(row: UsageRow) -> str:
    return "~" * bool(row.estimated_tokens) + wording.amount(row.tokens)


def price(row: UsageRow) -> str:
    return wording.dollars(row.cost_usd, row.cost_is_floor)


def notes(summed: Summed, *, is_by_time: bool) -> list[str]:
    """Say what makes the figures less than exact."""
    said = []
    if models := [label("model", model, summed) for model in summed.unpriced_models]:
        more = len(models) - _MOST_MODELS_NAMED
        named = ", ".join(models[:_MOST_MODELS_NAMED]) + (f" and {more:,} more" if more > 0 else "")
        said.append(f"The cost is a floor: no full price is known for some calls to {named}.")
    if estimated := summed.total.estimated_tokens:
        said.append(f"{wording.tokens(estimated)} are estimates, since their agent logged no count.")
    if is_by_time and summed.roughly_dated_tokens:
        said.append(
            f"{wording.tokens(summed.roughly_dated_tokens)} were logged in bulk or without a time. They count when"
            " they were reported, or else when their prompt or session began."
        )
    return said


def as_csv(table: Sealed[UsageTable]) -> str:
    """Write the rows as `--json` names them. Every text is quoted, and none can be taken for a formula."""
    text = io.StringIO()
    csv.writer(text).writerow(UsageRow.__struct_fields__)
    rows = ([_as_cell(value) for value in astuple(row)] for row in table.value.rows)
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
    return text.getvalue()


def _as_cell(value: object) -> object:
    if not isinstance(value, str):
        return value
    cell = wording.one_line(value)
    return f"'{cell}" if cell.startswith(_FORMULA_STARTS) else cell
