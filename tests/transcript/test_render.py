import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from backstory import BackstoryError, Graph, Meta, Renderer, Rules, user_home
from backstory._graph.model import Input, Run
from backstory._redact import Redactor
from backstory._render import Sealer
from backstory._story.presenter import SessionPresenter
from support import secrets

TOKEN = secrets.github_token()


def graph_of(text):
    graph = Graph()
    agent = graph.add_session(text, source=text, title=text, branch=text, working_dir=text)
    agent.add_prompt(text)
    agent.add_message(text, model=text)
    agent.add_model_call(text)
    agent.add_tool_call(text, {text: text}, text, id=text)
    return graph


def test_every_string_is_masked_and_the_home_is_a_tilde():
    rendered = Renderer("/home/dev").render(graph_of(f"{TOKEN} /home/dev/x"), Meta(branch=TOKEN))
    assert TOKEN[4:].encode() not in rendered
    assert b"/home/dev" not in rendered
    assert json.loads(rendered)["session"]["prompts"][0]["text"] == f"ghp_{'x' * 36} ~/x"


def test_a_secret_across_a_cut_is_masked():
    graph = Graph()
    agent = graph.add_session()
    agent.add_prompt("go")
    agent.add_tool_call("cat", "", " " * 4076 + TOKEN)
    output = json.loads(Renderer().render(graph))["activity"]["t1"]["tool_calls"][0]["output"]
    assert output.strip() == "ghp_" + "x" * 16


def test_calls_that_are_scanned_together_keep_their_prompts_and_their_masks():
    graph, expected = Graph(), {}
    agent = graph.add_session()
    for ordinal in range(1, 121):
        agent.add_prompt("go")
        expected[f"t{ordinal}"] = []
        for number in range(ordinal % 4):
            name, has_token = f"{ordinal}.{number}", ordinal % 5 == number
            agent.add_tool_call("cat", name, name.ljust(4076) + (TOKEN if has_token else "") + " " * 9000)
            expected[f"t{ordinal}"].append([name, name, *(["ghp_" + "x" * 16] if has_token else [])])
    assert {
        id: [[call["input"], *call["output"].split()] for call in activity["tool_calls"]]
        for id, activity in json.loads(Renderer().render(graph))["activity"].items()
    } == expected


@pytest.mark.parametrize(("room", "shown"), [(3, ""), (9, ""), (11, "~"), (13, "~/x")])
def test_a_cut_leaves_no_part_of_the_home(room, shown):
    graph = Graph()
    agent = graph.add_session()
    agent.add_prompt("go")
    agent.add_tool_call("cat", "", " " * (4096 - room) + "/home/alice/x/y")
    call = json.loads(Renderer("/home/alice").render(graph))["activity"]["t1"]["tool_calls"][0]
    assert (call["output"].strip(), call["output_truncated"]) == (shown, True)


def test_a_users_pattern_cannot_merge_turn_ids_or_break_the_vocabulary():
    graph = graph_of("ticket 7 is ok")
    transcript = json.loads(Renderer(rules=Rules(patterns=[r"\d+", "ok"])).render(graph))
    assert transcript["session"]["prompts"][0]["text"] == "ticket x is xx"
    assert transcript["activity"]["t1"]["tool_calls"][0]["status"] == "ok"


def test_rendering_leaves_the_graph_as_it_was():
    graph = graph_of(TOKEN)
    Renderer().render(graph)
    assert TOKEN.encode() in Renderer(rules=Rules(exceptions=["ghp_"])).render(graph)


def test_an_empty_home_is_the_users(home):
    assert user_home() == str(home)
    assert Renderer().mask(f"{home}/notes") == "~/notes"


def test_cancelling():
    cancel = threading.Event()
    assert Renderer().mask("text", cancel=cancel) == "text"
    with pytest.raises(BackstoryError, match="cancelled"):
        Renderer().render(graph_of("go"), price=lambda _: cancel.set(), cancel=cancel)
    assert Renderer().mask("text", cancel=cancel) == ""


def test_a_failing_engine_gives_nothing_rather_than_the_text(monkeypatch):
    monkeypatch.setattr(Redactor, "mask", lambda *_: 1 / 0)
    assert Renderer().mask(TOKEN) == ""


def test_one_renderer_serves_many_threads():
    renderer, graphs = Renderer(), [graph_of(f"{n} {secrets.github_token(n)}") for n in range(40)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(renderer.render, graphs)) == [Renderer().render(graph) for graph in graphs]


def test_none_stands_for_a_default():
    graph = graph_of("")
    assert Renderer().render(graph, Meta(None, None, None, None, None)) == Renderer().render(graph)
    assert Renderer(None).mask(f"{user_home()}/x") == "~/x"


def test_the_pushing_member_is_the_one_address_that_is_not_masked():
    address = "ada@" + "corp.io"
    run = Run(id="one", user_email=address)
    run.top().begin(Input.PROMPT, address)
    sealed = SessionPresenter(run, None, Sealer("/home/dev")).transcript()
    for session in sealed.value.session, Sealer("/home/dev").seal(sealed.value).value.session:
        assert session.user_email == address
        assert session.title == session.prompts[0].text == "xxx@xxxx.xx"
