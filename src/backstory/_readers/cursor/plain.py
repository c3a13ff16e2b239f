"""Read the oldest transcripts: plain text, in which a marker on a line of its own opens each message and block."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator
from textwrap import dedent

from backstory._graph.edits import split_lines
from backstory._readers.calls import Result
from backstory._readers.cursor.conversation import Conversation, unpacked
from backstory._readers.wrappers import Wrappers

_ROLES = ("user:", "assistant:")
_CALL, _RESULT, _THINKING = "[Tool call]", "[Tool result]", "[Thinking]"
_ENCLOSURES = {"<user_query>": "</user_query>", "<think>": "</think>"}
_REASONING = Wrappers("think")
_ARGUMENT = re.compile(r"  (-?\w+)(?:: ?|=)(.*)", re.DOTALL)
# These values run over many lines, unindented and unquoted, so only the arguments that may follow one can end it.
_LONG_VALUES = {
    "contents": ("path",),
    "old_string": ("new_string", "path"),
    "new_string": ("old_string", "replace_all", "path"),
    "command": ("description", "working_directory", "required_permissions", "block_until_ms", "is_background"),
    "prompt": ("description", "subagent_type", "model", "readonly"),
    "patch": (),
}


def read_plain(text: str, conversation: Conversation) -> None:
    waiting: dict[str, deque[str]] = defaultdict(deque)
    for marker, lines in _blocks(split_lines(text)):
        name, prose = marker.partition("] ")[2].strip(), lines
        if marker == "user:":
            conversation.wrapped_input("\n".join(lines))
            prose = []
        elif marker == "assistant:":
            conversation.next_response()
        elif marker.startswith(_CALL):
            arguments, prose = _arguments(lines)
            waiting[name].append(conversation.call("", name, arguments).id)
        else:
            body, prose = _indented(lines)
            queues = [calls for calls in (waiting[name], *waiting.values()) if calls]
            if marker.startswith(_RESULT) and queues:
                conversation.finish(queues[0].popleft(), Result(body or None, "unknown"))
        if said := _REASONING.strip("\n".join(prose)):
            conversation.say(said)
        if marker == "user:":
            _give_up(waiting, conversation)
    _give_up(waiting, conversation)


def _give_up(waiting: dict[str, deque[str]], conversation: Conversation) -> None:
    for calls in waiting.values():
        for id in calls:
            conversation.finish(id, Result(None, "unknown"))
    waiting.clear()


def _blocks(lines: list[str]) -> Iterator[tuple[str, list[str]]]:
    marker, closing, in_value = "", "", False
    body: list[str] = []
    for line in lines:
        bare = line.rstrip()
        # A file that is being written may well have a line `user:`, but rarely after a blank one.
        is_role = bare in _ROLES and not (in_value and body[-1])
        if not closing and (is_role or line.startswith((_CALL, _RESULT, _THINKING))):
            if marker:
                yield marker, body
            marker, body, in_value = bare, [], False
            continue
        body.append(line)
        if closing:
            closing = "" if closing in line else closing
        elif marker in _ROLES:
            closing = _ENCLOSURES.get(bare, "")
        elif marker.startswith(_CALL) and not in_value:
            in_value = line[2:].partition(": ")[0] in _LONG_VALUES
    if marker:
        yield marker, body


def _indented(lines: list[str]) -> tuple[str, list[str]]:
    """Return a block's text, and the lines after it."""
    end = next((number for number, line in enumerate(lines) if line[:1].strip()), len(lines))
    return dedent("\n".join(lines[:end])).strip(), lines[end:]


def _arguments(lines: list[str]) -> tuple[object, list[str]]:
    """Return a call's arguments, and the lines after them."""
    if lines and lines[0].startswith("*** "):
        return "\n".join(lines).strip(), []
    if not lines or not _ARGUMENT.match(lines[0]):
        body, rest = _indented(lines)
        return unpacked(body), rest
    values: dict[str, list[str]] = {}
    name, rest = "", []
    for number, line in enumerate(lines):
        argument, ends = _ARGUMENT.match(line), _LONG_VALUES.get(name)
        if argument and argument[1] not in values and (ends is None or argument[1] in ends):
            name = argument[1]
            values[name] = [argument[2]]
        elif ends is None and line[:1].strip():
            rest = lines[number:]
            break
        else:
            values[name].append(line)
    return {name: "\n".join(value).rstrip("\n") for name, value in values.items()}, rest
