"""Read the command-line agent's `store.db`: messages as blobs, which a root blob lists in order."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from sqlite3 import Connection
from typing import Any

from msgspec import Struct

from backstory._errors import UnreadableLog
from backstory._graph.model import Problems, Run
from backstory._readers.calls import Result
from backstory._readers.cursor.conversation import Conversation, Session, unpacked
from backstory._readers.database import Rows, copy_rows, database, database_files
from backstory._readers.decoding import Decoder, content_text, moment
from backstory._readers.files import read_document
from backstory._readers.originals import Original
from backstory._readers.tools import exit_code
from backstory._terms import Status

_PLACEHOLDER_TITLE = "New Agent"
_MESSAGE_FIELD = 1 << 3 | 2  # protobuf's tag for field 1, of a stated length
_FIXED_SIZES = {1: 8, 5: 4}  # by wire type


class _Meta(Struct, rename="camel"):
    """A store is described by `meta.json` and by its table `meta`, whose encryption key is never decoded."""

    agent_id: str = ""
    latest_root_blob_id: str = ""
    name: str = ""
    last_used_model: str = ""
    created_at: Any = None
    updated_at_ms: Any = None
    cwd: str = ""


class _Part(Struct, gc=False, rename="camel"):
    type: str = ""
    text: str = ""
    tool_call_id: str = ""
    tool_name: str = ""
    args: Any = None
    result: Any = None
    is_error: bool | None = None


class _Outcome(Struct, gc=False, rename="camel", frozen=True):
    is_error: bool | None = None
    output: Any = None


class _Options(Struct, gc=False, rename="camel", frozen=True):
    is_summary: bool = False
    high_level_tool_call_result: _Outcome = _Outcome()


class _Providers(Struct, gc=False, frozen=True):
    cursor: _Options = _Options()


class _Message(Struct, gc=False, rename="camel"):
    role: str = ""
    content: str | list[_Part] = ""
    provider_options: _Providers = _Providers()


def has_tables(tables: frozenset[str]) -> bool:
    return {"meta", "blobs"} <= tables


def files_of(path: Path) -> tuple[Path, ...]:
    return (*database_files(path), path.with_name("meta.json"))


def originals(path: Path) -> list[Original]:
    """Describe a store. All of it is one session's, but some of its rows may be in its write-ahead log."""
    tables = [Rows("meta"), Rows("blobs", looked_up_by="id")]
    return [Original(path, partial(copy_rows, path, tables)), Original(path.with_name("meta.json"))]


def session_id(path: Path) -> str:
    """Return a store's id, from its folder's name if Cursor put it there: that spares opening each to list it."""
    if path.parent.parent.parent.name == "chats":
        return path.parent.name
    with database(path) as connection:
        return _meta(path, connection).agent_id or path.parent.name


def read_store(path: Path) -> Run:
    session = Session(Run(), session_id(path))
    run = session.run
    with suppress(UnreadableLog):
        if beside := Decoder(_Meta, run.problems)(read_document(path.with_name("meta.json"))):
            run.working_dir = beside.cwd
            run.saw(moment(beside.updated_at_ms))
    decode = Decoder(_Message, run.problems)
    with database(path) as connection:
        meta = _meta(path, connection)
        run.agent_title = "" if meta.name == _PLACEHOLDER_TITLE else meta.name
        run.saw(moment(meta.created_at))
        top = session.top()
        top.model = meta.last_used_model
        root = _blob(connection, meta.latest_root_blob_id)
        if meta.latest_root_blob_id and not root:
            run.problems.note(f"{path} lacks the list of its messages")
        for id in _message_ids(root, run.problems):
            if message := decode(_blob(connection, id)):
                _add(top, message, run.problems)
            else:
                run.problems.skipped += 1
    return run


def _meta(path: Path, connection: Connection) -> _Meta:
    row = connection.execute("SELECT CAST(ifnull(value, '') AS TEXT) FROM meta WHERE key = '0'").fetchone()
    with suppress(ValueError):
        if row and (meta := Decoder(_Meta, Problems())(bytes.fromhex(row[0]))):
            return meta
    raise UnreadableLog(f"{path} has no description of a Cursor conversation in its table meta")


def _blob(connection: Connection, id: str) -> bytes:
    row = connection.execute("SELECT CAST(data AS BLOB) FROM blobs WHERE id = ?", (id,)).fetchone()
    return (row and row[0]) or b""


def _message_ids(root: bytes, problems: Problems) -> Iterator[str]:
    at = 0
    try:
        while at < len(root):
            tag, at = _varint(root, at)
            size, at = _varint(root, at) if tag & 7 in (0, 2) else (_FIXED_SIZES[tag & 7], at)
            if tag == _MESSAGE_FIELD:
                yield root[at : at + size].hex()
            at += size if tag & 7 else 0
    except LookupError:
        problems.note("the list of this conversation's messages is damaged or encrypted, so some may be missing")


def _varint(data: bytes, at: int) -> tuple[int, int]:
    value = 0
    for count, byte in enumerate(data[at : at + 10]):
        value |= (byte & 0x7F) << 7 * count
        if byte < 0x80:
            return value, at + count + 1
    raise IndexError


def _add(conversation: Conversation, message: _Message, problems: Problems) -> None:
    parts = [_Part("text", message.content)] if isinstance(message.content, str) else message.content
    options = message.provider_options.cursor
    if message.role == "system" or options.is_summary:
        return
    if message.role == "user":
        conversation.wrapped_input("\n".join(part.text for part in parts if part.type == "text"))
        return
    problems.unknown += message.role not in ("assistant", "tool")
    conversation.next_response()
    for part in parts:
        if part.type == "text" and message.role == "assistant":
            conversation.say(part.text)
        elif part.type == "tool-call":
            conversation.call(part.tool_call_id, part.tool_name, unpacked(part.args))
        elif part.type == "tool-result":
            output = content_text(part.result)
            status = _status(part, output, options.high_level_tool_call_result)
            conversation.finish(part.tool_call_id, Result(output, status))


def _status(part: _Part, output: str, outcome: _Outcome) -> Status:
    kinds = outcome.output.keys() if isinstance(outcome.output, dict) else set()
    if "rejected" in kinds:
        return "interrupted"
    exited = part.tool_name == "Shell" and exit_code(output[:40].partition("\n")[0])
    return "error" if exited or part.is_error or outcome.is_error or kinds & {"error", "failure"} else "ok"
