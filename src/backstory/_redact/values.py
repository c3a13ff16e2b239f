"""Reads a value, and tells a secret from a placeholder, a piece of code or ordinary words."""

import functools
import re

import msgspec

from backstory._redact.detector import Span, lazy

# A value is judged by its start, so that rejecting one costs little however long it is.
JUDGED = 400

_OPENING = lazy(r"""(?:[bru@LN]|rb|br)?(\\{0,7}"(?:(?:\\{0,7}"){2})?|\\{0,7}'(?:'')?|`|“|‘|「)""")
_CLOSING = {"“".encode(): "”", "‘".encode(): "’", "「".encode(): "」"}
# E2 to EF lead typographic signs and CJK text, which follow a value without a space.
_BARE = lazy(
    r"""(?:[^\s"'`\\;&,<\x00\xe2-\xef]|\\(?![\\"'\s]|$)|\\\\(?=\w)"""
    r"""|[;&,<](?![\s"'\\]|$|[;&](?:\s|$|[a-z]{2,12} )|(?<=<)/|(?:[a-z]|[A-Za-z_]{2}[\w .-]{0,30})=))+"""
)
_JSON_BETWEEN_STRINGS = lazy(r"\s*[,:}\]](?:[\s,:{}\[\]\d.eE+-]|true|false|null)*")

_TEMPLATE = lazy(
    r"\$\{|\$\(|\{\{|#\{|<%|\{%|^\{[\w.\[\]()!: ]*(?:\}|$)|\{[a-z_.]{3,}\}"
    r"|^<(?:[^<>]*>|[A-Za-z _-]*$)|^\[[\w :-]*(?:\]|$)|^%(?:\(|[sdvqr]\b|\w+%)"
)
_WHOLE_TEMPLATE = lazy(r"\$\{\w+[:}]|\$\(\w+\)|\{\{.+\}\}")
_REFERENCE = lazy(
    r"^(?:\$\d$|!(?:vault|secret|Ref|Sub|GetAtt)$|[@:]?\w+://|(?:~|\.\.?)/|[A-Z]:[\\\t\r]|ENC\[|arn:|env:|vault:|file:|id=|projects/"
    r"|(?:required|nullable|sometimes)\||\d{4}-\d\d-\d\dT)"
)
_ELIDED = lazy(r"(?i)\.\.\.|…|\*\*\*|•|xxxx$|^[\W_]*$|^(.)\1*$|^xxx+[^a-z0-9]")
_VARIABLE = lazy(
    r"[$@]\$?[A-Za-z_][\w:>./$-]*|/[\w.@-]+/[\w./@-]*|[A-Z]+(?:_[A-Z0-9]+)+|[\w./-]+\.(?:pem|key|json|txt|crt)"
)
_EXPRESSION = lazy(
    r"[-&*!(\[{]*([A-Za-z_$][\w$]*(?:(?:\??\.|::|->)[\w$#]+)*)(?:!?[(\[<{]"
    r"(?:$|.*[)\]>}]|[\w$.(\[]*$|(?<=\{)\w+:)|[?!]?$|[+*/|:=]\w*)"
)
_CODE = lazy(
    r"\(\)|\(\{|\}\)|\|\||\[\[|,[a-z][A-Za-z_.]{2,}[:=(]|^![01]\b|^[a-z]+_[a-z_]+\.\w+\."
    r"|^(?:[a-z_]+(?:[A-Z][a-z]+)*\d?\.)+[A-Za-z_]+(?:$|[(\[])"
)
_TYPE_NAME = lazy(r"[A-Za-z0-9]+(?:Key|Token|Str|String|Bytes|Type|Field|Credentials?)")
_SEGMENT = lazy(r"[A-Za-z0-9]+")
_WORD = lazy(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_UNSPEAKABLE = lazy(r"^[^aeiouy]+$|[^aeiouy]{5}|q[^ul]|j[^aeiouws]|[^aeiouyn]x|v[^aeiouysc]|z[^aeiouyzl]|[cfgkmpvw]z")
_CAPITALISED = lazy(r"[A-Z][a-z]+ [a-z]+ ")
_OPAQUE = lazy(r"[\w+/=.~:|%!@#$^*&-]+")
_TYPICAL_PASSWORD = lazy(
    r"(?:[A-Za-z]+[a-z]{3}|[A-Z][a-z]*(?:[0134@$][a-z]+){1,3})"
    r"(?:\d{2,8}[!@#$%*]*|[!@#$%*]\d{1,8}!?|\d[!@#$%*]+)"
    # A short last word needs more behind it, or `BigInt64` would pass.
    r"|[A-Za-z]{3,}[A-Z][a-z]{1,2}(?:\d{3,8}[!@#$%*]*|\d{1,2}[!@#$%*]+|[!@#$%*]\d{1,8}!?)"
)
_ORDERLY = lazy(r"[^A-Z0-9]*$|[A-Za-z_]\w*\.[A-Za-z_]\w*(?:$|\.)|\(\w+\)$")
_NUMBER = lazy(r"\d+")
_CHARACTER_RANGE = lazy("a-[fz]|A-[FZ]|0-9")
_HEX = lazy(r"(?i)[0-9a-f]{12}")
_STANDARD = lazy(
    r"(?i)(?:sha|base|utf|aes|[ehr]s|pkcs|argon|pbkdf|oauth|md|ed)-?(?:[1258]|16|32|64|128|256|512|25519)(?!\d)"
)

_SHORT_WORDS = frozenset(
    b"""as at by db fn id if in io is js my no of ok on or os to ui up cfg cls cmd crt csrf ctx dns gcp gpg html http
    https jwk jwt md mgr msg pgp pkcs pwd rpc sdk sms smtp src ssh ssl std str tcp tls tmp txt xml""".split()
)
# Words that stand in for a value.
_STAND_INS = frozenset(
    b"""changeme dummy example fake fixme here insert masked mock placeholder redacted replace replaceme sample todo
    your yourkey yourpassword yourtoken""".split()
)
# Words that name a secret, a type or a setting. A value made of these alone is not a secret.
_VOCABULARY = frozenset(
    b"""a access admin an and any api app argument array auth authentication authorization auto await basic bearer
    bool boolean buffer byte bytes change char client config confirm credential credentials current data db default
    disabled empty enabled encrypted env error expired false field flag for from function hash hashed header hidden id
    include inherit input instead int integer invalid key keys lambda login me missing my name new nil no none not
    null number object of off old omit on option options optional origin parameter pass passphrase passwd password
    path plain private prompt pwd read refresh required reset same secret secrets secure self session set str string
    test text the this token tokens true type undefined unknown unset user username val value var varchar when with
    write x yes""".split()
)
_KNOWN_WORDS = _SHORT_WORDS | _VOCABULARY - {b"a", b"x"}
_SENTENCE_WORDS = frozenset(
    b"""enter for incorrect invalid is key must not of password passwords please required secret should the to token
    your""".split()
)


class Value(msgspec.Struct, frozen=True):
    """A value is given as it stands in a text, without its quotes."""

    start: int
    head: bytes
    """The head holds the first `JUDGED` bytes."""
    quote: bytes = b""

    def span(self, text: bytes) -> Span:
        """Return where the whole value is."""
        if len(self.head) < JUDGED - 8:
            return self.start, self.start + len(self.head)
        match = (_quoted(self.quote) if self.quote else _BARE()).match(text, self.start)
        return match.span() if match else (self.start, self.start + len(self.head))


def read_value(text: bytes, position: int) -> Value | None:
    """Return the quoted or bare value that starts at `position`."""
    opening = _OPENING().match(text, position)
    if not opening:
        return _read_bare(text, position)
    quote, start = opening[1], opening.end()
    match = _quoted(quote).match(text, start, start + JUDGED)
    if not match or _JSON_BETWEEN_STRINGS().fullmatch(match[0]):
        return None
    return Value(start, match[0], quote)


def _read_bare(text: bytes, position: int) -> Value | None:
    match = _BARE().match(text, position, position + JUDGED)
    if not match:
        return None
    head = match[0].rstrip(b",;")
    for opener, closer in ((b"{", b"}"), (b"[", b"]"), (b"(", b")")):
        if opener not in head:
            head = head.rstrip(closer)
    return Value(position, head) if head else None


@functools.cache
def _quoted(quote: bytes) -> re.Pattern[bytes]:
    """Return a pattern for the text up to the closing quote, the end of the line, or the end of a JSON string."""
    depth = len(quote) - len(quote.lstrip(b"\\"))
    if quote.endswith(b'"'):
        inner = rf'\\{{{2 * depth + 1}}}"|\\{{1,16}}(?![\\"])'
        return re.compile(rf'(?:[^"\\\r\n]|{inner})+'.encode())
    closing = _CLOSING.get(quote) or chr(quote[-1])
    return re.compile(rf'(?:(?!\\{{0,7}}(?:{closing}|"\s{{0,8}}(?:[,:}}\]]|$)))[^\r\n])+'.encode())


def words(text: bytes) -> list[bytes]:
    """Return the words of an identifier or a phrase, in lower case and without numbers."""
    return [word.lower() for word in _WORD().findall(text) if not word.isdigit()]


def is_wordy(value: bytes) -> bool:
    """Tell whether a person rather than a random generator seems to have made this up."""
    segments = _SEGMENT().findall(value)
    return 3 * sum(len(segment) for segment in segments if _is_noise(segment)) < sum(map(len, segments))


def _is_noise(segment: bytes) -> bool:
    if _HEX().match(segment):
        return True
    if standard := _STANDARD().match(segment):
        segment = segment[standard.end() :]
    parts = [part.lower() for part in _WORD().findall(segment)]
    letters = [part for part in parts if not part.isdigit()]
    if len(segment) <= 5 or not letters:
        return len(parts) > 2
    if len(parts) - len(letters) > 1 + len(segment) // 24:
        return True
    return _spoken_length(letters) < 0.8 * sum(map(len, letters))


def _spoken_length(parts: list[bytes]) -> int:
    return sum(
        len(part) for part in parts if part in _KNOWN_WORDS or (len(part) > 2 and not _UNSPEAKABLE().search(part))
    )


def is_scrambled(value: bytes) -> bool:
    """Tell whether this is random throughout, so that its brackets and operators are there by chance."""
    if len(value) < 12 or b" " in value or _ORDERLY().match(value):
        return False
    segments = _SEGMENT().findall(value)
    if not any(map(_is_noise, segments)):
        return False
    return 2 * _spoken_length(words(value)) < sum(map(len, segments))


def is_placeholder(value: bytes) -> bool:
    """Tell whether the value only points at a secret, stands in for one, or is masked already."""
    if _REFERENCE().search(value) or _ELIDED().search(value):
        return True
    if _TEMPLATE().search(value):
        return not is_scrambled(value) or bool(_WHOLE_TEMPLATE().search(value))
    if value.startswith(b"$") and value.isupper() and _VARIABLE().fullmatch(value):
        return True
    return bool(_VARIABLE().fullmatch(value) or _STAND_INS.intersection(words(value))) and is_wordy(value)


@functools.lru_cache(maxsize=1024)
def is_expression(value: bytes) -> bool:
    """Tell whether a bare value reads as code: a call, a subscript, an attribute or a variable."""
    return _has_code_syntax(value) and not is_scrambled(value)


def _has_code_syntax(value: bytes) -> bool:
    if _TYPE_NAME().fullmatch(value):
        return is_wordy(value)
    if _CODE().search(value):
        return True
    match = _EXPRESSION().match(value)
    if not match:
        return False
    name = match[1]
    if (name.isalnum() and match.end(1) == len(value)) or len(name) < 3:
        return len(name) < 3 and value[len(name) : len(name) + 1] in b"([<"
    return is_wordy(name) and (name.isalpha() or not name.isalnum() or value[match.end(1)] in b"([<")


def is_chosen(value: bytes) -> bool:
    """Tell whether this could be a password that a person chose, given that a literal one is expected here."""
    if len(value) < 4 or is_placeholder(value):
        return False
    parts = words(value)
    if b" " in value:
        is_sentence = value.endswith((b".", b":", b"?", b" ")) or value.startswith(b" ") or not value.isascii()
        return not is_sentence and not _CAPITALISED().match(value) and _SENTENCE_WORDS.isdisjoint(parts)
    only_words = value.translate(None, b"_-.?").isalpha()
    return not (only_words and _VOCABULARY.issuperset(parts)) and bool(_SEGMENT().search(value))


@functools.lru_cache(maxsize=1024)
def is_generated(value: bytes, at_least: int) -> bool:
    """Tell whether this looks like the output of a random generator."""
    if len(value) < at_least or b" " in value or not value.isascii():
        return False
    return (not is_wordy(value) or is_scrambled(value)) and not is_placeholder(value)


def is_random(value: bytes) -> bool:
    """Tell whether this is generated beyond doubt, even where any identifier could stand."""
    return is_generated(value, 20) and (is_scrambled(value) or len(_NUMBER().findall(value)) >= 3)


def is_opaque(value: bytes) -> bool:
    """Tell whether this is one token, rather than a formula, a regular expression or a piece of JSON."""
    if _JSON_BETWEEN_STRINGS().fullmatch(value.lstrip(b"0123456789")):
        return False  # This is a number with the signs around it, and JSON has to stay valid.
    if _OPAQUE().fullmatch(value):
        return not (value.isalpha() and len(value) < 16)
    return b"\\" not in value and not _CHARACTER_RANGE().search(value) and is_scrambled(value)


def is_typical_password(value: bytes) -> bool:
    """Tell whether this is a word with the digits and signs that password rules ask for."""
    return len(value) >= 8 and bool(_TYPICAL_PASSWORD().fullmatch(value)) and is_unmistakable(value)


def is_evident_password(value: bytes) -> bool:
    """Tell whether this is a password by its form alone: a typical one, or one too mixed to be a name or an id."""
    if is_typical_password(value):
        return True
    is_mixed = value.lower() != value != value.upper() and not value.isalpha()
    return is_mixed and is_generated(value, 12) and is_scrambled(value) and is_opaque(value)


def is_unmistakable(value: bytes) -> bool:
    """Tell whether this is a password even where a variable or a word of a sentence could stand."""
    if value.isalpha() and value.islower() and len(value) < 16:
        return False
    if is_generated(value, 8):
        return True
    has_extras = (
        not _STANDARD().sub(b"a", value).translate(None, b"_-./:?()*").isalpha()
        and not value.translate(None, b".-:/").isdigit()
    )
    names_a_secret = _VOCABULARY.issuperset(words(value)) and sum(byte in b"0123456789!@#" for byte in value) < 3
    return len(value) >= 6 and value.isascii() and has_extras and not names_a_secret and is_chosen(value)
