"""Match the lines of a masked session, such as a pack's, by what still shows of them.

Masking turns each hidden character into `x` and a home directory into `~`. Only the positions of those are noted, and a
commit's line is hidden at the same positions before it is compared. So nothing depends on the rules that masked
the session, and no hash of a hidden text is needed.
"""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from backstory._index.extractors import digest
from backstory._review.matching.fingerprints import Edit, MaskedLine, packed, unpacked
from backstory._review.matching.lines import GAP, Side, neighbours, normalised

_SIGNS = re.compile(r"xxx|x@x|~[/\\\"'-]|~$")
_HIDDEN = re.compile(r"x+")
_SHOWN = re.compile(r"[^\Wx]")
_USUAL_HOME = re.compile(r"(?:/home/|/Users/|[A-Za-z]:[\\/]+Users[\\/]+)[^\s/\\\"':]+|/root\b")
_LEAST_SHOWN = 4  # letters and digits by which a line can be known without its neighbour
_MOST_TRIED = 200  # added lines for each masked one
_LONGEST = 10_000  # characters


def find_masked_lines(side: Side) -> Iterator[MaskedLine]:
    """Yield the written lines that look masked."""
    for position, _ in side.changed():
        if len(text := side.texts[position]) <= _LONGEST and _SIGNS.search(text):
            hidden = [run.span() for run in _HIDDEN.finditer(text)]
            yield MaskedLine(position, len(text), hidden, len(_SHOWN.findall(text)) >= _LEAST_SHOWN)


class AddedLines:
    """The lines that some commits added to one file are tried against masked lines."""

    def __init__(self, sides: list[Side], home: str) -> None:
        # Both list pairs of a line's text and its fingerprint.
        self._by_length: dict[int, list[tuple[str, int]]] = {}
        self._by_line_above: dict[tuple[int, int], list[tuple[str, int]]] = {}  # and by length
        self._all = {fingerprint for side in sides for _, fingerprint in side.changed()}
        for side in sides:
            for position, fingerprint in side.changed():
                text, (above, _) = side.texts[position], neighbours(side.fingerprints, position)
                for form in dict.fromkeys((text, text.replace(home, "~"), _USUAL_HOME.sub("~", text))):
                    self._by_length.setdefault(len(form), []).append((form, fingerprint))
                    self._by_line_above.setdefault((above, len(form)), []).append((form, fingerprint))

    def unmasked(self, edit: Edit) -> Edit:
        """Return the edit with the fingerprints of the added lines that its masked lines stand for."""
        lines, used = unpacked(edit.lines), set[int]()
        for masked in (masked for masked in edit.masked if lines[masked.position] not in self._all):
            shown, (above, _) = lines[masked.position], neighbours(lines, masked.position)
            in_place = self._by_line_above.get((above, masked.length), []) if above != GAP else []
            anywhere = self._by_length.get(masked.length, []) if masked.is_telling else []
            for tried in (in_place, anywhere):
                fitting = [
                    line for text, line in tried[:_MOST_TRIED] if digest(normalised(_hide(text, masked))) == shown
                ]
                if fitting:
                    lines[masked.position] = next((line for line in fitting if line not in used), fitting[0])
                    used.add(lines[masked.position])
                    break
        return replace(edit, lines=packed(lines))


def _hide(text: str, masked: MaskedLine) -> str:
    characters = list(text)
    for start, end in masked.hidden:
        characters[start:end] = "x" * (end - start)
    return "".join(characters)
