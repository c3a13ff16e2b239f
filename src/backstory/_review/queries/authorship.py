"""Find each line's author from its history and the evidence, and build the view models that name it."""

from bisect import bisect_left
from collections.abc import Hashable, Iterable
from datetime import UTC, datetime
from itertools import groupby

from msgspec import Struct
from msgspec.structs import replace

from backstory._index.extractors import digest
from backstory._packs.source import PackRef
from backstory._render import LearningSealer
from backstory._review.git.checkpoints import Checkpoints
from backstory._review.git.commits import Commit
from backstory._review.git.repository import text_of_blob
from backstory._review.matching.candidates import Candidate, PlacedEdit, PromptKey
from backstory._review.matching.evidence import Evidence
from backstory._review.matching.fingerprints import unpacked
from backstory._review.matching.lines import is_trivial, normalised
from backstory._review.models import Cause, Link, LinkedSession, Reason, ReviewedCommit, Span
from backstory._review.queries.line_history import LineOrigin

_LONGEST_LINE = 2000  # characters
REACH = 30  # lines within which a trivial line finds its author
_OPENINGS = ("/*", "<!--", "#", "//")
_LEADING_ON = (":", "{", "(", "[")

Links = dict[Commit, dict[Candidate, Link]]


class Line(Struct, gc=False):
    number: int
    text: str
    group: Hashable  # a trivial line takes its author only from lines of its own group
    commit: Commit | None  # the last to change it
    is_trivial: bool
    author: PlacedEdit | None = None
    reason: Reason | None = None
    mover: PlacedEdit | None = None  # the latest edit that only moved or re-indented it

    @property
    def edits(self) -> list[PlacedEdit]:
        return [placed for placed in (self.author, self.mover) if placed]


def attributed(number: int, text: str, group: Hashable, history: list[LineOrigin], evidence: Evidence) -> Line:
    line = Line(number, text, group, history[0].commit if history else None, is_trivial(text))
    for origin in history:
        attribution = evidence.attributions.get(origin.commit.oid)
        if attribution and (placed := attribution.authors.get(origin.path, {}).get(origin.number)):
            if origin.source and origin.source.is_certain:
                line.mover = line.mover or placed
                continue
            line.author, mover = placed, line.mover or attribution.movers.get(origin.path, {}).get(origin.number)
            line.mover = mover if mover and mover.prompt != placed.prompt else None
            return line
    is_older = not history or history[-1].source is not None
    line.reason = "moved" if is_older else evidence.reason(history[-1].commit)
    return line


def fill_trivial(lines: list[Line]) -> None:
    """Give each trivial line the author of its neighbours."""
    anchors: dict[Commit | None, list[Line]] = {}
    for line in lines:
        if not line.is_trivial:
            anchors.setdefault(line.commit, []).append(line)
    for _, together in groupby(enumerate(lines), lambda item: (item[1].number - item[0], item[1].group)):
        block = [line for _, line in together]
        if not all(line.is_trivial for line in block):
            _fill_block(block)
            _restore_trivia(block)
        elif others := anchors.get(block[0].commit):
            # It stands alone, like the brace that closes a condition put around older code.
            near = others[max(bisect_left(others, block[0].number, key=lambda line: line.number) - 1, 0)]
            if abs(near.number - block[0].number) <= REACH:
                _adopt(block, near)


def _fill_block(block: list[Line]) -> None:
    """Give a trivial line to what is above it, until a blank line or an opening leads on to what is below."""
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
    """Return a trivial line to the nearest earlier edit that wrote one, if a later edit wrote only its neighbour."""
    for position, line in enumerate(block):
        if line.is_trivial and line.author and not _wrote(line.author, line):
            above, below = block[max(position - REACH, 0) : position], block[position + 1 : position + REACH]
            earlier = (
                near.author
                for near in [*reversed(above), *below]
                if near.author and near.author.rank < line.author.rank
            )
            line.author = next((placed for placed in earlier if _wrote(placed, line)), line.author)


def _wrote(placed: PlacedEdit, trivial: Line) -> bool:
    return digest(normalised(trivial.text)) in unpacked(placed.edit.trivia)


def _opens(text: str) -> bool:
    return text.startswith(_OPENINGS) or text.endswith(_LEADING_ON)


def _adopt(lines: list[Line], neighbour: Line) -> None:
    for line in lines:
        line.author, line.reason, line.mover = neighbour.author, neighbour.reason, neighbour.mover


class Credits:
    """Credits number the prompts behind some edits in the order in which they were given."""

    def __init__(self, edits: Iterable[PlacedEdit]) -> None:
        firsts: dict[PromptKey, float] = {}
        for placed in dict.fromkeys(edits):
            asked = placed.candidate.fingerprints.prompts[placed.edit.ordinal]
            firsts.setdefault(placed.prompt, asked.at or placed.time)
        ordered = sorted(firsts, key=lambda key: (firsts[key], key[0].row.session.run_id, key[1]))
        self.positions = {key: position for position, key in enumerate(ordered)}

    def position(self, placed: PlacedEdit | None) -> int | None:
        return None if placed is None else self.positions[placed.prompt]

    def causes(self) -> list[Cause]:
        return [_cause(*prompt) for prompt in self.positions]

    def spans(self, lines: list[Line]) -> list[Span]:
        spans: list[Span] = []
        for line in lines:
            span = Span(line.number, line.number, self.position(line.author), line.reason, self.position(line.mover))
            if spans and replace(spans[-1], start=spans[-1].end + 1, end=span.end) == span:  # it continues the last
                spans[-1].end = line.number
            else:
                spans.append(span)
        return spans


def _cause(candidate: Candidate, ordinal: int) -> Cause:
    asked = candidate.fingerprints.prompts[ordinal]
    return Cause(candidate.row.session.run_id, ordinal, _as_time(asked.at), asked.text)


def linked_sessions(links: Links) -> dict[Candidate, LinkedSession]:
    """Sum up each session's links, in the order of the sessions' first commits."""
    by_candidate: dict[Candidate, list[tuple[Commit, Link]]] = {}
    for commit, each in links.items():
        for candidate, link in each.items():
            by_candidate.setdefault(candidate, []).append((commit, link))
    sessions = {}
    for candidate, each_link in by_candidate.items():
        best = max((link for _, link in each_link), key=lambda link: link.confidence)
        count = sum(bool(commit.oid) for commit, _ in each_link)
        session = replace(candidate.row.session, commit_count=count, confidence=best.confidence)
        source, ref = candidate.copy.source, candidate.copy.ref
        packs = [str(entry.path) for entry in ref.entries] if isinstance(ref, PackRef) else []
        sessions[candidate] = LinkedSession(
            replace(candidate.row, session=session), best, isinstance(source, Checkpoints), packs
        )
    return sessions


def reviewed(commit: Commit, links: dict[Candidate, Link]) -> ReviewedCommit:
    return ReviewedCommit(commit.oid, commit.subject, commit.body, _as_time(commit.authored), list(links.values()))


def _as_time(seconds: float | None) -> datetime | None:
    try:
        return datetime.fromtimestamp(seconds, UTC) if seconds else None
    except (OverflowError, OSError, ValueError):
        return None


def shown_lines(path: str, blob: bytes, sealer: LearningSealer) -> list[tuple[str, bool]]:
    return masked_lines(path, text_of_blob(blob), sealer)


def masked_lines(path: str, text: str, sealer: LearningSealer) -> list[tuple[str, bool]]:
    """Return the masked lines, each with whether it was cut. They are masked together, as a key spans several."""
    masked, at, lines = sealer.mask_file(path, text), 0, []
    for line in text.split("\n"):  # masking keeps each character's position, but perhaps not each line break
        shown = masked[at : at + len(line)].removesuffix("\r")
        shown = sealer.abbreviate(shown) if len(shown) > _LONGEST_LINE else shown
        lines.append((shown[:_LONGEST_LINE], len(shown) > _LONGEST_LINE))
        at += len(line) + 1
    return lines
