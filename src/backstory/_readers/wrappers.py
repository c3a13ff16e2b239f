"""Separate what a person typed from what the harness wrapped around it."""

import re
from collections.abc import Iterable, Iterator

from backstory._graph.model import Input

_SLASH_COMMAND = re.compile(r"/[A-Za-z][\w:-]*(?:\s|$)")


class Wrappers:
    """These are a harness's tags. Unknown and unclosed tags are left alone, because people paste HTML."""

    def __init__(self, *names: str) -> None:
        self._opening = re.compile(rf"<({'|'.join(map(re.escape, names))})(?: [^<>\n]{{0,1000}})?>")

    def strip(self, text: str) -> str:
        """Return the text without these tags and their contents, trimmed."""
        kept, position = [], 0
        for _, start, end, _ in self._elements(text):
            kept.append(text[position:start])
            position = end
        return "".join([*kept, text[position:]]).strip()

    def contents(self, text: str) -> dict[str, str]:
        """Return what the first of each tag holds, trimmed."""
        if not self._opening.search(text):
            return {}
        return {name: inner.strip() for name, _, _, inner in reversed(list(self._elements(text)))}

    def _elements(self, text: str) -> Iterator[tuple[str, int, int, str]]:
        position, unclosed = 0, set()
        while opening := self._opening.search(text, position):
            name, position = opening[1], opening.end()
            # Looking for a closing tag that is known to be missing would take quadratic time.
            closing = -1 if name in unclosed else text.find(f"</{name}>", position)
            if closing < 0:
                unclosed.add(name)
            else:
                inner, position = text[position:closing], closing + len(name) + 3
                yield name, opening.start(), position, inner


def inside(tag: str, text: str) -> str | None:
    """Return what lies between the first opening of `tag` and its last closing, trimmed."""
    _, _, rest = text.partition(f"<{tag}>")
    inner, closed, _ = rest.rpartition(f"</{tag}>")
    return inner.strip() if closed else None


def opens_with(text: str, openings: Iterable[str]) -> bool:
    return text.lstrip().startswith(tuple(openings))


def slash_command(name: str, arguments: str = "") -> str:
    return f"/{name.strip().removeprefix('/')} {arguments.strip()}".rstrip()


def typed_kind(typed: str) -> Input:
    """Tell a slash command, logged as it was typed, from a prompt. A path such as `/etc/hosts` is not one."""
    return Input.COMMAND if _SLASH_COMMAND.match(typed) else Input.PROMPT
