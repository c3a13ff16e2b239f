"""Recognise, find and open OpenCode's sessions."""

import re
from collections.abc import Iterator
from pathlib import Path

from backstory._readers.agent import Ref, Warn, matching, refs_in_each
from backstory._readers.driver import Log
from backstory._readers.opencode import files, tables
from backstory._readers.originals import Original, saved_outputs
from backstory._readers.probe import Probe, probe

_EXPORT = re.compile(rb'\{\s*"(?:info|messages)"\s*:\s*[{\[]')
_SESSION_FILE = re.compile(rb'\{\s*"id"\s*:\s*"ses_')


def _is_export(start: Probe) -> bool:
    return bool(_EXPORT.match(start.head)) and (b'"ses_' in start.head or b'"parts"' in start.head)


def recognises(start: Probe) -> bool:
    return tables.are_opencodes(start.tables) or _is_export(start) or bool(_SESSION_FILE.match(start.head))


def open_session(path: Path, session: str | None) -> Log:
    path = path.absolute()
    start = probe(path, 2)
    if start.tables:
        return tables.open_session(path, session)
    return files.open_export(path) if _EXPORT.match(start.head) else files.open_stored(path)


def originals(path: Path, id: str) -> Iterator[Original]:
    start, run = probe(path, 2), open_session(path, id).run
    if start.tables:
        yield tables.session_rows(path, run)
    else:
        yield from map(Original, [path] if _EXPORT.match(start.head) else [path, *files.stored_files(path, run)])
    yield from map(Original, saved_outputs(run))


def discover(root: Path, warn: Warn) -> Iterator[Ref]:
    # Each release channel has a database of its own, such as `opencode-beta.db`.
    databases = [root] if root.is_file() else [*matching(root, "opencode.db"), *matching(root, "opencode-*.db")]
    yield from refs_in_each(databases, lambda path: tables.discover(path, warn), warn)
    yield from files.discover(root / "storage", warn)
