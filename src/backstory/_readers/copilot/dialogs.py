"""Read what a person answered, corrected or approved in Copilot CLI. Only the calls' results keep it."""

from pathlib import PureWindowsPath

from backstory._graph.body import text_of
from backstory._graph.model import Steering, Thread, ToolCall
from backstory._readers import steering
from backstory._readers.decoding import parse
from backstory._readers.tools import argument

TOOLS = ("ask_user", "exit_plan_mode")
REFUSED = "The user rejected this tool call"

_ANSWERED = ("User selected: ", "User responded: ")
_PLAN_REFUSED, _AFTER_FEEDBACK = "Plan not approved. User feedback:", "\n\nPlease update the plan based on"


def refusal(error: str) -> tuple[Steering, ...]:
    return steering.correction(error.partition("User feedback: ")[2]) if error.startswith(REFUSED) else ()


def outcome(call: ToolCall, thread: Thread) -> tuple[Steering, ...]:
    """Return the person's part in a call of one of `TOOLS` that has ended."""
    output, arguments = text_of(call.output or ""), parse(text_of(call.input))
    arguments = arguments if isinstance(arguments, dict) else {}
    if output.startswith(_ANSWERED):
        return steering.answers([(argument(arguments, ("question", "message")), output.partition(": ")[2])])
    if output.startswith(_PLAN_REFUSED):
        return steering.correction(output.removeprefix(_PLAN_REFUSED).partition(_AFTER_FEEDBACK)[0])
    if output.startswith("Plan approved"):
        return steering.approved(steering.written_plan(thread, _is_plan) or arguments.get("summary"))
    return ()


def _is_plan(path: str) -> bool:
    return PureWindowsPath(path).match("session-state/*/plan.md")
