import click
from msgspec.structs import replace

from backstory._cli.app import App
from backstory._cli.filters import filters
from backstory._cli.options import from_option, json_option, team_option, user_option
from backstory._index.filters import Filter
from backstory._library.library import DEFAULT_HITS


# A query may well be a command's flag, so what looks like an unknown option is a word to search for.
@click.command("search", context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
@click.argument("words", metavar="QUERY", nargs=-1, required=True)
@filters
@click.option("--any", "any_word", is_flag=True, help="Rank by the words that do occur; ask a whole question.")
@click.option("--deep", is_flag=True, help="Also scan all tool output, which takes longer.")
@click.option(
    "--limit", type=click.IntRange(1), default=DEFAULT_HITS, show_default=True, metavar="N", help="The best N hits."
)
@from_option
@team_option
@user_option
@json_option
@click.pass_obj
def command(
    app: App, words: tuple[str, ...], filter: Filter, any_word: bool, deep: bool, limit: int, user: str, as_data: bool
) -> None:
    """Find prompts by their text, replies, commands and file paths.

    Several words mean all of them, in any English form, and double quotes mean a phrase:

    backstory search '"connection reset"' retry
    """
    query, filter = " ".join(words), replace(filter, user=user)
    if as_data:
        app.print_json(app.library.search(query, filter, limit=limit, deep=deep, any_word=any_word))
        return
    # One hit more than is drawn tells whether the list was cut.
    hits = app.library.hits(query, filter, limit=limit + 1, deep=deep, any_word=any_word)
    if hits.value:
        from backstory._views.terminal.library import draw_hits

        draw_hits(app.terminal, hits, limit)
    elif not any_word and app.library.hits(query, filter, limit=1, any_word=True).value:
        also = "" if deep else ", and --deep also looks in tool output"
        app.say(f"no hits with all of these words; --any finds prompts that have some{also}")
    else:
        app.say_none_found("no hits" if deep else "no hits; --deep also looks in tool output")
