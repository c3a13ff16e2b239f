"""Writes Cline's sessions, and its extension's older tasks."""

import json

from support.writer import Writer, fresh_id, put


def text_block(text):
    return {"type": "text", "text": text}


class ClineLog(Writer):
    WRITE, EDIT = ("editor", "path", "new_text"), ("editor", "path", "old_text", "new_text")

    def __init__(self, home, *arguments, parent=None, **options):
        super().__init__(home, *arguments, **options)
        self.parent, self.messages, self.children, self.title = parent, [], [], ""
        folder = parent.path.parent if parent else home / ".cline/data/sessions" / self.id
        self.path = folder / f"{self.id}.messages.json"

    def add(self, role, *blocks, **fields):
        self.messages.append({"id": fresh_id(), "role": role, "content": blocks, "ts": self.tick_ms(), **fields})

    def name(self, title):
        self.title = title

    def prompt(self, text):
        self.add("user", text_block(text if self.parent else f'<user_input mode="act">{text}</user_input>'))

    def respond(self, *blocks):
        metrics = {"inputTokens": 100, "outputTokens": 10, "cacheReadTokens": 60, "cacheWriteTokens": 30}
        self.add("assistant", *blocks, modelInfo={"id": self.model, "provider": "openrouter"}, metrics=metrics)

    def say(self, text):
        self.respond({"type": "thinking", "thinking": "Let me think."}, text_block(text))

    def call(self, name, arguments, output="ok", failed=False, content=None, **fields):
        call = fresh_id()
        self.respond({"type": "tool_use", "id": call, "name": name, "input": arguments})
        content = content or json.dumps({"query": name, "result": output, "success": not failed})
        self.add("user", {"type": "tool_result", "tool_use_id": call, "content": content, **fields})

    def read(self, file, content):
        path = f"{self.cwd}/{file}"
        reports = [{"query": path, "result": content, "success": True}]
        self.call("read_files", {"files": [{"path": path}]}, content=reports)

    def run(self, command, output="", failed=False):
        reports = [{"query": command, "result": output, "success": not failed}]
        self.call("run_commands", {"commands": [command]}, content=reports)

    def spawn(self, task):
        self.call("spawn_agent", {"task": task}, content='{"text": "Done."}')
        self.children.append(child := self.offspring(parent=self))
        child.prompt(task)
        return child

    def save(self):
        for child in self.children:
            child.save()
        if not self.parent:
            facts = {"title": self.title, "git": {"branch": self.branch}}
            put(self.path.with_name(f"{self.id}.json"), {"session_id": self.id, "cwd": self.cwd, "metadata": facts})
        header = {"version": 1, "updated_at": self.now.isoformat(), "agent": "subagent" if self.parent else "lead"}
        return put(self.path, header | {"sessionId": self.id, "messages": self.messages})


class ClineTask(Writer):
    """A task has no subagents, so a helper's work is done by the task itself, in as many requests."""

    READ, WRITE, RUN = ("read_file", "path"), ("write_to_file", "path", "content"), ("execute_command", "command")

    def __init__(self, home, *arguments, **options):
        super().__init__(home, *arguments, **options)
        self.path = home / ".cline/data/tasks" / self.id / "api_conversation_history.json"
        self.messages, self.events, self.unsent = [], [], []

    def name(self, title):
        pass

    def prompt(self, text):
        feedback = f"The user has provided feedback on the results.\n<feedback>\n{text}\n</feedback>"
        self.unsent = ["[attempt_completion] Result:", feedback] if self.messages else [f"<task>\n{text}\n</task>"]

    def respond(self, text):
        counts = json.dumps({"tokensIn": 10, "tokensOut": 10, "cacheReads": 60, "cacheWrites": 30})
        event = {"ts": self.tick_ms(), "type": "say", "say": "api_req_started", "text": counts}
        self.events.append(event | {"conversationHistoryIndex": len(self.messages) - 1})
        details = f"<environment_details>\n# Current Working Directory ({self.cwd}) Files\n</environment_details>"
        self.messages.append({"role": "user", "content": [*map(text_block, [*self.unsent, details])]})
        self.messages.append({"role": "assistant", "content": [text_block(text)]})
        self.unsent = []

    def call(self, name, arguments, output="ok", failed=False):
        written = "".join(f"<{key}>\n{value}\n</{key}>\n" for key, value in arguments.items())
        self.respond(f"<thinking>Let me think.</thinking>\n<{name}>\n{written}</{name}>")
        failure = "Command failed with exit code 1.\nOutput:\n" * failed
        self.unsent = [f"[{name} for '{next(iter(arguments.values()))}'] Result:", failure + output]

    def edit(self, file, old, new):
        diff = f"------- SEARCH\n{old}\n=======\n{new}\n+++++++ REPLACE"
        self.call("replace_in_file", {"path": file, "diff": diff})

    def say(self, text):
        self.respond(f"<attempt_completion>\n<result>\n{text}\n</result>\n</attempt_completion>")

    def spawn(self, task):
        self.call("use_skill", {"skill_name": task})
        return _Helper(self)

    def save(self):
        if self.unsent:
            self.respond("")
        put(self.path.with_name("ui_messages.json"), self.events)
        put(self.path.with_name("task_metadata.json"), {"model_usage": [{"ts": 1, "model_id": self.model}]})
        return put(self.path, self.messages)


class _Helper:
    def __init__(self, task):
        self.edit, self.say = task.edit, lambda text: task.respond(f"<thinking>{text}</thinking>")
