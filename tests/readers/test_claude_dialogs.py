import pytest

from backstory._readers.claude.reader import ClaudeReader
from backstory._readers.driver import LineLog
from backstory._readers.stored import discard
from support.claude import ClaudeLog
from support.reading import changed_lines, each_prompt, run_of, steering_of

REFUSED = "The user doesn't want to proceed with this tool use. The tool use was rejected. "
NOTE = "\n\nNote: The user's next message may contain a correction or preference. Pay close attention."
PLAN = "# Cache the rates\n\nEach page asks the bank again."


@pytest.fixture
def log(home):
    log = ClaudeLog(home)
    log.prompt("Speed up the checkout")
    return log


def test_answers_are_kept_by_question_with_their_notes(log):
    detail = {
        "answers": {"Where?": "Redis", "How long?": "an hour", "Why?": ""},
        "annotations": {"Where?": {"notes": "the shared one"}, "How long?": {"notes": "an hour"}},
    }
    log.call("AskUserQuestion", {}, "Any wording.", detail)
    assert steering_of(log.path) == [("answer", "Where?", "Redis, the shared one"), ("answer", "How long?", "an hour")]
    assert each_prompt(log.path) == ["Speed up the checkout"]


def test_answers_are_read_from_the_result_where_it_has_no_detail(log):
    said = 'User has answered your questions: "Is "a" right?"="Yes", "Where?"="In "b", here". You can now continue.'
    log.call("AskUserQuestion", {}, said)
    assert steering_of(log.path) == [("answer", 'Is "a" right?', "Yes"), ("answer", "Where?", 'In "b", here')]


@pytest.mark.parametrize(
    ("output", "fields"),
    [
        ("Any wording.", {"userFeedback": "use the pool", "toolDenialKind": "user-rejected"}),
        (f"{REFUSED}To tell you how to proceed, the user said:\nuse the pool{NOTE}", {}),
        (f"{REFUSED}The user provided the following reason for the rejection:  use the pool", {}),
        ("Permission for this tool use was denied. The user said:\nuse the pool", {}),
    ],
)
def test_a_correction_is_only_what_was_typed_even_when_skimmed(log, output, fields):
    log.result(log.use("Bash", {"command": "psql"}), output, failed=True, **fields)
    assert steering_of(log.path) == [("correction", "", "use the pool")]
    assert LineLog(log.path, ClaudeReader, discard).run.root.turn.events[0].steering[0].text == "use the pool"


def test_words_of_the_harness_or_of_a_program_are_not_the_persons(log):
    log.run("psql", f"{REFUSED}STOP what you are doing.{NOTE}", failed=True)
    log.run("cat chat.txt", "Exit code 1\nthe user said: hello", failed=True)
    log.call("mcp__quiz__mark", {}, "Marked.", {"answers": {"Two and two?": "4"}, "plan": "gold"})
    log.call("ExitPlanMode", {"plan": PLAN}, "User has approved the plan.", {"plan": PLAN, "isAgent": True})
    log.call("ExitPlanMode", {"plan": PLAN}, f"{REFUSED}STOP what you are doing.", failed=True)
    assert steering_of(log.path) == []


def test_asking_to_talk_keeps_only_the_answers_so_far(log):
    asked = '- "Where?"\n  Answer: Redis\n- "How long?"\n  (No answer provided)'
    feedback = f"The user wants to clarify these questions.\n    Questions asked:\n{asked}"
    log.result(log.use("AskUserQuestion", {}), REFUSED, failed=True, userFeedback=feedback)
    assert steering_of(log.path) == [("answer", "Where?", "Redis")]


@pytest.mark.parametrize(
    ("arguments", "rest", "detail"),
    [
        ({"plan": "A draft"}, "", {"plan": PLAN}),
        ({}, f"\n\n## Approved Plan:\n{PLAN}", None),
        ({"plan": PLAN}, "", None),
    ],
)
def test_a_plan_is_kept_as_it_was_approved(log, arguments, rest, detail):
    log.call("ExitPlanMode", arguments, f"User has approved your plan. You can now start coding.{rest}", detail)
    assert steering_of(log.path) == [("plan", "", PLAN)]


@pytest.mark.parametrize("fields", [{"planContent": PLAN + "\n"}, {}])
@pytest.mark.parametrize("folder", ["/home/dev/.claude/projects/shop/", "C:\\Users\\dev\\.claude\\projects\\shop\\"])
def test_a_plan_that_opens_a_session_names_the_one_that_made_it(home, log, fields, folder):
    text = (
        f"Implement the following plan:\n\n{PLAN}\n\n\nIf you need specific details from before exiting plan mode,"
        f" read the full transcript at: {folder}{log.id}.jsonl\n\nIf this plan can be broken down, use a team."
    )
    (later := ClaudeLog(home)).prompt(text, **fields)
    turn = run_of(later.path).root.turn
    assert (turn.text, turn.plan, turn.planned_in) == (text, PLAN, log.id)


def test_a_staged_write_changes_no_file(log):
    log.call("Write", {"file_path": "/home/dev/shop/a.py", "content": "a\nb\n"}, "Staged.", {"staged": True})
    assert changed_lines(log.path) == []
