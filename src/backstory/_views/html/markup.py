"""Make trusted markup out of a log's text, which only this module does. Everywhere else, templates escape it."""

import time
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import groupby
from typing import Any

from markdown_it.token import Token
from markupsafe import Markup, escape
from pygments import token as kinds
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name

from backstory._views.commonmark import is_followable, parse, parser
from backstory._views.wording import printable

# A lexer's expressions can backtrack, and nothing interrupts one. So only much-used lexers run, on short texts.
_LANGUAGES = set(
    """bash c c# c++ cpp cs csharp css dart diff docker dockerfile elixir go golang graphql haskell hcl html ini java
    javascript js json jsx kotlin lua make makefile php powershell py python rb rs ruby rust scala scss sh shell sql
    swift terraform toml ts tsx typescript xml yaml zig zsh""".split()
)
_ALIASES = {"yml": "yaml", "jsonc": "json", "jsonl": "json", "kt": "kotlin", "patch": "diff"}
_ALIASES |= {
    "h": "c",
    "hpp": "cpp",
    "cc": "cpp",
    "mjs": "js",
    "cjs": "js",
    "pyi": "py",
    "tf": "terraform",
    "ex": "elixir",
}
_LONGEST_HIGHLIGHTED, _LONGEST_LINE, _SECONDS_PER_BLOCK = 24_000, 300, 0.2
_CLASSES = {
    kinds.Comment: "comment",
    kinds.Keyword: "keyword",
    kinds.Operator.Word: "keyword",
    kinds.Name.Tag: "keyword",
    kinds.String: "string",
    kinds.Number: "number",
    kinds.Keyword.Constant: "number",
    kinds.Name.Function: "name",
    kinds.Name.Class: "name",
    kinds.Name.Decorator: "name",
    kinds.Generic.Inserted: "added",
    kinds.Generic.Deleted: "removed",
}


def prose(source: str) -> Markup:
    return _remembered(source) if len(source) <= 16_384 else _prose(source)


def _prose(source: str) -> Markup:
    if (tokens := parse(_PARSER, source)) is None:
        return Markup('<p class="typed">{}</p>').format(printable(source))
    for token in tokens:
        if token.type in ("heading_open", "heading_close"):  # below the page's own
            token.tag = f"h{min(int(token.tag[1]) + 2, 5)}"
        elif token.type == "table_open":
            token.attrs = {"tabindex": 0}
        elif style := token.attrs.pop("style", None):  # a column's alignment; the page's policy allows no style
            token.attrs["class"] = str(style).replace("text-align:", "align-")
        _disarm_links(token.children or ())
    return Markup(_PARSER.renderer.render(tokens, _PARSER.options, {}))


def _disarm_links(tokens: Sequence[Token]) -> None:
    tag = "a"
    for token in tokens:
        if token.type == "link_open":
            address = str(token.attrs["href"])
            tag = "a" if is_followable(address) else "span"
            followed: dict[str, Any] = {"href": address, "target": "_blank", "rel": "noreferrer noopener"}
            token.attrs = {"title": address, **(followed if tag == "a" else {"class": "reference"})}
        if token.type in ("link_open", "link_close"):
            token.tag = tag


def _code_block(_: object, tokens: Sequence[Token], index: int, *__: object) -> str:
    code, language = tokens[index].content.rstrip("\n"), tokens[index].info.strip().partition(" ")[0].lower()
    return Markup('<pre class="code"><code>{}</code></pre>').format(_highlighted(code, language))


def highlighted_lines(lines: list[str], path: str) -> list[Markup]:
    """Highlight consecutive lines of a file together, and return the markup of each."""
    drawn: list[list[Markup]] = [[]]
    code = "\n".join(printable(line.replace("\r", " ")) for line in lines)
    for name, text in _runs(code, path.rpartition("/")[2].rpartition(".")[2].lower()):
        for number, piece in enumerate(text.split("\n")):
            drawn += [[]] * bool(number)
            drawn[-1] += [_span(name, piece)] * bool(piece)
    return [Markup().join(pieces) for pieces in drawn]


def _highlighted(code: str, language: str) -> Markup:
    return Markup().join(_span(*run) for run in _runs(code, language))


def _span(name: str, text: str) -> Markup:
    return Markup('<span class="{}">{}</span>').format(name, text) if name else escape(text)


def _runs(code: str, language: str) -> list[tuple[str, str]]:
    """Return each piece of the code, with its class."""
    language, plain = _ALIASES.get(language, language), [("", code)]
    is_long = len(code) > _LONGEST_HIGHLIGHTED or max(map(len, code.split("\n"))) > _LONGEST_LINE
    if is_long or language not in _LANGUAGES or not (lexer := _lexer(language)):
        return plain
    deadline, pieces = time.thread_time() + _SECONDS_PER_BLOCK, []
    for kind, text in lexer.get_tokens(code + "\n"):
        if time.thread_time() > deadline:
            return plain
        pieces.append((_class_of(kind), text))
    runs = [(name, "".join(text for _, text in run)) for name, run in groupby(pieces, lambda piece: piece[0])]
    if "".join(text for _, text in runs) != code + "\n":  # a lexer may drop or change characters
        return plain
    return [*runs[:-1], (runs[-1][0], runs[-1][1][:-1])]


@cache
def _lexer(language: str) -> Lexer | None:
    try:
        return get_lexer_by_name(language, stripnl=False, startinline=True)
    except ValueError:  # this release of Pygments lacks it
        return None


@cache
def _class_of(kind: Any) -> str:
    return "" if kind is None else _CLASSES.get(kind) or _class_of(kind.parent)


_PARSER = parser()
_PARSER.add_render_rule("fence", _code_block)
_PARSER.add_render_rule("code_block", _code_block)
_remembered = lru_cache(maxsize=256)(_prose)
