"""Say what a call to one of Cline's tools acted on, how it ended and what it did to files."""

import re
import shlex
from typing import Any

from backstory._graph import edits
from backstory._graph.model import FileRead, Touch
from backstory._readers.decoding import compact, content_text, parse
from backstory._readers.steps import Call
from backstory._readers.tools import argument, file_argument, touches_of, verb_of
from backstory._readers.wrappers import inside
from backstory._terms import Status, Verb

_VERBS: dict[str, Verb] = {
    "read_files": "read",
    **dict.fromkeys(("editor", "write_to_file", "replace_in_file", "new_rule"), "edit"),
    **dict.fromkeys(("search_codebase", "search_files", "list_files", "list_code_definition_names"), "search"),
    **dict.fromkeys(("run_commands", "execute_command"), "execute"),
    **dict.fromkeys(("spawn_agent", "team_run_task"), "spawn_subagent"),
}
_QUESTIONS = ("ask_question", "ask_followup_question")
_REFUSALS = (
    *("The user denied th", "User denied the tool execution", "This tool call was rejected by the user"),
    *("Tool execution was cancelled", "Task cancelled", "Task was interrupted", "Skipping tool "),
)
_FAILED = re.compile(
    r"The tool execution failed|Command failed with exit code|Access to .{1,1000} is blocked|Tool \[\w+\] was not exec"
)
_EXIT_UNKNOWN = ("Command executed.", "Command is still running")
_LINE_RANGE = re.compile(r":\d+-(?:\d+|EOF)$")
_NUMBERED_CHANGE = re.compile(r"(?m)^([-+])\d+: ?(.*)")
_BLOCK_MARK = re.compile(r"(?m)^(?:[-<]{3,} (SEARCH)>?|(=)={2,}|[+>]{3,} (REPLACE)>?)\r?(?:\n|\Z)")


def verb_for(name: str) -> Verb:
    return "spawn_subagent" if name.startswith("subagent_") else _VERBS.get(name) or verb_of(name)


def subject_for(call: Call) -> str | None:
    """Return what a call acted on, or None if it stands under the usual name. One call can act on several things."""
    arguments = call.arguments
    if call.verb == "execute":
        commands = [_command_line(command) for command in _several(arguments, "commands", "input") or [arguments]]
        # Each runs in a shell of its own, so a change of directory must not reach the next.
        return "\n".join(f"({line}\n)" if len(commands) > 1 and "cd " in line else line for line in commands)
    if call.verb == "spawn_subagent":
        return argument(arguments, ("task", "prompt"))
    named = _several(arguments, "files", "file_paths", "paths", "queries", "regex", "question")
    return "\n".join(each if isinstance(each, str) else file_argument(each) for each in named) or None


def _several(arguments: dict[str, Any], *names: str) -> list[Any]:
    value: Any = next((arguments[name] for name in names if arguments.get(name)), [])
    return value if isinstance(value, list) else [value]


def _command_line(command: object) -> str:
    if not isinstance(command, dict):
        return compact(command)
    program, words = argument(command, ("command", "cmd")) or "", command.get("args")
    return shlex.join([program, *map(str, words)]) if isinstance(words, list) and words else program


def finish(call: Call, content: object, is_error: bool | None) -> None:
    """Give a call its result: a text, or a report on each thing that it was asked to do. A task states no errors."""
    reports = _reports(content)
    texts = [_report_text(report, is_one=len(reports) == 1) for report in reports]
    call.output = output = "\n\n".join(texts) if reports else content_text(content)
    done = [report for report in reports if report.get("success")]
    # A read has done its job for the files that it could read.
    if len(done) < len(reports) and not (done and call.verb == "read"):
        is_error = True
    call.status = "ok" if is_error is False else _status(output, bool(is_error))
    if call.status == "interrupted":
        call.correction = inside("feedback", output) or ""
    elif call.status == "ok" and call.name in _QUESTIONS:
        answer = inside("answer", output) if output.startswith("<answer>") else output
        call.answers = {str(call.arguments.get("question", "")): answer or ""}
    elif call.status == "ok" and call.name == "read_files":
        call.touches = [FileRead(_LINE_RANGE.sub("", str(report.get("query")))) for report in done]
    elif call.status == "ok":
        call.touches = _touches(call, output)


def _reports(content: object) -> list[dict[str, Any]]:
    value = parse(content) if isinstance(content, str) and content.startswith(("{", "[{")) else content
    found: list[Any] = value if isinstance(value, list) else [value]
    are_reports = all(isinstance(each, dict) and ("success" in each or each.keys() == {"error"}) for each in found)
    return found if are_reports else []


def _report_text(report: dict[str, Any], is_one: bool) -> str:
    text = content_text(report.get("result") or report.get("error") or "")
    return text if is_one else f"{report.get('query')}\n{text}"


def _status(output: str, is_error: bool) -> Status:
    if output.startswith(_REFUSALS):
        return "interrupted"
    if is_error or _FAILED.match(output):
        return "error"
    return "unknown" if output.startswith(_EXIT_UNKNOWN) else "ok"


def _touches(call: Call, output: str) -> list[Touch]:
    arguments, path = call.arguments, file_argument(call.arguments) or argument(call.arguments, ("absolutePath",))
    if path and call.name == "replace_in_file":
        return [edits.replacement(path, *_search_and_replace(argument(arguments, ("diff",)) or ""))]
    if not path or call.name != "editor":
        return touches_of(call.verb, {"path": path, **arguments})
    old, new = argument(arguments, ("old_text",)) or "", argument(arguments, ("new_text",)) or ""
    if output.startswith("File created"):
        return [edits.creation(path, new)]
    # The result has whole lines, where the arguments may quote only a part of one.
    if (changes := _NUMBERED_CHANGE.findall(output)) and "\n... diff truncated" not in output:
        old, new = ("".join(f"{line}\n" for sign, line in changes if sign == side) for side in "-+")
    return [edits.replacement(path, (old, new))]


def _search_and_replace(diff: str) -> list[tuple[str, str]]:
    """Return the old and the new text of each block. A row of `=` in the new text is no divider."""
    pairs, start, old = [], None, None
    for marker in _BLOCK_MARK.finditer(diff):
        if marker[1]:
            start, old = marker.end(), None
        elif marker[2] and start is not None and old is None:
            old, start = diff[start : marker.start()], marker.end()
        elif marker[3] and old is not None:
            pairs.append((old, diff[start : marker.start()]))
            start = old = None
    return pairs
