"""Describe the files that a session is made of, so that an archive can keep them."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from msgspec import Struct

from backstory._graph.model import Run
from backstory._readers.stored import SavedOutput


class Original(Struct, frozen=True):
    """An original is a file that belongs to a session, or that its reader looks into. It need not exist."""

    path: Path
    # If the file is not to be copied as it is, this writes what stands for it at the path that it is given.
    extract: Callable[[Path], object] | None = None
    is_shared: bool = False  # it holds other sessions too, so what was extracted can never take its place


def files_within(folder: Path) -> Iterator[Path]:
    """Yield the files below a folder, in order of name. Links are passed over, since they may lead anywhere."""
    for parent, folders, names in os.walk(folder):
        folders.sort()
        yield from (path for name in sorted(names) if not (path := Path(parent, name)).is_symlink())


def saved_outputs(run: Run) -> Iterator[Path]:
    """Yield the files in which the agent saved the whole outputs of a run's calls."""
    for call in run.all_calls():
        if isinstance(call.whole_output, SavedOutput) and (path := call.whole_output.file()):
            yield path
