"""Masks a stream of any size in bounded memory."""

import codecs
import os
import re
from collections.abc import Iterator
from typing import BinaryIO

from backstory._errors import BackstoryError
from backstory._redact.engine import Memory, Redactor
from backstory._redact.home import Home

_READ = 1024 * 1024
# How many characters on either side may decide whether one is hidden.
_CONTEXT = 24 * 1024
# How much of a secret that outgrows the context is kept, together with the name or marker before it.
_OPENING = 1024

# Lines that a later one may show to be secret: the body of a key whose start is missing, with its short last lines,
# and the `data` of a Kubernetes object that has not yet said its `kind`.
_KEY_LINE = r"[A-Za-z0-9+/]{40}[A-Za-z0-9+/=]*(?:\x1b\[[0-9;]*[mK]|[\s\"',;+\\]|(?<=\\)[rn])*$"
_SHORT_KEY_LINE = r"(?:^|[\s→:\"'+-])[A-Za-z0-9+/=]*(?:\x1b\[[0-9;]*[mK]|[\s\"',;+\\]|(?<=\\)[rn])*$"
_DATA_LINE = r'(?:\bdata|stringData)(?::|": \{)\s*$'
# A record's value field, and how far behind it the field with its name may stand.
_VALUE_FIELD = r"""(?:[Vv]alue|[Dd]efault)[\\"']* *[:=>]"""
_RECORD = 400
# A byte order mark, or a NUL beside each of the first characters.
_UTF16_START = r"\udcff\udcfe|\udcfe\udcff|\0?(?:[^\0]\0){4}"


def mask_stream(stream: BinaryIO, redactor: Redactor, home: Home) -> Iterator[bytes]:
    """Yield the stream masked, and with `~` for the home directory. Bytes that are not UTF-8 pass through.

    A line is given out as soon as it is complete, unless what follows could still show it to be a secret.
    """
    memory = Memory()
    if stream.seekable():
        _learn_ahead(stream, redactor, memory)
    decoder = codecs.getincrementaldecoder("utf-8")("surrogateescape")
    read = getattr(stream, "read1", stream.read)
    context = pending = ""
    while chunk := read(_READ):
        pending += decoder.decode(chunk)
        if not context:
            _refuse_utf16(pending)
        lines_end = pending.rfind("\n") + 1
        is_endless = len(pending) - lines_end > 4 * _CONTEXT
        ready = len(pending) - _CONTEXT if is_endless else _settled(pending[:lines_end])
        if not ready:
            continue
        text = context + (pending if is_endless else pending[:lines_end])
        masked = redactor.mask_many([text], memory)[0][len(context) :]
        memory.hidden.clear()  # no one counts them, and they would grow without end
        if is_endless:
            ready = home.safe_cut(masked, ready)
        yield _encoded(home.abbreviate(masked[:ready]))
        context, pending = _context(context + pending[:ready], masked[:ready], redactor), pending[ready:]
    if pending := pending + decoder.decode(b"", final=True):
        yield _encoded(home.abbreviate(redactor.mask_many([context + pending], memory)[0][len(context) :]))


def _learn_ahead(file: BinaryIO, redactor: Redactor, memory: Memory) -> None:
    """Read a long file once for its secrets, so that a value is also hidden above the line that gives it away."""
    start = file.tell()
    if file.seek(0, os.SEEK_END) - start > _READ:
        file.seek(start)
        _refuse_utf16(file.read(16).decode(errors="surrogateescape"))
        file.seek(start)
        while lines := file.read(_READ) + file.readline(_READ):
            redactor.learn([lines.decode(errors="surrogateescape")], memory)
    file.seek(start)


def _refuse_utf16(start: str) -> None:
    if re.match(_UTF16_START, start):
        raise BackstoryError(
            "the input is UTF-16; convert it to UTF-8 first, as in `iconv -f UTF-16 -t UTF-8 FILE | backstory mask`, "
            "or in PowerShell `Get-Content FILE | Set-Content -Encoding utf8 NEWFILE`"
        )


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def _settled(text: str) -> int:
    """Return how many characters of these whole lines no later line can change."""
    lines = text[-_CONTEXT:].split("\n")[len(text) > _CONTEXT : -1]
    held = max(_open_key(lines), _open_data(lines), _open_record(lines), _open_command(lines))
    return len(text) - sum(len(line) + 1 for line in lines[len(lines) - held :])


def _open_key(lines: list[str]) -> int:
    held = 0
    for count, line in enumerate(reversed(lines), 1):
        if re.search(_KEY_LINE, line[-100:]):
            held = count
        elif held or count > 2 or not re.search(_SHORT_KEY_LINE, line[-100:]):
            break
    return held


def _open_data(lines: list[str]) -> int:
    shallowest = _CONTEXT
    for count, line in enumerate(reversed(lines), 1):
        content = line.lstrip("0123456789 \t→+-")
        indent = len(line) - len(content)
        if indent < shallowest and re.match(rf'"?{_DATA_LINE}', content):
            return count
        if content.strip() and not (count == 1 and content.startswith("}")):
            shallowest = min(shallowest, indent)
        if shallowest == 0:
            break
    return 0


def _open_record(lines: list[str]) -> int:
    """Return how many lines to hold because they have a value field whose name may still follow."""
    held = length = 0
    for count, line in enumerate(reversed(lines), 1):
        if length > _RECORD or not line.strip():
            break
        if re.search(_VALUE_FIELD, line[-_RECORD:]):
            held = count
        length += len(line) + 1
    return held


def _open_command(lines: list[str]) -> int:
    """Return 1 if the last line prints something that the next may pipe into a command."""
    return int(bool(lines) and bool(re.search(r"(?:echo|printf) .*\\\r?$", lines[-1][-_RECORD:])))


def _context(written: str, masked: str, redactor: Redactor) -> str:
    """Return what the next piece needs to know of the text written so far, which ends as `masked` does."""
    if len(written) <= _CONTEXT:
        return written
    tail = written[-_CONTEXT:]
    if "xxxx" in masked[-_OPENING:]:
        for finding in redactor.find(written)[-1:]:
            cut = len(written) - _CONTEXT
            if finding.start - _OPENING < cut < finding.end:
                opening = written[max(0, finding.start - _OPENING) : min(cut, finding.start + _OPENING)]
                return opening + tail
    return tail
