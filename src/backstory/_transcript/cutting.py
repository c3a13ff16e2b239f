"""Cuts texts to their limits, after cleaning enough of them to recognise a secret that lies across the cut."""

from backstory._errors import BackstoryError
from backstory._graph.model import ToolCall
from backstory._text import wellformed
from backstory._transcript.options import KIB, Clean

LOOKAHEAD = 8 * KIB


class Cutter:
    def __init__(self, clean: Clean | None = None) -> None:
        self._clean = clean

    def cut(self, text: str, limit: int) -> tuple[str, bool]:
        """Return at most `limit` bytes of `text`, and whether that is less than all."""
        if len(text) <= limit and text.isascii() and not self._clean:
            return text, False
        seen = wellformed(text[: limit + LOOKAHEAD])
        data = seen.encode()
        seen = seen if len(data) <= limit + LOOKAHEAD else data[: limit + LOOKAHEAD].decode(errors="ignore")
        length = len(seen if len(data) <= limit else data[:limit].decode(errors="ignore"))
        return self.keep(seen, length, is_whole=len(seen) == len(text)), length < len(seen)

    def keep(self, seen: str, length: int, is_whole: bool) -> str:
        """Return the start of a text, cleaned with the rest of `seen` in view, which may itself be only a start."""
        return (_cleaned(self._clean, seen) if self._clean and seen else seen)[:length]

    def prepare(self, call: ToolCall) -> None:
        """Look at a call before its texts are cut. A cutter that masks learns here which files they quote."""

    def masked(self, text: str) -> str:
        """Return the start of a text, cleaned, for a caller that will pick lines or sentences from it."""
        seen = wellformed(text[: 2 * LOOKAHEAD])
        is_whole = len(seen) == len(text)
        # With a line break cut off, even a whole text is cleaned.
        return self.keep(f"{seen}\n" if is_whole else seen, min(len(seen), LOOKAHEAD), is_whole)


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
