"""A graph comes back from a pack as it went in, whole or one prompt at a time."""

import msgspec
import pytest
from hypothesis import given
from msgspec.structs import replace

from backstory import Renderer, Rules, read
from backstory._graph import model
from backstory._graph.builder import unwrap, wrap
from backstory._packs.convert import to_records, to_run
from backstory._packs.format import PackedSession
from backstory._packs.masking import seal_again, seal_run
from backstory._packs.prompts import by_prompt, joined
from backstory._packs.writer import Label, write_pack
from backstory._render import Sealer
from backstory._sealed import Sealed
from backstory._story.presenter import SessionPresenter
from backstory._transcript.ownership import Outline
from support import secrets
from support.packs import runs, sessions_in, unmasked_pack
from support.story import LOG_WRITERS, Story

HOME = "/home/dev"


def through_a_pack(run, sealer=None):
    sealer = sealer or Sealer(HOME)
    (session,) = sessions_in(write_pack(Sealed(Label()), [seal_run(run, sealer.for_sessions())]))
    return to_run(session)


def transcript(run):
    return Renderer(HOME).render(wrap(run))


def activity(run, ordinal):
    return SessionPresenter(run, None, Sealer(HOME)).activity(ordinal).value


@given(runs())
def test_any_graph_comes_back_with_the_same_transcript(run):
    assert transcript(through_a_pack(run)) == transcript(run)


@given(runs())
def test_a_pack_carries_every_field_of_the_graph(run):
    """`runs` fills each field that it finds, so one that the graph gains fails here until packs carry it."""
    (session,) = sessions_in(unmasked_pack(to_records(run)))

    def plain(run):
        threads = [(run.spawner_of(thread), thread.turns) for thread in run.subagents.values() if thread.turns]
        top = run.root.turns if run.root else []
        return msgspec.to_builtins([replace(run, root=None, subagents={}, spawns={}), top, threads])

    assert model.Thread.__struct_fields__ == ("aliases", "turns")
    assert plain(to_run(session)) == plain(run)


@given(runs())
def test_a_session_can_be_stored_and_read_prompt_by_prompt(run):
    session = to_records(run)
    parts = by_prompt(session)

    assert parts.keys() | {0} == {work.ordinal for work in Outline(run).works}
    assert transcript(to_run(joined(session.facts, reversed(parts.values())))) == transcript(run)
    for ordinal, turns in parts.items():
        assert activity(to_run(PackedSession(session.facts, turns)), min(ordinal, 1)) == activity(run, ordinal)


@pytest.mark.parametrize("log_format", LOG_WRITERS)
def test_every_agents_session_comes_back(home, log_format):
    run = unwrap(read(LOG_WRITERS[log_format](home, Story(directory="/srv/shop"))))

    assert transcript(through_a_pack(run)) == transcript(run)


def test_a_rule_that_matches_the_formats_own_words_leaves_it_readable(home):
    run = unwrap(read(LOG_WRITERS["claude"](home, Story())))

    back = through_a_pack(run, Sealer(HOME, Rules(patterns=["[a-z_]+"])))

    assert Outline(back).prompts[0].prompt.text == "Axx x xxxxxxxx"


def test_what_arrives_is_masked_again(home):
    token = secrets.github_token()
    session = to_records(unwrap(read(LOG_WRITERS["claude"](home, Story(output=token, prompts=(token, "Go on"))))))

    sealed = seal_again(session, Sealer(HOME))

    assert token.encode() not in msgspec.json.encode(sealed.value)
    assert sealed.masked == 1
