"""Merge two packed copies of one session: all that either holds, and the newer copy of each item.

Every copy has a record for each turn, message and call, even if their texts are left out. So the copy that reaches
furthest gives the shape, and the other adds to it wherever it has the same item in the same place. Where a log was
rewritten between the two, the items differ, and nothing is put under a prompt that did not cause it.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from msgspec.structs import replace

from backstory._packs.format import (
    Call,
    Commit,
    File,
    Item,
    Message,
    PackedSession,
    PackedTurn,
    ShellCommit,
    Steering,
    Turn,
)

T = TypeVar("T")
AnyCommit = TypeVar("AnyCommit", Commit, ShellCommit)


def merge(older: PackedSession, newer: PackedSession) -> PackedSession:
    """Return the two as one. Neither is changed."""
    is_newer_ahead = _reach(newer) >= _reach(older)
    ahead, other = (newer, older) if is_newer_ahead else (older, newer)
    return _Merger(is_newer_ahead).session(ahead, other)


def _reach(session: PackedSession) -> tuple[float, int]:
    ended_at = session.facts.ended_at
    return ended_at.timestamp() if ended_at else 0, sum(1 + len(each.items) for each in session.turns)


class _Merger:
    """Each method takes a part of the copy that is ahead, and then the same part of the other."""

    def __init__(self, is_newer_ahead: bool) -> None:
        self._is_newer_ahead = is_newer_ahead
        self._paths: dict[int, str] = {}  # those that the copy ahead leaves out and the other has, by number

    def session(self, ahead: PackedSession, other: PackedSession) -> PackedSession:
        twins = {_identity(each.turn): each for each in other.turns}
        turns = [self._turn(each, twins.get(_identity(each.turn))) for each in ahead.turns]
        facts = replace(
            ahead.facts,
            title=self._text(ahead.facts.title, other.facts.title),
            agent_title=self._text(ahead.facts.agent_title, other.facts.agent_title),
        )
        return PackedSession(facts, list(map(self._with_paths, turns)) if self._paths else turns)

    def _turn(self, ahead: PackedTurn, other: PackedTurn | None) -> PackedTurn:
        if other is None:
            return ahead
        newer, older = self._by_age(ahead.turn, other.turn)
        said = older if newer.text is None else newer
        files = _pairwise(self._file, ahead.turn.files, other.turn.files)
        turn = replace(ahead.turn, text=said.text, plan=said.plan, planned_in=said.planned_in, files=files)
        return PackedTurn(turn, _pairwise(self._item, ahead.items, other.items))

    def _item(self, ahead: Item, other: Item) -> Item:
        match ahead, other:
            case Message(), Message() if ahead.at == other.at:
                return replace(ahead, text=self._text(ahead.text, other.text))
            case Call(), Call() if (ahead.id, ahead.verb, ahead.at) == (other.id, other.verb, other.at):
                return self._call(ahead, other)
        return ahead

    def _call(self, ahead: Call, other: Call) -> Call:
        newer, older = self._by_age(ahead, other)
        held = older if newer.input is None else newer
        call = replace(ahead, input=held.input, subject=newer.subject or older.subject)
        if ahead.status != other.status:  # the other was packed before the call ended
            return call
        call.output, call.whole_output = held.output, held.whole_output
        call.files = _pairwise(self._file, ahead.files, other.files)
        call.commits = _pairwise(self._commit, ahead.commits, other.commits)
        call.steering = _steering(newer.steering, older.steering)
        if call.input is not None:  # the command itself tells what it wrote and committed
            return replace(call, shell_edits=[], shell_commits=None)
        paths = {edit.path for edit in newer.shell_edits}
        call.shell_edits = [*(edit for edit in older.shell_edits if edit.path not in paths), *newer.shell_edits]
        if ahead.shell_commits:
            call.shell_commits = _pairwise(self._commit, ahead.shell_commits, other.shell_commits or [])
        return call

    def _file(self, ahead: File, other: File) -> File:
        if (ahead.action, ahead.added, ahead.removed) != (other.action, other.added, other.removed):
            return ahead
        if ahead.path is None and other.path is not None:
            self._paths[ahead.number] = other.path
        path = self._text(ahead.path, other.path)
        number = ahead.number if path is None else 0
        return replace(ahead, path=path, number=number, diff=self._text(ahead.diff, other.diff))

    def _commit(self, ahead: AnyCommit, other: AnyCommit) -> AnyCommit:
        return replace(ahead, subject=self._text(ahead.subject, other.subject)) if ahead.hash == other.hash else ahead

    def _with_paths(self, packed: PackedTurn) -> PackedTurn:
        """Name a file everywhere once it is named anywhere, since it would otherwise be counted twice."""

        def named(files: list[File]) -> Iterator[File]:
            for file in files:
                is_known = file.path is None and file.number in self._paths
                yield replace(file, path=self._paths[file.number], number=0) if is_known else file

        items = [replace(i, files=list(named(i.files))) if isinstance(i, Call) else i for i in packed.items]
        return PackedTurn(replace(packed.turn, files=list(named(packed.turn.files))), items)

    def _text(self, ahead: str | None, other: str | None) -> str | None:
        newer, older = self._by_age(ahead, other)
        return older if newer is None else newer

    def _by_age(self, ahead: T, other: T) -> tuple[T, T]:
        return (ahead, other) if self._is_newer_ahead else (other, ahead)


def _identity(turn: Turn) -> tuple[object, ...]:
    return turn.subagent, turn.number, turn.kind, turn.at


def _pairwise(merged: Callable[[T, T], T], ahead: Sequence[T], other: Sequence[T]) -> list[T]:
    return [*map(merged, ahead, other), *ahead[len(other) :]]


def _steering(newer: list[Steering], older: list[Steering]) -> list[Steering]:
    """Merge a call's answers, of which a copy may hold only some. Masking keeps lengths, so those pair them up."""
    if len(newer) >= len(older):
        return newer
    mended = {(said.kind, len(said.question), len(said.text)): said for said in newer}
    return [mended.pop((said.kind, len(said.question), len(said.text)), said) for said in older]
