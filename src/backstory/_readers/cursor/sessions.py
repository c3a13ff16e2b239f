"""Recognise, find and open Cursor's sessions."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import chain
from pathlib import Path

from backstory._errors import UnreadableLog
from backstory._graph.model import Run
from backstory._readers.agent import Ref, Warn, matching, pick_session, ref_to_files, refs_in_each
from backstory._readers.cursor import layout, store
from backstory._readers.cursor.composers import TABLE, Composers, NotingComposers
from backstory._readers.cursor.conversation import SOURCE
from backstory._readers.cursor.editor import EditorReader
from backstory._readers.cursor.merge import merge
from backstory._readers.cursor.transcript import PLAIN_OPENING, open_transcript
from backstory._readers.database import Rows, copy_rows, database, report_unknown_tables, session_version, tables_of
from backstory._readers.driver import Log, Snapshot
from backstory._readers.files import stamp
from backstory._readers.originals import Original
from backstory._readers.probe import Probe, probe


def recognises(start: Probe) -> bool:
    if TABLE in start.tables or store.has_tables(start.tables) or PLAIN_OPENING.match(start.head):
        return True
    return any(
        record.get("role") in ("user", "assistant") and isinstance(record.get("message"), dict)
        for record in start.records
    )


def open_session(path: Path, session: str | None) -> Log:
    path = path.absolute()
    tables = probe(path, 1).tables
    if TABLE in tables:
        return _open_editor(path, session)
    if tables:
        return _open_store(path, layout.transcript_of(layout.home_near(path), store.session_id(path)))
    if (database := layout.store_of(path)) is None:
        return open_transcript(path)
    return _open_store(database, path)


def _open_store(path: Path, transcript: Path | None) -> Log:
    return _with_transcript(lambda: store.read_store(path), lambda: stamp(*store.files_of(path)), transcript)


def _open_editor(path: Path, wanted: str | None) -> Log:
    with database(path) as connection:
        composers = Composers(connection)
        if wanted:
            id = wanted if composers.get(wanted) else pick_session(path, composers.ids(), wanted)
        elif listed := composers.top_level():
            id = listed[0].id
        else:
            raise UnreadableLog(f"{path} holds no conversation")

    def load() -> Run:
        run = Run()
        with database(path) as connection:
            _read_editor(Composers(connection, run.problems), run, path, id)
        return run

    version = session_version(path, lambda connection: Composers(connection).stamp(id, Composers(connection).get(id)))
    return _with_transcript(load, version, layout.transcript_of(layout.home_near(path), id))


def _read_editor(composers: Composers, run: Run, path: Path, id: str) -> None:
    if (composer := composers.get(id)) is None:
        raise UnreadableLog(f"the conversation {id} in {path} is damaged or gone")
    EditorReader(composers, run, id).read(composer)


def _with_transcript(load: Callable[[], Run], version: Callable[[], str], transcript: Path | None) -> Log:
    if transcript is None:
        return Snapshot(load, version)

    def load_both() -> Run:
        runs, errors = [], []
        for read in (load, lambda: open_transcript(transcript).run):
            try:
                runs.append(read())
            except UnreadableLog as error:
                errors.append(error)
        if not runs:
            raise errors[0]
        if errors:
            runs[0].problems.note(f"a part of this conversation is missing: {errors[0]}")
        return runs[0] if errors else merge(*runs)

    return Snapshot(load_both, lambda: f"{version()} {stamp(*layout.files_of(transcript))}")


def originals(path: Path, id: str) -> Iterator[Original]:
    """Yield the parts of each store that `open_session` merges."""
    tables = probe(path, 1).tables
    if TABLE in tables:
        yield _editor_rows(path, id)
    elif store_path := path if tables else layout.store_of(path):
        yield from store.originals(store_path)
    transcript = layout.transcript_of(layout.home_near(path), id) if tables else path
    yield from map(Original, layout.files_of(transcript))


def _editor_rows(path: Path, id: str) -> Original:
    with database(path) as connection:
        composers = NotingComposers(connection)
        _read_editor(composers, Run(), path, id)
    rows = Rows(TABLE, "key", sorted(composers.noted), looked_up_by="key")
    return Original(path, partial(copy_rows, path, [rows]), is_shared=True)


def discover(root: Path, warn: Warn) -> Iterator[Ref]:
    @cache
    def transcripts_in(home: Path | None) -> dict[str, Path]:
        return layout.transcripts(home / "projects") if home else {}

    def transcript_files(database: Path, id: str) -> Iterator[Path]:
        return layout.files_of(transcripts_in(layout.home_near(database)).get(id))

    def in_editor(path: Path) -> Iterator[Ref]:
        with database(path) as connection:
            # Newer releases also index their conversations in a table of its own.
            report_unknown_tables(path, connection, (TABLE, "composerHeaders"), warn)
            listed = Composers(connection).top_level() if TABLE in tables_of(connection) else []
        for each in listed:
            yield Ref(SOURCE, each.id, path, each.modified, f"{each.stamp} {stamp(*transcript_files(path, each.id))}")

    def in_store(path: Path) -> Iterator[Ref]:
        id = store.session_id(path)
        yield ref_to_files(SOURCE, id, *store.files_of(path), *transcript_files(path, id))

    editors = chain(matching(root, "state.vscdb"), matching(root, "*/state.vscdb", warn))
    yield from refs_in_each(editors, in_editor, warn)
    yield from refs_in_each(matching(root, "*/*/store.db"), in_store, warn)
    for id, path in layout.transcripts(root, warn).items():
        yield ref_to_files(SOURCE, id, *layout.files_of(path))
