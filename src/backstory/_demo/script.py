"""Define the shape of `history.toml`."""

from importlib.resources import files

import msgspec
from msgspec import Struct


class _Step(Struct, tag_field="do", tag=str.lower, forbid_unknown_fields=True):
    pass


class Ask(_Step):
    text: str


class Say(_Step):
    text: str


class Read(_Step):
    file: str


class Edit(_Step):
    file: str
    new: str
    old: str = ""  # empty for a new file


class Run(_Step):
    command: str
    output: str
    fails: bool = False


class Commit(_Step):
    subject: str


class Delegate(_Step):
    """The steps that follow, up to the first `Say`, are a subagent's."""

    brief: str
    task: str


class Correct(_Step):
    """The person refuses an edit to a file, and types what to do instead."""

    file: str
    text: str


class Approve(_Step):
    plan: str


Step = Ask | Say | Read | Edit | Run | Commit | Delegate | Correct | Approve


class Scene(Struct):
    agent: str  # empty for a person at the keyboard, who leaves no log
    project: str
    branch: str
    hours_ago: float
    steps: list[Step]
    title: str = ""


class Script(Struct):
    reviewed: str  # the project whose branch is up for review
    scenes: list[Scene]


def load_script() -> Script:
    return msgspec.toml.decode(files(__package__).joinpath("history.toml").read_bytes(), type=Script)
