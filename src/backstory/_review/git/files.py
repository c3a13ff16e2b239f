"""Read one version of a file: as it is on the disk, as it was at a commit, or as an editor holds it."""

import os
from contextlib import suppress
from pathlib import Path

from backstory._errors import BackstoryError, NotFound
from backstory._review.git.commits import Commit, index_as_commit, unchanged_since, work_in_progress
from backstory._review.git.repository import LARGEST_TEXT, Repository, ScratchRepo, is_binary


def repository_of(file: Path) -> Repository:
    """Open the repository that a file is in, or was in."""
    folder = (file if _is_folder(file) else file.absolute().parent).resolve()
    try:
        return Repository(next(above for above in (folder, *folder.parents) if above.is_dir()))
    except NotFound:
        raise NotFound(f"{file} is not in a git repository") from None


def read_version(
    repository: Repository, scratch: ScratchRepo, file: Path, rev: str | None = None, contents: bytes | None = None
) -> tuple[Commit, bytes]:
    """Return a commit without an id that holds this version of a text file, and the file's content.

    Its parent is `rev`, or else HEAD. A bare repository has no files, so there `rev` defaults to HEAD.
    """
    path = repository.path_of(file)
    if rev is None and repository.is_bare:
        rev = "HEAD"
    if rev is None:
        if contents is None:
            _check_on_disk(file)
            if committed := _as_in_head(repository, scratch, file, path):
                return committed
        commit, _ = work_in_progress(repository, scratch, only=path)
    else:
        parent = repository.require_commit(rev, "give a branch, a tag or a commit's id")
        if contents is None:
            commit = unchanged_since(scratch, parent)
            return commit, _text_at(scratch, commit, path, file, rev)
        scratch.read("read-tree", parent)
        commit = index_as_commit(scratch, [parent])
    if contents is not None:
        if path == "." or scratch.trees([f"{commit.tree}:{path}"]):
            raise NotFound(f"{file} is a folder; give the path of a file")
        blob = scratch.write("hash-object", "-w", "--no-filters", "--stdin", feed=contents)
        scratch.write("update-index", "--add", "--replace", "--cacheinfo", "100644", blob, path)
        commit = index_as_commit(scratch, commit.parents)
    return commit, _text_at(scratch, commit, path, file, rev)


def _as_in_head(repository: Repository, scratch: ScratchRepo, file: Path, path: str) -> tuple[Commit, bytes] | None:
    """Return a text file that is just as HEAD has it, which spares looking at the rest of the work tree."""
    if not repository.has_files or not file.is_file() or file.is_symlink() or not path.isprintable():
        return None
    if head := repository.commit("HEAD"):
        with suppress(OSError):
            content = file.read_bytes()
            if not is_binary(content) and content in scratch.blobs([f"{head}:{path}"]).values():
                return unchanged_since(scratch, head), content
    return None


def _is_folder(file: Path) -> bool:
    return file.is_dir() and not file.is_symlink()


def _check_on_disk(file: Path) -> None:
    if not os.path.lexists(file):
        raise NotFound(f"{file} does not exist; give the path of a file, or --rev for one that is gone")
    if _is_folder(file):
        raise NotFound(f"{file} is a folder; give the path of a file")
    if file.lstat().st_size > LARGEST_TEXT:
        raise _not_text(file)


def _text_at(scratch: ScratchRepo, commit: Commit, path: str, file: Path, rev: str | None) -> bytes:
    entry = scratch.read("--literal-pathspecs", "ls-tree", "-z", commit.tree, "--", path)
    if not entry and rev is None:
        raise BackstoryError(f"cannot read {file}; check that it is an ordinary file that you may open")
    if not entry:
        raise NotFound(f"{file} does not exist in {rev}")
    _, kind, blob = entry.partition(b"\t")[0].decode().split()
    if kind != "blob" or path == ".":
        raise NotFound(f"{file} is a folder in {rev}; give the path of a file")
    content = scratch.read("cat-file", "blob", blob)
    if is_binary(content):
        raise _not_text(file)
    return content


def _not_text(file: Path) -> BackstoryError:
    return BackstoryError(f"{file} is binary or too large, and has no lines to trace")
