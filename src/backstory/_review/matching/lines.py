"""Turn lines into fingerprints that a formatter cannot change. A commit and an edit go through the same steps."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

from msgspec import Struct

from backstory._index.extractors import digest
from backstory._review.git.changes import rows

GAP = 0  # the fingerprint between two hunks
# Weights, in characters that count: about a short line, two or three lines, and a dozen.
SLIGHT, FAIR, AMPLE = 20, 60, 300

_LAYOUT = b" \t\r\f\v'\"`,;()\\"  # what formatters add, drop and exchange
_PUNCTUATION = "{}[]<>/*#:=.-_+|&!?~@$%^"
_COMMONPLACE = frozenset(
    "else end pass return break continue try finally fi done do then esac default endif div span begin".split()
)
_WORD = re.compile(r"\w+")
_NAME_PART = re.compile(r"[A-Z]?[^\W\d_A-Z]+|[A-Z]+(?![a-z])|\d+")  # which may be replaced alone
_UNFINISHED = ("=", "=>", "&&", "||", "+", "?", "\\", "|")
_CONTINUING = (".", "?", ":", "&&", "||", "+", "|")
_HEAVIEST = 255  # a weight is stored in one byte
_LONGEST_STATEMENT = 24  # lines
_LONGEST_SWAP = 500  # characters


class Statement(Struct, gc=False):
    """A statement covers several lines, and has the fingerprint that they would have as one."""

    fingerprint: int
    first: int  # line numbers
    last: int


class _Line(Struct, gc=False):
    text: str  # stripped
    kept: str  # normalised
    fingerprint: int  # `GAP` if it is trivial
    brackets: int  # how many more it opens than it closes, like the next
    braces: int


class Side(Struct):
    """A side is the old or the new lines of a diff, but for the trivial ones. The first four lists run in step."""

    fingerprints: list[int] = []
    numbers: list[int] = []
    texts: list[str] = []
    weights: list[int] = []  # the characters that count in a changed line; 0 for context
    statements: list[Statement] = []  # those with a changed line
    trivia: set[str] = set()  # each trivial line that changed, normalised

    def add(self, fingerprint: int, number: int, text: str, weight: int) -> None:
        self.fingerprints.append(fingerprint)
        self.numbers.append(number)
        self.texts.append(text)
        self.weights.append(weight)

    def changed(self) -> Iterator[tuple[int, int]]:
        """Yield each changed line's position in the lists, and its fingerprint."""
        return (
            (position, fingerprint) for position, fingerprint in enumerate(self.fingerprints) if self.weights[position]
        )


class Block(Struct):
    """A block is lines that were replaced together."""

    removed: list[str] = []
    added: list[tuple[int, str]] = []  # with their numbers


def normalised(text: str) -> str:
    """Drop the layout from some lines. Bytes are translated several times as fast as characters."""
    kept = text.encode("utf-8", "surrogatepass").translate(None, _LAYOUT).decode("utf-8", "surrogatepass")
    return kept if kept.isascii() else kept.replace("\xa0", "").replace("\ufeff", "")


def is_trivial(line: str) -> bool:
    return _says_nothing(normalised(line))


def fingerprints_of(text: str) -> set[int]:
    return set(map(_fingerprint, normalised(text).split("\n"))) - {GAP}


def neighbours(fingerprints: Sequence[int], position: int) -> tuple[int, int]:
    return fingerprints[position - 1] if position else GAP, fingerprints[position + 1] if position + 1 < len(
        fingerprints
    ) else GAP


def side_of(diff: str, wanted: str) -> Side:
    """Return the new side of a diff if `wanted` is `+`, and the old side if it is `-`."""
    side = Side()
    hunk: list[tuple[int, str, bool]] = []
    for sign, old, new, text in rows(f"{diff}\n@@"):
        if sign == "@":
            _add_hunk(side, hunk)
            hunk = []
        elif sign == wanted or sign == " ":
            hunk.append((new if wanted == "+" else old, text, sign == wanted))
    return side


def blocks(diff: str) -> Iterator[Block]:
    """Yield the blocks of a diff that both remove and add lines."""
    if "\n-" not in diff:
        return
    block = Block()
    for sign, _, new, text in rows(f"{diff}\n@@"):
        if sign == "-":
            block.removed.append(text)
        elif sign == "+":
            block.added.append((new, text))
        elif block.removed or block.added:
            if block.removed and block.added:
                yield block
            block = Block()


def swap(old: str, new: str) -> int | None:
    """Fingerprint the words that were taken out and put in, which is all that an edit to part of a line tells."""
    if len(old) > _LONGEST_SWAP or len(new) > _LONGEST_SWAP:
        return None
    gone, come = _exchanged(_NAME_PART, old, new)
    if not (gone and come):  # that a name merely grew or shrank by some part says too little
        gone, come = _exchanged(_WORD, old, new)
    return digest(f"{gone}\n{come}") if gone or come else None


def _exchanged(unit: re.Pattern[str], old: str, new: str) -> tuple[str, str]:
    gone, come = unit.findall(old), []
    for word in unit.findall(new):
        if word in gone:
            gone.remove(word)
        else:
            come.append(word)
    return " ".join(sorted(set(gone))), " ".join(sorted(set(come)))


@lru_cache(maxsize=2**15)  # one version of a file has mostly the lines of the last
def _fingerprint(kept: str) -> int:
    """Return a normalised line's fingerprint, or `GAP` if the line is trivial."""
    return GAP if _says_nothing(kept) else digest(kept)


def _says_nothing(kept: str) -> bool:
    core = kept.strip(_PUNCTUATION)
    return len(core) < 2 or core in _COMMONPLACE


def _add_hunk(side: Side, hunk: list[tuple[int, str, bool]]) -> None:
    if not hunk:
        return
    numbers, texts, changes = zip(*hunk, strict=True)
    lines = list(map(_parsed, texts))
    for number, line, changed in zip(numbers, lines, changes, strict=True):
        if line.fingerprint != GAP:
            side.add(line.fingerprint, number, line.text, min(len(line.kept), _HEAVIEST) if changed else 0)
        elif changed:
            side.trivia.add(line.kept)
    side.add(GAP, numbers[-1] + 1, "", 0)
    for first, last in _wrapped(lines):
        if any(changes[first : last + 1]):
            joined = "".join([line.kept for line in lines[first : last + 1]])
            if not _says_nothing(joined):
                side.statements.append(Statement(digest(joined), numbers[first], numbers[last]))


@lru_cache(maxsize=2**15)  # a line comes on both sides of a diff, and in one commit after another
def _parsed(line: str) -> _Line:
    text, kept = line.strip(), normalised(line)
    brackets = text.count("(") + text.count("[") - text.count(")") - text.count("]")
    return _Line(text, kept, _fingerprint(kept), brackets, text.count("{") - text.count("}"))


def _wrapped(lines: list[_Line]) -> Iterator[tuple[int, int]]:
    """Yield the first and last line of each statement that spans several, going by brackets and operators."""
    opened, braced = [line.brackets for line in lines], [line.braces for line in lines]
    runs_on = [
        text.endswith(_UNFINISHED) or following.startswith(_CONTINUING)
        for text, following in pairwise([*(line.text for line in lines), ""])
    ]
    for first in range(len(lines)):
        if opened[first] > 0 or braced[first] > 0 or runs_on[first]:
            brackets = braces = 0
            for last in range(first, min(first + _LONGEST_STATEMENT, len(lines))):
                brackets, braces = brackets + opened[last], braces + braced[last]
                # A brace that ends a wrapped heading opens its body, which is no part of it.
                if brackets <= 0 and not runs_on[last] and (braces <= 0 or braced[first] <= 0):
                    if last > first:
                        yield first, last
                    break
