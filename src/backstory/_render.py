"""Masks all text that leaves a log or a repository. There is no other way out."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime
from functools import lru_cache
from itertools import chain
from typing import TYPE_CHECKING, Any, BinaryIO, Self, TypeVar, get_args

from msgspec import Struct
from msgspec.structs import astuple, replace

from backstory._errors import Cancelled
from backstory._graph.builder import Graph, unwrap
from backstory._graph.model import Run, ToolCall
from backstory._redact import Finding, Home, Memory, Redactor, Rules, home_of, is_manifest, is_telling, user_home
from backstory._sealed import Sealed
from backstory._terms import InputKind, Outcome, Status, SteeringKind, Verb
from backstory._text import wellformed
from backstory._transcript.cutting import Cutter, Start, start_of
from backstory._transcript.listing import list_transcript
from backstory._transcript.options import DEFAULT_LIMITS, NO_META, Limits, Meta, Price
from backstory._transcript.ownership import Outline
from backstory._transcript.records import encode
from backstory._transcript.shaping import Shaper
from backstory._transcript.texts import batches, event_texts, file_texts, quoted_paths, run_texts

if TYPE_CHECKING:
    from threading import Event

T = TypeVar("T")

# Our own words. A user's pattern could match them, and masking them would merge prompts or break the contract.
_OWN_WORDS = {word for words in (Verb, Status, Outcome, InputKind, SteeringKind) for word in get_args(words)}
_TURN_ID = re.compile(r"t\d{1,7}")
_TEXTLESS = {int, float, bool, type(None), date, datetime}
# A field of this name says who pushed a session. The team server fills it from a token, and no log can.
_MEMBER = "user_email"
_REMEMBERED_TEXTS = 512
_LONGEST_REMEMBERED = 16 * 1024
_ACROSS_CUT = 1024  # characters: room for the longest piece of a known value, with its escapes
_LONGEST_WORD = 200
_MOST_CALLS_OF_A_FILE = 50
_MOST_SKIMMED, _LONGEST_SKIMMED = 2 * 1024 * 1024, 64 * 1024


class Renderer:
    """Makes transcripts and texts safe to show. One instance serves many threads.

    `home` is the directory to write as `~`, by default `user_home()`. `rules` adds patterns and exceptions.
    """

    def __init__(self, home: str = "", *, rules: Rules | None = None) -> None:
        self._sealer = Sealer(home, rules)

    def render(
        self,
        graph: Graph,
        meta: Meta = NO_META,
        *,
        after: int = 0,
        count: int | None = None,
        price: Price | None = None,
        cancel: "Event | None" = None,
    ) -> bytes:
        """Return the masked transcript as JSON, within the default limits. Raises once `cancel` is set."""

        def check() -> None:
            if cancel is not None and cancel.is_set():
                raise Cancelled("rendering was cancelled")

        check()
        sealer = self._sealer.for_sessions(run := unwrap(graph))
        shaper = sealer.shaper(Outline(run), price=price)
        sealed = sealer.seal(list_transcript(shaper, meta, after, count, check))
        check()
        return encode(sealed.value)

    def mask(self, text: str, *, cancel: "Event | None" = None) -> str:
        """Return `text` with its secrets hidden and the home directory as `~`, or "" if cancelled or masking fails."""
        masked = "" if cancel is not None and cancel.is_set() else self._sealer.mask(text)
        return "" if cancel is not None and cancel.is_set() else masked


class Sealer:
    """Masks view models and texts. It keeps nothing from one to the next, so one instance serves many threads."""

    def __init__(self, home: str = "", rules: Rules | None = None) -> None:
        self.home, self.rules = str(home or user_home()), rules or Rules()
        self._home, self._redactor = Home(self.home), Redactor(self.rules)
        self._remembered = lru_cache(_REMEMBERED_TEXTS)(self._mask)

    def for_sessions(self, *runs: Run) -> "LearningSealer":
        """Return a sealer for one page, transcript or export, which may show these sessions."""
        return LearningSealer(self).for_sessions(*runs)

    def seal(self, value: T) -> Sealed[T]:
        """Mask every string in Structs, lists, tuples and dicts, keys included. `value` is left as it was."""
        return self.for_sessions().seal(value)

    def assume_masked(self, value: T) -> Sealed[T]:
        """Wrap a value whose text was all sealed on its way into the cache, which is kept for one set of rules."""
        return Sealed(value)

    def mask(self, text: str) -> str:
        try:
            return self._remembered(text) if len(text) <= _LONGEST_REMEMBERED else self._mask(text)
        except Exception:  # whatever went wrong, the text itself must not be the answer
            return ""

    def mask_stream(self, stream: BinaryIO) -> Iterator[bytes]:
        from backstory._redact.stream import mask_stream

        return mask_stream(stream, self._redactor, self._home)

    def abbreviate(self, text: str) -> str:
        """Return the text with `~` for the home directory, and with its secrets as they are."""
        return self._home.abbreviate(text)

    def abbreviate_query(self, query: str) -> str:
        """Return a search with `~` for any machine's home, since that is what the index holds for a session's own."""
        return self._home.including(map(home_of, query.replace('"', " ").split())).abbreviate(query)

    def _mask(self, text: str) -> str:
        return self._home.abbreviate(self._redactor.mask(wellformed(text)))


class LearningSealer(Sealer):
    """Seals the parts of one piece of output, on one thread at a time.

    It hides a value wherever it stands once any text that it cut, sealed or learned from has given the value away,
    and it writes `~` for the homes of its sessions' machines. What is made for other people first calls
    `learn_session` for each session, and `learn_file` for each file.
    """

    def __init__(self, sealer: Sealer) -> None:
        self.home, self.rules = sealer.home, sealer.rules
        self._home, self._redactor = sealer._home, sealer._redactor
        self._memory = Memory()
        self._runs: dict[tuple[str, str], Run] = {}
        self._learned: dict[int, Run] = {}  # by identity, since a review's sessions need not differ in id
        self._originals: dict[str, set[str]] = {}  # for each text that was cut and is not yet sealed, its raw start
        self._calls_by_manifest: dict[str, list[ToolCall]] | None = None

    def for_sessions(self, *runs: Run) -> Self:
        """Take in more sessions, so that one sealer serves all the presenters of an export."""
        self._runs |= {(run.source, run.id): run for run in runs}
        self._home = self._home.including(home_of(run.working_dir) for run in runs)
        if runs:
            self._calls_by_manifest = None
        return self

    def learn_session(self, run: Run) -> None:
        """Learn the secrets of a whole session, those in texts that will be left out included."""
        if id(run) not in self._learned:
            self._learned[id(run)] = run
            self.for_sessions(run)
            for call in run.all_calls():
                self.find_by_path(call)
            self.learn(run_texts(run))

    def learn_file(self, path: str, text: str) -> None:
        """Learn the secrets of a whole file, those that only its path gives away included."""
        self._redactor.learn_file(path, text, self._memory)
        self.learn([text])

    def learn(self, texts: Iterable[str]) -> None:
        for batch in batches(filter(None, texts), len):
            self._redactor.learn(batch, self._memory)

    def skim(self, calls: Iterable[ToolCall]) -> None:
        """Learn from as many of these calls as can be scanned without holding up a page."""
        texts: list[str] = []
        room = _MOST_SKIMMED
        for call in calls:
            self.learn_call(call)
            for text in event_texts([call]):
                texts.append(text if len(text) <= _LONGEST_SKIMMED else _without_last_word(text[:_LONGEST_SKIMMED]))
                room -= len(text)
            if room <= 0:
                break
        self.learn(texts)

    def learn_call(self, call: ToolCall) -> None:
        """Learn what the paths of a call's files give away, before any text of the call is shown."""
        for path in filter(is_manifest, quoted_paths(call)):
            # Only an earlier look at the file can tell that a few lines of YAML belong to a Kubernetes Secret.
            for other in self._take_calls_of(path):
                if any("Secret" in text for text in file_texts(other, path)) or self._memory.known.secret_entries:
                    self.find_by_path(other)
        self.find_by_path(call)

    def shaper(self, outline: Outline, limits: Limits = DEFAULT_LIMITS, price: Price | None = None) -> Shaper:
        """Return a maker of records for `seal`. It masks a text before cutting it, while the rest can be seen."""
        return Shaper(outline, limits, _MaskingCutter(self), price)

    def seal(self, value: T) -> Sealed[T]:
        found: dict[str, None] = {}
        _collect([value], found)
        texts = list(found)
        originals = [(n, raw) for n, text in enumerate(texts) for raw in self._originals.pop(text, ())]
        redacted = self._redactor.mask_many(map(wellformed, texts), self._memory, originals)
        changes = {
            text: new
            for text, new in zip(texts, map(self._home.abbreviate, redacted), strict=True)
            if new != text and text not in _OWN_WORDS and not _TURN_ID.fullmatch(text)
        }
        return Sealed(_rewrite([value], changes)[0] if changes else value, len(self._memory.hidden))

    def mask(self, text: str) -> str:
        return self.seal(text).value

    def mask_file(self, path: str, text: str) -> str:
        """Return a file with its secrets hidden, and every character where it was. They do not count as masked."""
        self._redactor.learn_file(path, text, self._memory)
        return self.mask_in_place([text])[0]

    def mask_in_place(self, texts: Iterable[str]) -> list[str]:
        """Return the texts with their secrets hidden, and every character where it was. They do not count as masked."""
        return self._redactor.mask_many(texts, Memory(self._memory.known))

    def find(self, texts: Sequence[str]) -> dict[int, list[Finding]]:
        """Return the secrets that each text gives away, by the text's index, and learn them."""
        return self._redactor.find_many(texts, self._memory)

    def find_by_path(self, call: ToolCall) -> list[tuple[str, list[Finding]]]:
        """Return the texts of a call in which a path or the command gives secrets away, with these, and learn them."""
        found = [
            (text, findings)
            for path in filter(is_telling, quoted_paths(call))
            for text in file_texts(call, path)
            if (findings := self._redactor.learn_file(path, text, self._memory))
        ]
        # An output that is not held as a string is too long to be worth loading for one word.
        if not found and call.verb == "execute" and isinstance(call.output, str):
            findings = self._redactor.learn_output(call.subject, call.output, self._memory)
            return [(call.output, findings)] if findings else []
        return found

    def scan_ahead(self, texts: Sequence[str]) -> None:
        """Make `mask_start` quicker for these texts, without learning from them."""
        self._redactor.scan_ahead(texts, self._memory)

    def mask_start(self, text: str, length: int) -> str:
        """Return at most `length` characters of a text for `seal`, masked in the light of those that follow."""
        kept = self._redactor.mask_start(text, self._home.safe_cut(text, length), self._memory)
        # A value that lies across the cut may be given away only by a later text.
        self._originals.setdefault(kept, set()).add(text[: len(kept) + _ACROSS_CUT])
        return kept

    def _take_calls_of(self, manifest: str) -> list[ToolCall]:
        """Return the first calls that read or changed a manifest, and nothing when asked for it again."""
        if self._calls_by_manifest is None:
            self._calls_by_manifest = {}
            for call in chain.from_iterable(map(Run.all_calls, self._runs.values())):
                for touch in call.touches:
                    if is_manifest(touch.path):
                        self._calls_by_manifest.setdefault(touch.path, []).append(call)
        return self._calls_by_manifest.pop(manifest, [])[:_MOST_CALLS_OF_A_FILE]


class _MaskingCutter(Cutter):
    """Masks only the texts that it cuts, and leaves the others for `seal`, which takes them all in one scan."""

    def __init__(self, sealer: LearningSealer) -> None:
        super().__init__()
        self._sealer = sealer

    def prepare(self, call: ToolCall) -> None:
        self._sealer.learn_call(call)

    def cut_each(self, texts: Iterable[str], limit: int) -> Iterator[tuple[str, bool]]:
        for starts in batches((start_of(text, limit) for text in texts), lambda start: len(start.seen)):
            self._sealer.scan_ahead([_whole_words(start) for start in starts if start.is_cut])
            yield from ((self.keep(start), start.is_cut) for start in starts)

    def keep(self, start: Start) -> str:
        return self._sealer.mask_start(_whole_words(start), start.length) if start.is_cut else start.seen


def _whole_words(start: Start) -> str:
    return start.seen if start.is_whole else _without_last_word(start.seen)


def _without_last_word(start: str) -> str:
    """Drop what may be half a word from the end of a text's start, lest it be learned as a secret."""
    return start[: max(start.rfind(" ", -_LONGEST_WORD), start.rfind("\n", -_LONGEST_WORD), 0) or None]


def _collect(value: Any, found: dict[str, None]) -> None:
    for part in _parts(value):
        if type(part) not in _TEXTLESS:
            if isinstance(part, str):
                found[part] = None
            else:
                _collect(part, found)


def _parts(value: Any) -> Iterable[Any]:
    if isinstance(value, Struct):
        return astuple(replace(value, user_email=None) if _MEMBER in value.__struct_fields__ else value)
    if isinstance(value, dict):
        return chain.from_iterable(value.items())
    if isinstance(value, (list, tuple)):
        return value
    raise TypeError(f"cannot seal a {type(value).__name__}, which may hold text")


def _rewrite(value: Any, changes: dict[str, str]) -> Any:
    changed = {}
    for position, part in enumerate(_parts(value)):
        if type(part) not in _TEXTLESS:
            new = changes.get(part, part) if isinstance(part, str) else _rewrite(part, changes)
            if new is not part:
                changed[position] = new
    if not changed:
        return value
    if isinstance(value, Struct):
        return replace(value, **{value.__struct_fields__[position]: new for position, new in changed.items()})
    parts = [changed.get(position, part) for position, part in enumerate(_parts(value))]
    return dict(zip(parts[::2], parts[1::2], strict=True)) if isinstance(value, dict) else type(value)(parts)
