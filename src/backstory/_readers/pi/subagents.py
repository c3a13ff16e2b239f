"""pi has no subagents of its own. Extensions put a child's messages in the call's result, or in a log of its own."""

from pathlib import Path, PureWindowsPath

from backstory._graph.model import Run, Thread
from backstory._readers.agent import files_under
from backstory._readers.pi.records import Delegation, SubagentDetails
from backstory._readers.subagents import note_missing

ARTIFACTS = "subagent-artifacts"  # holds copies of the children's logs, in another format


def logs_of(session: Path) -> list[Path]:
    """Return the logs of a session's children and of theirs, which are in a folder that is named after its own log."""
    files = files_under(session.with_suffix(""))
    logs = [file for file in files if file.suffix == ".jsonl" and _is_child(file.relative_to(session.parent).parts)]
    return sorted(logs, key=lambda log: len(log.parts))


def _is_child(parts: tuple[str, ...]) -> bool:
    return ARTIFACTS not in parts and (parts[-1] == "session.jsonl" or "forks" in parts[-3:])


class ChildLogs:
    """This ties each child's log to its call: by the path in the result, or else by the run that names its folder."""

    def __init__(self, session: Path, run: Run) -> None:
        self._session, self._run = session, run
        self._named: set[str] = set()

    def thread_of(self, log: Path) -> Thread:
        thread = self._run.subagent(_tail(log))
        thread.aliases.append(_run_alias(log))
        return thread

    def link(self, call: str, details: SubagentDetails) -> bool:
        """Note which logs a call's result names, and tell whether any of them exists."""
        runs = {f"run:{id}" for id in (details.run_id, details.async_id) if id}
        files = {_tail(PureWindowsPath(child.session_file)) for child in details.results if child.session_file}
        for alias in runs | files:
            self._run.spawns.setdefault(alias, call)
        self._named |= {_tail(PureWindowsPath(child.session_file)) for child in details.results if _is_apart(child)}
        return bool(runs or files) and any(
            _tail(log) in files or _run_alias(log) in runs for log in logs_of(self._session)
        )

    def settle(self) -> None:
        note_missing(self._run, len(self._named - self._run.subagents.keys()))


def _is_apart(child: Delegation) -> bool:
    return bool(child.session_file) and not child.messages


def _tail(log: Path | PureWindowsPath) -> str:
    """Return the end of a log's path, which stays the same when the folder is moved to another machine."""
    return "/".join(log.parts[-3:])


def _run_alias(log: Path) -> str:
    """Name the run of `<run>/run-N/session.jsonl`, or of `forks/<run>/<name>.jsonl` for a child that was forked."""
    return f"run:{log.parts[-3] if log.name == 'session.jsonl' else log.parts[-2]}"
