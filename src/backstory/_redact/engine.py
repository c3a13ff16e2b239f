"""Turns what the detectors see into findings and masked text."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import msgspec

from backstory._redact.detector import Secret, Span
from backstory._redact.emails import EMAIL
from backstory._redact.escapes import end_within_string, is_json_scalar, original_offsets, paint, plain
from backstory._redact.file_kinds import file_kind
from backstory._redact.known import KnownValues, hidden_part
from backstory._redact.rules import CompiledRules, Rules

# Hiding one secret can change how its neighbour reads, so a changed text is masked again until it settles.
# The bound keeps a crafted chain of such neighbours from making that quadratic.
_MAX_ROUNDS = 6
_NEAR_CUT = 512  # characters
_LONE_SECRET_LENGTHS = range(8, 4096)


class Finding(msgspec.Struct, frozen=True):
    """A finding places one secret at `text[start:end]` and names its kind, such as "GitHub token"."""

    start: int
    end: int
    kind: str
    hidden: tuple[Span, ...]  # the stretches that masking hides
    value: bytes  # what they hold, without escapes
    by_shape: bool  # whether its own form gave it away, rather than its context


class Memory:
    """A memory holds what one piece of output has learned of its secrets, and which of them it has hidden."""

    def __init__(self, known: KnownValues | None = None) -> None:
        self.known = KnownValues() if known is None else known
        self.hidden: set[bytes] = set()  # one item for each distinct secret, e-mail addresses aside
        self.harmless: set[str] = set()  # the texts in which the last `scan_ahead` found nothing


class _Placed(NamedTuple):
    """This pairs a secret, as the detectors saw it in the plain view, with its place in the text."""

    view: bytes
    seen: Secret
    start: int
    hidden: tuple[Span, ...]


class Redactor:
    """Finds and masks secrets. One instance serves many threads."""

    def __init__(self, rules: Rules | None = None) -> None:
        self._rules = CompiledRules(rules or Rules())

    def mask(self, text: str) -> str:
        """Return the text with each hidden character written as `x`."""
        return self.mask_many([text])[0]

    def mask_many(
        self, texts: Iterable[str], memory: Memory | None = None, originals: Iterable[tuple[int, str]] = ()
    ) -> list[str]:
        """Mask the texts in one scan. A value that one of them or `memory` gives away is hidden in all.

        For a text that comes from `mask_start`, `originals` holds its index and the start of what it was cut from.
        """
        texts, memory = list(texts), memory or Memory()
        masked = list(texts)
        sources = [*enumerate(texts), *originals]
        cut = {index for index, _ in sources[len(texts) :]}
        # What was cut has been scanned whole, so only its end can read differently now.
        settled = self._ending_plainly(texts, list(cut)) if cut else set()
        unsettled = [index for index in range(len(texts)) if index not in settled]
        searched = 0  # how many values were known at the last search for them
        for _ in range(_MAX_ROUNDS):
            changed = self._hide_recognised(masked, [n for n in unsettled if n not in cut], memory, memory.known)
            # What was cut has been learned from already, and its last half of a word may only look like a secret.
            changed |= self._hide_recognised(masked, [n for n in unsettled if n in cut], memory, None)
            if len(memory.known) > searched:
                searched = len(memory.known)
                # The search is in the raw texts, since a detector may have hidden only a part of a value.
                for number, found in _find_known([source for _, source in sources], memory.known).items():
                    index = sources[number][0]
                    before, masked[index] = masked[index], _hide(masked[index], found, memory)
                    if masked[index] != before:
                        changed.add(index)
            if not changed:
                break
            unsettled = sorted(changed)
        return masked

    def scan_ahead(self, texts: Sequence[str], memory: Memory) -> None:
        """Spare `mask_start` its scan of those texts that give nothing away. One scan of many is twice as fast."""
        found = self._detect([plain(text) for text in texts], None) if texts else {}
        memory.harmless = {text for index, text in enumerate(texts) if index not in found}

    def mask_start(self, text: str, length: int, memory: Memory) -> str:
        """Return the first `length` characters without what the whole text or `memory` gives away."""
        masked = text
        for _ in range(0 if text in memory.harmless else _MAX_ROUNDS):
            found = self._recognise([masked], memory.known).get(0)
            if not found:
                break
            masked = _hide(masked[:length], found, memory) + _hide(masked, found)[length:]
        return _hide(masked[:length], _find_known([text], memory.known).get(0, []), memory)

    def learn(self, texts: Sequence[str], memory: Memory) -> None:
        """Add the secrets in these texts to what `memory` knows."""
        self._detect([plain(text) for text in texts], memory.known)

    def learn_file(self, path: str, text: str, memory: Memory) -> list[Finding]:
        """Learn and return the secrets that the path gives away in this text, which is the file or lines of it."""
        kind = file_kind(path)
        if not kind:
            return []
        from backstory._redact.by_path import file_secrets

        view = plain(text)
        found = list(file_secrets(kind, view, memory.known.secret_entries))
        if not found:
            return []
        # A vendor's token keeps its prefix and its kind, so it is left to its own detector.
        tokens = {secret.start for secret in self._detect([view], memory.known).get(0, ()) if secret.by_shape}
        secrets = []
        for named in found:
            value = Secret(named.kind, named.hidden[0][0], named.hidden, named.by_shape)
            if value.start not in tokens and _is_readable(view, value) and not self._rules.excuses(view, value):
                memory.known.learn_with_name(view, named)
                secrets.append(value)
        return _findings(_placed(text, view, _merged(secrets)))

    def learn_output(self, command: str, output: str, memory: Memory) -> list[Finding]:
        """Learn and return the secret that is all of a command's output, if the command gives it away."""
        if len(output) not in _LONE_SECRET_LENGTHS or len(output.split()) != 1:
            return []
        from backstory._redact.shell import output_secrets

        view = plain(output)
        found = [
            secret
            for secret in output_secrets(plain(command), view)
            if _is_readable(view, secret) and not self._rules.excuses(view, secret)
        ]
        # A vendor's token keeps its prefix and its kind, so it is left to its own detector.
        if not found or self._detect([view], memory.known):
            return []
        memory.known.learn(view, found[0])
        return _findings(_placed(output, view, found))

    def find(self, text: str) -> list[Finding]:
        """Return the secrets that the text itself gives away and that are still readable, in order."""
        return self.find_many([text]).get(0, [])

    def find_many(self, texts: Sequence[str], memory: Memory | None = None) -> dict[int, list[Finding]]:
        """Return what `find` would for each text that has secrets, by the text's index. `memory` learns them."""
        found = self._recognise(texts, memory.known if memory else None)
        return {index: _findings(secrets) for index, secrets in found.items()}

    def _ending_plainly(self, texts: Sequence[str], indexes: list[int]) -> set[int]:
        """Return those of the indexes whose text has nothing like a secret near its end."""
        found = self._detect([plain(texts[index][-_NEAR_CUT:]) for index in indexes], None)
        return {index for number, index in enumerate(indexes) if number not in found}

    def _hide_recognised(
        self, texts: list[str], indexes: Sequence[int], memory: Memory, learner: KnownValues | None
    ) -> set[int]:
        """Mask the texts at these indexes in place, and return the indexes of those that changed."""
        found = self._recognise([texts[index] for index in indexes], learner) if indexes else {}
        for number, secrets in found.items():
            texts[indexes[number]] = _hide(texts[indexes[number]], secrets, memory)
        return {indexes[number] for number in found}

    def _recognise(self, texts: Sequence[str], known: KnownValues | None) -> dict[int, list[_Placed]]:
        views = [plain(text) for text in texts]
        found = self._detect(views, known)
        placed = {index: _placed(texts[index], views[index], secrets) for index, secrets in found.items()}
        return {index: secrets for index, secrets in placed.items() if secrets}

    def _detect(self, views: Sequence[bytes], known: KnownValues | None) -> dict[int, list[Secret]]:
        """Return the readable secrets by the index of their text, and teach them to `known`."""
        found = _by_text(
            (index, secret)
            for index, secret in self._candidates(views)
            if _is_readable(views[index], secret) and not self._rules.excuses(views[index], secret)
        )
        if known is not None:
            for index, secrets in found.items():
                for secret in secrets:
                    if secret.kind != EMAIL:
                        known.learn(views[index], secret)
        return found

    def _candidates(self, views: Sequence[bytes]) -> Iterator[tuple[int, Secret]]:
        from backstory._redact.scan import scan  # an answer from the cache never needs the detectors

        yield from scan(views)
        if self._rules.patterns:
            # A user's expression may match anything, so it cannot be trusted to stop between joined texts.
            for index, view in enumerate(views):
                yield from ((index, secret) for secret in self._rules.find(view))


def _find_known(texts: Sequence[str], known: KnownValues) -> dict[int, list[_Placed]]:
    views = [plain(text) for text in texts] if known else []
    return {index: _placed(texts[index], views[index], found) for index, found in _by_text(known.find(views)).items()}


def painted_over(text: str, findings: Iterable[Finding]) -> str:
    """Return the text with just these findings hidden, which spares scanning it again."""
    return _paint_spans(text, [span for finding in findings for span in finding.hidden])


def _findings(secrets: list[_Placed]) -> list[Finding]:
    return [
        Finding(start, hidden[-1][1], seen.kind, hidden, hidden_part(view, seen), seen.by_shape)
        for view, seen, start, hidden in secrets
    ]


def _by_text(found: Iterable[tuple[int, Secret]]) -> dict[int, list[Secret]]:
    """Group secrets by the index of their text, each group in order and without overlaps."""
    groups = defaultdict(list)
    for index, secret in found:
        groups[index].append(secret)
    return {index: _merged(secrets) for index, secrets in groups.items()}


def _is_readable(view: bytes, secret: Secret) -> bool:
    return any(view[start:end].strip(b"x") for start, end in secret.hidden)


def _merged(secrets: list[Secret]) -> list[Secret]:
    """Join the secrets that overlap, and name each group after its first. A known shape comes before a name."""
    groups: list[list[Secret]] = []
    reach = 0
    for secret in sorted(secrets, key=lambda secret: (secret.start, not secret.by_shape, -secret.end)):
        if secret.start >= reach:
            groups.append([])
        groups[-1].append(secret)
        reach = max(reach, secret.end)
    return [group[0] if len(group) == 1 else _united(group) for group in groups]


def _united(group: list[Secret]) -> Secret:
    first = group[0]
    prefix_end = first.hidden[0][0]
    hidden: list[Span] = []
    for start, end in sorted(span for secret in group for span in secret.hidden if span[1] > prefix_end):
        if hidden and start <= hidden[-1][1]:
            hidden[-1] = (hidden[-1][0], max(end, hidden[-1][1]))
        else:
            hidden.append((max(start, prefix_end), end))
    return Secret(first.kind, first.start, tuple(hidden), first.by_shape)


def _placed(text: str, view: bytes, secrets: list[Secret]) -> list[_Placed]:
    """Move the secrets from the plain view into the text, and drop those that masking would not change."""
    offsets = {offset for secret in secrets for span in secret.hidden for offset in (secret.start, *span)}
    moved = original_offsets(text, offsets)
    placed = []
    for secret in secrets:
        hidden = tuple(
            (moved[start], end_within_string(text, moved[start], moved[end]))
            for start, end in secret.hidden
            if not is_json_scalar(view, start)
        )
        if any(paint(text, start, end) != text[start:end] for start, end in hidden):
            placed.append(_Placed(view, secret, moved[secret.start], hidden))
    return placed


def _hide(text: str, secrets: list[_Placed], memory: Memory | None = None) -> str:
    """Paint the secrets over as far as the text reaches, and count in `memory` those that were still readable."""
    masked = _paint_spans(text, [span for secret in secrets for span in secret.hidden])
    if memory:
        for view, seen, start, hidden in secrets:
            if seen.kind != EMAIL and masked[start : hidden[-1][1]] != text[start : hidden[-1][1]]:
                memory.hidden.add(memory.known.identity(view, seen))
    return masked


def _paint_spans(text: str, spans: list[Span]) -> str:
    pieces: list[str] = []
    copied = 0
    for start, end in spans:
        if start < len(text):
            pieces += (text[copied:start], paint(text, start, end))
            copied = end
    return "".join([*pieces, text[copied:]])
