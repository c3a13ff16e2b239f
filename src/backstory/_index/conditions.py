"""Turn a filter into a condition on the table of summaries."""

import json
import os
import re
from array import array
from collections.abc import Iterable
from pathlib import Path

from backstory._index.filters import Filter
from backstory._index.projects import Projects, repository_of
from backstory._index.summaries import filter_key, path_parts

SHORTEST_ID = 4


class Condition:
    """A condition is SQL over `summaries`, with its values kept apart."""

    def __init__(self, hidden: Iterable[int]) -> None:
        self.sql = "NOT is_empty AND summaries.copy NOT IN (SELECT value FROM json_each(?))"
        self.values: list[object] = [json.dumps(list(hidden))]

    def add(self, sql: str, *values: object) -> None:
        self.sql += f" AND ({sql})"
        self.values += values

    def add_any(self, *, keys: Iterable[int] = (), folders: Iterable[str] = ()) -> None:
        """Require one of these filter keys, or one of these working directories."""
        packed = [array("q", [key]).tobytes() for key in set(keys)]
        choices = [*["instr(filter_keys, ?)"] * len(packed), "folder IN (SELECT value FROM json_each(?))"]
        self.add(" OR ".join(choices), *packed, json.dumps(list(folders)))

    def add_file(self, keys: Iterable[int]) -> None:
        """Require one of these keys among the files that a session's tools or its shell commands touched."""
        packed = [array("q", [key]).tobytes() for key in set(keys)]
        choice = "instr(filter_keys, ?) OR summaries.copy IN (SELECT copy FROM shell_files WHERE instr(file_keys, ?))"
        self.add(" OR ".join([choice] * len(packed)), *(key for key in packed for _ in range(2)))

    def add_name(self, text: str) -> None:
        """Require an id that starts so, or a branch that holds this. A plain word must be a whole part of a branch."""
        text = text.strip()
        part = text if is_branch_path(text) else f"/{text}/"
        by_id, by_branch = "? AND instr(lower(run_id), lower(?)) = 1", "instr('/' || lower(branch) || '/', lower(?))"
        self.add(f"{by_id} OR {by_branch}", len(text) >= SHORTEST_ID, text, part)


def is_branch_path(text: str) -> bool:
    """Tell whether a text is more than a plain word, and so may be any piece of a branch's name."""
    return re.search(r"[^-_/][-_/]", text) is not None


def condition_of(filter: Filter, hidden: Iterable[int], projects: Projects) -> Condition:
    """The filter's agents are not among it, since other agents' sessions are `hidden` without being read."""
    condition = Condition(hidden)
    if filter.repository is not None:
        _add_folder(condition, repository_of(Path(filter.repository).absolute(), projects.home), projects)
    if folder := _as_folder(filter.project):
        _add_folder(condition, folder, projects)
    elif filter.project:
        condition.add_any(folders=projects.folders_named(os.fspath(filter.project)))
    if filter.branch:
        condition.add_any(keys=[filter_key("branch", filter.branch)])
    if file := os.fspath(filter.file):
        condition.add_file([filter_key("file", "/".join(path_parts(file))), *_path_keys("file", Path(file))])
    if filter.since:
        condition.add("active >= ?", filter.since.timestamp())
    if filter.until:
        condition.add("started < ?", filter.until.timestamp())
    return condition


def _as_folder(project: str | os.PathLike[str]) -> Path | None:
    if not isinstance(project, str) or project.startswith((".", "~")) or Path(project).is_absolute():
        # `Path.expanduser` raises for an unknown user, where a shell would leave the word as it is.
        return Path(os.path.expanduser(project))  # noqa: PTH111
    return None


def _add_folder(condition: Condition, folder: Path, projects: Projects) -> None:
    if (real := Path(os.path.realpath(folder))) != real.parent:
        condition.add_any(keys=_path_keys("under", folder), folders=projects.folders_within(folder))


def _path_keys(kind: str, path: Path) -> list[int]:
    """An agent may have logged a path as it is given, or with its links resolved."""
    spellings = (os.path.abspath(path), os.path.realpath(path))  # noqa: PTH100
    return [filter_key(kind, "/".join(path_parts(spelling))) for spelling in spellings]
