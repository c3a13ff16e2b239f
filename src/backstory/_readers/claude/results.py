"""Read a tool's result: its text, its status, and the patch that an edit really made."""

import re
from pathlib import Path, PureWindowsPath

from backstory._graph.body import Body, text_of
from backstory._graph.model import FileEdit, Problems
from backstory._readers.calls import Result, output_text
from backstory._readers.claude.records import Block, Detail, Hunk, Record
from backstory._readers.decoding import NO_JSON, Decoder
from backstory._readers.stored import Held, Keep, SavedOutput, discard

_REFUSALS = ("The user doesn't want to", "[Request interrupted by user")
PREVIEW = re.compile(b"<persisted-output>")
_decode_hunks = Decoder(list[Hunk], Problems())


def read_result(record: Record, block: Block, detail: Detail, keep: Keep) -> Result:
    content, patch = block.content, detail.structured_patch
    result = Result(keep(content, output_text), "ok", None, None, content)
    if record.tool_denial_kind == "user-rejected" or detail.interrupted is True:
        result.status = "interrupted"
    elif block.is_error:
        result.status = "interrupted" if output_text(bytes(content)).startswith(_REFUSALS) else "error"
    elif detail.staged is True:  # held for someone's review, and the file is as it was
        result.touches = ()
    elif patch is not NO_JSON and isinstance(detail.file_path, str) and (hunks := _decode_hunks(patch)):
        signs = "".join([line[0] for hunk in hunks for line in hunk.lines if line])
        # It follows a copy of the whole file, so finding its place costs more than holding a small one.
        diff = keep(patch, _diff_text) if len(patch) > 2048 or keep is discard else Held(bytes(patch), _diff_text)
        result.touches = [FileEdit(detail.file_path, diff, len(hunks), signs.count("+"), signs.count("-"))]
    return result


def saved_output(preview: Body, detail: Detail, folder: Path) -> SavedOutput:
    """Return the whole output that a preview stands for, which was saved to a file in `folder`."""
    path = detail.persisted_output_path or text_of(preview).partition("saved to: ")[2].partition("\n")[0]
    return SavedOutput(folder, PureWindowsPath(str(path)).name, preview)


def _diff_text(patch: bytes) -> str:
    lines = []
    for hunk in _decode_hunks(patch) or ():
        lines.append(f"@@ -{hunk.old_start},{hunk.old_lines} +{hunk.new_start},{hunk.new_lines} @@")
        lines += hunk.lines
    return "\n".join(lines)
