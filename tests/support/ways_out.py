"""Every way in which text can leave the program, as the program itself lists them, and the means to take each."""

import json
import shlex
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from urllib.parse import quote, urlsplit

import click
import uvicorn

from backstory._cli import backstory as command_line
from backstory._cli.app import App
from support.command import backstory

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


def all_commands(command=command_line, parent=None, name="backstory"):
    """Yield the context of the group and of each command below it."""
    context = command.make_context(name, [], parent, resilient_parsing=True)
    yield context
    if isinstance(command, click.Group):
        for inner in command.list_commands(context):
            yield from all_commands(command.get_command(context, inner), context, inner)


def options_of(context):
    return [option for option in context.command.get_params(context) if isinstance(option, click.Option)]


def commands_not_in(lines):
    """Return the commands and options that none of these command lines uses, as `show` and `show --json`."""
    contexts = {context.command_path.partition(" ")[2]: context for context in all_commands()}
    used = {name: [] for name in contexts}
    for line in lines:
        used[max((name for name in contexts if not name or f"{line} ".startswith(f"{name} ")), key=len)] += line.split()
    unused = []
    for name, context in contexts.items():
        only_groups = isinstance(context.command, click.Group) and not context.command.invoke_without_command
        if not used[name] and not only_groups:
            unused.append(name)
        missed = [option for option in options_of(context) if set(option.opts).isdisjoint(used[name])]
        unused += [f"{name} {max(option.opts, key=len)}".strip() for option in missed]
    return unused


def routes_of(monkeypatch, *arguments):
    """Return the routes of the ASGI application that this command would serve."""
    served = []
    monkeypatch.setattr(uvicorn.Server, "run", lambda server, *_, **__: served.append(server.config.app))
    command_line.main(list(arguments), obj=App(), standalone_mode=False)
    (application,) = served
    while not hasattr(application, "routes"):  # it is wrapped in middleware
        application = getattr(application, "app", None) or application._app
    return application.routes


def routes_not_in(routes, requests):
    """Return the routes that would answer none of these requests, as `GET /api/search`."""
    unused = {f"{method} {route.path}": route for route in routes for method in route.methods - {"HEAD"}}
    known = dict(unused)
    for request in requests:
        method, path = request.split()[:2]
        for name, route in known.items():
            if name.startswith(f"{method} ") and route.path_regex.match(urlsplit(path).path):
                unused.pop(name, None)
                break
    return list(unused)


def filled(template, values, escape):
    """Yield the template with each `{name}` filled in: once for each item, where the value is a list."""
    named = {name: value for name, value in values.items() if f"{{{name}}}" in template}
    for chosen in product(*(value if isinstance(value, list) else [value] for value in named.values())):
        text = template
        for name, value in zip(named, chosen, strict=True):
            text = text.replace(f"{{{name}}}", escape(str(value)))
        yield text


def in_every_string(value, suffix, spared, name=""):
    """Return a JSON value with the suffix on each string, except under the keys that are spared."""
    if isinstance(value, dict):
        return {key: in_every_string(inner, suffix, spared, key) for key, inner in value.items()}
    if isinstance(value, list):
        return [in_every_string(inner, suffix, spared, name) for inner in value]
    return value + suffix if isinstance(value, str) and name not in spared else value


def printed(lines, values, *, fails=False, cwd=None):
    """Run command lines, and return all that each printed. One that ends in `< TEXT` is given that as its input."""

    def run(line):
        command, _, text = line.partition(" < ")
        done = backstory(*shlex.split(command), stdin=" ".join(shlex.split(text)).encode(), cwd=cwd)
        assert bool(done.returncode) == fails, (line, done.stderr)
        return done.stdout + done.stderr

    lines = [line for template in lines for line in filled(template, values, shlex.quote)]
    with ThreadPoolExecutor(2) as pool:
        return dict(zip(lines, pool.map(run, lines), strict=True))


def served(server, requests, values, *, fails=False):
    """Send requests of the form `METHOD PATH [JSON]`, and return each answer with its headers."""
    answers = {}
    for template in requests:
        method = template.partition(" ")[0]
        for request in filled(template, values, quote if method == "GET" else str):
            _, path, *body = request.split(" ", 2)
            with server.open(path, *map(json.loads, body)) as response:
                assert response.status in (range(400, 500) if fails else [200]), request
                answers[request] = response.headers.as_bytes() + decompressed(response.read())
    return answers


def written(folder):
    """Return the content of each file below a folder, decompressed."""
    return {str(path): decompressed(path.read_bytes()) for path in folder.rglob("*") if path.is_file()}


def decompressed(data):
    return zstd.decompress(data) if data.startswith(ZSTD_MAGIC) else data
