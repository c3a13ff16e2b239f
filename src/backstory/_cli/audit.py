import click

from backstory._cli.app import App
from backstory._cli.filters import filters
from backstory._cli.options import from_option, json_option
from backstory._index.filters import Filter


@click.command("audit")
@filters
@click.option("--check", is_flag=True, help="Exit 1 if there is a finding, or a log cannot be read.")
@from_option
@json_option
@click.pass_obj
def command(app: App, filter: Filter, check: bool, as_data: bool) -> int:
    """Report the secrets that your agents have seen.

    It scans whole logs, and shows where each secret came up, never its value.
    """
    if as_data:
        app.print_json(findings := app.library.audit(filter))
        has_findings = bool(findings)
    else:
        audit = app.library.exposures(filter)
        has_findings = bool(audit.value)
        if has_findings or app.library.list(filter, limit=1):
            from backstory._views.terminal.library import draw_audit

            draw_audit(app.terminal, audit)
        else:
            app.say_none_found("no session matches")
    if app.has_missed:
        app.say("the audit is incomplete, since not everything could be read; see the warnings")
    return int(check and (has_findings or app.has_missed))
