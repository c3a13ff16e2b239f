"""Puts an archived session's files back into its agent's folders. It overwrites nothing, and writes nowhere else."""

import filecmp
import os
import shlex
import shutil
from itertools import takewhile
from pathlib import Path, PurePosixPath
from tempfile import NamedTemporaryFile

from msgspec import Struct

from backstory._archive.generation import Manifest, stored_path
from backstory._archive.reading import unpacked
from backstory._errors import BackstoryError
from backstory._readers.agent import Agent, Machine
from backstory._readers.registry import agent_for


class Restored(Struct, kw_only=True):
    """This says what became of each of a session's files."""

    run_id: str
    written: list[str] = []
    present: list[str] = []  # they were there already, and the same
    different: list[str] = []  # they were there already, and were left as they are
    left_out: list[str] = []  # parts of files that other sessions share, and files outside the agent's folders
    resume: str = ""


def restore(generation: Path, machine: Machine) -> Restored:
    with unpacked(generation) as (manifest, folder):
        agent = agent_for(manifest.agent)
        places = _places(manifest, agent, machine, generation)
        restored = Restored(run_id=manifest.id, resume=agent.resume.format(id=shlex.quote(manifest.id)))
        restored.left_out = [PurePosixPath(file.path).name for file in manifest.files if file.path not in places]
        # An agent that deletes old logs goes by their files' times, and would delete these at its next start.
        keeps_times = agent.kept_days(machine) is None
        for path in sorted(places, key=lambda path: path == manifest.log):  # the agent sees no log without its parts
            content, target = folder / path, places[path]
            try:
                if not os.path.lexists(target) and _create(target, content, keeps_times):
                    restored.written.append(str(target))
                elif target.is_file() and filecmp.cmp(content, target, shallow=False):
                    restored.present.append(str(target))
                else:
                    restored.different.append(str(target))
            except OSError as error:
                raise BackstoryError(f"cannot restore {target}: {error.strerror or error}") from None
    return restored


def _places(manifest: Manifest, agent: Agent, machine: Machine, generation: Path) -> dict[str, Path]:
    """Return where each file that can be restored goes. The agent's folder may have moved, as on a new machine."""
    by_hand = f"backstory still reads it, and `tar -xf {shlex.quote(str(generation))}` unpacks it"
    if any(file.is_excerpt and file.path == manifest.log for file in manifest.files):
        raise BackstoryError(
            f"session {manifest.id} is rows of {agent.name}'s database, to which backstory never writes, so nothing "
            f"was restored; {by_hand} as a database of its own"
        )
    roots, old_root = agent.roots(machine), PurePosixPath(manifest.root)
    alike = [root for root in roots if manifest.root and root.name == old_root.name]
    new_root = max(alike, key=lambda root: _shared_ending(root, old_root), default=None)
    places = {}
    for file in manifest.files:
        path = PurePosixPath(file.path)
        # A subagent's log may lie in a sibling of the log's own root.
        if new_root and not file.is_excerpt and path.is_relative_to(old_root.parent):
            target = new_root.parent / path.relative_to(old_root.parent)
            if any(map(target.is_relative_to, roots)):
                places[file.path] = target
    if not any(PurePosixPath(path).is_relative_to(manifest.log) for path in places):
        raise BackstoryError(
            f"session {manifest.id} lay in none of the folders that {agent.name} has on this machine, so nothing was "
            f"restored; {by_hand}"
        )
    return places


def _shared_ending(root: Path, old_root: PurePosixPath) -> int:
    pairs = zip(reversed(stored_path(root).split("/")), reversed(old_root.parts), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


def _create(target: Path, content: Path, keeps_times: bool) -> bool:
    """Create a file whole or not at all. Return False if another has taken its name meanwhile."""
    for folder in reversed(target.parents):
        if not folder.is_dir():
            folder.mkdir(0o700, exist_ok=True)
    with NamedTemporaryFile(dir=target.parent, prefix=".backstory-") as draft, content.open("rb") as source:
        shutil.copyfileobj(source, draft)
        draft.flush()
        os.fsync(draft.fileno())
        try:
            os.link(draft.name, target)  # unlike a rename, this never replaces a file
        except FileExistsError:
            return False
    if keeps_times:
        os.utime(target, ns=(content.stat().st_mtime_ns,) * 2)
    return True
