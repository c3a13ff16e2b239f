"""Write text from a log into Markdown, where it must stay text: no HTML, no image, nobody notified."""

import re
from collections.abc import Iterable
from urllib.parse import unquote

from markdown_it.tree import SyntaxTreeNode

from backstory._views.commonmark import is_followable, parse, parser
from backstory._views.wording import one_line, printable

_PARSER = parser()
_GAP = "&#8203;"  # a space of no width
# An underscore within a word means nothing, and neither does a list's or a heading's mark within a line.
_ACTIVE = re.compile(r"[\\`*\[\]~|$]|(?<![^\W_])_|_(?![^\W_])|^[-+=#:]|(?<=\s)#(?=#*$)|!$|(?<=\d)[.)](?=\s|$)")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
# GitHub notifies a `@name`, and links to or even closes `#12` and `GH-12`. GitLab also knows `!12`.
_REFERENCE = re.compile(r"(@|[#!](?=\d)|\bGH-(?=\d))", re.IGNORECASE)
# The address of an issue would leave a note in that issue, unless it is code.
_ISSUE = re.compile(
    r"((?:https?://|www\.)[\w./:-]{1,300}?/(?:issues|pull|discussions|merge_requests)/\d+)", re.I | re.A
)
# GitHub draws or applies a block in these languages, where it shows any other.
_ACTED_ON = {"mermaid", "geojson", "topojson", "stl", "math", "suggestion"}
_WRAPPERS = {"em": "*", "strong": "**", "s": "~~"}


def text(content: str) -> str:
    """Escape plain text, on one line."""
    return _escaped(one_line(content))


def html(content: str) -> str:
    """Escape plain text for a line of HTML, in which Markdown means nothing."""
    pieces = enumerate(_ISSUE.split(one_line(content)))
    return "".join(f"<code>{piece}</code>" if n % 2 else _inert(piece.translate(_ENTITIES)) for n, piece in pieces)


def typed(content: str) -> str:
    """Escape what a person typed, so that `__init__` stays so and lines keep their breaks and indents."""
    paragraphs = re.split(r"\n\s*\n", printable(content).expandtabs(4).strip())
    return "\n\n".join("\\\n".join(map(_indented, paragraph.split("\n"))) for paragraph in paragraphs)


def code(content: str) -> str:
    """Write a code span, on one line."""
    content = one_line(content)
    ticks, pad = _ticks(content, 1), " " if "`" in content else ""
    return f"{ticks}{pad}{content}{pad}{ticks}" if content else ""


def fenced(content: str, language: str = "") -> str:
    content = printable(content).rstrip("\n")
    is_shown = re.fullmatch(r"[\w+#-]{1,20}", language) and language.lower() not in _ACTED_ON
    ticks = _ticks(content, 3)
    return f"{ticks}{language if is_shown else ''}\n{content}\n{ticks}"


def quoted(markdown: str) -> str:
    return "\n".join(f"> {line}" if line else ">" for line in markdown.split("\n"))


def prose(source: str) -> str:
    """Write Markdown anew from its parse, so that nothing in it passes through unread."""
    if (tokens := parse(_PARSER, source)) is None:
        return fenced(source)
    try:
        return _blocks(SyntaxTreeNode(tokens))
    except RecursionError:  # emphasis nests without a bound
        return fenced(source)


def _indented(line: str) -> str:
    return "&nbsp;" * (len(line) - len(line.lstrip())) + text(line)


def _escaped(content: str) -> str:
    pieces = enumerate(_ISSUE.split(content))
    return _touching(
        code(piece) if n % 2 else _inert(_ACTIVE.sub(r"\\\g<0>", piece.translate(_ENTITIES))) for n, piece in pieces
    )


def _inert(content: str) -> str:
    return _REFERENCE.sub(rf"\1{_GAP}", content)


def _touching(pieces: Iterable[str]) -> str:
    """Join inline pieces. Two runs of backticks that touched would be read as one, and end both spans elsewhere."""
    joined = [""]
    for piece in filter(None, pieces):
        joined.append(_GAP + piece if joined[-1].endswith("`") and piece.startswith("`") else piece)
    return "".join(joined)


def _ticks(content: str, at_least: int) -> str:
    return "`" * max([at_least, *(len(run) + 1 for run in re.findall("`+", content))])


def _blocks(node: SyntaxTreeNode, between: str = "\n\n") -> str:
    return between.join(map(_block, node.children))


def _block(node: SyntaxTreeNode) -> str:
    match node.type:
        case "fence" | "code_block":
            return fenced(node.content, node.info.strip().partition(" ")[0])
        case "heading":  # below the export's own
            return f"#### {_inline(node, ' ')}"
        case "blockquote":
            return quoted(_blocks(node))
        case "bullet_list":
            return "\n".join(_item(item, "- ") for item in node.children)
        case "ordered_list":
            items = enumerate(node.children, int(node.attrs.get("start", 1)))
            return "\n".join(_item(item, f"{min(number, 999_999_999)}. ") for number, item in items)
        case "table":
            rows = [[_cell(cell) for cell in row.children] for part in node.children for row in part.children]
            return "\n".join(f"| {' | '.join(row)} |" for row in (rows[0], ["---"] * len(rows[0]), *rows[1:]))
        case "hr":
            return "___"
    return _inline(node)


def _item(node: SyntaxTreeNode, marker: str) -> str:
    return marker + _blocks(node).replace("\n", "\n" + " " * len(marker))


def _cell(node: SyntaxTreeNode) -> str:
    """A bare bar would end the cell even within a code span, whose rest would then be live."""
    return re.sub(r"(?<!\\)\|", r"\\|", _inline(node))


def _inline(node: SyntaxTreeNode, line_break: str = "\\\n") -> str:
    match node.type:
        case "text":
            return _escaped(node.content.replace("\n", " "))
        case "code_inline":
            return code(node.content)
        case "softbreak" | "hardbreak":
            return line_break
    inner = _touching(_inline(child, line_break) for child in node.children)
    if node.type == "link":
        return _link(inner, str(node.attrs["href"]))
    wrapper = _WRAPPERS.get(node.type, "")
    return f"{wrapper}{inner}{wrapper}"


def _link(label: str, address: str) -> str:
    """Write a link to the web as a link. That to an issue or a local path follows its label as code."""
    if is_followable(address) and not _ISSUE.match(address):
        return f"[{label}](<{address}>)"
    path = unquote(address)
    if not path or label in (text(path), code(path)):
        return label
    return f"{label} ({code(path)})".lstrip()
