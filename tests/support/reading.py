"""Short ways to ask what a reader made of a log."""

import pytest

from backstory._graph.body import text_of
from backstory._graph.model import FileEdit, ToolCall
from backstory._readers.agent import Machine
from backstory._readers.registry import BUILT_IN, open_log
from support.command import transcript_of


def run_of(path, session=None):
    return open_log(path, session).run


def session_of(path, **options):
    return transcript_of(path, **options)["session"]


def each_prompt(path, field="text", **options):
    """One field of each prompt, or of its effects."""
    return [(prompt | (prompt["effects"] or {}))[field] for prompt in session_of(path, **options)["prompts"]]


def replies_of(path):
    return [reply["text"] for replies in each_prompt(path, "replies") for reply in replies]


def calls_of(path):
    return [event for turn in run_of(path).root.turns for event in turn.events if isinstance(event, ToolCall)]


def statuses_of(path):
    return [call.status for call in calls_of(path)]


def changed_lines(path):
    diffs = [text_of(touch.diff) for call in calls_of(path) for touch in call.touches if isinstance(touch, FileEdit)]
    return [line for diff in diffs for line in diff.split("\n") if line.startswith(("+", "-"))]


def discovered(home, warn=pytest.fail, platform="linux", **environ):
    """The first that is found of each session, as listing keeps it."""
    machine, first = Machine(home, {name: str(value) for name, value in environ.items()}, platform), {}
    for agent in BUILT_IN:
        for root in agent.roots(machine):
            for found in agent.discover(root, warn):
                first.setdefault((found.source, found.run_id), found)
    return list(first.values())


def steering_of(path):
    return [(said.kind, said.question, said.text) for call in calls_of(path) for said in call.steering]
