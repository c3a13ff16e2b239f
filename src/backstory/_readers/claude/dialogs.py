"""Reads what a person answered, corrected or approved in Claude Code's dialogs."""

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
_FEEDBACK_START = re.compile(r"[Tt]he user said:|reason for the rejection:")
_HARNESS_NOTE = re.compile(r"\n\nNote: The user's next message may contain|\n<system-reminder>")
_WANTS_TO_TALK = ("The user wants to clarify these questions", "The user has indicated they have provided enough")
_PARTIAL_ANSWER = re.compile(r'^- "(.*)"\n  Answer: (.*)(?:\n  User notes: (.*))?', re.MULTILINE)
_STATED_ANSWER = re.compile(r'"([^\n]{1,1000}?)"="(.{0,4000}?)"(?=, "|\. [A-Z]| user notes: | selected preview:)', re.S)
_APPROVED_PLAN = re.compile(r"^## Approved Plan.*\n", re.MULTILINE)
_AFTER_PLAN = re.compile(
    r"\n\n(?:If you need specific details from before exiting plan mode|If this plan can be broken down"
    r"|User feedback on this plan:)"
)
_PLANNING_LOG = re.compile(r"read the full transcript at: (.*)\.jsonl")


def refusal(record: Record, block: Block) -> tuple[Steering, ...]:
    """Return what the person typed on refusing the call that `block` is the error of."""
    typed = record.user_feedback
    if not typed:
        text = output_text(bytes(block.content))
        if not text.startswith(_REFUSED) or not (start := _FEEDBACK_START.search(text)):
            return ()
        typed = _HARNESS_NOTE.split(text[start.end() :])[0]
    if typed.lstrip().startswith(_WANTS_TO_TALK):  # the harness wrote this, around the answers given so far
        answered = _PARTIAL_ANSWER.findall(typed)
        return steering.answers((question, [chosen, notes]) for question, chosen, notes in answered)
    return steering.correction(typed)


def outcome(tool: str, arguments: object, block: Block, detail: Detail) -> tuple[Steering, ...]:
    """Return the answers that a question got, or the plan that was approved."""
    text = output_text(bytes(block.content))
    if tool == QUESTION:
        return _answers(text, detail)
    if detail.is_agent or not text.startswith("User has approved"):
        return ()  # a subagent's or a teammate's plan is shown to no person
    heading = _APPROVED_PLAN.search(text)
    stated = _HARNESS_NOTE.split(text[heading.end() :])[0] if heading else None
    proposed = arguments.get("plan") if isinstance(arguments, dict) else None
    return steering.approved(parse(detail.plan) or stated or proposed)


def _answers(text: str, detail: Detail) -> tuple[Steering, ...]:
    chosen, annotations = parse(detail.answers), parse(detail.annotations)
    if not isinstance(chosen, dict):
        return steering.answers(_STATED_ANSWER.findall(text[:20_000]))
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
    end = _AFTER_PLAN.search(body)
    plan, rest = (body[: end.start()], body[end.start() :]) if end else (body, "")
    feedback = record.plan_feedback or rest.partition("User feedback on this plan:")[2]
    turn.plan = f"{(record.plan_content or plan).strip()}\n\n{feedback.strip()}".strip()
    if log := _PLANNING_LOG.search(rest):
        turn.planned_in = PureWindowsPath(log[1]).name
