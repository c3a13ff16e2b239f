import json
from importlib.resources import files

import jsonschema
import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from backstory import DEFAULT_LIMITS, BackstoryError, Graph, Limits, Transcript, build, encode

SCHEMA = json.loads(files("backstory").joinpath("transcript.schema.json").read_text())

texts = st.text(st.sampled_from('ab <>&"\\\n\x00\x9bé語🙂'), max_size=40)
counts = st.integers(0, 10**6)
limits = st.builds(
    Limits,
    bytes=st.integers(1800, 7000),
    **{name: st.integers(0, 30) for name in ("prompt", "message", "tool", "reply", "field")},
    **{name: st.integers(0, 4) for name in ("messages", "tool_calls", "replies", "models")},
)


@st.composite
def graphs(draw):
    graph = Graph()
    agents = [graph.add_session(draw(texts), title=draw(texts))]
    for step in draw(st.lists(st.sampled_from("pppmmmuuttttis"), min_size=5, max_size=30)):
        agent, call = draw(st.sampled_from([agents[0], agents[-1]])), str(draw(st.integers(0, 5)))
        if step == "p":
            agent.add_prompt(draw(texts))
        elif step == "m":
            agent.add_message(draw(texts))
        elif step == "u":
            agent.add_model_call(draw(texts), input_tokens=draw(counts), cache_read_tokens=draw(counts))
        elif step == "t":
            diffs = {call: "@@\n+a\n+b\n-c"}
            agent.add_tool_call(draw(texts), draw(texts), draw(st.none() | texts), id=call, diffs=diffs)
        elif step == "i":
            agent.add_input(continues=draw(st.booleans()))
        else:
            agents.append(graph.add_subagent(spawned_by=call))
    return graph


def listed(transcript):
    """Everything that is listed, in the order of admission."""
    for prompt in transcript.session.prompts:
        activity = transcript.activity[prompt.turn_id]
        yield from (prompt, *activity.invocations, *activity.messages, *activity.tool_calls)


def one_prompt(text="go"):
    graph = Graph()
    agent = graph.add_session()
    agent.add_prompt(text)
    return graph, agent


@given(graphs(), limits)
def test_the_size_is_within_the_budget_even_when_cleaning_widens_and_prices_are_added(graph, limits):
    transcript = build(graph, limits=limits, clean=lambda text: "█" * len(text), price=lambda _: 1 / 3)
    assert len(encode(transcript)) <= limits.bytes


@given(graphs(), limits)
def test_what_is_listed_is_a_prefix(graph, limits):
    bounded = build(graph, limits=limits)
    whole = build(graph, limits=msgspec.structs.replace(limits, bytes=10**9))
    some, everything = list(listed(bounded)), list(listed(whole))
    assert some == everything[: len(some)]
    assert bounded.truncated or some == everything
    assert (bounded.session.totals, bounded.session.tokens) == (whole.session.totals, whole.session.tokens)


@given(graphs())
def test_totals_add_up_and_the_schema_holds(graph):
    transcript = build(graph)
    session = transcript.session
    for field in ("tool_calls", "added_lines", "removed_lines", "files_changed", "diff_hunks") * bool(session.totals):
        parts = [session.unattributed, *(prompt.effects for prompt in session.prompts)]
        assert getattr(session.totals, field) == sum(getattr(part, field) for part in parts)
    for prompt in session.prompts:
        usage = transcript.activity[prompt.turn_id].token_usage
        assert prompt.tokens == usage.tokens == usage.uncached_input_tokens + usage.cache_read_tokens
    jsonschema.Draft202012Validator(SCHEMA).validate(json.loads(encode(transcript)))
    assert build(graph) == transcript


@given(texts.filter(str.strip).map(str.strip), st.integers(0, 60))
def test_a_cut_keeps_all_the_whole_characters_that_fit(text, limit):
    prompt = build(one_prompt(text)[0], limits=Limits(prompt=limit)).session.prompts[0]
    assert text.startswith(prompt.text)
    assert len(prompt.text.encode()) <= limit
    assert prompt.truncated == (prompt.text != text) == (len(text[: len(prompt.text) + 1].encode()) > limit)
    assert prompt.text_length == len(text)


def test_the_shipped_schema_is_that_of_the_records():
    def sort_choices(node):  # their order depends on msgspec's version
        return {**node, "anyOf": sorted(node["anyOf"], key=json.dumps)} if "anyOf" in node else node

    schemas = ({**msgspec.json.schema(Transcript), "$schema": SCHEMA["$schema"]}, SCHEMA)
    made, shipped = (json.loads(json.dumps(schema), object_hook=sort_choices) for schema in schemas)
    assert made == shipped, "run scripts/write_schema.py"


def test_a_budget_of_exactly_the_size_lists_everything():
    graph, agent = one_prompt()
    agent.add_prompt("and then")
    agent.add_tool_call("a")
    agent.add_tool_call("b")
    size = len(encode(build(graph, limits=Limits(bytes=9999))))
    assert not build(graph, limits=Limits(bytes=size)).truncated
    assert build(graph, limits=Limits(bytes=size - 1)).activity["t2"].tool_calls_truncated


def test_a_budget_too_small_for_the_session_is_an_error():
    with pytest.raises(BackstoryError, match="too small for the session's own fields"):
        build(Graph(), limits=Limits(bytes=100))


@pytest.mark.parametrize(
    ("limit", "flag", "truncates"),
    [
        ("prompt", lambda prompt, _: prompt.truncated, True),
        ("message", lambda _, activity: activity.messages[0].truncated, True),
        ("messages", lambda _, activity: activity.messages_truncated, True),
        (
            "tool",
            lambda _, activity: activity.tool_calls[0].input_truncated & activity.tool_calls[0].output_truncated,
            True,
        ),
        ("tool_calls", lambda _, activity: activity.tool_calls_truncated, True),
        ("field", lambda _, activity: activity.tool_calls[0].name == "t", True),
        ("models", lambda _, activity: activity.token_usage.models == ["first"], True),
        ("reply", lambda prompt, _: prompt.replies[0].truncated, False),
        ("replies", lambda prompt, _: (prompt.replies_omitted, prompt.replies[0].text) == (1, "second"), False),
    ],
)
def test_each_limit_sets_its_flag(limit, flag, truncates):
    graph, agent = one_prompt()
    for text in ("first", "second"):
        agent.add_message(text)
        agent.add_model_call(text)
        agent.add_tool_call("tool", text, text)
    whole, cut = build(graph), build(graph, limits=Limits(**{limit: 1}))
    assert not flag(whole.session.prompts[0], whole.activity["t1"])
    assert flag(cut.session.prompts[0], cut.activity["t1"])
    assert (whole.truncated, cut.truncated) == (False, truncates)


def test_a_window_says_whether_later_prompts_remain():
    graph, agent = one_prompt()
    agent.add_prompt("two")
    agent.add_prompt("three")
    windows = [build(graph, after=after, count=1).session for after in (1, 2, 3)]
    assert [([p.ordinal for p in s.prompts], s.prompts_truncated) for s in windows] == [
        ([2], True),
        ([3], False),
        ([], False),
    ]


def test_clean_sees_8_kib_past_the_cut_and_nothing_that_is_not_listed():
    graph, agent = one_prompt()
    agent.add_tool_call("tool", "", "a" * 20_000)
    agent.add_tool_call("tool", "", "never listed")
    seen = []
    transcript = build(
        graph, limits=Limits(tool=10, tool_calls=1), clean=lambda text: seen.append(text) or text.upper()
    )
    assert "a" * (10 + 8192) in seen
    assert "never listed" not in seen
    assert transcript.activity["t1"].tool_calls[0].output == "A" * 10


def test_the_cut_is_placed_on_the_original_text():
    graph, _ = one_prompt("語語語語")
    assert build(graph, limits=Limits(prompt=7), clean=lambda text: "x" * len(text)).session.prompts[0].text == "xx"


@pytest.mark.parametrize("clean", [lambda text: text + "!", lambda _: None, int])
def test_a_clean_that_misbehaves_fails_the_build(clean):
    with pytest.raises(BackstoryError, match="clean"):
        build(one_prompt()[0], clean=clean)


def test_encoding_is_compact_and_escapes_only_what_it_must():
    assert '"text":"<é&>\\u009b\ufffd"'.encode() in encode(build(one_prompt("<é&>\x9b\ud800")[0]))


def test_limits_are_immutable_and_checked():
    assert Limits() == DEFAULT_LIMITS
    with pytest.raises(AttributeError):
        DEFAULT_LIMITS.bytes = 1
    with pytest.raises(BackstoryError, match=r"Limits\.tool"):
        Limits(tool=-1)
