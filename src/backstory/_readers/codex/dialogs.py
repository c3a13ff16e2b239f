"""Read what a person answered in Codex's questions, and the plans that they told it to carry out."""

from backstory._graph.body import text_of
from backstory._graph.model import Message, Steering, Thread, ToolCall
from backstory._readers import steering
from backstory._readers.decoding import parse
from backstory._readers.wrappers import inside

QUESTION = "request_user_input"

_GO_AHEAD = "Implement the plan."
_APP_HANDOVER = "PLEASE IMPLEMENT THIS PLAN:"
_FRESH_HANDOVER = "A previous agent produced the plan below"
_NOTE, _NO_OPTION = "user_note: ", "None of the above"


def answers(call: ToolCall) -> tuple[Steering, ...]:
    """Return the answers in a question's output, except any that was typed into a field for secrets."""
    output = parse(text_of(call.output or ""))
    given = output.get("answers") if isinstance(output, dict) else None
    if not isinstance(given, dict):
        return ()
    questions = [each for each in steering.questions_in(parse(text_of(call.input))) if not each.get("isSecret")]
    return steering.answers((each.get("question"), _choices(given.get(str(each.get("id"))))) for each in questions)


def _choices(answer: object) -> list[str]:
    listed = answer.get("answers") if isinstance(answer, dict) else None
    choices = [choice for choice in listed if isinstance(choice, str)] if isinstance(listed, list) else []
    return [choice.removeprefix(_NOTE) for choice in choices if choice != _NO_OPTION or len(choices) == 1]


def plan_in(prompt: str, thread: Thread) -> str:
    """Return the plan that a prompt hands over, which it either quotes or takes from the thread's last proposal."""
    if prompt.startswith(_APP_HANDOVER):
        return prompt.removeprefix(_APP_HANDOVER).strip()
    if prompt.startswith(_FRESH_HANDOVER):
        return prompt.partition("\n\n")[2].strip()
    if prompt == _GO_AHEAD:
        for turn in reversed(thread.turns):
            for event in reversed(turn.events):
                if isinstance(event, Message) and (plan := inside("proposed_plan", event.text)):
                    return plan
            if turn.plan:
                break  # anything earlier has had its turn
    return ""
