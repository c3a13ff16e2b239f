"""Which secrets a session has seen. Their values are compared here, and go no further."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from datetime import datetime

from backstory._graph.body import text_of
from backstory._graph.model import Message
from backstory._index.extractors import Extractor, OpenedSession
from backstory._index.models import Exposure
from backstory._readers.decoding import moment
from backstory._readers.driver import LineLog
from backstory._readers.files import MIB, opened
from backstory._redact import EMAIL
from backstory._render import LearningSealer
from backstory._transcript.ownership import Work

_AROUND = 60
_LINE_BREAK = re.compile(r"\\+[nr]|[\n\r]")
_SPELLING = re.compile(r"\\+u001b\[[0-9;]*[mK]|\x1b\[[0-9;]*[mK]|\\+[nrt]?|\s")
_TIMESTAMP = re.compile(r'"timestamp": ?"([^"]{10,40})"')


def _audit(reading: OpenedSession) -> list[Exposure]:
    exposures: dict[tuple[int | None, str], Exposure] = {}
    for work in reading.outline.works:
        ordinal = work.ordinal or None
        for text in _texts(work):
            for value, kind, label, _ in _secrets(text, reading.sealer):
                exposures.setdefault((ordinal, value), Exposure(ordinal, kind, label, 0)).count += 1
    # A log also holds what no transcript shows: reasoning, attached files, a `!` command's output. Its records
    # repeat each other, so they tell only of secrets that are new, and not how often those came up.
    known = {value for _, value in exposures}
    starts = sorted((work.prompt.at, work.ordinal) for work in reading.outline.prompts if work.prompt.at)
    for records in _raw_records(reading):
        for value, kind, label, position in _secrets(records, reading.sealer):
            if value not in known:
                known.add(value)
                ordinal = _prompt_under_way(records, position, starts)
                exposures[ordinal, value] = Exposure(ordinal, kind, label, 1)
    return reading.sealer.seal(sorted(exposures.values(), key=lambda exposure: exposure.ordinal or 0)).value


EXPOSURES = Extractor("audit", list[Exposure], _audit)


def _texts(work: Work) -> Iterator[str]:
    yield work.prompt.text
    for _, step in work.steps:
        if isinstance(step, Message):
            yield step.text
        else:
            yield text_of(step.input)
            yield text_of(step.whole_output or step.output or "")


def _raw_records(reading: OpenedSession) -> Iterator[str]:
    for path in reading.log.paths if isinstance(reading.log, LineLog) else ():
        with opened(path) as file:
            while lines := file.read(MIB) + file.readline(16 * MIB):
                yield lines.decode(errors="replace")


def _secrets(text: str, sealer: LearningSealer) -> Iterator[tuple[str, str, str, int]]:
    """The value without its escapes, the kind, the masked line and the position of each."""
    findings = [finding for finding in sealer.find([text]).get(0, ()) if finding.kind != EMAIL]
    masked = sealer.mask_in_place([text])[0] if findings else ""
    for finding in findings:
        start, end = finding.start, finding.end
        before = _LINE_BREAK.split(masked[max(start - 8 * _AROUND, 0) : start])[-1]
        rest = _LINE_BREAK.split(masked[start : start + 8 * _AROUND], maxsplit=1)[0]
        # The home directory goes first, or the cut could leave a part of it.
        label = sealer.abbreviate(before)[-_AROUND:] + sealer.abbreviate(rest)[: 2 * _AROUND]
        yield _SPELLING.sub("", text[start:end]), finding.kind, label.strip(), start


def _prompt_under_way(records: str, position: int, starts: list[tuple[datetime, int]]) -> int | None:
    line_end = records.find("\n", position)
    stated = _TIMESTAMP.search(
        records, records.rfind("\n", 0, position) + 1, len(records) if line_end < 0 else line_end
    )
    at = moment(stated[1]) if stated else None
    begun = bisect_right(starts, at, key=lambda start: start[0]) if at else 0
    return starts[begun - 1][1] if begun else None
