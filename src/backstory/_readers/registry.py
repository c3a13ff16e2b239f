"""List the agents that backstory reads, and choose the one that a file belongs to."""

from collections.abc import Iterator
from pathlib import Path

from backstory._errors import NotALog, NotFound
from backstory._readers.agent import Agent, Warn, ignore
from backstory._readers.claude import CLAUDE_CODE
from backstory._readers.cline import Cline
from backstory._readers.codex import CODEX
from backstory._readers.copilot import COPILOT_CLI
from backstory._readers.cursor import CURSOR
from backstory._readers.driver import Log
from backstory._readers.gemini import GEMINI_CLI
from backstory._readers.installed import installed_plugins
from backstory._readers.opencode import OPENCODE
from backstory._readers.pi import PI
from backstory._readers.plugin import PluggedIn
from backstory._readers.probe import probe
from backstory._readers.qwen import QwenCode

# These are also in pyproject.toml, as entry points. Naming them here spares most commands the search for those.
BUILT_IN = (
    CLAUDE_CODE,
    CODEX,
    CURSOR,
    GEMINI_CLI,
    OPENCODE,
    COPILOT_CLI,
    PI,
    PluggedIn(QwenCode()),
    PluggedIn(Cline()),
)
# Most logs give themselves away at once. The second look is for one that opens with damage or metadata.
_PROBED_LINES = (8, 2000)


def _named(source: str, name: str) -> Agent:
    agent = Agent()
    agent.source, agent.name = source, name
    return agent


# Any other agent, as Entire saved it. Such a session is only ever met in a repository, and is not looked for.
ENTIRE = _named("entire", "Entire checkpoint")
_TAKEN = frozenset(agent.source for agent in (*BUILT_IN, ENTIRE))


def all_agents(warn: Warn = ignore) -> Iterator[Agent]:
    """Yield the built-in agents, and then those of installed plug-ins. `warn` is told whenever a plug-in fails."""
    yield from BUILT_IN
    yield from installed_plugins(_TAKEN, warn)


def agent_for(source: str) -> Agent:
    """Return the agent with this source. An unknown one is named after its source, and has no logs."""
    if source == ENTIRE.source:
        return ENTIRE
    return next((agent for agent in all_agents() if agent.source == source), None) or _named(source, source)


def recognise(path: Path, warn: Warn = ignore) -> Agent:
    """Return the agent whose log a file is, going by its content."""
    failures: dict[str, None] = {}

    def note(failure: str) -> None:
        failures[failure] = None
        warn(failure)

    for lines in _PROBED_LINES:
        start = probe(path, lines)
        if not start.head:
            raise NotALog(f"{path} is empty")
        for agent in all_agents(note):
            if agent.recognises(start):
                return agent
    names = ", ".join(agent.name for agent in all_agents())
    raise NotALog("; ".join([f"{path} is not the log of an agent that backstory reads ({names})", *failures]))


def open_log(path: Path, session: str | None = None) -> Log:
    log = recognise(path).open(path, session)
    if session and not log.run.id.lower().startswith(session.lower()):
        raise NotFound(f"{path} holds no session {session}")
    return log
