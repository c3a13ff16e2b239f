"""Draw a file in a terminal, with the prompt beside each line, and then those prompts in full."""

from collections.abc import Iterator

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.segment import Segment, Segments
from rich.style import Style
from rich.text import Text

from backstory._review.models import Blame, Share, add_range
from backstory._sealed import Sealed
from backstory._views import review_wording, wording
from backstory._views.terminal.parts import Indented
from backstory._views.terminal.review import GUTTER, Sources, opening

_COLOURS = [Style(color=name) for name in ("cyan", "magenta", "green", "blue", "yellow", "red")]
_DIM = Style(dim=True)
_NARROWEST, _WIDEST = 16, 40  # of the prompts' column


def draw_blame(console: Console, sealed: Sealed[Blame]) -> None:
    blame, sources = sealed.value, Sources(sealed.value.sessions)
    console.print(Segments(_lines(blame, min(max(console.width // 4, _NARROWEST), _WIDEST))), crop=False, end="")
    for number, prompt in enumerate(blame.prompts, 1):
        console.print()
        about = [opening(prompt), sources.prompt(prompt), *_moves(blame, number - 1)]
        console.print(Indented(Text("\n").join(about), GUTTER, str(number)))
    if hint := sources.hint(blame.prompts):
        console.print()
        console.print(hint, soft_wrap=True)


def _moves(blame: Blame, prompt: int) -> list[Text]:
    share = Share(0)
    for number in (line.number for line in blame.lines if line.mover == prompt):
        add_range(share.moved, number, number)
    return [Text(review_wording.move(share), "dim")] if share.moved else []


def _lines(blame: Blame, room: int) -> Iterator[Segment]:
    """Draw lines as bare segments, since a file may be long. A prompt's words are given where its lines begin."""
    digits, label_width = len(str(blame.lines[-1].number if blame.lines else 0)), len(str(len(blame.prompts)))
    words = list(map(review_wording.headline, blame.prompts))
    room = min(room, max(map(cell_len, words), default=0))
    words = [
        set_cell_size(each, room) if cell_len(each) <= room else set_cell_size(each, room - 1) + "…" for each in words
    ]
    above = None
    for line in blame.lines:
        oid = "(local)" if line.commit is None else blame.commits[line.commit].oid[: review_wording.SHORT_OID]
        yield Segment(f"{oid} ", _DIM)
        if line.prompt is None:
            yield Segment(f"{'·':>{label_width}} {' ' * room}", _DIM)
        else:
            said = " " * room if line.prompt == above else words[line.prompt]
            yield Segment(f"{line.prompt + 1:>{label_width}} {said}", _COLOURS[line.prompt % len(_COLOURS)])
        yield Segment(f" {line.number:>{digits}} │", _DIM)
        code = wording.printable(line.text).replace("\n", "\ufffd").expandtabs(4) + " …" * line.truncated
        yield Segment(f" {code}".rstrip() + "\n")
        above = line.prompt
