"""Find every edit of a session, those that its shell commands made included. Lists, review and exports share it."""

import re
from collections.abc import Iterator
from pathlib import PureWindowsPath

from msgspec import Struct

from backstory._graph.arguments import resolve
from backstory._graph.body import text_of
from backstory._graph.model import FileEdit, Run, ToolCall
from backstory._readers.decoding import parse
from backstory._readers.registry import agent_for
from backstory._readers.tools import argument
from backstory._shell.edits import MAY_WRITE, Shell, here_string_edits
from backstory._shell.syntax import Command, git_call, split_commands
from backstory._terms import NO_STEP
from backstory._transcript.ownership import Outline, Work

# A command line can fail after it has written, and succeed though a write failed. These say that one did.
_WRITE_FAILED = re.compile(
    r'(?im)sh: .{0,80}syntax error|^sed: |File "<(?:stdin|string)>"'
    r"|patch failed|does not apply|corrupt patch|malformed patch|hunks? (?:#\d+ )?failed"
)
_FILE_REFUSED = re.compile(r"(?im)^.{0,300}(?:no such file|permission denied|read-only file|not permitted).*")
_CALL_REFUSED = re.compile(r"(?i).{0,200}(?:denied|rejected|blocked|declined|not allowed|tool_use_error)")
_OUTPUT_CHECKED = 2000  # characters


class Ran(Struct):
    """These are the commands that one call ran in the shell, and what they wrote."""

    commands: list[Command] = []
    edits: list[FileEdit] = []
    is_away: bool = False  # it worked outside the session's folder


class Step(Struct):
    """A step is one tool call of a prompt, with what it changed."""

    work: Work
    position: int  # in `work.steps`, or `NO_STEP`
    call: ToolCall | None
    edits: list[FileEdit]  # those that the log records, and then those of `ran`
    ran: Ran


def steps_of(outline: Outline) -> Iterator[Step]:
    """Yield a step for each tool call, and after each prompt's calls one for the edits that no call accounts for."""
    shell_calls = _ShellCalls(outline.run)
    for work in outline.works:
        for position, (_, call) in enumerate(work.steps):
            if isinstance(call, ToolCall):
                recorded = [touch for touch in call.touches if isinstance(touch, FileEdit)]
                for edit in recorded:
                    shell_calls.shell.remember(edit)
                ran = shell_calls.follow(call)
                yield Step(work, position, call, recorded + ran.edits, ran)
        of_calls = {id(touch) for call in work.calls for touch in call.touches}
        others = [touch for touch in work.touches if isinstance(touch, FileEdit) and id(touch) not in of_calls]
        yield Step(work, NO_STEP, None, others, Ran())


class _ShellCalls:
    """Each of a session's calls to its shell is followed: where each ran, how far it got, and what it wrote."""

    def __init__(self, run: Run) -> None:
        self.shell, self._folder, self._agent = Shell(run.working_dir), run.working_dir, agent_for(run.source)

    def follow(self, call: ToolCall) -> Ran:
        if call.shell_edits:
            return Ran(edits=list(call.shell_edits))
        ran, lines = Ran(), self._agent.command_lines(call)
        for count, line in enumerate(lines, 1):
            if "git" in line or MAY_WRITE.search(line):
                self._follow_line(call, line, ran, is_last=count == len(lines))
        if ran.edits:
            ran.edits = _unrefused(ran.edits, call)
        return ran

    def _follow_line(self, call: ToolCall, line: str, ran: Ran, is_last: bool) -> None:
        shell, commands = self.shell, split_commands(line)
        shell.folder = _stated_folder(call, self._folder) or shell.folder
        ran.commands += commands
        if not _was_stopped(call):
            ran.edits += here_string_edits(line, shell.folder)
            ran.edits += shell.edits(_before_failure(commands) if is_last and call.status == "error" else commands)
        folders = {resolve(git_call(command)[2], shell.folder) for command in commands if command.program == "git"}
        ran.is_away |= not all(map(self._is_within, folders))
        if not (self._agent.shell_keeps_folder and self._is_within(shell.folder)):
            shell.folder = self._folder

    def _is_within(self, folder: str) -> bool:
        """Tell whether a folder lies in the session's own. Windows' kind of path is used, as it takes either slash."""
        return not self._folder or folder == self._folder or PureWindowsPath(folder).is_relative_to(self._folder)


def start_of_output(call: ToolCall) -> str:
    return text_of(call.output or "")[:_OUTPUT_CHECKED]


def _was_stopped(call: ToolCall) -> bool:
    if call.status != "error":
        return call.status in ("interrupted", "no_result")  # it may still await permission
    output = start_of_output(call)
    return not output or bool(_CALL_REFUSED.match(output))


def _before_failure(commands: list[Command]) -> list[Command]:
    """Return all of a failed command line but its last pipeline, which is most often a test."""
    return commands[: max((position for position, command in enumerate(commands) if not command.is_piped), default=0)]


def _unrefused(edits: list[FileEdit], call: ToolCall) -> list[FileEdit]:
    output = start_of_output(call)
    if _WRITE_FAILED.search(output):
        return []
    refusals = "".join(_FILE_REFUSED.findall(output))
    return [edit for edit in edits if not refusals or PureWindowsPath(edit.path).name not in refusals]


def _stated_folder(call: ToolCall, base: str) -> str:
    arguments, names = parse(text_of(call.input)), ("workdir", "working_directory", "cwd", "dir_path", "directory")
    stated = argument(arguments, names) if isinstance(arguments, dict) else None
    return resolve(stated, base) if stated else ""
