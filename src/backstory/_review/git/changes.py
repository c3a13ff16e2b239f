"""Find what differs between pairs of trees, with one run of `git diff-tree`."""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from msgspec import Struct

from backstory._review.git.repository import ScratchRepo, text_of_blob

Trees = tuple[str, str]  # before and after
Row = tuple[str, int, int, str]

_SUBMODULE = b"160000"
_PAIR = re.compile(rb"([0-9a-f]{40,64}) ([0-9a-f]{40,64})\n")
_ENTRY = re.compile(rb":(\d+) (\d+) (\w+) (\w+) (?:[RC]\d*\0([^\0]*)|\w+)\0([^\0]*)\0")
# No line of a patch opens with a hash: those of its hunks all have a sign.
_NEXT_PAIR = re.compile(rb"\n(?=[0-9a-f]{40,64} [0-9a-f]{40,64}\n)")
_BLOBS = re.compile(rb"\nindex (\w+)\.\.(\w+)")
_HUNK = re.compile(r"@@ -(\d{1,9})(,0\b)?\S* \+(\d{1,9})(,0\b)?")


class Change(Struct, kw_only=True, eq=False):
    """Describes the change to one file. A side on which the file is missing, or is a submodule, has no blob."""

    path: str
    old_path: str
    old_blob: str
    new_blob: str
    old_mode: str  # as git writes it, such as 100644; empty where the file is missing
    mode: str
    is_new: bool
    is_gone: bool
    is_submodule: bool
    is_binary: bool = False
    diff: str = ""  # hunks in the form of `FileEdit.diff`

    @property
    def leaves_its_path(self) -> bool:
        return self.is_gone or self.path != self.old_path

    @property
    def changes_type(self) -> bool:
        """Whether one of a file, a link and a submodule became another."""
        return not (self.is_new or self.is_gone) and self.old_mode[:2] != self.mode[:2]

    @property
    def alters_content(self) -> bool:
        return bool(self.diff) or self.is_binary or self.is_new or self.leaves_its_path


def rows(diff: str) -> Iterator[Row]:
    """Yield each row's sign (`@`, `+`, `-` or a space), its numbers in the old and the new file, and its text."""
    old = new = 1
    for line in diff.split("\n"):
        sign = line[:1]
        if sign == "@" and (header := _HUNK.match(line)):
            # An empty side is numbered by the line before it.
            old, new = int(header[1]) + bool(header[2]), int(header[3]) + bool(header[4])
        if sign and sign in "@+- ":
            yield sign, old, new, line[1:]
            old += sign in "- "
            new += sign in "+ "


def blocks_of(diff: str) -> Iterator[tuple[list[Row], list[Row]]]:
    """Yield the removed rows and the added rows of each stretch of changes that removes any."""
    if "\n-" not in diff:
        return
    for is_changed, together in groupby(rows(diff), lambda row: row[0] in "+-"):
        block = list(together) if is_changed else []
        if gone := [row for row in block if row[0] == "-"]:
            yield gone, [row for row in block if row[0] == "+"]


def changes_between(
    scratch: ScratchRepo,
    pairs: Iterable[Trees],
    *,
    names_only: bool = False,
    pathspecs: Iterable[str] = (),
    exact: bool = False,
) -> dict[Trees, list[Change]]:
    """Compare trees. Only an `exact` diff has the rows of line ends and submodules, which no edit is matched with."""
    detail = [] if names_only else ["--patch", "--full-index", "--find-renames", "-l2000"]
    detail += [] if names_only or exact else ["--ignore-cr-at-eol"]
    feed = [" ".join(pair) for pair in dict.fromkeys(pairs)]
    if not feed:
        return {}
    output = scratch.read("diff-tree", "--stdin", "-r", "-z", "--raw", *detail, "--", *pathspecs, feed=feed)
    found = parse_changes(output, exact)
    if len(found) < len(feed):  # git skips a pair whose tree it lacks, and still succeeds
        raise scratch.repository.missing_objects("a tree")
    return found


def parse_changes(output: bytes, exact: bool = False) -> dict[Trees, list[Change]]:
    found, at = {}, 0
    while pair := _PAIR.match(output, at):
        changes, objects, at = [], [], pair.end()
        while entry := _ENTRY.match(output, at):
            changes.append(_change(entry))
            objects.append((_blob(entry[3]), _blob(entry[4])))
            at = entry.end()
        if output.startswith(b"\0", at):
            start = at = at + 1
            if not _PAIR.match(output, at):
                at = following.end() if (following := _NEXT_PAIR.search(output, at)) else len(output)
            patches = _patches(output[start:at])
            for change, (old, new) in zip(changes, objects, strict=True):
                if exact or not change.is_submodule:
                    _add_patch(change, old, new, patches)
        found[pair[1].decode(), pair[2].decode()] = changes
    return found


def _change(entry: re.Match[bytes]) -> Change:
    old_mode, new_mode, old, new, old_path, path = entry.groups()
    return Change(
        path=os.fsdecode(path),
        old_path=os.fsdecode(old_path or path),
        old_blob="" if old_mode == _SUBMODULE else _blob(old),
        new_blob="" if new_mode == _SUBMODULE else _blob(new),
        old_mode=old_mode.decode() if _blob(old) else "",
        mode=new_mode.decode() if _blob(new) else "",
        is_new=not _blob(old),
        is_gone=not _blob(new),
        is_submodule=_SUBMODULE in (old_mode, new_mode),
    )


def _blob(oid: bytes) -> str:
    return oid.decode() if oid.strip(b"0") else ""


def _patches(output: bytes) -> dict[tuple[str, str], bytes | None]:
    """Return each patch's hunks, or None for a binary's. It is found by its objects, which spares unquoting a name."""
    patches = {}
    for patch in output.split(b"\ndiff --git "):
        header, opening, hunks = patch.partition(b"\n@@")
        if ends := _BLOBS.search(header):
            patches[_blob(ends[1]), _blob(ends[2])] = None if b"\nBinary files " in header else opening[1:] + hunks
    return patches


def _add_patch(change: Change, old: str, new: str, patches: dict[tuple[str, str], bytes | None]) -> None:
    # A file that became a link, or the reverse, is patched as if it were deleted and then made anew.
    parts = [patches.get(ends, b"") for ends in ([(old, ""), ("", new)] if change.changes_type else [(old, new)])]
    change.is_binary = None in parts
    change.diff = "" if change.is_binary else text_of_blob(b"\n".join(filter(None, parts)))
