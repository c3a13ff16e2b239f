import click

from backstory._cli.app import App


@click.command("logout")
@click.pass_obj
def command(app: App) -> None:
    """Forget the team server's token."""
    from backstory._client.login import forget_login

    forgot = "forgot the token; it stays valid until you revoke it on the server's account page"
    app.say(forgot if forget_login() else "no token was kept")
