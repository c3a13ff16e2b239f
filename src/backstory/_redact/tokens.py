"""Finds the tokens that `vendors` describes."""

import functools
import re
from collections import defaultdict
from collections.abc import Iterator

import msgspec

from backstory._redact import values, vendors
from backstory._redact.detector import Detector, Secret, lazy

# The trigger takes in the start of a token's body, so that few ordinary words get as far as a check.
_ANY_BODY = r"[\w+/=.-]{9}"
_LONG_BODY = "[A-Za-z0-9]{20}"
# How far from its id the secret of a pair may stand.
_PAIR_REACH = 200
_SHORTEST_CUT_BODY = 16
_MASKED = b"x" * 12
# Enough for any shape's fixed part. The last field of a token that fits is followed to its end.
_REACH = 4096
_BOUNDARY = lazy(r"\A(?=\w)|%[0-9A-Fa-f]{2}|[^A-Za-z0-9]")
_PHRASE = lazy(r"(?:[a-z]{1,14}\d{0,4}[_.-]+|\d{1,4}[_.-]){2,}[a-z0-9]{0,14}|(?:[A-Z]{1,14}[_.-]){2,}[A-Z]{0,14}")


class Family(msgspec.Struct, frozen=True):
    """A family is the tokens of one shape."""

    kind: str
    prefix: str
    body: str
    is_distinctive: bool

    @property
    def starts_with_long_run(self) -> bool:
        """Tell whether every token has at least twenty letters and digits behind its prefix."""
        alphabet, length = self.body[1], int(self.body[2 : self.body.index("}")])
        return not self.is_distinctive and alphabet in "ahlAH" and length >= 20


def _families(table: str, is_distinctive: bool) -> Iterator[Family]:
    for line in table.strip().splitlines():
        kind, _, shapes = line.partition(": ")
        for shape in shapes.split():
            brace = shape.index("{")
            yield Family(kind, shape[:brace], shape[brace:], is_distinctive)


FAMILIES = (*_families(vendors.DISTINCTIVE, True), *_families(vendors.COMMON, False))


@functools.cache
def _by_initials() -> dict[bytes, list[tuple[bytes, Family]]]:
    """Return the families by the first two bytes of their prefix, the longest prefix first."""
    index = defaultdict(list)
    for family in sorted(FAMILIES, key=lambda family: -len(family.prefix)):
        prefix = family.prefix.encode()
        index[prefix[:2]].append((prefix, family))
    return dict(index)


@functools.cache
def _exact(body: str) -> re.Pattern[bytes]:
    def translate(part: re.Match[str]) -> str:
        return f"[{vendors.ALPHABETS[part[1]]}]{{{part[2]},}}" if part[1] else re.escape(part[0])

    return re.compile(re.sub(r"\{(\w)(\d+)\}|.", translate, body).encode())


@functools.cache
def _lenient(body: str) -> re.Pattern[bytes]:
    extras = "+/=" * ("{b" in body or "{U" in body) + "." * ("{p" in body or "." in body)
    return re.compile(rf"[\w{extras}-]+".encode())


def _body_end(text: bytes, start: int, family: Family) -> int | None:
    pattern = _exact(family.body)
    match = pattern.match(text, start, start + _REACH)
    if family.is_distinctive:
        pattern = _lenient(family.body)
        loose = pattern.match(text, start, start + _REACH)
        match = loose if match or (loose and values.is_generated(loose[0][:200], _SHORTEST_CUT_BODY)) else None
    if not match or _is_made_up(match[0]) or (not family.is_distinctive and _is_name_or_hash(family, match[0])):
        return None
    if match.end() == start + _REACH:
        match = pattern.match(text, start) or match
    return start + len(match[0].rstrip(b"."))


def _is_made_up(body: bytes) -> bool:
    """Tell whether this is a name or a placeholder that happens to be long enough."""
    return (len(body) < 100 and bool(_PHRASE().fullmatch(body)) and values.is_wordy(body)) or len(set(body[:200])) == 1


def _is_name_or_hash(family: Family, body: bytes) -> bool:
    """Tell whether an ordinary name or a hash happens to start with a common prefix and to fit its shape."""
    if family.prefix.isalnum() and not (family.prefix.encode() + body).strip(b"0123456789abcdef"):
        return True
    if len(body) >= 100:
        return False
    if len(family.prefix) == 2:
        return not values.is_random(body)
    letters = body.translate(None, b"_-")
    return letters.isalpha() and (letters.islower() or (len(letters) > 16 and values.is_wordy(body)))


def _is_inside_data(text: bytes, position: int) -> bool:
    """Tell whether base 64 leads up to here. Enough of that holds any short prefix by chance."""
    lead = text[max(0, position - 24) : position]
    return lead.endswith((b"+", b"/")) and lead.translate(None, b"+/").isalnum() and values.is_generated(lead, 24)


def _is_inside_other(text: bytes, position: int, prefix: bytes) -> bool:
    """Tell whether a common prefix is only part of a longer one, as in `pk_live_` and `cache_key_`, or of data."""
    lead = text[max(0, position - 2) : position]
    continues_name = prefix.endswith(b"_") and lead.endswith(b"_") and lead.islower()
    return continues_name or _is_inside_data(text, position)


def _prefixed(text: bytes, start: int, end: int) -> Iterator[Secret]:
    # The trigger may have run on into the start of another token.
    for boundary in _BOUNDARY().finditer(text, max(0, start - 1), end):
        start = boundary.end()
        for prefix, family in _by_initials().get(text[start : start + 2], ()):
            body = start + len(prefix)
            if not text.startswith(prefix, start):
                continue
            if text.startswith(_MASKED, body):
                break  # A shorter prefix would take the rest of this one for a secret.
            body_end = _body_end(text, body, family)
            if body_end and (family.is_distinctive or not _is_inside_other(text, start, prefix)):
                yield Secret(family.kind, start, ((body, body_end),), by_shape=True)
                return


def _marked(kind: str, trigger: str, expression: str) -> Detector:
    pattern = lazy(expression)

    def check(text: bytes, start: int, end: int) -> Iterator[Secret]:
        for match in pattern().finditer(text, max(0, start - 80), end + 120):
            if match.start() <= start < match.end():
                yield Secret(kind, match.start(), (match.span(),), by_shape=True)

    return Detector(trigger, check)


def _paired(kind: str, identifier: str, expression: str) -> Detector:
    pattern = lazy(rf"(?<![\w/])(?:{expression})(?![\w+/=]|\.\w)")

    def check(text: bytes, start: int, end: int) -> Iterator[Secret]:
        limit = end + _PAIR_REACH
        for match in pattern().finditer(text, max(0, start - _PAIR_REACH), limit):
            # Forty hex digits are a commit.
            is_commit = len(match[0]) == 40 and not match[0].strip(b"0123456789abcdef")
            if match.end() < limit and not is_commit and values.is_random(match[0]):
                yield Secret(kind, match.start(), (match.span(),), by_shape=True, is_distant=True)

    return Detector(identifier, check)


def _prefix_trigger() -> str:
    prefixes = defaultdict(set)
    for family in FAMILIES:
        prefixes[_LONG_BODY if family.starts_with_long_run else _ANY_BODY].add(re.escape(family.prefix))
    starts = "|".join(f"(?:{'|'.join(sorted(group))}){body}" for body, group in prefixes.items())
    return rf"(?:\b|_|%[0-9A-F]{{2}})(?:{starts})"


PREFIXED = Detector(_prefix_trigger(), _prefixed)
PAIRED = tuple(_paired(*pair) for pair in vendors.PAIRED)
MARKED = tuple(_marked(kind, trigger, expression) for kind, trigger, expression, _ in vendors.MARKED)
