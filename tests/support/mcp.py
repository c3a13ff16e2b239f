"""Calling `backstory mcp` through the SDK's own client."""

import json
import os
from contextlib import contextmanager

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from support.command import COMMAND


class Agent:
    """It checks each result against the tool's schema, as the client always does."""

    def __init__(self, portal, client):
        self._portal, self._client = portal, client

    def tools(self):
        return self._portal.call(self._client.list_tools).tools

    def call(self, tool, **arguments):
        return self._portal.call(self._client.call_tool, tool, arguments)

    def ask(self, tool, **arguments):
        result = self.call(tool, **arguments)
        assert not result.is_error, result.content
        assert json.loads(result.content[0].text) == result.structured_content
        return result.structured_content

    def error(self, tool, **arguments):
        result = self.call(tool, **arguments)
        assert result.is_error, result.content
        return result.content[0].text


@contextmanager
def connected(server):
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(Client(server)) as client:
        yield Agent(portal, client)


def started(*arguments, cwd, env=None):
    """Start the command in a process of its own."""
    program, *rest = [*COMMAND, *map(str, arguments)]
    return connected(StdioServerParameters(command=program, args=rest, cwd=cwd, env={**os.environ, **(env or {})}))
