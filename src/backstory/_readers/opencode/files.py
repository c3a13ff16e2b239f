"""Read OpenCode's sessions outside its database: an export, and the folders of JSON files of older releases."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from msgspec import Raw, Struct

from backstory._errors import UnreadableLog
from backstory._graph.model import Problems, Run
from backstory._readers.agent import Ref, Warn, is_plain_name, matching, ref_to_files
from backstory._readers.decoding import NO_JSON, Decoder
from backstory._readers.driver import Snapshot
from backstory._readers.files import read_document, stamp
from backstory._readers.opencode.reader import SOURCE, family_of, read_session, sessions_in
from backstory._readers.opencode.records import Session, StoredMessage


class _ExportedMessage(Struct):
    info: Raw = NO_JSON
    parts: list[Raw] = []
    id: str = ""  # version 2 has these two, in a message that is not divided
    type: str = ""


class _Identified(Struct):
    id: str = ""


class _Export(Struct):
    """An export holds one session, without its subagents."""

    info: Session | None = None
    messages: list[Raw] = []


class _Exported:
    def __init__(self, id: str, messages: list[Raw], problems: Problems) -> None:
        self._id, self._messages, self._problems = id, messages, problems

    def children(self, id: str) -> list[str]:
        return []

    def messages(self, id: str) -> Iterator[StoredMessage]:
        if id != self._id:
            return
        identify, decode = Decoder(_Identified, Problems()), Decoder(_ExportedMessage, self._problems)
        for raw in self._messages:
            if (message := decode(raw)) is None:
                self._problems.repaired += 1
            elif message.type:
                yield StoredMessage(message.id, raw, (), message.type)
            else:
                yield StoredMessage((identify(message.info) or _Identified()).id, message.info, message.parts)


def open_export(path: Path) -> Snapshot:
    def load() -> Run:
        problems = Problems()
        if (export := Decoder(_Export, problems)(read_document(path))) is None:
            raise UnreadableLog(f"{path} is damaged or cut short: it is not valid JSON")
        session = export.info or Session()
        session.id, session.directory = session.id or path.stem, session.directory or session.location.directory
        run = read_session(_Exported(session.id, export.messages, problems), session, path.parent)
        run.problems.repaired += problems.repaired
        return run

    return Snapshot.of_files(load, path)


class _Folders:
    """This reads `session/<project>/<id>.json`, `message/<session id>/<id>.json` and `part/<message id>/<id>.json`."""

    def __init__(self, project: Path) -> None:
        self.storage = project.parent.parent
        self.top_level: list[Path] = []
        self.complaints: list[str] = []
        self._project = project
        self._children: dict[str, list[str]] = {}
        for path in matching(project, "*.json", self.complaints.append):
            try:
                parent = _session(path).parent_id
            except UnreadableLog as error:
                self.complaints.append(str(error))
                continue
            if parent:
                self._children.setdefault(parent, []).append(path.stem)
            else:
                self.top_level.append(path)

    def children(self, id: str) -> list[str]:
        return self._children.get(id, [])

    def messages(self, id: str) -> Iterator[StoredMessage]:
        for path in self._files("message", id):
            yield StoredMessage(path.stem, _contents(path), map(_contents, self._files("part", path.stem)))

    def changing_files(self, id: str) -> Iterator[Path]:
        """Yield the files that work on a session changes: only its last response and a queued input still grow."""
        for member in family_of(id, self):
            yield self._project / f"{member}.json"
            yield self.storage / "message" / member
            for message in self._files("message", member)[-2:]:
                yield from (message, *self._files("part", message.stem))

    def all_files(self, run: Run) -> Iterator[Path]:
        for member in filter(is_plain_name, sessions_in(run, self)):
            yield self._project / f"{member}.json"
            for message in self._files("message", member):
                yield from (message, *self._files("part", message.stem))

    def _files(self, kind: str, owner: str) -> list[Path]:
        return list(matching(self.storage / kind / owner, "*.json")) if is_plain_name(owner) else []


def discover(storage: Path, warn: Warn) -> Iterator[Ref]:
    for project in matching(storage, "session/*", warn):
        folders = _Folders(project)
        for complaint in folders.complaints:
            warn(complaint)
        for path in folders.top_level:
            yield ref_to_files(SOURCE, path.stem, path, *folders.changing_files(path.stem))


def open_stored(path: Path) -> Snapshot:
    def load() -> Run:
        folders = _folders(path.parent)
        run = read_session(folders, _session(path), folders.storage.parent)
        if not run.top().turns:
            run.problems.note(f"no messages were found in {folders.storage / 'message' / path.stem}")
        return run

    return Snapshot(load, lambda: stamp(*_folders(path.parent).changing_files(path.stem)))


def stored_files(path: Path, run: Run) -> list[Path]:
    return list(_folders(path.parent).all_files(run))


def _session(path: Path) -> Session:
    session = Decoder(Session, Problems())(read_document(path))
    if session is None:
        raise UnreadableLog(f"{path} is damaged or cut short: it is not valid JSON")
    session.id = path.stem
    return session


def _folders(project: Path) -> _Folders:
    """Return a project's sessions, read again only after a change, since opening any one needs the parents of all."""
    return _listed(project, stamp(project))


@lru_cache(maxsize=64)
def _listed(project: Path, _stamp: str) -> _Folders:
    return _Folders(project)


def _contents(path: Path) -> bytes:
    """Return a file's bytes, or none if it cannot be read, which is then counted as a skipped record."""
    try:
        return read_document(path)
    except UnreadableLog:
        return b""
