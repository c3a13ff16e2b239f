"""Find the commits that a tool call made, as opposed to those that it merely printed."""

import re

from backstory._graph.body import text_of
from backstory._graph.model import ShellCommit, ToolCall
from backstory._shell.calls import Ran
from backstory._shell.syntax import Command, git_call

_ANNOUNCING = ("commit", "cherry-pick", "revert", "merge", "rebase")
_READERS = frozenset("cat cd echo printf head tail grep rg sed awk less jq ls find wc sort tac type gh".split())
_GIT_READERS = ("log", "show", "diff", "status", "reflog", "grep", "blame", "notes", "cat-file")
_MESSAGE_FLAG = re.compile(r"--message=?|-[aqsnvS]{0,6}m")
_NOTHING_MADE = re.compile(r"nothing (?:added )?to commit|no changes added to commit")


def shell_commits(call: ToolCall, ran: Ran) -> list[ShellCommit]:
    """Return the commits that a call may have made, given what it `ran`."""
    if call.shell_commits is not None:
        return list(call.shell_commits)
    commands = ran.commands
    calls = [git_call(command) for command in commands]
    by_git = any(name in _ANNOUNCING for name, _, _ in calls)
    also_prints = any(
        command.program in ("cat", "tail", "head", "grep") and not command.is_piped for command in commands
    )
    only_reads = bool(commands) and all(
        command.program in _READERS or name in _GIT_READERS
        for command, (name, _, _) in zip(commands, calls, strict=True)
    )
    subjects = [
        _subject(arguments, command)
        for command, (name, arguments, _) in zip(commands, calls, strict=True)
        if name == "commit" and "--dry-run" not in arguments
    ]
    if call.commits and only_reads:
        return []
    if call.commits:
        asked_for = [subject.split() for subject in subjects]
        return [
            ShellCommit(hash, subject, by_git and (not also_prints or subject.split() in asked_for), ran.is_away)
            for hash, subject in call.commits
        ]
    # Git was told to be quiet, its answer was cut off, or the log ends before it.
    if not subjects or call.status in ("error", "interrupted") or _NOTHING_MADE.search(text_of(call.output or "")):
        return []
    return [ShellCommit("", subject, True, ran.is_away) for subject in subjects]


def _subject(arguments: list[str], command: Command) -> str:
    """Return the first paragraph of a commit's message, or nothing if the command does not spell it out."""
    message = command.input or ""
    for word, following in zip(arguments, [*arguments[1:], ""], strict=False):
        if flag := _MESSAGE_FLAG.match(word):
            message = word[flag.end() :] or following
            break
    return "" if message.startswith("$") else message.replace("\r", "").strip().partition("\n\n")[0]
