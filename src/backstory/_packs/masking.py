"""Mask a pack's records."""

from backstory._graph.model import Run
from backstory._packs.convert import to_records, to_run
from backstory._packs.format import Call, PackedSession
from backstory._render import LearningSealer, Sealer
from backstory._sealed import Sealed


def seal_run(run: Run, sealer: LearningSealer) -> Sealed[PackedSession]:
    """Return a run's records, masked. If the run is reduced, the sealer should have learned the whole one."""
    sealer.learn_session(run)
    return sealer.seal(to_records(run))


def seal_again(session: PackedSession, sealer: Sealer) -> Sealed[PackedSession]:
    """Mask a session that came from someone else, before it is stored. Its turns are numbered afresh too."""
    sealed = seal_run(to_run(session), sealer.for_sessions())
    _keep_empty_texts(session, sealed.value)
    return sealed


def _keep_empty_texts(given: PackedSession, sealed: PackedSession) -> None:
    """Restore the empty texts, which a reduced run takes for left out, so that a session's parts add up to a whole."""
    if given.facts.title == "":
        sealed.facts.title = ""
    if given.facts.agent_title == "":
        sealed.facts.agent_title = ""
    twins = {(each.turn.subagent, each.turn.number): each for each in given.turns}
    for each in sealed.turns:
        if twin := twins.get((each.turn.subagent, each.turn.number)):
            if each.turn.text is None and twin.turn.text == "":
                each.turn.text = ""
            for item, other in zip(each.items, twin.items, strict=False):
                if isinstance(item, Call) and isinstance(other, Call) and item.input is None and other.input == "":
                    item.input = ""
