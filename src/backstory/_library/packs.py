"""Decide what goes into a pack, for the command and the viewer's buttons alike."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from backstory._errors import BackstoryError, NotFound
from backstory._graph.model import Run
from backstory._library.handle import SessionHandle
from backstory._packs import format
from backstory._packs.masking import seal_run
from backstory._packs.source import is_pack
from backstory._packs.writer import Label, write_pack
from backstory._render import LearningSealer, Sealer
from backstory._review.git.repository import Repository
from backstory._sealed import Sealed
from backstory._story.models import PackedRow, PackReport
from backstory._terms import LEFT_OUT
from backstory._transcript.headlines import opening
from backstory._transcript.ownership import Outline
from backstory._transcript.shaping import given_title

if TYPE_CHECKING:
    from backstory._review.queries.reviewer import Reviewer


class Pack(Struct):
    data: bytes
    report: Sealed[PackReport]


class PackContents:
    """The contents are raw sessions. They are given out only masked, by a sealer that has learned all of them."""

    def __init__(self, label: Label, runs: Sequence[Run], sealer: LearningSealer) -> None:
        for run in runs:
            sealer.learn_session(run)
        self._label, self._runs, self.sealer = label, runs, sealer

    @classmethod
    def of_range(cls, reviewer: "Reviewer", sealer: Sealer, *, whole: bool = False, author: str = "") -> "PackContents":
        """Gather the reasons for a review's range, or with `whole` the sessions that hold them."""
        reasons, runs, sealer = reviewer.reasons(), reviewer.whole_runs(), sealer.for_sessions()
        for run in runs.values():  # what is left out may give away a secret in what is not
            sealer.learn_session(run)
        reviewer.teach(sealer)
        title = reviewer.overview.value.range
        if not reasons:
            raise NotFound(f"no session explains {title}, so there is nothing to share; see `backstory review`")
        label = Label(author, reviewer.repository.name, title)
        return cls(label, [runs[id] if whole else reduced for id, reduced in reasons.items()], sealer)

    @classmethod
    def of_sessions(cls, sessions: Sequence[SessionHandle], sealer: Sealer, *, author: str = "") -> "PackContents":
        runs = {(session.run.source, session.run.id): session.run for session in sessions}
        return cls(Label(author, _common_repository(sessions)), list(runs.values()), sealer.for_sessions())

    def label(self) -> Sealed[Label]:
        return self.sealer.seal(self._label)

    def sessions(self) -> Iterator[Sealed[format.PackedSession]]:
        return (seal_run(run, self.sealer) for run in self._runs)

    def report(self) -> Sealed[PackReport]:
        """Say what a pack holds. Its secrets are counted as the sessions are given out."""
        sealed = self.sealer.seal((self._label.range, list(map(self._row, self._runs))))
        return Sealed(PackReport(*sealed.value, sealed.masked), sealed.masked)

    def pack(self) -> Pack:
        return Pack(write_pack(self.label(), self.sessions()), self.report())

    def _row(self, run: Run) -> PackedRow:
        outline = Outline(run)
        return PackedRow(
            run_id=run.id,
            source=run.source,
            title=given_title(run) or opening(outline, outline.prompts, self.sealer.mask),
            whole=not run.is_reduced,
            prompts=sum(not run.is_reduced or work.prompt.text != LEFT_OUT for work in outline.prompts),
            prompts_total=len(outline.prompts),
        )


def may_be_replaced(path: Path) -> bool:
    """Tell whether a pack can be written here without destroying a log, or anything else but an earlier pack."""
    return not path.exists() or (path.is_file() and (not path.stat().st_size or is_pack(path)))


def _common_repository(sessions: Sequence[SessionHandle]) -> format.Repository | None:
    """Name the repository in which all these sessions ran. Only a folder that a log names is looked at."""
    folders = {Path(session.run.working_dir) for session in sessions}
    if all(folder.is_absolute() for folder in folders) and all(session.log_path for session in sessions):
        with suppress(BackstoryError, OSError, ValueError):
            first, *others = (Repository(folder).name for folder in folders)
            return first if all(other == first for other in others) else None
    return None
