"""Finds the edits of a session by the steps that made them."""

from backstory._graph.model import FileEdit
from backstory._terms import LEFT_OUT
from backstory._transcript.ownership import Outline

StepKey = tuple[int, int]  # a prompt's ordinal, and a position in its steps


def edits_by_step(outline: Outline) -> dict[StepKey, list[FileEdit]]:
    """Return every edit of a session, those that a shell command made included."""
    from backstory._shell.calls import steps_of  # most lines come from an edit tool, and need no shell parsed

    made = {
        (step.work.ordinal, step.position): [edit for edit in step.edits if edit.diff != LEFT_OUT]
        for step in steps_of(outline)
    }
    return {key: edits for key, edits in made.items() if edits}


def comparable(path: str) -> str:
    """Spell a path so that it is the same with either slash and in any letter case."""
    return path.replace("\\", "/").lower()
