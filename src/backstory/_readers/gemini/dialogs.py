"""Read what a person answered in Gemini CLI's questions, and said of its plans."""

import re
from pathlib import PureWindowsPath

from backstory._graph.body import text_of
from backstory._graph.model import Steering, Thread, ToolCall
from backstory._readers import steering
from backstory._readers.decoding import parse

TOOLS = ("ask_user", "exit_plan_mode")

_APPROVED = re.compile(r"^The approved implementation plan is stored at: (.+)", re.MULTILINE)
_REJECTED, _AFTER_FEEDBACK = "Plan rejected. User feedback: ", "\n\nThe plan is stored at: "


def outcome(call: ToolCall, thread: Thread) -> tuple[Steering, ...]:
    """Return the person's part in a call of one of `TOOLS` that has ended."""
    output = text_of(call.output or "")
    if output.startswith(_REJECTED):
        return steering.correction(output.removeprefix(_REJECTED).partition(_AFTER_FEEDBACK)[0])
    if isinstance(result := parse(output), dict) and isinstance(given := result.get("answers"), dict):
        questions = enumerate(steering.questions_in(parse(text_of(call.input))))
        return steering.answers((each.get("question"), given.get(str(number))) for number, each in questions)
    if stored := _APPROVED.search(output):
        name = PureWindowsPath(stored[1].strip()).name
        return steering.approved(steering.written_plan(thread, lambda path: PureWindowsPath(path).name == name))
    return ()
