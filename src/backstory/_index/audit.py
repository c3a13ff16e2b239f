"""Find which secrets a session has seen. Their values are compared here, and go no further."""

import os
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple, get_args

from msgspec.structs import replace

from backstory._graph.body import text_of
from backstory._graph.model import Message, ToolCall
from backstory._index.extractors import Extractor, OpenedSession
from backstory._index.models import Exposed, Exposure
from backstory._readers.decoding import moment
from backstory._readers.driver import raw_files
from backstory._readers.files import MIB, opened
from backstory._redact import EMAIL, Finding, painted_over
from backstory._redact.fixtures import is_example_line, is_test_path, looks_made_up
from backstory._terms import Category
from backstory._transcript.ownership import Work
from backstory._transcript.texts import quoted_paths

_BEFORE, _AFTER = 60, 120  # how many characters of its line a label shows, from the start of the secret
_REACH = 480  # how many are read for that, since the home directory shrinks
_LINE_BREAK = re.compile(r"(?<!\\)\\++[nr]|[\n\r]")
_CUT_WORD = re.compile(r"[^\s\"'=,]*")
_TIMESTAMP = re.compile(r'"timestamp": ?"([^"]{10,40})"')
_KEY_BYTES = 32
_CATEGORIES: tuple[Category, ...] = get_args(Category)


def digest_key(folder: Path | None) -> bytes:
    """Return the random key that is kept in a private file beside the cache, or a new one if there is none."""
    key = os.urandom(_KEY_BYTES)
    if folder is None:
        return key
    path = folder / "audit.key"
    with suppress(OSError):
        if len(kept := path.read_bytes()) == _KEY_BYTES:
            return kept
    with suppress(OSError):  # the next audit then reads every log again, and the cache warns of such a folder
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.touch(mode=0o600)
        path.write_bytes(key)
    return key


def exposures(key: bytes) -> Extractor[list[Exposure]]:
    """Return the audit's extractor. Its digests of secrets are made with `key`, and so tell nothing without it."""
    return Extractor(f"audit {blake2b(key, digest_size=4).hexdigest()}", list[Exposure], partial(_audit, key))


def numbered(sessions: list[Exposed]) -> list[Exposed]:
    """Give each distinct secret one category and a number in place of its digest, the most urgent first."""
    urgency: dict[int, int] = {}
    for exposure in (exposure for session in sessions for exposure in session.exposures):
        own = _CATEGORIES.index(exposure.category)
        urgency[exposure.secret] = min(own, urgency.get(exposure.secret, own))
    numbers = {digest: number for number, digest in enumerate(sorted(urgency, key=urgency.__getitem__), 1)}

    def renamed(exposure: Exposure) -> Exposure:
        return replace(exposure, secret=numbers[exposure.secret], category=_CATEGORIES[urgency[exposure.secret]])

    return [Exposed(session.row, list(map(renamed, session.exposures))) for session in sessions]


class _Text(NamedTuple):
    text: str
    ordinal: int | None
    call: ToolCall | None = None


def _audit(key: bytes, session: OpenedSession) -> list[Exposure]:
    audit = _Audit(key, session)
    for work in session.outline.works:
        audit.scan_work(work)
    for records in _raw_records(session):
        audit.scan_records(records)
    return session.sealer.seal(sorted(audit.exposures.values(), key=lambda exposure: exposure.ordinal or 0)).value


class _Audit:
    """An audit collects one session's exposures."""

    def __init__(self, key: bytes, session: OpenedSession) -> None:
        self.exposures: dict[tuple[int | None, int], Exposure] = {}  # by ordinal and digest
        self._key, self._sealer, self._working_dir = key, session.sealer, session.outline.run.working_dir
        self._categories: dict[int, Category] = {}  # by digest
        self._starts = sorted((work.prompt.at, work.ordinal) for work in session.outline.prompts if work.prompt.at)

    def scan_work(self, work: Work) -> None:
        batch: list[_Text] = []
        size = 0
        by_path = [(call, found) for call in work.calls for found in self._sealer.find_by_path(call)]
        for text in _texts(work):
            batch.append(text)
            size += len(text.text)
            if size >= MIB:
                self._scan_batch(batch)
                batch, size = [], 0
        self._scan_batch(batch)
        for call, (content, findings) in by_path:
            if new := self._new(findings):
                masked = self._sealer.mask_in_place([content])[0]
                self._add(_Text(content, work.ordinal or None, call), new, masked)

    def scan_records(self, records: str) -> None:
        """Add what no transcript shows: reasoning, attached files, a `!` command's output.

        Records repeat each other, so they tell only of secrets that are new, and not how often those came up.
        """
        lines = records.split("\n")
        for index, findings in sorted(self._sealer.find(lines).items()):
            if new := self._new(findings):
                record = lines[index]
                self._add(_Text(record, self._prompt_under_way(record)), new, painted_over(record, findings))

    def _scan_batch(self, batch: list[_Text]) -> None:
        for index, findings in sorted(self._sealer.find([each.text for each in batch]).items()):
            if secrets := [finding for finding in findings if finding.kind != EMAIL]:
                self._add(batch[index], secrets, painted_over(batch[index].text, findings))

    def _new(self, findings: Iterable[Finding]) -> list[Finding]:
        """Return one finding for each secret that the session has not shown yet."""
        first: dict[int, Finding] = {}
        for finding in findings:
            if finding.kind != EMAIL and (digest := self._digest(finding)) not in self._categories:
                first.setdefault(digest, finding)
        return list(first.values())

    def _add(self, place: _Text, findings: list[Finding], masked: str) -> None:
        """Count the findings of one text. Their labels come from `masked`, and are sealed once all is learned."""
        for finding in findings:
            digest = self._digest(finding)
            if (place.ordinal, digest) not in self.exposures:
                label = self._label(masked, finding.start)
                # Where a secret first came up says most: a real one may be pasted into a test later.
                if digest not in self._categories:
                    self._categories[digest] = _category(finding, label, place.call, self._working_dir)
                exposure = Exposure(place.ordinal, finding.kind, label, 0, digest, self._categories[digest])
                self.exposures[place.ordinal, digest] = exposure
            self.exposures[place.ordinal, digest].count += 1

    def _digest(self, finding: Finding) -> int:
        value = finding.value.translate(None, b"\\ \t\r\n")  # which differ between a record, a command and a diff
        return int.from_bytes(blake2b(value, key=self._key, digest_size=8).digest(), signed=True)

    def _label(self, masked: str, start: int) -> str:
        """Return the line around a secret. No word of it is cut, as half of another secret could not be recognised."""
        # The home directory goes first, or the cut could leave a part of it.
        before = self._sealer.abbreviate(_LINE_BREAK.split(masked[max(start - _REACH, 0) : start])[-1])
        rest = self._sealer.abbreviate(_LINE_BREAK.split(masked[start : start + _REACH], maxsplit=1)[0])
        if len(before) > _BEFORE:
            before = _CUT_WORD.sub("", before[-_BEFORE:], count=1)
        if len(rest) > _AFTER:
            rest = _CUT_WORD.sub("", rest[:_AFTER][::-1], count=1)[::-1] or rest[:_AFTER]
        return (before + rest).strip()

    def _prompt_under_way(self, record: str) -> int | None:
        stated = _TIMESTAMP.search(record)
        at = moment(stated[1]) if stated else None
        begun = bisect_right(self._starts, at, key=lambda start: start[0]) if at else 0
        return self._starts[begun - 1][1] if begun else None


def _category(finding: Finding, label: str, call: ToolCall | None, working_dir: str) -> Category:
    # Only the part below the working directory counts, since a whole project may lie in a folder named `tests`.
    paths = [path.removeprefix(working_dir) for path in quoted_paths(call)] if call else []
    if looks_made_up(finding.value) or is_example_line(label) or (paths and all(map(is_test_path, paths))):
        return "fixture"
    return "token" if finding.by_shape else "other"


def _texts(work: Work) -> Iterator[_Text]:
    ordinal = work.ordinal or None
    yield _Text(work.prompt.text, ordinal)
    for _, step in work.steps:
        if isinstance(step, Message):
            yield _Text(step.text, ordinal)
        else:
            yield _Text(text_of(step.input), ordinal, step)
            yield _Text(text_of(step.whole_output or step.output or ""), ordinal, step)


def _raw_records(session: OpenedSession) -> Iterator[str]:
    for path in raw_files(session.log):
        with opened(path) as file:
            while lines := file.read(MIB) + file.readline(16 * MIB):
                yield lines.decode(errors="replace")
