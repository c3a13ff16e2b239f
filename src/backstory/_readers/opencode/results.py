"""Read how a tool call ended, and what it did to files."""

import re
from collections import Counter
from pathlib import Path, PureWindowsPath

from backstory._graph import edits
from backstory._graph.model import FileEdit, Problems, ToolCall
from backstory._readers import steering
from backstory._readers.calls import Result, arguments_text, is_array, is_object, kept_result, output_text
from backstory._readers.decoding import Decoder, parse
from backstory._readers.opencode.records import Change, State
from backstory._readers.stored import SavedOutput, pack

_STOPPED = ("Tool execution aborted", "The user rejected permission", "The user dismissed", "Cancelled")
_FEEDBACK = " with the following feedback: "
_SAVED_BY_SHELL = re.compile(rb"full output saved to [^\]]*?(\w+)[/\\]+(\w+\.out)\]")
_decode_change = Decoder(Change, Problems())
_decode_changes = Decoder(list[Change], Problems())


def read_result(call: ToolCall, state: State, data_folder: Path) -> Result:
    metadata = state.metadata
    if state.status == "error":
        stopped = state.error.removeprefix("Error: ").startswith(_STOPPED)
        typed = state.feedback or (state.error.partition(_FEEDBACK)[2] if stopped else "")
        by_person = stopped or typed or metadata.interrupted is True
        return Result(state.error, "interrupted" if by_person else "error", steering=steering.correction(typed))
    result = kept_result(state.output, pack)
    if call.verb == "execute" and metadata.exit != 0:
        ending = bytes(memoryview(state.output)[-400:])
        if b"User aborted the command" in ending:
            result.status = "interrupted"
        elif isinstance(metadata.exit, int) or metadata.timeout is True or b"after exceeding timeout" in ending:
            result.status = "error"
    elif call.verb == "edit":
        result.touches = [edit for change in _changes(call, state) if (edit := _edit(change, state))] or None
    elif call.name == "question" and isinstance(chosen := parse(metadata.answers), list):
        questions = [each.get("question") for each in steering.questions_in(parse(state.input))]
        result.steering = steering.answers(zip(questions, chosen, strict=False))
    if result.output and (saved := _saved_output(call, state, data_folder)):
        result.whole_output = SavedOutput(*saved, result.output)
    return result


def _saved_output(call: ToolCall, state: State, data_folder: Path) -> tuple[Path, str] | None:
    """Return the folder and the name of the file that holds an output which was cut."""
    if isinstance(state.metadata.output_path, str):
        return data_folder / "tool-output", PureWindowsPath(state.metadata.output_path).name
    if call.name == "shell" and (saved := _SAVED_BY_SHELL.search(bytes(memoryview(state.output)[-600:]))):
        return data_folder / "shell" / saved[1].decode(), saved[2].decode()
    return None


def _changes(call: ToolCall, state: State) -> list[Change]:
    metadata = state.metadata
    if is_array(metadata.files):
        return _decode_changes(metadata.files) or []
    change = (is_object(metadata.filediff) and _decode_change(metadata.filediff)) or Change()
    change.file, change.diff = call.subject or change.file, output_text(bytes(metadata.diff))
    return [change]


def _edit(change: Change, state: State) -> FileEdit | None:
    path, diff = change.move_path or change.file_path or change.file, change.patch or change.diff
    if not path:
        return None
    if "@@" in diff:
        return edits.from_unified(path, _reindented(diff, _quoted_lines(change, state)))
    if change.before is not None and change.after is not None:
        return edits.replacement(path, (change.before, change.after))
    return None


def _quoted_lines(change: Change, state: State) -> list[str]:
    """Return lines of the file with their true indentation."""
    if change.after:
        return edits.split_lines(change.after)
    arguments = parse(state.input)
    if not isinstance(arguments, dict):
        return edits.split_lines(arguments_text(bytes(state.input)))
    patch = [line[1:] for line in edits.split_lines(str(arguments.get("patchText", "")))]
    return patch + edits.split_lines(f"{arguments.get('newString', '')}\n{arguments.get('oldString', '')}")


def _reindented(diff: str, quoted: list[str]) -> str:
    """Put back the indentation that all of a diff's lines share, which OpenCode takes out."""
    lines = edits.split_lines(diff[diff.index("@@") :])
    originals = {line.lstrip(): line for line in quoted}
    indents = Counter(
        original.removesuffix(line[1:])
        for line in lines
        if line[1:].strip() and (original := originals.get(line[1:].lstrip(), "")).endswith(line[1:])
    )
    indent = indents.most_common(1)[0][0] if indents else ""
    return "\n".join(line[0] + indent + line[1:] if line[1:] and line[0] in "+- " else line for line in lines)
