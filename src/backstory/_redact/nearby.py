"""Finds values near a telling name, in a syntax that has no rule of its own. They must look like secrets."""

from collections.abc import Iterator

from backstory._redact import labels, values
from backstory._redact.detector import Secret, distant_secret, lazy, secret
from backstory._redact.labels import Label
from backstory._redact.lines import lone_word_below

_REACH = 160
_LONGEST = 4096
_MARGIN = r"(?:(?: {0,8}|[\w./-]{1,160}:)\d{1,7}(?:[\t:]|→))?"
_NEXT_LINE = rf"\r?\n{_MARGIN}"
# Signs and words that may lead from a name to its value. None of them could be the name of another value.
_SIGN = r"""[ \t"'`\\:=(\[{<>*|+-]{1,24}+|│|→|%2[02]|%3[AD]|&quot;|&#34;"""
_WORD = (
    r"(?i:bearer|default(?:_?value)?|fallback|provided|given|below|from|here|is|was|value|field|env|string|str|new|text|bash|\d)"
    r"(?![A-Za-z0-9])"
)
# "Password for 'host':", "Access key [None]:", "Password { get; set; } ="
_ASIDE = (
    r"(?i: for [^\n,;=]{1,60}?| ?\((?!sha|md5|hash|id\b)[^\n()]{1,30}\)| ?\[[\w* ]{1,30}\]| \{ get;[\w; ]{1,20}\})"
    r"(?=:\s| = )|'s"
)
_RUN = r"(?:[\w/+](?>[\w+/.~-]|%2[BF]){19,}+=*|[A-Za-z0-9][\w!@#$%^*-]{7,}+)"
# A comma or a brace may only close the name, and only a line that ends on an opening sign goes on in the next.
_LEAD = lazy(
    rf"""(?:\\*["'](?:[,\]]|\) ?\{{)|,(?= \\*["'])|{_ASIDE})?(?>{_SIGN}|{_WORD}){{0,24}}+"""
    rf"(?:(?<=[:=(\[{{,\\ ])(?:{_NEXT_LINE}(?>{_SIGN}|{_WORD}){{0,40}}+){{1,3}})?(?<! \()(?=[\w/+][^\s(]{{19}}|[A-Z])"
)
_NEXT_ITEM = lazy(
    rf"""\\*["']?(?:,(?:{_NEXT_LINE})?[ \t+-]{{0,40}}|{_NEXT_LINE}[+-]? {{0,40}}- |`? (?:to|->|=>|→) `?)\\*["']?"""
)
_ITEM = lazy(rf"""{_RUN}(?=$|[\s"'`\\,;)\]}}&<|*]|%2[26]|│)(?!\\{{0,7}}["']? ?[:=])""")
_CLAUSE = lazy(r" (?:[^\n;={}.|]|\.(?=\w)){1,160}")
# After such a word, a long random string is more likely what the word says.
_OTHER_SUBJECT = lazy(
    r"(?i)\b(?:commits?|sha\d*|hash\w*|digest|checksum|fingerprint|ids?|uuid|session|request|branch|public|name[ds]?"
    r"|version|revision|prefix|file|tests?|fix\w*|error|failed|return\w*|see)\b"
)
_DIGIT_OR_COLON = lazy("[0-9:]")
_VALUE_START = lazy(r"""(:|→|->|\b(?:is|was|to|be|now|try|tried|use|using))?\** [`"'\\*]*(?=[\w/+]\S{7})""")
_ARTICLE = lazy(r" (?:the|my|our) (?:\w{1,20} )?$")
_BEFORE = lazy(r"""\b(\w[\w!@#$%*+/=-]{7,})\\*["'`]? (?:as|is) (?:the|my|our) (?:\w{1,20} )?$""")
_GROUPS = lazy(r"""\\*["']? ?[:=] ?\\*["']?([a-z]{4}(?: [a-z]{4}){3}|[a-z]{3,8}(?: [a-z]{3,8}){11,23})(?![\w-]| \w)""")


def values_after(text: bytes, position: int, label: Label) -> Iterator[Secret]:
    """Find what follows soon after the name that ends at `position`: one value, or a list of them."""
    lead = _LEAD().match(text, position, position + _REACH)
    while lead and (item := _ITEM().match(text, lead.end(), lead.end() + _LONGEST)):
        run = item[0].rstrip(b".")
        if not _looks_secret(run[: values.JUDGED], label):
            return
        yield secret(label.kind, (item.start(), item.start() + len(run)))
        lead = _NEXT_ITEM().match(text, item.end(), item.end() + _REACH)


def value_in_sentence(text: bytes, position: int, label: Label) -> Iterator[Secret]:
    """Find a value later in the sentence whose telling word ends at `position`, or on the line that it announces."""
    if not (clause := _CLAUSE().match(text, position)):
        return
    if not _DIGIT_OR_COLON().search(text, position, clause.end() + 20):
        return  # Most sentences end here, cheaply.
    other = _OTHER_SUBJECT().search(text, position, clause.end())
    for start in _VALUE_START().finditer(text, position, other.start() if other else clause.end()):
        item = _ITEM().match(text, start.end(), start.end() + _LONGEST)
        run = item[0].rstrip(b".") if item else b""
        # People paste an API key without ceremony. Forty characters may be a commit, though.
        is_announced = start[1] or (label is labels.API_KEY and len(run) != 40)
        if is_announced and _looks_secret(run[: values.JUDGED], label):
            yield distant_secret(label.kind, (start.end(), start.end() + len(run)))
    if not other and clause[0].rstrip().endswith(b":") and (word := lone_word_below(text, position)):
        head = text[word[0] : word[1]][: values.JUDGED]
        if _looks_secret(head, label) and values.is_opaque(head):
            yield distant_secret(label.kind, word)


def value_under_heading(text: bytes, position: int, label: Label) -> Iterator[Secret]:
    """Find the value alone under the name that ends at `position`, as text copied from a dashboard has it."""
    if (word := lone_word_below(text, position)) and _ITEM().fullmatch(text, *word):
        head = text[word[0] : word[1]][: values.JUDGED]
        if values.is_random(head) and values.is_evident_password(head):
            yield distant_secret(label.kind, word)


def value_before(text: bytes, position: int, label: Label) -> Iterator[Secret]:
    """Find the value in "use ... as the password", where the name starts at `position`."""
    if not _ARTICLE().search(text, max(0, position - 32), position):
        return  # Most names end here, cheaply.
    match = _BEFORE().search(text, max(0, position - _REACH), position)
    if match and _looks_secret(match[1], label):
        yield secret(label.kind, match.span(1))


def _looks_secret(value: bytes, label: Label) -> bool:
    if label is labels.PASSWORD and values.is_evident_password(value):
        return True
    # Under a vague name, a value in one case is more often a hash or an id.
    is_doubtful = label in (labels.SOME_KEY, labels.SOME_SECRET) and (value.islower() or value.isupper())
    is_number = not value.strip(b"0123456789.eE+-")
    return not is_doubtful and not is_number and values.is_random(value)


def spaced_password(text: bytes, position: int, name: bytes) -> Iterator[Secret]:
    """Find an app password in four groups, or a wallet's recovery words. Neither needs quotes."""
    if match := _GROUPS().match(text, position, position + 2 * _REACH):
        if match[1].count(b" ") == 3:
            is_secret = not values.is_wordy(match[1].replace(b" ", b""))
        else:
            is_secret = name.lower().endswith((b"phrase", b"mnemonic"))
        if is_secret:
            yield secret("password", match.span(1))
