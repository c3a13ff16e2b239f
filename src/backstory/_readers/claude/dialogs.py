"""Read what a person answered, corrected or approved in Claude Code's dialogs."""

import re
from pathlib import PureWindowsPath

from backstory._graph.model import Steering, Turn
from backstory._readers import steering
from backstory._readers.calls import output_text
from backstory._readers.claude.records import Block, Detail, Record
from backstory._readers.decoding import parse

QUESTION, PLAN = "AskUserQuestion", "ExitPlanMode"
HANDOVER = "Implement the following plan:"

_REFUSED = ("The user doesn't want to", "Permission for this tool use was denied")
_WANTS_TO_TALK = ("The user wants to clarify these questions", "The user has indicated they have provided enough")
# Few logs need these patterns, so they are compiled on first use.
_FEEDBACK_START = r"[Tt]he user said:|reason for the rejection:"
_HARNESS_NOTE = r"\n\nNote: The user's next message may contain|\n<system-reminder>"
_PARTIAL_ANSWER = r'(?m)^- "(.*)"\n  Answer: (.*)(?:\n  User notes: (.*))?'
_STATED_ANSWER = r'(?s)"([^\n]{1,1000}?)"="(.{0,4000}?)"(?=, "|\. [A-Z]| user notes: | selected preview:)'
_APPROVED_PLAN = r"(?m)^## Approved Plan.*\n"
_AFTER_PLAN = (
    r"\n\n(?:If you need specific details from before exiting plan mode|If this plan can be broken down"
    r"|User feedback on this plan:)"
)
_PLANNING_LOG = r"read the full transcript at: (.*)\.jsonl"


def refusal(record: Record, block: Block) -> tuple[Steering, ...]:
    """Return what the person typed on refusing the call that `block` is the error of."""
    typed = record.user_feedback
    if not typed:
        text = output_text(bytes(block.content))
        if not text.startswith(_REFUSED) or not (start := re.search(_FEEDBACK_START, text)):
            return ()
        typed = re.split(_HARNESS_NOTE, text[start.end() :])[0]
    if typed.lstrip().startswith(_WANTS_TO_TALK):  # the harness wrote this, around the answers given so far
        answered = re.findall(_PARTIAL_ANSWER, typed)
        return steering.answers((question, [chosen, notes]) for question, chosen, notes in answered)
    return steering.correction(typed)


def outcome(tool: str, arguments: object, block: Block, detail: Detail) -> tuple[Steering, ...]:
    """Return the answers that a question got, or the plan that was approved."""
    text = output_text(bytes(block.content))
    if tool == QUESTION:
        return _answers(text, detail)
    if detail.is_agent or not text.startswith("User has approved"):
        return ()  # a subagent's or a teammate's plan is shown to no person
    heading = re.search(_APPROVED_PLAN, text)
    stated = re.split(_HARNESS_NOTE, text[heading.end() :])[0] if heading else None
    proposed = arguments.get("plan") if isinstance(arguments, dict) else None
    return steering.approved(parse(detail.plan) or stated or proposed)


def _answers(text: str, detail: Detail) -> tuple[Steering, ...]:
    chosen, annotations = parse(detail.answers), parse(detail.annotations)
    if not isinstance(chosen, dict):
        return steering.answers(re.findall(_STATED_ANSWER, text[:20_000]))
    pairs: list[tuple[object, object]] = []
    for question, choice in chosen.items():
        annotation = annotations.get(question) if isinstance(annotations, dict) else None
        notes = annotation.get("notes") if isinstance(annotation, dict) else None
        choices = choice if isinstance(choice, list) else [choice]
        pairs.append((question, choices if notes in choices else [*choices, notes]))
    return steering.answers(pairs)


def hand_over(turn: Turn, record: Record) -> None:
    """Note the plan in a prompt that the harness wrote when the person approved it and cleared the context."""
    body = turn.text.removeprefix(HANDOVER)
    end = re.search(_AFTER_PLAN, body)
    plan, rest = (body[: end.start()], body[end.start() :]) if end else (body, "")
    feedback = record.plan_feedback or rest.partition("User feedback on this plan:")[2]
    turn.plan = f"{(record.plan_content or plan).strip()}\n\n{feedback.strip()}".strip()
    if log := re.search(_PLANNING_LOG, rest):
        turn.planned_in = PureWindowsPath(log[1]).name
