"""Tie each subagent to the call that spawned it. Every release has left a different clue."""

from pathlib import Path

from backstory._graph.model import Input, Run, Thread
from backstory._readers.claude import inputs, layout
from backstory._readers.claude.records import Detail, Record, typed_text
from backstory._readers.subagents import note_missing, task_alias
from backstory._readers.wrappers import inside


class Subagents:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._named: set[str] = set()  # those that the records speak of
        self._undescribed: list[Path] = []
        self._briefs: dict[str, str] = {}  # by call
        self._chains: dict[str | None, Thread] = {}  # an inline subagent by its records' ids; None is the latest

    def in_file(self, log: Path) -> Thread:
        thread = self._run.subagent(layout.subagent_id(log))
        if log.parent.parent.name == "workflows":
            thread.aliases.append(f"workflow:{log.parent.name}")
        self._undescribed.append(log)
        return thread

    def inline(self, record: Record) -> Thread:
        """Return the subagent of a record in the session's own log, where release 1 wrote each as a chain."""
        if record.agent_id:
            return self._run.subagent(record.agent_id)
        thread = self._chains.get(record.parent_uuid) if record.parent_uuid else None
        if thread is None and record.parent_uuid and not self._is_task(record):
            thread = self._chains.get(None)  # its parent is lost
        if thread is None:
            thread = self._run.subagent(f"inline:{len(self._run.subagents)}")
        self._chains[record.uuid] = self._chains[None] = thread
        return thread

    def asked(self, call: str, arguments: dict[str, object]) -> None:
        self._run.spawns[task_alias(str(arguments.get("prompt")))] = call
        if isinstance(brief := arguments.get("prompt"), str):
            self._briefs[call] = brief
        if name := arguments.get("name"):
            self._run.spawns.setdefault(f"teammate:{name}", call)

    def started(self, call: str, detail: Detail) -> None:
        if isinstance(detail.agent_id, str):
            self.link(detail.agent_id, call)
        if isinstance(detail.run_id, str):
            self._run.spawns.setdefault(f"workflow:{detail.run_id}", call)

    def link(self, subagent: str, call: str | None) -> None:
        if subagent and call:
            self._named.add(subagent)
            self._run.spawns.setdefault(subagent, call)

    def notified(self, text: str) -> None:
        if text.startswith("<task-notification>"):
            header = text[:1000]
            if (task := inside("task-id", header)) and (call := inside("tool-use-id", header)):
                self._run.spawns.setdefault(task, call)

    def given(self, thread: Thread, record: Record, task: str) -> None:
        """Open a subagent's thread with its task, which is also the weakest link to the call that asked for it."""
        alias, spawns = task_alias(task), self._run.spawns
        if alias in spawns:  # pinned now, since a later call may ask for the same again
            pinned = f"{thread.aliases[0]}:task"
            spawns[pinned], alias = spawns[alias], pinned
        thread.aliases.append(alias)
        thread.begin(Input.SYSTEM, inputs.brief(task), record.timestamp)

    def settle(self) -> None:
        self._undescribed = [log for log in self._undescribed if not self._describe(log)]
        for thread in self._run.subagents.values():
            if thread.turns and not thread.turns[0].text:  # a copy in `progress` records may begin after the task
                calls = [self._run.spawns[alias] for alias in thread.aliases if alias in self._run.spawns]
                thread.turns[0].text = self._briefs.get(calls[0], "") if calls else ""
        note_missing(self._run, len(self._named - self._run.subagents.keys()))

    def _describe(self, log: Path) -> bool:
        """Read a subagent's sidecar, and tell whether there was one. It may be written after its log."""
        if (sidecar := layout.sidecar(log)) is not None:
            id = layout.subagent_id(log)
            if isinstance(call := sidecar.get("toolUseId"), str) and call:
                self._run.spawns[id] = call
            if name := sidecar.get("name"):
                self._run.subagent(id).aliases.insert(1, f"teammate:{name}")
        return sidecar is not None

    def _is_task(self, record: Record) -> bool:
        text = typed_text(record.message.content) if record.message and record.type == "user" else ""
        return bool(text) and task_alias(text) in self._run.spawns
