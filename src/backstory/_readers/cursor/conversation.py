"""Read what Cursor's three stores have in common: prompts, tools, and tokens that must mostly be estimated."""

import re
from datetime import datetime

from backstory._graph.model import Input, Message, ModelCall, Run, Thread, ToolCall, Turn
from backstory._readers.calls import Calls, Result
from backstory._readers.cursor import dialogs
from backstory._readers.cursor.layout import slug
from backstory._readers.decoding import compact, moment, parse
from backstory._readers.stored import pack
from backstory._readers.subagents import Tasks
from backstory._readers.tools import file_argument, folder_above
from backstory._readers.wrappers import Wrappers, inside, opens_with, typed_kind

SOURCE = "cursor"
_BYTES_PER_TOKEN = 4
_CONTEXT = Wrappers(
    *("timestamp", "user_info", "git_status", "project_layout", "rules", "agent_skills", "agent_transcripts"),
    *("attached_files", "image_files", "open_and_recently_viewed_files", "additional_data", "cursor_commands"),
    *("system_reminder", "system_notification"),
)
_HARNESS_OPENINGS = ("<user_info>", "[Previous conversation summary]", "Briefly inform the user about the task result")
_STATED_DIRECTORY = re.compile(r"(?m)^Workspace Path: (.+)")
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()
_CLOCK = re.compile(
    r"(?i)<timestamp>\w+, ([a-z]{3})\w* (\d\d?), (\d{4}), (\d\d?):(\d\d)\s([AP])M \(UTC(?:([+-])(\d\d?)(?::(\d\d))?)?\)"
)


class Session:
    """A session fills a run from one of Cursor's stores."""

    def __init__(self, run: Run, id: str, project: str = "") -> None:
        run.source, run.id = SOURCE, id
        self._project = project
        self.run, self.calls, self.tasks = run, Calls(run), Tasks(run)

    def top(self) -> "Conversation":
        """Begin the top-level conversation. The caller keeps it, since a cycle would keep the graph alive."""
        return Conversation(self, self.run.top())

    def subagent(self, id: str) -> "Conversation":
        return Conversation(self, self.run.subagent(id))

    def notice_path(self, path: str) -> None:
        """Learn the directory from a path within it, since a transcript's folder has only a lossy form of its name."""
        if self._project and not self.run.working_dir:
            self.run.working_dir = folder_above(path, lambda folder: slug(folder) == self._project)


class Conversation:
    """A conversation adds to one thread, and estimates each response's tokens from the text that is new to it."""

    def __init__(self, session: Session, thread: Thread) -> None:
        self.thread = thread
        self.model = ""
        self._session, self._run = session, session.run
        self._calls_made = 0
        self._unread = 0  # bytes that the next response takes in
        self._estimate: ModelCall | None = None
        self._reported: Turn | None = None

    def wrapped_input(self, text: str) -> None:
        """Read a user message as the model saw it."""
        typed = inside("user_query", text)
        if typed is None:
            typed = _CONTEXT.strip(text)
        if not self._run.working_dir and (stated := _STATED_DIRECTORY.search(inside("user_info", text) or "")):
            self._run.working_dir = stated[1].strip()
        if typed or "<user_query>" in text:
            self.input(typed, _stated_time(text))
        self._unread += _size(text) - _size(typed)

    def input(self, typed: str, at: datetime | None) -> None:
        self._run.saw(at)
        self._unread += _size(typed)
        self._estimate = None
        if self.thread is not self._run.root:
            if not self.thread.turns:
                self._session.tasks.given(self.thread, typed)
            self.thread.begin(Input.SYSTEM, typed, at)
        elif opens_with(typed, _HARNESS_OPENINGS):
            self.thread.begin(Input.SYSTEM, "", at)
        else:
            plan = dialogs.plan_in(typed, self.thread)
            self.thread.begin(typed_kind(typed), typed, at).plan = plan

    def next_response(self) -> None:
        self._estimate = None

    def say(self, text: str, at: datetime | None = None) -> None:
        self._produced(text, at)
        if text := text.rstrip().removesuffix("[REDACTED]").strip():  # which stands for hidden reasoning
            self.thread.turn.events.append(Message(text, at, self.model))

    def call(self, id: str, name: str, arguments: object, at: datetime | None = None) -> ToolCall:
        if name == "CallDynamicTool" and isinstance(arguments, dict) and isinstance(arguments.get("toolName"), str):
            name, arguments = arguments["toolName"], unpacked(arguments.get("arguments"))
        input, calls = compact(arguments), self._session.calls
        self._produced(input, at)
        self._session.notice_path(file_argument(arguments))
        self._calls_made += 1
        id = id or "-".join([*self.thread.aliases[:1], "call", str(self._calls_made)])
        kept = pack(input.encode(), bytes.decode)
        call = calls.begin(self.thread.turn, calls.distinct(id), name, arguments, at, input=kept)
        if call.verb == "spawn_subagent":
            self._session.tasks.asked(call.id, arguments)
        return call

    def finish(self, id: str, result: Result) -> None:
        if isinstance(result.output, str):
            if (call := self._session.calls.waiting(id)) and call.name in dialogs.QUESTIONS:
                result.steering = dialogs.answers(call, result.output)
            self._unread += len(data := result.output.encode())
            result.output = pack(data, bytes.decode)
        self._session.calls.finish(id, result)

    def report(self, input_tokens: int, output_tokens: int, at: datetime | None) -> None:
        """Count Cursor's own figures, which come at the end of a turn and stand for all of it."""
        turn = self.thread.turn
        if self._reported is not turn:
            turn.usage.clear()
        self._reported = turn
        turn.usage.append(
            ModelCall(model=self.model, input_tokens=input_tokens, output_tokens=output_tokens, started_at=at)
        )

    def _produced(self, text: str, at: datetime | None) -> None:
        self._run.saw(at)
        if self._estimate is None:
            self._estimate = ModelCall(model=self.model, estimated=True, started_at=at)
            self._estimate.input_tokens, self._unread = _tokens(self._unread), 0
            if self._reported is not self.thread.turn:
                self.thread.turn.usage.append(self._estimate)
        self._estimate.output_tokens += _tokens(_size(text))


def unpacked(value: object) -> object:
    """Return the JSON inside a string, where Cursor often puts it, or else the value as it is."""
    return (parse(value) or value) if isinstance(value, str) and value.startswith(("{", "[")) else value


def _size(text: str) -> int:
    return len(text.encode())


def _tokens(size: int) -> int:
    return -(-size // _BYTES_PER_TOKEN)


def _stated_time(text: str) -> datetime | None:
    """Return the time in `Monday, Mar 2, 2026, 4:15 PM (UTC+1)`, which `strptime` would read by the locale."""
    clock = _CLOCK.search(text)
    if not clock or clock[1].lower() not in _MONTHS:
        return None
    month, day, year, hour, minute, half, sign, zone_hours, zone_minutes = clock.groups("0")
    date = f"{year}-{_MONTHS.index(month.lower()) + 1:02}-{day:0>2}"
    time = f"{int(hour) % 12 + 12 * (half in 'Pp'):02}:{minute}"
    return moment(f"{date}T{time}{'-' if sign == '-' else '+'}{zone_hours:0>2}:{zone_minutes:0>2}")
