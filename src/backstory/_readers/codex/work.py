"""Follow a thread's tool calls through their outputs, their completions, and later calls that wait for them."""

from datetime import datetime
from functools import lru_cache

from msgspec import Struct

from backstory._graph.arguments import resolve
from backstory._graph.body import text_of
from backstory._graph.model import FileEdit, FileRead, Run, Thread, ToolCall, Touch
from backstory._readers.calls import Calls, Result
from backstory._readers.codex import dialogs, outputs, requests
from backstory._readers.codex.outputs import Commits, Output
from backstory._readers.codex.records import Payload
from backstory._readers.codex.requests import Request
from backstory._readers.decoding import NO_JSON, parse
from backstory._readers.patches import patched_paths
from backstory._readers.stored import Keep
from backstory._readers.tools import argument, exit_code, path_in_url
from backstory._terms import Status

_SELF_CONTAINED = ("web_search_call", "image_generation_call")  # the provider runs these, and no output follows
_WAITS = {"write_stdin": ("session", "session_id"), "wait": ("cell", "cell_id")}
_resolve = lru_cache(maxsize=4096)(resolve)  # a session comes back to the same few files


class Job(Struct, gc=False):
    """A job is a call, and the evidence that its status and its touches are drawn from."""

    call: ToolCall
    folder: str
    request: Request | None  # kept while its patches may yet have to stand in for a completion
    waits_for: str = ""
    told: Status = "no_result"  # by its output
    completed: Status | None = None  # by its completions: the worst of them
    reads: tuple[Touch, ...] = ()
    edits: tuple[Touch, ...] = ()
    confirmed: bool = False  # whether `edits` comes from completions

    def conclude(self) -> None:
        call, told = self.call, self.told
        if self.request and told != "no_result" and told != "unknown":
            if told == "ok" and not self.confirmed and (call.name == requests.SCRIPT or self.completed in (None, "ok")):
                self.edits = self._requested_edits(self.request)
            self.request = None
        call.status = told
        if self.completed and told != "interrupted":
            unfinished = call.name == requests.SCRIPT and told != "ok"
            if self.completed != "ok" or (told != "error" and not unfinished):
                call.status = self.completed
        # A script may apply a patch and then fail, and the patch is no less applied.
        call.touches = self.edits if call.status in ("error", "interrupted") else self.reads + self.edits

    def _requested_edits(self, request: Request) -> tuple[FileEdit, ...]:
        edits = request.edits()
        for number, edit in enumerate(edits):
            edit.path = _resolve(edit.path, self.folder)
            if not isinstance(self.call.input, str):
                edit.diff = requests.RequestedDiff(self.call.name, self.call.input, number)
        return tuple(edits)

    def announce(self, commits: Commits) -> None:
        if commits and (self.call.verb in ("execute", "edit") or self.call.name == requests.SCRIPT):
            self.call.commits = tuple(dict.fromkeys(self.call.commits + commits))


class Work:
    def __init__(self, run: Run, thread: Thread, spawned: set[str]) -> None:
        self.folder = ""
        self._run, self._thread, self._spawned = run, thread, spawned
        self._calls = Calls(run)
        self._jobs: dict[str, Job] = {}
        self._early: dict[str, Output] = {}
        self._running: dict[str, Job] = {}  # by the session or cell that a later call may wait for
        # A call that a script makes has an id of its own, so its completion is matched by what it ran or changed.
        self._scripts: dict[str, Job] = {}  # those under way
        self._expected: dict[str, Job] = {}  # by command, or by path
        self._commands_complete = False

    def call(self, payload: Payload, scope: str, at: datetime | None, keep: Keep) -> None:
        """Add a call. `scope` tells its turn from all others, for the sake of a call that has no id."""
        id = payload.call_id or payload.id or f"{scope}:{len(self._thread.turn.events)}:{len(self._thread.turns)}"
        name, raw = requests.name_of(payload), requests.raw_arguments(payload)
        if id in self._jobs and text_of(self._jobs[id].call.input) == requests.input_text(bytes(raw)):
            return
        arguments = requests.arguments_in(raw)
        # An MCP server's `create` or `read` is not about files.
        foreign = payload.namespace and payload.namespace.startswith("mcp")
        request = Request("other") if foreign else requests.read_request(name, arguments)
        input = keep(raw, requests.input_text)
        call = self._calls.begin(
            self._thread.turn, self._calls.distinct(id), name, arguments, at, input=input, verb=request.verb
        )
        job = self._jobs[id] = Job(call, self.folder, request if request.patches else None)
        if isinstance(arguments, dict):
            self._note_arguments(job, arguments)
        if request.patches or name == requests.SCRIPT:
            self._expect(job, request)
        if payload.type in _SELF_CONTAINED:
            self._calls.finish(id, Result(None, "error" if payload.status == "failed" else "ok", ()))
        elif id in self._early:
            self._finish(job, self._early.pop(id))

    def output(self, payload: Payload, keep: Keep) -> None:
        id = payload.call_id or payload.id or ""
        output = outputs.read_output(payload.tools if payload.output is NO_JSON else payload.output, keep)
        if (job := self._jobs.get(id)) is None:
            self._early.setdefault(id, output)
        elif job.told == "no_result":
            self._finish(job, output)

    def command_ended(self, completion: Payload) -> None:
        if completion.source == "user_shell":
            return
        self._commands_complete = True
        job = self._job_of(completion)
        if job is None:
            job = self._expected.pop(requests.command_text({"command": completion.command}), None) or self._script()
        status = outputs.completion_status(completion)
        reads: list[Touch] = []
        for hint in completion.parsed_cmd or ():
            if hint.type == "read" and status == "ok" and (path := hint.path or hint.name):
                folder = path_in_url(completion.cwd or (job.folder if job else self.folder))
                reads.append(FileRead(_resolve(path, folder)))
        if job is None:
            self._thread.turn.touches += reads
            return
        if job.call.name != requests.SCRIPT:
            job.reads = tuple(reads)
        else:
            job.reads += tuple(reads)
            job.call.verb = "execute" if job.call.verb == "other" else job.call.verb
        job.announce(outputs.commits_in(completion.aggregated_output))
        self._complete(job, status)

    def patch_ended(self, completion: Payload, keep: Keep) -> None:
        status = outputs.completion_status(completion)
        edits = list(outputs.changed_files(completion.changes or {}, keep))
        for edit in edits:
            edit.path = _resolve(edit.path, self.folder)
        job = self._job_of(completion) or self._patcher_of(edits)
        applied = tuple(edits) if status == "ok" else ()
        if job is None:
            self._thread.turn.touches += applied
            return
        if edits or status != "ok":
            adds = job.confirmed and job.call.id != (completion.call_id or completion.id)
            job.edits, job.confirmed = job.edits + applied if adds else applied, True
        job.call.verb = "edit"
        self._complete(job, status)

    def tool_ended(self, completion: Payload) -> None:
        if job := self._job_of(completion) or self._script():
            self._complete(job, outputs.completion_status(completion))

    def spawned(self, child: str, call_id: str | None) -> None:
        job = self._jobs.get(call_id or "") or self._script()
        if spawner := job.call.id if job else call_id:
            self._spawned.add(child)
            self._run.spawns.setdefault(child, spawner)

    def turn_ended(self) -> None:
        self._scripts.clear()
        self._expected.clear()

    def _note_arguments(self, job: Job, arguments: dict[str, object]) -> None:
        call = job.call
        if (folder := argument(arguments, ("workdir", "working_directory"))) and folder != job.folder:
            job.folder = _resolve(folder, job.folder)
        if call.name in _WAITS:
            kind, key = _WAITS[call.name]
            job.waits_for = f"{kind} {arguments.get(key)}"
        elif call.verb == "read" and (path := argument(arguments, ("path", "file_path"))):
            job.reads = (FileRead(_resolve(path, job.folder)),)
        elif call.name == "web_search":
            call.subject = call.subject or argument(arguments, ("url",)) or ""

    def _expect(self, job: Job, request: Request) -> None:
        paths = [path for _, patch in request.patches for path in patched_paths(patch)]
        job.call.subject = ", ".join(dict.fromkeys(paths)) or "\n".join(request.commands)
        for key in (*request.commands, *(_resolve(path, job.folder) for path in paths)):
            if key not in self._expected or self._expected[key].told != "no_result":
                self._expected[key] = job
        if job.call.name == requests.SCRIPT:
            self._scripts[job.call.id] = job

    def _finish(self, job: Job, output: Output) -> None:
        self._calls.finish(job.call.id, Result(None, output.status, ()))
        job.call.output = output.text  # not through `finish`, which would decode it to look for commits again
        if job.call.verb == "execute" and output.status == "ok" and not (output.tells_of_work or job.completed):
            report = text_of(output.text).partition("\nOutput:")[0]  # one that opens in no known way
            output.status = "error" if exit_code(report) else "ok"
        # How a command ended is the news of the call that started it, not of the one that waited.
        starter = self._running.pop(job.waits_for, job) if output.tells_of_work else job
        if starter is not job:
            job.told = "ok"
            job.conclude()
        starter.told = output.status
        if output.goes_on_as:
            self._running[output.goes_on_as] = starter
        else:
            self._scripts.pop(starter.call.id, None)
        if output.command_failed and not self._commands_complete:
            starter.completed = "error"
        starter.announce(output.commits)
        starter.conclude()
        if job.call.verb == "spawn_subagent":
            self._link(job.call)
        elif job.call.name == dialogs.QUESTION:
            job.call.steering = dialogs.answers(job.call)

    def _link(self, call: ToolCall) -> None:
        answer = parse(text_of(call.output or ""))
        if isinstance(answer, dict):
            if child := argument(answer, ("agent_id",)):
                self.spawned(child, call.id)
            elif task := argument(answer, ("task_name",)):
                self._run.spawns.setdefault(task, call.id)

    def _job_of(self, completion: Payload) -> Job | None:
        return self._jobs.get(completion.call_id or completion.id or "")

    def _script(self) -> Job | None:
        """Return the script most likely to be making calls: the first that has not answered, else one left running."""
        return min(self._scripts.values(), key=lambda job: job.told != "no_result", default=None)

    def _patcher_of(self, edits: list[FileEdit]) -> Job | None:
        job = self._expected.pop(edits[0].path, None) if edits else None
        if job and job.told in ("no_result", "unknown"):
            return job
        return self._script() or (job if job and not job.confirmed and job.told == "ok" else None)

    def _complete(self, job: Job, status: Status) -> None:
        if job.completed in (None, "ok"):
            job.completed = status
        job.conclude()
