"""Read what a call's output and its completion say: the text, how it ended, and what it did to files."""

import re
from collections.abc import Iterator

from msgspec import Raw, Struct

from backstory._graph import edits
from backstory._graph.body import Body, text_of
from backstory._graph.commits import announced_commits
from backstory._graph.model import FileEdit
from backstory._readers.calls import may_announce_commit
from backstory._readers.codex.records import Payload
from backstory._readers.decoding import content_text, parse
from backstory._readers.stored import Keep
from backstory._readers.tools import argument, exit_code
from backstory._terms import Status

_HEAD = 400
_REPORT_OPENINGS = ("Chunk ID:", "Wall time", "Exit code:", "Process ", "Command:", "Script ")
_COMMAND_RESULT = re.compile(r'\{\s*"(?:output|metadata|chunk_id|wall_time_seconds|exit_code|session_id)"')
_RUNNING = re.compile(r"running with (session|cell) ID ([\w-]+)")
_STOPPED = re.compile(r"aborted|Script terminated|Wall time[^\n]*\naborted|[^\n]{0,200}rejected by user")
_FAILED = re.compile(
    r"Script (?:failed|error)|(?:apply_patch verification|exec_command|write_stdin|collab \w+) failed|execution error"
    r"|failed (?:to|in sandbox)|(?:patch|exec command) rejected|unsupported (?:custom tool )?call|invalid patch"
    r"|command timed out|approval policy is|unable to locate image|err(?:or)?: ",
    re.IGNORECASE,
)
_TOOL_ERROR = re.compile(rb'^\{\s*"Err"|"is_?[eE]rror": ?true')

Commits = tuple[tuple[str, str], ...]


class Output(Struct, gc=False):
    text: Body
    status: Status = "ok"
    goes_on_as: str = ""  # the session or the cell in which the work is still running
    tells_of_work: bool = False  # of a command or a script, rather than of a refusal to run or to wait for one
    command_failed: bool = False  # one that a script ran
    commits: Commits = ()


def read_output(raw: Raw, keep: Keep) -> Output:
    output = Output(keep(raw, _output_text), commits=commits_in(raw))
    value = parse(raw)
    if isinstance(value, list) and value:
        output.command_failed = any(_unwrap(block)[1] for block in value[1:])
        value = value[0]
    text, code = _unwrap(value)
    head = text[:_HEAD]
    if code is None and head.startswith(_REPORT_OPENINGS):
        report = text.partition("\nOutput:")[0]  # what follows is the program's own, and may say anything
        head, code = report[:_HEAD], exit_code(report)
        if code is None and (running := _RUNNING.search(report)):
            output.status, output.goes_on_as = "unknown", f"{running[1]} {running[2]}"
    output.tells_of_work = code is not None or bool(output.goes_on_as) or head.startswith("Script ")
    if code is not None:
        output.status = "error" if code else "ok"
    elif _STOPPED.match(head):
        output.status = "interrupted"
    elif _FAILED.match(head):
        output.status = "error"
    return output


def commits_in(raw: Raw) -> Commits:
    return announced_commits(_output_text(bytes(raw))) if may_announce_commit(raw) else ()


def completion_status(completion: Payload) -> Status:
    if completion.status == "declined":
        return "interrupted"
    failed = completion.status == "failed" or completion.exit_code or completion.success is False
    return "error" if failed or _TOOL_ERROR.search(memoryview(completion.result)) else "ok"


def changed_files(changes: dict[str, Raw], keep: Keep) -> Iterator[FileEdit]:
    for path, change in changes.items():
        edit = _edit(path, change)
        edit.diff = keep(change, _diff_text) if len(change) > 512 else edit.diff
        yield edit


def _output_text(raw: bytes) -> str:
    value = parse(raw)
    return "\n".join(_unwrap(block)[0] for block in (value if isinstance(value, list) else [value]))


def _unwrap(block: object) -> tuple[str, int | None]:
    """Return a block's text, and its exit code where a command's result is written as JSON."""
    text = block if isinstance(block, str) else "" if block is None else content_text([block])
    if text.startswith("{") and _COMMAND_RESULT.match(text):
        result = parse(text)
        if isinstance(result, dict) and isinstance(inner := result.get("output"), str):
            facts = result.get("metadata", result)
            if isinstance(facts, dict) and facts.keys() & {"exit_code", "session_id"}:
                return inner, code if isinstance(code := facts.get("exit_code"), int) else None
    return text, None


def _edit(path: str, raw: bytes | Raw) -> FileEdit:
    change = parse(raw)
    if not isinstance(change, dict):
        return edits.from_hunks(path, ())
    kind = change.get("type")
    if kind is None and len(change) == 1:  # before changes had a `type`, it was their only key
        ((kind, inner),) = change.items()
        change = inner if isinstance(inner, dict) else change
    path = argument(change, ("move_path",)) or path
    if (content := argument(change, ("content",))) is not None:
        return edits.deletion(path, content) if kind == "delete" else edits.creation(path, content)
    return edits.from_unified(path, argument(change, ("unified_diff",)) or "")


def _diff_text(change: bytes) -> str:
    return text_of(_edit("", change).diff)
