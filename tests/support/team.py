"""A team server on loopback: on a thread of the test, which is quick, or started as an operator starts it."""

import subprocess
import threading
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx2
import uvicorn

from backstory._library.library import Setup
from backstory._readers.agent import Machine
from backstory._team import commands
from backstory._team.accounts import credentials, members
from backstory._team.accounts.cookies import cookie_name
from backstory._team.app import application
from backstory._team.routing import Team
from backstory._team.settings import store_url
from backstory._web.server import listen
from support.command import COMMAND

ADMIN, AUTHOR, REVIEWER, ROBOT = (f"{name}@team.example" for name in ("admin", "author", "reviewer", "ci"))


class TeamServer:
    """A team server makes members, and HTTP clients that act as them."""

    def __init__(self, database, url, stack):
        self.database, self.url, self._stack = database, url, stack

    def token(self, email, role="member", **options):
        """Add a member if they are new, and return a new token of theirs."""
        return commands.add(self.database, email, role, **options).token

    def link(self, email, role="member"):
        return commands.add(self.database, email, role).link

    def client(self, token=None, **headers):
        headers |= {"Authorization": f"Bearer {token}"} if token else {}
        client = httpx2.Client(base_url=self.url, headers=headers, timeout=30, trust_env=False, verify=False)
        return self._stack.enter_context(client)

    def member(self, email, role="member"):
        """Return a client that sends a member's token."""
        return self.client(self.token(email, role))

    def cookie(self, email, role="member"):
        with self.database.write() as connection:
            return credentials.new_cookie(connection, members.add(connection, email, role, by=None))

    def signed_in(self, email, role="member"):
        """Return a client that sends what one of our pages would, in a member's browser."""
        return self.client(Cookie=f"{cookie_name(self.url)}={self.cookie(email, role)}", Origin=self.url)

    def sign_in(self, page, email, role="member"):
        """Give a Playwright page a member's cookie."""
        page.context.add_cookies([{"name": cookie_name(self.url), "value": self.cookie(email, role), "url": self.url}])

    def environment(self, email, role="member"):
        """Return the variables that stand in for `login`."""
        return {"BACKSTORY_SERVER": self.url, "BACKSTORY_TOKEN": self.token(email, role)}


@contextmanager
def team_thread(database_url, provider=None):
    """Serve on a thread. The server also has its `app`, and the `warnings` that an operator would be shown."""
    with ExitStack() as stack:
        database, listener = stack.enter_context(commands.open_database(database_url)), stack.enter_context(listen(0))
        team = TeamServer(database, f"http://127.0.0.1:{listener.getsockname()[1]}", stack)
        with database.write() as connection:
            store_url(connection, team.url)
        team.warnings = []
        setup = Setup(machine=Machine(Path.home()), warn=team.warnings.append)
        team.app = application(Team(database, team.url, setup, provider))
        server = uvicorn.Server(uvicorn.Config(team.app, lifespan="off", ws="none", log_config=None, access_log=False))
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        try:
            yield team
        finally:
            server.should_exit = server.force_exit = True
            thread.join()
    assert [warning for warning in team.warnings if warning.startswith("unexpected")] == []


@contextmanager
def team_process(database_url, *arguments):
    """Run `team serve`. The server also has its `process`, whose standard error is a pipe."""
    command = [*COMMAND, "team", "serve", "--port", "0", "--database", database_url, *arguments]
    with ExitStack() as stack:
        process = stack.enter_context(
            subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        )
        stack.callback(process.kill)
        url = process.stdout.readline().strip()
        assert url, process.communicate()[1]
        team = TeamServer(stack.enter_context(commands.open_database(database_url)), url, stack)
        team.process = process
        yield team
