"""Split a shell command line into its commands. Nothing is run, and no input is an error."""

import re

from msgspec import Struct

# A missing closing quote ends the word anyway, which keeps the search linear.
_TOKEN = re.compile(
    r"""
      (?P<blank>(?>[ \t\r]|\\\n)++|\#[^\n]*+)
    | (?P<redirect>\d?(?:<<<|<<-?|>>|>&|>\||&>>?|>|<))
    | (?P<end>&&|\|\||[;&|\n()])
    | (?P<word>)
    """,
    re.VERBOSE,
)
_PART = re.compile(
    r"""
      "?\$\(\s{0,9}cat\ ?<<-?\ ?['"\\]?(?P<tag>\w{1,64})['"]?[ \r]{0,9}\n
    | \$'(?P<ansi>(?>[^'\\]++|\\.)*+)'?
    | '(?P<single>[^']*+)'?
    | "(?P<double>(?>[^"\\]++|\\.)*+)"?
    | \\(?P<escaped>.)
    | (?P<plain>\$\([^()\n]{0,200}\)|[^\s;&|<>()'"\\$]++|\$)
    """,
    re.VERBOSE | re.DOTALL,
)
_CLOSING = re.compile(r'\s*+\)?"?')
_QUOTED_ESCAPE = re.compile(r'\\(?:\n|([$`"\\]))')
_ESCAPE = re.compile(r"\\(.)", re.DOTALL)
_CHARACTERS = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}
_PREFIXES = frozenset("sudo env command time exec then else do if ! { xargs rtk export".split())
_ASSIGNMENT = re.compile(r"(\w++)=(.*)", re.DOTALL)
_VARIABLE = re.compile(r"\$\{?(\w++)\}?")
_LONGEST_VALUE = 300  # characters; it is paths that matter


class Command(Struct):
    words: list[str] = []  # without leading assignments, `sudo` and the like
    input: str | None = None  # a here-document or a here-string
    input_file: str = ""
    output_file: str = ""
    appends: bool = False
    is_piped: bool = False  # it reads what the command before it writes
    subshell: int = 0  # tells the outermost brackets around it from others; 0 if there are none

    @property
    def program(self) -> str:
        return self.words[0].rpartition("/")[2].removesuffix(".exe") if self.words else ""

    @property
    def operands(self) -> list[str]:
        return [word for word in self.words[1:] if not word.startswith("-")]


def split_commands(line: str) -> list[Command]:
    commands, at, redirect = [Command()], 0, ""
    awaited: list[tuple[Command, str]] = []  # here-documents, whose text starts on the next line
    variables: dict[str, str] = {}
    opened: list[int] = []  # where each open bracket is
    while at < len(line) and (token := _TOKEN.match(line, at)):
        at, command = token.end(), commands[-1]
        if token.lastgroup == "redirect":
            redirect = token[0]
        elif token.lastgroup == "end":
            if token[0] == "\n":
                for reader, tag in awaited:
                    reader.input, at = _document(line, at, tag)
                awaited = []
            elif token[0] == "(":
                opened.append(at)
            elif token[0] == ")" and opened:
                opened.pop()
            if command.words or command.output_file:
                commands.append(Command(is_piped=token[0] == "|"))
        elif token.lastgroup == "word":
            is_literal = line.startswith(("'", "\\"), at)
            word, at = _word(line, at)
            word = word if is_literal else _expanded(word, variables)
            if redirect in ("<<", "<<-"):
                awaited.append((command, word))
            elif redirect:
                _redirect(command, redirect, word)
            elif not command.words and (assignment := _ASSIGNMENT.fullmatch(word)):
                variables[assignment[1]] = assignment[2]
            elif command.words or word not in _PREFIXES:
                command.words.append(word)
                command.subshell = opened[0] if opened else 0
            redirect = ""
    return [command for command in commands if command.words]


def git_call(command: Command) -> tuple[str, list[str], str]:
    """Return the subcommand, its arguments and the folder given by `-C`. All are empty unless the program is git."""
    words, at, folder = command.words, 1, ""
    while command.program == "git" and at < len(words):
        if not words[at].startswith("-"):
            return words[at], words[at + 1 :], folder
        if words[at] == "-C" and at + 1 < len(words):
            folder = words[at + 1]
        at += 2 if words[at] in ("-C", "-c", "--git-dir", "--work-tree") else 1
    return "", [], ""


def unescape(text: str) -> str:
    return _ESCAPE.sub(lambda escape: _CHARACTERS.get(escape[1], escape[1]), text)


def _expanded(word: str, variables: dict[str, str]) -> str:
    """Expand a variable that opens a word, as in `"$dir/file"`, if the same command line has set it."""
    if (found := _VARIABLE.match(word)) and 0 < len(value := variables.get(found[1], "")) <= _LONGEST_VALUE:
        return value + word[found.end() :]
    return word


def _redirect(command: Command, operator: str, word: str) -> None:
    if operator == "<<<":
        command.input = word
    elif operator == "<":
        command.input_file = word
    elif operator.removeprefix("1") in (">", ">>", ">|") and not word.startswith("/dev/"):
        command.output_file, command.appends = word, operator.endswith(">>")


def _word(line: str, start: int) -> tuple[str, int]:
    parts, at = [], start
    while part := _PART.match(line, at):
        kind, at = part.lastgroup or "", part.end()
        text = part[kind]
        if kind == "tag":  # "$(cat <<'EOF' …)", which is how agents pass a long argument
            text, at = _document(line, at, text)
            at = closing.end() if (closing := _CLOSING.match(line, at)) else at
        elif kind == "ansi":
            text = unescape(text)
        elif kind == "double":
            text = _QUOTED_ESCAPE.sub(r"\1", text)
        parts.append(text)
    return "".join(parts), max(at, start + 1)


def _document(line: str, start: int, tag: str) -> tuple[str, int]:
    """Return a here-document's text, and where the command line goes on."""
    at = start
    while at < len(line):
        end = line.find("\n", at) + 1 or len(line)
        row = line[at:end]
        if row.strip("\t\r\n") == tag:
            return line[start:at], end
        if row.startswith(f"{tag})"):
            return line[start:at], at + len(tag)
        at = end
    return line[start:], at
