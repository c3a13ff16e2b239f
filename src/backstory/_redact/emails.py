"""Finds e-mail addresses, as opposed to the many other things with an at sign."""

from collections.abc import Iterator

from backstory._redact import values
from backstory._redact.detector import Detector, Secret, distant_secret, lazy

EMAIL = "e-mail address"
# The `@@` of a diff is by far the most common at sign, and needs no check.
AT_SIGN = r"[^\s\xff@]@"

# Letters of two bytes (Latin, Greek, Cyrillic). Longer ones would take in arrows, and CJK prose that has no spaces.
_LETTER = r"[\xc3-\xd5][\x80-\xbf]"
_REVERSED_LOCAL = lazy(r"(?:[\w.+-]|[\x80-\xbf][\xc3-\xd5]|'(?=[A-Za-z]{1,2}\b)|(?<=[bB]2)%){1,64}")
_DOMAIN = lazy(
    rf"(?:(?:[A-Za-z0-9-]|{_LETTER}){{1,63}}\.){{1,8}}([a-z]{{2,24}}|[A-Z]{{2,24}}|Com|(?:{_LETTER}){{2,8}})(?![\w(])"
)
_IN_URL = lazy(r"""://[^\s/"',;]*$""")
_REMOTE_LOGIN = lazy(r"\b(?:ssh|scp|sftp|mosh|ssh-copy-id)(?: -\w+(?: [^\s-]\S*)?)* $")
_REMOTE_PATH = lazy(r":[\w~/]")
_LOGIN = lazy(
    r"""[`*"'\\]{0,9}(?::| ?/ ?|(?P<column>, ?| {1,40}\| | [-—–]{1,3} |\t))[`*"'\\]{0,9}"""
    r"(?P<password>\w[\w!@#$%^-]{7,63}+)(?![/(=]|\.\w)"
)
_VERSION = lazy(r"v?\d+\.[\dx]|\d(?:\.\d)?x\.")
_PIECE = lazy(r"[^.]+")

# Endings that make it a file, a systemd unit or an attribute.
_NOT_DOMAINS = frozenset(
    b"""automount avif bak cjs conf cpp css csv dll dtype exe flatten gif gz html ico ini jar java jpeg jpg js json jsx
    lock log md mjs mount node patch path pdf plist png py rb real scope scss service shape slice so socket sql svg
    swap tar target tgz timer tmp toml ts tsx txt values wasm webp weight whl xml yaml yml zip""".split()
)
# SSH names its algorithms like addresses.
_ALGORITHM_DOMAINS = (b"openssh.com", b"libssh.org")


def _check(text: bytes, start: int, end: int) -> Iterator[Secret]:
    sign = end - 1 if text[end - 1 : end] == b"@" else start
    domain = _DOMAIN().match(text, end)
    if not domain or domain[1].lower() in _NOT_DOMAINS or _VERSION().match(domain[0]):
        return
    if domain[1].isupper() and not domain[0].isupper():
        return
    local = _REVERSED_LOCAL().match(text[max(0, sign - 130) : sign][::-1])
    name = local[0][::-1].lstrip(b".+-'") if local else b""
    first = sign - len(name)
    if text[first - 1 : first] == b"%" and name[:2].upper() in (b"20", b"22", b"2C", b"3A", b"3C", b"3D"):
        first += 2
    if first < sign and name != b"git" and _is_address(text, first, domain[0], domain.end()):
        pieces = (*_PIECE().finditer(text, first, sign), *_PIECE().finditer(text, end, domain.end()))
        yield Secret(EMAIL, first, tuple(piece.span() for piece in pieces))
        yield from _password_after(text, domain.end())


def _password_after(text: bytes, position: int) -> Iterator[Secret]:
    """Find the password that is told with an address. In a row of a table a random value is more often an id."""
    if login := _LOGIN().match(text, position):
        password = login["password"]
        if values.is_typical_password(password) or (not login["column"] and values.is_evident_password(password)):
            yield distant_secret("password", login.span("password"))


def _is_address(text: bytes, start: int, domain: bytes, end: int) -> bool:
    if (
        domain in _ALGORITHM_DOMAINS
        or domain.startswith(b"self.")
        or (_REMOTE_PATH().match(text, end) and b"/" in text[end : end + 40].partition(b" ")[0])
    ):
        return False
    lead = text[max(0, start - 160) : start]
    return not _IN_URL().search(lead) and not (b"s" in lead and _REMOTE_LOGIN().search(lead))


DETECTOR = Detector(f"{AT_SIGN}|%40", _check)
