"""Draw many sessions in a terminal: lists, hits, exposed secrets and the doctor's report."""

from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import groupby
from operator import attrgetter
from os.path import commonprefix

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from backstory._index.models import ArchiveState, DoctorReport, Exposed, Hit, Listing, Place, Row
from backstory._sealed import Sealed
from backstory._text import plural
from backstory._views import wording
from backstory._views.terminal.parts import Indented, dotted, line, text

_SHORT_ID = 8
_ARCHIVED_SIGN, _PACKED_SIGN = "*", "†"
_MOST_PLACES = 5  # of the sessions or prompts in which one secret came up
_MOST_OF_A_KIND = 100  # secrets in one category. Kinds are counted apart, so that a flood of one hides no other.
_CATEGORY_HEADINGS = {
    "token": "Vendor tokens and private keys",
    "other": "Passwords and other secrets",
    "fixture": "Probably fixtures or placeholders",
}
_NARROWEST_TITLE = 24
_WIDEST = {"Member": 32, "Project": 22, "Branch": 28, "Title": 60}
_FIGURES = ("Age", "Prompts", "Lines", "Tokens", "List price")
# While the title lacks room, columns are narrowed in this order; to 0 means dropped.
_SQUEEZES = (("Branch", 14), ("Project", 12), ("Prompts", 0), ("Branch", 0), ("Lines", 0), ("Tokens", 0), ("Agent", 0))


def draw_listing(console: Console, sealed: Sealed[Listing]) -> None:
    listing, sums, now = sealed.value, sealed.value.sums, datetime.now(UTC)
    ids = short_ids(sums.run_ids if sums else [row.session.run_id for row in listing.rows])
    has_team = any(row.session.user_email for row in listing.rows)
    _draw_table(console, [_cells(row, ids, now, has_team) for row in listing.rows])
    total = [plural(listing.total, "session")]
    if sums:
        total.append(wording.tokens(sums.tokens))
    if sums and sums.cost_usd is not None:
        total.append(f"{wording.dollars(sums.cost_usd, sums.cost_is_floor)} at list price")
    console.print()
    console.print(dotted([*total, text(f"open one with `backstory show ID{' --team' * has_team}`", "dim")]))
    if sums:
        console.print("The total covers whole sessions; `backstory usage` goes by day.", style="dim")
    if any(row.is_archived for row in listing.rows):
        console.print(f"{_ARCHIVED_SIGN} archived: its log is gone, or holds less", style="dim")
    if packed := dict.fromkeys(row.provenance for row in listing.rows if row.provenance):
        console.print(line(f"{_PACKED_SIGN} {next(iter(packed)) if len(packed) == 1 else 'from a pack'}", "dim"))
    if older := listing.total - len(listing.rows):
        console.print(f"… {plural(older, 'older session')}: raise --limit", style="cut")


def short_ids(run_ids: list[str]) -> dict[str, str]:
    """Shorten each id as far as it still tells these sessions apart. Ids that begin with a time share much."""
    ids = sorted(set(run_ids))
    shared = [0, *(len(commonprefix(pair)) for pair in zip(ids, ids[1:], strict=False)), 0]  # noqa: RUF007, RUF071
    return {id: id[: max(_SHORT_ID, shared[n] + 2, shared[n + 1] + 2)].rstrip("-") for n, id in enumerate(ids)}


def _cells(row: Row, ids: dict[str, str], now: datetime, has_team: bool) -> dict[str, Text]:
    session, totals = row.session, row.session.totals
    changed = totals and (totals.added_lines or totals.removed_lines)
    sign = _ARCHIVED_SIGN if row.is_archived else _PACKED_SIGN if row.provenance else ""
    cells = {
        "ID": line(ids[session.run_id], "cyan") + line(sign and f" {sign}", "dim"),
        "Age": line(wording.age(row.active_at, now), "dim"),
        **({"Member": line(session.user_email) or line("this machine", "dim")} if has_team else {}),
        "Agent": line(row.agent),
        "Project": line(row.project),
        "Branch": line(session.git_branch, "dim"),
        "Title": line(wording.title(session), "bold"),
        "Prompts": line(str(session.prompts_total)),
        "Lines": Text.assemble((f"+{totals.added_lines}", "added"), (f" −{totals.removed_lines}", "removed"))
        if totals and changed
        else Text(),
        "Tokens": line("~" * bool(session.estimated_tokens) + wording.amount(session.tokens)),
    }
    if session.cost_usd is not None:
        cells["List price"] = line(wording.dollars(session.cost_usd, session.cost_is_floor))
    return cells


def _draw_table(console: Console, rows: list[dict[str, Text]]) -> None:
    """Lay out a table by hand, because rich's tables take seconds over thousands of rows and cannot drop a column."""
    widths = {
        name: min(max(len(name), *(cell_len(row[name].plain) for row in rows)), _WIDEST.get(name, 200))
        for name in rows[0]
    }

    def room_for_title() -> int:
        return console.width - sum(width + 2 for name, width in widths.items() if name != "Title")

    if console.is_terminal:  # a pipe gets every column
        for name, most in _SQUEEZES:
            if room_for_title() < min(_NARROWEST_TITLE, widths["Title"]):
                widths[name] = min(widths[name], most)
                widths = {name: width for name, width in widths.items() if width}
        widths["Title"] = max(min(widths["Title"], room_for_title()), 5)
    lines = []
    for row in [{name: Text(name, "dim") for name in widths}, *rows]:
        for name, width in widths.items():
            row[name].truncate(width, overflow="ellipsis")
            row[name].align("right" if name in _FIGURES else "left", width)
        lines.append(Text("  ").join(row[name] for name in widths))
    console.print(Text("\n").join(lines), soft_wrap=True)


def draw_hits(console: Console, sealed: Sealed[list[Hit]], limit: int) -> None:
    hits = sealed.value
    for hit in hits[:limit]:
        console.print(_heading(hit.row, f"prompt {hit.ordinal}"))
        pieces = enumerate(wording.snippet_pieces(hit.snippet))
        console.print(Indented(Text().join(text(piece, "match" if n % 2 else "") for n, piece in pieces), 2))
        session = hit.row.session
        command = f"backstory show {session.run_id} --prompt {hit.ordinal}{' --team' * bool(session.user_email)}"
        console.print(Indented(line(command, "dim"), 2))
        console.print()
    if len(hits) > limit:
        console.print(f"These are the best {limit} hits. Raise --limit for more.", style="cut")


def draw_audit(console: Console, sealed: Sealed[list[Exposed]]) -> None:
    """Draw each distinct secret once, the most urgent first, with the sessions in which it came up."""
    secrets: dict[int, list[Exposed]] = {}
    for exposed in sealed.value:
        for number, exposures in groupby(sorted(exposed.exposures, key=attrgetter("secret")), attrgetter("secret")):
            secrets.setdefault(number, []).append(Exposed(exposed.row, list(exposures)))
    ordered = [secrets[number] for number in sorted(secrets)]
    for category, group in groupby(ordered, lambda sessions: sessions[0].exposures[0].category):
        console.print(_CATEGORY_HEADINGS[category], style="bold")
        kinds: Counter[str] = Counter()
        for sessions in group:
            kind = sessions[0].exposures[0].kind
            kinds[kind] += 1
            if kinds[kind] <= _MOST_OF_A_KIND:
                _draw_secret(console, sessions, is_fixture=category == "fixture")
        for kind, count in kinds.items():
            if count > _MOST_OF_A_KIND:
                console.print(
                    Indented(text(f"… {kind}: {count - _MOST_OF_A_KIND:,} more, which --json lists", "cut"), 2)
                )
        console.print()
    fixtures = sum(sessions[0].exposures[0].category == "fixture" for sessions in ordered)
    found = f"{plural(len(ordered), 'secret')} in {plural(len(sealed.value), 'session')}"
    if not ordered:
        console.print("No secrets found. The rules can miss some.")
    elif fixtures == len(ordered):
        console.print(f"{found}, and none looks real. Rotate any that is: it lies in the logs in plain text.")
    else:
        found += f", {fixtures:,} probably made up" if fixtures else ""
        console.print(f"{found}. Rotate those that are real: they lie in the logs in plain text.")


def _draw_secret(console: Console, sessions: list[Exposed], is_fixture: bool) -> None:
    first = sessions[0].exposures[0]
    times = plural(sum(exposure.count for each in sessions for exposure in each.exposures), "time")
    often = times if len(sessions) == 1 else f"{times} in {plural(len(sessions), 'session')}"
    console.print(Indented(dotted([text(first.kind, "" if is_fixture else "failed"), often]), 2))
    console.print(Indented(text(wording.one_line(first.label), "dim"), 4))
    shown = sessions[: 1 if is_fixture else _MOST_PLACES]
    for each in shown:
        console.print(Indented(_heading(each.row, f"{each.row.session.run_id} {_prompts_of(each)}"), 4))
    if len(sessions) > len(shown):
        console.print(Indented(text(f"and {len(sessions) - len(shown):,} more, which --json lists", "cut"), 4))


def _prompts_of(exposed: Exposed) -> str:
    ordinals = [str(exposure.ordinal) for exposure in exposed.exposures if exposure.ordinal]
    if not ordinals:
        return "under no prompt"
    rest = f" and {len(ordinals) - _MOST_PLACES:,} more" if len(ordinals) > _MOST_PLACES else ""
    return f"prompt{'s' * (len(ordinals) > 1)} {', '.join(ordinals[:_MOST_PLACES])}{rest}"


def _heading(row: Row, detail: str) -> Text:
    title = line(wording.title(row.session), "bold")
    title.truncate(60, overflow="ellipsis")
    when = wording.local_time(row.active_at, "%Y-%m-%d")
    origin = line("archived" if row.is_archived else row.provenance, "dim")
    return dotted(
        [
            title,
            text(detail, "cyan"),
            line(row.session.user_email),
            row.agent,
            line(row.project),
            text(when, "dim"),
            origin,
        ]
    )


def draw_doctor_report(console: Console, sealed: Sealed[DoctorReport]) -> None:
    report = sealed.value
    console.print(f"Found {plural(report.sessions, 'session')}, looking in:", style="bold")
    for place in report.places:
        console.print(_place(place), soft_wrap=True)
    sections = {"Could not be read:": report.unreadable, "Read, but not whole:": report.incomplete}
    for heading, problems in sections.items():
        if problems:
            console.print(f"\n{heading}", style="bold")
            console.print(text("\n".join(f"  {wording.one_line(problem)}" for problem in problems)), soft_wrap=True)
    absent = "" if report.config_exists else " (not there, and not needed)"
    console.print(text(f"\nCache   {report.cache} (safe to delete)\nConfig  {report.config}{absent}"), soft_wrap=True)
    if archive := report.archive:
        console.print(text(f"Archive {archive.path} ({_archive_state(archive)})"), soft_wrap=True)
    for advice in [*(_archive_advice(archive) if archive else ()), *report.advice]:
        console.print(f"\n{advice}", style="cut")


def _archive_state(archive: ArchiveState) -> str:
    states = []
    if archive.sessions:
        states.append(f"{plural(archive.sessions, 'session')} in {wording.size(archive.bytes)}, verified")
    if archive.unreadable:
        states.append(f"{plural(archive.unreadable, 'file')} could not be read")
    state = "; ".join(states) or "no sessions"
    return f"{state}; automatic" if archive.auto else state


def _archive_advice(archive: ArchiveState) -> Iterator[str]:
    if archive.expiring.sessions:
        always = "" if archive.auto else " With `auto = true` under `[archive]` in the config file, every command does."
        yield f"{wording.expiry(archive.expiring)} `backstory archive` keeps a copy.{always}"
    if archive.unreadable:
        yield "If a damaged session's log is still there, `backstory archive --verify` copies it again."


def _place(place: Place) -> Text:
    held = plural(place.sessions, "session") if place.exists else "not there"
    return text(f"  {place.agent:<13}{held:>15}  {place.path}", "" if place.sessions else "dim")
