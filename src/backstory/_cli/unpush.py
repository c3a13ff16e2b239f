import click

from backstory._cli.app import App


@click.command("unpush")
@click.argument("id")
@click.option("--user", default="", metavar="EMAIL", help="For an admin: the member whose session it is.")
@click.pass_obj
def command(app: App, id: str, user: str) -> None:
    """Remove a session or a review from the team server.

    ID is the start of a session's id, or a review's link. A session's words are also removed from every review.
    """
    from backstory._client.removal import unpush

    app.say(unpush(app.library.team, id, user))
