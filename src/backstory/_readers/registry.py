"""The agents that backstory reads, and the choice of a reader for a file."""

from pathlib import Path

from backstory._errors import NotFound, UnreadableLog
from backstory._readers import places
from backstory._readers.agent import Agent, Ref
from backstory._readers.driver import Log
from backstory._readers.probe import probe

AGENTS = (
    Agent("claude_code", "Claude Code", "claude", places.claude, "claude --resume {id}"),
    Agent("codex", "Codex", "codex", places.codex, "codex resume {id}"),
    Agent("cursor", "Cursor", "cursor", places.cursor, "cursor-agent --resume={id}"),
    Agent("gemini_cli", "Gemini CLI", "gemini", places.gemini, "gemini --resume {id}"),
    Agent("opencode", "OpenCode", "opencode", places.opencode, "opencode --session {id}"),
    Agent("copilot_cli", "Copilot CLI", "copilot", places.copilot, "copilot --resume={id}"),
    Agent("pi", "pi", "pi", places.pi, "pi --session {id}"),
)
# Any other agent, as Entire saved it. Such a session is only ever met in a repository, and is not looked for.
ENTIRE = Agent("entire", "Entire checkpoint", "entire", lambda _: ())
_BY_SOURCE = {agent.source: agent for agent in (*AGENTS, ENTIRE)}
# Most logs give themselves away at once. The second look is for one that opens with damage or bookkeeping.
_PROBED_LINES = (8, 2000)


def agent_for(source: str) -> Agent:
    return _BY_SOURCE[source]


def recognise(path: Path) -> Agent:
    for lines in _PROBED_LINES:
        start = probe(path, lines)
        if not start.head:
            raise UnreadableLog(f"{path} is empty")
        for agent in AGENTS:
            if agent.format.recognises(start):
                return agent
    names = ", ".join(agent.name for agent in AGENTS)
    raise UnreadableLog(f"{path} is not the log of an agent that backstory reads ({names})")


def open_log(path: Path, session: str | None = None) -> Log:
    log = recognise(path).format.open(path, session)
    if session and not log.run.id.lower().startswith(session.lower()):
        raise NotFound(f"{path} holds no session {session}")
    return log


def open_ref(found: Ref, *, may_skim: bool = False) -> Log:
    format = agent_for(found.source).format
    return format.skim(found.path) if may_skim and format.skim else format.open(found.path, found.run_id)
