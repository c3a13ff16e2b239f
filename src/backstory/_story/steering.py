"""Find the texts of a session that direct its work without being prompts: dialogs, plans and subagents' briefs."""

from collections.abc import Iterator

from backstory._graph.body import text_of
from backstory._graph.model import Run, Steering, ToolCall
from backstory._readers.decoding import parse
from backstory._readers.tools import argument
from backstory._transcript.ownership import Work

_BRIEF_ARGUMENTS = ("prompt", "message", "task", "instructions")


def steering_of(work: Work) -> Iterator[tuple[ToolCall, Steering]]:
    """Yield what the person answered, corrected and approved under a prompt, each with its call."""
    return ((call, said) for call in work.calls for said in call.steering)


def brief_of(call: ToolCall, run: Run) -> str:
    """Return the task that a call gave to a subagent, from its arguments or else from the subagent's own log."""
    arguments = parse(text_of(call.input))
    if isinstance(arguments, dict) and (brief := argument(arguments, _BRIEF_ARGUMENTS)):
        return brief
    spawned = (each for each in run.subagents.values() if call.id in map(run.spawns.get, each.aliases))
    return next((turn.text for thread in spawned for turn in thread.turns if turn.text), "")
