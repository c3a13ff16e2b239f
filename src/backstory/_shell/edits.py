"""Work out the edits that an agent makes through its shell, of which its log records only the command."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise

from backstory._graph import edits
from backstory._graph.arguments import resolve
from backstory._graph.body import Body, text_of
from backstory._graph.model import FileEdit
from backstory._readers.patches import BEGIN, read_patch
from backstory._shell.one_liners import program_edits, stream_edits
from backstory._shell.syntax import Command, git_call, split_commands, unescape
from backstory._terms import ANY_FILE

DELETION = "@@ deleted"  # the diff of a file or a folder that was removed unread

# Most commands write nothing, and are not worth splitting.
MAY_WRITE = re.compile(r"<<|(?<![2&])>|\b(?:cd|tee|sed|perl|apply|patch|python[\d.]*|node|rm|mv|cp)\b|-Content")

_INTERPRETERS = re.compile(r"python[\d.]*|node|bun|ruby")
_DRY_RUNS = {"--check", "--dry-run", "--stat", "--numstat", "--summary", "-R", "--reverse"}
_FILE_HEADER = re.compile(r"^--- ([^\n\t]++).*\n\+\+\+ ([^\n\t]++).*\n(?=@@)", re.MULTILINE)
_HERE_STRING = re.compile(r"\n['\"]@ ?\| ?(Set-Content|Add-Content|Out-File) (?:-\w*Path )?['\"]?([^\s'\"]+)")
_DEEPEST_SHELL = 3
_MOST_WRITTEN = 2**23  # characters by one command line, which could otherwise copy a text without end
_MOST_REREAD = 2**18  # likewise, of files written earlier, since a script may run itself


class Shell:
    """A session's shell remembers the files written so far, as one may later be used as a patch or a program."""

    def __init__(self, start: str) -> None:
        self.folder = self._start = start
        self._written: dict[str, Body] = {}
        self._reread = 0

    def remember(self, edit: FileEdit) -> None:
        if is_whole_file(text_of(edit.diff)):
            self._written[edit.path] = edit.diff

    def edits(self, commands: list[Command], depth: int = 0) -> Iterator[FileEdit]:
        piped: str | None = None
        budget = _MOST_WRITTEN
        if not depth:
            self._reread = 0
        for command in self._in_their_folders(commands):
            given = piped if command.is_piped else self._content(command.input_file)
            if command.input is not None:
                given = command.input
            piped = self._printed(command, given)
            for edit in self._edits(command, given, piped, depth):
                if (budget := budget - len(text_of(edit.diff))) < 0:
                    return
                edit.path = self._path(edit.path)
                self.remember(edit)
                yield edit

    def _in_their_folders(self, commands: list[Command]) -> Iterator[Command]:
        """Yield the commands, and undo a `cd` within brackets where those end."""
        for subshell, together in groupby(commands, lambda command: command.subshell):
            outside = self.folder
            yield from together
            if subshell:
                self.folder = outside

    def _edits(self, command: Command, given: str | None, printed: str | None, depth: int) -> Iterator[FileEdit]:
        program, words = command.program, command.words[1:]
        if command.output_file and printed is not None:
            yield _written(command.output_file, printed, command.appends)
        subcommand, arguments, folder = git_call(command)
        if subcommand in ("apply", "rm", "mv"):
            program, words = subcommand, arguments
        operands = [f"{folder}/{word}" if folder else word for word in words if not word.startswith("-")]
        if program in ("cd", "pushd") and operands:
            # What is computed is most often the project's own folder, as in `$(git rev-parse --show-toplevel)`.
            self.folder = self._start if operands[0].startswith(("$", "`")) else self._path(operands[0])
        elif program == "tee" and given is not None:
            yield from (_written(file, given, "-a" in words or "--append" in words) for file in operands)
        elif program in ("apply", "patch", "apply_patch", "applypatch") and _DRY_RUNS.isdisjoint(words):
            patch = given or next(filter(None, map(self._content, operands)), "".join(words[-1:]))
            yield from read_patch(patch) if BEGIN in patch else _unified(patch)
        elif program in ("rm", "mv", "cp") and "--cached" not in words:
            yield from self._file_operation(program, operands)
        elif program in ("sed", "gsed", "perl"):
            files, pairs = stream_edits(command)
            named = [ANY_FILE if re.search(r"[*$`{]", file) else file for file in files] or [ANY_FILE]
            yield from (edits.replacement(file, *pairs) for file in dict.fromkeys(named) if pairs)
        elif program == "find" and "-exec" in words and depth < _DEEPEST_SHELL:
            yield from self.edits([Command(words[words.index("-exec") + 1 : -1])], depth + 1)
        elif program in ("bash", "sh", "zsh") and depth < _DEEPEST_SHELL:
            yield from self.edits(split_commands(self._source(words, operands, given)), depth + 1)
        elif any(_INTERPRETERS.fullmatch(word.rpartition("/")[2]) for word in command.words[:3]):
            yield from program_edits(self._source(words, operands, given))

    def _file_operation(self, program: str, operands: list[str]) -> Iterator[FileEdit]:
        if program != "rm" and len(operands) == 2 and (content := self._content(operands[0])):
            # Only a draft from outside counts. What is moved within the project keeps the prompt that wrote it.
            if not self._path(operands[0]).startswith(self.folder):
                yield edits.creation(operands[1], content)
        elif program != "cp":
            removed = operands if program == "rm" else operands[:-1]
            yield from (edits.from_hunks(file, [DELETION]) for file in removed)

    def _printed(self, command: Command, given: str | None) -> str | None:
        words = command.words[1:]
        if command.program == "tee" or (command.program == "cat" and not command.operands):
            return given
        if command.program == "cat" and len(words) == 1:
            return self._content(words[0])
        if command.program == "echo":
            text = " ".join(word for word in words if word not in ("-e", "-n", "-ne", "-en"))
            return unescape(text) if words[:1] in (["-e"], ["-ne"], ["-en"]) else text
        if words[:1] == ["--"]:
            words = words[1:]
        if command.program == "printf" and words:
            before, field, after = unescape(words[0][:200] if words[1:] else words[0]).partition("%s")
            return "".join(before + word + after for word in words[1:]) if field else unescape(words[0])
        return None

    def _source(self, words: list[str], operands: list[str], given: str | None) -> str:
        """Return the program that an interpreter is given: as an argument, in a file, or as its input."""
        for flag, word in pairwise(words):
            if flag in ("-c", "-lc", "-e", "--eval"):
                return word
        return next(filter(None, map(self._content, operands[:3])), given or "")

    def _content(self, file: str) -> str | None:
        diff = self._written.get(self._path(file)) if file and self._reread < _MOST_REREAD else None
        if diff is None:
            return None
        content = text_of(diff).partition("\n+")[2].replace("\n+", "\n") + "\n"
        self._reread += len(content)
        return content

    def _path(self, file: str) -> str:
        return resolve(file[-1024:], self.folder[-1024:])


def here_string_edits(line: str, folder: str) -> Iterator[FileEdit]:
    """Yield the edits made with PowerShell's form of a here-document."""
    start = 0
    for found in _HERE_STRING.finditer(line):
        if opening := re.search(r"@['\"]\r?\n", line[start : found.start()]):
            text = line[start + opening.end() : found.start()]
            yield _written(resolve(found[2], folder), text, appends=found[1] == "Add-Content")
        start = found.end()


def is_whole_file(diff: str) -> bool:
    return diff.startswith("@@ -0,0 ")


def _written(file: str, text: str, appends: bool) -> FileEdit:
    return edits.replacement(file, ("", text)) if appends else edits.creation(file, text)


def _unified(patch: str) -> Iterator[FileEdit]:
    parts = _FILE_HEADER.split(patch)
    for old, new, hunks in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        path = (old if new.strip() == "/dev/null" else new).strip()
        yield edits.from_unified(path[2:] if path.startswith(("a/", "b/")) else path, hunks)
