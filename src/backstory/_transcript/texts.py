"""Lists the texts of a session and the files that they quote, for whoever must look at more than is shown."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import TypeVar

from backstory._graph.body import text_of
from backstory._graph.model import FileEdit, Message, Run, ToolCall

T = TypeVar("T")

_PRINTING = re.compile(r"\b(?:cat|bat|head|tail|sed|grep|rg|nl|less|type|Get-Content) ([^|;&>\n]{1,400})")
_LONGEST_COMMAND = 2000
_BATCH = 384 * 1024


def run_texts(run: Run) -> Iterator[str]:
    """Yield all the text of a run, also that of turns which no prompt owns."""
    yield from (run.title, run.agent_title)
    for turn in run.all_turns():
        yield from (turn.text, turn.plan)
        yield from event_texts(turn.events)
        yield from (text_of(touch.diff) for touch in turn.touches if isinstance(touch, FileEdit))


def event_texts(events: Iterable[Message | ToolCall]) -> Iterator[str]:
    for event in events:
        if isinstance(event, Message):
            yield event.text
        else:
            yield from (event.subject, text_of(event.input), _output(event))
            yield from (text_of(touch.diff) for touch in event.touches if isinstance(touch, FileEdit))
            yield from (text for said in event.steering for text in (said.question, said.text))


def quoted_paths(call: ToolCall) -> list[str]:
    """Return the paths of the files whose lines a call may hold, even if it failed. Of a command, they are a guess."""
    if call.touches:
        return [touch.path for touch in call.touches]
    if call.verb == "execute":
        return _printed_paths(call.subject[:_LONGEST_COMMAND])
    return [call.subject] if call.verb in ("read", "edit") else []


@lru_cache(maxsize=256)  # masking asks about each call several times
def _printed_paths(command: str) -> list[str]:
    words = (word for printed in _PRINTING.findall(command) for word in printed.split())
    return [word.strip("\"'") for word in words if "." in word or "/" in word]


def file_texts(call: ToolCall, path: str) -> Iterator[str]:
    """Yield the texts of a call that may hold lines of the file at `path`."""
    edits = [touch for touch in call.touches if isinstance(touch, FileEdit)]
    yield from (text_of(edit.diff) for edit in edits if edit.path == path)
    if len(call.touches) <= 1:
        yield _output(call)
        if call.verb == "edit":
            yield from _strings(text_of(call.input))


def batches(texts: Iterable[T], size_of: Callable[[T], int]) -> Iterator[list[T]]:
    """Group texts: enough of them to make a scan worth its start, and little to hold or to read in vain."""
    batch: list[T] = []
    size = 0
    for text in texts:
        batch.append(text)
        size += size_of(text)
        if size >= _BATCH:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _output(call: ToolCall) -> str:
    return text_of(call.whole_output or call.output or "")


def _strings(arguments: str) -> list[str]:
    """Return the strings in a tool's arguments, whose first and last lines are no lines while they are JSON."""
    strings: list[str] = []
    try:
        json.loads(arguments, object_hook=lambda fields: strings.extend(v for v in fields.values() if type(v) is str))
    except (ValueError, RecursionError):
        return [arguments]
    return strings
