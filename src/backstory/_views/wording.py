"""Put numbers, times and effects into words, the same in every view."""

import re
from collections.abc import Iterator
from contextvars import ContextVar
from datetime import datetime, tzinfo

from backstory._index.models import MATCH_END, MATCH_START, Expiring
from backstory._story.models import Excerpt, Export, MessageStep, Timeline
from backstory._terms import LEFT_OUT, Status
from backstory._text import plural
from backstory._transcript.records import Effects, Message, Prompt, Session

STEERING = {"answer": "Answer", "correction": "Correction", "plan": "Approved plan"}

_COLOUR_CODE = re.compile(r"\x1b\[[0-9;?]*[ -/]*[@-~]")
# Control characters but tab and line feed, and the marks that reorder text.
_UNSAFE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
ARCHIVED = "It is read from the archive, since its log is gone or holds less"


def printable(text: str) -> str:
    """Replace anything in a text that could steer a terminal."""
    return _UNSAFE.sub("\ufffd", _COLOUR_CODE.sub("", text).replace("\r\n", "\n").replace("\r", "\n"))


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def title(session: Session) -> str:
    return one_line(session.title) or "Untitled session"


def session_address(session: Session) -> str:
    """Return what names a session in a page's address. Two members of a team may have pushed one id."""
    return f"{session.user_email}/{session.run_id}" if session.user_email else session.run_id


def project(session: Session) -> str:
    return one_line(re.split(r"[/\\]", session.working_dir.rstrip("/\\"))[-1])


def snippet_pieces(snippet: str) -> list[str]:
    """Put a hit's snippet on one line, and split it so that every second piece is a match."""
    return re.split(f"[{MATCH_START}{MATCH_END}]", " ".join(snippet.split()))


def relative(path: str, working_dir: str) -> str:
    inside = working_dir and path.startswith((f"{working_dir}/", f"{working_dir}\\"))
    return path[len(working_dir) + 1 :] if inside else path


def amount(count: int) -> str:
    """Write a count in three figures at most: 950, 1.2k, 45k, 3.4M."""
    for size, suffix in ((10**9, "B"), (10**6, "M"), (10**3, "k")):
        if count >= size * 0.9995:
            return f"{count / size:.{int(count < size * 9.95)}f}{suffix}"
    return str(count)


def size(count: int) -> str:
    for unit, least in (("GB", 10**9), ("MB", 10**6), ("kB", 10**3)):
        if count >= least:
            return f"{count / least:,.1f} {unit}"
    return plural(count, "byte")


def expiry(expiring: Expiring) -> str:
    who = " and ".join(expiring.agents)
    return f"{who} will delete {plural(expiring.sessions, 'session')} within {expiring.days} days."


def tokens(count: int, estimated: int = 0) -> str:
    return f"{'about ' if estimated else ''}{amount(count)} tokens"


def dollars(cost: float, is_floor: bool = False) -> str:
    if is_floor and not cost:
        return "no price"
    figure = f"${cost:,.2f}" if cost >= 0.01 or not cost else f"${cost:.4f}"
    return f"≥ {figure}" if is_floor else figure


def duration(session: Session) -> str:
    if not session.started_at or not session.ended_at:
        return ""
    minutes, seconds = divmod(int((session.ended_at - session.started_at).total_seconds()), 60)
    hours, minutes = divmod(minutes, 60)
    days, hours = divmod(hours, 24)
    if days:
        return f"{days}d {hours}h"
    if hours:
        return f"{hours}h {minutes}m"
    return f"{minutes}m" if minutes else f"{seconds}s"


def age(at: datetime, now: datetime) -> str:
    seconds = (now - at).total_seconds()
    for size, unit in ((365 * 86400, "y"), (30 * 86400, "mo"), (86400, "d"), (3600, "h"), (60, "m")):
        if seconds >= size:
            return f"{int(seconds // size)}{unit}"
    return "now"


# A team server sets this for each request, since its readers need not live where it runs. None is this machine's.
READERS_ZONE: ContextVar[tzinfo | None] = ContextVar("READERS_ZONE", default=None)


def local_time(at: datetime | None, form: str = "%Y-%m-%d %H:%M") -> str:
    try:
        return at.astimezone(READERS_ZONE.get()).strftime(form) if at else ""
    except (OverflowError, OSError, ValueError):  # a date that the platform's clock cannot express
        return ""


def spans_days(start: datetime | None, end: datetime | None) -> bool:
    return bool(start and end) and local_time(start, "%F") != local_time(end, "%F")


def spent(work: Session | Prompt) -> list[str]:
    said = [tokens(work.tokens, work.estimated_tokens)] if work.tokens else []
    if work.cost_usd is not None and work.tokens:
        label = " at list price" if isinstance(work, Session) and work.cost_usd else ""
        said.append(dollars(work.cost_usd, work.cost_is_floor) + label)
    return said


def remark(status: Status) -> str:
    """Return a word for a call that did not simply succeed."""
    return {"error": "failed", "interrupted": "interrupted", "no_result": "no result"}.get(status, "")


def excerpt_of(record: Prompt | Message) -> Excerpt:
    if record.text == LEFT_OUT:
        said = f"{LEFT_OUT} This {'prompt' if isinstance(record, Prompt) else 'reply'} was left out."
        return Excerpt(said, len(said), False)
    return Excerpt(record.text, record.text_length, record.truncated)


def rest_of(excerpt: Excerpt) -> str:
    return plural(max(excerpt.length - len(excerpt.text), 1), "more character")


def range_note(session: Session) -> str:
    """Say which prompts an export holds, or nothing if it holds them all."""
    if len(session.prompts) in (0, session.prompts_total):
        return ""
    first, last = session.prompts[0].ordinal, session.prompts[-1].ordinal
    held = f"prompt {first}" if first == last else f"prompts {first}–{last}"
    return f"This file holds only {held} of {session.prompts_total}. The totals cover the whole session."


def cuts_note(export: Export, remedy: str = "") -> str:
    """Say what an export has cut, and how to have it whole. Return nothing if it has cut nothing."""
    timelines = export.timelines.values()
    steps, kept = sum(each.steps_total for each in timelines), sum(len(each.steps) for each in timelines)
    cuts = []
    if export.prompts_left_out:
        cuts.append(f"its last {plural(export.prompts_left_out, 'prompt')}")
    if kept < steps:
        cuts.append(f"{steps - kept:,} of {plural(steps, 'step')}")
    if any(text.truncated for each in timelines for text in _texts(each)):
        cuts.append("the ends of long texts")
    advice = f"; to have it whole, {remedy}" if remedy else ""
    return f"The export leaves out {' and '.join(cuts)}{advice}." if cuts else ""


def _texts(timeline: Timeline) -> Iterator[Excerpt]:
    """Yield the texts that an export draws of a prompt. An edit's diff stands for its input and its receipt."""
    yield excerpt_of(timeline.prompt)
    yield from map(excerpt_of, timeline.prompt.replies[-1:])
    for step in timeline.steps:
        if isinstance(step, MessageStep):
            if step.index != timeline.last_reply:
                yield step.text
        else:
            texts = (step.subject, step.brief or step.input, step.output)
            yield from [diff.hunks for diff in step.diffs] or [text for text in texts if text]
            yield from (note.text for note in step.steering)


def export_note(masked: int) -> str:
    return f"Exported by backstory, which masked {plural(masked, 'secret')}. Masking can miss some."


def masking_note(masked: int) -> str:
    found = f"Masked {plural(masked, 'secret')}." if masked else "Masked 0 secrets: none was recognised."
    return f"{found} Masking can miss some, so read it before you share it."


def effect_phrases(effects: Effects | None) -> list[tuple[str, str]]:
    """Return each effect worth saying, with its kind: plain, added, removed or failed."""
    if effects is None:
        return []
    phrases = [
        (effects.files_edited, plural(effects.files_edited, "file") + " edited", "plain"),
        (effects.added_lines, f"+{effects.added_lines:,}", "added"),
        (effects.removed_lines, f"−{effects.removed_lines:,}", "removed"),
        (effects.files_read, plural(effects.files_read, "file") + " read", "plain"),
        (effects.execute_calls, plural(effects.execute_calls, "command"), "plain"),
        (effects.failed_calls, f"{effects.failed_calls:,} failed", "failed"),
    ]
    said = [(phrase, kind) for count, phrase, kind in phrases if count]
    if not said and effects.tool_calls:
        return [(plural(effects.tool_calls, "tool call"), "plain")]
    return said
