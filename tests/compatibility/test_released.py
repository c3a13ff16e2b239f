"""What a release made public keeps working.

Each `.txt` file here lists facts about the released program, one to a line. A test gathers the same kind of facts
from today's program, and fails if a listed one is missing. So anything may be added, and nothing may go or change.
At a release, add the new facts to the files; never remove a line.
"""

import inspect
import json
import shutil
from pathlib import Path

import click
import msgspec
import pytest
from platformdirs import user_config_path

import backstory
from support import secrets
from support.claude import ClaudeLog
from support.command import json_of, output_of
from support.repository import Repo, code
from support.server import Server
from support.ways_out import all_commands, options_of

HERE = Path(__file__).parent


def assert_kept(name, facts):
    released, today = (HERE / f"{name}.txt").read_text("utf-8").splitlines(), set(facts)
    assert released
    assert [fact for fact in released if fact not in today] == []


def command_facts(context):
    path, options = context.command_path, options_of(context)
    arguments = [parameter for parameter in context.command.params if isinstance(parameter, click.Argument)]
    most = 3 if any(argument.nargs == -1 for argument in arguments) else len(arguments)
    for count in range(sum(argument.required for argument in arguments), most + 1):
        yield f"{path}: can be given {count} arguments"
    if not any(option.required for option in options):
        yield f"{path}: needs no option"
    for option in options:
        for spelling in sorted([*option.opts, *option.secondary_opts]):
            yield f"{path} {spelling}: takes {0 if option.is_flag else option.nargs} values"
            if option.multiple:
                yield f"{path} {spelling}: can be repeated"


def test_commands_and_options():
    assert_kept("commands", (fact for context in all_commands() for fact in command_facts(context)))


def signature_facts(name, function):
    parameters = [
        parameter for parameter in inspect.signature(function).parameters.values() if parameter.name != "self"
    ]
    needed = [parameter.name for parameter in parameters if parameter.default is parameter.empty]
    yield f"{name}: needs ({', '.join(needed)})"
    for position, parameter in enumerate(parameters):
        if parameter.kind in (parameter.POSITIONAL_ONLY, parameter.POSITIONAL_OR_KEYWORD):
            yield f"{name}({parameter.name}): is argument {position}"
        if parameter.kind in (parameter.KEYWORD_ONLY, parameter.POSITIONAL_OR_KEYWORD):
            yield f"{name}({parameter.name}): can be named"
        if isinstance(parameter.default, str | int | float | tuple | None):
            yield f"{name}({parameter.name}): defaults to {parameter.default!r}"


def record_facts(name, record):
    yield from (f"{name}.{field}: is a field" for field in record.__struct_fields__)
    if record.__struct_config__.frozen:
        yield f"{name}: is immutable"


def name_facts(name, value):
    yield f"{name}: is public"
    if isinstance(value, msgspec.Struct):
        yield from (f"{name}.{field}: is {inner!r}" for field, inner in msgspec.structs.asdict(value).items())
    elif not inspect.isclass(value):
        yield from signature_facts(name, value)
    elif issubclass(value, Exception):
        yield f"{name}: is an exception"
    else:
        if name != "SessionBuilder":  # only a Graph makes one
            yield from signature_facts(name, value)
        if issubclass(value, msgspec.Struct):
            yield from record_facts(name, value)
        for method, function in inspect.getmembers(value, inspect.isfunction):
            if not method.startswith("_"):
                yield from signature_facts(f"{name}.{method}", function)


def test_public_names():
    assert_kept("names", (fact for name in backstory.__all__ for fact in name_facts(name, getattr(backstory, name))))


@pytest.fixture
def repo(home):
    """A history that fills every list and optional value of the JSON."""
    repo = Repo(home)
    log = repo.session("Add a discount", id="abc123")
    repo.write(log, "discount.py", code("discount"))
    log.run("cat .env", f"GITHUB_TOKEN={secrets.github_token()}")
    log.say("The discount is in.")
    log.prompt("Commit it")
    repo.append(None, "discount.py", "BY_HAND = True\n")
    repo.commit("Add a discount", by=log)
    repo.append(None, "discount.py", "UNCOMMITTED = True\n")
    log.raw(b"not JSON\n")
    log.say("Committed.")

    unprompted = ClaudeLog(home, id="def456")
    unprompted.run("make")
    unprompted.prompt("Thanks")
    return repo


def json_facts(path, value):
    yield f"{path}: {type(value).__name__}"
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from json_facts(f"{path}.{key}", inner)
    elif isinstance(value, list):
        for inner in value:
            yield from json_facts(f"{path}[]", inner)


def test_json_keys_and_their_types(repo):
    questions = ["list --cost", "show abc --prompts 1 --cost", "show def --prompt 0", "search discount", "audit"]
    questions += ["doctor", "review", "blame discount.py"]
    answers = {question: json_of(*question.split(), cwd=repo.path) for question in questions}
    assert_kept("json", (fact for question, answer in answers.items() for fact in json_facts(f"{question} $", answer)))


def test_routes_answer_as_the_commands_do(repo):
    commands = {
        "/api/sessions": "list",
        "/api/sessions?cost=1": "list --cost",
        "/api/sessions/abc123": "show abc123",
        "/api/sessions/abc?after=1&cost=1": "show abc --prompts 2- --cost",
        "/api/sessions/abc/activity/t2": "show abc --prompt 2",
        "/api/search?q=discount": "search discount",
    }
    refusals = {"/api/sessions/abc?after=x": 400, "/api/search": 400, "/api/sessions/xyz": 404}
    refusals["/api/sessions/abc/activity/t3"] = 404
    server = Server()
    try:
        for route, command in commands.items():
            assert server.get(route).decode() == output_of(*command.split(), "--json"), route
        for route, status in refusals.items():
            with server.open(route) as response:
                assert (response.status, type(json.load(response)["error"])) == (status, str), route
        assert server.status("/api/sessions", headers={}) == 401
    finally:
        server.stop()


def test_a_config_file_of_version_1(home):
    folder = user_config_path("backstory", appauthor=False, ensure_exists=True)
    shutil.copy(HERE / "config-1.toml", folder / "config.toml")
    for id, place in (("one", home / "backups/laptop"), ("two", folder / "beside-the-config")):
        ClaudeLog(home, id=id, path=place / f"{id}.jsonl").prompt("Hello")

    assert {session["run_id"] for session in json_of("list")} == {"one", "two"}
    masked = output_of("mask", stdin=b"ACME-123456, badge: blue, dev@example.com")
    assert masked == "xxxxxxxxxxx, badge: xxxx, dev@example.com"
