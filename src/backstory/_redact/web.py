"""Finds credentials in URLs, authorization headers and cookies."""

import binascii
import re
from collections.abc import Iterator

from backstory._redact import values
from backstory._redact.detector import Detector, Secret, lazy, secret
from backstory._redact.emails import AT_SIGN

_USER = r"""[^\s/:"'<>\\?#]{0,128}"""
_USER_INFO = lazy(
    rf"""({_USER})(?::(?!\d{{1,5}}[/?#,])([^\s"'`\\@]{{1,400}}(?:@[^\s"'`\\/@?,]{{0,64}}){{0,3}}))?@[\w\[$%{{<]"""
)
_BARE_LOGIN = lazy(r"""[\w.-]:([^\s"'`\\:]{1,128})$""")
_ORACLE_LOGIN = lazy(r"""(?:jdbc:oracle:\w{1,8}:|sqlplus (?:-\w )?)\w{1,64}/([^\s"'`\\:]{1,128})$""")
_COOKIE = lazy(r"""[ \t]*[\[{]?\\*["']?([\w.%-]{1,80})(?:=|\\*["']: ?\\*["'])([^\s;,"'`\\]*);?""")
_JAR_ENTRY = lazy(r"""([\w.%-]{1,80})\t([^\s"'\\]{1,4096})""")
_SESSION_NAME = lazy(r"(?i)sess|sid$|token|auth|jwt|[cx]srf|remember|login|secret|key")
_COOKIE_ATTRIBUTES = (b"path", b"domain", b"expires", b"max-age", b"samesite")
_PATH_SEGMENT = lazy(r"[\w-]{20,400}+(?!\.\w)")
_TOKEN = lazy(r"[\w.~+/|:%-]+=*")


def _url_credentials(text: bytes, start: int, end: int) -> Iterator[Secret]:
    at_sign = end - 1
    slashes = text.rfind(b"://", max(0, at_sign - 540), at_sign)
    match = _USER_INFO().match(text, slashes + 3) if slashes >= 0 else None
    if match and match.end() > at_sign:
        if values.is_generated(match[1], 20):
            yield secret("token", match.span(1))
        if match[2] and values.is_chosen(match[2]):
            yield secret("password", match.span(2))
    else:
        login = _BARE_LOGIN if text.startswith((b"tcp(", b"unix("), end) else _ORACLE_LOGIN
        match = login().search(text, max(0, at_sign - 220), at_sign)
        if match and values.is_chosen(match[1]):
            yield secret("password", match.span(1))


def _bearer(text: bytes, start: int, end: int) -> Iterator[Secret]:
    head = _TOKEN().match(text, end, end + values.JUDGED)
    if head and values.is_generated(head[0], 16) and (token := _TOKEN().match(text, end)):
        yield secret("token", (end, end + len(token[0].rstrip(b"."))))


def _basic(text: bytes, start: int, end: int) -> Iterator[Secret]:
    if not (token := _TOKEN().match(text, end, end + values.JUDGED)):
        return
    try:
        login = binascii.a2b_base64(token[0], strict_mode=True).decode()
    except ValueError:
        return
    if ":" in login and login.isprintable():
        yield secret("password", token.span())


def _link(text: bytes, start: int, end: int) -> Iterator[Secret]:
    """Find the token in a link that resets a password or signs its reader in."""
    token = _PATH_SEGMENT().match(text, end)
    if token and values.is_random(token[0]):
        yield secret("token", token.span())


def _cookies(text: bytes, start: int, end: int) -> Iterator[Secret]:
    for _ in range(64):
        if not (cookie := _COOKIE().match(text, end, end + 8192)):
            return
        yield from _cookie(cookie)
        end = cookie.end()


def _cookie(cookie: re.Match[bytes]) -> Iterator[Secret]:
    name, value = cookie[1], cookie[2][: values.JUDGED]
    is_session = _SESSION_NAME().search(name) and values.is_unmistakable(value)
    if is_session or (name.lower() not in _COOKIE_ATTRIBUTES and values.is_generated(value, 20)):
        yield secret("cookie", cookie.span(2))


def _stored_cookie(text: bytes, start: int, end: int) -> Iterator[Secret]:
    """Find the cookie on a line of curl's cookie jar."""
    if cookie := _JAR_ENTRY().match(text, end):
        yield from _cookie(cookie)


DETECTORS = (
    Detector(r"\t(?:TRUE|FALSE)\t\d+\t", _stored_cookie),
    Detector(AT_SIGN, _url_credentials),
    Detector("[Bb]earer ", _bearer),
    Detector("/(?:reset[_-]password|password[_/-]reset|magic[_-]link|verify[_-]email)/", _link),
    Detector("Basic ", _basic),
    Detector(r"""(?i:cookie)["'\\\]]* ?[:=,]|cookies ?= ?\{|--cookie[ =]|\B-b """, _cookies),
)
