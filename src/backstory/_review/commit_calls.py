"""The commits that a tool call made, as opposed to those that it merely printed."""

import re
from collections.abc import Iterator
from functools import partial

from backstory._graph.body import text_of
from backstory._graph.model import ToolCall
from backstory._index.extractors import digest
from backstory._review.ledger import Committing
from backstory._review.shell import Command, git_call
from backstory._review.shell_calls import Ran

_ANNOUNCING = ("commit", "cherry-pick", "revert", "merge", "rebase")
_READERS = frozenset("cat cd echo printf head tail grep rg sed awk less jq ls find wc sort tac type gh".split())
_GIT_READERS = ("log", "show", "diff", "status", "reflog", "grep", "blame", "notes", "cat-file")
_MESSAGE_FLAG = re.compile(r"--message=?|-[aqsnvS]{0,6}m")
_NOTHING_MADE = re.compile(r"nothing (?:added )?to commit|no changes added to commit")
_TELLING_SUBJECT = 20  # characters


def subject_mark(subject: str) -> int:
    return digest(" ".join(subject.split()))


def commits_of(call: ToolCall, ran: Ran, identity: int, at: float | None, until: float | None) -> Iterator[Committing]:
    commands, made = ran.commands, partial(Committing, identity=identity, at=at, until=until, is_away=ran.is_away)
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
    asked_for = {subject_mark(subject) for subject in subjects}
    for abbreviation, subject in () if only_reads else call.commits:
        yield made(
            subject=subject_mark(subject),
            is_telling=len(subject) >= _TELLING_SUBJECT,
            abbreviation=digest(abbreviation),
            digits=len(abbreviation),
            by_git=by_git and (not also_prints or subject_mark(subject) in asked_for),
        )
    # Git was told to be quiet, its answer was cut off, or the log ends before it.
    is_unannounced = subjects and not call.commits and call.status not in ("error", "interrupted")
    if is_unannounced and not _NOTHING_MADE.search(text_of(call.output or "")):
        for subject in subjects:
            yield made(subject=subject_mark(subject) if subject else None, is_telling=len(subject) >= _TELLING_SUBJECT)


def _subject(arguments: list[str], command: Command) -> str:
    """As git would print it: the message's first paragraph. Empty if the command does not spell it out."""
    message = command.input or ""
    for word, following in zip(arguments, [*arguments[1:], ""], strict=False):
        if flag := _MESSAGE_FLAG.match(word):
            message = word[flag.end() :] or following
            break
    return "" if message.startswith("$") else message.replace("\r", "").strip().partition("\n\n")[0]
