"""Say what a tool call means. Agents name the same few tools and arguments in slightly different ways."""

import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

from backstory._graph import edits
from backstory._graph.arguments import PATH_NAMES
from backstory._graph.model import FileEdit, FileRead, Touch
from backstory._readers.patches import read_patch
from backstory._terms import Verb

# In lower case, without `_` and `-`.
_TOOLS: dict[Verb, str] = {
    "read": "read readfile readfilev2 readmanyfiles notebookread view viewimage",
    "edit": "edit multiedit write notebookedit applypatch patch strreplace searchreplace replace writefile create"
    " editfile editfilev2 editnotebook delete deletefile",
    "search": "grep glob ls list listdir listdirv2 listdirectory find rg websearch toolsearch codesearch"
    " codebasesearch semanticsearch filesearch globfilesearch grepsearch ripgreprawsearch searchfilecontent"
    " googlewebsearch ripgrepsearch semanticsearchfull",
    "execute": "bash powershell shell shellcommand execcommand localshell runshellcommand runterminalcmd"
    " runterminalcommandv2",
    "spawn_subagent": "task taskv2 agent subagent spawnagent invokeagent delegatetoagent workflow",
}
_VERBS = {name: verb for verb, names in _TOOLS.items() for name in names.split()}

_OLD = ("old_string", "oldString", "old_str", "oldText")
_NEW = ("new_string", "newString", "new_str", "newText", "insert_text")
_CONTENT = ("content", "contents", "file_text", "new_source", "streamingContent")
_PATCH = ("input", "patch", "patchText")
_EXIT_CODE = r"(?im)^\W{0,2}(?:(?:process|command) exited with |exit )code:? (-?\d{1,9})\W{0,2}$"


@lru_cache(maxsize=1024)
def verb_of(name: str) -> Verb:
    return _VERBS.get(name.lower().replace("_", "").replace("-", ""), "other")


def touches_of(verb: Verb, arguments: object) -> list[Touch]:
    """Return what a call does to files if it succeeds, as far as its arguments tell."""
    if verb == "edit":
        return [*_edits(arguments)]
    if verb == "read" and isinstance(arguments, dict) and (path := argument(arguments, PATH_NAMES)):
        return [FileRead(path)]
    return []


def _edits(arguments: object) -> list[FileEdit]:
    if not isinstance(arguments, dict):
        return read_patch(arguments) if isinstance(arguments, str) else []
    if patched := read_patch(argument(arguments, _PATCH) or ""):
        return patched
    if not (path := argument(arguments, PATH_NAMES)):
        return []
    if (content := argument(arguments, _CONTENT)) is not None:
        return [edits.creation(path, content)]
    changes = several if isinstance(several := arguments.get("edits"), list) else [arguments]
    pairs = [(argument(c, _OLD) or "", argument(c, _NEW) or "") for c in changes if isinstance(c, dict)]
    return [edits.replacement(path, *pairs)]


def argument(arguments: Mapping[str, Any], names: tuple[str, ...]) -> str | None:
    """Return the first of these arguments that is text."""
    for name in names:
        if isinstance(value := arguments.get(name), str):
            return value
    return None


def exit_code(report: str) -> int | None:
    """Return the exit code that a harness states on a line of its own. Pass its header or footer, not the output."""
    stated = re.search(_EXIT_CODE, report)
    return int(stated[1]) if stated else None


def path_in_url(url: str) -> str:
    """Return the path that a URL names, whatever its scheme and host. A plain path is returned as it is."""
    path = unquote("/" + url.partition("://")[2].partition("/")[2]) if "://" in url else url
    return path[1:] if path[2:3] == ":" else path  # `/c:/work` is a path on Windows


def folder_above(path: str, is_it: Callable[[str], bool]) -> str:
    """Return the folder above `path` that passes a test, for agents that keep only a digest of their directory."""
    ends = [separator.start() for separator in re.finditer(r"[/\\]", path[:1024] + "/")]
    return next((path[:end] for end in ends if end and is_it(path[:end])), "")


def file_argument(arguments: object) -> str:
    """Return the path that a call names, if any."""
    return argument(arguments, PATH_NAMES) or "" if isinstance(arguments, dict) else ""
