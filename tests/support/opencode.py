"""Writes OpenCode's sessions, to any of its stores."""

import json
import sqlite3
from contextlib import closing
from itertools import count

from support.writer import Writer, fresh_id, put

_serial = count(1)
SCHEMA = """
    CREATE TABLE IF NOT EXISTS session (id TEXT PRIMARY KEY, parent_id, directory, title, time_created, time_updated);
    CREATE TABLE IF NOT EXISTS message (id TEXT PRIMARY KEY, session_id, time_created, time_updated, data);
    CREATE TABLE IF NOT EXISTS part (id TEXT PRIMARY KEY, message_id, session_id, time_updated, data);
    CREATE TABLE IF NOT EXISTS credential (value);
    CREATE INDEX IF NOT EXISTS by_parent ON session (parent_id);
    CREATE INDEX IF NOT EXISTS by_session ON message (session_id, time_created, id);
    CREATE INDEX IF NOT EXISTS by_message ON part (message_id, id);
    CREATE INDEX IF NOT EXISTS parts_by_session ON part (session_id);
"""


class OpenCodeLog(Writer):
    """Nothing is written before `save`, `save_folders` or `export`."""

    SCHEMA = SCHEMA
    READ, RUN = ("read", "filePath"), ("bash", "command")
    WRITE, EDIT = ("write", "filePath", "content"), ("edit", "filePath", "oldString", "newString")

    def __init__(self, home, *arguments, id=None, parent=None, **options):
        super().__init__(home, *arguments, id=id or f"ses_{fresh_id()[:8]}", **options)
        self.folder = home / ".local/share/opencode"
        self.path = self.folder / "opencode.db"
        self.info = {"id": self.id, "parentID": parent, "directory": self.cwd, "title": "New session - 2026"}
        self.info["time"] = {"created": self.tick_ms()}
        self.messages, self.children, self._input = [], [], ""

    def add(self, role, *parts, **fields):
        info = {"id": f"msg_{next(_serial):09}", "role": role, "time": {"created": self.tick_ms()}, **fields}
        self.messages.append({"info": info, "parts": [{"id": f"prt_{next(_serial):09}", **part} for part in parts]})
        return info["id"]

    def name(self, title):
        self.info["title"] = title

    def prompt(self, text, *parts):
        self._input = self.add("user", {"type": "text", "text": text}, *parts)
        return self._input

    def respond(self, *parts, tokens=None, **fields):
        tokens = tokens or {"input": 100, "output": 10}
        fields = {"parentID": self._input, "modelID": self.model, "tokens": tokens, **fields}
        return self.add(
            "assistant", {"type": "step-start"}, *parts, {"type": "step-finish", "tokens": tokens}, **fields
        )

    def say(self, text, **options):
        return self.respond({"type": "text", "text": text}, **options)

    def call(self, name, arguments, output="ok", failed=False, **metadata):
        ending = {"status": "error", "error": output} if failed else {"status": "completed", "output": output}
        call, state = fresh_id(), {"input": arguments, "metadata": metadata, **ending}
        self.respond({"type": "tool", "tool": name, "callID": call, "state": state})
        return call

    def run(self, command, output="", failed=False):
        return self.call("bash", {"command": command}, output, exit=int(failed))

    def spawn(self, task, child=None):
        """With `child`, give an earlier subagent another task."""
        if child is None:
            self.children.append(child := self.offspring(parent=self.id))
        self.call("task", {"description": "Helper", "prompt": task}, sessionId=child.id)
        child.now = self.now
        child.prompt(task)
        return child

    def family(self):
        return [self, *(member for child in self.children for member in child.family())]

    def save(self):
        self.folder.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(self.path)) as connection, connection:
            connection.executescript(f"PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF; {self.SCHEMA}")
            for session in self.family():
                session._insert(connection.execute)
        return self.path

    def _row(self):
        info, updated = self.info, int(self.now.timestamp() * 1000)
        return self.id, info["parentID"], info["directory"], info["title"], info["time"]["created"], updated

    def _insert(self, execute):
        execute("REPLACE INTO session VALUES (?, ?, ?, ?, ?, ?)", self._row())
        for message in self.messages:
            id, at = message["info"]["id"], message["info"]["time"]["created"]
            execute("REPLACE INTO message VALUES (?, ?, ?, ?, ?)", (id, self.id, at, at, json.dumps(message["info"])))
            for part in message["parts"]:
                execute("REPLACE INTO part VALUES (?, ?, ?, ?, ?)", (part["id"], id, self.id, at, json.dumps(part)))

    def save_folders(self):
        storage = self.folder / "storage"
        for child in self.children:
            child.save_folders()
        for message in self.messages:
            put(storage / "message" / self.id / f"{message['info']['id']}.json", message["info"])
            for part in message["parts"]:
                put(storage / "part" / message["info"]["id"] / f"{part['id']}.json", part)
        return put(storage / "session/project" / f"{self.id}.json", self.info)

    def export(self):
        return put(self.home / "exports" / f"{self.id}.json", {"info": self.info, "messages": self.messages})


SCHEMA_2 = """
    CREATE TABLE IF NOT EXISTS session_v2 (id PRIMARY KEY, parent_id, directory, title, time_created, time_updated);
    CREATE TABLE IF NOT EXISTS session_message (
        id PRIMARY KEY, session_id, type, seq, time_created, time_updated, data
    );
    CREATE TABLE IF NOT EXISTS session_part (message_id, session_id, ordinal, time_updated, data);
"""


class OpenCode2Log(OpenCodeLog):
    """Writes the tables of version 2."""

    SCHEMA = SCHEMA_2
    READ, RUN = ("read", "path"), ("shell", "command")
    WRITE, EDIT = ("write", "path", "content"), ("edit", "path", "oldString", "newString")

    def add(self, type, id=None, **fields):
        id = id or f"msg_{next(_serial):09}"
        self.messages.append({"id": id, "type": type, "time": {"created": self.tick_ms()}, **fields})
        return id

    def prompt(self, text, **fields):
        return self.add("user", text=text, **fields)

    def respond(self, *content, tokens=None, **fields):
        model, tokens = {"id": self.model, "providerID": "anthropic"}, tokens or {"input": 100, "output": 10}
        return self.add("assistant", content=content, model=model, tokens=tokens, **fields)

    def call(self, name, arguments, output="ok", failed=False, **metadata):
        """`failed` may be the type of the error."""
        state = {"status": "completed", "content": [{"type": "text", "text": output}]}
        if failed:
            state = {"status": "error", "error": {"type": "unknown" if failed is True else failed, "message": output}}
        call, state = fresh_id(), {"input": arguments, "metadata": metadata, **state}
        self.respond({"type": "tool", "name": name, "id": call, "state": state})
        return call

    def run(self, command, output="", failed=False):
        return self.call("shell", {"command": command}, output, exit=int(failed))

    def spawn(self, task):
        self.children.append(child := self.offspring(parent=self.id))
        self.call("subagent", {"description": "Helper", "prompt": task}, sessionID=child.id)
        child.now = self.now
        child.prompt(f"You are a subagent spawned by another session.\n{task}")
        return child

    def _insert(self, execute):
        execute("REPLACE INTO session_v2 VALUES (?, ?, ?, ?, ?, ?)", self._row())
        for seq, message in enumerate(self.messages):
            data, at = {key: message[key] for key in message.keys() - {"id", "type"}}, message["time"]["created"]
            row = (message["id"], self.id, message["type"], seq, at, at, json.dumps(data))
            execute("REPLACE INTO session_message VALUES (?, ?, ?, ?, ?, ?, ?)", row)
