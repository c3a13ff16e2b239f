"""Finds a literal argument of a function whose name says that it logs in, encrypts, hashes or makes a client."""

from collections.abc import Iterator

from backstory._redact import values
from backstory._redact.detector import Detector, Secret, distant_secret, lazy

_MOST_ARGUMENTS = 6
_QUOTE = r"""\\{0,7}["']"""
_ARGUMENT = lazy(rf"""\s{{0,40}}(?:b?{_QUOTE}([^"'\\\n]{{0,400}}+){_QUOTE}|[\w.$]{{1,80}})(?:,|(\)))""")
_TAKES_DATA = lazy(r"Public|Id\(|ID\(|Address|Buffer|Error|Exception|RegExp|String")
_KEY_FIRST = (b"hmac", b"crypt", b"ipher", b"cookieParser", b"hash", b"Hash", b"Encoder")
_ID = lazy(r"[a-z]{2,8}_[A-Za-z0-9]+|[A-Z]{2}[0-9a-f]{32}")


def _arguments(text: bytes, start: int, end: int) -> Iterator[Secret]:
    # A function that logs in takes the user or the host first, and a user's id may look like a secret.
    takes_key_first = text.startswith(_KEY_FIRST, start)
    for number in range(_MOST_ARGUMENTS):
        if not (argument := _ARGUMENT().match(text, end)):
            return
        literal = argument[1]
        if (
            literal
            and (number or takes_key_first)
            and values.is_evident_password(literal)
            and not _ID().fullmatch(literal)
        ):
            yield distant_secret("password", argument.span(1))
        if argument[2]:
            return
        end = argument.end()


def _client_key(text: bytes, start: int, end: int) -> Iterator[Secret]:
    """Find the key that a service's client is made with. Hashes and most ids are in one case, and stay."""
    argument = _ARGUMENT().match(text, end - 1)
    literal = argument and argument[1]
    if not argument or not literal or _TAKES_DATA().search(text, start, end) or _ID().fullmatch(literal):
        return
    if values.is_random(literal) and values.is_evident_password(literal) and b"/" not in literal:
        yield distant_secret("API key", argument.span(1))


DETECTOR = Detector(
    r"(?:\.auth|[Aa]uthenticate|[Cc]onnect|(?:create_?|add_?|super)[Uu]ser|hmac\.new|crypt|ipher(?:iv)?|cookieParser"
    r"|Credentials?(?:Provider)?|Auth|Client|Minio|FTP|signWith|hash|Hash::make|Encoder\.encode)\(",
    _arguments,
)
CLIENT = Detector(r"""(?:new [A-Z][\w.]*|Client)\(["'\\]""", _client_key)
