from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backstory._reasons import excerpts
from backstory._reasons.chains import Chains
from backstory._reasons.excerpts import excerpt, room_for
from backstory._render import Sealer
from backstory._transcript.ownership import Outline
from support.claude import ClaudeLog
from support.reading import run_of, session_of
from support.secrets import private_key

NEED = "Parcels to the islands are charged the mainland rate"
OFFER = "The rate ignores the postcode. I would look the zone up in a table of postcodes. Shall I?"
PLAN = "# Charge by zone\n\n## Context\n\nIsland parcels cost us six pounds more.\n\n## Steps\n\n1. Add zones.py."
PADDING = "\n\n".join(f"Paragraph {number} is only background about the warehouse shelves." for number in range(80))


@pytest.fixture
def log(home):
    log = ClaudeLog(home)
    log.prompt(NEED)
    log.say(OFFER)
    return log


def chain_of(log, *others, step=None, **options):
    outlines = {each.id: Outline(run_of(each.path)) for each in (log, *others)}
    outline = outlines[log.id]
    step = None if step is None else step % len(outline.prompts[-1].steps)
    return Chains(outline, outlines.get).chain(len(outline.prompts), Sealer().mask, step=step, **options)


def said(chain):
    return [(quotation.kind, quotation.text) for quotation in chain.quotations]


@pytest.mark.parametrize("assent", ["yes", "ok, do it", "ja, mach das", "はい、お願いします", "joo, tee se", "👍"])
def test_an_assent_has_its_request_and_proposal_in_any_language(log, assent):
    log.prompt(assent)
    chain = chain_of(log)
    assert said(chain) == [("request", NEED), ("proposal", OFFER), ("prompt", assent)]
    assert chain.headline == f'"{assent}" to: I would look the zone up in a table of postcodes'


def test_the_request_is_found_through_a_run_of_assents_and_commands(log):
    for prompt in "yes", "can you commit?", "please continue":
        log.prompt(prompt)
        log.say("The table is next. Go on?")
    log.prompt("<command-name>/copy</command-name>")
    log.prompt("yes")
    assert said(chain_of(log)) == [("request", NEED), ("proposal", "The table is next. Go on?"), ("prompt", "yes")]


@pytest.mark.parametrize(
    "prompt",
    [
        "Rename the invoice template so that its file name carries the year and the customer number",
        "Benenne die Rechnungsvorlage um, damit ihr Dateiname das Jahr und die Kundennummer des Käufers enthält",
        "請求書のテンプレートの名前を変更して、ファイル名に年と顧客番号が入るようにしてください",
    ],
)
def test_a_prompt_that_speaks_for_itself_stands_alone(log, prompt):
    log.prompt(prompt)
    chain = chain_of(log)
    assert (said(chain), chain.headline) == ([("prompt", prompt)], prompt)


def test_a_bare_command_follows_the_request_and_answers_nothing(log):
    log.prompt("<command-name>/simplify</command-name>")
    chain = chain_of(log)
    assert said(chain) == [("request", NEED), ("prompt", "/simplify")]
    assert chain.headline == f'"/simplify" after: {NEED}'


@pytest.mark.parametrize(
    ("prompt", "kinds"),
    [
        ("Add tax", ["prompt"]),
        ("Give tips their own file", ["prompt"]),
        ("Add a test", ["request", "proposal", "prompt"]),
        ("Können wir einen Test hinzufügen?", ["request", "proposal", "prompt"]),
    ],
)
def test_a_short_prompt_stands_alone_if_it_names_its_own_object(log, prompt, kinds):
    log.say("The table is in.")
    log.prompt(prompt)
    assert [kind for kind, _ in said(chain_of(log))] == kinds


@pytest.mark.parametrize(
    ("prompt", "file"),
    [
        ("Dark mode", "dark.css"),
        ("Steuer hinzufügen", "steuer.py"),
        ("can you fix the login timeout?", "auth.py"),
        ("Add a function that rounds prices", "money.py"),
        ("Rename all invoices", "billing.py"),
        ("Add tax and export it", "money.py"),
    ],
)
def test_a_short_prompt_on_another_subject_quotes_nothing_before_it(log, prompt, file):
    log.say("The table is in.")
    log.prompt(prompt)
    log.write(file, "x = 1\n")
    assert said(chain_of(log)) == [("prompt", prompt)]


@pytest.mark.parametrize("prompt", ["Add tax", "Give tips their own file", "Next, add tips and rounding"])
def test_a_closing_question_is_not_answered_by_a_new_order(log, prompt):
    log.say("The table is in. Anything else?")
    log.prompt(prompt)
    log.write("tips.py", "x = 1\n")
    assert said(chain_of(log)) == [("prompt", prompt)]


def test_in_doubt_the_message_is_quoted_but_no_earlier_prompt(log):
    log.say("I could keep a table.")
    log.prompt("doe maar")
    assert said(chain_of(log)) == [("proposal", "I could keep a table."), ("prompt", "doe maar")]


@pytest.mark.parametrize(
    "prompt",
    [
        "yes, start implementing, make a new branch, and add tests as you go, when it makes sense create tests first",
        "ja, fang an, nimm einen neuen Zweig und schreib zuerst die Tests, wo immer das sinnvoll ist",
        "joo, aloita, tee uusi haara ja kirjoita testit ensin aina kun siinä on järkeä",
    ],
)
def test_an_assent_that_says_how_to_work_is_still_an_assent(log, prompt):
    log.prompt(prompt)
    chain = chain_of(log)
    assert said(chain) == [("request", NEED), ("proposal", OFFER), ("prompt", prompt)]
    assert chain.headline.startswith(f'"{prompt[:20]}')
    assert chain.headline.endswith('…" to: I would look the zone up in a table of postcodes')


def test_an_assent_is_not_to_what_would_come_afterwards(log):
    log.say("I would look the zone up in a table of postcodes. After that, I would revisit the weight limits.")
    log.prompt("do that")
    assert chain_of(log).headline == '"do that" to: I would look the zone up in a table of postcodes'


@pytest.mark.parametrize(
    ("message", "prompt", "ending"),
    [
        ("Shall I post a comment on the ticket?", "can you look at the reviewer's comments?", f"after: {NEED}"),
        ("The table of zones passes its checks.", "Could you commit?", f"after: {NEED}"),
        ("Shall I commit the table of zones?", "Could you commit?", "to: Shall I commit the table of zones?"),
        ("I could keep a table of zones.", "can you do that?", "to: I could keep a table of zones"),
    ],
)
def test_a_polite_request_answers_only_a_message_that_offered_it(log, message, prompt, ending):
    log.say(message)
    log.prompt(prompt)
    assert chain_of(log).headline == f'"{prompt}" {ending}'


def test_an_assent_that_names_the_work_is_its_own_headline(log):
    log.prompt(prompt := "yeah, let's do the postcode table with a fallback rate")
    assert chain_of(log).headline == prompt


def test_the_go_ahead_after_a_long_discussion_is_named_after_the_request(log):
    log.prompt("yes")
    log.say(plan := "First list the island postcodes. Then give every zone its rate, and check the carrier's prices.")
    log.prompt(f"A colleague has read this. {plan * 4}")
    log.say("Agreed, the prices get checked in spring. Shall I start?")
    log.prompt("go ahead")
    assert chain_of(log).headline == f'"go ahead" after: {NEED}'


@pytest.mark.parametrize("goes_on", [True, False])
def test_a_prompt_that_breaks_into_work_keeps_its_request_if_that_work_goes_on(log, goes_on):
    log.write("zones.py", "ZONES = {}\n")
    log.say("Committing.")
    log.prompt("[Request interrupted by user]")
    log.prompt(prompt := "Leave the generated folder out of version control, nobody reads those files anyway")
    log.write("zones.py" if goes_on else ".gitignore", "x = 1\n")
    chain = chain_of(log)
    assert (("request", NEED) in said(chain)) == goes_on
    assert chain.headline == (f'"Leave the generated folder out of…" during: {NEED}' if goes_on else prompt)


def test_a_pasted_review_is_named_after_its_finding(log):
    finding = "1. High: `rate` ignores the zone ([rates.py](/srv/shop/src/parcels/pricing/rates.py:81)) of a parcel."
    log.prompt(f"{finding}\n\nThe earlier issues appear to be fixed.")
    assert chain_of(log).headline == "1. High: `rate` ignores the zone (rates.py) of a parcel."


@pytest.mark.parametrize("prompt", ["2", "option 2", "2番でお願いします", "ja, Nummer 2."])
def test_an_option_is_picked_by_its_number_in_any_language(log, prompt):
    log.say("1. Ask the carrier\n2. Keep a table of zones")
    log.prompt(prompt)
    assert chain_of(log).headline == f'"{prompt}" to: 2. Keep a table of zones'


def test_pasted_output_is_not_the_headline(log):
    log.prompt("rate=4.2 zone=HS1 weight=1.5kg total=6.30\n\nthat is far too little for an island\nexit status 1")
    assert chain_of(log).headline == "that is far too little for an island"


def test_a_remark_that_only_announces_the_edit_follows_the_one_that_explains_it(log):
    reason = (
        "The carrier's own table changes every spring, so ours has to be a file that the office can edit without us."
    )
    log.say(reason)
    log.say("Now the file:")
    log.write("zones.csv", "HS,2\n")
    assert said(chain_of(log, step=-1))[1:] == [("remark", reason), ("remark", "Now the file:")]


def test_an_interrupted_request_has_no_proposal(log):
    log.prompt("Print the customs form for each parcel that goes abroad")
    log.prompt("continue")
    assert [kind for kind, _ in said(chain_of(log))] == ["request", "prompt"]


@pytest.mark.parametrize("aside", [False, True])
def test_a_long_proposal_is_cut_to_the_chosen_option_and_the_question(log, aside):
    log.say(f"{PADDING}\n\n1. **Ask the carrier** each time\n2. **Keep a table** of zones\n\n{PADDING}\n\nWhich one?")
    if aside:
        log.prompt("how much work is 2?")
        log.say("About an hour.")
    log.prompt("do 2")
    chain = chain_of(log)
    request, proposal, _ = chain.quotations
    assert request.text == NEED and proposal.truncated
    assert "2. **Keep a table** of zones" in proposal.text and proposal.text.endswith("Which one?")
    assert chain.headline == '"do 2" to: 2. Keep a table of zones'
    assert sum(len(quotation.text) for quotation in chain.quotations) <= 2000
    assert not any(quotation.truncated for quotation in chain_of(log, size=None).quotations)


def test_a_long_prompt_keeps_its_start_and_the_passage_about_the_lines(log):
    log.prompt(f"Review findings\n\n{PADDING}\n\nThe surcharge is rounded twice.\n\n{PADDING}")
    ((_, text),) = said(chain_of(log, about="def roundSurcharge(parcel):"))
    assert text.startswith("Review findings") and "The surcharge is rounded twice." in text


def test_an_edit_has_only_what_was_said_before_it(log):
    log.prompt("yes")
    log.answer("Which islands?", "all but Skye")
    for number in range(5):
        log.correct(f"correction {number}")
    log.say("Skye has a bridge.")
    log.write("zones.py", "ZONES = {}\n")
    log.answer("Commit?", "later")
    corrections = [("correction", f"correction {number}") for number in (2, 3, 4)]
    steering = [("question", "Which islands?"), ("answer", "all but Skye"), *corrections]
    assert said(chain_of(log, step=-2))[3:] == [*steering, ("remark", "Skye has a bridge.")]
    assert said(chain_of(log))[3:] == [*steering, ("question", "Commit?"), ("answer", "later")]


def test_a_remark_is_near_the_edit_and_in_its_thread(log):
    log.say("I will hand this over.")
    helper = log.spawn("Write the table of zones")
    helper.write("zones.py", "ZONES = {}\n")
    assert said(chain_of(log, step=-1)) == [("prompt", NEED), ("brief", "Write the table of zones")]
    helper.say("The table is written.")
    log.write("rates.py", "RATES = {}\n")
    assert said(chain_of(log, step=-1))[1:] == [("remark", "I will hand this over.")]
    for _ in range(8):
        log.run("ls")
    log.write("more.py", "MORE = {}\n")
    assert said(chain_of(log, step=-1)) == [("prompt", NEED)]


def test_a_plan_holds_from_its_approval_until_another_need_is_stated(log):
    log.write("early.py", "EARLY = 1\n")
    log.approve(PLAN)
    log.write("zones.py", "ZONES = {}\n")
    assert chain_of(log, step=-3).headline == NEED
    assert chain_of(log, step=-1).headline == "Charge by zone"
    log.say("The first of the three steps is finished.")
    log.prompt("continue")
    assert chain_of(log).headline == '"continue" after: Charge by zone'
    assert said(chain_of(log))[:2] == [("request", NEED), ("plan", PLAN)]
    log.prompt("Print the customs form for each parcel that goes abroad, with the weight and the value on it")
    assert [kind for kind, _ in said(chain_of(log))] == ["prompt"]


def test_a_plan_leads_into_the_session_that_made_it(home, log):
    log.prompt("yes")
    later = ClaudeLog(home, start=log.now)
    later.carry_out(PLAN, log)
    log.now += timedelta(hours=1)
    log.prompt("Meanwhile, draft a letter to the carrier about lost parcels")
    chain = chain_of(later, log)
    assert said(chain) == [("request", NEED), ("plan", PLAN)]
    assert [(each.session, each.ordinal) for each in chain.quotations] == [(log.id, 1), (later.id, 1)]
    assert (chain.headline, chain.note) == ("Charge by zone", "")
    alone = chain_of(later)
    assert said(alone) == [("plan", PLAN)] and log.id in alone.note


def test_a_secret_is_masked_before_its_text_is_cut(log):
    key = private_key(lines=60)
    log.say(f"{PADDING}\n\n{key}")
    log.prompt("yes")
    chain = chain_of(log)
    shown = chain.headline + "".join(text for _, text in said(chain))
    assert not any(line[:20] in shown for line in key.split("\n")[1:-2])


@given(
    st.lists(st.sampled_from(["word ", "x" * 90, "\n", "\n\n", "\n1. ", "Why? ", "```", "漢字。", " "]), max_size=400),
    st.sampled_from(["proposal", "prompt", "plan"]),
    st.integers(60, 900),
)
def test_an_excerpt_fits_its_room_and_only_quotes(parts, kind, room):
    text = "".join(parts).strip()
    kept = excerpt(text, kind, room, "1", frozenset({"word"}))
    assert len(kept) <= room and (kept == text or room_for(text) > room)
    assert all(passage.strip() in text for passage in kept.split("…"))


def test_the_work_of_an_excerpt_grows_only_with_its_text(monkeypatch):
    text, measured = "error: at line 7\n" * 2000, []
    monkeypatch.setattr(excerpts, "room_for", lambda part: measured.append(len(part)) or room_for(part))
    assert excerpt(text, "prompt", 900).startswith("error: at line 7\n")
    assert sum(measured) < 10 * len(text)


@pytest.mark.parametrize(
    ("prompts", "title"),
    [
        (["1", "yes and yes", "Weigh the parcels"], "Weigh the parcels"),
        (["好的", "<command-name>/model</command-name>", "Weigh it\nand say more"], "Weigh it"),
        (["Look at this:\n\nscales.py is slow"], "Look at this: scales.py is slow"),
        (["Look at\n- scales.py"], "Look at - scales.py"),
        (["yes"], "yes"),
    ],
)
def test_a_title_is_the_first_prompt_that_says_something(home, prompts, title):
    log = ClaudeLog(home)
    for prompt in prompts:
        log.prompt(prompt)
    assert session_of(log.path)["title"] == title


@pytest.mark.parametrize(
    ("plan", "title"),
    [(PLAN, "Charge by zone"), (PLAN.partition("\n\n")[2], "Island parcels cost us six pounds more.")],
)
def test_a_session_that_opens_with_a_plan_is_named_after_it(home, log, plan, title):
    (later := ClaudeLog(home)).carry_out(plan, log)
    assert session_of(later.path)["title"] == title


def test_a_title_is_masked_before_it_is_cut(home):
    log, lines = ClaudeLog(home), private_key().split("\n")
    log.prompt("\n".join(lines[1:]))
    assert lines[1] not in session_of(log.path)["title"]
