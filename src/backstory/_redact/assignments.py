"""Finds values that the name before them gives away: in code, settings, markup, flags, query strings and prose."""

import enum
import string
from collections.abc import Iterator

import msgspec

from backstory._redact import labels, nearby, records, tables, values
from backstory._redact.detector import Detector, Secret, lazy, secret
from backstory._redact.labels import Label
from backstory._redact.lines import block_below, end_of_line, lines_after, margin, start_of_line
from backstory._redact.values import Value, read_value

_NAME_BYTES = (string.ascii_letters + string.digits + "_.-").encode()
_MAX_NAME = 80
_QUOTE = r"""\\{0,7}["'`]"""
_CLOSED = rf"(?:{_QUOTE})?"
_GAP = r"[ \t]{0,64}"
_TYPE = r"[&\w.\[\]<>|?' ]{1,40}?"
_VERB = (
    r"(?:(?:is |was |has been )?(?:set|reset|changed) to|is now|is|was|to|ist|lautet|es|est|é|è|är|er|будет|это|-|—)"
)
_VALUE_MEMBER = rf"(?:--value |(?:\w{{0,9}}V|\b(?:android:)?v)alue{_CLOSED} ?[:=] ?)"
# Browser tests and tools name a form's field, and then what they type into it.
_TYPED_INTO = (
    rf"(?:[\]'\" }}]{{0,4}}\)\.(?:fill|type|send_keys|sendKeys)\(|, ?{_QUOTE}ref{_QUOTE}: ?{_QUOTE}\w{{1,12}}{_QUOTE}"
    rf", ?{_QUOTE}text{_QUOTE}: ?)"
)

# What may stand between a name and its value. The first that fits decides.
_LINK = lazy(
    "|".join(
        (
            rf"(?P<typed>(?:\??: ?{_TYPE}| string|\[\d*\]) ?= ?(?:Field\((?:default=)?)?(?=\w?{_QUOTE}))",
            rf"(?P<compared>{_CLOSED}\]?\)? ?(?:[=!]==?|\|\||\?\?|or) ?(?={_QUOTE}))",
            rf"(?P<assigned>{_CLOSED}\]?\*{{0,2}}{_GAP}(?:=>|:=|\?=|<-|=(?!=)|:(?!:)|：)(?:\*\*(?= ))?{_GAP})",
            rf"(?P<paired>{_CLOSED},? ?{_CLOSED}{_VALUE_MEMBER})",
            rf"(?P<filled>(?: \w+){{0,2}}\]?{_QUOTE}{_TYPED_INTO})",
            rf"(?P<passed>(?:{_QUOTE}, ?(?:default ?= ?)?|\()(?=\w?{_QUOTE}))",
            rf"(?P<element>(?:{_QUOTE})?>(?:<Value>)?(?:<!\[CDATA\[)?"
            rf"|</key>[^<]{{0,80}}<string>|{_QUOTE} ?/?>\s{{0,64}}<value>)",
            r"(?P<cell>`? {1,64}(?:\||│) {1,64})",
            rf"(?P<told>(?:`? (?:(?:for|of|on|für|de|do) (?:[\w.@-]{{1,40}} ){{1,3}}?)?{_VERB}:? "
            r"| ?(?:是|为|は|는|은)(?::|：)? ?))",
            r"(?P<spaced>[ \t]{1,64})",
        )
    )
)
_SCHEME = lazy(r"(?i)(?:bearer|basic|token|bot|api-?key|key|digest|negotiate|ntlm|oauth|ssws|splunk|dpop)(?: +|%20)")
_WRAPPER = lazy(
    r"(?:(?:new )?(?:\w{1,30}(?:\(\))?(?:\.|::)){0,3}"
    r"(?:\[\]byte|Secret\w{0,8}|Some|String|bytes|[Ff]rom(?:_?hex|Base64String)?|\w{0,12}(?:[Dd]e|[Ee]n)code(?:String)?"
    r"|unhexlify|GetBytes|atob)\(|(?:\r?\n[^\n]{0,80}?)?string\(\d+\) |\(string\) \(len=\d+\) |0x[0-9a-f]{1,16} )"
    rf"(?=b?{_QUOTE})|(?:&[a-z_-]{{1,40}}|!!str) (?=\S)"
)
_CHANGE = lazy(rf"{_QUOTE}[^\n]{{0,400}}?{_QUOTE} (?:->|=>|→) |(?:\([a-z ]{{1,30}}\)|[^\s()]{{1,200}}+) (?:->|→) ")
_BLOCK_HEADER = lazy(r"[|>][+-]?\d?[ \t]*\r?\n")
_SETTER = lazy(
    r"(?:\b(?:ENV|ARG|setenv|setx|[Ss]et(?: -\w+)?|SetEnv|define)|\blogin[ \t]+\S+|\bmachine \S+)[ \t]+$"
    r"|\blogin[ \t]+\S+\r?\n[^\n]*$"
)
_REST_OF_SETTING = lazy(r"[ \t]*(?:[ \t]#|\r?$|\\*\"[,}\]])")
_NEXT_WORDS = lazy(r" [a-z]{1,12} [a-z]")
_QUERY_END = lazy(r"[^&#]*")
_JSON_SCALAR = lazy(r"[\[{]|-?[\d.eE+-]+(?:[,\]}]|$)|(?:true|false|null)\b")
_AMBIGUOUS_NAMES = (b"pass", b"pwd", b"pw", b"mnemonic")
_QUERY_NAMES = (b"sig", b"signature", b"x-amz-signature", b"x-goog-signature", b"key", b"code", b"appid")


class _Reading(enum.Enum):
    """A reading says what else than a secret the value could be."""

    LITERAL = enum.auto()
    """It could be nothing but a placeholder."""
    LOOSE = enum.auto()
    """It could be a variable, or a word of a sentence."""
    STRICT = enum.auto()
    """It could be any other string."""


def _check(text: bytes, start: int, end: int) -> Iterator[Secret]:
    start += text[start] in b"?&"
    name_end = start + _name_length(text[start:end].ljust(end - start, b"\n"))
    lead = text[max(0, start - _MAX_NAME) : start]
    name_start = start - len(lead) + len(lead.rstrip(_NAME_BYTES))
    if name_end - name_start > 2 * _MAX_NAME:
        return
    before, name = lead[: len(lead) - (start - name_start)], text[name_start:name_end]
    in_query = text[name_start - 1 : name_start] in (b"?", b"&") and text[name_end : name_end + 1] == b"="
    label = labels.SOME_SECRET if in_query and name.lower() in _QUERY_NAMES else labels.label_after(before, name)
    if not label or (name == b"secret" and b":secretsmanager:" in before and before.endswith(b":")):
        return
    if before.endswith(b" "):
        yield from nearby.value_before(text, name_start, label)
    if label is labels.PASSWORD:
        yield from nearby.spaced_password(text, name_end, name)
    is_settled = in_query
    link = _LINK().match(text, name_end)
    if link and not (link.lastgroup == "spaced" and _is_prose(text, name, name_end)):
        assignment = _Assignment(text, name_start, name, label, link.lastgroup or "", link[0])
        for found in assignment.query_parameter(link.end()) if in_query else assignment.secrets(link.end()):
            is_settled |= assignment.form == "assigned"
            yield found
    if not is_settled:
        yield from nearby.values_after(text, name_end, label)
        yield from _further_away(text, name_start, name_end, label)


def _is_prose(text: bytes, name: bytes, end: int) -> bool:
    """Tell whether a sentence goes on behind the name, as it mostly does. Flags and `.netrc` read so too."""
    return name != b"password" and not name.startswith(b"-") and bool(_NEXT_WORDS().match(text, end))


def _further_away(text: bytes, start: int, end: int, label: Label) -> Iterator[Secret]:
    """Find the name's value in another field of its record, in the column below it, or later in its sentence."""
    name = text[start:end]
    is_clear = label is not labels.SOME_KEY and label is not labels.SOME_SECRET
    if text.startswith(b" ", end) and text[end + 1 : end + 2].isalpha():
        if is_clear and (name.replace(b" ", b"").isalpha() or name.isupper()):
            yield from nearby.value_in_sentence(text, end, label)
        return
    if text.startswith((b"(", b"="), end) and not text.startswith(b"={", end):
        return
    if (position := records.value_for_name(text, start, end)) is not None:
        for found in _Assignment(text, start, name, label, "field", b"").value(position):
            yield msgspec.structs.replace(found, is_distant=True)
    if is_clear and text.startswith((b"\r", b"\n"), end):
        yield from nearby.value_under_heading(text, end, label)
    if is_clear:
        yield from tables.values_below(text, start, end, label)


def _name_length(trigger: bytes) -> int:
    """Return how much of the trigger is the name, without the sign behind it or what follows a bare word."""
    if trigger[:5].lower().startswith((b"key ", b"pass ")):
        return trigger.index(b" ")
    return len(trigger[:-1].rstrip(b" \t\"'\\]"))


class _Assignment:
    """An assignment is a telling name and the link that leads from it to a value."""

    def __init__(self, text: bytes, start: int, name: bytes, label: Label, form: str, link: bytes) -> None:
        self.text = text
        self.start = start
        self.name = name
        self.label = label
        self.form = form
        self.link = link
        self.is_converted = False

    def secrets(self, position: int) -> Iterator[Secret]:
        is_block = self.form == "assigned" and _BLOCK_HEADER().match(self.text, position)
        return self.block(position) if is_block else self.value(position)

    def query_parameter(self, position: int) -> Iterator[Secret]:
        value = read_value(self.text, position)
        if value and not value.quote and (own := _QUERY_END().match(value.head)):
            value = Value(value.start, own[0])
            if self._is_secret(value, _Reading.LITERAL):
                yield secret(self.label.kind, value.span(self.text))

    def block(self, position: int) -> Iterator[Secret]:
        """Find a YAML scalar on the lines below. Key material in it has a detector of its own."""
        lines = block_below(self.text, position)
        if first := next(lines, None):
            value = Value(first[0], self.text[first[0] : first[1]][: values.JUDGED])
            if b"---" not in value.head and self._is_secret(value, _Reading.LITERAL):
                yield secret(self.label.kind, first, *lines)

    def value(self, position: int) -> Iterator[Secret]:
        if self.form == "assigned":
            position = self._skip_to_value(position)
        yield from self._single_value(position)
        # A plan or a diff shows the old value, which may be empty, and then the new one.
        if self.form in ("assigned", "paired", "field") and (change := _CHANGE().match(self.text, position)):
            yield from self._single_value(change.end())

    def _single_value(self, position: int) -> Iterator[Secret]:
        value = read_value(self.text, position)
        if not value or not value.head.strip(b"x"):
            return
        if scheme := _SCHEME().match(self.text, value.start):
            value = read_value(self.text, scheme.end())
            if value and not value.quote and values.is_unmistakable(value.head):
                yield secret("token", value.span(self.text))
        elif len(value.head) >= self.label.min_length and (reading := self._reading(value)):
            if reading is _Reading.LOOSE and not value.quote:
                value = Value(value.start, value.head.rstrip(b"."))
            if self._is_secret(value, reading):
                yield secret(self.label.kind, value.span(self.text))

    def _skip_to_value(self, position: int) -> int:
        text = self.text
        if wrapper := _WRAPPER().match(text, position):
            self.is_converted = b"(" in wrapper[0]
            return wrapper.end()
        if text[position : position + 1] in (b"\r", b"\n") and self.link != b"=":
            for start, end in lines_after(text, position):
                indent, content = margin(text, start, end)
                if content - indent > 1 and b": " not in text[content:end] and b"=" not in text[content : end - 4]:
                    self.form = "continued"
                    return content
                break
        if text[self.start - 2 : self.start] == b"${" and text[position : position + 1] in (b"-", b"="):
            self.form = "default"
            return position + 1
        return position

    def _reading(self, value: Value) -> _Reading | None:
        """Return how far the syntax shows the value to be a literal, or None if this is no assignment after all."""
        after = value.start + len(value.head)
        if self.form == "element":
            is_content = self.text[after : after + 2] == b"</" or b"CDATA" in self.link
            return _Reading.LITERAL if is_content else None
        if value.quote:
            return self._quoted_reading(value, after)
        if b":=" in self.link and not self.name.isupper():
            return None  # Go quotes its strings. Make does not, and writes its names in capitals.
        if values.is_expression(value.head) and not (self._is_environment() and b"(" not in value.head):
            return None
        if b'"' in self.link and _JSON_SCALAR().match(value.head):
            return None
        if self.form == "field":
            return self._field_reading(value, after)
        if self.form == "spaced":
            return self._spaced_reading(value, after)
        if (self.form == "assigned" and self._is_setting(value, after)) or self.form in ("paired", "default"):
            return _Reading.LITERAL
        return _Reading.STRICT if self.form in ("cell", "continued") else _Reading.LOOSE

    def _quoted_reading(self, value: Value, after: int) -> _Reading | None:
        is_closed = self.text[after : after + len(value.quote)] == value.quote or not value.quote.isascii()
        # In `"token=" + token + "&"` the quote ends a string instead of starting one.
        joins_strings = value.head.lstrip()[:1] in b"+.,)%" and not value.head.lstrip()[1:].replace(b"!", b"").isalnum()
        if joins_strings and values.is_wordy(value.head):
            return None
        if self.form in ("assigned", "typed", "paired", "filled", "field") or self._is_flag():
            return _Reading.LITERAL if is_closed and value.quote != b"`" else _Reading.LOOSE
        if self.form == "spaced" and self.name.isupper() and is_closed:
            return _Reading.LITERAL
        return _Reading.LOOSE

    def _field_reading(self, value: Value, after: int) -> _Reading | None:
        if self.text.endswith((b'":', b'": '), 0, value.start):
            return None  # JSON has no bare strings.
        is_assignment = self.text.endswith(b" = ", 0, value.start)
        is_last = self._ends_line(after) or self.text.startswith(b"</", after)
        return _Reading.LITERAL if is_last and not is_assignment else _Reading.LOOSE

    def _spaced_reading(self, value: Value, after: int) -> _Reading | None:
        if value.head.startswith(b"-"):
            return None
        if _SETTER().search(self.text, max(0, self.start - 2 * _MAX_NAME), self.start):
            return (
                _Reading.LITERAL
                if self._ends_line(after) or (self.name == b"password" and self._is_netrc())
                else _Reading.LOOSE
            )
        if self.name.startswith(b"--") and self.label is labels.PASSWORD and not value.head.isupper():
            return _Reading.LITERAL
        if self._is_flag() or (self._starts_line() and self._ends_line(after)):
            return _Reading.LOOSE
        return _Reading.STRICT

    def _is_netrc(self) -> bool:
        return b"machine " in self.text[start_of_line(self.text, self.start) : self.start]

    def _is_setting(self, value: Value, after: int) -> bool:
        """Tell whether a bare value stands where no variable could: in the environment, a flag or a settings file."""
        if self._is_environment() or (self.link == b"=" and self._is_flag()):
            return True
        if self.link == b"=" and self.text[self.start - 1 : self.start] == b";":
            return True
        if not self._starts_line() or not self._ends_line(after):
            return False
        if self.link.strip() == b":":
            return not value.head.isalpha() or value.head.islower()
        return self.link == b"=" and self.text[self.start - 1 : self.start] != b" "

    def _is_environment(self) -> bool:
        return self.link == b"=" and self.name.isupper()

    def _is_flag(self) -> bool:
        return self.name.startswith(b"--") or (self.name.startswith(b"-") and not self._starts_line())

    def _starts_line(self) -> bool:
        if self.text.endswith((b'":"', b'": "'), 0, self.start):
            return True  # The first line of a JSON string.
        return margin(self.text, start_of_line(self.text, self.start), self.start)[1] == self.start

    def _ends_line(self, position: int) -> bool:
        return bool(_REST_OF_SETTING().match(self.text, position, end_of_line(self.text, position, 80)))

    def _is_secret(self, value: Value, reading: _Reading) -> bool:
        label, head = self.label, value.head
        if len(head) < label.min_length or self._is_harmless(head):
            return False
        if reading is _Reading.STRICT:
            if label is labels.PASSWORD and values.is_typical_password(head):
                return True
            return values.is_generated(head, 12 if label is labels.PASSWORD else 20) and values.is_opaque(head)
        if not label.may_be_words:
            if reading is _Reading.LITERAL and label is labels.TOKEN and self.name.isupper():
                return values.is_unmistakable(head) and values.is_opaque(head)
            return values.is_generated(head, label.min_length) and values.is_opaque(head)
        if reading is _Reading.LOOSE or self.name.lower() in _AMBIGUOUS_NAMES:
            return values.is_unmistakable(head) and b" " not in head
        return values.is_chosen(head) and not self._repeats_name(head) and not labels.is_foreign_label(head)

    def _is_harmless(self, head: bytes) -> bool:
        if (self.name.upper().endswith(b"PWD") and head.startswith(b"/")) or (
            self.name == b"PASS" and b":" in self.link
        ):
            return True
        # Under a vague name, a lower-case run of hex digits is more often a hash or an id.
        is_vague = self.label is labels.SOME_KEY and (not self.name.isupper() and len(self.name) == 3)
        return is_vague and not self.is_converted and (head.islower() or head.isupper() or len(head) < 24)

    def _repeats_name(self, head: bytes) -> bool:
        """Tell whether the value only repeats its name, as in `RESET_PASSWORD = "reset-password"`."""
        return head.translate(None, b"_-./ ").isalpha() and values.words(head)[-2:] == values.words(self.name)[-2:]


DETECTOR = Detector(
    rf"""(?:{labels.STRONG_TRIGGER})[\w.-]*(?:[\s=:"'`\\\[\]<>(*?%&|\xe2-\xef]|[,;]\b)"""
    rf"""|{labels.WEAK_TRIGGER}["'\\\]]*[ \t]*[=:]|\b(?:[Kk]ey (?:is )?[\w-]{{20}}|pass is )""",
    _check,
)
