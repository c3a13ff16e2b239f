"""Writes Claude Code logs."""

import json
import re
import uuid
from datetime import UTC, datetime, timedelta
from itertools import count

_serial = count(1)


def _uuid():
    return str(uuid.uuid5(uuid.NAMESPACE_OID, str(next(_serial))))


class ClaudeLog:
    """Each method appends what the agent would write. Every response uses 110 tokens unless told otherwise."""

    def __init__(self, home, cwd="/home/dev/shop", *, id=None, start=None, branch="main", agent=None, path=None):
        self.home, self.cwd, self.branch, self.agent = home, str(cwd), branch, agent
        self.id = id or _uuid()
        self.now = start or datetime(2026, 3, 2, 9, tzinfo=UTC)
        self.path = path or home / ".claude/projects" / re.sub(r"\W", "-", self.cwd) / f"{self.id}.jsonl"
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.touch()
        self._last = None

    def raw(self, record):
        with self.path.open("ab") as file:
            file.write(record if isinstance(record, bytes) else json.dumps(record).encode() + b"\n")
        return record

    def add(self, type, **fields):
        self.now += timedelta(seconds=1)
        record = {
            "parentUuid": self._last,
            "isSidechain": bool(self.agent),
            "cwd": self.cwd,
            "sessionId": self.id,
            "gitBranch": self.branch,
            "type": type,
            "uuid": _uuid(),
            "timestamp": self.now.isoformat(),
            **({"agentId": self.agent} if self.agent else {}),
            **fields,
        }
        self._last = record["uuid"]
        return self.raw(record)

    def prompt(self, content, **fields):
        return self.add("user", message={"role": "user", "content": content}, **fields)

    def respond(self, *blocks, id=None, model="claude-sonnet-4-5", usage=None, **fields):
        usage = usage or {"input_tokens": 100, "output_tokens": 10}
        message = {"id": id or f"msg_{next(_serial)}", "model": model, "content": blocks, "usage": usage}
        return self.add("assistant", message=message, **fields)

    def say(self, text, **options):
        return self.respond({"type": "text", "text": text}, **options)

    def use(self, name, arguments, call=None, **options):
        call = call or f"toolu_{next(_serial)}"
        self.respond({"type": "tool_use", "id": call, "name": name, "input": arguments}, **options)
        return call

    def result(self, call, output, detail=None, failed=False, **fields):
        block = {"type": "tool_result", "tool_use_id": call, "content": output, "is_error": failed}
        return self.prompt([block], toolUseResult=detail, **fields)

    def call(self, name, arguments, output="ok", detail=None, failed=False):
        call = self.use(name, arguments)
        self.result(call, output, detail, failed)
        return call

    def run(self, command, output="", failed=False):
        return self.call("Bash", {"command": command}, output, failed=failed)

    def read(self, file, content):
        return self.call("Read", {"file_path": f"{self.cwd}/{file}"}, content)

    def write(self, file, content, failed=False):
        return self.call("Write", {"file_path": f"{self.cwd}/{file}", "content": content}, failed=failed)

    def edit(self, file, old, new, failed=False):
        arguments = {"file_path": f"{self.cwd}/{file}", "old_string": old, "new_string": new}
        return self.call("Edit", arguments, failed=failed)

    def subagent(self, folder=None, sidecar=None):
        """A subagent's empty log, which nothing links to yet."""
        agent = f"a{next(_serial):x}"
        folder = folder or self.path.parent / (self.id if not self.agent else "..") / "subagents"
        path = folder.resolve() / f"agent-{agent}.jsonl"
        child = ClaudeLog(self.home, self.cwd, id=self.id, start=self.now, agent=agent, path=path)
        if sidecar:
            path.with_suffix(".meta.json").write_text(json.dumps(sidecar))
        return child

    def spawn(self, task, folder=None):
        child = self.subagent(folder)
        self.call("Agent", {"description": "Helper", "prompt": task}, "Started.", {"agentId": child.agent})
        child.prompt(task)
        return child

    def answer(self, question, answer):
        return self.call("AskUserQuestion", {}, "Answered.", {"answers": {question: answer}})

    def correct(self, words):
        """Refuse a command, and say what to do instead."""
        call = self.use("Bash", {"command": "make"})
        self.result(call, "The user doesn't want to proceed with this tool use.", failed=True, userFeedback=words)

    def approve(self, plan):
        return self.call("ExitPlanMode", {"plan": plan}, "User has approved your plan.", {"plan": plan})

    def carry_out(self, plan, planning):
        """Open this session with a plan that was approved in `planning`."""
        more = "If you need specific details from before exiting plan mode, read the full transcript at:"
        return self.prompt(f"Implement the following plan:\n\n{plan}\n\n\n{more} {planning.path}", planContent=plan)
