"""Define the view models of one session. Views draw these once they are sealed, and know nothing of the graph."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from backstory._terms import Status, SteeringKind, Verb
from backstory._transcript.records import Prompt, Session

# The texts whose cuts can be lifted: a prompt's own, the person's other words under it, and those of its steps.
Part = Literal["prompt", "reply", "answer", "correction", "plan", "text", "subject", "brief", "input", "output", "diff"]


class Excerpt(Struct):
    text: str
    length: int  # of the whole text, in characters
    truncated: bool


class SteeringNote(Struct, kw_only=True):
    """A note holds what the person answered, corrected or approved in a dialog."""

    item: int  # its position among those of its prompt, from 1
    kind: SteeringKind
    question: Excerpt
    text: Excerpt


class Bar(Struct, kw_only=True):
    """A bar stands for one prompt in the chart, or a run of them if there are many."""

    first: int
    last: int
    tokens: int
    added: int
    removed: int


class Story(Struct, kw_only=True):
    session: Session  # its `prompts` are a window
    agent: str
    log_path: str
    resume: str
    restore: str = ""  # the command that puts its log back; set only if it is read from the archive
    parent_id: str
    provenance: str  # says that it is read from a pack, and what it lacks; empty for a log
    warnings: list[str]
    unattributed: Prompt | None  # with ordinal 0 and no text; None if all work has a prompt
    interrupted: list[int]  # ordinals
    bars: list[Bar]
    # These two are by ordinal, for the whole window. A prompt that a page has drawn already is here alone.
    etags: dict[int, int]
    step_counts: dict[int, int]
    # These two are by ordinal as well, for the prompts that are drawn and have any.
    plans: dict[int, Excerpt]  # each is drawn in place of the prompt that hands it over
    steering: dict[int, list[SteeringNote]]


class Diff(Struct, kw_only=True):
    path: str
    added: int
    removed: int
    hunks: Excerpt


class MessageStep(Struct, kw_only=True):
    index: int  # among the prompt's steps
    depth: int  # 0 for the top-level agent, 1 for its subagents, and so on
    at: datetime | None
    text: Excerpt


class ToolStep(Struct, kw_only=True):
    index: int
    depth: int
    at: datetime | None
    key: int  # stays the same while the call goes on
    name: str
    verb: Verb
    status: Status
    subject: Excerpt
    input: Excerpt
    output: Excerpt | None
    diffs: list[Diff]
    brief: Excerpt | None  # the task that it gave to a subagent
    steering: list[SteeringNote]


class Timeline(Struct, kw_only=True):
    """A timeline is a window on one prompt's messages and tool calls. A subagent's follow the call that spawned it."""

    prompt: Prompt
    plan: Excerpt | None  # the one that the prompt hands over
    steps: list[MessageStep | ToolStep]
    steps_total: int
    last_reply: int | None  # the index of the top-level agent's last message, which the conversation shows too
    etags: dict[int, int]  # by index, for the whole window. A step that a page has drawn already is here alone.


class Match(Struct, kw_only=True):
    """A match says which text of a prompt's work holds a search's words. It has no text of its own."""

    part: Part
    item: int = 0
    step: int = 0  # where it stands among the steps, if it does
    limit: int = 0  # a limit on the text that takes in the words


class Export(Struct):
    story: Story
    timelines: dict[int, Timeline]  # by ordinal
    only_essentials: bool = False  # most calls' inputs and outputs are left out
    prompts_left_out: int = 0  # of those that were asked for


class PackedRow(Struct, kw_only=True):
    run_id: str
    source: str
    title: str
    whole: bool
    prompts: int  # those that are not left out
    prompts_total: int


class PackReport(Struct):
    """A report says what went into a pack, and how many secrets were masked in it."""

    range: str  # empty if it is a pack of chosen sessions
    sessions: list[PackedRow]
    masked: int


class ReviewToPush(Struct):
    branch: str
    commits: int
    files: int


class PushReport(Struct):
    """This says what a push would send."""

    pack: PackReport
    review: ReviewToPush | None
