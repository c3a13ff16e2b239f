"""Finds secrets in text and hides them.

`scan` runs a few RE2 passes for triggers, and hands each to the small check of one detector. Detectors read
UTF-8 from which `escapes` has taken JSON escapes and colour codes. `engine` maps what they find back, and masks it.
`known` finds a recognised value again elsewhere, and `by_path` adds what only a file's path gives away.
"""

from backstory._redact.emails import EMAIL
from backstory._redact.engine import Finding, Memory, Redactor, painted_over
from backstory._redact.file_kinds import is_manifest, is_telling
from backstory._redact.home import Home, home_of, user_home
from backstory._redact.rules import Rules

__all__ = [
    "EMAIL",
    "Finding",
    "Home",
    "Memory",
    "Redactor",
    "Rules",
    "home_of",
    "is_manifest",
    "is_telling",
    "painted_over",
    "user_home",
]
