"""Tie a subagent to its parent, where a log gives no id for them or the subagent's log is gone."""

from collections import Counter

from backstory._errors import UnreadableLog
from backstory._graph.model import Run, Thread
from backstory._text import plural

_MISSING = "no log was found for "


class Tasks:
    """Tasks link by text: the nth subagent that was given a task is taken for the nth call that asked for it."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._asked: Counter[str] = Counter()
        self._given: Counter[str] = Counter()

    def asked(self, call: str, arguments: object) -> None:
        if isinstance(arguments, dict) and isinstance(task := arguments.get("prompt"), str):
            self._run.spawns[_next_alias(self._asked, task)] = call

    def given(self, thread: Thread, task: str) -> None:
        thread.aliases.append(_next_alias(self._given, task))


def task_alias(task: str) -> str:
    return f"task:{hash(task.strip())}"


def _next_alias(counts: Counter[str], task: str) -> str:
    alias = task_alias(task)
    counts[alias] += 1
    return f"{alias}:{counts[alias]}"


def note_unreadable(run: Run, error: UnreadableLog) -> None:
    run.problems.note(f"a subagent's work is missing: {error}")


def note_missing(run: Run, count: int) -> None:
    """Say how many subagents have no log, in place of what was said before: one may have turned up since."""
    notes = run.problems.notes
    notes[:] = [note for note in notes if not note.startswith(_MISSING)]
    if count:
        notes.append(f"{_MISSING}{plural(count, 'subagent')}, whose work is missing")
