"""Draw an agent's Markdown in a terminal."""

from typing import ClassVar

from markdown_it import MarkdownIt
from rich.console import Console, ConsoleOptions, RenderResult
from rich.markdown import CodeBlock, Heading, Markdown, MarkdownElement
from rich.syntax import Syntax

from backstory._views.wording import printable

# With raw HTML off, a tag stays visible as text. Rich's own parser would drop it.
_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["strikethrough", "table"]).disable(["entity", "image"])
_LONGEST_HIGHLIGHTED = 20_000


class _Heading(Heading):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        self.text.justify = "left"
        yield self.text


class _Code(CodeBlock):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        code = str(self.text).rstrip()
        lexer = self.lexer_name if console.color_system and len(code) <= _LONGEST_HIGHLIGHTED else "text"
        yield Syntax(code, lexer, theme="ansi_dark", word_wrap=True, padding=(0, 0, 0, 2))


class Prose(Markdown):
    elements: ClassVar[dict[str, type[MarkdownElement]]] = {
        **Markdown.elements,
        "heading_open": _Heading,
        "fence": _Code,
        "code_block": _Code,
    }

    def __init__(self, source: str) -> None:
        super().__init__("", hyperlinks=False)
        self.parsed = _PARSER.parse(printable(source))
        for token in (child for block in self.parsed for child in block.children or ()):
            if token.type == "softbreak":  # agents break lines on purpose
                token.type = "hardbreak"
