"""Finds private keys: whole, without their start or end, on one line, or encoded once more."""

import binascii
import itertools
from collections.abc import Iterable, Iterator

from backstory._redact import values
from backstory._redact.detector import Detector, Secret, Span, lazy
from backstory._redact.lines import end_of_line, lines_after, lines_before, margin, start_of_line

_KIND = "private key"
_BASE64 = "[A-Za-z0-9+/=]"
_RUN = lazy(f"{_BASE64}+")
_LONG_RUN = lazy(f"{_BASE64}{{16,}}")
_MARKER = lazy(r"(BEGIN|END)[ A-Z0-9]{1,24}$")
_ONE_LINE = lazy(rf"(?:{_BASE64}| )+")
_LAST_LINE = lazy(rf"""[#/* ]*\\*["']?({_BASE64}+)(?:\\*["'].*|[ \\]*(?:-+ ?END.*)?)""")
_NO_DATA = lazy(r"""(?:(?:Proc-Type|DEK-Info|Version|Comment|Hash|Charset): .*|[\\"'+,; #]*)""")
# Lines without data, such as PGP's headers, that may follow each other inside a key.
_MAX_GAP = 6

# How the DER of the usual key types starts, in base 64: RSA, PKCS #8 for RSA, EC and Ed25519, SEC 1, OpenSSH.
_BODY_START = (
    r"MII[A-Za-z0-9+/]{3}IBAAK[BC]|MII[A-Za-z0-9+/]{3}IBADANBgkqhki|MIGHAgEAMBMG|MC4CAQAwBQYDK2V|MHcCAQEEI"
    r"|b3BlbnNzaC1rZXktdjE"
)


def _armoured(text: bytes, start: int, end: int) -> Iterator[Secret]:
    marker = _MARKER().search(text, max(0, start - 32), start)
    if not marker:
        return
    in_diff = _is_added(text, marker.start())
    if marker[1] == b"BEGIN":
        hidden = _same_line(text, end)
        if text.find(b"END", end, end_of_line(text, end)) < 0 or not hidden:
            hidden += _body(text, lines_after(text, end), in_diff)
    else:
        line = start_of_line(text, marker.start())
        lead = [] if b"BEGIN" in text[line : marker.start()] else [(line, marker.start())]
        hidden = sorted(_body(text, itertools.chain(lead, lines_before(text, start)), in_diff))
    if hidden:
        yield Secret(_KIND, hidden[0][0], tuple(hidden), by_shape=True)


def _is_added(text: bytes, position: int) -> bool:
    """Tell whether the line has a diff's `+`, which is a digit of base 64 too."""
    indent, _ = margin(text, start_of_line(text, position), position)
    return text[indent : indent + 1] == b"+"


def _same_line(text: bytes, position: int) -> list[Span]:
    """Return the data of a key whose line breaks were dropped, or became spaces."""
    stop = end_of_line(text, position)
    closing = text.find(b"--END", position, stop)
    flat = _ONE_LINE().match(text, position, stop)
    if flat and (first := _RUN().search(flat[0])) and _is_data(first[0]):
        runs = _RUN() if 0 <= closing - flat.end() <= 3 else _LONG_RUN()
        return [run.span() for run in runs.finditer(text, *flat.span())]
    return [run.span() for run in _LONG_RUN().finditer(text, position, closing) if _is_data(run[0])]


def _is_data(run: bytes) -> bool:
    return len(run) >= 16 and (not values.is_wordy(run[:200]) or run.startswith((b"MII", b"b3Bl")) or b"AAAAA" in run)


def _body(text: bytes, lines: Iterable[Span], in_diff: bool) -> list[Span]:
    """Return the data on these lines while they go on being a key. Short lines count only beside data or a marker."""
    hidden: list[Span] = []
    short: list[Span] = []
    gap = 0
    for start, end in lines:
        indent, content = margin(text, start, end)
        if not in_diff and text[indent : indent + 2].strip() != b"+" and text[indent : indent + 1] == b"+":
            content = indent
        runs = [run.span() for run in _LONG_RUN().finditer(text, content, end) if _is_data(run[0])]
        last = _LAST_LINE().fullmatch(text, content, end)
        is_marker = b"PRIVATE KEY" in text[start:end] or b"Private-MAC" in text[start:end]
        if runs and not is_marker and (last or runs[-1][1] - runs[-1][0] > 40 or runs[0][0] == content):
            hidden += (*short, *runs)
            short, gap = [], 0
            continue
        if last and len(short) < 2:
            short.append(last.span(1))
        elif not is_marker and not _NO_DATA().fullmatch(text, content, end) and text[content:end].strip(b"- "):
            break
        gap += 1
        if is_marker:
            # In an edit's JSON, one string's marker shares its line with the start of the next string.
            return hidden + short + [run for run in runs[-1:] if run[1] == end and not last]
        if gap > _MAX_GAP:
            break
    return hidden + [span for span in short[:1] if hidden and _is_remainder(text[span[0] : span[1]])]


def _is_remainder(run: bytes) -> bool:
    return run.endswith(b"=") or not values.is_wordy(run)


def _unarmoured(text: bytes, start: int, end: int) -> Iterator[Secret]:
    if first := _RUN().match(text, start):
        rest = _body(text, lines_after(text, first.end()), _is_added(text, start)) if len(first[0]) <= 76 else []
        yield Secret(_KIND, start, (first.span(), *rest), by_shape=True)


def _putty(text: bytes, start: int, end: int) -> Iterator[Secret]:
    if hidden := _body(text, lines_after(text, end), _is_added(text, start)):
        yield Secret(_KIND, hidden[0][0], tuple(hidden), by_shape=True)


def _encoded(text: bytes, start: int, end: int) -> Iterator[Secret]:
    """Find a whole PEM file in base 64, as kubeconfigs and CI variables hold it."""
    head = _RUN().match(text, start, start + 56)
    if head and len(head[0]) == 56 and b"PRIVATE" in binascii.a2b_base64(head[0].replace(b"=", b"A")):
        yield from _unarmoured(text, start, end)


DETECTORS = (
    Detector(r"PRIVATE KEY(?: BLOCK)? ?-{4,5}", _armoured),
    Detector(_BODY_START, _unarmoured),
    Detector(r"Private-Lines: \d", _putty),
    Detector(r"LS0tLS1CRUdJTi", _encoded),
)
