import pytest
from hypothesis import given
from hypothesis import strategies as st

from backstory import Filter
from backstory._index.english import other_forms
from support import secrets
from support.claude import ClaudeLog
from support.command import backstory, json_of, output_of

TOKEN = secrets.github_token()


@pytest.fixture(autouse=True)
def log(home):
    log = ClaudeLog(home, home / "shop")
    log.raw({"type": "custom-title", "customTitle": "Checkout woes"})
    log.prompt("Fix the retry bug in the café")
    log.edit("src/back_off.py", "a", "b")
    log.say("The connection reset twice.")
    log.prompt("日本語のメッセージを追加")
    log.run("pytest --lf", f"ZeroDivisionError in ledger {TOKEN}")
    log.say(f"Reset the connection, then retry with {TOKEN}.")
    return log


def found(library, query, **options):
    return [hit.ordinal for hit in library.search(query, **options)]


@pytest.mark.parametrize(
    ("query", "ordinals"),
    [
        ("woes", [1]),
        ("RETRY", [1, 2]),
        ("retry bug", [1]),
        ('"connection reset"', [1]),
        ("cafe", [1]),
        ("src/back_off.py", [1]),
        ("pytest --lf", [2]),
        ("日本", [2]),
        ("本日", []),
        ("connec twice", [1]),
        ("retry NOT bug", []),
        ("retried bugs", [1]),
        ("connec retries twice", [1]),
        ('"bugs"', []),
        ("back_offs", []),
        ("ledger", []),
        (TOKEN, []),
        ("x" * 36, []),
    ],
)
def test_queries(library, query, ordinals):
    assert found(library, query) == ordinals


def test_a_path_under_the_home_is_found_as_typed(library, home):
    assert found(library, f"{home}/shop/src/back_off.py") == [1]


@given(
    query=st.text(
        st.sampled_from(['"', "*", "(", ":", "^", "-", " ", "\0", "\ud800", "\u0301", "語", "a", "_"]), max_size=12
    )
)
def test_no_query_is_a_syntax_error(library, warnings, query):
    assert set(found(library, query, deep=True)) <= {1, 2}
    assert warnings == []


def test_deep_also_looks_in_masked_tool_output(library):
    assert found(library, "zerodivisionerror retry", deep=True) == [2]
    assert found(library, "ledgers retried", deep=True) == [2]
    assert found(library, "retry", deep=True) == [1, 2]
    assert found(library, "connec twice", deep=True) == [1]
    assert found(library, "ledger bug", deep=True) == found(library, TOKEN[4:], deep=True) == []


@pytest.mark.parametrize(
    ("outputs", "quoted"),
    [
        ([f"parcel dispatched{' and so on' * 20} dispatch again"], "dispatch again"),
        (["parcel dispatched", "dispatch again"], "dispatch again"),
        (["parcel dispatched", "still dispatching"], "parcel dispatched"),
    ],
)
def test_deep_quotes_a_word_as_it_was_typed_if_it_can(library, home, outputs, quoted):
    log = ClaudeLog(home)
    log.prompt("Send it")
    for output in outputs:
        log.run("make", output)
    (hit,) = library.search("dispatch", deep=True)
    assert hit.snippet.endswith(quoted)


def test_filters_apply_before_the_limit(library, home):
    other = ClaudeLog(home, branch="other")
    other.prompt("a long prompt that mentions retry only in passing " + "and goes on " * 50)
    assert [hit.run_id for hit in library.search("retry", Filter(branch="other"), limit=1)] == [other.id]


@pytest.mark.parametrize(
    "family",
    [
        "overwrite overwrites overwriting overwrote overwritten",
        "commit commits committed committing",
        "add adds added adding",
        "use uses used using",
        "try tries tried trying",
        "tie ties tied tying",
        "fix fixes fixed fixing",
        "cache caches cached caching",
        "free frees freed freeing",
        "run runs running ran",
        "migrate migrated migration migrations",
        "verify verified verification",
        "deploy deploys deployed deployments",
        "child children",
    ],
)
def test_each_form_of_a_word_leads_to_the_others(family):
    for word in family.split():
        assert {word, *other_forms(word.upper())} >= set(family.split())


@pytest.mark.parametrize(
    "pair", ["string str", "hoping hop", "hopping hope", "news new", "notes not", "station state", "thing the"]
)
def test_a_word_that_only_looks_like_a_form_is_none(pair):
    word, other = pair.split()
    assert other not in other_forms(word) and word not in other_forms(other)


def test_a_form_hides_no_word_that_only_begins_so(library, log):
    log.prompt("Try again")
    log.prompt("Add the trieste office")
    assert found(library, "tries") == [4, 3]


def test_a_question_finds_nothing_by_its_fillers_alone(library):
    assert found(library, "why is the zebra in there", any_word=True) == []
    assert found(library, "in the", any_word=True)[0] == 1


def test_the_command_offers_any_only_where_it_would_help():
    assert "--any" in backstory("search", "which", "bugs", "bite").stderr.decode()
    assert "--any" not in backstory("search", "zebras", "bite").stderr.decode()
    assert [hit["ordinal"] for hit in json_of("search", "--any", "which", "bugs", "bite")] == [1]


def test_the_command(log):
    hit = {"run_id": log.id, "turn_id": "t2", "ordinal": 2, "snippet": "日本語のメッセージを追加"}
    asked_at = json_of("show", log.id)["session"]["prompts"][1]["started_at"]
    hit |= {"title": "Checkout woes", "source": "claude_code", "project": "shop", "at": asked_at, "user_email": ""}
    assert json_of("search", "メッセージ") == [hit | {"among_latest": 0}]
    assert json_of("search", "nothing") == []
    assert len(json_of("search", "retry", "--limit", 1)) == len(json_of("search", "--lf")) == 1
    assert "Raise --limit" in output_of("search", "retry", "--limit", 1)
