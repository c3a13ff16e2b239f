import os
import sys

import click

from backstory._cli.app import App

_LONGEST_INPUT = 4096


@click.command("login")
@click.argument("url")
@click.pass_obj
def command(app: App, url: str) -> None:
    """Keep a token for a team server.

    The token is read from the terminal or from standard input. Make one on the server's account page.
    """
    from backstory._client.connection import Connection
    from backstory._client.login import TOKEN_VARIABLE, checked_login, keep_login, server_address
    from backstory._views.wording import one_line

    server = server_address(url)
    if sys.stdin.isatty():
        token = click.prompt(f"Token from {server}/account", hide_input=True, err=True)
    else:
        token = sys.stdin.buffer.read(_LONGEST_INPUT).decode(errors="replace")
    login = checked_login(server, token)
    version = Connection(login).version
    keep_login(login)
    print(one_line(f"Logged in to {server} as {version.user_email} ({app.sealer.mask(version.role)})"))
    if os.environ.get(TOKEN_VARIABLE):
        app.warn(f"{TOKEN_VARIABLE} is set, and is used in place of this token")
