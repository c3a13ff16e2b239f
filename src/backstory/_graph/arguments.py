"""Finds in a tool call's arguments what it acted on, and spells its paths in one way."""

import ntpath
import posixpath
import shlex

from backstory._terms import Verb

PATH_NAMES = tuple(
    "file_path path filePath notebook_path absolute_path target_file targetFile target_notebook"
    " relativeWorkspacePath".split()
)
_SUBJECTS: dict[Verb, tuple[str, ...]] = {
    "read": PATH_NAMES,
    "edit": PATH_NAMES,
    "search": ("pattern", "query", "search_term", "glob_pattern", "globPattern", "path", "dir_path"),
    "execute": ("command", "cmd"),
    "spawn_subagent": ("description", "name", "task_name", "prompt", "task", "message"),
    "other": ("url", "skill", "subject", "description", "query", *PATH_NAMES),
}


def subject_of(verb: Verb, arguments: object) -> str:
    """Return the command, path, pattern or brief among the arguments, under the names that agents give it."""
    if not isinstance(arguments, dict):
        return arguments if verb == "execute" and isinstance(arguments, str) else ""
    for name in _SUBJECTS[verb]:
        if isinstance(value := arguments.get(name), str):
            return value
        if isinstance(value, list) and verb == "execute":
            words = [str(word) for word in value]
            return words[2] if len(words) == 3 and words[1].lower() in ("-c", "-lc", "-command") else shlex.join(words)
    return ""


def resolve(path: str, working_dir: str) -> str:
    """Return the one spelling of a file's path, by the rules of the system that wrote the log."""
    if path.startswith("/") and "/." not in path:
        return path
    system = ntpath if ntpath.splitdrive(working_dir)[0] or ntpath.splitdrive(path)[0] else posixpath
    if working_dir[:1] == "~" and path[:2] in ("~", "~/", "~\\"):  # a masked session's home
        working_dir = ""
    return str(system.normpath(system.join(working_dir, path)))
