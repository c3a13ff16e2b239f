"""Draw an agent's Markdown in a terminal."""

from typing import ClassVar

from markdown_it.token import Token
from rich.console import Console, ConsoleOptions, RenderableType, RenderResult
from rich.markdown import CodeBlock, Heading, Markdown, MarkdownElement
from rich.syntax import Syntax

from backstory._views.commonmark import parse, parser
from backstory._views.terminal.parts import text

_PARSER = parser()  # rich's own would drop a tag, where this leaves it as text
_LONGEST_HIGHLIGHTED = 20_000


def prose(source: str) -> RenderableType:
    tokens = parse(_PARSER, source)
    return text(source) if tokens is None else _Prose(tokens)


class _Heading(Heading):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        self.text.justify = "left"
        yield self.text


class _Code(CodeBlock):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        code = str(self.text).rstrip()
        lexer = self.lexer_name if console.color_system and len(code) <= _LONGEST_HIGHLIGHTED else "text"
        yield Syntax(code, lexer, theme="ansi_dark", word_wrap=True, padding=(0, 0, 0, 2))


class _Prose(Markdown):
    elements: ClassVar[dict[str, type[MarkdownElement]]] = {
        **Markdown.elements,
        "heading_open": _Heading,
        "fence": _Code,
        "code_block": _Code,
    }

    def __init__(self, tokens: list[Token]) -> None:
        super().__init__("", hyperlinks=False)
        self.parsed = tokens
        for token in (child for block in self.parsed for child in block.children or ()):
            if token.type == "softbreak":  # agents break lines on purpose
                token.type = "hardbreak"
