"""Every way a log describes a change to a file, turned into a `FileEdit` with true line counts."""

import re
from collections.abc import Iterable, Iterator

from backstory._graph.model import FileEdit

# Matching lines is quadratic at worst. Past this many pairs, changed lines are counted without being aligned.
_MOST_PAIRS = 250_000
_CONTEXT = 3
_HUNK_HEADER = re.compile(r"@@ -\d{1,9}(?:,(\d{1,9}))? \+\d{1,9}(?:,(\d{1,9}))? @@")


def from_hunks(path: str, lines: Iterable[str]) -> FileEdit:
    """Make an edit from lines that each open with `@@`, `+`, `-` or a space."""
    diff = "\n".join(lines)
    rows = "\n" + diff
    return FileEdit(path, diff, rows.count("\n@@"), rows.count("\n+"), rows.count("\n-"))


def from_unified(path: str, diff: str) -> FileEdit:
    """Make an edit from a unified diff, with or without file headers. Bare `+` and `-` lines are one hunk."""
    lines = split_lines(diff)
    if diff.startswith(("+", "-", " ")) and "\n@@" not in diff and not diff.startswith("--- "):
        lines.insert(0, "@@")
    return from_hunks(path, _hunk_lines(lines))


def creation(path: str, content: str) -> FileEdit:
    lines = split_lines(content)
    if not lines:
        return from_hunks(path, ())
    return FileEdit(path, "\n+".join([f"@@ -0,0 +1,{len(lines)} @@", *lines]), 1, len(lines), 0)


def deletion(path: str, content: str = "") -> FileEdit:
    lines = split_lines(content)
    return from_hunks(path, [f"@@ -1,{len(lines)} +0,0 @@", *_signed("-", lines)] if lines else [])


def replacement(path: str, *pairs: tuple[str, str]) -> FileEdit:
    """Make an edit from old and new texts. Lines that both quote are context, not changes."""
    return from_hunks(path, (line for old, new in pairs for line in _compare(split_lines(old), split_lines(new))))


def split_lines(text: str) -> list[str]:
    """Split as git does: `str.splitlines` would also break at form feeds and U+2028."""
    lines = text.replace("\r\n", "\n").split("\n")
    return lines if lines[-1] else lines[:-1]


def _signed(sign: str, lines: list[str]) -> list[str]:
    return [sign + line for line in lines]


def _hunk_lines(lines: list[str]) -> Iterator[str]:
    """Drop file headers. Only a hunk's stated size tells `--- a/file` from the removal of `-- a comment`."""
    in_hunk, owed = False, 0
    for line in lines:
        if line.startswith("@@"):
            sizes = _HUNK_HEADER.match(line)
            in_hunk, owed = True, int(sizes[1] or 1) + int(sizes[2] or 1) if sizes else len(lines) * 2
            yield line
        elif in_hunk and line[:1] in "+- " and (owed > 0 or not line.startswith(("--- ", "+++ "))):
            owed -= 1 if line.startswith(("+", "-")) else 2
            yield line or " "


def _compare(old: list[str], new: list[str]) -> Iterator[str]:
    head, shorter = 0, min(len(old), len(new))
    while head < shorter and old[head] == new[head]:
        head += 1
    tail = 0
    while tail < shorter - head and old[-1 - tail] == new[-1 - tail]:
        tail += 1
    gone, come = old[head : len(old) - tail], new[head : len(new) - tail]
    if gone or come:
        yield "@@"
        yield from _signed(" ", old[max(head - _CONTEXT, 0) : head])
        yield from _split_hunks(_align(gone, come))
        yield from _signed(" ", old[len(old) - tail :][:_CONTEXT])


def _align(old: list[str], new: list[str]) -> list[str]:
    if set(old).isdisjoint(new):
        return _signed("-", old) + _signed("+", new)
    from difflib import SequenceMatcher

    if len(old) * len(new) > _MOST_PAIRS:
        return _unaligned(old, new)
    lines = []
    for change, a, b, c, d in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        lines += _signed(" ", old[a:b]) if change == "equal" else _signed("-", old[a:b]) + _signed("+", new[c:d])
    return lines


def _unaligned(old: list[str], new: list[str]) -> list[str]:
    """Compare in linear time: a line counts as kept while the other side has a copy of it to spare, anywhere."""
    from collections import Counter

    gone, come = Counter(old) - Counter(new), Counter(new) - Counter(old)
    lines = []
    for sign, side, surplus in (("-", old, gone), ("+", new, come)):
        for line in side:
            if surplus[line]:
                surplus[line] -= 1
                lines.append(sign + line)
    return lines


def _split_hunks(lines: list[str]) -> Iterator[str]:
    """Start a new hunk across each long stretch of unchanged lines."""
    kept: list[str] = []
    for line in lines:
        if line.startswith(" "):
            kept.append(line)
            continue
        yield from [*kept[:_CONTEXT], "@@", *kept[-_CONTEXT:]] if len(kept) > 2 * _CONTEXT else kept
        yield line
        kept = []
    yield from kept
