"""Find what differs between pairs of trees, with one run of `git diff-tree`."""

import os
import re
from collections.abc import Iterable, Iterator

from msgspec import Struct

from backstory._review.git.repository import ScratchRepo, text_of_blob

Trees = tuple[str, str]  # before and after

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
    is_new: bool
    is_gone: bool
    is_submodule: bool
    is_binary: bool = False
    diff: str = ""  # hunks in the form of `FileEdit.diff`

    @property
    def leaves_its_path(self) -> bool:
        return self.is_gone or self.path != self.old_path

    @property
    def alters_content(self) -> bool:
        return bool(self.diff) or self.is_binary or self.is_new or self.leaves_its_path


def rows(diff: str) -> Iterator[tuple[str, int, int, str]]:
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


def changes_between(
    scratch: ScratchRepo, pairs: Iterable[Trees], *, names_only: bool = False, pathspecs: Iterable[str] = ()
) -> dict[Trees, list[Change]]:
    detail = [] if names_only else ["--patch", "--full-index", "--find-renames", "-l2000", "--ignore-cr-at-eol"]
    feed = [" ".join(pair) for pair in dict.fromkeys(pairs)]
    if not feed:
        return {}
    output = scratch.read("diff-tree", "--stdin", "-r", "-z", "--raw", *detail, "--", *pathspecs, feed=feed)
    found = parse_changes(output)
    if len(found) < len(feed):  # git skips a pair whose tree it lacks, and still succeeds
        raise scratch.repository.missing_objects("a tree")
    return found


def parse_changes(output: bytes) -> dict[Trees, list[Change]]:
    found, at = {}, 0
    while pair := _PAIR.match(output, at):
        changes, at = [], pair.end()
        while entry := _ENTRY.match(output, at):
            changes.append(_change(entry))
            at = entry.end()
        if output.startswith(b"\0", at):
            start = at = at + 1
            if not _PAIR.match(output, at):
                at = following.end() if (following := _NEXT_PAIR.search(output, at)) else len(output)
            _add_patches(changes, output[start:at])
        found[pair[1].decode(), pair[2].decode()] = changes
    return found


def _change(entry: re.Match[bytes]) -> Change:
    old_mode, new_mode, old, new, old_path, path = entry.groups()
    return Change(
        path=os.fsdecode(path),
        old_path=os.fsdecode(old_path or path),
        old_blob="" if old_mode == _SUBMODULE else _blob(old),
        new_blob="" if new_mode == _SUBMODULE else _blob(new),
        is_new=not _blob(old),
        is_gone=not _blob(new),
        is_submodule=_SUBMODULE in (old_mode, new_mode),
    )


def _blob(oid: bytes) -> str:
    return oid.decode() if oid.strip(b"0") else ""


def _add_patches(changes: list[Change], patches: bytes) -> None:
    """Give each change its patch, found by its blobs, which spares unquoting the file's name."""
    by_blobs = {}
    for patch in patches.split(b"\ndiff --git "):
        header, opening, hunks = patch.partition(b"\n@@")
        if blobs := _BLOBS.search(header):
            by_blobs[_blob(blobs[1]), _blob(blobs[2])] = (b"\nBinary files " in header, opening[1:] + hunks)
    for change in changes:
        # A file that became a link, or the reverse, is patched as if it were new.
        found = by_blobs.get((change.old_blob, change.new_blob))
        if found is None and change.old_path == change.path and change.old_blob != change.new_blob:
            found = by_blobs.get(("", change.new_blob))
        if found and not change.is_submodule:
            change.is_binary, change.diff = found[0], text_of_blob(found[1])
