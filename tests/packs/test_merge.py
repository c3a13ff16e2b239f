"""Packs of one session give all that any holds, and the newer copy of each item."""

from datetime import UTC, datetime, timedelta

from hypothesis import given

from backstory import Graph, Renderer
from backstory._graph.builder import unwrap, wrap
from backstory._packs.convert import to_records, to_run
from backstory._packs.merge import merge
from backstory._reasons.reduction import Contribution, Scope, reduce_to_reasons
from backstory._terms import LEFT_OUT
from backstory._transcript.ownership import Outline
from backstory._transcript.totals import effects
from support.packs import runs

START = datetime(2026, 3, 2, tzinfo=UTC)


def session(*names, word="okapi", start=START):
    """Each prompt reads every file, writes its own with a tool, and another with the shell."""
    graph = Graph()
    top = graph.add_session("s1", source="pi", title=f"The {word}", working_dir="/srv/shop")
    for minute, name in enumerate(names):
        at = start + timedelta(minutes=minute)
        top.add_prompt(f"Write the module {name} about the {word} that lives in our warehouse, with tests", at=at)
        top.add_tool_call("read", word, word, id=f"r{name}", verb="read", reads=["a.py", "b.py", "c.py"], at=at)
        top.add_tool_call("edit", word, "done", id=f"e{name}", verb="edit", diffs={f"{name}.py": f"+{word}"}, at=at)
        top.add_tool_call("sh", f"echo {word} > {name}.txt", "", id=f"s{name}", verb="execute", at=at)
        top.add_message(f"Wrote {name}.", at=at)
    return unwrap(graph)


def reasons(run, ordinal, *paths):
    contribution = Contribution(Outline(run), [(ordinal, 1), (ordinal, 2)])
    return to_records(reduce_to_reasons([contribution], Scope(paths, []))["s1"])


def prompts(packed):
    """The module that each prompt names, or what stands for the prompt."""
    return [text.split()[3] if " " in text else text for text in texts(packed)]


def texts(packed):
    return [work.prompt.text for work in Outline(to_run(packed)).prompts]


def test_two_ranges_give_the_prompts_of_both_and_the_same_counts():
    whole = session("a", "b", "c")

    merged = merge(reasons(whole, 1, "a.py", "a.txt"), reasons(whole, 3, "c.py"))

    outline = Outline(to_run(merged))
    assert prompts(merged) == ["a", LEFT_OUT, "c"]
    assert not merged.is_whole
    assert effects(*outline.works) == effects(*Outline(whole).works)
    assert [edit.path for edit in outline.prompts[0].calls[2].shell_edits] == ["/srv/shop/a.txt"]


def test_the_newer_copy_mends_a_leak_and_keeps_the_rest():
    older, newer = to_records(session("a", "b")), reasons(session("a", "b", word="xxxxx"), 2, "b.py")

    merged = merge(older, newer)

    assert merged.is_whole
    assert ["okapi" in text for text in texts(merged)] == [True, False]
    assert [work.calls[1].touches[0].diff for work in Outline(to_run(merged)).prompts] == ["@@\n+okapi", "@@\n+xxxxx"]


def test_a_whole_copy_absorbs_a_reduced_one_in_either_order():
    whole = session("a", "b")
    records, reduced = to_records(whole), reasons(whole, 2, "b.py", "b.txt")

    assert merge(records, reduced) == merge(reduced, records) == records


def test_a_session_that_went_on_keeps_its_later_prompts_whichever_was_packed_first():
    short, long = to_records(session("a")), reasons(session("a", "b", "c"), 3, "c.py")

    assert prompts(merge(short, long)) == prompts(merge(long, short)) == ["a", LEFT_OUT, "c"]


def test_a_rewritten_log_is_not_mixed_with_what_it_replaced():
    rewritten = reasons(session("b", "c", start=START + timedelta(hours=1)), 2, "c.py")

    assert prompts(merge(to_records(session("a", "b")), rewritten)) == [LEFT_OUT, "c"]


def test_what_is_left_out_stays_left_out_when_it_is_packed_again():
    reduced = reasons(session("a", "b"), 2, "b.py", "b.txt")

    assert to_records(to_run(reduced)) == reduced


@given(runs())
def test_merging_is_safe_to_repeat(run):
    once = merge(to_records(run), to_records(run))

    assert merge(once, to_records(run)) == once
    assert Renderer().render(wrap(to_run(once))) == Renderer().render(wrap(run))
