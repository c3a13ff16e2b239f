"""Finds the edits of a session by the steps that made them."""

from collections.abc import Iterable

from backstory._graph.model import FileEdit, ToolCall, Touch
from backstory._shell.calls import ShellCalls
from backstory._terms import LEFT_OUT
from backstory._transcript.ownership import Outline, Work

NO_STEP = -1  # the place of the edits that no call accounts for

Place = tuple[int, int]  # a prompt's ordinal, and a place in its steps


def edits_by_step(outline: Outline) -> dict[Place, list[FileEdit]]:
    """Return every edit of a session, those that a shell command made included."""
    shell_calls = ShellCalls(outline.run.working_dir, outline.run.source)
    edits: dict[Place, list[FileEdit]] = {}
    for work in outline.works:
        for step, (_, event) in enumerate(work.steps):
            if isinstance(event, ToolCall):
                touched = _edits(event.touches)
                for edit in touched:
                    shell_calls.shell.remember(edit)
                edits[work.ordinal, step] = touched + shell_calls.follow(event).edits
        edits[work.ordinal, NO_STEP] = _without_call(work)
    return {place: made for place, made in edits.items() if made}


def comparable(path: str) -> str:
    """Spell a path so that it is the same with either slash and in any letter case."""
    return path.replace("\\", "/").lower()


def _without_call(work: Work) -> list[FileEdit]:
    of_calls = {id(touch) for call in work.calls for touch in call.touches}
    return _edits(touch for touch in work.touches if id(touch) not in of_calls)


def _edits(touches: Iterable[Touch]) -> list[FileEdit]:
    return [touch for touch in touches if isinstance(touch, FileEdit) and touch.diff != LEFT_OUT]
