"""Each line's author, from its trail and the evidence, and the view models that name them."""

from bisect import bisect_left
from collections.abc import Hashable, Iterable
from datetime import UTC, datetime
from itertools import groupby

from msgspec import Struct
from msgspec.structs import replace

from backstory._index.extractors import digest
from backstory._render import Sealer
from backstory._review.commits import Commit
from backstory._review.evidence import Evidence
from backstory._review.git import text_of_blob
from backstory._review.ledger import unpacked
from backstory._review.marks import essence, is_trivial
from backstory._review.models import Cause, Link, LinkedSession, Reason, ReviewedCommit, Span
from backstory._review.trails import Stop
from backstory._review.witnesses import Act, Witness

_LONGEST_LINE = 2000  # characters
_REACH = 30  # lines
_OPENINGS = ("/*", "<!--", "#", "//")
_LEADING_ON = (":", "{", "(", "[")


class Line(Struct, gc=False):
    number: int
    text: str
    company: Hashable  # a trivial line takes its author only from lines that have the same here
    commit: Commit | None  # the last to change it
    is_trivial: bool
    act: Act | None = None
    reason: Reason | None = None


def judged(number: int, text: str, company: Hashable, trail: list[Stop], evidence: Evidence) -> Line:
    line = Line(number, text, company, trail[0].commit if trail else None, is_trivial(text))
    for stop in trail:
        finding = evidence.findings.get(stop.commit.oid)
        if finding and (act := finding.authors.get(stop.path, {}).get(stop.number)):
            line.act = act
            return line
    is_older = not trail or trail[-1].is_carried
    line.reason = "moved" if is_older else evidence.reason(trail[-1].commit)
    return line


def fill_trivial(lines: list[Line]) -> None:
    """Give each trivial line the author of its neighbours."""
    anchors: dict[Commit | None, list[Line]] = {}
    for line in lines:
        if not line.is_trivial:
            anchors.setdefault(line.commit, []).append(line)
    for _, together in groupby(enumerate(lines), lambda item: (item[1].number - item[0], item[1].company)):
        block = [line for _, line in together]
        if not all(line.is_trivial for line in block):
            _fill_block(block)
            _restore_trivia(block)
        elif others := anchors.get(block[0].commit):
            # Such as the brace that closes a condition put around older code.
            near = others[max(bisect_left(others, block[0].number, key=lambda line: line.number) - 1, 0)]
            _adopt(block if abs(near.number - block[0].number) <= _REACH else [], near)


def _fill_block(block: list[Line]) -> None:
    """A trivial line closes what is above it, until a blank line or an opening leads on to what is below."""
    above: Line | None = None
    waiting: list[Line] = []
    leads_on = False
    for line in block:
        text = line.text.strip()
        if not line.is_trivial:
            _adopt(waiting, line)
            above, waiting, leads_on = line, [], False
        elif above and not waiting and (not text or not (leads_on or _opens(text))):
            _adopt([line], above)
            leads_on = not text
        else:
            waiting.append(line)
    if above:
        _adopt(waiting, above)


def _restore_trivia(block: list[Line]) -> None:
    """A later edit that wrote only the neighbour leaves a trivial line to the nearest earlier one that wrote such."""
    for place, line in enumerate(block):
        if line.is_trivial and line.act and not _wrote(line.act, line):
            above, below = block[max(place - _REACH, 0) : place], block[place + 1 : place + _REACH]
            earlier = (near.act for near in [*reversed(above), *below] if near.act and near.act.rank < line.act.rank)
            line.act = next((act for act in earlier if _wrote(act, line)), line.act)


def _wrote(act: Act, trivial: Line) -> bool:
    return digest(essence(trivial.text)) in unpacked(act.edit.trivia)


def _opens(text: str) -> bool:
    return text.startswith(_OPENINGS) or text.endswith(_LEADING_ON)


def _adopt(lines: list[Line], neighbour: Line) -> None:
    for line in lines:
        line.act, line.reason = neighbour.act, neighbour.reason


class Credits:
    """The prompts behind some edits, numbered in the order in which they were given."""

    def __init__(self, acts: Iterable[Act]) -> None:
        firsts: dict[tuple[Witness, int], float] = {}
        for act in dict.fromkeys(acts):
            asked = act.witness.ledger.prompts[act.edit.ordinal]
            firsts.setdefault((act.witness, act.edit.ordinal), asked.at or act.time)
        ordered = sorted(firsts, key=lambda key: (firsts[key], key[0].row.session.run_id, key[1]))
        self._places = {key: place for place, key in enumerate(ordered)}

    def place(self, act: Act | None) -> int | None:
        return None if act is None else self._places[act.witness, act.edit.ordinal]

    def causes(self) -> list[Cause]:
        return [
            Cause(witness.row.session.run_id, ordinal, as_time(asked.at), asked.text)
            for witness, ordinal in self._places
            for asked in [witness.ledger.prompts[ordinal]]
        ]

    def spans(self, lines: list[Line]) -> list[Span]:
        spans: list[Span] = []
        for line in lines:
            prompt = self.place(line.act)
            if spans and (spans[-1].end + 1, spans[-1].prompt, spans[-1].reason) == (line.number, prompt, line.reason):
                spans[-1].end = line.number
            else:
                spans.append(Span(line.number, line.number, prompt, line.reason))
        return spans


def linked_sessions(links: dict[Commit, dict[Witness, Link]]) -> dict[Witness, LinkedSession]:
    """In the order of their first commits."""
    by_witness: dict[Witness, list[tuple[Commit, Link]]] = {}
    for commit, each in links.items():
        for witness, link in each.items():
            by_witness.setdefault(witness, []).append((commit, link))
    sessions = {}
    for witness, each_link in by_witness.items():
        best = max((link for _, link in each_link), key=lambda link: link.confidence)
        count = sum(bool(commit.oid) for commit, _ in each_link)
        session = replace(witness.row.session, commit_count=count, confidence=best.confidence)
        sessions[witness] = LinkedSession(replace(witness.row, session=session), best, witness.is_checkpoint)
    return sessions


def reviewed(commit: Commit, links: dict[Witness, Link]) -> ReviewedCommit:
    return ReviewedCommit(commit.oid, commit.subject, as_time(commit.authored), list(links.values()))


def as_time(seconds: float | None) -> datetime | None:
    try:
        return datetime.fromtimestamp(seconds, UTC) if seconds else None
    except (OverflowError, OSError, ValueError):
        return None


def shown_lines(blob: bytes, sealer: Sealer) -> list[tuple[str, bool]]:
    """Each with whether it was cut. The text is masked whole, since no line of a private key looks like one."""
    text = text_of_blob(blob)
    masked, at, lines = sealer.mask_secrets(text), 0, []
    for line in text.split("\n"):  # masking keeps each character's place, but perhaps not each line break
        shown = masked[at : at + len(line)].removesuffix("\r")
        shown = sealer.abbreviate(shown) if len(shown) > _LONGEST_LINE else shown
        lines.append((shown[:_LONGEST_LINE], len(shown) > _LONGEST_LINE))
        at += len(line) + 1
    return lines
