"""Decode JSON into Structs, with one shared repair step for records that the fast decoder refuses."""

import json
import re
from datetime import UTC, datetime
from typing import Annotated, Any, Generic, TypeVar

import msgspec

from backstory._graph.model import Problems
from backstory._text import wellformed

T = TypeVar("T")
Json = bytes | msgspec.Raw | str

Time = Annotated[datetime, msgspec.Meta(tz=True)]
Count = Annotated[int, msgspec.Meta(ge=0, le=2**53)]

NO_JSON = msgspec.Raw(b"null")  # the default of a field that is decoded later, or never

_REFUSALS = (ValueError, msgspec.MsgspecError, RecursionError)
_decode_any, _encode = msgspec.json.Decoder().decode, msgspec.json.Encoder().encode
_MOST_REPAIRS = 16
_PATH_STEP = r"\.([^.\[`]+)|\[(\d+)\]"


class Decoder(Generic[T]):
    """A decoder fills a Struct whose fields all have defaults. A field of the wrong type falls back to its default."""

    def __init__(self, shape: type[T], problems: Problems) -> None:
        decoder = msgspec.json.Decoder(shape)
        self._decode, self._decode_lines = decoder.decode, decoder.decode_lines
        self._problems = problems

    def __call__(self, data: Json) -> T | None:
        """Return the record, or None if it is past repair; the caller decides whether that counts as skipped."""
        try:
            record: T = self._decode(data)
        except _REFUSALS:
            return self._repair(data)
        return record

    def lines(self, data: bytes | memoryview) -> list[T] | None:
        """Decode many records in one call, or return None unless all are sound."""
        try:
            return self._decode_lines(data)
        except _REFUSALS:
            return None

    def _repair(self, data: Json) -> T | None:
        value = parse(data)
        complaints = []
        for _ in range(_MOST_REPAIRS):
            try:
                record: T = self._decode(msgspec.json.encode(value))
            except msgspec.ValidationError as error:
                complaints.append(str(error))
                if not _mend(value, str(error)):
                    return None
            except _REFUSALS:
                return None
            else:
                # Null for a missing value loses nothing, so it is not worth a warning.
                self._problems.repaired += not complaints or any("got `null`" not in c for c in complaints)
                return record
        return None


def parse(data: Json) -> Any:
    """Return any JSON value, or None if it is not JSON. Lone surrogates and broken UTF-8 become U+FFFD."""
    try:
        return _decode_any(data)
    except _REFUSALS:
        text = data if isinstance(data, str) else bytes(data).decode("utf-8-sig", "replace")
        try:
            value = json.loads(text, strict=False, parse_constant=lambda _: None)
            return json.loads(wellformed(json.dumps(value, ensure_ascii=False)))
        except _REFUSALS:
            return None


def compact(value: object) -> str:
    """Return a tool's arguments as the transcript shows them: compact JSON, or the text itself."""
    return value if isinstance(value, str) else "" if value is None else _encode(value).decode()


def moment(value: object) -> datetime | None:
    """Return a time from ISO text, or from seconds or milliseconds since 1970. Without a zone it is UTC."""
    try:
        if isinstance(value, str):
            at = datetime.fromisoformat(value.strip().upper())
            return at.astimezone(UTC) if at.tzinfo else at.replace(tzinfo=UTC)
        if isinstance(value, int | float) and value > 0:
            return datetime.fromtimestamp(value / 1000 if value > 1e11 else value, UTC)
    except (ValueError, OverflowError, OSError):
        pass
    return None


def content_text(content: object) -> str:
    """Return the text of a message's or a result's content, which is a string or a list of blocks."""
    if not isinstance(content, list):
        return compact(content)
    return "\n".join(map(_block_text, content))


def _block_text(block: object) -> str:
    if isinstance(block, dict):
        if isinstance(text := block.get("text"), str):
            return text
        if "image" in str(block.get("type")) or "inlineData" in block:
            return "[Image]"
        if block.get("type") == "document":
            return "[Document]"
    return compact(block)


def _mend(record: Any, complaint: str) -> bool:
    """Respell or drop the value that msgspec complains of. Its message ends: - at `$.a.b[0]`."""
    path = complaint.rpartition(" - at `$")[2] if " - at `$" in complaint else ""
    steps = [name or int(index) for name, index in re.findall(_PATH_STEP, path.partition("[...]")[0])]
    if not steps:
        return False
    try:
        for step in steps[:-1]:
            record = record[step]
        value = record[steps[-1]]
    except (LookupError, TypeError):
        return False
    respelled = moment(value) if "datetime" in complaint else _whole_number(value) if "`int" in complaint else None
    if respelled is None:
        del record[steps[-1]]
    else:
        record[steps[-1]] = respelled
    return True


def _whole_number(value: object) -> int | None:
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return int(value) if isinstance(value, str) and value.isdecimal() and len(value) < 16 else None
