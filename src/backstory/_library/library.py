"""Define the public `Library`.

Start-up is most of a command's time, so each method imports what only it needs.
"""

from __future__ import annotations

import builtins
import os
import re
from collections.abc import Iterable, Sequence
from datetime import tzinfo
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct, field
from msgspec.structs import replace
from platformdirs import user_cache_path, user_data_path

from backstory._config import Config, config_path, load_config
from backstory._errors import BackstoryError, NotFound
from backstory._index.filters import EVERYTHING, Filter
from backstory._index.index import Index, copies_for
from backstory._library.handle import SessionHandle
from backstory._packs.source import Packs, is_pack, open_pack
from backstory._readers.agent import Machine, Warn, ignore
from backstory._readers.registry import open_log
from backstory._render import Sealer
from backstory._sealed import Sealed
from backstory._sources.folders import UserFile, UserFolder, agent_folders, this_machine
from backstory._sources.source import Copy, SessionSource
from backstory._transcript.options import check_count
from backstory._transcript.records import Session, Transcript

if TYPE_CHECKING:
    from backstory._client.source import TeamSource
    from backstory._index.local import Progress
    from backstory._index.models import Exposed
    from backstory._index.usage.models import Grouping, UsageRow, UsageTable
    from backstory._library.results import AuditFinding, BlameResult, ReviewResult, SearchHit, WhyResult

DEFAULT_HITS = 50
_NAMED_CANDIDATES = 8


class Setup(Struct, frozen=True, kw_only=True):
    """A setup says where a library finds sessions, how it masks them, and whom it tells of trouble."""

    machine: Machine
    config: Config = field(default_factory=Config)
    from_paths: Sequence[Path] = ()  # packs, logs, and folders of either
    more_sources: Sequence[SessionSource] = ()
    cache_folder: Path | None = None  # without one, nothing is kept between questions
    archive_folder: Path | None = None
    warn: Warn = ignore  # its messages are not masked yet
    progress: Progress | None = None
    with_team: bool = False  # the sessions of the team server that the user is logged in to are included
    index: Index | None = None  # a team's, which takes the place of this machine's sources and cache

    @classmethod
    def of_user(cls, warn: Warn) -> Setup:
        cache = user_cache_path("backstory", appauthor=False)
        archive = user_data_path("backstory", appauthor=False) / "archive"
        config = load_config(config_path())
        return cls(machine=this_machine(), config=config, cache_folder=cache, archive_folder=archive, warn=warn)

    def log_folders(self) -> list[SessionSource]:
        """Return the sources that hold live logs."""
        named = (UserFolder(path) for path in self.config.folders if not is_pack(path))
        return [*agent_folders(self.machine, self.warn), *named]

    def with_paths(self, paths: Iterable[str | os.PathLike[str]]) -> Setup:
        """Return a setup that also reads these packs, logs, and folders of either."""
        return replace(self, from_paths=[*self.from_paths, *(Path(path).absolute() for path in paths)])

    def named_sources(self) -> list[SessionSource]:
        """Return the sources behind `from_paths`, and the packs in the config file's folders."""
        paths = dict.fromkeys([*self.config.folders, *self.from_paths])
        logs = [path for path in paths if path not in self.config.folders and not is_pack(path)]
        sources: list[SessionSource] = [UserFolder(path) if path.is_dir() else UserFile(path) for path in logs]
        return [*sources, Packs(tuple(paths))] if paths else sources


class Library:
    """The library finds this machine's sessions and answers questions about them, as the commands do.

    It applies the user's config file, and every text that it returns is masked. Each call looks for sessions afresh,
    and one instance serves many threads. A log that cannot be read is reported to the logger named "backstory".
    `from_paths` adds packs, logs, and folders of either, as `--from` does. `team` adds the sessions of the team
    server that the user is logged in to, as `--team` does; without it the network is never used.
    """

    def __init__(self, *, from_paths: Sequence[str | os.PathLike[str]] = (), team: bool = False) -> None:
        if isinstance(from_paths, str | os.PathLike):
            raise BackstoryError("from_paths must be a list, even of one path")
        self._setup = replace(Setup.of_user(self._log_warning).with_paths(from_paths), with_team=team)
        if missing := [path for path in self._setup.from_paths if not os.path.lexists(path)]:
            raise NotFound(f"{missing[0]} does not exist")

    def list(
        self, filter: Filter = EVERYTHING, *, limit: int | None = None, offset: int = 0, cost: bool = False
    ) -> builtins.list[Session]:
        """List sessions without their prompts, the latest first. `cost` adds list prices."""
        check_count("limit", limit or 0)
        check_count("offset", offset)
        return [row.session for row in self._index.listing(filter, limit=limit, offset=offset, priced=cost).rows]

    def search(
        self,
        query: str,
        filter: Filter = EVERYTHING,
        *,
        limit: int = DEFAULT_HITS,
        deep: bool = False,
        any_word: bool = False,
    ) -> builtins.list[SearchHit]:
        """Find the prompts under which all of the query's words occur in some form, the best first.

        `deep` adds tool output. With `any_word`, one of the words is enough, so the query can be a question.
        """
        from backstory._library.results import search_hits

        check_count("limit", limit)
        hits = self._index.search(query, filter, limit=limit, deep=deep, any_word=any_word)
        return search_hits(self._sealer.assume_masked(hits))

    def read(
        self, session: str | os.PathLike[str], *, after: int = 0, count: int | None = None, cost: bool = False
    ) -> Transcript:
        """Give the transcript of a session, named by the start of its id or by the path of its log or pack.

        `after` and `count` list a window of its prompts.
        """
        return self._open(session).presenter(cost=cost).transcript(after, count).value

    def review(
        self,
        range: str | None = None,
        *,
        repository: str | os.PathLike[str] = ".",
        pr: int | None = None,
        uncommitted: bool = False,
        paths: Sequence[str | os.PathLike[str]] = (),
        cost: bool = False,
    ) -> ReviewResult:
        """Trace the lines that a range adds to their prompts. The default is the current branch.

        `paths`, which are relative to `repository`, narrow it to some files. `cost` adds list prices.
        """
        from backstory._library.results import review_result
        from backstory._review.git.ranges import Request
        from backstory._review.queries.reviewer import Reviewer

        if (range is not None) + (pr is not None) + uncommitted > 1:
            raise BackstoryError("give only one of a range, a pull request and uncommitted work")
        if isinstance(paths, str | os.PathLike):
            raise BackstoryError("paths must be a list, even of one path")
        request = Request(range, pr, uncommitted, tuple(os.fspath(path) for path in paths))
        with Reviewer(self._index, Path(repository).absolute(), request) as reviewer:
            if cost:
                reviewer.add_cost()
            return review_result(reviewer.overview)

    def blame(
        self,
        file: str | os.PathLike[str],
        start: int = 1,
        end: int | None = None,
        *,
        rev: str | None = None,
        contents: bytes | None = None,
    ) -> BlameResult:
        """Name the prompt behind each line of a file from line `start` through `end`.

        The file is taken as it is now, or as it was at `rev`. `contents`, such as an unsaved buffer, replaces either.
        """
        from backstory._library.results import blame_result
        from backstory._review.queries.blame import blame

        _check_lines(start, end)
        return blame_result(blame(self._index, Path(file), start, end, rev=rev, contents=contents))

    def why(
        self,
        file: str | os.PathLike[str],
        start: int,
        end: int | None = None,
        *,
        rev: str | None = None,
        full: bool = False,
    ) -> WhyResult:
        """Tell why line `start` of a file is there, or each line from there through `end`.

        The file is taken as it is now, or as it was at `rev`. `full` cuts neither the quotations nor the edits.
        """
        from backstory._library.results import why_result
        from backstory._review.queries.why import why

        _check_lines(start, end)
        return why_result(why(self._index, Path(file), start, end or start, rev=rev, share=None if full else 1))

    def usage(
        self, filter: Filter = EVERYTHING, *, by: Grouping = "day", zone: tzinfo | None = None
    ) -> builtins.list[UsageRow]:
        """Sum tokens, prices, prompts and changed lines by day, week, month, model, project, agent, branch or user.

        Each model call counts once, on its own day in `zone` or else in local time. The filter's `since` and `until`
        pick calls, not sessions. Periods come in order, and the rest by cost.
        """
        return self._usage_table(filter, by, zone).value.rows

    def audit(self, filter: Filter = EVERYTHING) -> builtins.list[AuditFinding]:
        """Report where secrets came up in whole logs, never their values."""
        from backstory._library.results import audit_findings

        return audit_findings(self._exposures(filter))

    @cached_property
    def _sealer(self) -> Sealer:
        return Sealer(str(self._setup.machine.home), self._setup.config.rules)

    @cached_property
    def _index(self) -> Index:
        from backstory._archive.folder import Archive
        from backstory._index.cache import Cache
        from backstory._index.local import LocalIndex

        setup = self._setup
        if setup.index:
            return setup.index
        # Of two copies that hold as much, the first is read.
        archives = [Archive(setup.archive_folder)] if setup.archive_folder else []
        sources = [*setup.log_folders(), *archives, *setup.named_sources(), *setup.more_sources]
        cache = Cache(setup.cache_folder, self._sealer, setup.warn)
        if setup.with_team:
            from backstory._client.index import JoinedIndex

            return JoinedIndex(sources, self._sealer, cache, setup.warn, setup.progress, team=self._team)
        return LocalIndex(sources, self._sealer, cache, setup.warn, setup.progress)

    @cached_property
    def _team(self) -> TeamSource:
        from backstory._client.connection import Connection
        from backstory._client.login import current_login
        from backstory._client.source import TeamSource

        return TeamSource(Connection(current_login(self._setup.machine.environ)), self._sealer)

    def _log_warning(self, message: str) -> None:
        import logging

        logging.getLogger("backstory").warning("%s", self._sealer.mask(message))

    def _exposures(self, filter: Filter) -> Sealed[builtins.list[Exposed]]:
        from backstory._index.audit import digest_key, exposures, numbered
        from backstory._index.models import Exposed

        extracts = self._index.extracts(exposures(digest_key(self._setup.cache_folder)), filter)
        return self._sealer.assume_masked(numbered([Exposed(entry.row, seen) for entry, seen in extracts if seen]))

    def _usage_table(self, filter: Filter, by: Grouping, zone: tzinfo | None) -> Sealed[UsageTable]:
        from backstory._index.usage.models import GROUPINGS
        from backstory._index.usage.sums import Spending

        if by not in GROUPINGS:
            raise BackstoryError(f"`by` must be one of {', '.join(GROUPINGS)}, not {by!r}")
        return self._sealer.assume_masked(Spending.of(self._index, filter, zone).table(by))

    def _open(self, target: str | os.PathLike[str], id_in_file: str | None = None) -> SessionHandle:
        if isinstance(target, str) and not os.path.lexists(target):
            try:
                return SessionHandle.of(self._find(target, copies_for(self._index, target)), self._sealer)
            except NotFound:
                if re.fullmatch(r"[\w-]*", target):  # anything else was meant as a path
                    raise
        if packed := open_pack(Path(target), id_in_file, self._setup.warn):
            return SessionHandle(packed, None, self._sealer)
        return SessionHandle(open_log(Path(target), id_in_file), Path(target), self._sealer)

    def _find(self, id: str, copies: Sequence[Copy]) -> Copy:
        """Choose the copy to read of the one session with this id, as logged or as masked, or that starts so."""
        meant = ids_meant(id, {copy.ref.run_id for copy in copies}, self._sealer)
        matches = [copy for copy in copies if copy.ref.run_id in meant]
        if not matches:
            raise NotFound(f"no file is named {id}, and no session's id starts with it; try `backstory list`")
        if len({(copy.key, copy.ref.version) for copy in matches}) == 1:  # such as a log and its copy in the archive
            return matches[0]
        entries = self._index.pinned(matches).entries(EVERYTHING)
        if len({entry.copy.ref.run_id for entry in entries}) > 1:
            sessions = [entry.row.session for entry in entries[:_NAMED_CANDIDATES]]
            named = "".join(f"\n  {session.run_id}  {session.title[:60]}" for session in sessions)
            rest = f"\n  and {len(entries) - len(sessions)} more" if len(entries) > len(sessions) else ""
            raise NotFound(f"{len(entries)} sessions' ids start with {id}; give more of one:{named}{rest}")
        return entries[0].copy if entries else matches[0]


def ids_meant(typed: str, ids: set[str], sealer: Sealer) -> set[str]:
    """Return the id that was typed, or else those that start so, or else those that look so once they are masked."""
    if typed in ids:
        return {typed}
    if begun := {id for id in ids if typed and id.lower().startswith(typed.lower())}:
        return begun
    return {id for id in ids if "x" in typed and sealer.mask(id) == typed}


def _check_lines(start: int, end: int | None) -> None:
    if start < 1 or (end is not None and end < start):
        raise BackstoryError(f"{start} to {start if end is None else end} is not a range of lines, which count from 1")
