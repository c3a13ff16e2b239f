"""Draw usage in a terminal: a table with a bar for each row."""

from rich.console import Console
from rich.text import Text

from backstory._index.usage.models import UsageRow, UsageTable
from backstory._sealed import Sealed
from backstory._views import usage_wording
from backstory._views.terminal.parts import line

_EIGHTHS = " ▏▎▍▌▋▊▉"
_NARROWEST_BAR, _WIDEST_BAR = 8, 32
_NARROWEST_KEY, _WIDEST_KEY = 10, 44
_GAP = "  "
_DROPPED_IN_TURN = ("Lines", "Sessions", "Prompts")  # while the bars lack room


def draw_usage(console: Console, sealed: Sealed[UsageTable]) -> None:
    table = sealed.value
    heading, total = table.by.capitalize(), table.summed.total
    rows = [_cells(heading, usage_wording.label(table.by, row.key, table.summed), row) for row in table.rows]
    last = _cells(heading, "Total", total)
    widths = {name: max(len(name), *(row[name].cell_len for row in (*rows, last))) for name in last}
    widths[heading] = min(widths[heading], _WIDEST_KEY)

    def room() -> int:
        return console.width - sum(width + len(_GAP) for width in widths.values())

    for name in _DROPPED_IN_TURN:
        if room() < _NARROWEST_BAR:
            del widths[name]
    widths[heading] = max(widths[heading] + min(room(), 0), min(widths[heading], _NARROWEST_KEY))

    def joined(cells: dict[str, Text]) -> Text:
        for name, width in widths.items():
            cells[name].truncate(width, overflow="ellipsis")
            cells[name].align("left" if name == heading else "right", width)
        return Text(_GAP).join(cells[name] for name in widths)

    sizes = [row.cost_usd if total.cost_usd else row.tokens for row in table.rows]
    scale = min(max(room(), 0), _WIDEST_BAR) / (max(sizes) or 1)
    lines = [joined({name: Text(name, "dim") for name in widths})]
    lines += [joined(cells) + _bar(size * scale) for cells, size in zip(rows, sizes, strict=True)]
    console.print(Text("\n").join(lines), soft_wrap=True)
    console.print(joined(last), style="bold", soft_wrap=True)


def _cells(heading: str, label: str, row: UsageRow) -> dict[str, Text]:
    changed = Text.assemble((f"+{row.added_lines:,}", "added"), (f" −{row.removed_lines:,}", "removed"))
    return {
        heading: line(label),
        "Sessions": Text(f"{row.sessions:,}"),
        "Prompts": Text(f"{row.prompts:,}"),
        "Lines": changed if row.added_lines or row.removed_lines else Text(),
        "Tokens": Text(usage_wording.tokens(row)),
        "List price": Text(usage_wording.price(row)),
    }


def _bar(cells: float) -> Text:
    if not cells:
        return Text()
    full, rest = divmod(max(round(cells * 8), 1), 8)
    return Text.assemble(_GAP, (("█" * full + _EIGHTHS[rest]).rstrip(), "cyan"))
