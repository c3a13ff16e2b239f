"""Load the templates, and the files that pages are made of."""

import base64
import hashlib
import re
from collections.abc import Callable
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any

import msgspec
from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template
from jinja2.ext import Extension
from markupsafe import Markup

from backstory._story.models import ToolStep
from backstory._terms import LEFT_OUT
from backstory._text import plural
from backstory._views import review_wording, wording
from backstory._views.html.chart import chart
from backstory._views.html.diff import Cause, coverage, edit_runs, numbered_sessions, runs
from backstory._views.html.markup import prose

_FOLDER = Path(__file__).parent
_MEDIA_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_LINE_KINDS = {"+": "added", "-": "removed", "@": "hunk"}
_IMPORT = re.compile(r"^import .*\n", re.MULTILINE)
PROMPTS_PER_PAGE, STEPS_PER_PAGE, ROWS_PER_PAGE, LINES_PER_PAGE = 20, 100, 50, 600
BATCH = 20  # of a review's prompts or commits
CARD_STYLES = ("theme.css", "card.css", "prose.css", "steps.css", "steering.css")


def render(name: str, **values: object) -> str:
    return template(name).render(values)


def macro(file: str, name: str) -> Callable[..., str]:
    found: Callable[..., str] = getattr(template(file).module, name)
    return found


def template(name: str) -> Template:
    return _environment().get_template(name)


@cache
def static_files() -> dict[str, tuple[str, str]]:
    """Return each static file's text and media type, by name."""
    files = (file for file in (_FOLDER / "static").iterdir() if file.suffix in _MEDIA_TYPES)
    return {file.name: (file.read_text("utf-8"), _MEDIA_TYPES[file.suffix]) for file in files}


@cache
def static_folder() -> str:
    """Return the static files' address. It changes with the files, so that a browser may keep them."""
    return f"/static/{_etag(sorted(static_files().items()))}"


def inlined(*names: str) -> tuple[Markup, str]:
    """Return static files as the content of one element, and the hash by which a page's policy allows that."""
    # Modules that are joined share one scope, so each must be named after those that it imports.
    text = _IMPORT.sub("", "\n".join(static_files()[name][0] for name in names))
    return Markup(text), f"sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}"


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_FOLDER / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_without_controls,
        extensions=[_Unindented],
        auto_reload=False,
    )
    environment.globals |= {"wording": wording, "plural": plural, "chart": chart, "inlined": inlined}
    environment.globals |= {"review_wording": review_wording, "Cause": Cause, "coverage": coverage, "runs": runs}
    environment.globals |= {
        "CARD_STYLES": CARD_STYLES,
        "static": static_folder(),
        "numbered_sessions": numbered_sessions,
    }
    pages = {"prompts": PROMPTS_PER_PAGE, "steps": STEPS_PER_PAGE, "rows": ROWS_PER_PAGE, "lines": LINES_PER_PAGE}
    environment.globals |= {"PAGE": pages | {"batch": BATCH}, "LEFT_OUT": LEFT_OUT, "edit_runs": edit_runs}
    environment.filters |= {"prose": prose, "diff_runs": _diff_runs, "arguments": _arguments, "etag": _etag}
    environment.tests["tool_step"] = lambda step: isinstance(step, ToolStep)
    return environment


class _Unindented(Extension):
    """This drops a template's own line breaks between tags, each of which would be one more node on the page."""

    def preprocess(self, source: str, name: str | None, filename: str | None = None) -> str:
        return re.sub(r"(?<=[>}])\n\s*(?=[<{]|\Z)", "", source)


def _without_controls(value: Any) -> Any:
    return wording.printable(value) if type(value) is str else value


def _diff_runs(hunks: str) -> list[tuple[str, str]]:
    """Lines of one kind go together, so that a long diff makes few elements."""
    runs = groupby(hunks.rstrip("\n").split("\n"), lambda line: _LINE_KINDS.get(line[:1], "context"))
    return [(kind, "\n".join(lines)) for kind, lines in runs]


def _arguments(input: str) -> list[tuple[str, str]]:
    """Return a call's arguments with their strings unescaped, or nothing if they are free text, or were cut."""
    try:
        given = msgspec.json.decode(input, type=dict[str, Any])
    except (msgspec.DecodeError, RecursionError):
        return []
    return [
        (name, value if isinstance(value, str) else msgspec.json.encode(value).decode())
        for name, value in given.items()
    ]


def _etag(value: object) -> str:
    return hashlib.blake2b(ascii(value).encode(), digest_size=6).hexdigest()
