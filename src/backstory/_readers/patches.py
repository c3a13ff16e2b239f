"""Read the `*** Begin Patch` format, which Codex introduced and other agents accept."""

import re

from backstory._graph import edits
from backstory._graph.model import FileEdit

BEGIN = "*** Begin Patch"
END = "*** End Patch"
_HEADING = re.compile(r"\n\*\*\* (?:Add|Update|Delete) File:(.*)(?:\n\*\*\* Move to:(.*))?")
_EMPTY_LINE = re.compile(r"\n(?=\n)")  # one of context may lack its space
_NOT_A_CHANGE = re.compile(r"\n(?![-+ ]|@@).*")
_FURTHER_HEADERS = re.compile(r"\n@@(.*+)(?>\n@@.*+)++")  # several in a row narrow down the place of one hunk


def read_patch(text: str) -> list[FileEdit]:
    """Return an edit for each file of each patch in `text`, which may be a command that holds one."""
    parts = _HEADING.split(text.partition(BEGIN)[2].replace("\r\n", "\n"))
    sections = zip(parts[1::3], parts[2::3], parts[3::3], strict=True)
    return [_edit((moved or path).strip(), body) for path, moved, body in sections]


def patched_paths(text: str) -> list[str]:
    """Return the paths that patches change, for less work than `read_patch` takes."""
    return [(moved or path).strip() for path, moved in _HEADING.findall(text)]


def _edit(path: str, body: str) -> FileEdit:
    body = body.partition(f"\n{END}")[0]
    if _NOT_A_CHANGE.search(body):
        body = _NOT_A_CHANGE.sub("", _EMPTY_LINE.sub("\n ", "\n" + body.strip("\n")))
    if body and not body.startswith("\n@@"):
        body = f"\n@@{body}"
    return edits.from_hunks(path, [_FURTHER_HEADERS.sub(r"\n@@\1", body)[1:]])
