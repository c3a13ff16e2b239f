"""Work out what `sed -i`, `perl -pi` and short Python or Node programs write, as far as their literals tell."""

import re
from collections.abc import Iterator
from itertools import pairwise

from backstory._graph import edits
from backstory._graph.model import FileEdit
from backstory._shell.syntax import Command, unescape

_SUBSTITUTION = re.compile(
    r"(?<![A-Za-z])s([/|#@!,:~])((?>\\.|(?!\1)[^\\\n]){0,2000}+)\1((?>\\.|(?!\1)[^\\]){0,8000}+)\1", re.DOTALL
)
_INSERTION = re.compile(r"\s*+(?:[\d,$]++|/(?>\\.|[^\\/])*+/)\s*+[aic]\\?\s*+(.+)", re.DOTALL)
_PATTERN_SYNTAX = re.compile(r"\\[1-9bBsSwWdD<>]|\$\{?[1-9]\}?|\[\[:\w{1,9}:\]\]|\[[^\]]{1,40}\][*+]|\.[*+]|^\^|\$$")
_IN_PLACE = re.compile(r"--in-place.*|-[0-9a-zA-Z]{0,7}i.*")

_WRITES_FILES = re.compile(r"\.write(?:_text|lines)?\(|(?:write|append)File")
_LITERAL = re.compile(
    r"""
      ^[ \t]*+(?:\#|//)[^\n]*+
    | (?P<raw>\b[rR])?(?P<quote>'''|\"\"\"|['"`])(?P<text>(?>\\.|(?!(?P=quote))[^\\])*+)(?P=quote)?
    """,
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_FILE_NAME = re.compile(r"[\w@~./\\:-]{0,300}(?:\.[A-Za-z]\w{0,9}|file)")
_OPENED = re.compile(r"(?:open|Path|File(?:Sync)?|\b(?:p|f|fn|path|file)\w{0,9} ?=)\(? ?$", re.IGNORECASE)
_SOUGHT = re.compile(r"(?:\b(?:replace|replaceAll|sub|r?index|indexOf|find|count|split)\(|\bold\w{0,20} ?=)\s*$")
_NOT_WRITTEN = re.compile(r"(?:\b(?:print|log|exit|Exit|Error|require)\(f?|\bassert |encoding ?= ?)$")
_LOOKED_BACK = 60


def stream_edits(command: Command) -> tuple[list[str], list[tuple[str, str]]]:
    """Return the files that an in-place `sed` or `perl` names, and the old and new texts that it exchanges."""
    words = command.words[1:]
    if not any(map(_IN_PLACE.fullmatch, words)):
        return [], []
    operands = [word for word in command.operands if word and word != ".bak"]
    flagged = [word for flag, word in pairwise(words) if re.fullmatch(r"-\w{0,7}e", flag)]
    scripts = dict.fromkeys(flagged or operands[:1])
    pairs = []
    for script in scripts:
        if inserted := _INSERTION.fullmatch(script):
            pairs.append(("", unescape(inserted[1].replace("\\\n", "\n"))))
            continue
        for found in _SUBSTITUTION.finditer(script):
            old, new = (unescape(_PATTERN_SYNTAX.sub("", part.replace("\\\n", "\n"))) for part in found.group(2, 3))
            pairs.append((old, re.sub(r"(?<!&)&(?!&)", old[:200].replace("\\", ""), new, count=1)))
    return [word for word in operands if word not in scripts], pairs


def program_edits(source: str) -> Iterator[FileEdit]:
    """Yield a program's edits: a literal goes to the file named last, and replaces the one that was searched for."""
    if not _WRITES_FILES.search(source):
        return
    path, sought = "", ""
    pairs: dict[str, list[tuple[str, str]]] = {}
    for before, text in _literals(source):
        if _FILE_NAME.fullmatch(text) and (_OPENED.search(before) or ("/" in text and not sought)):
            pairs.setdefault(text, []).extend(pairs.pop("", ()))
            path = text
        elif _SOUGHT.search(before):
            sought = text
        elif sought or (len(text) > 3 and not _NOT_WRITTEN.search(before)):
            earlier = pairs.setdefault(path, [])
            if not sought and earlier and not earlier[-1][0] and before.rstrip().endswith(","):
                sought = earlier.pop()[1]  # as in `change(path, old, new)`
            earlier.append((sought, text))
            sought = ""
    yield from (edits.replacement(path, *exchanged) for path, exchanged in pairs.items() if path and exchanged)


def _literals(source: str) -> Iterator[tuple[str, str]]:
    """Yield each string in a program, with the code just before it."""
    for found in _LITERAL.finditer(source):
        if found["quote"]:
            before = source[max(found.start() - _LOOKED_BACK, 0) : found.start()]
            yield before, found["text"] if found["raw"] else unescape(found["text"])
