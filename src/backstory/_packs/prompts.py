"""Split a packed session by prompt, for a store that reads one prompt without loading the rest."""

from collections.abc import Iterable

from backstory._packs.convert import to_run
from backstory._packs.format import PackedSession, PackedTurn, Session
from backstory._transcript.ownership import Outline


def by_prompt(session: PackedSession) -> dict[int, list[PackedTurn]]:
    """Return the turns under each prompt, its subagents' included, by ordinal. Those under no prompt are under 0."""
    run = to_run(session)
    owners = {id(turn): work.ordinal for work in Outline(run).works for turn in work.turns}
    made = run.all_turns()
    parts: dict[int, list[PackedTurn]] = {}
    for packed, turn in zip(_by_thread(session.turns), made, strict=True):
        parts.setdefault(owners[id(turn)], []).append(packed)
    return parts


def joined(facts: Session, parts: Iterable[list[PackedTurn]]) -> PackedSession:
    """Undo `by_prompt`. The parts may come in any order."""
    turns = [each for part in parts for each in part]
    top = sorted((each for each in turns if each.turn.subagent is None), key=lambda each: each.turn.number)
    return PackedSession(facts, top + [each for each in turns if each.turn.subagent is not None])


def _by_thread(turns: list[PackedTurn]) -> list[PackedTurn]:
    """Order turns as a run does: the top-level agent's, and then each subagent's."""
    threads: dict[tuple[str, str] | None, list[PackedTurn]] = {None: []}
    for each in turns:
        turn = each.turn
        threads.setdefault(None if turn.subagent is None else (turn.subagent, turn.spawned_by), []).append(each)
    return [each for thread in threads.values() for each in thread]
