"""Finds secrets that a shell carries: a literal that is fed to a command, and a command's output."""

from collections.abc import Iterator

from backstory._redact import labels, values
from backstory._redact.detector import Detector, Secret, distant_secret, lazy
from backstory._redact.lines import lone_word_below, start_of_line
from backstory._redact.values import Value

_REACH = 600
# Options of `echo`, and the format of `printf`, whose `\n` is a line break by now.
_OPTIONS = lazy(r"""(?:-[neE]{1,2} )*(?:\\*["']?%s\s?\\*["']? )?""")
# `passwd` reads the password twice. The pipe may stand on a continuation line, behind that line's margin.
_TO_PIPE = lazy(r"""(?:\n[^\s|"'\\]{1,200})?\n?[\\"']{0,8} ?(?:\\?\r?\n *[^\s|]{0,200}+[ \t]*)?(?:\|(?!\|)|(?=>))""")
_REDIRECTION = lazy("[|>]")
_COMMAND = lazy(r"(?:[^\n;&]|(?<=[\\|])\r?\n)*")
_COMMAND_SEPARATOR = lazy("[;&|(]")
_HERE_DOCUMENT = lazy(r"""-? ?[\\"']{0,8}[A-Z]{3}""")
# These read nothing but a secret, so even a plain word is one.
_READS_SECRET = lazy(
    r"--pass(?:word|phrase)-(?:stdin|fd)|--with-token|\bsudo(?: -\w+)* -\w?S|passwd\b|\bkinit\b|\bcryptsetup\b"
    r"|\bsecrets? (?:set|put|create|add|versions add)\b|secret-tool store|\bpass insert|\bkeyring set|encrypt_string"
)
_MAY_READ_SECRET = lazy(
    r"(?i)(?<![a-z])(?:secrets?|pass(?:w(?:or)?d|phrase)?|login|token|credentials?|vault|kubeseal|api.?key|env add)"
    r"(?![a-z])"
)
_FILTER = lazy(r"\s*(?:[ef]?grep|rg|sed|awk|jq|cut|tr|wc|sort|head|tail|xargs)\b")
_PRINTER = (
    r"\$ (?:cat|echo|printenv|kubectl|gcloud|aws|az|gh auth|vault|terraform output|op read|pass show|security find"
    r"|heroku|openssl rand|pwgen) |>>> |\(Pdb\) |In \[\d+\]: "
)
_PRINTING_COMMAND = lazy(_PRINTER)
_NEXT_COMMAND = lazy(r"&&|;|\n")
_GENERATORS = (b"$ openssl rand ", b"$ pwgen ")
_NAME = lazy(r"[\w.-]+")


def _piped(text: bytes, start: int, end: int) -> Iterator[Secret]:
    """Find what `echo` or `printf` writes into a pipe or a file."""
    if not _REDIRECTION().search(text, end, end + _REACH) or not (options := _OPTIONS().match(text, end)):
        return
    value = values.read_value(text, options.end())
    if value and not value.quote:
        value = Value(value.start, value.head.partition(b"|")[0])
    pipe = _TO_PIPE().match(text, value.start + len(value.head)) if value else None
    if value and pipe and (command := _COMMAND().match(text, pipe.end(), pipe.end() + _REACH)):
        yield from _fed_to(command[0], text, value)


def _redirected(text: bytes, start: int, end: int) -> Iterator[Secret]:
    """Find a here-string, or a here-document that starts with a lone word."""
    value = None
    if text.startswith(b"<<<", start):
        value = values.read_value(text, end + text.startswith(b" ", end))
    elif _HERE_DOCUMENT().match(text, end) and (line := lone_word_below(text, end)):
        value = Value(line[0], text[line[0] : line[1]][: values.JUDGED])
    if value:
        line_before = text[max(start - _REACH // 2, start_of_line(text, start)) : start]
        yield from _fed_to(_COMMAND_SEPARATOR().split(line_before)[-1], text, value)


def _fed_to(pipeline: bytes, text: bytes, value: Value) -> Iterator[Secret]:
    """Report the value if a command of the pipeline takes it as a secret."""
    commands = b"|".join(command for command in pipeline.split(b"|") if not _FILTER().match(command))
    user = value.head.find(b":") + 1 if b"chpasswd" in commands else 0
    head = value.head[user:]
    if _READS_SECRET().search(commands.partition(b">")[0]):
        is_secret = values.is_chosen(head)
    elif _MAY_READ_SECRET().search(commands):
        is_secret = values.is_unmistakable(head) and values.is_opaque(head) and b"=" not in head.rstrip(b"=")
    else:
        is_secret = b"base64" in commands and values.is_typical_password(head)
    if is_secret:
        yield distant_secret("password", (value.start + user, value.span(text)[1]))


def _printed(text: bytes, start: int, end: int) -> Iterator[Secret]:
    """Find the one word that a terminal or a debugger prints, if the command names or generates a secret."""
    command = text[start : end + _REACH].partition(b"\n")[0]
    label = next(filter(None, map(labels.label_of, _NAME().findall(command))), None)
    if command.startswith(_GENERATORS):
        label = labels.SOME_SECRET
    if label and (line := lone_word_below(text, end)):
        head = text[line[0] : line[1]][: values.JUDGED]
        is_secret = values.is_typical_password(head) or values.is_generated(head, 12)
        if is_secret and values.is_opaque(head) and b"=" not in head.rstrip(b"="):
            yield distant_secret(label.kind, line)


def output_secrets(command: bytes, output: bytes) -> Iterator[Secret]:
    """Find what `_printed` would in a tool call, which holds the command and its output apart."""
    last = b"$ " + _NEXT_COMMAND().split(command.strip()[-_REACH:])[-1].strip() + b"\n"
    if printer := _PRINTING_COMMAND().match(last):
        for found in _printed(last + output, 0, printer.end()):
            yield distant_secret(found.kind, (found.start - len(last), found.end - len(last)))


DETECTORS = (
    Detector(r"(?:echo|printf) ", _piped, starts_word=True),
    Detector("<<<?", _redirected),
    Detector(_PRINTER, _printed),
)
