import pytest

from backstory._graph.body import text_of
from support.pi import PiLog
from support.reading import calls_of, changed_lines, discovered, each_prompt, run_of, session_of, statuses_of


@pytest.fixture
def log(home):
    log = PiLog(home)
    log.prompt("Go")
    return log


def test_an_abandoned_branch_stays_in_file_order(log):
    first = log.say("One way.")
    log.add("message", parentId=first["parentId"], message={"role": "user", "content": "Another way"})
    log.say("Done.")
    assert each_prompt(log.path) == ["Go", "Another way"]
    assert each_prompt(log.path, "tokens") == [110, 110]


def test_what_pi_writes_continues_the_prompt_and_a_shortcut_ends_it(log):
    log.add("compaction", summary="So far", usage={"input": 5, "cacheRead": 2})
    log.add("custom_message", content="From an extension")
    log.say("Going on.")
    log.message("bashExecution", command="ls", output="")
    log.say("Stray.")
    assert each_prompt(log.path, "tokens") == [117]
    assert session_of(log.path)["tokens"] == 227


def test_skills_and_files_read_as_they_were_typed(log):
    log.prompt('<skill name="review" location="/s/SKILL.md">\nLong text\n</skill>\n\nthe cart')
    log.prompt('<file name="/a.py">\npass\n</file>\nExplain this')
    log.prompt("Why is <file>x</file> wrong?")
    assert each_prompt(log.path)[1:] == ["/skill:review the cart", "Explain this", "Why is <file>x</file> wrong?"]


def test_the_displayed_diff_gives_whole_lines(log):
    diff = "    ...\n  9 keep\n-10     rate = 19\n+10     rate = 21\n    ...\n+40 \n"
    log.call("edit", {"path": "a.py", "edits": [{"oldText": "19", "newText": "21"}]}, details={"diff": diff})
    assert changed_lines(log.path) == ["-    rate = 19", "+    rate = 21", "+"]
    (edit,) = calls_of(log.path)[0].touches
    assert (edit.path, edit.hunks) == ("/home/dev/shop/a.py", 2)


def test_an_abort_interrupts_and_changes_no_file(log):
    log.run("sleep 9", "Command aborted", failed=True)
    log.use("write", {"path": "a.py", "content": "x"}, stopReason="aborted")
    assert statuses_of(log.path) == ["interrupted", "interrupted"]
    assert (session_of(log.path)["outcome"], changed_lines(log.path)) == ("interrupted", [])


def test_calls_that_share_an_id_are_all_kept(log):
    for output in "abc":
        log.call("bash", {"command": "ls"}, output, call="call_0")
    assert [text_of(call.output) for call in calls_of(log.path)] == ["a", "b", "c"]


def test_a_record_written_twice_counts_once(log):
    log.raw(log.say("Done."))
    assert each_prompt(log.path, "tokens") == [110]


def test_a_large_output_stays_on_disk(log):
    log.run("cat big", "x" * 9999)
    output = calls_of(log.path)[0].output
    assert (output.path, output.load()) == (log.path, "x" * 9999)


def test_the_environment_moves_the_folder(log, home, tmp_path):
    assert discovered(tmp_path, PI_CODING_AGENT_DIR=home / ".pi/agent")[0].run_id == run_of(log.path).id == log.id
    assert discovered(tmp_path, PI_CODING_AGENT_SESSION_DIR=log.path.parent)[0].path == log.path


def test_responses_to_which_a_relay_gave_one_id_are_told_apart(home):
    log = PiLog(home)
    log.prompt("Go")
    log.say("One.", responseId="relay")
    log.say("Two.", responseId="relay")
    assert len({call.id for call in run_of(log.path).root.turn.usage}) == 2
