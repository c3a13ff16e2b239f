"""Read a tool's result, without the wrapping that Gemini CLI adds for the model."""

import re
from pathlib import Path, PureWindowsPath

from backstory._graph import edits
from backstory._graph.model import Problems, ToolCall
from backstory._readers.calls import Result, is_object, kept_result
from backstory._readers.decoding import Decoder, compact, content_text, parse
from backstory._readers.gemini.records import Call, Display
from backstory._readers.stored import Keep, SavedOutput
from backstory._readers.tools import exit_code
from backstory._terms import Status

ENDINGS: dict[str, Status] = {"success": "ok", "error": "error", "cancelled": "interrupted"}
_FOOTER = ("Process Group PGID: ", "Background PIDs: ", "Signal: ", "Exit Code: ", "Error: ")  # from the last line up
_OPENING = re.compile(r"(?m)^(?:Output|Stdout): ")
_SAVED = re.compile(r"For full output see: (.{1,1000})")
_decode_display = Decoder(Display, Problems())


def read_result(call: ToolCall, record: Call, keep: Keep, saved: Path) -> Result:
    is_command = call.verb == "execute"
    result = kept_result(record.result, keep, ENDINGS[record.status], command_text if is_command else response_text)
    if is_command and result.status == "ok":
        output, footer = split_footer(response_text(bytes(record.result)))
        if output.startswith("Command was cancelled by user"):
            result.status = "interrupted"
        elif exit_code("\n".join(footer)) or any(line.startswith("Signal: ") for line in footer):
            result.status = "error"
        if result.output and output.startswith("Output too large") and (file := _SAVED.search(output)):
            result.whole_output = SavedOutput(saved, PureWindowsPath(file[1].strip()).name, result.output)
    elif call.verb == "edit" and result.status == "ok" and is_object(record.result_display):
        display = _decode_display(record.result_display) or Display()
        edit = edits.from_unified(display.file_path or call.subject, display.file_diff)
        result.touches = [edit] if edit.hunks and edit.path else None
    return result


def response_text(result: bytes) -> str:
    parts = parse(result)
    text = "\n".join(map(_part_text, parts if isinstance(parts, list) else [parts]))
    if text.endswith("\n</untrusted_context>"):
        return text.replace("<untrusted_context>\n", "", 1).removesuffix("\n</untrusted_context>")
    return text


def _part_text(part: object) -> str:
    if isinstance(part, dict) and isinstance(function := part.get("functionResponse"), dict):
        response = function.get("response")
        if isinstance(response, dict):
            response = response.get("output", response.get("error", response))
        return compact(response)
    return content_text([part])


def command_text(result: bytes) -> str:
    output, footer = split_footer(response_text(result))
    if opening := _OPENING.search(output):
        before = output[: opening.start()]
        if not before or before.startswith(("Command: ", "Output too large")):
            output = ("" if before.startswith("Command: ") else before) + output[opening.end() :]
    return "\n".join([output, *footer] if output != "(empty)" else footer)


def split_footer(text: str) -> tuple[str, list[str]]:
    """Return what a command printed, and those of the lines after it that say something."""
    footer: list[str] = []
    for label in _FOOTER:
        rest, _, last = text.rpartition("\n")
        if rest and last.startswith(label):
            text = rest
            if label != _FOOTER[0] and last.removeprefix(label) not in ("(none)", "0"):
                footer.insert(0, last)
    return text, footer
