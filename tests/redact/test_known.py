"""A value that was recognised once is hidden wherever else it stands."""

import base64
import json
from urllib.parse import quote

import pytest

from backstory import Graph, Renderer
from backstory._library.handle import SessionHandle
from backstory._readers.registry import open_log
from backstory._redact import Memory, Redactor, Rules
from backstory._render import Sealer
from support.claude import ClaudeLog
from support.command import backstory, json_of, output_of
from support.repository import Repo
from support.secrets import expand, github_token, password, private_key

redactor = Redactor()
VALUE = expand("{a18}7q")
MASK = "x" * len(VALUE)


@pytest.mark.parametrize("value", [VALUE, password(), "hunter22", "Lantern42!", "correct-horse-battery-staple"])
def test_a_value_is_hidden_before_and_after_the_text_that_gives_it_away(value):
    texts = [f"it is `{value}`.", f'DB_PASSWORD="{value}"', json.dumps(f"a\n{value}")]
    assert redactor.mask_many(texts) == [text.replace(value, "x" * len(value)) for text in texts]


@pytest.mark.parametrize(
    ("source", "code"),
    [
        ("POSTGRES_PASSWORD=postgres", "image: postgres"),
        ("DB_PASSWORD=20240131", '{"day": 20240131}'),
        ("DB_PASSWORD=hunter22", "shunter22 hunter223"),
        ('password = "changeme123"', "changeme123"),
        ("kind: Secret\nstringData:\n  region: us-east-1\n  user: checkout", "checkout runs in us-east-1"),
    ],
)
def test_words_numbers_and_placeholders_do_not_spoil_other_text(source, code):
    assert redactor.mask_many([source, code])[1] == code


def test_an_exception_is_not_learned():
    lenient = Redactor(Rules(exceptions=[VALUE[:6]]))
    assert lenient.mask_many([f"DB_PASSWORD={VALUE}", VALUE])[1] == VALUE


def test_a_value_is_found_in_its_other_spellings():
    value, encoded = f"{VALUE[:9]}/@{VALUE[9:]}", base64.b64encode(password().encode()).decode()
    sources = [f"DB_PASSWORD='{value}'", f"kind: Secret\ndata:\n  db: {encoded}\n"]
    masked = redactor.mask_many([quote(value, safe=""), password(), *sources])
    assert set("".join(masked[:2])) == {"x"}


def test_a_token_without_its_prefix_and_a_line_of_a_key_count_as_the_secret_they_are_from():
    memory, key = Memory(), private_key()
    masked = redactor.mask_many([github_token()[4:], key.split("\n")[3], github_token(), key], memory)
    assert masked[:2] == ["x" * 36, "x" * 64]
    assert len(memory.hidden) == 2


def test_values_that_are_learned_one_by_one_are_all_found():
    memory, values = Memory(), [expand("{a20}7q", seed) for seed in range(150)]
    for value in values:
        redactor.mask_many([f"DB_PASSWORD={value}"], memory)
    assert set(redactor.mask_many(values, memory)) == {"x" * 22}


def outputs_of(*outputs):
    graph = Graph()
    agent = graph.add_session()
    agent.add_prompt("go")
    for output in outputs:
        agent.add_tool_call("run", "", output)
    return [call["output"].strip() for call in json.loads(Renderer().render(graph))["activity"]["t1"]["tool_calls"]]


def test_a_text_that_was_cut_gives_its_values_away():
    assert outputs_of(VALUE, f"DB_PASSWORD={VALUE}\n" + "more\n" * 2000)[0] == MASK


def test_a_value_across_a_cut_is_hidden_when_only_a_later_text_gives_it_away():
    assert outputs_of(" " * (4096 - 15) + VALUE + " and more", f"DB_PASSWORD={VALUE}")[0] == "x" * 15


@pytest.mark.parametrize("cut", [4096, 4096 + 8192], ids=["shown", "read"])
def test_half_a_name_at_a_cut_is_not_learned(cut):
    code = "private_key: Ed25519PrivateKey"
    assert outputs_of(code, "\n" * (cut - len(code) + 5) + code + "\nmore")[0] == code


def test_a_text_to_pick_sentences_from_comes_without_the_known_values():
    sealer = Sealer().for_sessions()
    sealer.learn([f"DB_PASSWORD={VALUE}"])
    assert sealer.mask_start(f"It is {VALUE}. Use it.", 16) == "It is " + "x" * 10


def test_one_rendering_teaches_the_next_nothing():
    renderer = Renderer()
    assert renderer.mask(f"DB_PASSWORD={VALUE} {VALUE}") == f"DB_PASSWORD={MASK} {MASK}"
    assert renderer.mask(VALUE) == VALUE


def test_the_terminal_and_search_hide_a_value_that_only_a_tool_gave_away(home):
    log = ClaudeLog(home)
    log.prompt("look")
    log.run("cat .env", f"DB_PASSWORD={VALUE}")
    log.run("./status", f"echoed {VALUE}")
    log.say(f"It is {VALUE}.")
    assert f"It is {MASK}." in output_of("show", log.id)
    assert [hit["snippet"] for hit in json_of("search", "--deep", "echoed")] == [f"echoed {MASK}"]


def test_a_page_keeps_what_it_has_learned_while_its_log_grows(home):
    log = ClaudeLog(home)
    log.prompt("look")
    log.run("cat .env", f"DB_PASSWORD={VALUE}")
    handle = SessionHandle(open_log(log.path, None), log.path, Sealer())
    handle.presenter(for_page=True).story()
    log.prompt(f"use {VALUE}")
    handle.refresh()
    assert handle.presenter(for_page=True).story(after=1).value.session.prompts[0].text == f"use {MASK}"


def test_the_index_hides_a_value_that_another_prompt_gave_away(home):
    log = ClaudeLog(home)
    log.prompt(f"try {VALUE}")
    log.prompt(f"set DB_PASSWORD={VALUE}")
    assert [hit["snippet"] for hit in json_of("search", "try")] == [f"try {MASK}"]


@pytest.mark.parametrize("name", ["out.html", "out.md"])
def test_an_export_learns_from_what_it_leaves_out(home, tmp_path, name):
    log = ClaudeLog(home)
    log.prompt("look")
    log.run("cat settings", "filler\n" * 20_000 + f"DB_PASSWORD={VALUE}\nGH={github_token()}")
    log.prompt(f"log in with {VALUE}")
    done = backstory("show", log.id, "--prompt", "2", "-o", tmp_path / name)
    assert f"log in with {MASK}" in (tmp_path / name).read_text()
    assert VALUE not in (tmp_path / name).read_text()
    assert b"Masked 1 secret." in done.stderr


@pytest.mark.parametrize("name", ["out.html", "out.md"])
def test_a_reviews_export_learns_from_its_files_and_its_sessions(home, tmp_path, name):
    repo, other = Repo(home), expand("{a18}7q", 1)
    log = repo.session(f"Use {VALUE} for the database")
    log.run("env", f"SMTP_PASSWORD={other}")
    repo.write(log, "connect.py", f"def connect(pool):\n    return pool.open_with('{other}', retries=3)\n")
    repo.put("settings.ini", f"DB_PASSWORD={VALUE}\n")
    repo.commit(f"Connect with {other}")
    output_of("review", "HEAD", "-o", tmp_path / name, cwd=repo.path)
    text = (tmp_path / name).read_text()
    assert f"Use {MASK} for" in text
    assert VALUE not in text
    assert other not in text


def test_another_machines_home_is_a_tilde_in_all_that_shows_its_session(home, tmp_path):
    log = ClaudeLog(home, cwd="/Users/robin/shop")
    log.prompt("Open /Users/robin/shop/a.py")
    log.run("pwd", "/Users/robin/shop")
    output_of("show", log.id, "-o", tmp_path / "out.html")
    commands = [["list"], ["search", "/Users/robin/shop/a.py"], ["search", "--deep", "shop"], ["show", log.id]]
    for text in [(tmp_path / "out.html").read_text(), *(output_of(*command, "--json") for command in commands)]:
        assert "~/shop" in text
        assert "robin" not in text
