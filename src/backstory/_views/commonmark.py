"""Read an agent's Markdown, for the views that write it out again as HTML or as Markdown."""

import re
from contextlib import suppress

import msgspec
from markdown_it import MarkdownIt
from markdown_it.token import Token

from backstory._views.wording import printable

_LONGEST_PARSED = 100_000


def parser() -> MarkdownIt:
    """Raw HTML is text, an image is a link after a `!`, and a line ends where the agent ended it."""
    options = {"html": False, "breaks": True, "xhtmlOut": False}
    return MarkdownIt("commonmark", options).enable(["strikethrough", "table"]).disable(["entity", "image"])


def parse(markdown: MarkdownIt, source: str) -> list[Token] | None:
    """Parse Markdown, or return None if it is too long to parse quickly or so deep that its end is dropped."""
    if len(source) > _LONGEST_PARSED:
        return None
    tokens = markdown.parse(_fenced_if_json(printable(source)))
    return None if any(token.level + 1 >= markdown.options["maxNesting"] for token in tokens) else tokens


def _fenced_if_json(source: str) -> str:
    """Lay out an answer that was written for a program. Read as Markdown, it would lose its backslashes and indents."""
    if source.startswith("{"):
        with suppress(msgspec.DecodeError, RecursionError):
            if len(indented := msgspec.json.format(source)) <= _LONGEST_PARSED:
                return f"```json\n{indented}\n```"
    return source


def is_followable(address: str) -> bool:
    return re.match(r"https?://|mailto:", address, re.IGNORECASE) is not None
