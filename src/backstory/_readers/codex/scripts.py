"""Read what a code mode script asks for, as far as its string literals tell. It is never run."""

import re

from msgspec import Struct

from backstory._readers.patches import BEGIN, END
from backstory._text import wellformed

# A missing closing quote ends the literal anyway, which keeps the search linear.
_TOKEN = re.compile(
    r"""
      tools\.(?P<tool>\w+)
    | (?:["']?(?P<key>cmd|command)["']?\s?:\s*+)?
      (?P<raw>String\.raw)?
      (?:"(?P<double>(?>[^"\\\n]++|\\.)*+)"? | '(?P<single>(?>[^'\\\n]++|\\.)*+)'? | `(?P<back>(?>[^`\\]++|\\.)*+)`?)
    | //[^\n]*+
    | /\*(?>[^*]++|\*(?!/))*+
    """,
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r"\\(?:u\{(10[0-9a-fA-F]{4}|[0-9a-fA-F]{1,5})\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.S)
_CHARACTERS = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": ""}


class Script(Struct):
    tools: list[str] = []
    commands: list[str] = []
    patches: list[str] = []


def read_script(source: str) -> Script:
    script = Script()
    patch: list[str] = []  # one may be put together from several literals
    for token in _TOKEN.finditer(source):
        if token.lastgroup == "tool":
            script.tools.append(token["tool"])
        elif token.lastgroup and (token["key"] or patch or BEGIN in token[0]):
            text = token[token.lastgroup] if token["raw"] else _unescape(token[token.lastgroup])
            if token["key"]:
                script.commands.append(text)
                continue
            patch.append(text.removesuffix("\n"))
            if END in text:
                script.patches.append("\n".join(patch))
                patch = []
    return script


def _unescape(literal: str) -> str:
    return wellformed(_ESCAPE.sub(_character, literal)) if "\\" in literal else literal


def _character(escape: re.Match[str]) -> str:
    if (plain := escape[4]) is not None:
        return _CHARACTERS.get(plain, plain)
    return chr(int(escape[1] or escape[2] or escape[3], 16))
