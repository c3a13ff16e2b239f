"""Read from Gemini CLI's settings for how long it keeps a session."""

import re
from pathlib import Path

from backstory._errors import UnreadableLog
from backstory._readers.decoding import parse
from backstory._readers.files import read_document

_HOURS = {"h": 1, "d": 24, "w": 7 * 24, "m": 30 * 24}
_STRING_OR_COMMENT = re.compile(rb'("(?>[^"\\]|\\.)*+")|//[^\n]*|/\*.*?\*/', re.DOTALL)


def kept_days(settings: Path) -> int | None:
    """Return the whole days that a session lasts. Gemini CLI deletes nothing if it cannot make sense of the period."""
    retention = _retention(settings)
    period = re.fullmatch(r"(\d{1,9})([hdwm])", str(retention.get("maxAge", "30d")))
    if not retention.get("enabled", True) or not period:
        return None
    return int(period[1]) * _HOURS[period[2]] // 24 or None  # it refuses a period of under a day


def _retention(settings: Path) -> dict[str, object]:
    try:
        value = parse(_STRING_OR_COMMENT.sub(rb"\1", read_document(settings)))
    except UnreadableLog:
        return {}
    for key in ("general", "sessionRetention"):
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}
