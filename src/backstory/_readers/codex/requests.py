"""Read what a call asks for: its verb, its commands and its patches, in whichever form they come."""

import posixpath
import re

from msgspec import Raw, Struct

from backstory._graph.arguments import subject_of
from backstory._graph.body import Body, text_of
from backstory._graph.model import FileEdit
from backstory._readers.codex.records import Payload
from backstory._readers.codex.scripts import read_script
from backstory._readers.decoding import NO_JSON, compact, parse
from backstory._readers.patches import BEGIN, read_patch
from backstory._readers.tools import argument, verb_of
from backstory._terms import Verb

SCRIPT = "exec"
_APPLIES_PATCH = re.compile(r"(?m)(?:^|[;&|(])[ \t]*+apply_?patch\b")
_CHANGES_FOLDER = re.compile(r"""\s*+cd\s++(["']?)([^\n"'&;]{1,1024}?)\1[ \t]*+(?:&&|;|\n)""")
_BY_WEIGHT: tuple[Verb, ...] = ("edit", "spawn_subagent", "execute", "search", "read")


class Request(Struct, gc=False):
    verb: Verb
    commands: list[str] = []
    patches: list[tuple[str, str]] = []  # each with the folder that its paths start from, if that is another

    def edits(self) -> list[FileEdit]:
        edits = []
        for folder, patch in self.patches:
            for edit in read_patch(patch):
                edit.path = posixpath.join(folder, edit.path)
                edits.append(edit)
        return edits


class RequestedDiff(Struct, gc=False):
    """This loads one file's part of a patch, which stays on disk in its call's input."""

    name: str
    input: Body
    number: int

    def load(self) -> str:
        text = text_of(self.input)
        edits = read_request(self.name, parse(text) if text.startswith("{") else text).edits()
        return text_of(edits[self.number].diff) if self.number < len(edits) else ""


def name_of(call: Payload) -> str:
    return call.name or call.type.removesuffix("_call")


def raw_arguments(call: Payload) -> Raw:
    return call.arguments if call.arguments is not NO_JSON else call.input if call.input is not NO_JSON else call.action


def arguments_in(raw: bytes | Raw) -> object:
    """Return a function's arguments, which are JSON inside a JSON string unless the model got them wrong."""
    value = parse(raw)
    return inner if isinstance(value, str) and value[:1] == "{" and (inner := parse(value)) is not None else value


def input_text(raw: bytes) -> str:
    return compact(arguments_in(raw))


def read_request(name: str, arguments: object) -> Request:
    if name == SCRIPT and isinstance(arguments, str):
        return _script_request(arguments)
    request = Request(_verb_of(name))
    if request.verb == "execute":
        _add_command(request, command_text(arguments))
    elif request.verb == "edit":
        patch = argument(arguments, ("input", "patch")) if isinstance(arguments, dict) else arguments
        if isinstance(patch, str):
            request.patches.append(("", patch))
    return request


def command_text(arguments: object) -> str:
    words = arguments.get("command") if isinstance(arguments, dict) else None
    if isinstance(words, list) and len(words) == 2 and words[0] in ("apply_patch", "applypatch"):
        return f"apply_patch {words[1]}"  # quoting it for a shell would change the patch's lines
    return subject_of("execute", arguments)


def _verb_of(name: str) -> Verb:
    return "execute" if name in ("write_stdin", "container.exec") else verb_of(name)


def _script_request(source: str) -> Request:
    script = read_script(source)
    verbs = set(map(_verb_of, script.tools))
    request = Request(next((verb for verb in _BY_WEIGHT if verb in verbs), "other"))
    if request.verb == "edit":
        request.patches += [("", patch) for patch in script.patches]
    for command in script.commands:
        _add_command(request, command)
    return request


def _add_command(request: Request, command: str) -> None:
    request.commands.append(command)
    if BEGIN in command and _APPLIES_PATCH.search(command):
        moved = _CHANGES_FOLDER.match(command)
        request.verb = "edit"
        request.patches.append((moved[2] if moved else "", command))
