"""Recognise and open Gemini CLI's sessions."""

import re
from pathlib import Path

from backstory._errors import UnreadableLog
from backstory._graph.model import Run
from backstory._readers.decoding import Decoder
from backstory._readers.driver import LineLog, Log, Snapshot
from backstory._readers.files import read_document, stamp
from backstory._readers.gemini import layout
from backstory._readers.gemini.reader import GeminiReader
from backstory._readers.gemini.records import Record
from backstory._readers.probe import Probe
from backstory._readers.stored import pack
from backstory._readers.subagents import note_unreadable
from backstory._readers.tail import Tail

_DOCUMENT_MARK = re.compile(rb'"(?:projectHash|lastUpdated)"\s*:|"type"\s*:\s*"gemini"')


def recognises(start: Probe) -> bool:
    if start.head.startswith(b"{") and b'"messages"' in start.head and _DOCUMENT_MARK.search(start.head):
        return True
    return any(
        ("sessionId" in record and "projectHash" in record) or (record.get("type") == "gemini" and "id" in record)
        for record in start.records
    )


def open_session(path: Path) -> Log:
    path = path.absolute()
    header = layout.header(path)
    parts = layout.parts(path, header.id)
    if parts == [path] and not header.is_document:
        return LineLog(path, GeminiReader)
    return Snapshot(lambda: _load(parts), lambda: stamp(*parts, *layout.subagent_logs(path, header.id)))


def _load(parts: list[Path]) -> Run:
    reader = GeminiReader(parts[0], Run())
    for path in parts:
        _read(reader, path, reader.path)
    for path in reader.companions():
        try:
            _read(reader, path, path)
        except UnreadableLog as error:
            note_unreadable(reader.run, error)
    reader.settle()
    return reader.run


def _read(reader: GeminiReader, path: Path, log: Path) -> None:
    """Feed one file, as the whole or a part of `log`."""
    feed, problems = reader.feed_for(log), reader.run.problems
    if not layout.header(path).is_document:
        Tail(path, Record, feed, problems).advance()
    elif document := Decoder(Record, problems)(read_document(path)):
        feed(document, pack)
    else:
        raise UnreadableLog(f"{path} is damaged or cut short: it is not valid JSON")
