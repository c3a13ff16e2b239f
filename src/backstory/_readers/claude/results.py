"""Read a tool's result: its text, its status, and the patch that an edit really made."""

import re
from pathlib import Path, PureWindowsPath

from backstory._graph.body import text_of
from backstory._graph.model import FileEdit, Problems
from backstory._readers.calls import Result, output_text
from backstory._readers.claude.records import Block, Detail, Hunk, Record
from backstory._readers.decoding import NO_JSON, Decoder
from backstory._readers.stored import Held, Keep, SavedOutput

_REFUSALS = ("The user doesn't want to", "[Request interrupted by user")
_PREVIEW = re.compile(b"<persisted-output>")
_decode_hunks = Decoder(list[Hunk], Problems())


def read_result(record: Record, block: Block, detail: Detail, keep: Keep, saved: Path) -> Result:
    content, patch = block.content, detail.structured_patch
    result = Result(keep(content, output_text), "ok", None, None, content)
    if record.tool_denial_kind == "user-rejected" or detail.interrupted is True:
        result.status = "interrupted"
    elif block.is_error:
        result.status = "interrupted" if output_text(bytes(content)).startswith(_REFUSALS) else "error"
    elif detail.staged is True:  # held for someone's review, and the file is as it was
        result.touches = ()
    elif patch is not NO_JSON and isinstance(detail.file_path, str) and (hunks := _decode_hunks(patch)):
        lines = "".join(["\n" + "\n".join(hunk.lines) for hunk in hunks])
        # It follows a copy of the whole file, so finding its place costs more than holding a small one.
        diff = keep(patch, _diff_text) if len(patch) > 2048 else Held(bytes(patch), _diff_text)
        result.touches = [FileEdit(detail.file_path, diff, len(hunks), lines.count("\n+"), lines.count("\n-"))]
    if result.output and _PREVIEW.search(content, 0, 64):
        path = detail.persisted_output_path or text_of(result.output).partition("saved to: ")[2].partition("\n")[0]
        result.whole_output = SavedOutput(saved, PureWindowsPath(str(path)).name, result.output)
    return result


def _diff_text(patch: bytes) -> str:
    lines = []
    for hunk in _decode_hunks(patch) or ():
        lines.append(f"@@ -{hunk.old_start},{hunk.old_lines} +{hunk.new_start},{hunk.new_lines} @@")
        lines += hunk.lines
    return "\n".join(lines)
