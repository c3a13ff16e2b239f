"""Read what a person answered in Cursor's questions, and the plans that they told it to build."""

import re

from backstory._graph.body import text_of
from backstory._graph.model import Steering, Thread, ToolCall
from backstory._readers import steering
from backstory._readers.cursor.bubbles import dig
from backstory._readers.decoding import parse

QUESTIONS = ("AskQuestion", "ask_question")

_PLANS = ("CreatePlan", "create_plan")
_GO_AHEAD = "Implement the plan as specified, it is attached for your reference."
_ANSWER = re.compile(r"^Question ([^\n:]{1,200}): ", re.MULTILINE)
_SELECTED = "Selected option(s) "

Reply = tuple[list[object], object]  # the ids of the options that were chosen, and what was typed


def answers(call: ToolCall, output: str) -> tuple[Steering, ...]:
    replies, pairs = _replies(output), []
    for question in steering.questions_in(parse(text_of(call.input))):
        chosen, typed = replies.get(str(question.get("id")), ([], ""))
        options = options if isinstance(options := question.get("options"), list) else []
        labels = [dig(option, "label") for option in options if dig(option, "id") in chosen]
        pairs.append((question.get("prompt"), [*labels, typed]))
    return steering.answers(pairs)


def _replies(output: str) -> dict[str, Reply]:
    """Return the replies by question, from the editor's JSON or from the text that the model was given."""
    replies: dict[str, Reply] = {}
    if isinstance(listed := dig(parse(output), "answers"), list):
        for answer in listed:
            chosen = ids if isinstance(ids := dig(answer, "selectedOptionIds"), list) else []
            replies[str(dig(answer, "questionId"))] = chosen, dig(answer, "freeformText")
        return replies
    _, *parts = _ANSWER.split(output)
    for id, text in zip(parts[::2], map(str.strip, parts[1::2]), strict=True):
        if text.startswith(_SELECTED):
            selected, _, typed = text.removeprefix(_SELECTED).partition(", freeform: ")
            replies[id] = [*selected.split(", ")], typed
        elif text != "No answer provided":
            replies[id] = [], text
    return replies


def plan_in(prompt: str, thread: Thread) -> str:
    """Return the thread's last plan, if the prompt is the one that Cursor sends to build it."""
    if _GO_AHEAD in prompt:
        for turn in reversed(thread.turns):
            for event in reversed(turn.events):
                if isinstance(event, ToolCall) and event.name in _PLANS:
                    plan = dig(parse(text_of(event.input)), "plan")
                    return plan.strip() if isinstance(plan, str) else ""
    return ""
