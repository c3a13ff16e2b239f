"""Say what is missing from, or odd about, a session."""

from backstory._graph.model import Packing, Problems, Run
from backstory._terms import LEFT_OUT
from backstory._text import plural
from backstory._transcript.ownership import Outline

NESTING_LIMIT = 64


def warnings(outline: Outline, *, is_growing: bool = False) -> list[str]:
    """List the warnings. While a log is growing, an unfinished last line is only one that is being written."""
    found = _problems(outline.run.problems, is_growing)
    if outline.deepest > NESTING_LIMIT:
        found.append(f"subagents nest over {NESTING_LIMIT} deep; all are counted, but deeper ones are drawn flat")
    if outline.run.parent_id:
        found.append(f"this is a subagent's log; its parent is session {outline.run.parent_id[:100]}")
    return found


def provenance(run: Run) -> str:
    """Say that a session was pushed or packed, by whom, and what it lacks. A log needs no such words."""
    if run.user_email:  # who that is stands beside it, where it is not masked
        origin = "This session was pushed to the team."
    elif run.packing is None:
        return ""
    else:
        origin = f"From a pack{_by(run.packing) or ' that names no author'}."
    if not run.is_reduced:
        return "" if run.user_email else f"{origin} It holds the whole session."
    lacks = f"{LEFT_OUT} marks what was left out, as were the calls' inputs and outputs"
    return f"{origin} It holds only the reasons for some commits: {lacks}."


def brief_provenance(run: Run) -> str:
    """Say in a few words, for a list, that a session was read from a pack."""
    if run.packing is None or run.user_email:
        return ""
    origin = f"from a pack{_by(run.packing)}"
    return f"reasons {origin}" if run.is_reduced else origin


def _by(packing: Packing) -> str:
    return f" by {' and '.join(packing.authors)} (unverified)" if packing.authors else ""


def loss(outline: Outline) -> str:
    """Return the warning that even a list must give, with `{}` for the session. Most sessions need none."""
    if outline.run.problems.is_damaged:
        return "only a part of {} is counted, as a compressed file is damaged or cut short"
    if _is_mostly_unknown(outline):
        return "most records of {} are damaged or of a kind that this release of backstory does not know"
    return ""


def _is_mostly_unknown(outline: Outline) -> bool:
    """Return whether most of a log was of no use, as when its agent has changed the format."""
    problems = outline.run.problems
    if problems.records:
        known = problems.records - problems.unknown
    else:  # the reader does not count them, but each has left a step
        known = outline.turn_count + sum(len(work.steps) for work in outline.works)
    return problems.unknown + problems.skipped > known


def _problems(problems: Problems, is_growing: bool) -> list[str]:
    counts = {
        "skipped {} that could not be read": problems.skipped + (0 if is_growing else problems.unfinished),
        "skipped {} of an unknown type": problems.unknown,
        "repaired {} with a broken character or a field of the wrong type": problems.repaired,
    }
    return [*(line.format(plural(count, "record")) for line, count in counts.items() if count), *problems.notes]
