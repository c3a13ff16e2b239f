import pytest

from backstory._graph.body import text_of
from backstory._reasons.chains import Chains
from backstory._reasons.edits import edits_by_step
from backstory._reasons.reduction import Contribution, Scope, reduce_to_reasons
from backstory._transcript import totals
from backstory._transcript.ownership import Outline
from support.claude import ClaudeLog
from support.reading import run_of

SCOPE = Scope(["zones.py", "docs/zones.md"], ["Charge by zone"])


@pytest.fixture
def outlines(home):
    """A planning session and the one that carries the plan out. All that is no reason says PRIVATE."""
    planning = ClaudeLog(home)
    planning.prompt("Draft my PRIVATE letter to the landlord")
    planning.say("PRIVATE letter.")
    planning.prompt("Work out what parcels to the islands should cost")
    planning.say("PRIVATE musings.")
    log = ClaudeLog(home, start=planning.now)
    log.raw({"type": "custom-title", "customTitle": "PRIVATE title"})
    log.carry_out("# Charge by zone\n\nIslands cost more.", planning)
    log.answer("PRIVATE question?", "PRIVATE answer")
    log.write("zones.py", "PRIVATE = 'a first try, under a prompt that did not contribute'\n")
    log.say("I would keep the zones in a table. Shall I?")
    log.prompt("yes")
    log.say("First a PRIVATE look around.")
    log.read("notes/PRIVATE.csv", "PRIVATE")
    log.write("../other/zones.py", "PRIVATE = 1\n")
    log.write("zones.py", "PRIVATE = 2\n", failed=True)
    log.spawn("A PRIVATE errand").say("PRIVATE findings")
    log.correct("leave Skye out")
    log.say("A table is quickest.")
    log.write("zones.py", "ZONES = {'HS': 2}\n")
    log.spawn("Describe the zones").run("cat > docs/zones.md <<E\nTwo zones.\nE\necho PRIVATE > notes/x", "PRIVATE")
    log.run("git commit", "[main 1234567] Charge by zone\n[main 89abcde] PRIVATE commit")
    log.say("The zones are in.")
    log.prompt("Now something PRIVATE and unrelated to parcels")
    return [Outline(run_of(each.path)) for each in (planning, log)]


def reduced(outlines, **options):
    planning, outline = outlines
    steps = [place for place, edits in edits_by_step(outline).items() if "ZONES" in text_of(edits[0].diff)]
    runs = reduce_to_reasons([Contribution(outline, steps)], SCOPE, {planning.run.id: planning}.get, **options)
    return [Outline(runs[each.run.id]) for each in outlines]


def test_only_the_reasons_are_kept(outlines):
    planning, outline = reduced(outlines)
    assert "PRIVATE" not in repr((planning.run, outline.run))
    edits = [edit for made in edits_by_step(outline).values() for edit in made]
    assert [text_of(edit.diff).split("\n")[-1] for edit in edits] == ["+ZONES = {'HS': 2}", "+Two zones."]
    assert outline.work(2).messages[-1].text == "The zones are in."
    assert outline.work(2).calls[-1].commits[0] == ("1234567", "Charge by zone")


def test_ordinals_steps_and_counts_stay(outlines):
    def shape(outline):
        steps = [[(depth, type(event), event.at) for depth, event in work.steps] for work in outline.works]
        return steps, [(totals.effects(work), work.usage) for work in outline.works], outline.turn_count

    assert list(map(shape, reduced(outlines))) == list(map(shape, outlines))


def test_the_chains_stay_the_same(outlines):
    small = reduced(outlines)
    steps = [step for _, step in edits_by_step(small[1])]

    def chains(planning, outline):
        return [Chains(outline, lambda _: planning).chain(2, str, step=step) for step in (None, *steps)]

    assert chains(*small) == chains(*outlines)
    kinds = {quotation.kind for chain in chains(*small) for quotation in chain.quotations}
    assert kinds == {"request", "plan", "proposal", "prompt", "correction", "remark", "brief"}


def test_all_prompts_adds_prompts_and_no_calls(outlines):
    planning, outline = reduced(outlines, all_prompts=True)
    assert [work.prompt.text for work in outline.prompts] == [work.prompt.text for work in outlines[1].prompts]
    assert "PRIVATE" not in repr((planning.run, outline.work(2).calls))
