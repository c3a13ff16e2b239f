"""What the client does with addresses that are wrong, and with servers that fail or cannot be trusted."""

import json
import os
import ssl
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import msgspec
import pytest

from backstory import BackstoryError, Library
from backstory._client.connection import Connection
from backstory._client.login import Login, current_login, keep_login, server_address
from support import secrets
from support.browser import installed
from support.claude import ClaudeLog
from support.command import backstory
from support.postgres import free_port
from support.pushes import made_session, pack_of
from support.repository import Repo, code

VERSION = {"version": "9", "apis": [1], "pack": 1, "user_email": "me@team.example", "role": "member"}


@contextmanager
def scripted(answers, context=None):
    """Serve a status, a body and perhaps headers for each path. The server lists the paths that it was `asked`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.rfile.read(int(self.headers.get("content-length", 0)))
            server.asked.append(path := self.path.partition("?")[0])
            status, body, *headers = ({"/api/version": (200, VERSION)} | answers)[path]
            if status:
                self.send_response(status)
                for header in headers:
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

        do_POST = do_GET

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.url = [], f"http{'s' * bool(context)}://127.0.0.1:{server.server_port}"
        if context:
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def failure(url):
    with pytest.raises(BackstoryError) as raised:
        Connection(Login(url, "token")).request("GET", "/api/sessions", most=1000)
    assert "\n" not in str(raised.value)
    return str(raised.value)


@pytest.mark.parametrize(
    ("typed", "address"),
    [
        (" Team.Example/reviews/1?a#b\n", "https://team.example"),
        ("HTTPS://team.example:443/", "https://team.example"),
        ("localhost:7450", "http://localhost:7450"),
        ("http://[::1]:7450", "http://[::1]:7450"),
    ],
)
def test_an_address_is_read_as_people_paste_it(typed, address):
    assert server_address(typed) == address


@pytest.mark.parametrize(
    "typed", ["", "http://team.example", "http://127.0.0.1.example", "http://localhost@team.example", "ftp://a", "a:b"]
)
def test_an_address_that_is_wrong_or_unsafe_is_refused(typed):
    with pytest.raises(BackstoryError, match=r"plain HTTP|not a server's address"):
        server_address(typed)


def test_a_token_is_used_only_with_its_own_server():
    keep_login(kept := Login("https://team.example", "kept"))

    assert current_login({}) == current_login({"BACKSTORY_SERVER": "team.example/"}) == kept
    for environment in {"BACKSTORY_SERVER": "https://other.example"}, {"BACKSTORY_TOKEN": "given"}:
        with pytest.raises(BackstoryError, match="BACKSTORY_TOKEN"):
            current_login(environment)


@pytest.mark.parametrize(
    ("path", "answer", "words"),
    [
        ("/api/version", (200, VERSION | {"apis": [2]}), "upgrade backstory"),
        ("/api/version", (200, b"<html>"), "does not answer as a team server"),
        ("/api/version", (404, b""), "does not answer as a team server"),
        ("/api/sessions", (413, b"<html>"), "too large: a proxy"),
        ("/api/sessions", (429, {"error": "too many pushes;\ntry again in 9 seconds"}), "try again in 9 seconds"),
        ("/api/sessions", (503, {"error": "its database is away"}), "unavailable (503): its database is away"),
        ("/api/sessions", (500, b""), "failed (500)"),
        ("/api/sessions", (200, b" " * 2000), "an answer of over"),
        ("/api/sessions", (200, b"[", ("Content-Length", "9")), "broke; it is safe to try again"),
        ("/api/sessions", (None, b""), "broke; it is safe to try again"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_failure_is_one_line_with_its_cause(path, answer, words):
    with scripted({path: answer}) as server:
        assert words in failure(server.url)


def test_a_server_that_is_not_there_is_named():
    assert "cannot reach http://127.0.0.1:" in failure(f"http://127.0.0.1:{free_port()}")


def test_a_token_follows_no_redirect_and_passes_no_proxy_in_the_clear(monkeypatch):
    with scripted({}) as other, scripted({"/api/sessions": (307, b"", ("Location", other.url))}) as server:
        monkeypatch.setenv("http_proxy", other.url)
        assert "redirects" in failure(server.url)
    assert other.asked == []


def test_a_certificate_is_checked(tmp_path, monkeypatch):
    options = "req -x509 -newkey rsa:2048 -nodes -subj /CN=team -addext subjectAltName=IP:127.0.0.1 -keyout k -out c"
    subprocess.run([installed("OpenSSL", "openssl"), *options.split()], cwd=tmp_path, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "c", tmp_path / "k")

    with scripted({}, context) as server:
        assert "has a bad certificate (self" in failure(server.url) and server.asked == []
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "c"))
        assert Connection(Login(server.url, "token")).version.role == "member"


def test_what_a_server_sends_is_masked_again(home, monkeypatch):
    token, hostile = secrets.github_token(), "\x1b]0;title\x07"
    ClaudeLog(home, id="s1").prompt("Tidy")
    facts = msgspec.to_builtins(Library().list()[0]) | {"title": token + hostile, "user_email": "a@team.example"}
    held = {"session": facts | {"run_id": "s2", "source": "codex"}, "project": token, "version": "1"}
    held["active_at"] = "2026-03-02T09:00:00Z"
    answers = {
        "/api/v1/sessions": (200, {"sessions": [held], "total": 1}),
        "/api/v1/search": (200, [{"held": held, "ordinal": 1, "at": None, "snippet": f"\x02ghp\x03{token[3:]}"}]),
        "/api/v1/pack": (200, pack_of(made_session("s2", token + hostile))),
    }

    with scripted(answers) as server:
        environment = os.environ | {"BACKSTORY_SERVER": server.url, "BACKSTORY_TOKEN": "token"}
        for command in "list", "search ghp", "show s2":
            shown = backstory(*command.split(), "--team", env=environment).stdout.decode()
            assert "ghp_xxxx" in shown and token[4:12] not in shown and "\x1b" not in shown
        held["session"]["user_email"] = token
        assert b"no e-mail address" in backstory("list", "--team", env=environment).stderr


@pytest.mark.parametrize(("field", "said"), [("user_email", b"no e-mail address"), ("role", b"(ghp_xxxx")])
def test_what_a_server_says_of_the_caller_holds_no_secret(field, said):
    token = secrets.github_token()

    with scripted({"/api/version": (200, VERSION | {field: token})}) as server:
        done = backstory("login", server.url, stdin=b"token")

    assert said in done.stdout + done.stderr and token[4:12].encode() not in done.stdout + done.stderr


def test_no_other_command_imports_the_client(home):
    repo = Repo(home)
    repo.write(repo.session("Add tax"), "tax.py", code("tax"))
    repo.commit("Tax")
    keep_login(Login(f"http://127.0.0.1:{free_port()}", "token"))

    for command in "list", "review", "why tax.py:1", "--help":
        started = [sys.executable, "-v", "-m", "backstory", *command.split()]
        imports = subprocess.run(started, cwd=repo.path, capture_output=True, check=True).stderr
        assert b"'backstory._cli" in imports and b"'backstory._client" not in imports and b"'httpx2" not in imports
