"""Draw in a terminal why some lines are there: the chain of reasons, the edit, the commit and the session."""

from collections.abc import Iterator

from rich.console import Console
from rich.text import Text

from backstory._reasons.models import EditExcerpt, EditRow, Quotation
from backstory._review.models import LineReasons, Why
from backstory._sealed import Sealed
from backstory._text import plural, shortened, unstyled
from backstory._views import review_wording, wording
from backstory._views.terminal.parts import Indented, dotted, line, text
from backstory._views.terminal.review import Sources

_MARGIN = 11
_USUAL_WIDTH = 120  # columns in which a whole chain fits one screen
_MOST_ROWS = 24
_LONGEST_ROW = 300  # characters
_BODY_CHARACTERS = 200
_ROW_STYLES = {"+": "added", "-": "removed", " ": "dim"}


def share_of_screen(console: Console) -> float:
    """Return how much of a chain's usual size fits one screen of this width."""
    return min(max((console.width - _MARGIN) / (_USUAL_WIDTH - _MARGIN), 0.5), 1)


def draw_why(console: Console, sealed: Sealed[Why], full: bool) -> None:
    """Draw each run of lines. A quotation that an earlier run has shown is not repeated."""
    why, sources = sealed.value, Sources(sealed.value.sessions)
    seen: dict[tuple[str, str], str] = {}
    for count, reasons in enumerate(why.reasons):
        first, last = reasons.lines[0].number, reasons.lines[-1].number
        span = f"{first}-{last}" if last > first else str(first)
        if count:
            console.print()
        console.print(Text.assemble(line(f"{why.path}:{span}", "accent"), "  ", text(_headline(reasons), "bold")))
        console.print()
        for said in reasons.chain.quotations:
            where = seen.setdefault((said.kind, said.text), span)
            console.print(_labelled(said.kind, _words(said) if where == span else text(f"as for {where}", "dim")))
        if reasons.chain.quotations:
            console.print()
        for label, content in _facts(reasons, sources, full):
            console.print(_labelled(label, content))
        if reasons.cause and (command := sources.command(reasons.cause)):
            console.print(text(f"{'':{_MARGIN}}{command}", "dim"), soft_wrap=True)


def _labelled(label: str, content: Text) -> Indented:
    return Indented(content, _MARGIN, label.capitalize())


def _words(said: Quotation) -> Text:
    """Draw a quotation without its blank lines, in bold if the person typed it."""
    lines = "\n".join(row.rstrip() for row in said.text.split("\n") if row.strip())
    return text(lines, "bold") if said.kind in review_wording.TYPED else text(unstyled(lines))


def _headline(reasons: LineReasons) -> str:
    if reasons.cause:
        return wording.one_line(reasons.chain.headline or review_wording.asked(reasons.cause))
    return reasons.unexplained or ""


def _facts(reasons: LineReasons, sources: Sources, full: bool) -> Iterator[tuple[str, Text]]:
    hunks = reasons.edit.hunks if reasons.edit else []
    if reasons.edit:
        yield "edit", _edit_title(reasons.edit)
    if reasons.within and not any(row.text == reasons.within for hunk in hunks for row in hunk.rows):
        yield "in", line(reasons.within, "dim")
    rows = [row for hunk in hunks for row in hunk.rows]
    if not any(row.line for row in rows):  # there is no edit, or the lines have been reformatted beyond recognition
        rows += [EditRow(" ", each.text, each.truncated, each.number) for each in reasons.lines]
    shown = rows if full else rows[:_MOST_ROWS]
    indent = min((len(row.text) - len(row.text.lstrip()) for row in shown if row.text.strip()), default=0)
    yield from ((f"{row.line} ▶" if row.line else "", _row(row, indent, full)) for row in shown)
    if len(shown) < len(rows):
        yield "", text(f"… {plural(len(rows) - len(shown), 'more line')}: add --full", "cut")
    if reasons.mover:
        yield "moved by", line(review_wording.headline(reasons.mover))
    if commit := reasons.commit:
        oid, day = text(commit.oid[: review_wording.SHORT_OID], "yellow"), wording.local_time(commit.at, "%Y-%m-%d")
        yield "commit", dotted([Text.assemble(oid, " ", line(commit.subject)), text(day, "dim")])
        if body := wording.one_line("".join(review_wording.body(commit))):
            yield "", text(body if full else shortened(body, _BODY_CHARACTERS), "dim")
    else:
        yield "commit", text("not committed yet", "dim")
    if reasons.cause:
        yield "session", sources.prompt(reasons.cause)


def _edit_title(edit: EditExcerpt) -> Text:
    shown = sum(len(hunk.rows) for hunk in edit.hunks)
    part = f"{shown:,} of {plural(shown + edit.rows_left_out, 'line')}" if edit.rows_left_out else ""
    details = (text(detail, "dim") for detail in (edit.tool, "by a subagent" * edit.by_subagent, part))
    return dotted([line(edit.path), *details])


def _row(row: EditRow, indent: int, full: bool) -> Text:
    """Draw a row of the edit. Only the lines that were asked about may take up more than one row of the screen."""
    code = row.text[indent:] if full else row.text[indent : indent + _LONGEST_ROW]
    is_cut = row.truncated or len(code) < len(row.text) - indent
    drawn = text(f"{row.sign} {code.expandtabs(4)}{' …' * is_cut}".replace("\r", ""), _ROW_STYLES[row.sign])
    if row.line:
        drawn.stylize("bold not dim")
    elif not full:
        drawn.no_wrap, drawn.overflow = True, "ellipsis"
    return drawn
