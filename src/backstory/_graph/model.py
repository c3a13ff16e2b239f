"""A run of an agent has threads of turns, each an input and the work that followed it.

All text here is raw. A large log makes hundreds of thousands of these objects and none is part of a
cycle, so the small ones opt out of garbage collection.
"""

from datetime import datetime
from enum import Enum, auto

from msgspec import Struct, field

from backstory._graph.body import Body
from backstory._terms import Status, SteeringKind, Verb


class Input(Enum):
    """The kind of input that opened a turn decides who owns the turn's work."""

    PROMPT = auto()  # typed by a person; the text is empty if only wrappers were sent
    COMMAND = auto()  # a person's slash command, as `/name arguments`
    ASIDE = auto()  # a slash command that the harness answers itself, even in mid-turn: it causes no work
    SYSTEM = auto()  # a notification, a report, a summary: the prompt before it goes on
    OTHER = auto()  # a `!` shortcut, or nothing at all: no prompt owns the work


class ModelCall(Struct, gc=False, kw_only=True):
    """A model call holds the tokens of one request. The five kinds are disjoint."""

    model: str = ""
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    unclassified_tokens: int = 0
    cache_write_1h_tokens: int = 0  # the part of `cache_write_tokens` that is kept for an hour, at a higher price
    web_searches: int = 0  # those that the provider ran, and charges for
    provider: str = ""  # who served it, as the log names them
    speed: str = ""  # such as "fast"; empty for the standard one
    service_tier: str = ""  # such as "priority" or "flex"; empty for the standard one
    started_at: datetime | None = None
    estimated: bool = False
    bulk: bool = False  # a sum over an unknown number of requests, rather than one
    id: str = ""  # unique on this machine, and kept by a fork's copy; empty if the log has no such id

    @property
    def tokens(self) -> int:
        return (
            self.input_tokens
            + self.output_tokens
            + self.cache_read_tokens
            + self.cache_write_tokens
            + self.unclassified_tokens
        )


class Message(Struct, gc=False):
    """A message is what the agent said, never its reasoning."""

    text: str
    at: datetime | None = None
    model: str = ""


class FileRead(Struct, gc=False):
    path: str


class FileEdit(Struct, gc=False):
    path: str
    diff: Body  # unified hunks without file headers; each opens with `@@`, with line numbers where they are known
    hunks: int
    added: int
    removed: int


Touch = FileRead | FileEdit


class Steering(Struct, gc=False):
    """Steering is what the person typed or approved in a dialog. These are their words, but no prompt."""

    kind: SteeringKind
    text: str  # without the harness's words around it
    question: str = ""  # the agent's, which an answer replies to


class ShellCommit(Struct, gc=False):
    """This is a commit that a command may have made."""

    hash: str  # abbreviated; empty if git did not announce it
    subject: str  # empty if neither the command nor its output spells it out
    by_git: bool  # or else by some script or alias, which may only have printed the announcement
    is_away: bool  # the command worked outside the session's folder


class ToolCall(Struct, gc=False):
    id: str
    name: str
    verb: Verb
    input: Body
    subject: str = ""  # what it acted on: the whole command, the path, the pattern, or a subagent's brief
    at: datetime | None = None
    status: Status = "no_result"
    output: Body | None = None
    whole_output: Body | None = None  # set where `output` is only a preview of a file that the agent saved
    touches: tuple[Touch, ...] = ()  # what really happened: empty for a call that failed or has not ended
    commits: tuple[tuple[str, str], ...] = ()  # abbreviated hash and subject of each commit its output announces
    steering: tuple[Steering, ...] = ()  # the person's part in how the call ended
    shell_edits: tuple[FileEdit, ...] = ()  # what its command wrote; set only where the command itself is left out
    shell_commits: tuple[ShellCommit, ...] | None = None  # what it committed, likewise


class Turn(Struct):
    kind: Input
    text: str = ""
    at: datetime | None = None
    interrupted: bool = False
    events: list[Message | ToolCall] = []
    usage: list[ModelCall] = []
    touches: list[Touch] = []  # those that no tool call accounts for
    plan: str = ""  # set if the prompt only hands over an approved plan: that plan, without the harness's words
    planned_in: str = ""  # the id of the session that made the plan, if it is another and the log says which


class Thread(Struct):
    """A thread is one agent's line of work: the top-level one, or a subagent's."""

    # Keys under which `Run.spawns` may name the call that spawned this thread, the most reliable first.
    aliases: list[str] = []
    turns: list[Turn] = []

    def begin(self, kind: Input, text: str = "", at: datetime | None = None) -> Turn:
        self.turns.append(turn := Turn(kind, text, at))
        return turn

    @property
    def turn(self) -> Turn:
        """Return the turn under way, beginning one if there is none."""
        return self.turns[-1] if self.turns else self.begin(Input.OTHER)


class Problems(Struct):
    """Problems count what a reader could not use."""

    records: int = 0  # all that could be decoded, known or not; 0 where a reader does not count them
    skipped: int = 0
    unfinished: int = 0  # last lines that are still being written, or never will be
    unknown: int = 0
    repaired: int = 0
    notes: list[str] = []
    was_cut_short: bool = False  # a file shrank while it was being read, so no count can be relied on
    is_damaged: bool = False  # a compressed file could be read only in part

    def note(self, message: str) -> None:
        if message not in self.notes:
            self.notes.append(message)

    def note_cut_short(self, name: str) -> None:
        self.was_cut_short = True
        self.note(f"{name} was cut short while it was being read, so a part may be missing")


class Checkout(Struct, gc=False):
    """The folder and the branch that the agent worked on from a moment on."""

    at: datetime | None
    folder: str
    branch: str


class Packing(Struct):
    """This is what the packs that a run was read from say of themselves. Nobody has verified it."""

    authors: list[str] = []
    root_commits: list[str] = []  # of the repositories whose commits they explain


class Run(Struct, kw_only=True):
    id: str = ""
    source: str = ""
    title: str = ""  # the person's own
    agent_title: str = ""
    branch: str = ""
    working_dir: str = ""
    checkouts: list[Checkout] = []  # in order; empty if the log does not follow a change of branch
    parent_id: str = ""  # set when a subagent's log is read on its own
    started_at: datetime | None = None
    ended_at: datetime | None = None
    root: Thread | None = None
    subagents: dict[str, Thread] = {}
    spawns: dict[str, str] = {}  # a subagent's alias to its spawning call's id; either may be learned first
    session_usage: list[ModelCall] = []  # reported only for the session as a whole
    problems: Problems = field(default_factory=Problems)
    user_email: str = ""  # of the member who pushed it to a team server, never from a log; it is shown unmasked
    is_reduced: bool = False  # it holds only the reasons for some commits
    packing: Packing | None = None

    def top_turns(self) -> list[Turn]:
        return self.root.turns if self.root else []

    def all_turns(self) -> list[Turn]:
        """Return the top-level turns, and then each subagent's."""
        return [*self.top_turns(), *(turn for thread in self.subagents.values() for turn in thread.turns)]

    def all_calls(self) -> list[ToolCall]:
        return [event for turn in self.all_turns() for event in turn.events if isinstance(event, ToolCall)]

    def top(self) -> Thread:
        if self.root is None:
            self.root = Thread()
        return self.root

    def subagent(self, id: str) -> Thread:
        if id not in self.subagents:
            self.subagents[id] = Thread([id])
        return self.subagents[id]

    def spawner_of(self, thread: Thread) -> str:
        """Return the id of the call that spawned a subagent, or "" if the log does not say."""
        return next((self.spawns[alias] for alias in thread.aliases if alias in self.spawns), "")

    def check_out(self, at: datetime | None, folder: str, branch: str | None) -> None:
        """Note where the agent works. The run keeps its first folder and its last branch."""
        self.working_dir, self.branch = self.working_dir or folder, branch or self.branch
        if branch:
            self.checkouts.append(Checkout(at, folder, branch))

    def saw(self, at: datetime | None) -> None:
        """Widen the run's span of time to include `at`."""
        if at is not None:
            if self.ended_at is None or at > self.ended_at:
                self.ended_at = at
            if self.started_at is None or at < self.started_at:
                self.started_at = at
