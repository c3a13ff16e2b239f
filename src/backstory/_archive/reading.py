"""Opens an archived session with its agent's own reader.

Readers take files, so a generation is laid out in a private folder. That holds unmasked text, and so lasts only while
the reader is at work: the graph then keeps in memory what it would have left on disk.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from backstory._archive.generation import File, Manifest, stored_path, unpack
from backstory._errors import BackstoryError, UnreadableLog
from backstory._readers.driver import Detached, Log, raw_files
from backstory._readers.registry import agent_for
from backstory._readers.stored import load_into_memory


def open_generation(path: Path, *, may_skim: bool) -> Log:
    with unpacked(path) as (manifest, folder):
        agent = agent_for(manifest.agent)
        try:
            log = (agent.skim if may_skim else agent.open)(folder / manifest.log, manifest.id)
        except BackstoryError as error:
            raise UnreadableLog(f"{path} in the archive: {_as_it_lay(str(error), folder)}") from None
        load_into_memory(log.run)
        log.run.problems.notes = [_as_it_lay(note, folder) for note in log.run.problems.notes]
        names = [stored_path(file).removeprefix(f"{stored_path(folder)}/") for file in raw_files(log)]
    return Detached(log.run, partial(_raw_files, path, names))


@contextmanager
def unpacked(path: Path, is_wanted: Callable[[File], bool] = lambda _: True) -> Iterator[tuple[Manifest, Path]]:
    """Lay out a generation in a folder that only its owner can enter, and remove that afterwards."""
    with TemporaryDirectory(prefix="backstory-") as name:
        folder = Path(name).resolve()
        try:
            manifest = unpack(path, folder, is_wanted)
        except OSError as error:
            raise UnreadableLog(f"cannot unpack {path} into {folder.parent}: {error.strerror or error}") from None
        yield manifest, folder


def _raw_files(path: Path, names: list[str]) -> Iterator[Path]:
    if wanted := set(names):
        with unpacked(path, lambda file: file.path in wanted) as (_, folder):
            yield from (folder / name for name in names)


def _as_it_lay(message: str, folder: Path) -> str:
    """Name files in a reader's message by where the agent had them."""
    return message.replace(f"{folder}{os.sep}", os.sep)
