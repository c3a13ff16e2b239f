"""Write a session as its agent would, with only the fields that backstory reads."""

import json
import random
import re
import uuid
from abc import ABC, abstractmethod
from datetime import datetime, timedelta
from pathlib import Path


class LogWriter(ABC):
    def __init__(self, home: Path, folder: Path, branch: str, start: datetime, rng: random.Random) -> None:
        self.home, self.folder, self.branch, self.now, self.rng = home, folder, branch, start, rng
        self.id = self._new_id()
        self._context = 11_000

    @abstractmethod
    def open(self, title: str) -> None: ...

    @abstractmethod
    def ask(self, text: str) -> None: ...

    @abstractmethod
    def say(self, text: str) -> None: ...

    @abstractmethod
    def read(self, file: str, content: str) -> None: ...

    @abstractmethod
    def edit(self, file: str, old: str, new: str, hunks: list[str]) -> None: ...

    @abstractmethod
    def run(self, command: str, output: str, fails: bool) -> None: ...

    def delegate(self, brief: str, task: str) -> "LogWriter":
        """Return the writer of the subagent's steps. An agent without subagents does the work itself."""
        return self

    def correct(self, file: str, text: str) -> None:
        """Log that the person refused an edit. With an agent that has no such dialog, they type a prompt."""
        self.ask(text)

    def approve(self, plan: str) -> None:
        """Log an approved plan. An agent that has no such dialog only states it."""
        self.say(plan)

    def _append(self, path: Path, record: dict[str, object]) -> None:
        self.now += timedelta(seconds=self.rng.randint(3, 14))
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a", encoding="utf-8") as file:
            print(json.dumps({**record, "timestamp": self.now.isoformat()}), file=file)

    def _tokens(self, written: object) -> tuple[int, int, int]:
        """Make up the tokens of one request: those read from the cache, new input, and output."""
        cached, fresh = self._context, self.rng.randint(300, 1800)
        self._context += fresh
        return cached, fresh, len(str(written)) // 3 + self.rng.randint(40, 300)

    def _new_id(self) -> str:
        return str(uuid.UUID(int=self.rng.getrandbits(128), version=4))


class ClaudeWriter(LogWriter):
    _agent = ""

    def open(self, title: str) -> None:
        self._record("ai-title", aiTitle=title)

    def ask(self, text: str) -> None:
        self._record("user", message={"content": text})

    def say(self, text: str) -> None:
        self._respond({"type": "text", "text": text})

    def read(self, file: str, content: str) -> None:
        numbered = "".join(f"{number}\t{line}\n" for number, line in enumerate(content.splitlines(), 1))
        self._call("Read", {"file_path": str(self.folder / file)}, numbered)

    def edit(self, file: str, old: str, new: str, hunks: list[str]) -> None:
        change = {"old_string": old, "new_string": new} if old else {"content": new}
        self._call("Edit" if old else "Write", {"file_path": str(self.folder / file), **change}, "The file is saved.")

    def run(self, command: str, output: str, fails: bool) -> None:
        self._call("Bash", {"command": command}, output, fails)

    def delegate(self, brief: str, task: str) -> LogWriter:
        child = ClaudeWriter(self.home, self.folder, self.branch, self.now + timedelta(seconds=30), self.rng)
        child.id, child._agent = self.id, child.id[:8]
        self._call("Agent", {"description": brief, "prompt": task}, "The agent has finished.", agentId=child._agent)
        child.ask(task)
        self.now += timedelta(minutes=3)
        return child

    def correct(self, file: str, text: str) -> None:
        refusal = f"The user doesn't want to proceed with this tool use. The user said:\n{text}"
        self._call("Edit", {"file_path": str(self.folder / file)}, refusal, fails=True)

    def approve(self, plan: str) -> None:
        self._call("ExitPlanMode", {"plan": plan}, "User has approved your plan.", plan=plan)

    def _call(self, name: str, arguments: dict[str, str], output: str, fails: bool = False, **detail: str) -> None:
        id = self._new_id()
        self._respond({"type": "tool_use", "id": id, "name": name, "input": arguments})
        result = {"type": "tool_result", "tool_use_id": id, "content": output, "is_error": fails}
        self._record("user", message={"content": [result]}, toolUseResult=detail)

    def _respond(self, block: dict[str, object]) -> None:
        cached, fresh, output = self._tokens(block)
        usage = {"cache_read_input_tokens": cached, "cache_creation_input_tokens": fresh, "output_tokens": output}
        message = {"id": self._new_id(), "model": "claude-sonnet-4-5", "content": [block], "usage": usage}
        self._record("assistant", message=message)

    def _record(self, kind: str, **fields: object) -> None:
        name = f"{self.id}/subagents/agent-{self._agent}" if self._agent else self.id
        path = self.home / ".claude/projects" / re.sub("[^A-Za-z0-9]", "-", str(self.folder)) / f"{name}.jsonl"
        common = {"sessionId": self.id, "cwd": str(self.folder), "gitBranch": self.branch}
        self._append(path, {"type": kind, "uuid": self._new_id(), **common, **fields})


class CodexWriter(LogWriter):
    def open(self, title: str) -> None:
        self._path = self.home / f".codex/sessions/{self.now:%Y/%m/%d/rollout-%Y-%m-%dT%H-%M-%S}-{self.id}.jsonl"
        self._record("session_meta", id=self.id, cwd=str(self.folder), source="cli", git={"branch": self.branch})
        self._append(self.home / ".codex/session_index.jsonl", {"id": self.id, "thread_name": title})

    def ask(self, text: str) -> None:
        self._record("turn_context", turn_id=self._new_id(), model="gpt-5-codex")
        self._record("event_msg", type="user_message", message=text)

    def say(self, text: str) -> None:
        self._respond(type="message", role="assistant", content=[{"type": "output_text", "text": text}])

    def read(self, file: str, content: str) -> None:
        self.run(f"cat {file}", content, False)

    def edit(self, file: str, old: str, new: str, hunks: list[str]) -> None:
        section = [f"*** Update File: {file}", *hunks] if old else [f"*** Add File: {file}", *hunks[1:]]
        id, patch = self._new_id(), "\n".join(["*** Begin Patch", *section, "*** End Patch"])
        self._respond(type="custom_tool_call", call_id=id, name="apply_patch", input=patch)
        self._result(id, f"Success. Updated the following files:\nM {file}", False)

    def run(self, command: str, output: str, fails: bool) -> None:
        id = self._new_id()
        self._respond(
            type="function_call", call_id=id, name="shell_command", arguments=json.dumps({"command": command})
        )
        self._result(id, output, fails)

    def _result(self, id: str, output: str, fails: bool) -> None:
        report = f"Exit code: {int(fails)}\nWall time: 0.4 seconds\nOutput:\n{output}"
        self._record("response_item", type="function_call_output", call_id=id, output=report)

    def _respond(self, **item: object) -> None:
        cached, fresh, output = self._tokens(item)
        usage = {"input_tokens": cached + fresh, "cached_input_tokens": cached, "output_tokens": output}
        self._record("response_item", **item)
        self._record("token_usage_record", response_id=self._new_id(), usage=usage)

    def _record(self, kind: str, **payload: object) -> None:
        self._append(self._path, {"type": kind, "payload": payload})


WRITERS: dict[str, type[LogWriter]] = {"claude_code": ClaudeWriter, "codex": CodexWriter}
