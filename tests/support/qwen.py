"""Writes Qwen Code's logs."""

from support.writer import Writer, fresh_id, put


class QwenLog(Writer):
    READ, RUN = ("read_file", "file_path"), ("run_shell_command", "command")
    WRITE, EDIT = ("write_file", "file_path", "content"), ("edit", "file_path", "old_string", "new_string")

    def __init__(self, home, *arguments, agent="", **options):
        super().__init__(home, *arguments, **options)
        self.agent, project = agent, home / ".qwen/projects/-project"
        self.path = project / (f"subagents/{self.id}/agent-{agent}.jsonl" if agent else f"chats/{self.id}.jsonl")

    def add(self, type, *parts, **fields):
        record = {"uuid": fresh_id(), "parentUuid": None, "sessionId": self.id, "timestamp": self.tick(), "type": type}
        record |= {"cwd": self.cwd, "gitBranch": self.branch}
        record |= {"agentId": self.agent, "isSidechain": True} if self.agent else {}
        record |= {"message": {"role": "model" if type == "assistant" else "user", "parts": parts}} if parts else {}
        return self.raw(record | fields)

    def event(self, subtype, **payload):
        self.add("system", subtype=subtype, systemPayload=payload)

    def name(self, title):
        self.event("custom_title", customTitle=title)

    def prompt(self, *texts, **fields):
        self.add("user", *({"text": text} for text in texts), **fields)

    def respond(self, *parts, usage=None):
        usage = usage or {"promptTokenCount": 100, "cachedContentTokenCount": 60, "candidatesTokenCount": 10}
        self.add("assistant", *parts, usageMetadata=usage, **{} if self.agent else {"model": self.model})

    def say(self, text, **options):
        self.respond({"text": "Let me think.", "thought": True}, {"text": text}, **options)

    def call(self, name, arguments, output="ok", failed=False, call=None, status=None, display=""):
        call = call or fresh_id()
        self.respond({"functionCall": {"id": call, "name": name, "args": arguments}})
        response = {"id": call, "name": name, "response": {"error" if failed else "output": output}}
        stated = {} if self.agent else {"status": status or ("error" if failed else "success")}
        result = {"callId": call, "resultDisplay": display, **stated}
        self.add("tool_result", {"functionResponse": response}, toolCallResult=result)
        return call

    def spawn(self, task, model=None):
        totals = {"executionSummary": {"inputTokens": 200, "cachedTokens": 120, "outputTokens": 20}}
        call = self.call("agent", {"description": "Helper", "prompt": task}, "Done.", display=totals)
        child = self.offspring(id=self.id, agent=f"worker-{call}")
        self.event("ui_telemetry", uiEvent={"model": model or self.model, "subagent_id": child.agent})
        put(child.path.with_suffix(".meta.json"), {"agentId": child.agent, "toolUseId": call})
        child.prompt(task)
        return child
