"""Cuts texts to their limits, after cleaning enough of them to recognise a secret that lies across the cut."""

from collections.abc import Iterable, Iterator

from msgspec import Struct

from backstory._errors import BackstoryError
from backstory._graph.model import ToolCall
from backstory._text import wellformed
from backstory._transcript.options import KIB, Clean

LOOKAHEAD = 8 * KIB


class Start(Struct, gc=False):
    """This is as much of a text as is cleaned, of which `length` characters are kept."""

    seen: str
    length: int
    is_whole: bool

    @property
    def is_cut(self) -> bool:
        return self.length < len(self.seen)


def start_of(text: str, limit: int) -> Start:
    if len(text) <= limit and text.isascii():
        return Start(text, len(text), is_whole=True)
    seen = wellformed(text[: limit + LOOKAHEAD])
    data = seen.encode()
    seen = seen if len(data) <= limit + LOOKAHEAD else data[: limit + LOOKAHEAD].decode(errors="ignore")
    length = len(seen if len(data) <= limit else data[:limit].decode(errors="ignore"))
    return Start(seen, length, is_whole=len(seen) == len(text))


class Cutter:
    def __init__(self, clean: Clean | None = None) -> None:
        self._clean = clean

    def cut(self, text: str, limit: int) -> tuple[str, bool]:
        """Return at most `limit` bytes of `text`, and whether that is less than all."""
        start = start_of(text, limit)
        return self.keep(start), start.is_cut

    def cut_each(self, texts: Iterable[str], limit: int) -> Iterator[tuple[str, bool]]:
        """Cut each text only when its turn comes, though a cutter may read ahead."""
        return (self.cut(text, limit) for text in texts)

    def keep(self, start: Start) -> str:
        """Return what is kept of a text, cleaned with all that is seen of it in view."""
        return (_cleaned(self._clean, start.seen) if self._clean and start.seen else start.seen)[: start.length]

    def prepare(self, call: ToolCall) -> None:
        """Look at a call before its texts are cut. A cutter that masks learns here which files they quote."""

    def masked(self, text: str) -> str:
        """Return the start of a text, cleaned, for a caller that will pick lines or sentences from it."""
        seen = wellformed(text[: 2 * LOOKAHEAD])
        is_whole = len(seen) == len(text)
        # With a line break cut off, even a whole text is cleaned.
        return self.keep(Start(f"{seen}\n" if is_whole else seen, min(len(seen), LOOKAHEAD), is_whole))


def _cleaned(clean: Clean, text: str) -> str:
    try:
        cleaned = clean(text)
    except BackstoryError:
        raise
    except Exception as error:
        # Only the type is named: the error's own message may quote the text.
        raise BackstoryError(f"clean raised {type(error).__name__}") from error
    if not isinstance(cleaned, str) or len(cleaned) != len(text):
        raise BackstoryError("clean must return a text of as many characters as it was given")
    return cleaned
