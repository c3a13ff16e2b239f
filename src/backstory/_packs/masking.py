"""Masks a pack's records."""

from backstory._graph.model import Run
from backstory._packs.convert import to_records, to_run
from backstory._packs.format import PackedSession
from backstory._render import LearningSealer, Sealer
from backstory._sealed import Sealed


def seal_run(run: Run, sealer: LearningSealer) -> Sealed[PackedSession]:
    """Return a run's records, masked. If the run is reduced, the sealer should have learned the whole one."""
    sealer.learn_session(run)
    return sealer.seal(to_records(run))


def seal_again(session: PackedSession, sealer: Sealer) -> Sealed[PackedSession]:
    """Mask a session that came from someone else, before it is stored. Its turns are numbered afresh too."""
    return seal_run(to_run(session), sealer.for_sessions())
