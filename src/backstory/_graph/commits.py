"""Git's announcement of a new commit, in a command's output."""

import re

# `[main 1a2b3c4] Subject`, `[main (root-commit) 1a2b3c4] …`, `[detached HEAD 1a2b3c4] …`, in any language.
_ANNOUNCEMENT = re.compile(r"(?m)^(?:Output: )?\[[^\s\[]{1,255} (?:[^\]\n]{1,40} )?([0-9a-f]{7,64})\] (.*)")


def announced_commits(output: str) -> tuple[tuple[str, str], ...]:
    """Return the abbreviated hash and the subject of each commit that the output announces."""
    if "] " not in output:
        return ()
    return tuple((found[1], found[2].rstrip()) for found in _ANNOUNCEMENT.finditer(output))
