"""Choosing among sessions."""

from collections.abc import Callable
from datetime import datetime
from pathlib import Path

from msgspec import Struct

from backstory._index.models import Row
from backstory._index.summaries import Summary, mark, path_parts


class Filter(Struct, frozen=True, kw_only=True):
    sources: tuple[str, ...] = ()
    project: str = ""  # a part of the working directory as it is shown, in any letter case
    folder: Path | None = None  # the working directory is this, or below it
    branch: str = ""
    file: str = ""  # a file that was read or edited: its path, or the end of it
    since: datetime | None = None
    until: datetime | None = None

    def compile(self) -> Callable[[Row, Summary], bool]:
        # A session must have one mark of each group.
        groups = [folder_marks("under", self.folder)] if self.folder and self.folder != self.folder.parent else []
        groups += [[mark("branch", self.branch)]] if self.branch else []
        groups += [_file_marks(self.file)] if self.file else []

        def admits(row: Row, summary: Summary) -> bool:
            session = row.session
            return (
                self.project.casefold() in session.working_dir.casefold()
                and (self.since is None or row.active_at >= self.since)
                and (self.until is None or (session.started_at or row.active_at) < self.until)
                and all(any(map(summary.has, group)) for group in groups)
            )

        return admits


EVERYTHING = Filter()


def folder_marks(kind: str, folder: Path) -> list[int]:
    """As given and with links resolved, since an agent may have logged either."""
    return [mark(kind, "/".join(path_parts(str(path)))) for path in (folder.absolute(), folder.resolve())]


def project_of(folder: Path, home: Path) -> Path:
    """The repository around `folder`, or else `folder`. One that tracks the whole home is no project."""
    return next((path for path in (folder, *folder.parents) if path != home and (path / ".git").exists()), folder)


def _file_marks(file: str) -> list[int]:
    return [mark("file", "/".join(path_parts(file))), *folder_marks("file", Path(file))]
